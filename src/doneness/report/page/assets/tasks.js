// The grid of tasks and attempts, and its filters.
import { VERDICTS, badge, cells } from "./cells.js";
import { run } from "./data.js";
import { capital, counted, el, option } from "./dom.js";
import { here, link } from "./route.js";

const ROWS_AT_ONCE = 100;
const GROUPS = ["all", "always", "flaky", "never", "incomplete"];
const TAG_KINDS = { cause: "Cause", mark: "Remark", field: "Table and field" };

let lastFilters = { show: "all" };

export function backToTasks() {
  return link(lastFilters);
}

export function tasksView() {
  const query = here();
  const tabs = el("nav.tabs", { "aria-label": "Tasks by how they went" });
  const status = el("span.note", { role: "status" });
  const grid = el("div");

  const draw = () => {
    lastFilters = query;
    const found = run.tasks.filter((task) => fits(task, query));
    const within = (group) => found.filter((task) => group === "all" || task.group === group);
    const groups = GROUPS.filter((group) => group !== "incomplete" || within(group).length);
    tabs.replaceChildren(...groups.map((group) => el("a", {
      href: link({ ...query, show: group }),
      "aria-current": group === query.show,
      "data-keep": `group ${group}`,
    }, capital(group), el("small", within(group).length))));
    const shown = within(query.show);
    if (!query.order) shown.sort((one, other) => passRate(one) - passRate(other));
    status.textContent = `${shown.length.toLocaleString("en")} of ${counted(run.tasks.length, "task")}`;
    grid.replaceChildren(...rows(shown, query.tag));
  };
  const filter = (name, key, label, ...children) => el(name, {
    "aria-label": label,
    ...(name === "input" && { type: "search", placeholder: label, value: query[key] }),
    oninput: (event) => {
      query[key] = event.target.value;
      history.replaceState(history.state, "", link(query));
      draw();
    },
  }, children);

  const domains = [...new Set(run.tasks.map((task) => task.domain))].filter(Boolean);
  const tags = tagOptions(query.tag);
  draw();
  return [
    el("h1", { tabindex: -1 }, "Tasks"),
    el("p.lede", "A row is a task and a cell is an attempt. Flaky tasks both passed and failed."),
    el("div.filters",
      tabs,
      filter("input", "q", "Find a task"),
      domains.length > 1 && filter("select", "domain", "Domain",
        option("", "Any domain"), domains.map((name) => option(name, name, query.domain))),
      tags.length > 0 && filter("select", "tag", "Kind of attempt", option("", "Any attempt"), tags),
      filter("select", "order", "Order", option("", "Worst first"), option("suite", "Suite order", query.order)),
    ),
    el("section.card", el("div.card-head", status, legend()), grid),
  ];
}

function passRate(task) {
  return task.passed / task.verdicts.length;
}

function fits(task, { q, domain, tag }) {
  return (!q || task.id.toLowerCase().includes(q.trim().toLowerCase()))
    && (!domain || task.domain === domain)
    && (!tag || Object.hasOwn(task.tags, tag));
}

function tagOptions(chosen) {
  const all = [...new Set(run.tasks.flatMap((task) => Object.keys(task.tags)))].sort();
  return Object.entries(TAG_KINDS).flatMap(([kind, label]) => {
    const options = all.filter((tag) => tag.startsWith(`${kind}:`)).map((tag) => {
      const name = tag.slice(kind.length + 1);
      return option(tag, kind === "field" ? name : capital(run.causes[name] ?? name), chosen);
    });
    return options.length ? [el("optgroup", { label }, options)] : [];
  });
}

function legend() {
  const used = Object.keys(VERDICTS).filter((letter) => run.tasks.some((task) => task.verdicts.includes(letter)));
  return el("div.key.note", used.map((letter) => el("span", badge(letter), VERDICTS[letter].word)));
}

function rows(tasks, tag) {
  if (!tasks.length) return [el("p.empty", "No task fits these filters.")];
  const list = el("ol.rows");
  const more = el("button.more", { type: "button" });
  const extend = () => {
    const from = list.children.length;
    list.append(...tasks.slice(from, from + ROWS_AT_ONCE).map((task) => taskRow(task, tag)));
    more.hidden = list.children.length === tasks.length;
    more.textContent = `Show more (${counted(tasks.length - list.children.length, "task")} left)`;
    return list.children[from];
  };
  more.addEventListener("click", () => extend().querySelector("a").focus());
  extend();
  return [list, more];
}

function taskRow(task, tag) {
  const only = tag ? task.tags[tag] : null;
  return el("li",
    el("div.about",
      el("a", { href: link({ task: task.id, attempt: only?.[0] }) }, task.id),
      task.why !== "" && !tag && el("p.note", { title: task.why }, task.why),
    ),
    el("span.score", el("b", task.passed), ` of ${task.verdicts.length}`),
    cells(task, { only }),
  );
}
