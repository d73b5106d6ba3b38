/** What stands out on the map: the hovered point, the pin with its neighbours, and a few rows among many. */

import { isDimmed } from "../../drawing/colors.js";
import { PLAIN } from "../../drawing/style.js";
import { element } from "../../ui/dom.js";
import { spotOf } from "../picking.js";

/** So few rows that are not dimmed would be lost among so many that are. */
const [FEW, MANY] = [500, 10_000];

/** @param {import("../../core/app.js").App} app */
export function marks(app) {
  const { painter } = app;

  // An element, so that moving the pointer repaints nothing.
  const ring = app.stage.appendChild(element("div", { class: "tsne-ring", hidden: true }));
  for (const name of ["hovered", "scene"]) {
    app.watch(name, () => {
      const [row, { scene, overlay }] = [app.get("hovered"), painter];
      ring.hidden = row === null || !scene;
      if (!scene || ring.hidden) return;
      const [x, y] = spotOf(scene, row);
      ring.style.translate = `${overlay.offsetLeft + x}px ${overlay.offsetTop + y}px`;
    });
  }

  /** @type {WeakMap<Uint32Array, number[]>} */
  const few = new WeakMap();
  for (const name of ["pinned", "pinned_neighbors", "explain"]) app.watch(name, () => painter.redrawLayers());
  painter.layers.push((context, scene) => {
    const [pinned, coloring] = [app.get("pinned"), app.get("coloring")];
    context.strokeStyle = getComputedStyle(app.root).color;
    /** @param {number} row @param {number} radius @param {number} rim */
    const dot = (row, radius, rim) => {
      context.beginPath();
      context.arc(...spotOf(scene, row), radius, 0, 2 * Math.PI);
      Object.assign(context, { fillStyle: coloring?.palette[coloring.codes[row]] ?? PLAIN, lineWidth: rim });
      context.fill();
      context.stroke();
    };

    if (!few.has(scene.colors)) few.set(scene.colors, fewAmongMany(scene.colors));
    if (app.get("view") !== "images") for (const row of few.get(scene.colors) ?? []) dot(row, 3, 0.5);

    if (pinned === null) return;
    // The overlay that explains the forces draws the neighbours its own way.
    const neighbors = (!app.get("explain")?.length && app.get("pinned_neighbors")) || [];
    context.beginPath();
    for (const row of neighbors) {
      context.moveTo(...spotOf(scene, pinned));
      context.lineTo(...spotOf(scene, row));
    }
    context.lineWidth = 0.75;
    context.stroke();
    for (const row of neighbors) dot(row, 4.5, 1.25);
    dot(pinned, 7, 2);
  });
}

/** @param {Uint32Array} colors */
function fewAmongMany(colors) {
  const rows = [];
  for (let row = 0; colors.length >= MANY && row < colors.length; row++) {
    if (!isDimmed(colors[row]) && rows.push(row) > FEW) return [];
  }
  return rows;
}
