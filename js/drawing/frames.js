/** From a frame, as Python sends it, to points in the plane. Every view sees the map through here. */

import { BAND_BINS, BAND_HEIGHT } from "./style.js";

/**
 * @typedef {object} Frame
 * @property {number} serial
 * @property {number} iteration
 * @property {number[]} low the least value on each of the 1, 2 or 3 axes
 * @property {number[]} high
 * @property {Uint16Array} levels one axis after another, from 0 at `low` to 65535 at `high`
 *
 * @typedef {{left: number, right: number, bottom: number, top: number}} Bounds
 *
 * @typedef {object} Points
 * @property {Float32Array} x in the map's units, by row
 * @property {Float32Array} y
 * @property {Float32Array} [depth] from 0 (far) to 1 (near), where the projection has any
 * @property {Bounds} bounds what the camera shows when it follows the map
 * @property {(position: ArrayLike<number>) => [number, number]} place the x and y of any spot on the map's axes
 *
 * @typedef {(axes: Float32Array[], frame: Frame) => Points} Projection
 */

/**
 * The coordinates of a frame, one array per axis.
 * @param {Frame} frame
 */
export function axesOf({ low, high, levels }) {
  const count = levels.length / low.length;
  return low.map((least, axis) => {
    const values = new Float32Array(count);
    const step = (high[axis] - least) / 65535;
    for (let row = 0, at = axis * count; row < count; row++, at++) values[row] = least + levels[at] * step;
    return values;
  });
}

/**
 * The first two axes, or the only one as a band.
 * @type {Projection}
 */
export function headOn([x, y], { low, high }) {
  if (!y) return band(x, low[0], high[0]);
  const bounds = { left: low[0], right: high[0], bottom: low[1], top: high[1] };
  return { x, y, bounds, place: (position) => [position[0], position[1]] };
}

/**
 * A 1-D map, spread out like a violin: as high as its points are many, so that they do not hide each other.
 * @param {Float32Array} x
 * @param {number} left
 * @param {number} right
 * @returns {Points}
 */
function band(x, left, right) {
  const bins = Math.min(BAND_BINS, Math.ceil(2 * Math.sqrt(x.length)));
  const perUnit = bins / (right - left || 1);
  const counts = new Float32Array(bins + 4);
  for (let row = 0; row < x.length; row++) counts[((x[row] - left) * perUnit + 1.5) | 0]++;
  const smooth = counts.map((count, bin) => (counts[bin - 1] ?? 0) + 2 * count + (counts[bin + 1] ?? 0));
  const top = BAND_HEIGHT * (right - left);
  const gain = top / Math.max(...smooth);
  const y = new Float32Array(x.length);
  for (let row = 0; row < x.length; row++) {
    const along = (x[row] - left) * perUnit + 1;
    const bin = along | 0;
    const count = smooth[bin] + (along - bin) * (smooth[bin + 1] - smooth[bin]);
    y[row] = gain * count * (2 * scrambled(row) - 1);
  }
  return { x, y, bounds: { left, right, bottom: -top, top }, place: (position) => [position[0], 0] };
}

/**
 * A number from 0 to 1 that is fixed for a row, and evenly spread over any run of rows (by the golden ratio).
 * @param {number} row
 */
export function scrambled(row) {
  return (Math.imul(row, 0x9e3779b9) >>> 0) / 2 ** 32;
}
