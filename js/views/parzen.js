/** The Parzen density of all points, on a grid: each is shared among four nodes, then blurred by a Gaussian. */

/**
 * @typedef {object} Grid
 * @property {Float32Array} values by rows from the top: points per unit of the map's area (in 1-D, its length)
 * @property {number} channels 1, or 4: the density, then the same with each point weighted by red, green and blue
 * @property {number} columns
 * @property {number} rows
 * @property {number} left where the first node lies on the map
 * @property {number} top
 * @property {number} spacing
 *
 * @typedef {{x: Float32Array, y?: Float32Array, colors?: Uint32Array}} Sample
 */

/** Nodes per bandwidth, and how many bandwidths the Gaussian reaches. */
const FINENESS = 3;
export const REACH = 4;

/**
 * @param {Sample} sample
 * @param {import("../core/frames.js").Bounds} area what the grid covers; points outside it count too
 * @param {number} bandwidth the Gaussian's standard deviation, in the map's units
 * @param {number} finest the least spacing that is worth its time
 * @returns {Grid}
 */
export function parzen(sample, area, bandwidth, finest) {
  const spacing = Math.max(bandwidth / FINENESS, finest);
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
  const length = Math.ceil(REACH * deviation) + 1;
  const side = Float32Array.from({ length }, (_, offset) => Math.exp(-(offset ** 2) / (2 * variance)));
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
    const color = colors ? colors[row] : 0;
    let at = (down | 0) * line + (across | 0) * channels;
    for (let channel = 0; channel < channels; channel++, at++) {
      const value = channel ? (color >> (8 * channel - 8)) & 255 : 1;
      const lower = value * downward;
      const upper = value - lower;
      sums[at] += upper - upper * rightward;
      sums[at + channels] += upper * rightward;
      sums[at + line] += lower - lower * rightward;
      sums[at + line + channels] += lower * rightward;
    }
  }
  return new Float32Array(sums);
}

/**
 * Blur along the rows, and drop their margins.
 * @param {Float32Array} values
 * @param {number} columns
 * @param {number} channels
 * @param {Float32Array} weights
 */
function blurAndTranspose(values, columns, channels, weights) {
  const [rows, reach] = [values.length / columns / channels, weights.length - 1];
  const blurred = new Float32Array(channels * rows * (columns - 2 * reach));
  for (let row = 0; row < rows; row++) {
    for (let column = reach; column < columns - reach; column++) {
      for (let channel = 0; channel < channels; channel++) {
        const at = (row * columns + column) * channels + channel;
        let sum = weights[0] * values[at];
        for (let offset = 1, step = channels; offset <= reach; offset++, step += channels) {
          sum += weights[offset] * (values[at - step] + values[at + step]);
        }
        // Where there are no points, there is no colour to sum.
        if (sum === 0 && channel === 0) break;
        blurred[((column - reach) * rows + row) * channels + channel] = sum;
      }
    }
  }
  return blurred;
}
