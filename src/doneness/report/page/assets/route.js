// All that is on show stands in the address after the "#", so every view can be linked to.

/** These say where the reader is within a view, and in which theme. The others name the view. */
const PLACE_KEYS = ["at", "focus", "theme"];
const FILTER_KEYS = ["show", "q", "domain", "cause", "mark", "field", "order", "rows"];

export function addressed() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** The view that the address names. `tag=cause:missing` is another way to write `cause=missing`. */
export function here() {
  const { tag, ...query } = addressed();
  for (const key of PLACE_KEYS) delete query[key];
  const [, kind, name] = tag?.match(/^(cause|mark|field):(.*)/s) ?? [];
  return kind ? { ...query, [kind]: name } : query;
}

export function link(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return `#${new URLSearchParams(given)}`;
}

export function filters() {
  return Object.fromEntries(Object.entries(here()).filter(([key]) => FILTER_KEYS.includes(key)));
}

/** A link that carries the filters along, so that the way back finds the list as it was. */
export function onward(query) {
  return link({ ...query, ...filters() });
}
