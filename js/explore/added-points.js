/** The rows of `add_points`, as diamonds above any view. */

import { isDimmed } from "../drawing/colors.js";
import { ADDED_DIMMED, ADDED_RADIUS, ADDED_RIM, DIMMED } from "../drawing/style.js";
import { element, formatted, icon } from "../ui/dom.js";
import { drawable, drawn } from "../views/offscreen-canvas.js";
import { colorBar } from "./coloring/legend.js";
import { addedCount, addedPlaces } from "./picking.js";
import { combine } from "./selection/selection.js";

/**
 * @typedef {import("../drawing/painter.js").Scene} Scene
 * @typedef {object} Batch as widget/explore/added_points.py makes it
 * @property {Int32Array} anchors
 * @property {Float32Array} positions
 * @property {number} serial
 * @property {{palette: string[], codes: ArrayLike<number>, key: string[][], ends: string[] | null} | null} colors
 * @property {import("./hover/column-values.js").ColumnValues[]} cells
 *
 * @typedef {{x: number, y: number, batch: Batch, at: number, number: number}} Spot `number` counts all batches
 */

const DIAMOND = "M8 3l5 5-5 5-5-5z";
const MOST_LABELS = 8;

/** @param {import("../core/app.js").App} app */
export function addedPoints(app) {
  const key = app.stage.appendChild(element("div", { class: "tsne-added" }));
  /** Layers are redrawn at every hover, so the marks are kept. @type {{scene: Scene, spots: Spot[], marks: OffscreenCanvas} | undefined} */
  let kept;
  app.watch("added", () => {
    const count = addedCount(app);
    const entries = addedClasses(app).map(([label, color]) => {
      const mark = icon(DIAMOND);
      mark.style.color = color;
      return element("span", {}, mark, label);
    });
    const { palette = [], ends } =
      app.get("added").find((/** @type {Batch} */ { colors }) => colors?.ends)?.colors ?? {};
    if (ends) entries.push(colorBar({ colors: palette, ends }));
    const { rows } = app.get("about");
    const onclick = (/** @type {MouseEvent} */ keys) =>
      combine(app, new Uint8Array(rows + count).fill(1, rows), keys);
    const attributes = { class: "tsne-button tsne-text-button", title: "Select the added rows", onclick };
    const all = element("button", attributes, icon(DIAMOND), `${formatted(count)} added`);
    key.replaceChildren(...(count ? [all, ...entries] : []));
    app.painter.redraw();
  });
  /** @param {Scene} scene */
  function shownIn(scene) {
    if (kept?.scene === scene) return kept;
    const spots = spotsInSight(scene, app.get("added"));
    const lit = app.get("dimming") ? app.get("added_mask") : null;
    kept = { scene, spots, marks: drawable(drawn(scene, (canvas) => diamonds(canvas, spots, scene, lit))) };
    return kept;
  }
  app.painter.layers.unshift((context, scene) => {
    const { width, height } = scene.camera;
    if (app.get("added").length) context.drawImage(shownIn(scene).marks, 0, 0, width, height);
  });
  app.store.put("added_at", (/** @type {number} */ x, /** @type {number} */ y) => {
    const { scene } = app.painter;
    return scene && app.get("added").length ? nearest(shownIn(scene).spots, x, y) : null;
  });
}

/**
 * The first few of their classes that the map's legend lacks, each with its colour.
 * @param {import("../core/app.js").App} app
 */
export function addedClasses(app) {
  const entries = /** @type {Batch[]} */ (app.get("added")).flatMap(({ colors }) => colors?.key ?? []);
  return [...new Map(entries.map(([label, color]) => [label, color]))].slice(0, MOST_LABELS);
}

/**
 * The diamond under a pixel, if there is one.
 * @param {Spot[]} spots
 * @param {number} x
 * @param {number} y
 */
function nearest(spots, x, y) {
  let [best, least] = [/** @type {Spot | null} */ (null), ADDED_RIM[0] * radiusOf(spots) + 1];
  for (const spot of spots) {
    const distance = Math.abs(spot.x - x) + Math.abs(spot.y - y);
    if (distance <= least) [best, least] = [spot, distance];
  }
  return best;
}

/** The more there are, the smaller, so that they leave the map in sight. @param {Spot[]} spots */
function radiusOf(spots) {
  const [factor, power, least, most] = ADDED_RADIUS;
  return Math.max(least, Math.min(most, factor * spots.length ** power));
}

/**
 * In CSS pixels, and just one where several would coincide.
 * @param {Scene} scene
 * @param {Batch[]} batches
 */
function spotsInSight(scene, batches) {
  const [{ camera }, places] = [scene, addedPlaces(scene, batches)];
  const columns = Math.ceil(camera.width / 2);
  const taken = new Uint8Array(columns * Math.ceil(camera.height / 2));
  const spots = [];
  let number = -1;
  for (const batch of batches) {
    for (const at of batch.anchors.keys()) {
      number++;
      const [x, y] = camera.toScreen(places.x[number], places.y[number]);
      const cell = (y >> 1) * columns + (x >> 1);
      if (x < 0 || y < 0 || x >= camera.width || y >= camera.height || taken[cell]) continue;
      taken[cell] = 1;
      spots.push({ x, y, batch, at, number });
    }
  }
  return spots;
}

/**
 * One with a colour has a rim of ink, or it would vanish among its class. Each dims with its nearest row.
 * @param {OffscreenCanvasRenderingContext2D} context
 * @param {Spot[]} spots
 * @param {Scene} scene
 * @param {Uint8Array | null} lit those that are selected, if any are
 */
function diamonds(context, spots, { colors, dark }, lit) {
  const radius = radiusOf(spots);
  const [ink, paper] = dark ? ["#fff", "#111"] : ["#111", "#fff"];
  // Squares on a canvas turned by 45°, which are much quicker to fill than paths.
  context.transform(1, 1, -1, 1, 0, 0);
  for (const { x, y, batch, at, number } of spots) {
    const color = batch.colors?.palette[batch.colors.codes[at]];
    const isFaint = lit ? !lit[number] : isDimmed(colors[batch.anchors[at]]);
    context.globalAlpha = isFaint ? ADDED_DIMMED : 1;
    for (const side of radius > ADDED_RIM[1] || color ? [ADDED_RIM[0] * radius, radius] : [radius]) {
      context.fillStyle = isFaint ? DIMMED : side > radius ? (color ? ink : paper) : (color ?? ink);
      context.fillRect((x + y - side) / 2, (y - x - side) / 2, side, side);
    }
  }
}
