// One task: the choice among its attempts, above the attempt or pair that the address names.
import { attemptView } from "./attempt.js";
import { cells } from "./cells.js";
import { attemptsAt, run } from "./data.js";
import { counted, el } from "./dom.js";
import { pairView } from "./pair.js";
import { filters, link, onward } from "./route.js";
import { absent } from "./shell.js";

export async function taskView(query) {
  const back = el("a.back", { href: link({ show: "all", ...filters() }) }, "← Tasks");
  const task = run.tasks.find((one) => one.id === query.task);
  if (!task) return absent(`This report has no task “${query.task}”.`, back);
  const attempts = await attemptsAt(task);
  const all = Object.values(attempts);
  const pick = (index, status) => (
    all.find((one) => (!status || one.status === status) && (index === undefined || String(one.index) === index))
  );
  const paired = "pass" in query || "fail" in query;
  const [good, bad] = ["pass", "fail"].map((status) => (
    paired ? pick(query[status], status) : pick(query.attempt, status) ?? pick(undefined, status)
  ));
  const pairable = good?.steps.length > 0 && bad?.steps.length > 0;
  if (paired && !pairable) return absent(`${task.id} has no such pair of a passing and a failing conversation.`, back);
  const attempt = "attempt" in query && !paired ? pick(query.attempt) : bad ?? all[0];
  if (!attempt) return absent(`No such attempt at ${task.id} has finished.`, back);
  if ("call" in query) {
    const call = attempt.steps.find((step) => String(step.number) === query.call);
    if (!call) return absent(`Attempt ${attempt.index} at ${task.id} has no call ${query.call}.`, back);
    call.aimed = true;
  }

  const tab = (text, current, target) => el("a", {
    href: onward({ task: task.id, ...target }), "aria-current": current, "data-keep": text,
  }, text);
  const record = `passed ${task.passed} of ${counted(task.planned, "attempt")}`;
  return [
    back,
    el("h1", { tabindex: -1 }, task.id),
    el("p.lede", [task.domain, ...(run.k > 1 ? [task.group, record] : [])].filter(Boolean).join(" · ")),
    run.k > 1 && el("div.chooser",
      cells(task, { current: paired ? [good.index, bad.index] : [attempt.index] }),
      pairable && el("nav.tabs", { "aria-label": "How to show attempts" },
        tab("One attempt", !paired, { attempt: attempt.index }),
        tab("Pass beside fail", paired, { pass: good.index, fail: bad.index }),
      ),
    ),
    paired ? pairView(task, attempts, good, bad) : attemptView(task, attempt),
  ];
}
