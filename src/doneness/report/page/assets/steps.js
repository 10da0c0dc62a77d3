// The steps of a conversation: messages, and calls with their replies.
import { run } from "./data.js";
import { capital, el, folded } from "./dom.js";

const SPEAKERS = { user: "User", agent: "Agent", reasoning: "Reasoning", tool: "Tool" };
const TROUBLE = /^(injected fault|simulator error|cut off|prompt cut|unsure|user )/;
const LONGEST_PREVIEW = 200;
const REASONS_AT_ONCE = 12;

/** `more` gives whatever follows a reason's message. A dropped table has a reason for each row. */
export function reasonItems(reasons, more = () => null) {
  const listed = (some) => el("ul.reasons", some.map((reason) => reasonItem(reason, more(reason))));
  const rest = reasons.slice(REASONS_AT_ONCE);
  return [
    listed(reasons.slice(0, REASONS_AT_ONCE)),
    rest.length > 0 && folded("details", `${rest.length} more`, () => listed(rest)),
  ];
}

function reasonItem(reason, more) {
  return el(reason.cause === "error" ? "li.error" : "li",
    el("b", capital(run.causes[reason.cause])), el("p", reason.message), more);
}

/** With `counterparts`, a map to the calls of another attempt, arguments that differ are marked. */
export function stepList(steps, attempt, counterparts = null) {
  return el("ol.steps", steps.map((step) => {
    const item = step.kind === "call" ? callStep(step, attempt, counterparts?.get(step)) : messageStep(step);
    item.dataset.at = `step ${attempt.steps.indexOf(step) + 1}`;
    return item;
  }));
}

export function blameOf(step, attempt) {
  return attempt.reasons.filter((reason) => reason.calls.includes(step.id));
}

function messageStep(step) {
  const body = step.kind === "reasoning"
    ? folded("details", step.text.slice(0, LONGEST_PREVIEW), () => el("pre", step.text))
    : el("p", step.text || el("span.soft", "(nothing)"));
  return el(`li.step.${step.kind}`, el("span.who", SPEAKERS[step.kind]), el("div.body", body, notes(step)));
}

function callStep(step, attempt, counterpart) {
  const blame = blameOf(step, attempt);
  const wrote = attempt.changes.filter((change) => change.calls.includes(step.id));
  const theirs = counterpart && new Map(counterpart.arguments);
  const kinds = `${blame.length ? ".blamed" : ""}${step.aimed ? ".aimed" : ""}${step.notRun ? ".not-run" : ""}`;
  return el(`li.step.call${kinds}`, { "data-keep": `call ${step.number}`, tabindex: -1 },
    el("span.who", `Call ${step.number}`),
    el("div.body",
      el("header",
        el("code", step.name),
        step.byUser && el("span.chip", "by the user, unseen by the agent"),
        step.error && !step.notes?.some((note) => TROUBLE.test(note)) && el("span.chip.error", step.error.replaceAll("_", " ")),
        notes(step),
        step.unrecovered && el("span.chip.fail", "never made good"),
        step.notRun && el("span.chip.error", "not run"),
        wrote.slice(0, 3).map((change) => el("span.chip", `${change.kind} ${change.name}`)),
        wrote.length > 3 && el("span.chip", `and ${wrote.length - 3} more`),
      ),
      el("dl.pairs", step.arguments.map(([name, value]) => [
        el("dt", name),
        el("dd", theirs && theirs.get(name) !== value ? [el("mark", value), el("small", "differs")] : value),
      ])),
      step.reply === undefined
        ? el("p.note", step.notRun ? "This call was past the limit, so it did not run." : "No reply: the episode ended first.")
        : folded("details", ["Reply ", el("code", step.reply.slice(0, LONGEST_PREVIEW))],
          () => el("pre", { tabindex: 0 }, indented(step.reply))),
      blame.length > 0 && reasonItems(blame),
    ),
  );
}

function notes(step) {
  return (step.notes ?? []).map((note) => el(TROUBLE.test(note) ? "span.chip.error" : "span.chip", note));
}

// JSON is laid out token by token, since parsing and printing it would round long numbers.
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newline = () => `\n${"  ".repeat(Math.min(depth, 20))}`;
  return text.replace(/"(?:\\.|[^"\\])*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth += 1;
    if (token === "}" || token === "]") depth -= 1;
    if (token === "{" || token === "[" || token === ",") return token + newline();
    if (token === "}" || token === "]") return newline() + token;
    return token === ":" ? ": " : token.trim();
  });
}
