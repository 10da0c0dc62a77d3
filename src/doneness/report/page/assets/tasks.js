// The grid of tasks and attempts, and its filters.
import { VERDICTS, badge, cells } from "./cells.js";
import { run } from "./data.js";
import { capital, counted, el, option, searched } from "./dom.js";
import { amend } from "./place.js";
import { link, onward } from "./route.js";
import { absent } from "./shell.js";

const ROWS_AT_ONCE = 100;
const GROUPS = run.k > 1
  ? { all: "All", always: "Always", flaky: "Flaky", never: "Never", incomplete: "Incomplete" }
  : { all: "All", always: "Passed", never: "Failed", incomplete: "Incomplete" };
const TAG_KINDS = { cause: "Cause", mark: "Remark", field: "Table and field" };

export function tasksView(query) {
  const choices = { domain: [...new Set(run.tasks.map((task) => task.domain))].filter(Boolean).sort() };
  const tags = [...new Set(run.tasks.flatMap((task) => Object.keys(task.tags)))].sort();
  for (const kind of Object.keys(TAG_KINDS)) {
    choices[kind] = tags.filter((tag) => tag.startsWith(`${kind}:`)).map((tag) => tag.slice(kind.length + 1));
  }
  for (const [key, known] of Object.entries({ ...choices, show: Object.keys(GROUPS) })) {
    if (!query[key] || known.includes(query[key])) continue;
    const what = { ...TAG_KINDS, domain: "domain", show: "group" }[key].toLowerCase();
    return absent(`No task in this report has the ${what} “${query[key]}”.`, el("a.back", { href: "#show=all" }, "← Tasks"));
  }

  const tabs = el("nav.tabs", { "aria-label": "Tasks by how they went" });
  const status = el("span.note", { role: "status" });
  const key = el("div.key.note");
  const grid = el("div");
  const draw = () => {
    const found = run.tasks.filter((task) => fits(task, query));
    const within = (group) => found.filter((task) => group === "all" || task.group === group);
    const groups = Object.keys(GROUPS).filter((group) => group !== "incomplete" || within(group).length || group === query.show);
    tabs.replaceChildren(...groups.map((group) => el("a", {
      href: link({ ...query, show: group, rows: null }),
      "aria-current": group === query.show,
      "data-keep": `group ${group}`,
    }, GROUPS[group], el("small", within(group).length))));
    const shown = within(query.show || "all");
    if (!query.order) shown.sort((one, other) => passRate(one) - passRate(other));
    const fitting = shown.flatMap((task) => fittingAttempts(task, query) ?? []).length;
    status.textContent = `${shown.length.toLocaleString("en")} of ${counted(run.tasks.length, "task")}${fitting ? `, ${counted(fitting, "attempt")}` : ""}`;
    key.replaceChildren(...legend(fitting > 0 && run.k > 1));
    const length = Number(query.rows) || ROWS_AT_ONCE;
    const more = () => {
      change("rows", length + ROWS_AT_ONCE);
      grid.querySelectorAll(".about > a")[length].focus();
    };
    grid.replaceChildren(el("div",
      shown.length
        ? el("ol.rows", shown.slice(0, length).map((task) => taskRow(task, fittingAttempts(task, query))))
        : el("p.empty", "No task fits these filters."),
      shown.length > length
        && el("button.more", { type: "button", onclick: more }, `Show more (${counted(shown.length - length, "task")} left)`),
    ));
  };
  const change = (name, value) => {
    query[name] = value;
    amend(query);
    draw();
  };
  const control = (name, label) => ({ "aria-label": label, oninput: (event) => change(name, event.target.value) });
  const select = (name, label) => choices[name].length > (name === "domain" ? 1 : 0) && el("select", control(name, label),
    option("", `Any ${label.toLowerCase().replace("table and ", "")}`),
    choices[name].map((value) => option(value, choiceName(name, value), query[name])));

  draw();
  return [
    el("h1", { tabindex: -1 }, "Tasks"),
    el("p.lede", run.k > 1 ? "A row is a task and a cell is an attempt. Flaky tasks both passed and failed." : "Each task had one attempt."),
    el("div.filters", tabs, el("input", { ...control("q", "Find a task"), type: "search", placeholder: "Find a task", value: query.q })),
    el("div.filters",
      select("domain", "Domain"),
      Object.entries(TAG_KINDS).map(([name, label]) => select(name, label)),
      el("select", control("order", "Order"), option("", "Worst first"), option("suite", "Suite order", query.order)),
    ),
    el("section.card", el("div.card-head", status, key), grid),
  ];
}

function choiceName(kind, value) {
  if (kind === "cause") return capital(run.causes[value]);
  if (kind === "mark") return capital(value);
  return kind === "field" && Object.hasOwn(run.tables, value) ? run.tables[value] : value;
}

function passRate(task) {
  return task.passed / task.planned;
}

/** The attempts that meet all the filters on attempts at once. Null where there is no such filter. */
function fittingAttempts(task, query) {
  const lists = Object.keys(TAG_KINDS).filter((kind) => query[kind]).map((kind) => task.tags[`${kind}:${query[kind]}`] ?? []);
  return lists.length ? lists.reduce((kept, list) => kept.filter((index) => list.includes(index))) : null;
}

function fits(task, query) {
  return searched(task.id, query.q)
    && (!query.domain || task.domain === query.domain)
    && fittingAttempts(task, query)?.length !== 0;
}

function legend(dimmed) {
  const used = Object.keys(VERDICTS).filter((letter) => run.tasks.some((task) => task.verdicts.includes(letter)));
  const entries = used.map((letter) => el("span", badge(letter), VERDICTS[letter].word));
  if (dimmed) entries.push(el("span", el("span.cell.fail.aside", { "aria-hidden": "true" }, "✕"), "dimmed: outside the filters"));
  return entries;
}

function taskRow(task, only) {
  return el("li", { "data-at": task.id },
    el("div.about",
      el("a", { href: onward({ task: task.id, attempt: only?.[0] }), "data-keep": task.id }, task.id),
      task.why !== "" && !only && el("p.note", { title: task.why }, task.why),
    ),
    el("span.score", run.k > 1 && [el("b", task.passed), ` of ${task.planned}`]),
    cells(task, { only }),
  );
}
