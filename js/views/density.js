/** The Parzen density of the map: of all points alike, or in the colours of their classes. */

import { css, isDimmed, packed } from "../drawing/colors.js";
import {
  BANDWIDTH,
  CLASS_DENSITY_CAPTION,
  DENSITY_CAPTION,
  DENSITY_REACH,
  VIOLIN_TONES,
} from "../drawing/style.js";
import { taken } from "../drawing/tiling.js";
import { colorBar } from "../explore/coloring/legend.js";
import { element, formatted } from "../ui/dom.js";
import { menu, roundStops, slider } from "../ui/fields.js";
import { drawn } from "./offscreen-canvas.js";
import { parzen } from "./parzen.js";
import { backdrop, highest, ramp, shade, tint } from "./shading.js";

/**
 * @typedef {import("../drawing/painter.js").Scene} Scene
 * @typedef {{tone: import("./shading.js").Tone, code?: number, blended?: boolean}} Style
 */

const MOST_CLASSES = 1000;
const NEUTRAL = packed("#808080");

/** @param {import("../core/app.js").App} app */
export function density(app) {
  const bandwidth = slider(app, "bandwidth", { label: "Bandwidth ×", stops: roundStops(0.2, 10) });
  const key = element("div", { class: "tsne-density-key" });
  const classes = classMenu(app);

  /** @param {Scene} scene @param {Style} style */
  function paint(scene, { tone: fullTone, code, blended }) {
    const { codes, palette } = app.get("coloring") ?? {};
    const chosen = chosenRows(scene, code === undefined ? undefined : codes, code);
    const sigma = app.get("bandwidth") * automaticBandwidth(scene);
    const grid = gridOf(scene, sigma, chosen, blended);
    const color = code === undefined ? NEUTRAL : packed(palette[code]);
    const violin = scene.frame.low.length === 1 ? scene.points.bounds.top : undefined;
    const [low, high] = violin ? VIOLIN_TONES : [0, 1];
    /** @type {typeof fullTone} */
    const tone = (level, own) => fullTone(low + (high - low) * level, own);
    const shades = Array.from({ length: 17 }, (_, step) => css(tone(step / 16, color)));
    const unit = `points per unit${violin ? "" : "²"}${chosen ? ` (of ${formatted(chosen.length)})` : ""}`;
    const most = highest(grid);
    const none = chosen?.length === 0 ? "No point of this class is highlighted" : "No points in sight";
    const words = most ? `${unit}, σ = ${formatted(sigma, 2)}` : none;
    const scale = most ? { colors: shades, ends: ["0", formatted(most)] } : undefined;
    key.replaceChildren(scale ? colorBar(scale) : "", element("span", {}, words));
    app.store.put("density", { grid, sigma, rows: chosen, scale, words });

    return drawn(scene, (context) => {
      if (chosen) shade(context, scene.camera, gridOf(scene, sigma), { tone: backdrop, violin });
      shade(context, scene.camera, grid, { tone, color, violin });
    });
  }

  app.painter.views.set("density", {
    label: "Density",
    options: [bandwidth],
    scale: key,
    caption: DENSITY_CAPTION,
    key: () => app.get("density"),
    paint: (scene) => paint(scene, { tone: ramp(scene.dark) }),
  });
  app.painter.views.set("class_density", {
    label: "Classes",
    caption: CLASS_DENSITY_CAPTION,
    colored: true,
    offered: () => Boolean(app.get("coloring")?.labels),
    options: [classes, bandwidth],
    scale: key,
    key: () => app.get("density"),
    paint(scene) {
      const isolated = app.get("isolated");
      const code = isolated.size === 1 ? [...isolated][0] : chosenClass(app);
      return paint(scene, { tone: tint(scene.dark), ...(code < 0 ? { blended: true } : { code }) });
    },
  });
  for (const name of ["bandwidth", "density_class"]) app.watch(name, () => app.painter.redraw());

  // The menu and the legend both choose classes. Where they share none, the later choice stands.
  const disagree = () => {
    const [code, isolated] = [chosenClass(app), app.get("isolated")];
    return code >= 0 && isolated?.size > 0 && !isolated.has(code);
  };
  app.watch("isolated", () => disagree() && app.set("density_class", null));
  app.watch("density_class", () => disagree() && app.store.put("isolated", new Set()));
}

/** Its place among the labels, or −1 for all classes. @param {import("../core/app.js").App} app */
function chosenClass(app) {
  return app.get("coloring")?.labels?.indexOf(app.get("density_class")) ?? -1;
}

/** @param {import("../core/app.js").App} app */
function classMenu(app) {
  const box = element("div");
  let listed = "";
  app.watch("coloring", (coloring) => {
    /** @type {string[]} */
    const labels = coloring?.labels?.slice(0, MOST_CLASSES) ?? [];
    if (listed === JSON.stringify(labels)) return;
    listed = JSON.stringify(labels);
    /** @type {[string | null, string][]} */
    const choices = [[null, "All, blended"]];
    for (const label of labels) choices.push([label, label]);
    box.replaceChildren(menu(app, "density_class", { label: "Class", choices }));
  });
  return box;
}

/**
 * It follows the map's size, which grows a millionfold in a run.
 * @param {Scene} scene
 */
function automaticBandwidth({ points: { x, bounds } }) {
  return (
    BANDWIDTH * (Math.max(bounds.right - bounds.left, bounds.top - bounds.bottom) || 1) * x.length ** (-1 / 5)
  );
}

/**
 * The rows that are not dimmed and, given `codes`, of one class; undefined if that is all of them.
 * @param {Scene} scene
 * @param {ArrayLike<number>} [codes]
 * @param {number} [code]
 */
function chosenRows({ colors }, codes, code) {
  const isChosen = (/** @type {number} */ row) => !isDimmed(colors[row]) && (!codes || codes[row] === code);
  let count = 0;
  while (count < colors.length && isChosen(count)) count++;
  if (count === colors.length) return;
  const rows = new Uint32Array(colors.length);
  count = 0;
  for (let row = 0; row < colors.length; row++) if (isChosen(row)) rows[count++] = row;
  return rows.subarray(0, count);
}

/**
 * The density over the part of the map that is in sight.
 * @param {Scene} scene
 * @param {number} sigma
 * @param {Uint32Array} [rows] all, by default
 */
function gridOf({ frame, points, colors, cloud, camera }, sigma, rows, blended = false) {
  const { bounds } = points;
  const flat = frame.low.length === 1;
  const [right, bottom] = camera.toMap(camera.width, camera.height);
  const [across, up] = [
    [camera.left, right].map((x) => clamped(x, bounds.left, bounds.right, DENSITY_REACH * sigma)),
    [bottom, camera.top].map((y) =>
      flat ? 0 : clamped(y, bounds.bottom, bounds.top, DENSITY_REACH * sigma),
    ),
  ];
  const some = rows
    ? { x: taken(points.x, rows), y: taken(points.y, rows), colors: taken(colors, rows) }
    : cloud;
  const sample = { x: some.x, y: flat ? undefined : some.y, colors: blended ? some.colors : undefined };
  const area = { left: across[0], right: across[1], bottom: up[0], top: up[1] };
  return parzen(sample, area, sigma, 1 / camera.scale);
}

/** @type {(value: number, low: number, high: number, slack: number) => number} */
const clamped = (value, low, high, slack) => Math.min(high + slack, Math.max(low - slack, value));
