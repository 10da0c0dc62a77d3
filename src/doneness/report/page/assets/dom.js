// Building elements. A string only ever becomes a text node, so nothing in a run can be markup.

/** `el("a.cell.pass", {href}, ...children)`. False and null children are left out. */
export function el(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  if (rest[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(rest.shift())) {
      if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
      else if (value !== false && value != null) node.setAttribute(key, value);
    }
  }
  node.append(...rest.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

/** A `details` whose content is made when it is first opened. */
export function folded(name, summary, content) {
  const node = el(name, el("summary", summary));
  let filled = null;
  node.fill = () => (filled ??= Promise.resolve(content()).then((made) => node.append(made)));
  node.addEventListener("toggle", node.fill);
  return node;
}

export function option(value, text, chosen) {
  return el("option", { value, selected: value === chosen }, text);
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Whether the name holds each word of the search. Case, hyphens and underscores do not matter. */
export function searched(name, search = "") {
  const plain = (text) => text.toLowerCase().replace(/[\p{Pd}_]/gu, "");
  return search.split(/\s+/).every((word) => plain(name).replace(/\s/g, "").includes(plain(word)));
}

export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
