/** The parts of an explanation, drawn at any scale: over the whole map, or in the loupe. */

import { arrow, disc, each, line } from "./pen.js";

/**
 * @typedef {import("./pen.js").Spot} Spot
 * @typedef {{outline: import("./pen.js").Shape, centre: Spot, mass: number}} Box
 */

/** Past this many, the lines to single points would be one blot. */
const MOST_RAYS = 1000;
/** Past this many, single points cannot be told apart, and the map's own dots stand for them. */
const MOST_DOTS = 20_000;
const LONGEST_ARROW = 100;
/** Around a cell's points (px), so that the outermost dots lie inside. */
const MARGIN = 2;

export class Diagram {
  #pen;
  #found;
  #spotOf;
  #here;
  #rays;

  /**
   * @param {import("./pen.js").Pen} pen
   * @param {import("./explanation-request.js").Explanation} found
   * @param {(row: number) => Spot} spotOf
   * @param {boolean} rays whether to draw a line for each push; in a close-up they would hide the pulls
   */
  constructor(pen, found, spotOf, rays = true) {
    this.#rays = rays;
    this.#pen = pen;
    this.#found = found;
    this.#spotOf = spotOf;
    this.#here = spotOf(found.row);
  }

  chosenPoint() {
    this.#pen.fill("paper", 1, disc(this.#here, 5.5));
    this.#pen.fill("ink", 1, disc(this.#here, 4));
  }

  /** Each summarised cell, its centre of mass, and a line to what it acts on: the point, or a cell around it. */
  cells() {
    const [pen, { target, summarised, path, others }] = [this.#pen, this.#found];
    const homes = this.#boxes(path);
    const sources = this.#boxes(summarised).map((box, cell) => ({
      ...box,
      ink: /** @type {"cell" | "pair"} */ (target[cell] < 0 ? "cell" : "pair"),
      actsOn: homes[target[cell]]?.centre ?? this.#here,
      weight: Math.sqrt(box.mass / others),
    }));
    for (const { ink, outline, weight } of sources) {
      pen.fill(ink, 0.09, outline);
      pen.stroke(ink, Math.min(0.9, 0.4 + 2 * weight), 1, outline);
    }
    for (const { ink, centre, actsOn, weight } of sources) {
      if (this.#rays)
        pen.stroke(ink, Math.min(0.6, 0.16 + 2 * weight), 0.4 + 3.5 * weight, line(centre, actsOn));
      pen.fill(ink, 1, disc(centre, Math.min(9, 0.8 + 16 * weight)));
    }
    for (const { outline, centre } of homes.filter((_, level) => target.includes(level))) {
      pen.stroke("pair", 1, 1.75, outline, [4, 4]);
      pen.fill("paper", 1, disc(centre, 3));
      pen.stroke("pair", 1, 1.75, disc(centre, 3));
    }
  }

  /** @param {number} rows in the map @param {number} largest radius of a dot */
  nearPoints(rows, largest) {
    const count = this.#found.near?.length ?? rows;
    if (count > MOST_DOTS) return;
    const spots = Array.from(this.#found.near ?? Array(rows).keys(), this.#spotOf);
    const rays = each(this.#rays && count <= MOST_RAYS ? spots : [], (spot) => line(this.#here, spot));
    const radius = largest * Math.min(1, Math.max(0.4, 35 / Math.sqrt(count)));
    const dots = each(spots, (spot) => disc(spot, radius));
    this.#pen.stroke("near", Math.min(0.3, 2.4 / Math.sqrt(count)), 0.6, rays);
    this.#pen.fill("near", 0.9, dots);
  }

  /**
   * The area of a disc is p(j|i), so together they cover the same at any perplexity.
   * @param {number} whole the radius for p = 1
   */
  neighbors(whole) {
    const [pen, { neighbors, weights }] = [this.#pen, this.#found];
    const discs = Array.from(neighbors, (row, rank) => ({
      spot: this.#spotOf(row),
      radius: whole * Math.sqrt(weights[rank]),
    })).filter(({ radius }) => radius > 0.4);
    for (const { spot, radius } of discs) {
      pen.stroke("pull", Math.min(0.7, 0.12 + radius / 14), radius / 5, line(this.#here, spot));
    }
    for (const { spot, radius } of discs) {
      pen.fill("pull", 0.35, disc(spot, radius));
      pen.stroke("pull", 0.95, Math.min(1, radius / 2), disc(spot, radius));
    }
  }

  /**
   * To one scale, which the longer of them sets.
   * @param {{width: number, height: number}} picture within which their names are kept
   */
  forces({ width, height }) {
    const [pen, [x, y], { attraction, repulsion }] = [this.#pen, this.#here, this.#found];
    const longest = Math.min(LONGEST_ARROW, width / 6);
    const scale = longest / Math.max(Math.hypot(...attraction), Math.hypot(...repulsion));
    if (x < 0 || y < 0 || x > width || y > height) return;
    for (const [name, force] of Object.entries({ repulsion, attraction })) {
      const [ink, dx, dy] = /** @type {const} */ ([
        name === "repulsion" ? "near" : "pull",
        scale * force[0],
        -scale * force[1],
      ]);
      const length = Math.hypot(dx, dy);
      if (!(length > 6)) continue;
      const shape = arrow(this.#here, [x + dx, y + dy]);
      pen.stroke("paper", 0.95, 3, shape);
      pen.fill(ink, 1, shape);
      const [wide, tall] = [42 * pen.zoom, 13 * pen.zoom];
      const [across, down] = [x + dx + (wide * dx) / length, y + dy + (tall * dy) / length];
      pen.write(ink, name, [
        Math.max(wide, Math.min(width - wide, across)),
        Math.max(tall, Math.min(height - tall, down)),
      ]);
    }
  }

  /** @param {import("./explanation-request.js").Boxes} boxes @returns {Box[]} */
  #boxes({ outermost, centre, mass }) {
    return Array.from(mass, (count, cell) => {
      const sides = Array.from(outermost.subarray(4 * cell, 4 * cell + 4), this.#spotOf);
      const [[left], [, bottom], [right], [, top]] = sides;
      const [x, y] = [Math.min(left, right) - MARGIN, Math.min(top, bottom) - MARGIN];
      const [width, height] = [Math.abs(right - left) + 2 * MARGIN, Math.abs(bottom - top) + 2 * MARGIN];
      return {
        outline: (path) => path.roundRect(x, y, width, height, 3),
        centre: [left + centre[2 * cell] * (right - left), bottom + centre[2 * cell + 1] * (top - bottom)],
        mass: count,
      };
    });
  }
}
