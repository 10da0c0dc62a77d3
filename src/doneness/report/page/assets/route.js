// All that is on show stands in the address after the "#", so every view can be linked to.

export function here() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function link(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(given)}`;
}
