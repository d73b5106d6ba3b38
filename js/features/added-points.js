/** The rows of `add_points`, as diamonds above any view. */

import { element, formatted, icon } from "../ui/dom.js";
import { drawable, drawn } from "../views/offscreen-canvas.js";

/**
 * @typedef {import("../core/painter.js").Scene} Scene
 * @typedef {{anchors: Int32Array, positions: Float32Array, serial: number}} Batch as Python sends it
 */

const DIAMOND = "M8 3l5 5-5 5-5-5z";

/** @param {import("../core/app.js").App} app */
export function addedPoints(app) {
  const key = app.stage.appendChild(element("div", { class: "tsne-added" }));
  /** Layers are redrawn at every hover, so the marks are kept. @type {{scene: Scene, marks: OffscreenCanvas} | undefined} */
  let kept;
  app.watch("added", () => {
    const count = addedCount(app);
    key.replaceChildren(...(count ? [icon(DIAMOND), `${formatted(count)} added`] : []));
    kept = undefined;
    app.painter.redrawLayers();
  });
  app.painter.layers.unshift((context, scene) => {
    if (!app.get("added").length) return;
    if (kept?.scene !== scene) {
      const spots = spotsInSight(scene, app.get("added"));
      kept = { scene, marks: drawable(drawn(scene, (canvas) => diamonds(canvas, spots, scene.dark))) };
    }
    context.drawImage(kept.marks, 0, 0, scene.camera.width, scene.camera.height);
  });
}

/** @param {import("../core/app.js").App} app */
export function addedCount(app) {
  return /** @type {Batch[]} */ (app.get("added")).reduce((sum, batch) => sum + batch.anchors.length, 0);
}

/**
 * In CSS pixels, and just one where several would coincide. In any other frame than the one that they were
 * placed in, rows ride on their anchors.
 * @param {Scene} scene
 * @param {Batch[]} batches
 */
function spotsInSight({ frame, points, camera }, batches) {
  const axes = frame.low.length;
  const columns = Math.ceil(camera.width / 2);
  const taken = new Uint8Array(columns * Math.ceil(camera.height / 2));
  const spots = [];
  for (const { anchors, positions, serial } of batches) {
    for (const [at, anchor] of anchors.entries()) {
      const [x, y] =
        serial === frame.serial
          ? camera.toScreen(...points.place(positions.subarray(at * axes, (at + 1) * axes)))
          : camera.toScreen(points.x[anchor], points.y[anchor]);
      const cell = (y >> 1) * columns + (x >> 1);
      if (x < 0 || y < 0 || x >= camera.width || y >= camera.height || taken[cell]) continue;
      taken[cell] = 1;
      spots.push([x, y]);
    }
  }
  return spots;
}

/**
 * The more there are, the smaller, so that they leave the map in sight.
 * @param {OffscreenCanvasRenderingContext2D} context
 * @param {number[][]} spots
 * @param {boolean} dark
 */
function diamonds(context, spots, dark) {
  const radius = Math.max(1.2, Math.min(6, 24 * spots.length ** -0.3));
  const [ink, paper] = dark ? ["#fff", "#111"] : ["#111", "#fff"];
  // Squares on a canvas turned by 45°, which are much quicker to fill than paths.
  context.transform(1, 1, -1, 1, 0, 0);
  for (const [x, y] of spots) {
    for (const side of radius > 2.5 ? [1.3 * radius, radius] : [radius]) {
      context.fillStyle = side > radius ? paper : ink;
      context.fillRect((x + y - side) / 2, (y - x - side) / 2, side, side);
    }
  }
}
