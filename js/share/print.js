/** The picture on the screen, painted again at print resolution, with its key beneath. */

import { Plot } from "../drawing/plot.js";
import { element } from "../ui/dom.js";
import { printKey } from "./key.js";

const [DPI, INCHES] = [300, 8];
/** The key of a wider map (px) grows with it, so that its text prints at 8 points or more. */
const KEY_WIDTH = 780;
const INCHES_PER_METRE = 1 / 0.0254;
/** The signature and the IHDR chunk, which come first in every PNG. */
const HEADER_BYTES = 33;

/**
 * A PNG whose longer side, without the key, prints at eight inches.
 * @param {import("../core/app.js").App} app
 */
export async function printed(app) {
  const { painter } = app;
  if (!painter.scene) throw new Error("There is no map yet.");
  const { width, height } = painter.figure.getBoundingClientRect();
  const ratio = (DPI * INCHES) / Math.max(width, height);

  // A second figure, out of sight, since a running map repaints the first.
  const offscreen = element("div");
  const size = { width: `${width}px`, height: `${height}px` };
  Object.assign(offscreen.style, { position: "absolute", top: 0, visibility: "hidden", ...size });
  app.stage.append(offscreen);
  const plot = await Plot.embed(await app.get("bokeh"), app.get("figure"), offscreen, () => {});
  try {
    const scene = { ...painter.scene, ratio, isHurried: false };
    const view = painter.views.get(app.get("view"));
    if (view) plot.show(view.paint(scene), scene.camera);
    const above = blank(scene.camera.width, scene.camera.height, ratio);
    for (const layer of painter.layers) {
      above.save();
      layer(above, scene);
      above.restore();
    }
    const keyScale = Math.max(1, width / KEY_WIDTH);
    const key = printKey(app, scene, width / keyScale);
    const fullHeight = height + keyScale * key.height;
    await new Promise((taken) => setTimeout(taken)); // Bokeh takes in new data asynchronously

    const sheet = blank(width, fullHeight, ratio);
    sheet.fillStyle = getComputedStyle(app.root).backgroundColor;
    sheet.fillRect(0, 0, width + 1, fullHeight + 1);
    const drawn = atRatio(ratio, () => plot.canvas());
    saturateLike(painter.figure, drawn);
    sheet.drawImage(drawn, 0, 0, width, height);
    sheet.drawImage(above.canvas, plot.frame.left, plot.frame.top, plot.frame.width, plot.frame.height);
    sheet.translate(0, height);
    sheet.scale(keyScale, keyScale);
    key.draw(sheet);
    return await png(sheet.canvas, DPI);
  } finally {
    plot.remove();
    offscreen.remove();
    painter.redraw();
  }
}

/**
 * Do to a canvas what CSS's `saturate()` does to an element. Safari's canvas has no `filter`.
 * @param {Element} model
 * @param {HTMLCanvasElement} canvas
 */
function saturateLike(model, canvas) {
  const found = /saturate\((.+?)\)/.exec(getComputedStyle(model).filter);
  if (!found) return;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const image = context.getImageData(0, 0, canvas.width, canvas.height);
  const [{ data }, amount] = [image, Number(found[1])];
  for (let at = 0; at < data.length; at += 4) {
    const grey = 0.213 * data[at] + 0.715 * data[at + 1] + 0.072 * data[at + 2];
    for (let channel = at; channel < at + 3; channel++)
      data[channel] = grey + amount * (data[channel] - grey);
  }
  context.putImageData(image, 0, 0);
}

/**
 * A canvas to draw on in CSS pixels.
 * @param {number} width
 * @param {number} height
 * @param {number} ratio
 */
function blank(width, height, ratio) {
  const canvas = element("canvas", { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(ratio, ratio);
  return context;
}

/**
 * Bokeh exports only at the screen's pixel ratio, so for the length of one call the screen has another.
 * @param {number} ratio
 * @param {() => HTMLCanvasElement} paint
 */
function atRatio(ratio, paint) {
  const real = /** @type {PropertyDescriptor} */ (
    Object.getOwnPropertyDescriptor(window, "devicePixelRatio")
  );
  Object.defineProperty(window, "devicePixelRatio", { value: ratio, configurable: true });
  try {
    return paint();
  } finally {
    Object.defineProperty(window, "devicePixelRatio", real);
  }
}

/**
 * A PNG file that states its resolution, which a browser's own does not.
 * @param {HTMLCanvasElement} canvas
 * @param {number} dpi
 */
async function png(canvas, dpi) {
  /** @type {Blob | null} */
  const plain = await new Promise((resolve) => canvas.toBlob(resolve));
  if (!plain) throw new Error("The browser could not make so large a picture.");
  // Length, name, pixels per unit on each axis, the unit, and a checksum of all but the length.
  const chunk = new Uint8Array(21);
  const fields = new DataView(chunk.buffer);
  fields.setUint32(0, 9);
  chunk.set(new TextEncoder().encode("pHYs"), 4);
  for (const at of [8, 12]) fields.setUint32(at, Math.round(dpi * INCHES_PER_METRE));
  chunk[16] = 1;
  fields.setUint32(17, crc32(chunk.subarray(4, 17)));
  return new Blob([plain.slice(0, HEADER_BYTES), chunk, plain.slice(HEADER_BYTES)], { type: "image/png" });
}

/** @param {Uint8Array} bytes */
function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}
