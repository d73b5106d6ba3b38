/** Every point as a dot: Bokeh's own marks while they are few, and a raster above that. */

import { css, isDimmed, mixed, paper } from "../drawing/colors.js";
import { scrambled } from "../drawing/frames.js";
import {
  COUNTED_ROWS,
  DISC_CAPTION,
  DOT_OPACITY,
  DOT_RADIUS,
  FAR_WEIGHT,
  HAZE,
  MARK_SIZES,
  MOST_MARKS,
} from "../drawing/style.js";
import { discsOf, drawDiscs } from "./copies.js";
import { drawRareRows, rareRows } from "./rare-rows.js";
import { Raster } from "./raster.js";

/** @typedef {import("../drawing/painter.js").Scene} Scene */

/** @param {import("../core/app.js").App} app */
export function scatter(app) {
  const raster = new Raster();
  app.store.put("discs", []);
  app.watch("point_size", () => app.painter.redraw());
  const rare = rareRowsKeeper(app);
  app.painter.layers.push((context, scene) => {
    if (app.get("view") !== "scatter") return;
    drawRareRows(context, scene, rare(scene), dotsFor(scene, app.get("point_size")).radius);
    drawDiscs(context, app.get("discs"), scene);
  });
  app.painter.views.set("scatter", {
    label: "Points",
    colored: true,
    key: () => (app.get("discs").length ? { words: DISC_CAPTION } : undefined),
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
 * They are kept while the points and their colours stay. A large map's wait until it stands still, or is printed.
 * @param {import("../core/app.js").App} app
 */
function rareRowsKeeper(app) {
  /** @type {Partial<Scene> & {rows?: Uint32Array}} */
  let kept = {};
  return (/** @type {Scene} */ scene) => {
    const { points, colors } = scene;
    if (kept.points !== points || kept.colors !== colors) kept = { points, colors };
    if (!scene.isHurried) kept.rows ??= rareRows(scene, app.get("coloring"));
    return kept.rows ?? [];
  };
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
  const { left, right, bottom, top } = points.bounds;
  /** @param {number} length on the map @param {number} side of the picture */
  const filled = (length, side) => Math.min(side, Math.max(side / 4, 1.2 * length * camera.scale));
  const room =
    (filled(right - left, camera.width) * filled(top - bottom, camera.height)) / Math.max(1, count);
  const sized = (/** @type {number[]} */ [factor, power, least, most]) =>
    Math.min(most, Math.max(least, factor * room ** power));
  return {
    radius: size ? size / 2 : sized(DOT_RADIUS),
    isAsked: Boolean(size),
    opacity: sized(DOT_OPACITY),
    count,
  };
}

/** @param {Scene} scene */
function countInSight({ points: { x, y }, camera }) {
  const { left, top } = camera;
  const [right, bottom] = camera.toMap(camera.width, camera.height);
  const stride = Math.ceil(x.length / COUNTED_ROWS);
  let count = 0;
  for (let row = 0; row < x.length; row += stride) {
    if (x[row] >= left && x[row] <= right && y[row] >= bottom && y[row] <= top) count += stride;
  }
  return count;
}

/**
 * The depth cue of a raster: far points fade into the page, and near ones outweigh them in a pixel's mean.
 * @param {Scene} scene
 * @param {Float32Array} depth
 */
function hazy(scene, depth) {
  const { colors } = scene.cloud;
  const page = paper(scene.dark);
  const faded = colors.slice();
  for (let row = 0; row < colors.length; row++) {
    if (isDimmed(colors[row])) continue;
    const near = depth[row];
    const weight = 255 * (FAR_WEIGHT + (1 - FAR_WEIGHT) * near * near * near);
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
  const [page, [far, near]] = [paper(dark), MARK_SIZES];
  const shade = (/** @type {number} */ row) =>
    depth && !isDimmed(colors[row]) ? mixed(colors[row], page, HAZE * (1 - depth[row])) : colors[row];
  return {
    x: Float32Array.from(rows, (row) => x[row]),
    y: Float32Array.from(rows, (row) => y[row]),
    size: Float32Array.from(rows, (row) => 2 * radius * (depth ? far + (near - far) * depth[row] : 1)),
    color: rows.map((row) => css(shade(row))),
  };
}
