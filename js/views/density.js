/** The Parzen density of the map, as shades from the background's colour to its opposite. */

import { packed } from "../core/colors.js";
import { parzen } from "./parzen.js";
import { imageKeeper } from "./raster.js";

const ON_LIGHT = ["#cfe8e4", "#86cbc6", "#46a3c0", "#2f72b0", "#2c438f", "#1a1a54"];
const ON_DARK = ["#1c2452", "#2a4a94", "#2f80b4", "#4db3bd", "#a0dcc4", "#f3fbdc"];

/** @param {import("../core/app.js").App} app */
export function density(app) {
  const keptImage = imageKeeper();
  app.painter.views.set("density", {
    label: "Density",
    caption: "Density of the map, which is not that of the data",
    paint(scene) {
      const { left, right, bottom, top } = scene.points.bounds;
      const bandwidth = 0.07 * Math.max(right - left, top - bottom) * scene.colors.length ** (-1 / 5);
      const grid = parzen(scene.points, scene.camera, bandwidth);
      return shade(grid, scene, shades(scene.dark ? ON_DARK : ON_LIGHT), keptImage(scene));
    },
  });
}

/** 256 colours through the stops, fading in from nothing. @param {string[]} stops */
function shades(stops) {
  const channels = new Uint8Array(Uint32Array.from(stops, (hex) => packed(hex)).buffer);
  const mixed = Uint8Array.from({ length: 4 * 256 }, (_, at) => {
    const [level, channel] = [(at >> 2) / 256, at & 3];
    if (channel === 3) return Math.min(255, 255 * 8 * level);
    const place = level * (stops.length - 1);
    const below = 4 * Math.floor(place) + channel;
    return channels[below] + (place % 1) * (channels[below + 4] - channels[below]);
  });
  return new Uint32Array(mixed.buffer);
}

/**
 * Interpolate the grid at every pixel.
 * @param {import("./parzen.js").Grid} grid
 * @param {import("../core/painter.js").Scene} scene
 * @param {Uint32Array} colors from no density to the highest
 * @param {ImageData} image
 */
function shade({ values, columns, left, top, spacing }, { camera, ratio }, colors, image) {
  const pixels = new Uint32Array(image.data.buffer);
  const gain = 255 / (values.reduce((most, value) => Math.max(most, value)) || 1);
  const step = 1 / (camera.scale * ratio * spacing);
  const first = (camera.left - left) / spacing + step / 2;
  const line = new Float32Array(columns);
  for (let row = 0, pixel = 0; row < image.height; row++) {
    const down = (top - camera.top) / spacing + (row + 0.5) * step;
    for (let column = 0, at = (down | 0) * columns; column < columns; column++, at++) {
      line[column] = gain * (values[at] + (down % 1) * (values[at + columns] - values[at]));
    }
    for (let column = 0; column < image.width; column++, pixel++) {
      const across = first + column * step;
      const node = across | 0;
      pixels[pixel] = colors[(line[node] + (across - node) * (line[node + 1] - line[node])) | 0];
    }
  }
  return image;
}
