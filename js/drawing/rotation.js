/** Turning a 3-D map by pointer and keys, and a tripod that shows which way it faces. */

import { element } from "../ui/dom.js";
import { axesOf } from "./frames.js";
import { Orbit } from "./orbit.js";
import { FIRST_TURN } from "./style.js";

/** @typedef {import("./painter.js").Scene} Scene */

const RADIANS_PER_PIXEL = 0.008;
const TRIPOD = 20;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {import("../core/app.js").App} app */
export function rotation(app) {
  const { components } = app.get("about");
  if (components < 3) return;
  const { painter } = app;
  const { camera } = painter;
  const orbit = new Orbit();
  orbit.turn(FIRST_TURN[0], FIRST_TURN[1]);
  painter.project(orbit.project);

  /** @param {number} dx @param {number} dy @param {number[]} pivot stays where it is on the screen */
  const turn = (dx, dy, pivot) => {
    const before = orbit.turned(pivot);
    orbit.turn(dx * RADIANS_PER_PIXEL, -dy * RADIANS_PER_PIXEL);
    const after = orbit.turned(pivot);
    camera.x += after[0] - before[0];
    camera.y += after[1] - before[1];
    painter.project(orbit.project);
  };
  app.pointer.tools.push(({ event }) => {
    if (event.ctrlKey || event.metaKey || !painter.scene) return;
    const pivot = meanInSight(painter.scene);
    return { move: (to, from) => turn(to.x - from.x, to.y - from.y, pivot) };
  });
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow || event.shiftKey || event.ctrlKey || event.metaKey || !painter.scene) return;
    event.preventDefault();
    turn(20 * arrow[0], 20 * arrow[1], meanInSight(painter.scene));
  };
  // Captured, to come before the arrows that pan.
  painter.overlay.addEventListener("keydown", press, { capture: true });

  const hint = components > 3 ? `First 3 of ${components} axes. Drag to rotate` : "Drag to rotate";
  app.stage.append(element("div", { class: "tsne-caption tsne-caption-right" }, hint));
  painter.layers.push((context) => {
    context.strokeStyle = context.fillStyle = getComputedStyle(app.root).color;
    tripod(context, orbit, camera.width - 2.5 * TRIPOD, camera.height - 2.5 * TRIPOD);
  });
}

/** What a zoomed-in viewer is looking at. @param {Scene} scene */
function meanInSight({ frame, points: { x, y }, camera }) {
  const { left, top } = camera;
  const [right, bottom] = camera.toMap(camera.width, camera.height);
  const sums = [0, 0, 0];
  const axes = axesOf(frame);
  let count = 0;
  for (let row = 0; row < x.length; row++) {
    if (x[row] < left || x[row] > right || y[row] < bottom || y[row] > top) continue;
    for (let axis = 0; axis < 3; axis++) sums[axis] += axes[axis][row];
    count++;
  }
  return sums.map((sum) => sum / (count || 1));
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Orbit} orbit
 * @param {number} x
 * @param {number} y
 */
function tripod(context, { basis: [right, top, front] }, x, y) {
  Object.assign(context, { font: "10px system-ui, sans-serif", textBaseline: "middle", textAlign: "center" });
  for (const [axis, name] of ["x", "y", "z"].entries()) {
    const [dx, dy] = [right[axis], -top[axis]];
    context.globalAlpha = 0.5 + 0.25 * front[axis];
    context.beginPath();
    context.moveTo(x, y);
    context.lineTo(x + TRIPOD * dx, y + TRIPOD * dy);
    context.stroke();
    context.fillText(name, x + 1.3 * TRIPOD * dx, y + 1.3 * TRIPOD * dy);
  }
}
