/** Every point as a dot: Bokeh's own marks while they are few, and a raster above that. */

import { css, isDimmed, mixed, packed } from "../drawing/colors.js";
import { scrambled } from "../drawing/frames.js";
import { discsOf, drawDiscs } from "./copies.js";
import { Raster } from "./raster.js";

/** @typedef {import("../drawing/painter.js").Scene} Scene */

const MOST_MARKS = 3000;
/** How far the farthest point of a 3-D map fades into the page. */
const HAZE = 0.55;

/** @param {import("../core/app.js").App} app */
export function scatter(app) {
  const raster = new Raster();
  app.store.put("discs", []);
  app.watch("point_size", () => app.painter.redraw());
  app.painter.layers.push((context, scene) => {
    if (app.get("view") === "scatter") drawDiscs(context, app.get("discs"), scene);
  });
  app.painter.views.set("scatter", {
    label: "Points",
    colored: true,
    key: () => (app.get("discs").length ? { words: "A larger dot is several identical rows" } : undefined),
    paint(scene) {
      const [dots, copies] = [dotsFor(scene, app.get("point_size")), app.get("copies")];
      // The band of a 1-D map spreads them out.
      if (copies && scene.frame.low.length > 1) app.store.put("discs", discsOf(copies, scene, dots.radius));
      if (scene.colors.length <= MOST_MARKS) return marks(scene, dots.radius);
      if (!scene.cloud.depth) return raster.paint(scene, dots);
      // Haze takes most of a point's weight, which a higher opacity gives back.
      return raster.paint(hazy(scene, scene.cloud.depth), { ...dots, opacity: dots.opacity ** 0.25 });
    },
  });
}

/**
 * Dots share the picture: they shrink as more come into sight, and then grow fainter.
 * @param {Scene} scene
 * @param {number | null} size a diameter that was asked for
 * @returns {import("./raster.js").Dots}
 */
export function dotsFor(scene, size) {
  const { camera, points } = scene;
  const count = countInSight(scene);
  const height = Math.min(camera.height, (points.bounds.top - points.bounds.bottom) * camera.scale * 1.1);
  const room = (camera.width * Math.max(height, camera.height / 4)) / Math.max(1, count);
  return {
    radius: size ? size / 2 : Math.min(4, Math.max(0.5, 0.42 * room ** 0.33)),
    isAsked: Boolean(size),
    opacity: Math.min(0.8, Math.max(0.25, 0.62 * room ** 0.25)),
    count,
  };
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

/** @param {boolean} dark */
const paper = (dark) => packed(dark ? "#111111" : "#ffffff");

/**
 * The depth cue of a raster: far points fade into the page, and near ones outweigh them in a pixel's mean.
 * @param {Scene} scene
 * @param {Float32Array} depth
 */
function hazy(scene, depth) {
  const { colors } = scene.cloud;
  const page = paper(scene.dark);
  const faded = new Uint32Array(colors.length);
  for (let row = 0; row < colors.length; row++) {
    const near = depth[row];
    const weight = (colors[row] >>> 24) * (0.08 + 0.92 * near * near * near);
    faded[row] = (mixed(colors[row], page, HAZE * (1 - near)) & 0xffffff) | (weight << 24);
  }
  return { ...scene, cloud: { ...scene.cloud, colors: faded } };
}

/**
 * In 3-D, far marks are smaller and paler.
 * @param {Scene} scene
 * @param {number} radius
 * @returns {import("../drawing/plot.js").Marks}
 */
function marks({ points: { x, y, depth }, colors, dark }, radius) {
  // Dimmed and far points go first. Otherwise the order is scrambled, since rows often come sorted by class.
  const rank = x.map((_, row) => (depth?.[row] ?? scrambled(row)) - Number(isDimmed(colors[row])));
  const rows = Array.from(x.keys()).sort((a, b) => rank[a] - rank[b]);
  const page = paper(dark);
  const shade = (/** @type {number} */ row) =>
    depth && !isDimmed(colors[row]) ? mixed(colors[row], page, HAZE * (1 - depth[row])) : colors[row];
  return {
    x: Float32Array.from(rows, (row) => x[row]),
    y: Float32Array.from(rows, (row) => y[row]),
    size: Float32Array.from(rows, (row) => 2 * radius * (depth ? 0.6 + 0.9 * depth[row] : 1)),
    color: rows.map((row) => css(shade(row))),
  };
}
