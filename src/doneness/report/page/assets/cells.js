// A task's attempts as a row of cells. Each verdict has a sign as well as a colour.
import { el } from "./dom.js";
import { onward } from "./route.js";

export const VERDICTS = {
  p: { name: "pass", sign: "✓", word: "passed" },
  f: { name: "fail", sign: "✕", word: "failed" },
  e: { name: "error", sign: "!", word: "ungraded" },
  "-": { name: "missing", sign: "", word: "not made" },
};

export function badge(letter) {
  const { name, sign } = VERDICTS[letter];
  return el(`span.cell.${name}`, { "aria-hidden": "true" }, sign);
}

/** `current` attempts are outlined. With `only`, all others are set aside. */
export function cells(task, { current = [], only = null } = {}) {
  const stop = current[0] ?? only?.[0] ?? task.verdicts.search(/[pfe]/);
  const row = [...task.verdicts].flatMap((letter, index) => {
    if (letter === " ") return [];
    const { name, sign, word } = VERDICTS[letter];
    const title = `Attempt ${index}: ${word}`;
    if (letter === "-") return el("span.cell.missing", { title, role: "img" });
    const aside = only && !only.includes(index) ? ".aside" : "";
    return el(`a.cell.${name}${aside}`, {
      href: onward({ task: task.id, attempt: index }),
      title,
      "aria-label": title,
      "aria-current": current.includes(index),
      "data-keep": `cell ${index} ${task.id}`,
      tabindex: index === stop ? 0 : -1,
    }, sign);
  });
  return el("div.cells", { role: "group", "aria-label": `Attempts at ${task.id}`, onkeydown: move }, row);
}

// A row is one stop for the tab key, and the arrow keys move within and between rows.
function move(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  const rows = [...document.querySelectorAll(".cells:has(a)")];
  const linksOf = (row) => [...(row?.querySelectorAll("a") ?? [])];
  const column = linksOf(event.currentTarget).indexOf(event.target) + step[1];
  const links = linksOf(rows[rows.indexOf(event.currentTarget) + step[0]]);
  const next = links[Math.min(column, links.length - 1)];
  if (!next) return;
  event.preventDefault();
  for (const one of links) one.tabIndex = one === next ? 0 : -1;
  next.focus();
}
