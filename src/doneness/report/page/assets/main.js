// Shows the view that the address names, and keeps the focus and the scroll position sensible.
import { el } from "./dom.js";
import { here } from "./route.js";
import { absent, taskView } from "./task.js";
import { backToTasks, tasksView } from "./tasks.js";

const byId = (id) => document.getElementById(id);
const runTitle = document.title;
const scrolled = new Map();
let grid = null;

async function show(event) {
  const [address, query] = [location.hash, here()];
  const kept = document.activeElement?.dataset.keep;
  if (event) scrolled.set(new URL(event.oldURL).hash, scrollY);

  let view = null;
  if ("task" in query) {
    const unreadable = (error) => absent(`The attempts cannot be read; the file may be cut short. (${error})`);
    view = el("div", await taskView(query).catch(unreadable));
    if (location.hash !== address) return;
  } else if ("show" in query) {
    // Coming back from an attempt finds the grid as it was left, however far it was unrolled.
    if (!grid || address !== backToTasks()) grid = el("div", tasksView());
    view = grid;
  }
  byId("view").replaceChildren(view ?? "");
  byId("view").hidden = !view;
  byId("overview").hidden = Boolean(view);
  byId("to-overview").ariaCurrent = view ? null : "page";
  byId("to-tasks").ariaCurrent = view ? "page" : null;
  document.title = "task" in query ? `${query.task} · ${runTitle}` : runTitle;
  settle(view ?? byId("overview"), query, event && kept);
  document.documentElement.dataset.shown = address || "#";
}

function settle(view, query, kept) {
  const having = (key, value) => value && [...view.querySelectorAll(`[data-${key}]`)].find((one) => one.dataset[key] === value);
  const call = having("call", query.call);
  if (call) {
    call.classList.add("aimed");
    call.scrollIntoView({ block: "center" });
  } else {
    scrollTo(0, "task" in query ? 0 : scrolled.get(location.hash) ?? 0);
  }
  (call || having("keep", kept) || view.querySelector("h1")).focus({ preventScroll: true });
}

history.scrollRestoration = "manual";
addEventListener("hashchange", show);
// A link to the address on show fires no event, yet a second click on a call must go there too.
addEventListener("click", (event) => {
  if (event.target.closest(".made-by a")?.hash === location.hash) show();
});
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});
show();
