/** What the point under the pointer is. */

import { coalesce } from "../core/coalesce.js";
import { element } from "../ui/dom.js";
import { described, describedInFull, needsKernel } from "./column-values.js";
import { spotOf } from "./picking.js";
import { picture, rowCard, rowName } from "./row-card.js";

const GAP = 14;
const MOST_CHARACTERS = 320;

/** @param {import("../core/app.js").App} app */
export function hover(app) {
  const box = app.stage.appendChild(element("div", { class: "tsne-tooltip", role: "tooltip", hidden: true }));

  /** @param {number} row @param {import("./column-values.js").Description} description */
  function show(row, description) {
    const heading = element("div", { class: "tsne-soft" }, rowName(app, row));
    box.replaceChildren(...picture(app, row), heading, rowCard(description, MOST_CHARACTERS));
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
