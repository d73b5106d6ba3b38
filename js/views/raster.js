/** Many points as one image. Colours are averaged, so no class paints over another. */

/**
 * @typedef {object} Dots
 * @property {number} radius in CSS pixels
 * @property {number} opacity of one point
 * @property {number} count about how many points are in sight
 */

/** A disc is placed to the nearest 1 / PHASES of a pixel. */
const PHASES = 4;
/** Where discs would touch more pixels than this in all, each point takes just one. */
const MOST_TOUCHES = 2e6;

/** Returns the same image from call to call while its size stays, since allocating one is slow. */
export function imageKeeper() {
  let image = new ImageData(1, 1);
  return (/** @type {import("../core/painter.js").Scene} */ { camera, ratio }) => {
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
        offsets.push(4 * (down * stride + across));
        cover.push(covered);
      }
    }
    return { offsets: Int32Array.from(offsets), cover: Float32Array.from(cover) };
  });
}

export class Raster {
  #image = imageKeeper();
  /** Per pixel: weighted red, green and blue, and the weight. A border spares the discs any bounds check. */
  #sums = new Float32Array(0);

  /**
   * @param {import("../core/painter.js").Scene} scene
   * @param {Dots} dots
   */
  paint(scene, { radius, opacity, count }) {
    const image = this.#image(scene);
    const pixels = radius * scene.ratio;
    const touches = count * Math.PI * (pixels + 0.5) ** 2;
    const reach = touches > MOST_TOUCHES ? 0 : Math.ceil(pixels);
    const [stride, rows] = [image.width + 4 * reach, image.height + 4 * reach];
    if (this.#sums.length < 4 * stride * rows) this.#sums = new Float32Array(4 * stride * (rows + 32));
    const sums = this.#sums.fill(0);
    if (reach) splat(scene, sums, discs(pixels, reach, stride), reach, stride, rows);
    else speckle(scene, sums, stride, rows);
    const area = reach ? 1 : Math.PI * pixels * pixels;
    shade(sums, image, 2 * reach, stride, (area * opacity) / (1 - opacity) / 255);
    return image;
  }
}

/**
 * @param {import("../core/painter.js").Scene} scene
 * @param {Float32Array} sums
 * @param {ReturnType<typeof discs>} stamps
 * @param {number} reach
 * @param {number} stride
 * @param {number} rows
 */
function splat({ cloud: { x, y, colors }, camera, ratio }, sums, stamps, reach, stride, rows) {
  const { left, top } = camera;
  const scale = camera.scale * ratio;
  for (let row = 0; row < x.length; row++) {
    const across = (x[row] - left) * scale + 2 * reach;
    const down = (top - y[row]) * scale + 2 * reach;
    if (!(across >= reach && across < stride - reach && down >= reach && down < rows - reach)) continue;
    const phase = (((down * PHASES) | 0) % PHASES) * PHASES + (((across * PHASES) | 0) % PHASES);
    const { offsets, cover } = stamps[phase];
    const centre = 4 * ((down | 0) * stride + (across | 0));
    const color = colors[row] | 0;
    for (let pixel = 0; pixel < offsets.length; pixel++)
      add(sums, centre + offsets[pixel], color, cover[pixel]);
  }
}

/**
 * As `splat`, with one pixel for each point.
 * @param {import("../core/painter.js").Scene} scene
 * @param {Float32Array} sums
 * @param {number} stride
 * @param {number} rows
 */
function speckle({ cloud: { x, y, colors }, camera, ratio }, sums, stride, rows) {
  const { left, top } = camera;
  const scale = camera.scale * ratio;
  for (let row = 0; row < x.length; row++) {
    const across = (x[row] - left) * scale;
    const down = (top - y[row]) * scale;
    if (across >= 0 && across < stride && down >= 0 && down < rows) {
      add(sums, 4 * ((down | 0) * stride + (across | 0)), colors[row] | 0, 1);
    }
  }
}

/** @type {(sums: Float32Array, at: number, color: number, cover: number) => void} */
function add(sums, at, color, cover) {
  const weight = cover * (color >>> 24);
  sums[at] += weight * (color & 255);
  sums[at + 1] += weight * ((color >> 8) & 255);
  sums[at + 2] += weight * ((color >> 16) & 255);
  sums[at + 3] += weight;
}

/**
 * Opacity is w / (1 + w) for w = gain × weight: it keeps rising where points pile up.
 * @param {Float32Array} sums
 * @param {ImageData} image
 * @param {number} border
 * @param {number} stride
 * @param {number} gain
 */
function shade(sums, { data, width, height }, border, stride, gain) {
  const pixels = new Uint32Array(data.buffer).fill(0);
  for (let down = 0; down < height; down++) {
    let at = 4 * ((down + border) * stride + border);
    for (let pixel = down * width; pixel < (down + 1) * width; pixel++, at += 4) {
      const weight = sums[at + 3];
      if (weight === 0) continue;
      const mean = 1 / weight;
      const alpha = (255 * gain * weight) / (1 + gain * weight);
      pixels[pixel] =
        (sums[at] * mean) | ((sums[at + 1] * mean) << 8) | ((sums[at + 2] * mean) << 16) | (alpha << 24);
    }
  }
}
