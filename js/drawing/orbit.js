/** A 3-D map seen from any side. The projection is parallel, so that distances on the screen stay true. */

import { DEPTH_RANGE } from "./style.js";

/** @typedef {[number, number, number]} Vector */

export class Orbit {
  /** The directions, on the map's axes, of the screen's right, its top, and the viewer. @type {Vector[]} */
  basis = [
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
  ];
  /** Of the latest frame, which every turn projects anew. @type {WeakMap<object, ReturnType<typeof ball>>} */
  #balls = new WeakMap();

  /**
   * Turn the near side of the map rightward and upward by these angles.
   * @param {number} rightward
   * @param {number} upward
   */
  turn(rightward, upward) {
    for (const [axis, angle] of [rightward, upward].entries()) {
      const [side, near] = [this.basis[axis], this.basis[2]];
      const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
      this.basis[axis] = /** @type {Vector} */ (side.map((value, at) => cos * value + sin * near[at]));
      this.basis[2] = /** @type {Vector} */ (near.map((value, at) => cos * value - sin * side[at]));
    }
  }

  /** @param {ArrayLike<number>} position */
  turned(position) {
    return this.basis.map(([x, y, z]) => x * position[0] + y * position[1] + z * position[2]);
  }

  /** @type {import("./frames.js").Projection} */
  project = (axes) => {
    const { centre, spread, reach } = this.#balls.get(axes) ?? ball(axes);
    this.#balls.set(axes, { centre, spread, reach });
    const [across, up, near] = this.turned(centre);
    const gain = 1 / (DEPTH_RANGE * spread || 1);
    const [right, top, front] = this.basis;
    const deep = front.map((value) => gain * value);
    const depth = along(axes, deep, 0.5 - gain * near);
    for (let row = 0; row < depth.length; row++) depth[row] = Math.min(1, Math.max(0, depth[row]));
    const [x, y] = [along(axes, right, 0), along(axes, top, 0)];
    // A turn only ever widens the bounds, so that the picture does not breathe while it is dragged.
    widen(reach[0], x, across);
    widen(reach[1], y, up);
    const [[west, east], [south, north]] = reach;
    return {
      x,
      y,
      depth,
      bounds: { left: across + west, right: across + east, bottom: up + south, top: up + north },
      place: (position) => /** @type {[number, number]} */ (this.turned(position).slice(0, 2)),
    };
  };
}

/**
 * @param {Float32Array[]} axes
 * @param {number[]} direction
 * @param {number} offset
 */
function along([x, y, z], [a, b, c], offset) {
  const values = new Float32Array(x.length);
  for (let row = 0; row < x.length; row++) values[row] = offset + a * x[row] + b * y[row] + c * z[row];
  return values;
}

/** @type {(ends: number[], values: Float32Array, origin: number) => void} */
function widen(ends, values, origin) {
  for (let row = 0; row < values.length; row++) {
    const value = values[row] - origin;
    if (value < ends[0]) ends[0] = value;
    if (value > ends[1]) ends[1] = value;
  }
}

/**
 * The points' mean, their root-mean-square distance from it, and how far from it they have been drawn.
 * @param {Float32Array[]} axes
 */
function ball(axes) {
  const [x, y, z] = axes;
  const centre = axes.map((values) => {
    let sum = 0;
    for (let row = 0; row < values.length; row++) sum += values[row];
    return sum / values.length;
  });
  const [a, b, c] = centre;
  let sum = 0;
  for (let row = 0; row < x.length; row++) sum += (x[row] - a) ** 2 + (y[row] - b) ** 2 + (z[row] - c) ** 2;
  return { centre, spread: Math.sqrt(sum / x.length), reach: [0, 1].map(() => [0, 0]) };
}
