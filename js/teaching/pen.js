/** Shapes, and drawing them in the overlay's inks. What pushes is warm, and what pulls is cool. */

import { zoomOf } from "../ui/size.js";

/**
 * @typedef {[x: number, y: number]} Spot in CSS pixels
 * @typedef {(path: Path2D) => void} Shape
 * @typedef {"paper" | "ink" | "cell" | "pair" | "near" | "pull"} Ink the last four are set in explanation.css
 */

export class Pen {
  #context;
  #inks;

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {CSSStyleDeclaration} style
   */
  constructor(context, style) {
    this.#context = Object.assign(context, { lineCap: "round", lineJoin: "round" });
    /** Of what it writes. */
    this.zoom = zoomOf(style);
    const own = ["cell", "pair", "near", "pull"].map((name) => [name, style.getPropertyValue(`--${name}`)]);
    this.#inks = { ...Object.fromEntries(own), paper: style.backgroundColor, ink: style.color };
  }

  /**
   * Fade what lies under the canvas, so that it stands behind the drawing.
   * @param {{width: number, height: number}} picture
   */
  veil({ width, height }, opacity = 0.6) {
    this.fill("paper", opacity, (path) => path.rect(0, 0, width + 1, height + 1));
  }

  /**
   * @param {Ink} ink
   * @param {number} opacity
   * @param {Shape} shape
   */
  fill(ink, opacity, shape) {
    Object.assign(this.#context, { fillStyle: this.#inks[ink], globalAlpha: opacity }).fill(traced(shape));
  }

  /**
   * @param {Ink} ink
   * @param {number} opacity
   * @param {number} lineWidth
   * @param {Shape} shape
   * @param {number[]} dashes
   */
  stroke(ink, opacity, lineWidth, shape, dashes = []) {
    this.#context.setLineDash(dashes);
    Object.assign(this.#context, { strokeStyle: this.#inks[ink], globalAlpha: opacity, lineWidth });
    this.#context.stroke(traced(shape));
  }

  /**
   * Centred on a spot, with a halo.
   * @param {Ink} ink
   * @param {string} text
   * @param {Spot} at
   */
  write(ink, text, at, size = 13) {
    const context = this.#context;
    const font = `600 ${size * this.zoom}px system-ui, sans-serif`;
    Object.assign(context, { font, textAlign: "center", textBaseline: "middle", globalAlpha: 1 });
    Object.assign(context, { strokeStyle: this.#inks.paper, lineWidth: 5 }).strokeText(text, ...at);
    Object.assign(context, { fillStyle: this.#inks[ink] }).fillText(text, ...at);
  }

  /**
   * @param {Shape} shape
   * @param {() => void} draw
   */
  within(shape, draw) {
    this.#context.save();
    this.#context.clip(traced(shape));
    draw();
    this.#context.restore();
  }
}

/** @param {Shape} shape */
function traced(shape) {
  const path = new Path2D();
  shape(path);
  return path;
}

/** @param {Spot} centre @param {number} radius @returns {Shape} */
export function disc([x, y], radius) {
  return (path) => {
    // A square is many times quicker, and at this size looks the same.
    if (radius < 0.8) return path.rect(x - radius, y - radius, 2 * radius, 2 * radius);
    path.moveTo(x + radius, y);
    path.arc(x, y, radius, 0, 2 * Math.PI);
  };
}

/** @param {Spot} from @param {Spot} to @returns {Shape} */
export function line(from, to) {
  return (path) => {
    path.moveTo(...from);
    path.lineTo(...to);
  };
}

/** @param {Spot} from @param {Spot} to @returns {Shape} */
export function arrow([x, y], [toX, toY]) {
  const length = Math.hypot(toX - x, toY - y);
  const [cos, sin, head] = [(toX - x) / length, (toY - y) / length, Math.min(13, length)];
  const side = [
    [0, 1.5],
    [length - 0.8 * head, 1.5],
    [length - head, 0.5 * head],
  ];
  const corners = [...side, [length, 0], ...side.toReversed().map(([far, wide]) => [far, -wide])];
  return (path) => {
    for (const [far, wide] of corners) path.lineTo(x + far * cos - wide * sin, y + far * sin + wide * cos);
    path.closePath();
  };
}

/** @template T @param {Iterable<T>} items @param {(item: T) => Shape} shapeOf @returns {Shape} */
export function each(items, shapeOf) {
  return (path) => {
    for (const item of items) shapeOf(item)(path);
  };
}
