/** The colour of every point. A colour is packed as in ImageData: red in the low byte, opacity in the high. */

import { FAINT, DIMMED as GREY, PLAIN } from "./style.js";

/**
 * @typedef {object} Coloring as widget/explore/coloring.py makes it
 * @property {string} name
 * @property {string[]} palette "#rrggbb"; the last is for a missing value
 * @property {Uint8Array | Uint16Array | Uint32Array} codes each row's place in the palette
 * @property {number} missing how many rows have no value
 * @property {string[]} [labels] for labels: those of the palette
 * @property {Uint32Array} [counts]
 * @property {string[]} [ends] for numbers: the texts at the ends of the colour bar
 */

export const DIMMED = packed(GREY, FAINT);
/** How far the colours from before labelling go towards the page's. */
const FADE = 0.65;

/** @param {boolean} dark */
export const paper = (dark) => packed(dark ? "#111111" : "#ffffff");

/**
 * What to call a colouring. A bare array is known only by its keyword, which is no name.
 * @param {Coloring | null} coloring
 */
export function titleOf(coloring) {
  return coloring && coloring.name !== "color" ? coloring.name : "";
}

/** @param {string} hex */
export function packed(hex, opacity = 1) {
  const [red, green, blue] = [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
  return (red | (green << 8) | (blue << 16) | (Math.round(255 * opacity) << 24)) >>> 0;
}

/** @param {number} color */
export function css(color) {
  return `rgba(${color & 255},${(color >> 8) & 255},${(color >> 16) & 255},${(color >>> 24) / 255})`;
}

/** @param {number} color */
export function isDimmed(color) {
  return color >>> 24 < 255;
}

/**
 * The packed colour `share` of the way from one to another, opacity included.
 * @param {number} from
 * @param {number} to
 * @param {number} share
 */
export function mixed(from, to, share) {
  // Every other byte has room for its product, so two channels are mixed at once.
  const lanes = 0xff00ff;
  const part = (256 * share) | 0;
  const even = Math.imul(from & lanes, 256 - part) + Math.imul(to & lanes, part);
  const odd = Math.imul((from >> 8) & lanes, 256 - part) + Math.imul((to >> 8) & lanes, part);
  return (((even >> 8) & lanes) | (odd & ~lanes)) >>> 0;
}

/**
 * @param {number} count
 * @param {Coloring | null} coloring
 * @param {Iterable<Uint8Array>} masks a row that is 0 in any of them is dimmed
 * @param {Pick<Coloring, "palette" | "codes"> & {under: string} | null} earlier shows, faded, where a class is missing
 * @param {boolean} dark
 */
export function pointColors(count, coloring, masks, earlier, dark) {
  const colors = new Uint32Array(count).fill(packed(PLAIN));
  if (coloring) {
    const palette = Uint32Array.from(coloring.palette, (hex) => packed(hex));
    const { codes } = coloring;
    for (let row = 0; row < count; row++) colors[row] = palette[codes[row]];
    if (earlier?.under === coloring.name) {
      const faded = earlier.palette.map((hex) => mixed(packed(hex), paper(dark), FADE));
      for (let row = 0; row < count; row++) {
        if (codes[row] === palette.length - 1) colors[row] = faded[earlier.codes[row]];
      }
    }
  }
  for (const mask of masks) for (let row = 0; row < count; row++) if (!mask[row]) colors[row] = DIMMED;
  return colors;
}
