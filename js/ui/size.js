/** How large the widget is: its height, the handle that changes it, and the full screen. */

import { element, iconButton, setIcon } from "./dom.js";

/** @typedef {import("../core/app.js").App} App */

const ENTER = "M9.5 2.5h4v4M13.5 2.5L9.3 6.7M6.5 13.5h-4v-4M2.5 13.5l4.2-4.2";
const LEAVE = "M13.3 6.7h-4v-4M9.3 6.7l4.2-4.2M2.7 9.3h4v4M6.7 9.3l-4.2 4.2";
/** What an arrow key adds to the height (px). */
const STEP = 20;
/** On a full screen, all is enlarged until it has about the room that a notebook on a laptop gives (px). */
const ROOM = [880, 540];

/** @param {App} app */
export function size(app) {
  app.toolbar.append(fullScreenButton(app.root, app.signal));
  // A submap or a compared map fills the room that it is given.
  if (outermost(app.root) === app.root) resizable(app.root, app);
}

/**
 * Give `root` the `height` of this app, and a handle along its lower edge.
 * @param {HTMLElement} root
 * @param {App} app
 * @param {() => number} present the height to start from; a narrow widget's leaves out the column under its map
 */
export function resizable(root, app, present = () => Number.parseFloat(getComputedStyle(root).minHeight)) {
  const { low, high } = app.get("declarations").height;
  const allowed = (/** @type {number} */ height) => Math.round(Math.min(high, Math.max(low, height)));
  /** The height less the pointer's place, during a drag. @type {number | null} */
  let offset = null;
  const handle = element("div", {
    class: "tsne-handle",
    role: "separator",
    tabindex: 0,
    "aria-label": "Height",
    "aria-valuemin": low,
    "aria-valuemax": high,
    title: "Drag to resize. Double-click for the usual height.",
    onpointerdown({ button, pointerId, clientY }) {
      if (button) return;
      handle.setPointerCapture(pointerId);
      offset = present() - clientY;
    },
    onpointermove({ clientY }) {
      if (offset !== null && offset + clientY !== present()) app.set("height", allowed(offset + clientY));
    },
    onlostpointercapture() {
      offset = null;
    },
    ondblclick: () => app.set("height", null),
    onfocus: announce,
    onkeydown(/** @type {KeyboardEvent} */ event) {
      const step = { ArrowUp: -STEP, ArrowDown: STEP }[event.key];
      if (!step) return;
      event.preventDefault();
      app.set("height", allowed(present() + step));
      announce();
    },
  });
  function announce() {
    handle.ariaValueNow = String(present());
  }
  root.querySelector(":scope > .tsne-handle")?.remove();
  root.append(handle);
  app.watch("height", (height) => root.style.setProperty("--height", height ? `${height}px` : ""));
}

/**
 * It is hidden where the host allows no full screen.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export function fullScreenButton(root, signal) {
  // The widget's parent, since that outlasts a change of data.
  const host = () => outermost(root).parentElement;
  const isFull = () => Boolean(host()?.matches(":fullscreen"));
  const button = iconButton("Full screen", ENTER, () =>
    isFull() ? document.exitFullscreen() : host()?.requestFullscreen(),
  );
  button.classList.add("tsne-full-screen");
  button.hidden = !document.fullscreenEnabled;
  const show = () => {
    setIcon(button, isFull() ? "Leave the full screen" : "Full screen", isFull() ? LEAVE : ENTER);
    const zoom = Math.max(1, Math.floor(12 * Math.min(innerWidth / ROOM[0], innerHeight / ROOM[1])) / 12);
    host()?.style.setProperty("--zoom", isFull() ? String(zoom) : "");
  };
  document.addEventListener("fullscreenchange", show, { signal });
  addEventListener("resize", show, { signal });
  show();
  return button;
}

/** How many times larger text is to be written, which is more than 1 on a full screen. @param {CSSStyleDeclaration} style */
export function zoomOf(style) {
  return Number(style.getPropertyValue("--zoom")) || 1;
}

/** @param {Element} root @returns {Element} */
function outermost(root) {
  const outer = root.parentElement?.closest(".tsne");
  return outer ? outermost(outer) : root;
}
