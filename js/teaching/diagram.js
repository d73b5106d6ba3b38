/** An explanation, drawn over the map. What pushes is warm, and what pulls is cool. */

import { spotOf } from "../explore/picking.js";

/**
 * @typedef {import("../core/painter.js").Scene} Scene
 * @typedef {import("./inquiry.js").Explanation} Explanation
 * @typedef {[x: number, y: number]} Spot in CSS pixels
 * @typedef {{left: number, top: number, width: number, height: number, centre: Spot, mass: number}} Box
 * @typedef {Record<(typeof INKS)[number], string>} Inks
 */

/** The custom properties of overlay.css, which the key under the map uses too. */
const INKS = /** @type {const} */ (["paper", "ink", "cell", "pair", "near", "pull"]);
/** The map is faded by this much, to stand behind the drawing. */
const VEIL = 0.62;
/** Past this many, the lines to single points would be one blot. */
const MOST_RAYS = 1000;
const LONGEST_ARROW = 110;

export class Diagram {
  #context;
  #scene;
  #found;
  #inks;
  #here;

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Scene} scene
   * @param {Explanation} found
   * @param {CSSStyleDeclaration} style
   */
  constructor(context, scene, found, style) {
    this.#context = context;
    this.#scene = scene;
    this.#found = found;
    const inks = INKS.map((name) => [name, style.getPropertyValue(`--${name}`)]);
    const page = { paper: style.backgroundColor, ink: style.color };
    this.#inks = /** @type {Inks} */ ({ ...Object.fromEntries(inks), ...page });
    this.#here = spotOf(scene, found.row);
    Object.assign(context, { lineCap: "round", lineJoin: "round" });
  }

  /** @param {string[]} parts */
  draw(parts) {
    const { width, height } = this.#scene.camera;
    this.#fill("paper", VEIL, (path) => path.rect(0, 0, width, height));
    if (parts.includes("tree")) this.#cells();
    if (parts.includes("tree")) this.#nearPoints();
    if (parts.includes("neighbors")) this.#neighbors();
    if (parts.includes("forces")) this.#forces();
    this.#fill("paper", 1, disc(this.#here, 6));
    this.#fill("ink", 1, disc(this.#here, 4));
  }

  /** Each summarised cell, its centre of mass, and a line to what it acts on. */
  #cells() {
    const { target, summarised, path, others } = this.#found;
    const [sources, homes] = [this.#boxes(summarised, 2), this.#boxes(path, 2)];
    for (const [index, box] of sources.entries()) {
      const ink = target[index] < 0 ? "cell" : "pair";
      this.#fill(ink, 0.1, outline(box));
      this.#stroke(ink, 0.8, 1, outline(box));
    }
    for (const [index, { centre, mass }] of sources.entries()) {
      const [ink, weight] = /** @type {const} */ ([
        target[index] < 0 ? "cell" : "pair",
        Math.sqrt(mass / others),
      ]);
      this.#stroke(ink, 0.45, 0.6 + 3 * weight, line(centre, homes[target[index]]?.centre ?? this.#here));
      const radius = Math.min(10, 1.6 + 17 * weight);
      this.#fill("paper", 0.9, disc(centre, radius + 1));
      this.#fill(ink, 1, disc(centre, radius));
    }
    for (const [level, box] of homes.entries()) {
      if (!target.includes(level)) continue;
      this.#context.setLineDash([5, 4]);
      this.#stroke("pair", 1, 1.75, outline(box));
      this.#context.setLineDash([]);
      this.#fill("paper", 1, disc(box.centre, 3.5));
      this.#stroke("pair", 1, 1.75, disc(box.centre, 3.5));
    }
  }

  #nearPoints() {
    const rows = this.#found.near ?? this.#scene.points.x.keys();
    const count = this.#found.near?.length ?? this.#found.others;
    const radius = Math.min(2.2, Math.max(0.6, 70 / Math.sqrt(count)));
    const [rays, dots] = [new Path2D(), new Path2D()];
    for (const row of rows) {
      const spot = spotOf(this.#scene, row);
      if (count <= MOST_RAYS) line(this.#here, spot)(rays);
      // Squares are many times quicker, and at this size look the same.
      if (radius < 1) dots.rect(spot[0] - radius, spot[1] - radius, 2 * radius, 2 * radius);
      else disc(spot, radius)(dots);
    }
    this.#stroke("near", Math.min(0.3, 2.6 / Math.sqrt(count)), 0.6, (path) => path.addPath(rays));
    this.#fill("near", 0.9, (path) => path.addPath(dots));
  }

  /** The area of a disc is p(j|i), so all of them together cover the same at any perplexity. */
  #neighbors() {
    const { neighbors, weights } = this.#found;
    const discs = Array.from(neighbors, (row, rank) => ({
      spot: spotOf(this.#scene, row),
      radius: 30 * Math.sqrt(weights[rank]),
    })).filter(({ radius }) => radius > 0.5);
    for (const { spot, radius } of discs) {
      this.#stroke("pull", Math.min(0.7, 0.15 + radius / 12), radius / 4, line(this.#here, spot));
    }
    for (const { spot, radius } of discs) {
      this.#fill("pull", 0.45, disc(spot, radius));
      this.#stroke("pull", 1, 1, disc(spot, radius));
    }
  }

  /** To one scale, which the longer of them sets. */
  #forces() {
    const { attraction, repulsion } = this.#found;
    const scale = LONGEST_ARROW / Math.max(Math.hypot(...attraction), Math.hypot(...repulsion));
    if (!Number.isFinite(scale)) return;
    this.#arrow("near", "repulsion", scale * repulsion[0], -scale * repulsion[1]);
    this.#arrow("pull", "attraction", scale * attraction[0], -scale * attraction[1]);
  }

  /**
   * @param {keyof Inks} ink
   * @param {string} label
   * @param {number} dx
   * @param {number} dy
   */
  #arrow(ink, label, dx, dy) {
    const [context, [x, y], length] = [this.#context, this.#here, Math.hypot(dx, dy)];
    if (length < 4) return;
    const [along, across, head] = [dx / length, dy / length, Math.min(13, length)];
    const half = [
      [0, 1.5],
      [length - 0.8 * head, 1.5],
      [length - head, 0.5 * head],
    ];
    const corners = [...half, [length, 0], ...half.toReversed().map(([far, wide]) => [far, -wide])];
    const shape = (/** @type {Path2D} */ path) => {
      for (const [far, wide] of corners)
        path.lineTo(x + far * along - wide * across, y + far * across + wide * along);
      path.closePath();
    };
    this.#stroke("paper", 0.95, 3, shape);
    this.#fill(ink, 1, shape);

    Object.assign(context, {
      font: "600 13px system-ui, sans-serif",
      textAlign: "center",
      textBaseline: "middle",
    });
    const [reach, { width, height }] = [context.measureText(label).width / 2 + 6, this.#scene.camera];
    const within = (/** @type {number} */ at, /** @type {number} */ margin, /** @type {number} */ end) =>
      Math.max(margin, Math.min(end - margin, at));
    if (x < 0 || y < 0 || x > width || y > height) return;
    const at = /** @type {Spot} */ ([
      within(x + dx + reach * along, reach, width),
      within(y + dy + 13 * across, 10, height),
    ]);
    Object.assign(context, { strokeStyle: this.#inks.paper, lineWidth: 5 }).strokeText(label, ...at);
    context.fillText(label, ...at);
  }

  /**
   * @param {import("./inquiry.js").Boxes} boxes
   * @param {number} margin so that the outermost dots lie inside
   * @returns {Box[]}
   */
  #boxes({ outermost, centre, mass }, margin) {
    return Array.from(mass, (count, cell) => {
      const sides = Array.from(outermost.subarray(4 * cell, 4 * cell + 4), (row) => spotOf(this.#scene, row));
      const [[left], [, bottom], [right], [, top]] = sides;
      return {
        left: Math.min(left, right) - margin,
        top: Math.min(top, bottom) - margin,
        width: Math.abs(right - left) + 2 * margin,
        height: Math.abs(bottom - top) + 2 * margin,
        centre: [left + centre[2 * cell] * (right - left), bottom + centre[2 * cell + 1] * (top - bottom)],
        mass: count,
      };
    });
  }

  /**
   * @param {keyof Inks} ink
   * @param {number} opacity
   * @param {Shape} shape
   */
  #fill(ink, opacity, shape) {
    Object.assign(this.#context, { fillStyle: this.#inks[ink], globalAlpha: opacity }).fill(traced(shape));
  }

  /**
   * @param {keyof Inks} ink
   * @param {number} opacity
   * @param {number} lineWidth
   * @param {Shape} shape
   */
  #stroke(ink, opacity, lineWidth, shape) {
    const pen = { strokeStyle: this.#inks[ink], globalAlpha: opacity, lineWidth };
    Object.assign(this.#context, pen).stroke(traced(shape));
  }
}

/** @typedef {(path: Path2D) => void} Shape */

/** @param {Shape} shape */
function traced(shape) {
  const path = new Path2D();
  shape(path);
  return path;
}

/** @type {(centre: Spot, radius: number) => Shape} */
const disc =
  ([x, y], radius) =>
  (path) => {
    path.moveTo(x + radius, y);
    path.arc(x, y, radius, 0, 2 * Math.PI);
  };

/** @type {(from: Spot, to: Spot) => Shape} */
const line = (from, to) => (path) => {
  path.moveTo(...from);
  path.lineTo(...to);
};

/** @type {(box: Box) => Shape} */
const outline = (box) => (path) => path.roundRect(box.left, box.top, box.width, box.height, 3);
