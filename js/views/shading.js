/** From a grid of densities to pixels. */

import { mixed, packed } from "../drawing/colors.js";
import {
  BACKDROP_FADE,
  DIMMED,
  FAINT,
  RAMP_FADE,
  RAMP_ON_DARK,
  RAMP_ON_LIGHT,
  TINT_DEPTH,
} from "../drawing/style.js";
import { drawable } from "./offscreen-canvas.js";

/**
 * @typedef {import("./parzen.js").Grid} Grid
 * @typedef {(level: number, color: number) => number} Tone the colour of a density, as a share of the highest
 */

const GREY = packed(DIMMED);

/** @param {number} color @param {number} opacity */
const faded = (color, opacity) => (color & 0xffffff) | ((255 * opacity) << 24);

/**
 * @param {boolean} dark
 * @returns {Tone}
 */
export function ramp(dark) {
  const stops = (dark ? RAMP_ON_DARK : RAMP_ON_LIGHT).map((hex) => packed(hex));
  return (level) => {
    const place = level * (stops.length - 1);
    const below = Math.min(stops.length - 2, place | 0);
    return faded(mixed(stops[below], stops[below + 1], place - below), Math.min(1, level / RAMP_FADE));
  };
}

/**
 * The points' own colour: first ever more opaque, then ever deeper.
 * @param {boolean} dark
 * @returns {Tone}
 */
export function tint(dark) {
  const ink = packed(dark ? "#ffffff" : "#000000");
  return (level, color) => {
    const clear = (1 - level) * (1 - level);
    return faded(mixed(color, ink, TINT_DEPTH * level * level), 1 - clear * clear);
  };
}

/** For what lies behind the chosen points. @type {Tone} */
export const backdrop = (level) => faded(GREY, FAINT * Math.min(1, level / BACKDROP_FADE));

/** @param {Grid} grid */
export function highest({ values, channels }) {
  let most = 0;
  for (let at = 0; at < values.length; at += channels) if (values[at] > most) most = values[at];
  return most;
}

/**
 * Draw one pixel for each node, and let the canvas fill in between them.
 * @param {OffscreenCanvasRenderingContext2D} context in CSS pixels
 * @param {import("../drawing/camera.js").Camera} camera
 * @param {Grid} grid
 * @param {object} style
 * @param {Tone} style.tone
 * @param {number} [style.color] of a grid that has none of its own
 * @param {number} [style.violin] for a 1-D map: the height on it of the highest density
 */
export function shade(context, camera, grid, { tone, color = 0, violin }) {
  const { values, channels, columns, rows, spacing } = grid;
  const gain = 1 / (highest(grid) || 1);
  const nodes = new ImageData(columns, rows);
  const pixels = new Uint32Array(nodes.data.buffer);
  for (let node = 0, at = 0; node < pixels.length; node++, at += channels) {
    const density = values[at];
    if (density === 0) continue;
    const own =
      channels === 1
        ? color
        : (values[at + 1] / density) | ((values[at + 2] / density) << 8) | ((values[at + 3] / density) << 16);
    pixels[node] = tone(gain * density, own);
  }
  const step = spacing * camera.scale;
  const [left, top] = camera.toScreen(grid.left - spacing / 2, grid.top + spacing / 2);
  if (!violin) return context.drawImage(drawable(nodes), left, top, columns * step, rows * step);
  const stripes = /** @type {CanvasPattern} */ (context.createPattern(drawable(nodes), "repeat-y"));
  stripes.setTransform({ a: step, e: left });
  context.fillStyle = stripes;
  context.fill(outline(camera, grid, gain * violin));
}

/**
 * @param {import("../drawing/camera.js").Camera} camera
 * @param {Grid} grid of one row
 * @param {number} gain
 */
function outline(camera, { values, channels, columns, left, spacing }, gain) {
  const path = new Path2D();
  for (let turn = 0; turn < 2 * columns; turn++) {
    const [column, side] = turn < columns ? [turn, 1] : [2 * columns - 1 - turn, -1];
    path.lineTo(...camera.toScreen(left + column * spacing, side * gain * values[column * channels]));
  }
  return path;
}
