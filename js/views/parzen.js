/** The Parzen density of all points, on a grid: each is shared among four nodes, then blurred by a Gaussian. */

import { DENSITY_NODES, DENSITY_REACH } from "../drawing/style.js";

/**
 * @typedef {object} Grid
 * @property {Float64Array} values by rows from the top: points per unit of the map's area (in 1-D, its length)
 * @property {number} channels 1, or 4: the density, then the same with each point weighted by red, green and blue
 * @property {number} columns
 * @property {number} rows
 * @property {number} left where the first node lies on the map
 * @property {number} top
 * @property {number} spacing
 *
 * @typedef {{x: Float32Array, y?: Float32Array, colors?: Uint32Array}} Sample
 */

/**
 * @param {Sample} sample
 * @param {import("../drawing/frames.js").Bounds} area what the grid covers; points outside it count too
 * @param {number} bandwidth the Gaussian's standard deviation, in the map's units
 * @param {number} finest the least spacing that is worth its time
 * @returns {Grid}
 */
export function parzen(sample, area, bandwidth, finest) {
  const spacing = Math.max(bandwidth / DENSITY_NODES, finest);
  const weights = bell(bandwidth / spacing).map((weight) => weight / spacing);
  const reach = weights.length - 1;
  // Nodes keep their places on the map, so that panning does not make the picture shimmer.
  const [first, highest] = [Math.floor(area.left / spacing), Math.ceil(area.top / spacing)];
  const columns = Math.ceil(area.right / spacing) - first + 1;
  const rows = highest - Math.floor(area.bottom / spacing) + 1;
  const channels = sample.colors ? 4 : 1;
  const margined = {
    channels,
    spacing,
    columns: columns + 2 * reach,
    rows: rows + 2 * reach,
    left: (first - reach) * spacing,
    top: (highest + reach) * spacing,
  };
  const across = blurAndTranspose(shared(sample, margined), margined.columns, channels, weights);
  const downward = sample.y ? weights : weights.map((_, offset) => Number(offset === 0));
  const values = blurAndTranspose(across, margined.rows, channels, downward);
  return { values, channels, columns, rows, left: first * spacing, top: highest * spacing, spacing };
}

/**
 * One side of a Gaussian, from its middle.
 * @param {number} deviation in nodes
 */
function bell(deviation) {
  // Sharing a point among nodes has already spread it by a variance of 1/6.
  const variance = Math.max(deviation ** 2 - 1 / 6, 0.01);
  const length = Math.ceil(DENSITY_REACH * deviation) + 1;
  const side = Float64Array.from({ length }, (_, offset) => Math.exp(-(offset ** 2) / (2 * variance)));
  const total = 2 * side.reduce((sum, weight) => sum + weight) - side[0];
  return side.map((weight) => weight / total);
}

/**
 * @param {Sample} sample
 * @param {Omit<Grid, "values">} grid
 */
function shared({ x, y, colors }, { channels, columns, rows, left, top, spacing }) {
  // Float32 would stop counting where a million points share a node.
  const sums = new Float64Array(channels * columns * rows);
  const perUnit = 1 / spacing;
  const line = channels * columns;
  for (let row = 0; row < x.length; row++) {
    const across = (x[row] - left) * perUnit;
    const down = (y ? top - y[row] : top) * perUnit;
    if (!(across >= 0 && across < columns - 1 && down >= 0 && down < rows - 1)) continue;
    const rightward = across - (across | 0);
    const downward = down - (down | 0);
    const at = (down | 0) * line + (across | 0) * channels;
    const corner = rightward * downward;
    const color = colors ? colors[row] | 0 : 0;
    add(sums, at, 1 - rightward - downward + corner, channels, color);
    add(sums, at + channels, rightward - corner, channels, color);
    add(sums, at + line, downward - corner, channels, color);
    add(sums, at + line + channels, corner, channels, color);
  }
  return sums;
}

/** @type {(sums: Float64Array, at: number, share: number, channels: number, color: number) => void} */
function add(sums, at, share, channels, color) {
  sums[at] += share;
  if (channels === 1) return;
  sums[at + 1] += share * (color & 255);
  sums[at + 2] += share * ((color >> 8) & 255);
  sums[at + 3] += share * ((color >> 16) & 255);
}

/**
 * Blur along the rows, and drop their margins.
 * @param {Float64Array} values
 * @param {number} columns
 * @param {number} channels
 * @param {Float64Array} weights
 */
function blurAndTranspose(values, columns, channels, weights) {
  const [rows, reach] = [values.length / columns / channels, weights.length - 1];
  const blurred = new Float64Array(channels * rows * (columns - 2 * reach));
  for (let row = 0; row < rows; row++) {
    for (let column = reach; column < columns - reach; column++) {
      const at = (row * columns + column) * channels;
      const into = ((column - reach) * rows + row) * channels;
      let density = weights[0] * values[at];
      for (let offset = 1, step = channels; offset <= reach; offset++, step += channels) {
        density += weights[offset] * (values[at - step] + values[at + step]);
      }
      blurred[into] = density;
      // Where there are no points, there is no colour to sum.
      if (channels === 1 || density === 0) continue;
      let red = weights[0] * values[at + 1];
      let green = weights[0] * values[at + 2];
      let blue = weights[0] * values[at + 3];
      for (
        let offset = 1, before = at - 4, after = at + 4;
        offset <= reach;
        offset++, before -= 4, after += 4
      ) {
        const weight = weights[offset];
        red += weight * (values[before + 1] + values[after + 1]);
        green += weight * (values[before + 2] + values[after + 2]);
        blue += weight * (values[before + 3] + values[after + 3]);
      }
      blurred[into + 1] = red;
      blurred[into + 2] = green;
      blurred[into + 3] = blue;
    }
  }
  return blurred;
}
