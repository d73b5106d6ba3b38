/** From a frame, as Python sends it, to points in the plane. Every view sees the map through here. */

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
 * The first two axes. A 1-D map becomes a band, each row at a fixed height, so that its points do not hide
 * each other.
 * @type {Projection}
 */
export function headOn([x, y], { low, high }) {
  const [left, right] = [low[0], high[0]];
  if (y) return { x, y, bounds: { left, right, bottom: low[1], top: high[1] } };
  const top = (right - left) / 16;
  const heights = x.map((_, row) => top * (2 * scrambled(row) - 1));
  return { x, y: heights, bounds: { left, right, bottom: -top, top } };
}

/**
 * A number from 0 to 1 that is fixed for a row, and evenly spread over any run of rows.
 * @param {number} row
 */
export function scrambled(row) {
  return (row * 0.6180339887498949) % 1;
}
