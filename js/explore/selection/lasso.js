/** Lasso and box. They take a drag when their button is pressed, or when Shift or Alt is held. */

import { element, textButton } from "../../ui/dom.js";
import { addedCount, addedPlaces, enclosed } from "../picking.js";
import { combine, select } from "./selection.js";

/** @typedef {import("../picking.js").Polygon} Polygon */

/** @param {import("../../core/app.js").App} app */
export function lasso(app) {
  const { painter } = app;
  /** @type {Polygon} */
  let outline = [];

  const buttons = ["Lasso", "Box"].map((name) => {
    const button = textButton(name, () => app.store.put("tool", app.get("tool") === name ? null : name));
    button.title = `${name}: drag to select. Shift adds, Alt takes away, Esc clears.`;
    app.watch("tool", (tool) => button.setAttribute("aria-pressed", String(tool === name)));
    return button;
  });
  app.toolbar.append(...buttons, element("i"));
  app.watch("tool", (tool) => painter.overlay.classList.toggle("tsne-selecting", Boolean(tool)));
  app.store.put("tool", null);

  app.pointer.selectors.push(({ x, y, event }) => {
    const isCalledFor = app.get("tool") || event.shiftKey || event.altKey;
    if (!isCalledFor || event.ctrlKey || event.metaKey) return undefined;
    outline = [[x, y]];
    return {
      move(to) {
        if (app.get("tool") === "Box") outline = box([x, y], [to.x, to.y]);
        else outline.push([to.x, to.y]);
        painter.redrawLayers();
      },
      end() {
        if (painter.scene) combine(app, within(app, painter.scene, outline), event);
        outline = [];
        painter.redrawLayers();
      },
    };
  });

  painter.overlay.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    if (app.get("pinned") !== null) app.set("pinned", null);
    else if (app.get("selection_mask") || app.get("added_mask")) select(app, null);
    else app.store.put("tool", null);
  });

  painter.layers.push((context) => {
    if (!outline.length) return;
    context.beginPath();
    for (const [x, y] of outline) context.lineTo(x, y);
    context.closePath();
    context.fillStyle = context.strokeStyle = getComputedStyle(app.root).getPropertyValue("--accent");
    context.lineWidth = 1.5;
    context.stroke();
    context.globalAlpha = 0.1;
    context.fill();
  });
}

/**
 * @param {[number, number]} corner
 * @param {[number, number]} opposite
 * @returns {Polygon}
 */
function box([x0, y0], [x1, y1]) {
  return [
    [x0, y0],
    [x1, y0],
    [x1, y1],
    [x0, y1],
  ];
}

/**
 * The fitted and then the added rows in an outline, less those that the legend or a search has dimmed.
 * @param {import("../../core/app.js").App} app
 * @param {import("../picking.js").Scene} scene
 * @param {Polygon} outline
 */
function within(app, scene, outline) {
  const [fitted, batches] = [scene.points.x.length, app.get("added")];
  const rows = new Uint8Array(fitted + addedCount(app));
  rows.set(enclosed(scene, outline));
  rows.set(enclosed({ ...scene, points: addedPlaces(scene, batches) }, outline), fitted);
  const anchors = batches.flatMap((/** @type {{anchors: Int32Array}} */ batch) => [...batch.anchors]);
  for (const mask of [app.get("isolated_mask"), app.get("found_mask")]) {
    for (let row = 0; mask && row < rows.length; row++)
      rows[row] &= mask[row < fitted ? row : anchors[row - fitted]];
  }
  return rows;
}
