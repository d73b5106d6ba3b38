/** Every point as a dot: Bokeh's own marks while they are few, and a raster above that. */

import { css } from "../core/colors.js";
import { scrambled } from "../core/frames.js";
import { Raster } from "./raster.js";

/** @typedef {import("../core/painter.js").Scene} Scene */

const MOST_MARKS = 3000;

/** @param {import("../core/app.js").App} app */
export function scatter(app) {
  const raster = new Raster();
  app.painter.views.set("scatter", {
    label: "Points",
    colored: true,
    paint(scene) {
      const { width, height } = scene.camera;
      // Dots share the picture: they shrink as more come into sight, and then grow fainter.
      const count = countInSight(scene);
      const room = (width * height) / Math.max(1, count);
      const radius = Math.min(4, Math.max(0.5, 0.42 * room ** 0.33));
      if (scene.colors.length <= MOST_MARKS) return marks(scene, radius);
      return raster.paint(scene, radius, Math.min(0.8, Math.max(0.25, 0.62 * room ** 0.25)), count);
    },
  });
}

/** From at most 20,000 rows, which is enough to size the dots. @param {Scene} scene */
function countInSight({ points: { x, y }, camera }) {
  const { left, top } = camera;
  const [right, bottom] = camera.toMap(camera.width, camera.height);
  const stride = Math.ceil(x.length / 20_000);
  let count = 0;
  for (let row = 0; row < x.length; row += stride) {
    if (x[row] >= left && x[row] <= right && y[row] >= bottom && y[row] <= top) count += stride;
  }
  return count;
}

/**
 * @param {Scene} scene
 * @param {number} radius
 * @returns {import("../core/plot.js").Marks}
 */
function marks({ points: { x, y, depth }, colors }, radius) {
  // Far or dimmed points go first. Otherwise the order is scrambled, since rows often come sorted by class.
  const rank = x.map((_, row) => depth?.[row] ?? scrambled(row) + (colors[row] >>> 24));
  const rows = Array.from(x.keys()).sort((a, b) => rank[a] - rank[b]);
  return {
    x: Float32Array.from(rows, (row) => x[row]),
    y: Float32Array.from(rows, (row) => y[row]),
    size: new Float32Array(rows.length).fill(2 * radius),
    color: rows.map((row) => css(colors[row])),
  };
}
