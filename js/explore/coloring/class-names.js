/** Each class's name, written on the map where the class is densest. */

import { zoomOf } from "../../ui/size.js";

/** @typedef {import("../../drawing/frames.js").Points} Points */
/** @typedef {import("../../drawing/colors.js").Coloring} Coloring */

/** The classes are located from about this many rows each. */
const SAMPLE = 400;
const STARTS = 12;
/** As a share of the map's size. */
const NEAR = 1 / 12;
/** More would not fit on any screen. */
const MOST_NAMES = 500;
const HEIGHT = 16;

/** @param {import("../../core/app.js").App} app */
export function classNames(app) {
  /** Largest class first. @type {{code: number, rows: number[]}[] | undefined} */
  let classes;
  /** @type {WeakMap<Points, [number, number][]>} */
  let places = new WeakMap();
  app.watch("coloring", () => {
    [classes, places] = [undefined, new WeakMap()];
  });
  app.watch("class_names", () => app.painter.redrawLayers());

  app.painter.layers.push((context, { points, camera }) => {
    const [coloring, isolated] = [app.get("coloring"), app.get("isolated")];
    if (!app.get("class_names") || !coloring?.labels) return;
    classes ??= sampled(coloring);
    const centres = places.get(points) ?? classes.map(({ rows }) => densest(points, rows));
    places.set(points, centres);

    const style = getComputedStyle(app.root);
    const [{ color, backgroundColor, fontFamily }, zoom] = [style, zoomOf(style)];
    Object.assign(context, {
      font: `600 ${12 * zoom}px ${fontFamily}`,
      textAlign: "center",
      textBaseline: "middle",
    });
    Object.assign(context, {
      fillStyle: color,
      strokeStyle: backgroundColor,
      lineWidth: 3.5,
      lineJoin: "round",
    });
    /** @type {{x: number, y: number, half: number}[]} */
    const taken = [];
    for (const [index, { code }] of classes.entries()) {
      const [centre, y] = camera.toScreen(...centres[index]);
      const inSight = centre >= 0 && centre <= camera.width && y >= 0 && y <= camera.height;
      if (!inSight || (isolated?.size && !isolated.has(code))) continue;
      const label = coloring.labels[code];
      const text = label.length > 30 ? `${label.slice(0, 29)}…` : label;
      const half = context.measureText(text).width / 2 + 3;
      const x = Math.min(Math.max(centre, half), camera.width - half);
      // A name that would cover a larger class's waits for the user to zoom in.
      if (taken.some((it) => Math.abs(it.y - y) < HEIGHT * zoom && Math.abs(it.x - x) < it.half + half))
        continue;
      taken.push({ x, y, half });
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    }
  });
}

/** @param {Coloring} coloring */
function sampled({ labels = [], counts = new Uint32Array(), codes }) {
  const largest = [...labels.keys()].filter((code) => counts[code]).sort((a, b) => counts[b] - counts[a]);
  const classes = largest.slice(0, MOST_NAMES).map((code) => ({ code, rows: /** @type {number[]} */ ([]) }));
  const byCode = new Map(classes.map(({ code, rows }) => [code, rows]));
  const seen = new Uint32Array(labels.length + 1);
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row];
    if (seen[code]++ % Math.ceil(counts[code] / SAMPLE) === 0) byCode.get(code)?.push(row);
  }
  return classes;
}

/**
 * Start at the most crowded of a few rows, and shift to the mean of the points near by. The plain mean of a
 * class that is split in two would lie where it has no point.
 * @param {Points} points
 * @param {number[]} rows
 * @returns {[number, number]}
 */
function densest({ x, y, bounds: { left, right, bottom, top } }, rows) {
  const reach = NEAR * Math.max(right - left, top - bottom);
  /** @param {number} cx @param {number} cy */
  const crowdAt = (cx, cy) => {
    let [sumX, sumY, count] = [0, 0, 0];
    for (const row of rows) {
      if ((x[row] - cx) ** 2 + (y[row] - cy) ** 2 > reach * reach) continue;
      sumX += x[row];
      sumY += y[row];
      count++;
    }
    return { x: sumX / count, y: sumY / count, count };
  };
  let crowd = rows
    .filter((_, index) => index % Math.ceil(rows.length / STARTS) === 0)
    .map((row) => crowdAt(x[row], y[row]))
    .reduce((most, other) => (other.count > most.count ? other : most));
  for (let round = 0; round < 3; round++) crowd = crowdAt(crowd.x, crowd.y);
  return [crowd.x, crowd.y];
}
