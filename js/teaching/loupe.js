/** A point's neighbours often lie within a few pixels of it, so a corner of the map shows them enlarged. */

import { spotOf } from "../explore/picking.js";
import { formatted } from "../ui/dom.js";
import { disc, each, line } from "./pen.js";

/**
 * @typedef {import("../drawing/painter.js").Scene} Scene
 * @typedef {import("./explanation-request.js").Explanation} Explanation
 * @typedef {import("./pen.js").Spot} Spot
 */

/** It holds the neighbours that carry this much of p(j|i)... */
const HELD = 0.5;
/** ...but enlarges no further than the frame's 16 bits can bear. */
const MOST_POWER = 400;
/** It comes at the higher power and goes at the lower, so that it does not flicker between. */
const [COMES, GOES] = [2.2, 1.8];
const MOST_DOTS = 1500;
const INSET = 10;

export class Loupe {
  shown = false;
  #power = 1;
  #corner = 0;
  #radius = 1;
  /** @type {Spot} */
  #centre = [0, 0];
  /** @type {Spot} */
  #here = [0, 0];
  /** @type {number | undefined} */
  #row;

  /** @param {Scene} scene @param {Explanation} found */
  aim(scene, found) {
    const { width, height } = scene.camera;
    this.#radius = Math.min(125, 0.21 * Math.min(width, height));
    this.#here = spotOf(scene, found.row);
    const wanted = Math.min(MOST_POWER, (0.45 * this.#radius) / reach(scene, found));
    // It keeps its power through small changes, or the close-up would never stand still.
    if (found.row !== this.#row || Math.abs(Math.log(wanted / this.#power)) > 0.3) this.#power = wanted;
    this.#row = found.row;
    const [x, y] = this.#here;
    this.shown = x > 0 && y > 0 && x < width && y < height && this.#power > (this.shown ? GOES : COMES);
    if (this.shown) this.#place(scene);
  }

  /**
   * @param {import("./pen.js").Pen} pen
   * @param {Scene} scene
   * @param {(spotOf: (row: number) => Spot) => void} content
   */
  draw(pen, scene, content) {
    const [centre, radius, power, here] = [this.#centre, this.#radius, this.#power, this.#here];
    const [glass, small] = [disc(centre, radius), Math.max(8, radius / power)];
    const apart = Math.hypot(centre[0] - here[0], centre[1] - here[1]);
    const between = (/** @type {number} */ length) =>
      /** @type {Spot} */ (here.map((at, axis) => at + ((centre[axis] - at) * length) / apart));
    pen.stroke("ink", 0.45, 1, line(between(small), between(apart - radius)), [1, 4]);
    pen.stroke("ink", 0.55, 1, disc(here, small));

    const enlarged = (/** @type {number} */ row) =>
      /** @type {Spot} */ (spotOf(scene, row).map((at, axis) => centre[axis] + power * (at - here[axis])));
    pen.fill("paper", 1, glass);
    pen.within(glass, () => {
      const rows = rowsNear(scene, here, radius / power);
      pen.fill(
        "ink",
        0.2,
        each(rows, (row) => disc(enlarged(row), rows.length > MOST_DOTS ? 0.7 : 1.6)),
      );
      content(enlarged);
    });
    pen.stroke("ink", 0.4, 1.25, glass);
    pen.write("ink", ` ×${formatted(power, 2)} `, [centre[0], centre[1] + radius], 11);
  }

  /** In the corner where it hides least, though it moves only for a clear gain. @param {Scene} scene */
  #place(scene) {
    const [{ width, height }, inset] = [scene.camera, this.#radius + INSET];
    /** @type {Spot[]} */
    const corners = [
      [inset, height - inset],
      [width - inset, height - inset],
      [width - inset, inset],
      [inset, inset],
    ];
    const rows = scene.points.x.length;
    const stride = Math.ceil(rows / 2000);
    const hidden = corners.map(([x, y], corner) => {
      const hidesThePoint = Math.hypot(x - this.#here[0], y - this.#here[1]) < inset + 40;
      const share = (stride * rowsNear(scene, [x, y], inset, stride).length) / rows;
      return share + 2 * Number(hidesThePoint) + 0.015 * Number(corner !== this.#corner);
    });
    this.#corner = hidden.indexOf(Math.min(...hidden));
    this.#centre = corners[this.#corner];
  }
}

/** The pixels from the point within which its heaviest neighbours lie. @param {Scene} scene @param {Explanation} found */
function reach(scene, { row, neighbors, weights }) {
  const [x, y] = spotOf(scene, row);
  const around = Array.from(neighbors, (other, rank) => {
    const [otherX, otherY] = spotOf(scene, other);
    return { distance: Math.hypot(otherX - x, otherY - y), weight: weights[rank] };
  }).sort((a, b) => a.distance - b.distance);
  let held = 0;
  for (const [rank, { distance, weight }] of around.entries()) {
    held += weight;
    if (held >= HELD && rank >= 9) return distance;
  }
  return Infinity;
}

/** @param {Scene} scene @param {Spot} spot @param {number} pixels */
function rowsNear({ points: { x, y }, camera }, spot, pixels, stride = 1) {
  const [[atX, atY], limit] = [camera.toMap(...spot), (pixels / camera.scale) ** 2];
  const rows = [];
  for (let row = 0; row < x.length; row += stride) {
    if ((x[row] - atX) ** 2 + (y[row] - atY) ** 2 < limit) rows.push(row);
  }
  return rows;
}
