/** The selected rows as a list, in the order of the colouring. */

import { element, formatted, textButton } from "../../ui/dom.js";
import { part } from "../cards.js";
import { rowList } from "../hover/row-card.js";
import { firstRows } from "./selection.js";

const PAGE = 50;

/** @param {import("../../core/app.js").App} app */
export function selectedRows(app) {
  const node = element("div", { class: "tsne-part" });
  let [most, isRising] = [PAGE, false];
  const order = textButton("", () => {
    isRising = !isRising;
    list(PAGE);
  });
  const more = textButton("More rows", () => list(most + 4 * PAGE));
  for (const button of [order, more]) button.classList.add("tsne-link");

  /** @param {number} count */
  function list(count) {
    most = count;
    const [mask, coloring] = [app.get("selection_mask"), app.get("coloring")];
    if (!mask) return node.replaceChildren();
    const { codes, palette, cells } = coloring ?? {};
    const values = cells?.numbers ?? cells?.codes ?? codes;
    const sign = cells && !isRising ? -1 : 1;
    const key = (/** @type {number} */ row) =>
      codes[row] === palette.length - 1 ? Infinity : sign * values[row];
    const rows = coloring ? least(firstRows(mask, Infinity), key, most + 1) : firstRows(mask, most + 1);
    more.hidden = rows.length <= most;
    const lines = rowList(app, rows.splice(0, most));
    if (cells?.numbers) annotate(app, lines, cells.numbers);
    const group = part("Rows", lines, more);
    order.textContent = isRising ? "lowest first" : "highest first";
    group.firstElementChild?.replaceChildren(element("span", {}, "Rows"), ...(cells ? [order] : []));
    node.replaceChildren(group);
  }
  app.watch("selection_mask", () => list(PAGE));
  for (const name of ["coloring", "cells"]) app.watch(name, () => list(most));
  return node;
}

/**
 * The `count` rows with the least keys, in order. A million are too many to sort by a function.
 * @param {number[]} rows
 * @param {(row: number) => number} key
 * @param {number} count
 */
function least(rows, key, count) {
  const bound = Float64Array.from(rows, key).sort()[Math.min(count, rows.length) - 1];
  const below = rows.filter((row) => key(row) < bound).sort((first, second) => key(first) - key(second));
  return below.concat(rows.filter((row) => key(row) === bound).slice(0, count - below.length));
}

/**
 * End each line with its row's value, and with the class that its neighbours suggest if there is one.
 * @param {import("../../core/app.js").App} app
 * @param {HTMLElement} lines
 * @param {ArrayLike<number>} numbers
 */
async function annotate(app, lines, numbers) {
  const buttons = [...lines.querySelectorAll("button")];
  const rows = buttons.map(({ dataset }) => Number(dataset.row));
  for (const [at, row] of rows.entries()) {
    buttons[at].append(element("small", {}, Number.isNaN(numbers[row]) ? "" : formatted(numbers[row], 2)));
  }
  if (!app.hasData || !app.get("coloring").name.startsWith("disagreement")) return;
  // The list is whole without them.
  const suggestions = await app.request("suggest", { rows }).catch(() => null);
  for (const [at, name] of (suggestions ?? []).entries()) {
    const title = "The class that its neighbours suggest";
    if (name) buttons[at].append(element("b", { class: "tsne-suggestion", title }, `→ ${name}`));
  }
}
