/** Identical rows lie on one spot, where they would look like one. A disc there grows with their number. */

import { css, isDimmed } from "../drawing/colors.js";
import { DISC_GAIN, DISC_OPACITY, DISC_RADIUS, DISC_SLICES } from "../drawing/style.js";

/** @typedef {import("../drawing/painter.js").Scene} Scene */
/**
 * @typedef {object} Copies as widget/explore/copies.py makes it
 * @property {Uint32Array} rows those that have a copy, set after set, with the largest set first
 * @property {Uint32Array} starts where each set starts in `rows`, and where the last ends
 * @property {Float32Array} growth by how much a dot's radius grows, for each of the sets that are drawn
 */

/**
 * How many rows are the same as this one, itself included.
 * @param {import("../core/app.js").App} app
 * @param {number} row
 */
export function countOfCopies(app, row) {
  /** @type {Copies | null} */
  const copies = app.get("copies");
  const at = copies ? copies.rows.indexOf(row) : -1;
  if (!copies || at < 0) return 1;
  const next = copies.starts.findIndex((start) => start > at);
  return copies.starts[next] - copies.starts[next - 1];
}

/**
 * The discs, largest first, in CSS pixels.
 * @param {Copies} copies
 * @param {Scene} scene
 * @param {number} dotRadius
 */
export function discsOf({ rows, starts, growth }, { points, camera }, dotRadius) {
  return Array.from(growth, (factor, set) => {
    const own = rows.subarray(starts[set], starts[set + 1]);
    const [x, y] = camera.toScreen(points.x[own[0]], points.y[own[0]]);
    return { x, y, radius: Math.min(DISC_RADIUS, factor * dotRadius), rows: own };
  }).filter(({ radius }) => radius >= dotRadius + DISC_GAIN);
}

/** @typedef {ReturnType<typeof discsOf>[number]} Disc */

/**
 * A row of the smallest disc over a pixel, and an undimmed one if it has any.
 * @param {Disc[]} discs
 * @param {Scene} scene
 * @param {number} px
 * @param {number} py
 */
export function pickCopy(discs, { colors }, px, py) {
  const rows = discs.findLast(({ x, y, radius }) => Math.hypot(x - px, y - py) <= radius)?.rows;
  return rows ? (rows.find((row) => !isDimmed(colors[row])) ?? rows[0]) : null;
}

/** By the scene's colours, and then by a disc's first row. @type {WeakMap<Uint32Array, Map<number, [string, number][]>>} */
const knownSlices = new WeakMap();

/**
 * Each is a pie of its rows' colours, since identical rows may differ in their labels.
 * @param {CanvasRenderingContext2D} context
 * @param {Disc[]} discs
 * @param {Scene} scene
 */
export function drawDiscs(context, discs, { colors }) {
  const known = knownSlices.get(colors) ?? new Map();
  knownSlices.set(colors, known);
  context.globalAlpha = DISC_OPACITY;
  for (const { x, y, radius, rows } of discs) {
    if (!known.has(rows[0])) known.set(rows[0], slicesOf(rows, colors));
    let angle = -Math.PI / 2;
    for (const [color, turn] of known.get(rows[0])) {
      context.beginPath();
      context.moveTo(x, y);
      context.arc(x, y, radius, angle, angle + turn);
      Object.assign(context, { fillStyle: color }).fill();
      angle += turn;
    }
  }
}

/**
 * The commonest colours, each with its angle.
 * @param {Uint32Array} rows
 * @param {Uint32Array} colors
 * @returns {[string, number][]}
 */
function slicesOf(rows, colors) {
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const row of rows) counts.set(colors[row], (counts.get(colors[row]) ?? 0) + 1);
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, DISC_SLICES);
  const total = commonest.reduce((sum, [, count]) => sum + count, 0);
  return commonest.map(([color, count]) => [css(color), (2 * Math.PI * count) / total]);
}
