/** Many points as one image. Colours are averaged, so no class paints over another. Dimmed ones lie beneath. */

import { DIMMED } from "../drawing/colors.js";
import { FAINT } from "../drawing/style.js";

/**
 * @typedef {object} Dots
 * @property {number} radius in CSS pixels
 * @property {boolean} isAsked whether that radius must show, however many the dots are
 * @property {number} opacity of one point
 * @property {number} count about how many points are in sight
 */

/** A disc is placed to the nearest 1 / PHASES of a pixel. */
const PHASES = 4;
/** Where discs would touch more pixels than this in all, each point takes just one. */
const MOST_TOUCHES = 2e6;
/** Discs of a size that was asked for may touch this many. Past that the pixels grow, until a disc has this radius. */
const [MOST_ASKED_TOUCHES, COARSEST_RADIUS] = [3e7, 2];
/** The picture is summed this many lines at a time, which stay in the cache. */
const STRIP = 16;
/** For each pixel: weighted red, green and blue, their weight, and that of the dimmed points. */
const SUMS = 5;
const [GREY, SIGNED_DIMMED] = [DIMMED & 255, DIMMED | 0];

/** Returns the same image from call to call while its size stays, since allocating one is slow. */
function imageKeeper() {
  let image = new ImageData(1, 1);
  return (/** @type {import("../drawing/painter.js").Scene} */ { camera, ratio }) => {
    const [width, height] = [Math.round(camera.width * ratio), Math.round(camera.height * ratio)];
    if (image.width !== width || image.height !== height) image = new ImageData(width, height);
    return image;
  };
}

/**
 * For each phase, the pixels that a smooth disc touches: offsets into the sums, and how much of each it covers.
 * @param {number} radius
 * @param {number} reach
 * @param {number} stride
 */
function discs(radius, reach, stride) {
  return Array.from({ length: PHASES * PHASES }, (_, phase) => {
    const [x, y] = [phase % PHASES, Math.floor(phase / PHASES)].map((step) => (step + 0.5) / PHASES - 0.5);
    const [offsets, cover] = /** @type {number[][]} */ ([[], []]);
    for (let down = -reach; down <= reach; down++) {
      for (let across = -reach; across <= reach; across++) {
        const covered = Math.min(1, radius + 0.5 - Math.hypot(across - x, down - y));
        if (covered < 0.05) continue;
        offsets.push(SUMS * (down * stride + across));
        cover.push(covered);
      }
    }
    return { offsets: Int32Array.from(offsets), cover: Float32Array.from(cover) };
  });
}

export class Raster {
  #image = imageKeeper();
  /** Room for `inStrips`. */
  #room = new Int32Array(0);

  /**
   * @param {import("../drawing/painter.js").Scene} fine
   * @param {Dots} dots
   */
  paint(fine, { radius, isAsked, opacity, count }) {
    const affordable = Math.max(COARSEST_RADIUS, Math.sqrt(MOST_ASKED_TOUCHES / (Math.PI * count)));
    const scene = isAsked ? { ...fine, ratio: Math.min(fine.ratio, affordable / radius) } : fine;
    const image = this.#image(scene);
    const pixels = radius * scene.ratio;
    const touches = count * Math.PI * (pixels + 0.5) ** 2;
    const reach = touches > MOST_TOUCHES && !(isAsked && pixels > 0.6) ? 0 : Math.ceil(pixels);
    // A border spares the discs any bounds check.
    const [stride, lines] = [image.width + 4 * reach, image.height + 4 * reach];
    const stamps = reach ? discs(pixels, reach, stride) : undefined;
    const area = reach ? 1 : Math.PI * pixels * pixels;
    const gain = (area * opacity) / (1 - opacity) / 255;

    if (this.#room.length < 3 * scene.colors.length) this.#room = new Int32Array(3 * scene.colors.length);
    const { starts, dots } = inStrips(scene, reach, stride, lines, this.#room);
    // For a strip, and the lines that its discs reach.
    const sums = new Float32Array(SUMS * stride * (STRIP + 2 * reach));
    for (let strip = 0; strip + 1 < starts.length; strip++) {
      const some = dots.subarray(2 * starts[strip], 2 * starts[strip + 1]);
      if (stamps) splat(some, sums, stamps, reach * stride);
      else speckle(some, sums);
      for (let line = 0; line < STRIP; line++) {
        shade(sums, SUMS * (line * stride + 2 * reach), image, strip * STRIP + line - 3 * reach, gain);
      }
      sums.copyWithin(0, SUMS * stride * STRIP).fill(0, SUMS * stride * 2 * reach);
    }
    return image;
  }
}

/**
 * The points in sight, sorted into strips of the picture, as pairs of (pixel in the strip · 16 + phase, colour).
 * The bits of a place allow a picture of 16,000 × 8,000 pixels.
 * @param {import("../drawing/painter.js").Scene} scene
 * @param {number} reach
 * @param {number} stride
 * @param {number} lines
 * @param {Int32Array} room three numbers for each point
 */
function inStrips({ cloud: { x, y, colors }, camera, ratio }, reach, stride, lines, room) {
  const { left, top } = camera;
  const scale = camera.scale * ratio;
  const [places, dots] = [room.subarray(0, x.length), room.subarray(x.length)];
  const starts = new Int32Array(Math.ceil(lines / STRIP) + 1);
  for (let row = 0; row < x.length; row++) {
    const across = (x[row] - left) * scale + 2 * reach;
    const down = (top - y[row]) * scale + 2 * reach;
    places[row] = -1;
    if (!(across >= reach && across < stride - reach && down >= reach && down < lines - reach)) continue;
    const phase = (((down * PHASES) | 0) % PHASES) * PHASES + (((across * PHASES) | 0) % PHASES);
    const strip = (down / STRIP) | 0;
    places[row] = (strip << 22) | ((((down | 0) % STRIP) * stride + (across | 0)) << 4) | phase;
    starts[strip + 1]++;
  }
  for (let strip = 1; strip < starts.length; strip++) starts[strip] += starts[strip - 1];
  const next = starts.slice();
  for (let row = 0; row < x.length; row++) {
    if (places[row] < 0) continue;
    const at = 2 * next[places[row] >> 22]++;
    dots[at] = places[row] & 0x3fffff;
    dots[at + 1] = colors[row];
  }
  return { starts, dots };
}

/**
 * @param {Int32Array} dots
 * @param {Float32Array} sums
 * @param {ReturnType<typeof discs>} stamps
 * @param {number} above the pixels of `sums` before the strip's own
 */
function splat(dots, sums, stamps, above) {
  for (let at = 0; at < dots.length; at += 2) {
    const { offsets, cover } = stamps[dots[at] & 15];
    const centre = SUMS * (above + (dots[at] >> 4));
    for (let pixel = 0; pixel < offsets.length; pixel++)
      add(sums, centre + offsets[pixel], dots[at + 1], cover[pixel]);
  }
}

/**
 * As `splat`, with one pixel for each point.
 * @param {Int32Array} dots
 * @param {Float32Array} sums
 */
function speckle(dots, sums) {
  for (let at = 0; at < dots.length; at += 2) add(sums, SUMS * (dots[at] >> 4), dots[at + 1], 1);
}

/** @type {(sums: Float32Array, at: number, color: number, cover: number) => void} */
function add(sums, at, color, cover) {
  if (color === SIGNED_DIMMED) {
    sums[at + 4] += 255 * cover;
    return;
  }
  const weight = cover * (color >>> 24);
  sums[at] += weight * (color & 255);
  sums[at + 1] += weight * ((color >> 8) & 255);
  sums[at + 2] += weight * ((color >> 16) & 255);
  sums[at + 3] += weight;
}

/**
 * One line of the image. Opacity is w / (1 + w) for w = gain × weight: it keeps rising where points pile up.
 * @param {Float32Array} sums
 * @param {number} at where the line starts in them
 * @param {ImageData} image
 * @param {number} line
 * @param {number} gain
 */
function shade(sums, at, { data, width, height }, line, gain) {
  if (line < 0 || line >= height) return;
  const pixels = new Int32Array(data.buffer, 4 * line * width, width).fill(0);
  for (let pixel = 0; pixel < width; pixel++, at += SUMS) {
    const weight = gain * sums[at + 3];
    const dimmed = gain * sums[at + 4];
    if (weight + dimmed === 0) continue;
    const own = weight / (1 + weight);
    const beneath = ((1 - own) * FAINT * dimmed) / (1 + dimmed);
    const alpha = own + beneath;
    const mean = gain / (1 + weight) / alpha;
    const grey = (GREY * beneath) / alpha;
    pixels[pixel] =
      (sums[at] * mean + grey) |
      ((sums[at + 1] * mean + grey) << 8) |
      ((sums[at + 2] * mean + grey) << 16) |
      ((255 * alpha) << 24);
  }
}
