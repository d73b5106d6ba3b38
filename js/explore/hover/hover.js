/** What the point under the pointer is. */

import { coalesce } from "../../core/coalesce.js";
import { element } from "../../ui/dom.js";
import { spotOf } from "../picking.js";
import { described, describedInFull, needsKernel, textOf } from "./column-values.js";
import { picture, rowCard, rowName } from "./row-card.js";

const GAP = 14;
/** Of each text: more than any map has room for, and the least that is worth showing. */
const [MOST_CHARACTERS, LEAST_CHARACTERS] = [4000, 40];

/** @param {import("../../core/app.js").App} app */
export function hover(app) {
  const box = app.stage.appendChild(element("div", { class: "tsne-tooltip", role: "tooltip", hidden: true }));

  /** @param {number} row @param {import("./column-values.js").Description} description */
  function show(row, description) {
    fill([...picture(app, row), soft(rowName(app, row))], description, "Click the point to read it all");
    box.dataset.row = String(row);
    if (app.painter.scene) place(...spotOf(app.painter.scene, row));
  }

  /** @param {number} x @param {number} y */
  function place(x, y) {
    const { overlay } = app.painter;
    /** After the point if it fits, else before. @param {number} at @param {number} size @param {number} room */
    const beside = (at, size, room) =>
      `${at + GAP + size <= room ? at + GAP : Math.max(0, at - GAP - size)}px`;
    box.style.left = beside(overlay.offsetLeft + x, box.offsetWidth, app.stage.clientWidth);
    box.style.top = beside(overlay.offsetTop + y, box.offsetHeight, app.stage.clientHeight);
  }

  /**
   * All of it, if it fits over the map. Otherwise the longest texts give way, and then the last columns.
   * @param {Node[]} head
   * @param {import("./column-values.js").Description} description
   * @param {string} whenCut
   */
  function fill(head, description, whenCut) {
    const longest = Math.max(0, ...description.map(([, text]) => text.length));
    let [most, count] = [Math.min(longest, MOST_CHARACTERS), description.length];
    box.classList.toggle("tsne-prose", longest > 200);
    do {
      const isCut = most < longest || count < description.length;
      const hint = isCut ? soft(whenCut) : "";
      box.replaceChildren(...head, rowCard(description.slice(0, count), most), hint);
      if (most > LEAST_CHARACTERS) most = Math.floor(0.8 * most);
      else count = Math.floor(0.8 * count);
    } while (count && box.offsetHeight > app.stage.clientHeight);
  }

  const complete = coalesce(app, async () => {
    const row = app.get("pointed");
    if (row === null) return;
    const [description] = await describedInFull(app, [row]);
    if (row !== app.get("pointed")) return;
    box.ariaBusy = null;
    show(row, description);
  });

  function renew() {
    const row = app.get("pointed");
    box.hidden = row === null && !app.get("pointed_added");
    if (row === null) return;
    show(row, described(app, row));
    if (!needsKernel(app)) return;
    box.ariaBusy = "true";
    complete();
  }
  for (const name of ["pointed", "coloring", "cells"]) app.watch(name, renew);

  app.watch("pointed_added", (/** @type {import("../added-points.js").Spot | null} */ spot) => {
    box.hidden = !spot && app.get("pointed") === null;
    if (!spot) return;
    box.ariaBusy = null;
    delete box.dataset.row;
    const { cells } = spot.batch;
    const head = soft(`Added row ${spot.number}`);
    fill(
      [head],
      cells.map((column) => [column.name, textOf(column, spot.at)]),
      "There is more than fits",
    );
    place(spot.x, spot.y);
  });
}

/** @param {string} text */
function soft(text) {
  return element("div", { class: "tsne-soft" }, text);
}
