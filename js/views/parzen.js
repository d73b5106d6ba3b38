/** The Parzen density of all points, on a grid: each is shared among four nodes, then blurred by a Gaussian. */

/**
 * @typedef {object} Grid
 * @property {Float32Array} values by rows from the top: the share of the points per unit of the map's area
 * @property {number} columns
 * @property {number} rows
 * @property {number} left where the first node lies on the map
 * @property {number} top
 * @property {number} spacing
 */

/** Nodes per bandwidth, and how many bandwidths the Gaussian reaches. */
const FINENESS = 3;
const REACH = 4;

/**
 * @param {{x: Float32Array, y: Float32Array}} points
 * @param {import("../core/camera.js").Camera} camera the grid covers what it shows, and a margin
 * @param {number} bandwidth the Gaussian's standard deviation, in the map's units
 * @returns {Grid}
 */
export function parzen({ x, y }, camera, bandwidth) {
  const spacing = Math.max(bandwidth / FINENESS, 1 / camera.scale);
  const margin = REACH * FINENESS + 1;
  const columns = Math.ceil(camera.width / camera.scale / spacing) + 2 * margin + 2;
  const rows = Math.ceil(camera.height / camera.scale / spacing) + 2 * margin + 2;
  // Nodes keep their places on the map, so that panning does not make the picture shimmer.
  const left = (Math.floor(camera.left / spacing) - margin) * spacing;
  const top = (Math.ceil(camera.top / spacing) + margin) * spacing;

  const counts = new Float32Array(columns * rows);
  for (let row = 0; row < x.length; row++) {
    const across = (x[row] - left) / spacing;
    const down = (top - y[row]) / spacing;
    if (!(across >= 0 && across < columns - 1 && down >= 0 && down < rows - 1)) continue;
    const at = (down | 0) * columns + (across | 0);
    const rightward = across - (across | 0);
    const downward = down - (down | 0);
    counts[at] += (1 - rightward) * (1 - downward);
    counts[at + 1] += rightward * (1 - downward);
    counts[at + columns] += (1 - rightward) * downward;
    counts[at + columns + 1] += rightward * downward;
  }

  // Sharing a point among nodes has already spread it by a variance of 1/6.
  const variance = Math.max((bandwidth / spacing) ** 2 - 1 / 6, 0.01);
  const reach = Math.ceil(REACH * Math.sqrt(variance));
  const bell = Float32Array.from({ length: 2 * reach + 1 }, (_, at) =>
    Math.exp(-((at - reach) ** 2) / (2 * variance)),
  );
  const total = bell.reduce((sum, weight) => sum + weight) * spacing * Math.sqrt(x.length);
  const weights = bell.map((weight) => weight / total);
  const values = blurAndTranspose(blurAndTranspose(counts, columns, weights), rows, weights);
  return { values, columns, rows, left, top, spacing };
}

/**
 * @param {Float32Array} values
 * @param {number} columns
 * @param {Float32Array} weights
 */
function blurAndTranspose(values, columns, weights) {
  const [rows, reach] = [values.length / columns, weights.length >> 1];
  const blurred = new Float32Array(values.length);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const value = values[row * columns + column];
      if (value === 0) continue;
      const last = Math.min(columns - 1, column + reach);
      for (let to = Math.max(0, column - reach); to <= last; to++) {
        blurred[to * rows + row] += value * weights[to - column + reach];
      }
    }
  }
  return blurred;
}
