/** What the colours mean: a colour bar for numbers, or a list of labels in which a click isolates a class. */

import { titleOf } from "../../drawing/colors.js";
import { element, formatted, textButton } from "../../ui/dom.js";
import { select } from "../selection/selection.js";
import { colorMenu } from "./color-menu.js";

/** @typedef {import("../../drawing/colors.js").Coloring} Coloring */
/** @typedef {{colors: string[], ends: string[]}} Scale a colour bar, and the texts at its ends */

/** Past this a list is slow to build. The filter reaches the rest. */
const MOST_LABELS = 1000;
const FILTER_ABOVE = 24;

/** @param {import("../../core/app.js").App} app */
export function legend(app) {
  const { store } = app;
  const list = element("div", { class: "tsne-legend", role: "group", "aria-label": "Legend" });
  const filter = element("input", {
    class: "tsne-input",
    placeholder: "Find a class",
    "aria-label": "Find a class",
    oninput: fill,
    onkeydown: ({ key }) => key === "Enter" && list.querySelector("button")?.click(),
  });
  const names = textButton("Names", () => app.set("class_names", !app.get("class_names")));
  names.title = "Write the classes' names on the map";
  app.watch("class_names", (shown) => names.setAttribute("aria-pressed", String(shown)));
  const take = textButton("Select", () => {
    select(app, app.get("isolated_mask"));
    store.put("isolated", new Set());
  });
  take.title = "Select the isolated classes";
  const name = element("b", { class: "tsne-legend-name" });
  const title = app.live || app.standIns.has("color_with") ? app.liveOnly(colorMenu(app)) : name;
  const row = app.footer.appendChild(
    element("div", { class: "tsne-legend-row" }, title, list, filter, take, names),
  );

  function fill() {
    const coloring = app.get("coloring");
    list.replaceChildren(...(coloring ? entries(coloring, filter.value.trim().toLowerCase(), app.live) : []));
    // One stop for the Tab key, however many classes there are.
    list.querySelector("button")?.setAttribute("tabindex", "0");
    mark();
  }

  function mark() {
    const isolated = app.get("isolated");
    list.classList.toggle("tsne-isolating", isolated.size > 0);
    for (const entry of list.querySelectorAll("button")) {
      entry.ariaPressed = String(isolated.has(Number(entry.dataset.code)));
    }
  }

  list.addEventListener("click", ({ target, shiftKey, ctrlKey, metaKey }) => {
    const entry = /** @type {Element} */ (target).closest("button");
    if (!entry) return;
    const [code, old] = [Number(entry.dataset.code), app.get("isolated")];
    const isolated = new Set(shiftKey || ctrlKey || metaKey || (old.size === 1 && old.has(code)) ? old : []);
    if (!isolated.delete(code)) isolated.add(code);
    store.put("isolated", isolated);
  });
  // The notebook would take a shift-press as extending its selection of cells.
  list.addEventListener("mousedown", (event) => event.shiftKey && event.stopPropagation());
  list.addEventListener("keydown", (event) => {
    const { nextElementSibling, previousElementSibling } = /** @type {Element} */ (event.target);
    const next = { ArrowRight: nextElementSibling, ArrowLeft: previousElementSibling }[event.key];
    if (next instanceof HTMLButtonElement) next.focus();
    if (event.key === "Escape") store.put("isolated", new Set());
  });

  app.watch("isolated", (isolated) => {
    const mask = isolated.size ? rowsOf(app.get("coloring"), isolated) : null;
    store.put("isolated_mask", mask);
    app.painter.emphasize("legend", mask);
    take.hidden = !mask;
    mark();
  });
  app.watch("coloring", (coloring) => {
    store.put("isolated", new Set());
    name.textContent = titleOf(coloring);
    filter.value = "";
    filter.hidden = !(coloring?.labels?.length > FILTER_ABOVE);
    names.hidden = !coloring?.labels;
    fill();
  });
  app.watch("view", (view) => row.classList.toggle("tsne-unused", !app.painter.views.get(view)?.colored));
}

/**
 * @param {Coloring} coloring
 * @param {Set<number>} classes
 */
function rowsOf({ codes, palette }, classes) {
  const chosen = Uint8Array.from(palette, (_, code) => Number(classes.has(code)));
  const mask = new Uint8Array(codes.length);
  for (let row = 0; row < codes.length; row++) mask[row] = chosen[codes[row]];
  return mask;
}

/**
 * @param {Coloring} coloring
 * @param {string} typed only labels that contain it
 * @param {boolean} renames whether a class can be renamed
 */
function entries(coloring, typed, renames) {
  const { palette, labels = [], counts = new Uint32Array(), missing } = coloring;
  /** @param {string} label @param {number} code @param {number} count */
  const entry = (label, code, count) => {
    const swatch = element("i");
    swatch.style.background = palette[code];
    const more = renames && code < labels.length ? " Double-click to rename." : "";
    const title = `${label}: ${formatted(count)} points. Click to isolate; Shift adds.${more}`;
    const attributes = { class: "tsne-entry", title, tabindex: -1, "data-code": code };
    return element("button", attributes, swatch, element("span", {}, label));
  };
  const codes = [...labels.keys()].filter(
    (code) => counts[code] && labels[code].toLowerCase().includes(typed),
  );
  /** @type {HTMLElement[]} */
  const parts = codes.slice(0, MOST_LABELS).map((code) => entry(labels[code], code, counts[code]));
  const scale = scaleOf(coloring);
  if (scale) parts.push(colorBar(scale));
  if (missing && "missing".includes(typed)) parts.push(entry("missing", palette.length - 1, missing));
  if (codes.length > MOST_LABELS) {
    parts.push(element("span", {}, `and ${formatted(codes.length - MOST_LABELS)} more`));
  }
  return parts;
}

/** @param {Scale} scale */
export function colorBar({ colors, ends: [from, to] }) {
  const bar = element("i");
  bar.style.background = `linear-gradient(to right, ${colors.join()})`;
  return element("span", { class: "tsne-color-bar" }, from, bar, to);
}

/**
 * That of a colouring by numbers; labels have none.
 * @param {Coloring} coloring
 * @returns {Scale | undefined}
 */
export function scaleOf({ palette, ends }) {
  return ends && { colors: palette.slice(0, -1), ends };
}
