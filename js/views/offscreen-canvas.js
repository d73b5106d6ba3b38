/** A canvas for the views that draw with one. */

/**
 * Let `draw` work on a blank canvas the size of the scene, in CSS pixels, and return what it drew.
 * @param {import("../drawing/painter.js").Scene} scene
 * @param {(context: OffscreenCanvasRenderingContext2D) => void} draw
 */
export function drawn({ camera, ratio }, draw) {
  const [width, height] = [Math.round(camera.width * ratio), Math.round(camera.height * ratio)];
  const context = blank(width, height);
  context.scale(ratio, ratio);
  draw(context);
  return context.getImageData(0, 0, width, height);
}

/**
 * Pixels in a form that a canvas can scale.
 * @param {ImageData} image
 */
export function drawable(image) {
  const context = blank(image.width, image.height);
  context.putImageData(image, 0, 0);
  return context.canvas;
}

/** @param {number} width @param {number} height */
function blank(width, height) {
  // Kept off the graphics card, from which reading is slow.
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  return /** @type {OffscreenCanvasRenderingContext2D} */ (context);
}
