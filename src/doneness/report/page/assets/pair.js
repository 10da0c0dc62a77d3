// A passing and a failing attempt at one task, side by side from where they part.
import { reasonList } from "./attempt.js";
import { badge } from "./cells.js";
import { counted, el, folded, option } from "./dom.js";
import { onward } from "./route.js";
import { blameOf, stepList } from "./steps.js";

export function pairView(task, attempts, good, bad) {
  const address = { task: task.id, pass: good.index, fail: bad.index };
  const side = (attempt, key, name) => el("div",
    el("div.verdict",
      badge(attempt.status[0]),
      el("h2", name),
      el("select", {
        "aria-label": `${name} attempt`,
        "data-keep": key,
        onchange: (event) => { location.hash = onward({ ...address, [key]: event.target.value }); },
      }, Object.values(attempts).filter((one) => one.status === key)
        .map((one) => option(one.index, `Attempt ${one.index}`, attempt.index))),
    ),
    reasonList(attempt, (call) => onward({ ...address, call })),
  );
  return [
    el("section.card.sides", { id: "verdicts" }, side(good, "pass", "Passing"), side(bad, "fail", "Failing")),
    el("section.card", { id: "pair" }, aligned({ ...good, side: "Passing" }, { ...bad, side: "Failing" })),
  ];
}

/** One attempt passed and the other failed, in either order. `side` is the name of each. */
export function aligned(first, second) {
  const [left, right] = [first, second].map((one) => one.steps.filter((step) => step.kind !== "reasoning"));
  const [bad, side] = first.status === "pass" ? [second, "right"] : [first, "left"];
  const [from, to] = parting(left, right);
  const opening = { left: left.slice(0, from), right: right.slice(0, to) };
  const parts = stretches(left.slice(from), right.slice(to));
  const reworded = from !== to || opening.right.some((step, at) => signature(step) !== signature(left[at]));
  const same = (steps) => `${counted(steps.length, "step")} the same in both`;
  const start = (steps) => {
    const calls = counted(steps.filter(isCall).length, "call");
    if (steps[0] !== opening[side][0]) return reworded ? `${calls} the same in both, in other words` : same(steps);
    return `Both start with the same ${reworded ? `${calls}, in other words` : counted(steps.length, "step")}`;
  };
  const twins = counterparts(parts.filter((part) => !part.same), left, right);
  return [
    shared(opening[side], bad, start),
    el("h2.parting", parts.length ? "Here they part" : "They never part: only the grading differs"),
    parts.map((part) => (part.same
      ? shared(part[side], bad, same)
      : el("div.sides.differing", column(part.left, first, twins), column(part.right, second, twins)))),
  ];
}

/** Steps that both attempts took. They are folded, except for the calls that the verdict blames. */
function shared(steps, bad, summary) {
  const runs = [];
  for (const step of steps) {
    const shown = step.aimed || blameOf(step, bad).length > 0;
    if (runs.at(-1)?.shown !== shown) runs.push({ shown, steps: [] });
    runs.at(-1).steps.push(step);
  }
  return runs.map((one) => (one.shown
    ? el("div.shared", el("h3", "In both attempts; shown from the failing one"), stepList(one.steps, bad))
    : folded("details.shared", summary(one.steps), () => stepList(one.steps, bad))));
}

function column(steps, attempt, twins) {
  return el(`div.${attempt.status}`,
    el("h3.side-name", attempt.side),
    steps.length ? stepList(steps, attempt, twins) : el("p.gap.note", "Nothing here"),
  );
}

/**
 * Pairs the calls of the differing stretches one to one: same tool, most equal arguments first. A
 * call that the other attempt also made, wherever it stands, differs from nothing.
 */
function counterparts(parts, left, right) {
  const unmatched = (side, others) => {
    const made = new Set(others.filter(isCall).map(request));
    return parts.flatMap((part) => part[side].filter((step) => isCall(step) && !made.has(request(step))).map((call) => ({ call, part })));
  };
  const theirs = unmatched("right", left);
  const candidates = unmatched("left", right).flatMap((one) => theirs.filter((other) => other.call.name === one.call.name).map((other) => {
    const values = new Map(other.call.arguments);
    const equal = one.call.arguments.filter(([name, value]) => values.get(name) === value).length;
    return { calls: [one.call, other.call], likeness: 2 * equal + (one.part === other.part) };
  }));
  const twins = new Map();
  for (const { calls: [one, other], likeness } of candidates.sort((x, y) => y.likeness - x.likeness)) {
    if (likeness > 0 && !twins.has(one) && !twins.has(other)) twins.set(one, other).set(other, one);
  }
  return twins;
}

function request(call) {
  return JSON.stringify([call.name, call.arguments.toSorted()]);
}

function isCall(step) {
  return step.kind === "call";
}

function signature(step) {
  const action = () => [request(step), step.error, step.notes, step.notRun];
  step.signature ??= JSON.stringify(isCall(step) ? action() : [step.kind, step.text]);
  return step.signature;
}

// Models never word two conversations alike, so two attempts part after the last call they share.
// Only where all calls agree must the difference lie in the words.
function parting(left, right) {
  const [ours, theirs] = [left.filter(isCall), right.filter(isCall)];
  const shared = sameFor(ours, theirs);
  const allAgree = shared === ours.length && shared === theirs.length;
  const from = allAgree ? 0 : left.indexOf(ours[shared - 1]) + 1;
  const to = allAgree ? 0 : right.indexOf(theirs[shared - 1]) + 1;
  const more = sameFor(left.slice(from), right.slice(to));
  return [from + more, to + more];
}

function sameFor(left, right) {
  let length = 0;
  while (left[length] && right[length] && signature(left[length]) === signature(right[length])) length += 1;
  return length;
}

/** Stretches that are the same in both, or differ, by the longest common subsequence. */
function stretches(left, right) {
  const same = (i, j) => i < left.length && j < right.length && signature(left[i]) === signature(right[j]);
  const longest = Array.from({ length: left.length + 1 }, () => new Uint32Array(right.length + 1));
  for (let i = left.length - 1; i >= 0; i -= 1) {
    for (let j = right.length - 1; j >= 0; j -= 1) {
      longest[i][j] = same(i, j) ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const parts = [];
  for (let i = 0, j = 0; i < left.length || j < right.length;) {
    const alike = same(i, j);
    if (parts.at(-1)?.same !== alike) parts.push({ same: alike, left: [], right: [] });
    const takeLeft = j === right.length || (i < left.length && longest[i + 1][j] >= longest[i][j + 1]);
    if (alike || takeLeft) parts.at(-1).left.push(left[i++]);
    if (alike || !takeLeft) parts.at(-1).right.push(right[j++]);
  }
  return parts;
}
