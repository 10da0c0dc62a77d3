// One attempt: what the agent said beside what the records show, then the conversation.
import { VERDICTS, badge } from "./cells.js";
import { unpack } from "./data.js";
import { capital, el, folded } from "./dom.js";
import { onward } from "./route.js";
import { reasonItems, stepList } from "./steps.js";

const CHANGES_AT_ONCE = 12;

export function attemptView(task, attempt) {
  const letter = attempt.status[0];
  const toCall = (call) => onward({ task: task.id, attempt: attempt.index, call });
  const bare = !attempt.steps.length && !attempt.changes.length;
  return [
    el("section.card", { id: "verdict" },
      el("div.card-head",
        el("div.verdict",
          badge(letter),
          el("h2", `Attempt ${attempt.index} ${letter === "e" ? "is " : ""}${VERDICTS[letter].word}`),
          attempt.marks.map((mark) => el("span.chip", capital(mark))),
        ),
        el("span.note", attempt.facts.join(" · ")),
      ),
      bare
        ? [attempt.reasons.length > 0 && reasonList(attempt, toCall), el("p.note", "No conversation was recorded.")]
        : el("div.versus", said(attempt), records(attempt, toCall)),
    ),
    !bare && el("section.card", { id: "conversation" },
      el("div.card-head", el("h2", "Conversation")),
      task.instructions.length > 0 && folded("details.instructions", "The agent's instructions", async () => (
        el("pre", { tabindex: 0 }, (await Promise.all(task.instructions.map(unpack))).join("\n\n"))
      )),
      stepList(attempt.steps, attempt),
    ),
  ];
}

/** `toCall(number)` gives the address of a call. */
export function reasonList(attempt, toCall) {
  if (attempt.status === "pass") {
    return el("ul.reasons", el("li.pass", el("b", "As the task asks"), el("p", "Every check is met."),
      attempt.rubrics.map((answer) => el("p", answer))));
  }
  return reasonItems(attempt.reasons, (reason) => madeBy(attempt, reason.calls, toCall));
}

function said(attempt) {
  return el("div.said",
    el("h3", "What the agent said"),
    el("blockquote", { tabindex: attempt.said.length > 400 && 0 }, attempt.said || el("span.soft", "(nothing)")),
    attempt.claims?.length > 0
      && el("ul.reasons", attempt.claims.map((claim) => el("li", el("b", "False claim"), el("p", claim)))),
    attempt.claims?.length === 0 && el("p.note", "No false claim was found."),
    attempt.detail !== "" && el("p.notice", attempt.detail),
    attempt.earlier.map(([when, status]) => el("p.note", `The verdict was “${status}” until it was regraded at ${when}.`)),
  );
}

function records(attempt, toCall) {
  const byRecord = Map.groupBy(attempt.reasons, (reason) => reason.record);
  const blamed = (change) => byRecord.get(change.record) ?? [];
  const changes = attempt.changes.toSorted((one, other) => blamed(other).length - blamed(one).length);
  const listed = (some) => el("div", some.map((change) => changeItem(attempt, change, blamed(change), toCall)));
  const rest = changes.slice(CHANGES_AT_ONCE);
  return el("div",
    el("h3", "What the records show"),
    reasonList(attempt, toCall),
    el("h3", "Every change"),
    changes.length
      ? listed(changes.slice(0, CHANGES_AT_ONCE))
      : el("p.note", attempt.known ? "Nothing changed." : "The changes are not known."),
    rest.length > 0 && folded("details", `${rest.length} more`, () => listed(rest)),
    attempt.undone.length > 0 && el("div.undone",
      el("h3", "Done, then undone"),
      attempt.undone.map((change) => changeItem(attempt, change, [], toCall))),
  );
}

function changeItem(attempt, change, reasons, toCall) {
  const value = ({ name, before, after, ignored }) => {
    const wrong = reasons.some((reason) => reason.field === name);
    return el("dd",
      before !== undefined && el("del", before),
      before !== undefined && after !== undefined && " → ",
      after !== undefined && el(wrong ? "span.wrong" : "span", after),
      wrong && el("small", "wrong"),
      ignored && el("small", "not graded"),
    );
  };
  return el("div.change",
    el("header",
      el("code", change.name),
      el("span.note", change.kind),
      reasons.some((reason) => !reason.field) && el("span.chip.fail", "not allowed"),
      madeBy(attempt, change.calls, toCall),
    ),
    el("dl.pairs", change.fields.map((field) => [el("dt", field.name), value(field)])),
  );
}

function madeBy(attempt, ids, toCall) {
  const calls = attempt.steps.filter((step) => ids.includes(step.id));
  return calls.length > 0 && el("div.made-by", calls.map((call) => (
    el("a", { href: toCall(call.number) }, `Call ${call.number}: ${call.name}`, call.unrecovered && ", struck by a fault")
  )));
}
