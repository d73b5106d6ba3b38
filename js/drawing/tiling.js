/** Points sorted by where they lie, in which order a million are drawn without a cache miss for each. */

/**
 * The points of a scene in no particular order, for those who only sum them.
 * @typedef {{x: Float32Array, y: Float32Array, depth?: Float32Array, colors: Uint32Array}} Cloud
 */

const TILES = 32;

/**
 * @param {import("./frames.js").Points} points
 * @param {Uint32Array} colors
 * @returns {Cloud}
 */
export function tiled({ x, y, depth, bounds: { left, right, bottom, top } }, colors) {
  const perUnit = (TILES - 1) / Math.max(right - left, top - bottom);
  const tiles = new Uint16Array(x.length);
  const starts = new Uint32Array(TILES * TILES + 1);
  for (let row = 0; row < x.length; row++) {
    tiles[row] = (((y[row] - bottom) * perUnit) | 0) * TILES + (((x[row] - left) * perUnit) | 0);
    starts[tiles[row] + 1]++;
  }
  for (let tile = 1; tile < starts.length; tile++) starts[tile] += starts[tile - 1];
  const rows = new Uint32Array(x.length);
  for (let row = 0; row < x.length; row++) rows[starts[tiles[row]]++] = row;
  return {
    x: taken(x, rows),
    y: taken(y, rows),
    depth: depth && taken(depth, rows),
    colors: taken(colors, rows),
  };
}

/**
 * @template {Float32Array | Uint32Array} Values
 * @param {Values} values
 * @param {Uint32Array} rows
 */
export function taken(values, rows) {
  const some = /** @type {Values} */ (values.slice(0, rows.length));
  for (let at = 0; at < rows.length; at++) some[at] = values[rows[at]];
  return some;
}
