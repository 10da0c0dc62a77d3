// Two runs: the tasks that were fixed or broken from one to the other, and their attempts side by side.
import { reasonList } from "./attempt.js";
import { VERDICTS, badge } from "./cells.js";
import { attemptsAt, run } from "./data.js";
import { counted, el, option, searched } from "./dom.js";
import { aligned } from "./pair.js";
import { amend } from "./place.js";
import { filters, link, onward } from "./route.js";
import { absent } from "./shell.js";

const MOVES = { all: "All", fixed: "Fixed", broken: "Broken", improved: "More often", worsened: "Less often" };
const MOVE_NAMES = { fixed: "fixed", broken: "broken", improved: "passes more often", worsened: "passes less often" };

export async function movesView(query) {
  const letters = [query.a ?? run.first[0], query.b ?? run.first[1]];
  const numbers = letters.map((letter) => run.runs.findIndex((one) => one.letter === letter));
  if (numbers.includes(-1)) return absent(`This page has no run “${letters[numbers.indexOf(-1)]}”.`);
  const [a, b] = numbers.map((number) => ({ ...run.runs[number], number }));
  if ("task" in query) return sideBySide(query, a, b);
  if (!Object.hasOwn(MOVES, query.show ?? "all")) return absent(`This page has no list “${query.show}”.`);
  if (query.domain && !run.tasks.some((task) => task.domain === query.domain)) {
    return absent(`This page has no domain “${query.domain}”.`);
  }
  return movesList({ ...query, a: a.letter, b: b.letter }, a, b);
}

/** Null where the task has the same pass rate in both runs, or no rate in one. */
function moveOf(task, a, b) {
  const [was, now] = [a, b].map((one) => {
    const [passed, failed, errors, missing] = task.counts[one.number];
    return { rate: passed / (passed + failed), always: failed + errors + missing === 0 };
  });
  const shift = now.rate - was.rate;
  if (!shift) return null;
  if (shift > 0) return { task, shift, name: now.always ? "fixed" : "improved" };
  return { task, shift, name: was.always ? "broken" : "worsened" };
}

function movesList(query, a, b) {
  const moves = run.tasks.map((task) => moveOf(task, a, b)).filter(Boolean);
  moves.sort((one, other) => Math.abs(other.shift) - Math.abs(one.shift));
  const tabs = el("nav.tabs", { "aria-label": "Tasks by how they moved" });
  const list = el("div");
  const single = a.k === 1 && b.k === 1;

  const draw = () => {
    const found = moves.filter(({ task }) => searched(task.id, query.q) && (!query.domain || task.domain === query.domain));
    const within = (name) => found.filter((move) => name === "all" || move.name === name);
    tabs.replaceChildren(...Object.entries(MOVES).slice(0, single ? 3 : undefined).map(([name, label]) => el("a", {
      href: link({ ...query, show: name }),
      "aria-current": name === (query.show ?? "all"),
      "data-keep": `group ${name}`,
    }, label, el("small", within(name).length))));
    const shown = within(query.show ?? "all");
    list.replaceChildren(shown.length
      ? el("ol.rows.moves", shown.map((move) => moveRow(move, a, b)))
      : el("p.empty", moves.length ? "No task fits these filters." : "No task moved between these runs."));
  };
  const narrow = (key) => (event) => {
    query[key] = event.target.value;
    amend(query);
    draw();
  };
  const choice = (key, label) => el("label", el("span.note", label), el("select", {
    "aria-label": label,
    "data-keep": key,
    onchange: (event) => { location.hash = link({ ...query, [key]: event.target.value }); },
  }, run.runs.map((one) => option(one.letter, `${one.letter}: ${one.name}`, query[key]))));

  const domains = [...new Set(run.tasks.map((task) => task.domain))].filter(Boolean).sort();
  draw();
  return [
    el("h1", { tabindex: -1 }, "Fixed and broken"),
    el("p.lede", single
      ? "A fixed task fails in the first run and passes in the second. A broken one does the reverse."
      : "A fixed task fails in the first run and passes every time in the second. A broken one does the reverse."),
    el("div.filters.runs", choice("a", "From"), choice("b", "To")),
    difference(a, b),
    el("div.filters",
      tabs,
      el("input", { type: "search", "aria-label": "Find a task", placeholder: "Find a task", value: query.q, oninput: narrow("q") }),
      domains.length > 1 && el("select", { "aria-label": "Domain", oninput: narrow("domain") },
        option("", "Any domain"), domains.map((name) => option(name, name, query.domain))),
    ),
    el("section.card", el("div.card-head", el("span.note", "Single tasks also move by chance, even between equal agents.")), list),
  ];
}

function difference(a, b) {
  const [verdict, points, confounders] = run.pairs[`${a.letter} ${b.letter}`] ?? [];
  if (!verdict) return el("p.notice", a.letter === b.letter ? "Choose two different runs." : "No task was graded in both runs.");
  let finding = `${b.name} is ${verdict} than ${a.name}.`;
  if (verdict === "unclear") finding = `The data cannot tell whether ${b.name} is better or worse than ${a.name}.`;
  return [
    incomparable(a, b),
    el("p.finding", confounders.length === 0 && el("b", finding), el("span.soft", ` Per attempt: ${points}.`)),
  ];
}

function incomparable(a, b) {
  const [, , confounders] = run.pairs[`${a.letter} ${b.letter}`];
  return confounders.length > 0 && el("p.notice.severe", el("b", "Not comparable: "), `${confounders.join("; ")}.`);
}

function moveRow({ task, name, shift }, a, b) {
  return el("li", { "data-at": task.id },
    el("div.about",
      el("a", { href: onward({ a: a.letter, b: b.letter, task: task.id }), "data-keep": task.id }, task.id),
      el(`span.chip.${shift > 0 ? "pass" : "fail"}`, MOVE_NAMES[name]),
    ),
    [a, b].map((one) => {
      const counts = task.counts[one.number];
      const cells = Object.keys(VERDICTS).flatMap((letter, kind) => Array(counts[kind]).fill(letter));
      return el("div.record",
        el("span.letter", one.letter),
        el("span.score", el("b", counts[0]), ` of ${cells.length}`),
        el("span.strip", cells.map(badge)));
    }),
  );
}

async function sideBySide(query, a, b) {
  const back = el("a.back", { href: link({ a: a.letter, b: b.letter, ...filters() }) }, "← Fixed and broken");
  const task = run.tasks.find((one) => one.id === query.task);
  if (!task) return absent(`This page has no task “${query.task}”.`, back);
  const move = moveOf(task, a, b);
  if (!move) return absent(`${task.id} did not move from ${a.name} to ${b.name}.`, back);
  const attempts = await attemptsAt(task);
  const statuses = move.shift > 0 ? ["fail", "pass"] : ["pass", "fail"];
  const [left, right] = [a, b].map((one, side) => ({ ...attempts[`${one.letter} ${statuses[side]}`], side: one.name }));
  if (query.call) {
    const call = (move.shift > 0 ? left : right).steps.find((step) => String(step.number) === query.call);
    if (!call) return absent(`The failing attempt at ${task.id} has no call ${query.call}.`, back);
    call.aimed = true;
  }
  const toCall = (call) => onward({ a: a.letter, b: b.letter, task: task.id, call });
  const side = (attempt, one) => {
    const [passed, failed] = task.counts[one.number];
    const { word } = VERDICTS[attempt.status[0]];
    return el("div",
      el("div.verdict", el("span.letter", one.letter), el("h2", one.name), attempt.marks.map((mark) => el("span.chip", mark))),
      passed + failed > 1 && el("p", `Passed ${passed} of ${counted(passed + failed, "attempt")}. Attempt ${attempt.index} ${word}:`),
      el("p.note", attempt.facts.join(" · ")),
      reasonList(attempt, toCall),
      attempt.earlier.map(([when, status]) => el("p.note", `The verdict was “${status}” until it was regraded at ${when}.`)),
    );
  };
  return [
    back,
    el("h1", { tabindex: -1 }, task.id),
    el("p.lede", [task.domain, MOVE_NAMES[move.name]].filter(Boolean).join(" · ")),
    incomparable(a, b),
    el("section.card.sides", { id: "verdicts" }, side(left, a), side(right, b)),
    el("section.card", { id: "pair" }, left.steps.length > 0 || right.steps.length > 0
      ? aligned(left, right)
      : el("p.note", "No conversation was recorded.")),
  ];
}
