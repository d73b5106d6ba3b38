/** Pan and zoom, by pointer, wheel, buttons and keys. */

import { element, formatted, iconButton } from "../ui/dom.js";

const ZOOM_IN = "M8 3.5v9M3.5 8h9";
const ZOOM_OUT = "M3.5 8h9";
const WHOLE = "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10M8 7a1 1 0 1 0 0 2 1 1 0 0 0 0-2";

/** @param {import("../core/app.js").App} app */
export function navigation(app) {
  const { painter } = app;
  const { camera, overlay } = painter;
  /** @param {number} dx @param {number} dy */
  const pan = (dx, dy) => {
    camera.pan(dx, dy);
    painter.redraw();
  };
  /** @type {typeof camera.zoom} */
  const zoom = (factor, x, y) => {
    camera.zoom(factor, x, y);
    painter.redraw();
  };
  const follow = () => {
    camera.showWhole();
    painter.redraw();
  };

  // A restart makes another map, in which the place zoomed to means nothing.
  let reached = 0;
  app.watch("frame", ({ iteration }) => {
    if (iteration < reached) follow();
    reached = iteration;
  });

  // Any other tool is asked first.
  app.pointer.tools.unshift(() => ({ move: (to, from) => pan(to.x - from.x, to.y - from.y) }));
  overlay.addEventListener("dblclick", follow);
  overlay.addEventListener("wheel", (event) => {
    // The wheel scrolls the notebook until the map is clicked. A pinch arrives as Ctrl and the wheel.
    if (!event.ctrlKey && !overlay.matches(":focus")) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    zoom(Math.exp(-Math.max(-150, Math.min(150, pixels)) / 400), event.offsetX, event.offsetY);
  });

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => pan(40, 0),
    ArrowRight: () => pan(-40, 0),
    ArrowUp: () => pan(0, 40),
    ArrowDown: () => pan(0, -40),
    "+": () => zoom(1.5),
    "=": () => zoom(1.5),
    "-": () => zoom(1 / 1.5),
    0: follow,
  };
  overlay.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || !(event.key in keys)) return;
    event.preventDefault();
    keys[event.key]();
  });
  const { rows, components } = app.get("about");
  const arrows = components < 3 ? "Arrow keys pan" : "Arrow keys rotate, or pan with Shift";
  overlay.ariaLabel = `Map of ${formatted(rows)} points. ${arrows}; plus and minus zoom; 0 shows it all.`;

  const whole = iconButton("Show the whole map", WHOLE, follow);
  app.watch("scene", () => whole.classList.toggle("tsne-link", !camera.following));
  const buttons = [
    iconButton("Zoom in", ZOOM_IN, keys["+"]),
    iconButton("Zoom out", ZOOM_OUT, keys["-"]),
    whole,
  ];
  app.stage.append(element("div", { class: "tsne-zoom" }, ...buttons));
}
