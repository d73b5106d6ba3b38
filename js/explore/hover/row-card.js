/** One row as elements: in full for the tooltip and the pin, and as a line in a list. */

import { element, formatted } from "../../ui/dom.js";
import { countOfCopies } from "../../views/copies.js";
import { described, describedInFull } from "./column-values.js";

/** @typedef {import("../../core/app.js").App} App */
/** @typedef {import("./column-values.js").Description} Description */

/** A text longer than this gets a paragraph rather than a cell of the table. */
const LONG = 32;

/**
 * @param {App} app
 * @param {number} row
 */
export function rowName(app, row) {
  const count = countOfCopies(app, row);
  return `Row ${numberInX(app, row)}${count > 1 ? `, one of ${formatted(count)} identical rows` : ""}`;
}

/**
 * @param {App} app
 * @param {number} row
 */
function numberInX(app, row) {
  return String(app.get("row_numbers")?.[row] ?? row);
}

/**
 * @param {Description} description
 * @param {number} most characters of each text
 */
export function rowCard(description, most = Infinity) {
  const list = element("dl", { class: "tsne-row-card" });
  for (const [name, whole] of description) {
    // A bare array is known only by its keyword.
    const isNamed = !/^(color|hover( \d+)?)$/.test(name);
    if (!whole && !isNamed) continue;
    const text = whole.length > most ? `${whole.slice(0, most)}…` : whole;
    const isCell = isNamed && text.length <= LONG;
    const term = element("dt", { hidden: !isNamed }, name);
    const value = element("dd", { class: !text && "tsne-soft" }, text || "no value");
    list.append(element("div", { class: !isCell && "tsne-wide" }, term, value));
  }
  return list;
}

/**
 * A row's picture, which fills in once it is at hand; nothing if the rows have none.
 * @param {App} app
 * @param {number} row
 * @returns {HTMLCanvasElement[]}
 */
export function picture(app, row) {
  const thumbnails = app.get("thumbnails");
  if (!thumbnails) return [];
  const canvas = element("canvas", { class: "tsne-picture", width: 1, height: 1, "aria-hidden": "true" });
  const draw = () => {
    const image = thumbnails.image(row);
    if (!image) return false;
    Object.assign(canvas, { width: image.width, height: image.height });
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    return true;
  };
  if (!draw()) thumbnails.fetch([row]).then(draw);
  return [canvas];
}

/**
 * A button for each row, with its colour, its picture and its texts. Pointing at one rings the row on
 * the map, and pressing it pins the row.
 * @param {App} app
 * @param {number[]} rows
 */
export function rowList(app, rows) {
  const coloring = app.get("coloring");
  const texts = rows.map(() => element("span"));
  const name = (/** @type {Description[]} */ descriptions) => {
    for (const [index, description] of descriptions.entries()) {
      const words = description.map(([, text]) => text).filter((text) => Number.isNaN(Number(text)));
      texts[index].textContent = texts[index].title = words.join(" · ").slice(0, 300);
    }
  };
  name(rows.map((row) => described(app, row)));
  describedInFull(app, rows).then(name);

  const lines = rows.map((row, index) => {
    const dot = element("i", { hidden: !coloring });
    dot.style.background = coloring?.palette[coloring.codes[row]];
    const [ring, unring] = [row, null].map((hovered) => () => app.store.put("hovered", hovered));
    const onclick = () => {
      unring();
      app.set("pinned", row);
    };
    const events = { onclick, onpointerenter: ring, onfocus: ring, onpointerleave: unring, onblur: unring };
    const number = element("small", {}, numberInX(app, row));
    const attributes = { class: "tsne-line", "data-row": row, ...events };
    return element("button", attributes, dot, ...picture(app, row), number, texts[index]);
  });
  return element("div", {}, ...lines);
}
