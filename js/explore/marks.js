/** The hovered and the pinned point: choosing them, and the rings that show them and the pin's neighbours. */

import { PLAIN } from "../core/colors.js";
import { pick, pickPicture, spotOf } from "./picking.js";

/** A ring's radius and width. */
const [PIN, NEIGHBOR, HOVER] = /** @type {[number, number][]} */ ([
  [6.5, 4],
  [4, 2.5],
  [6, 1.5],
]);

/** @param {import("../core/app.js").App} app */
export function marks(app) {
  const { painter, pointer, store } = app;
  /** @type {import("../core/pointer.js").Spot | null} */
  let resting = null;
  const under = (/** @type {{x: number, y: number}} */ { x, y }) =>
    (app.get("view") === "images" ? pickPicture(painter.scene, app.get("pictured"), x, y) : null) ??
    pick(painter.scene, x, y);
  const point = () => {
    const row = resting && under(resting);
    store.put("pointed", row);
    store.put("hovered", row);
  };
  point();
  pointer.hovers.push((at) => {
    resting = at;
    point();
  });
  // The map may move under a pointer that does not.
  app.watch("scene", () => resting && point());

  pointer.clicks.push(({ x, y, event }) => {
    if (event.shiftKey || event.altKey) return;
    const row = under({ x, y });
    if (row !== null || app.get("pinned") !== null) app.set("pinned", row === app.get("pinned") ? null : row);
  });
  painter.overlay.addEventListener("keydown", ({ key }) => {
    const { width, height } = painter.camera;
    if (key === "Enter") app.set("pinned", pick(painter.scene, width / 2, height / 2, Infinity));
  });

  app.watch("pinned", async (row) => {
    store.put("pinned_neighbors", null);
    if (row === null || !app.live) return;
    const rows = await app.request("nearest", { row }).catch(() => null);
    if (row === app.get("pinned")) store.put("pinned_neighbors", rows);
  });

  for (const name of ["hovered", "pinned", "pinned_neighbors", "explain"])
    app.watch(name, () => painter.redrawLayers());
  painter.layers.push((context, scene) => {
    const [hovered, pinned, coloring] = ["hovered", "pinned", "coloring"].map((name) => app.get(name));
    const { color: ink, backgroundColor: paper } = getComputedStyle(app.root);
    /** Ink on a halo shows on any colour. @param {number} width */
    const stroke = (width) => {
      Object.assign(context, { strokeStyle: paper, lineWidth: width + 2 }).stroke();
      Object.assign(context, { strokeStyle: ink, lineWidth: width }).stroke();
    };
    /** @param {number} row @param {number} radius @param {number} width */
    const ring = (row, radius, width) => {
      context.beginPath();
      context.arc(...spotOf(scene, row), radius, 0, 2 * Math.PI);
      stroke(width);
    };
    if (pinned !== null) {
      // The overlay that explains the forces draws the neighbours its own way.
      const neighbors = (!app.get("explain")?.length && app.get("pinned_neighbors")) || [];
      context.beginPath();
      for (const row of neighbors) {
        context.moveTo(...spotOf(scene, pinned));
        context.lineTo(...spotOf(scene, row));
      }
      Object.assign(context, { strokeStyle: ink, lineWidth: 0.75 }).stroke();
      for (const row of [...neighbors, pinned]) {
        ring(row, ...(row === pinned ? PIN : NEIGHBOR));
        context.fillStyle = coloring?.palette[coloring.codes[row]] ?? PLAIN;
        context.fill();
      }
    }
    if (hovered !== null && hovered !== pinned) ring(hovered, ...HOVER);
  });
}
