// A passing and a failing attempt at one task, side by side from where they part.
import { reasonList } from "./attempt.js";
import { badge } from "./cells.js";
import { counted, el, folded, option } from "./dom.js";
import { link } from "./route.js";
import { stepList } from "./steps.js";

export function pairView(task, attempts, good, bad) {
  const side = (attempt, key, name) => el("div",
    el("div.verdict",
      badge(attempt.status[0]),
      el("h2", name),
      el("select", {
        "aria-label": `${name} attempt`,
        "data-keep": key,
        onchange: (event) => {
          location.hash = link({ task: task.id, pass: good.index, fail: bad.index, [key]: event.target.value });
        },
      }, Object.values(attempts).filter((one) => one.status === key)
        .map((one) => option(one.index, `Attempt ${one.index}`, attempt.index))),
    ),
    reasonList(task, attempt),
  );
  return [
    el("section.card.sides", side(good, "pass", "Passing"), side(bad, "fail", "Failing")),
    el("section.card", { id: "pair" }, aligned(good, bad)),
  ];
}

function aligned(good, bad) {
  const [left, right] = [good, bad].map((one) => one.steps.filter((step) => step.kind !== "reasoning"));
  const [from, to] = parting(left, right);
  const opening = right.slice(0, to);
  const parts = stretches(left.slice(from), right.slice(to));
  const reworded = from !== to || opening.some((step, at) => signature(step) !== signature(left[at]));
  const start = reworded
    ? `Both start with the same ${counted(opening.filter(isCall).length, "call")}, in other words`
    : `Both start with the same ${counted(to, "step")}`;
  return [
    to > 0 && folded("details.shared", start, () => stepList(opening, bad)),
    el("h2.parting", parts.length ? "Here they part" : "They never part: only the grading differs"),
    parts.map((part) => (part.same
      ? folded("details.shared", `${counted(part.right.length, "step")} the same in both`, () => stepList(part.right, bad))
      : el("div.sides.differing", column(part.left, good, part.right), column(part.right, bad, part.left)))),
  ];
}

function column(steps, attempt, others) {
  return el("div",
    el("h3.side-name", attempt.status === "pass" ? "Passing" : "Failing"),
    steps.length ? stepList(steps, attempt, others.filter(isCall)) : el("p.gap.note", "Nothing here"),
  );
}

function isCall(step) {
  return step.kind === "call";
}

function signature(step) {
  const action = () => [step.name, step.arguments.toSorted(), step.error, step.notes];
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
