// Shows the view that the address names, in place of the overview.
import { el } from "./dom.js";
import { restorePlace, restoreTheme, savePlace, switchTheme, watchPlace } from "./place.js";
import { here, link } from "./route.js";

const byId = (id) => document.getElementById(id);

export function absent(why, back = el("a.back", { href: "#" }, "← Overview")) {
  return [back, el("h1", { tabindex: -1 }, "Not here"), el("p.lede", why)];
}

/** `viewOf(query)` gives the view's elements, or null if the query names no view. */
export function start(viewOf) {
  const title = document.title;
  let returning = false;

  async function show(event) {
    const query = here();
    const [address, kept, back] = [link(query), document.activeElement?.dataset.keep, returning];
    delete document.documentElement.dataset.shown;
    returning = false;
    restoreTheme(!event);

    let view = null;
    if (Object.keys(query).length > 0) {
      const unreadable = (error) => absent(`The attempts cannot be read; the file may be cut short. (${error})`);
      view = el("div", await viewOf(query).catch(unreadable) ?? absent("This page has no such view."));
      if (link(here()) !== address) return;
    }
    byId("view").replaceChildren(view ?? "");
    byId("view").hidden = !view;
    byId("overview").hidden = Boolean(view);
    byId("to-overview").ariaCurrent = view ? null : "page";
    byId("to-view").ariaCurrent = view ? "page" : null;
    document.title = "task" in query ? `${query.task} · ${title}` : title;

    const shown = view ?? byId("overview");
    const call = shown.querySelector(".aimed");
    if (!await restorePlace(back)) {
      call?.scrollIntoView({ block: "center" });
      const same = kept && [...shown.querySelectorAll("[data-keep]")].find((one) => one.dataset.keep === kept);
      (call || same || shown.querySelector("h1")).focus({ preventScroll: true });
    }
    document.documentElement.dataset.shown = address;
    savePlace();
  }

  watchPlace();
  addEventListener("hashchange", show);
  addEventListener("click", (event) => {
    returning = Boolean(event.target.closest("a.back"));
    // A link to the address on show fires no event, yet a second click on a call must go there too.
    if (event.target.closest(".made-by a")?.hash === location.hash) {
      document.querySelector(".aimed")?.focus();
    }
  });
  byId("theme").addEventListener("click", switchTheme);
  show();
}
