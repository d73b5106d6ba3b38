/** The classes as buttons, for the legend and for the list: a click isolates one, and a double click renames it. */

import { element, formatted } from "../../ui/dom.js";
import { select } from "../selection/selection.js";

/** @typedef {import("../../core/app.js").App} App */
/** @typedef {{label: string, code: number, count: number}} Class */

/**
 * Those that have rows, and then the rows that have none.
 * @param {import("../../drawing/colors.js").Coloring | null} coloring
 * @returns {Class[]}
 */
export function classesOf(coloring) {
  if (!coloring) return [];
  const { palette, labels = [], counts = [], missing } = coloring;
  const classes = labels.map((label, code) => ({ label, code, count: counts[code] }));
  return [...classes, { label: "missing", code: palette.length - 1, count: missing }].filter(
    ({ count }) => count,
  );
}

/**
 * Have `list` answer to clicks and keys. Returns what fills it.
 * @param {App} app
 * @param {HTMLElement} list
 * @param {string} style the CSS class of its buttons
 * @returns {(classes: Class[]) => HTMLButtonElement[]}
 */
export function classEntries(app, list, style) {
  const { store } = app;
  /** The first click of two shows a button, which may shift the entries. @type {HTMLElement | null} */
  let pressed = null;
  list.addEventListener("click", ({ target, detail, shiftKey, ctrlKey, metaKey }) => {
    const entry = /** @type {Element} */ (target).closest("button");
    if (!entry || detail > 1) return;
    pressed = entry;
    const [code, old] = [Number(entry.dataset.code), app.get("isolated")];
    const isolated = new Set(shiftKey || ctrlKey || metaKey || (old.size === 1 && old.has(code)) ? old : []);
    if (/** @type {Element} */ (target).matches("small")) return selectClasses(app, new Set([code]));
    if (!isolated.delete(code)) isolated.add(code);
    store.put("isolated", isolated);
  });
  list.addEventListener("dblclick", () => pressed?.isConnected && rename(app, pressed));
  // The notebook would take a shift-press as extending its selection of cells.
  list.addEventListener("mousedown", (event) => event.shiftKey && event.stopPropagation());
  list.addEventListener("keydown", (event) => {
    if (!(event.target instanceof HTMLButtonElement)) return;
    const { nextElementSibling: after, previousElementSibling: before } = event.target;
    const next = { ArrowRight: after, ArrowDown: after, ArrowLeft: before, ArrowUp: before }[event.key];
    if (next !== undefined) event.preventDefault();
    if (next instanceof HTMLButtonElement) next.focus();
    if (event.key === "Escape") store.put("isolated", new Set());
    if (event.key === "F2") rename(app, event.target);
  });

  function mark() {
    const isolated = app.get("isolated");
    list.classList.toggle("tsne-isolating", isolated.size > 0);
    for (const entry of list.querySelectorAll("button")) {
      entry.ariaPressed = String(isolated.has(Number(entry.dataset.code)));
    }
  }
  app.watch("isolated", mark);

  return (classes) => {
    // The keys would go to the notebook.
    if (list.matches(":focus-within")) app.painter.overlay.focus({ preventScroll: true });
    const entries = classes.map(({ label, code, count }, at) => {
      const swatch = element("i");
      swatch.style.background = app.get("coloring").palette[code];
      const title = `${label}: ${formatted(count)} points. Click to isolate; Shift adds.`;
      // One stop for the Tab key, however many classes there are.
      const attributes = { class: style, title, tabindex: at ? -1 : 0, "data-code": code };
      return element("button", attributes, swatch, element("span", {}, label));
    });
    list.replaceChildren(...entries);
    mark();
    return entries;
  };
}

/**
 * The selection's card then tells what they are made of.
 * @param {App} app
 * @param {Set<number>} codes
 */
export function selectClasses(app, codes) {
  app.store.put("isolated", new Set());
  select(app, rowsOf(app.get("coloring"), codes));
}

/**
 * @param {import("../../drawing/colors.js").Coloring} coloring
 * @param {Set<number>} classes
 */
export function rowsOf({ codes, palette }, classes) {
  const chosen = Uint8Array.from(palette, (_, code) => Number(classes.has(code)));
  const mask = new Uint8Array(codes.length);
  for (let row = 0; row < codes.length; row++) mask[row] = chosen[codes[row]];
  return mask;
}

/**
 * Put a box in the place of an entry. Its name is taken when the focus leaves, but for Escape.
 * @param {App} app
 * @param {HTMLElement} entry
 */
export function rename(app, entry) {
  const { labels, name: column } = app.get("coloring");
  const old = labels?.[Number(entry.dataset.code)];
  if (old === undefined || entry.hidden || !app.live) return;
  const box = element("input", {
    class: "tsne-input",
    "aria-label": "New name of the class",
    value: old,
    onblur() {
      const name = box.value.trim();
      box.remove();
      entry.hidden = false;
      if (name && name !== old) app.order("rename_label", { old, new: name, column });
    },
    onkeydown(event) {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Escape") box.value = old;
      entry.hidden = false;
      entry.focus({ preventScroll: true });
    },
  });
  app.store.put("isolated", new Set());
  entry.after(box);
  entry.hidden = true;
  box.focus({ preventScroll: true });
  box.select();
}
