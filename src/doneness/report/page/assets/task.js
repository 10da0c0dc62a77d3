// One task: the choice among its attempts, above the attempt or pair that the address names.
import { attemptView } from "./attempt.js";
import { cells } from "./cells.js";
import { attemptsAt, run } from "./data.js";
import { counted, el } from "./dom.js";
import { pairView } from "./pair.js";
import { link } from "./route.js";
import { backToTasks } from "./tasks.js";

export async function taskView(query) {
  const task = run.tasks.find((one) => one.id === query.task);
  if (!task) return absent(`This report has no task “${query.task}”.`);
  const attempts = await attemptsAt(task);
  const all = Object.values(attempts);
  const pick = (index, status) => {
    const fitting = all.filter((one) => !status || one.status === status);
    return fitting.find((one) => String(one.index) === index) ?? (status && fitting[0]);
  };
  const good = pick(query.pass ?? query.attempt, "pass");
  const bad = pick(query.fail ?? query.attempt, "fail");
  const pairable = good?.steps.length > 0 && bad?.steps.length > 0;
  const paired = pairable && "pass" in query;
  const attempt = "attempt" in query ? pick(query.attempt) : bad ?? all[0];
  if (!attempt) return absent(`No such attempt at ${task.id} has finished.`);

  const tab = (text, current, target) => el("a", {
    href: link({ task: task.id, ...target }), "aria-current": current, "data-keep": text,
  }, text);
  const record = `passed ${task.passed} of ${counted(task.verdicts.length, "attempt")}`;
  return [
    back(),
    el("h1", { tabindex: -1 }, task.id),
    el("p.lede", [task.domain, task.group, record].filter(Boolean).join(" · ")),
    el("div.chooser",
      cells(task, { current: paired ? [good.index, bad.index] : [attempt.index] }),
      pairable && el("nav.tabs", { "aria-label": "How to show attempts" },
        tab("One attempt", !paired, { attempt: attempt.index }),
        tab("Pass beside fail", paired, { pass: good.index, fail: bad.index }),
      ),
    ),
    paired ? pairView(task, attempts, good, bad) : attemptView(task, attempt),
  ];
}

export function absent(why) {
  return [back(), el("h1", { tabindex: -1 }, "Not here"), el("p.lede", why)];
}

function back() {
  return el("a.back", { href: backToTasks() }, "← Tasks");
}
