// The reader's place in a view. The history entry has it exactly, for reload and Back. The address
// names the part at the top of the window and the focus, for a link opened on another screen.
import { addressed, here, link } from "./route.js";

const FOCUSABLE = "a, button, input, select, summary, [data-keep]";
const LANDMARKS = ".card[id], [data-at]";
const SAVE_AFTER_MS = 150;
const root = document.documentElement;
const placesByView = new Map();
let saving = null;

/** Elements by a name that outlasts redrawing: `data-keep`, or else the label, and a number for repeats. */
function named(selector, nameOf) {
  const found = new Map();
  const repeats = new Map();
  for (const node of document.querySelectorAll(`main > :not([hidden]) :is(${selector})`)) {
    const name = nameOf(node);
    repeats.set(name, (repeats.get(name) ?? 0) + 1);
    found.set(repeats.get(name) > 1 ? `${name}~${repeats.get(name)}` : name, node);
  }
  return found;
}

function focusables() {
  return named(FOCUSABLE, (node) => node.dataset.keep ?? node.ariaLabel ?? node.textContent.trim().slice(0, 40));
}

function landmarks() {
  return named(LANDMARKS, (node) => node.dataset.at ?? node.id);
}

function namesOf(nodes, fits) {
  return [...nodes].filter(([, node]) => fits(node)).map(([name]) => name);
}

export function savePlace() {
  clearTimeout(saving);
  const view = link(here());
  if (root.dataset.shown !== view) return; // The next view is on its way.
  const controls = focusables();
  const edge = parseFloat(getComputedStyle(root).scrollPaddingTop) - 2;
  const parts = landmarks();
  const below = namesOf(parts, (node) => node.getBoundingClientRect().top >= edge && node.getBoundingClientRect().top < innerHeight);
  const above = namesOf(parts, (node) => node.checkVisibility() && node.getBoundingClientRect().top < edge);
  const [focus] = namesOf(controls, (node) => node === document.activeElement);
  const place = { y: scrollY, focus, open: namesOf(controls, (node) => node.matches("[open] > summary")) };
  const at = scrollY > 0 && above.length > 0 ? below[0] ?? above.at(-1) : null;
  placesByView.set(view, place);
  history.replaceState(place, "", link({ ...here(), at, focus, theme: root.dataset.theme }));
}

/** Change the view's address without a step in the history, as a filter does. */
export function amend(query) {
  history.replaceState(history.state, "", link({ ...query, theme: root.dataset.theme }));
  root.dataset.shown = link(here());
}

/** Go to where the reader was, and say whether that is known. `returning` is true for a link back. */
export async function restorePlace(returning) {
  const { at, focus } = addressed();
  const place = history.state ?? (returning ? placesByView.get(link(here())) : null);
  for (const name of place?.open ?? []) {
    const details = focusables().get(name)?.parentElement;
    if (!details) continue;
    details.open = true;
    await details.fill?.();
  }
  const [focused, landmark] = [focusables().get(place ? place.focus : focus), landmarks().get(at)];
  focused?.focus({ preventScroll: true });
  if (place || !landmark) scrollTo(0, place?.y ?? 0);
  else landmark.scrollIntoView();
  return Boolean(place || focused || landmark);
}

/** A theme in a newly opened address applies. Going back keeps the one that is on. */
export function restoreTheme(firstView) {
  const { theme } = addressed();
  if (["light", "dark"].includes(theme) && (firstView || !history.state)) root.dataset.theme = theme;
}

export function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  savePlace();
}

export function watchPlace() {
  history.scrollRestoration = "manual";
  for (const name of ["scroll", "focusin", "toggle", "input"]) {
    addEventListener(name, () => {
      clearTimeout(saving);
      saving = setTimeout(savePlace, SAVE_AFTER_MS);
    }, true);
  }
  addEventListener("click", savePlace, true);
}
