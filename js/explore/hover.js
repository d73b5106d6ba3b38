/** What the point under the pointer is. */

import { coalesce } from "../core/coalesce.js";
import { element } from "../ui/dom.js";
import { described, describedInFull, needsKernel } from "./column-values.js";
import { spotOf } from "./picking.js";
import { picture, rowCard, rowName } from "./row-card.js";

const GAP = 14;
/** Of each text: more than any map has room for, and the least that is worth showing. */
const [MOST_CHARACTERS, LEAST_CHARACTERS] = [4000, 40];

/** @param {import("../core/app.js").App} app */
export function hover(app) {
  const box = app.stage.appendChild(element("div", { class: "tsne-tooltip", role: "tooltip", hidden: true }));

  /** @param {number} row @param {import("./column-values.js").Description} description */
  function show(row, description) {
    fill(row, description);
    box.dataset.row = String(row);
    const { scene, overlay } = app.painter;
    if (!scene) return;
    const [x, y] = spotOf(scene, row);
    /** After the point if it fits, else before. @param {number} at @param {number} size @param {number} room */
    const beside = (at, size, room) =>
      `${at + GAP + size <= room ? at + GAP : Math.max(0, at - GAP - size)}px`;
    box.style.left = beside(overlay.offsetLeft + x, box.offsetWidth, app.stage.clientWidth);
    box.style.top = beside(overlay.offsetTop + y, box.offsetHeight, app.stage.clientHeight);
  }

  /**
   * All of it, if it fits over the map. Otherwise the longest texts give way, and then the last columns.
   * @param {number} row
   * @param {import("./column-values.js").Description} description
   */
  function fill(row, description) {
    const head = [...picture(app, row), element("div", { class: "tsne-soft" }, rowName(app, row))];
    const longest = Math.max(0, ...description.map(([, text]) => text.length));
    let [most, count] = [Math.min(longest, MOST_CHARACTERS), description.length];
    box.classList.toggle("tsne-prose", longest > 200);
    do {
      const isCut = most < longest || count < description.length;
      const hint = isCut ? element("div", { class: "tsne-soft" }, "Click the point to read it all") : "";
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

  app.watch("pointed", (row) => {
    box.hidden = row === null;
    if (row === null) return;
    show(row, described(app, row));
    if (!needsKernel(app)) return;
    box.ariaBusy = "true";
    complete();
  });
}
