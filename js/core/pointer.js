/** Turns pointer events on the map into drags, clicks and hovers, in CSS pixels from its top left corner. */

/**
 * @typedef {{x: number, y: number, event: PointerEvent}} Spot
 * @typedef {{move: (to: Spot, from: Spot) => void, end?: (at: Spot) => void}} Drag
 * @typedef {(start: Spot) => Drag | undefined} Tool takes a drag that starts at a spot, or declines it
 */

/** A press that moves less than this (px) is a click. */
const SLACK = 3;

export class Pointer {
  /** The last one added is asked first. @type {Tool[]} */
  tools = [];
  /** Asked before any tool: they take a drag only when the user has called for them. @type {Tool[]} */
  selectors = [];
  /** @type {((at: Spot) => void)[]} */
  clicks = [];
  /** They hear null when the pointer leaves or starts to drag. @type {((at: Spot | null) => void)[]} */
  hovers = [];

  /** @param {HTMLElement} surface */
  constructor(surface) {
    /** @type {{last: Spot, moved: boolean, drag?: Drag} | undefined} */
    let press;
    const spot = (/** @type {PointerEvent} */ event) => ({ x: event.offsetX, y: event.offsetY, event });
    const hover = (/** @type {Spot | null} */ at) => {
      for (const listener of this.hovers) listener(at);
    };

    surface.addEventListener("pointerdown", (event) => {
      if (event.button || !event.isPrimary) return;
      surface.setPointerCapture(event.pointerId);
      press = { last: spot(event), moved: false };
    });
    // The notebook would take a shift-press as extending its selection of cells.
    surface.addEventListener("mousedown", (event) => {
      if (!event.shiftKey) return;
      event.stopPropagation();
      event.preventDefault();
      surface.focus({ preventScroll: true });
    });
    surface.addEventListener("pointermove", (event) => {
      if (!event.isPrimary) return;
      const at = spot(event);
      if (!press) return hover(at);
      if (!press.moved) {
        if (Math.hypot(at.x - press.last.x, at.y - press.last.y) < SLACK) return;
        press.moved = true;
        hover(null);
        for (const tool of [...this.selectors, ...this.tools.toReversed()]) press.drag ??= tool(press.last);
      }
      press.drag?.move(at, press.last);
      press.last = at;
    });
    surface.addEventListener("pointerup", (event) => {
      if (!event.isPrimary) return;
      if (press?.moved) press.drag?.end?.(spot(event));
      else if (press) for (const listener of this.clicks) listener(spot(event));
      press = undefined;
    });
    surface.addEventListener("pointercancel", () => {
      press?.drag?.end?.(press.last);
      press = undefined;
    });
    surface.addEventListener("pointerleave", () => hover(null));
  }
}
