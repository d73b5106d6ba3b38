/** Which points lie under the pointer or inside a shape. It reads the projected scene, so it serves every view. */

import { isDimmed } from "../drawing/colors.js";

/** @typedef {import("../drawing/painter.js").Scene} Scene */
/** @typedef {import("./added-points.js").Batch} Batch */
/** @typedef {[x: number, y: number][]} Polygon in CSS pixels */

/** How far (px) the pointer may be from a point. */
const REACH = 12;
/** As good as under the pointer (px): among such points the front one wins. */
const DOT = 3;

/**
 * The row nearest to a pixel, if any is within reach. Dimmed rows count only where there is no other.
 * @param {Scene | undefined} scene
 * @param {number} px
 * @param {number} py
 * @param {number} within pixels
 * @returns {number | null}
 */
export function pick(scene, px, py, within = REACH) {
  if (!scene) return null;
  const { points, colors, camera } = scene;
  const { x, y, depth } = points;
  const [mx, my] = camera.toMap(px, py);
  const reach = within / camera.scale;
  let [best, least] = [-1, Infinity];
  for (let row = 0; row < x.length; row++) {
    const dx = x[row] - mx;
    const dy = y[row] - my;
    const squared = dx * dx + dy * dy;
    if (!(squared <= reach * reach)) continue;
    const pixels = Math.sqrt(squared) * camera.scale;
    const remoteness = depth && pixels < DOT ? DOT * (1 - depth[row]) : pixels;
    const cost = remoteness + (isDimmed(colors[row]) ? REACH : 0);
    if (cost < least) [best, least] = [row, cost];
  }
  return best < 0 ? null : best;
}

/**
 * The row whose picture covers a pixel, if any does.
 * @param {Scene | undefined} scene
 * @param {{rows: number[], width: number, height: number} | undefined} pictured
 * @param {number} px
 * @param {number} py
 */
export function pickPicture(scene, pictured, px, py) {
  if (!scene || !pictured) return null;
  const covers = (/** @type {number} */ row) => {
    const [x, y] = spotOf(scene, row);
    return Math.abs(x - px) <= pictured.width / 2 && Math.abs(y - py) <= pictured.height / 2;
  };
  return pictured.rows.find(covers) ?? null;
}

/**
 * 1 for each row inside the polygon. A loop that overlaps itself encloses all that it goes round.
 * @param {{points: {x: ArrayLike<number>, y: ArrayLike<number>}, camera: Scene["camera"]}} scene
 * @param {Polygon} polygon
 */
export function enclosed({ points: { x, y }, camera }, polygon) {
  const across = polygon.map(([px]) => px);
  const down = polygon.map(([, py]) => py);
  const [west, east] = [Math.min(...across), Math.max(...across)];
  const [north, south] = [Math.floor(Math.min(...down)), Math.max(...down)];
  // A point need only be tested against the few edges that touch its line of pixels.
  /** @type {number[][]} */
  const lines = Array.from({ length: Math.floor(south) - north + 1 }, () => []);
  for (const [index, [x0, y0]] of polygon.entries()) {
    const [x1, y1] = polygon[(index + 1) % polygon.length];
    for (let line = Math.floor(Math.min(y0, y1)); y0 !== y1 && line <= Math.max(y0, y1); line++) {
      lines[line - north].push(x0, y0, y1, (x1 - x0) / (y1 - y0));
    }
  }

  const inside = new Uint8Array(x.length);
  const { left, top, scale } = camera;
  for (let row = 0; row < x.length; row++) {
    const px = (x[row] - left) * scale;
    const py = (top - y[row]) * scale;
    if (!(px >= west && px <= east && py >= north && py <= south)) continue;
    const edges = lines[(py - north) | 0];
    let winding = 0;
    for (let at = 0; at < edges.length; at += 4) {
      const startsAbove = edges[at + 1] <= py;
      const crosses = startsAbove !== edges[at + 2] <= py;
      if (crosses && px < edges[at] + (py - edges[at + 1]) * edges[at + 3]) winding += startsAbove ? 1 : -1;
    }
    inside[row] = winding ? 1 : 0;
  }
  return inside;
}

/**
 * Where a row is drawn, in CSS pixels.
 * @param {Scene} scene
 * @param {number} row
 */
export function spotOf({ points, camera }, row) {
  return camera.toScreen(points.x[row], points.y[row]);
}

/** @param {import("../core/app.js").App} app */
export function addedCount(app) {
  return /** @type {Batch[]} */ (app.get("added")).reduce((sum, batch) => sum + batch.anchors.length, 0);
}

/**
 * Where the added rows lie, in the map's units. In any other frame than the one that they were placed in, they ride
 * on their anchors.
 * @param {Scene} scene
 * @param {Batch[]} batches
 */
export function addedPlaces({ frame, points }, batches) {
  const axes = frame.low.length;
  const places = batches.flatMap(({ anchors, positions, serial }) =>
    Array.from(anchors, (anchor, at) =>
      serial === frame.serial
        ? points.place(positions.subarray(at * axes, (at + 1) * axes))
        : [points.x[anchor], points.y[anchor]],
    ),
  );
  return { x: Float32Array.from(places, ([x]) => x), y: Float32Array.from(places, ([, y]) => y) };
}
