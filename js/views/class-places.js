/** Where each class is the clear majority, as in tsnewidget/figures/class_names.py. */

import { MAJORITY, MOST_NAMES, NAME_CROWD, NAME_GRID, NAME_SAMPLE, NAME_TRIALS } from "../drawing/style.js";

/**
 * @typedef {{code: number, rows: number[], weight: number}} Sample each of its rows stands for `weight` rows
 * @typedef {[number, number]} Spot
 * @typedef {Sample & {cells: Spot[], anchors: Spot[]}} Located an anchor is a row around which the class is the
 *   clear majority, in the map's units. The most central comes first.
 */

/**
 * One for each class that has rows, the largest first, and last one for the rows that have no class.
 * @param {import("../drawing/colors.js").Coloring} coloring
 */
export function sampled({ labels = [], counts = new Uint32Array(), missing, codes }) {
  const sizes = [...labels.map((_, code) => counts[code]), missing];
  const most = Math.ceil(codes.length / NAME_SAMPLE[0]);
  /** @type {Sample[]} */
  const samples = sizes.map((size, code) => {
    return { code, rows: [], weight: Math.max(1, Math.min(most, Math.floor(size / NAME_SAMPLE[1]))) };
  });
  const seen = new Uint32Array(sizes.length);
  for (let row = 0; row < codes.length; row++) {
    const { rows, weight } = samples[codes[row]];
    if (seen[codes[row]]++ % weight === 0) rows.push(row);
  }
  const classes = samples.filter(({ code }) => code < labels.length && sizes[code]);
  return [...classes.sort((a, b) => sizes[b.code] - sizes[a.code]), samples[labels.length]];
}

const clamp = (/** @type {number} */ corner) => Math.max(0, Math.min(NAME_GRID, corner));

/** The rows, counted on a fine grid. */
export class ClassPlaces {
  /** The rows below and to the left of each corner, from which four look-ups give those in any rectangle. */
  #sums = new Int32Array((NAME_GRID + 1) ** 2);
  #bounds;
  #perUnit;

  /**
   * @param {import("../drawing/frames.js").Points} points
   * @param {Sample[]} samples
   */
  constructor({ x, y, bounds }, samples) {
    this.#bounds = bounds;
    this.#perUnit = (NAME_GRID - 1) / (Math.max(bounds.right - bounds.left, bounds.top - bounds.bottom) || 1);
    const [sums, line] = [this.#sums, NAME_GRID + 1];
    const cells = samples.map(({ rows, weight }) =>
      rows.map((row) => {
        const cell = this.cell(x[row], y[row]);
        sums[(Math.max(0, cell[1]) + 1) * line + Math.max(0, cell[0]) + 1] += weight;
        return cell;
      }),
    );
    for (let start = line; start < sums.length; start += line) {
      for (let at = start, across = 0; at < start + line; at++) {
        across += sums[at];
        sums[at] = across + sums[at - line];
      }
    }
    /** @type {Located[]} */
    this.classes = samples.slice(0, Math.min(MOST_NAMES, samples.length - 1)).map((sample, at) => {
      /** @type {Spot[]} */
      const anchors = this.#passed(cells[at], sample.weight).map((it) => [
        x[sample.rows[it]],
        y[sample.rows[it]],
      ]);
      // The root favours the middle of the larger part, where a class is split in two.
      const remoteness = new Map(
        anchors.map((it) => [
          it,
          anchors.reduce((sum, [a, b]) => sum + Math.sqrt(Math.sqrt((a - it[0]) ** 2 + (b - it[1]) ** 2)), 0),
        ]),
      );
      anchors.sort((a, b) => Number(remoteness.get(a)) - Number(remoteness.get(b)));
      return { ...sample, cells: cells[at], anchors };
    });
  }

  /** @param {number} x @param {number} y @returns {Spot} */
  cell(x, y) {
    const { left, bottom } = this.#bounds;
    return [Math.floor((x - left) * this.#perUnit), Math.floor((y - bottom) * this.#perUnit)];
  }

  /** In the cells that a rectangle on the map touches. @type {(x: number, y: number, wide: number, high: number) => number} */
  rowsAround(x, y, wide, high) {
    const [across, up] = [x - this.#bounds.left, y - this.#bounds.bottom];
    const cell = (/** @type {number} */ length) => Math.floor(length * this.#perUnit);
    return this.#rowsWithin(cell(across - wide), cell(up - high), cell(across + wide), cell(up + high));
  }

  /** @type {(left: number, bottom: number, right: number, top: number) => number} */
  #rowsWithin(left, bottom, right, top) {
    const sum = (/** @type {number} */ x, /** @type {number} */ y) =>
      this.#sums[clamp(y) * (NAME_GRID + 1) + clamp(x)];
    return sum(right + 1, top + 1) - sum(left, top + 1) - sum(right + 1, bottom) + sum(left, bottom);
  }

  /** The places, among a class's `cells`, of its anchors. @param {Spot[]} cells @param {number} weight */
  #passed(cells, weight) {
    const crowd = Math.min(NAME_CROWD, Math.ceil(cells.length / 2));
    const passed = [];
    const atDistance = new Int32Array(NAME_GRID + 1);
    for (let at = 0; at < cells.length; at += Math.ceil(cells.length / NAME_TRIALS)) {
      const [x, y] = cells[at];
      atDistance.fill(0);
      for (const other of cells) atDistance[Math.max(Math.abs(other[0] - x), Math.abs(other[1] - y))]++;
      let [reach, own] = [0, atDistance[0]];
      while (own < crowd) own += atDistance[++reach];
      const everyone = this.#rowsWithin(x - reach, y - reach, x + reach, y + reach);
      if (weight * own >= MAJORITY * everyone) passed.push(at);
    }
    return passed;
  }
}
