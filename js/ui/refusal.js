/** Why a value or an order was refused, in a bubble at its control, until the user or the value moves on. */

import { onAbort } from "../core/store.js";
import { element } from "./dom.js";

/** @typedef {{message: string, name?: string}} Refusal `name` is that of the attribute refused */

const GAP = 4;

/** @param {import("../core/app.js").App} app */
export function refusal(app) {
  const { root, store } = app;
  const bubble = element("div", { class: "tsne-refusal", role: "alert", hidden: true });
  /** @type {Element | null} */
  let lastUsed = null;
  /** @type {Element} */
  let control = app.toolbar;

  /** @param {Event} event */
  const moveOn = ({ target }) => {
    const used = target instanceof Element ? target.closest("button, input, select") : null;
    // A comparison keeps some of a map's controls outside it.
    lastUsed = used?.closest(".tsne")?.contains(root) ? used : null;
    store.put("refusal", null);
  };
  const early = { capture: true, signal: app.signal };
  for (const type of ["pointerdown", "keydown"]) window.addEventListener(type, moveOn, early);
  // The side panel scrolls under it.
  root.addEventListener("scroll", () => bubble.hidden || place(), early);
  onAbort(app.signal, () => bubble.remove());

  app.watch("refusal", (/** @type {Refusal | null} */ refused) => {
    bubble.hidden = !refused;
    if (!refused) return;
    bubble.textContent = ofControls(refused.message, root);
    const candidates = [...root.querySelectorAll(`[data-name="${refused.name}"]`), lastUsed];
    control = candidates.find((node) => node?.checkVisibility()) ?? app.toolbar;
    control.closest(".tsne")?.append(bubble);
    place();
  });

  /** Under the control, or over it where the widget or the window ends. */
  function place() {
    const whole = (bubble.parentElement ?? root).getBoundingClientRect();
    const { top, bottom, right } = control.getBoundingClientRect();
    const { offsetWidth, offsetHeight } = bubble;
    const fitsBelow = bottom + GAP + offsetHeight < Math.min(whole.bottom, innerHeight - 24);
    bubble.style.left = `${Math.max(GAP, right - whole.left - offsetWidth)}px`;
    bubble.style.top = `${Math.max(0, (fitsBelow ? bottom + GAP : top - GAP - offsetHeight) - whole.top)}px`;
  }
}

/**
 * Python's refusals are written for a call. Here a keyword is its control, and nothing can be left out.
 * @param {string} message
 * @param {Element} root
 */
function ofControls(message, root) {
  return message
    .replace(/\b(\w+)=(?:'(\w+)'|([\w.,+-]*\w))/g, (whole, name, word, number) => {
      const field = root.querySelector(`[data-name="${name}"]`);
      const value = field?.querySelector(`option[value="${word}"]`)?.textContent ?? word ?? number;
      return field ? `${field.firstChild?.textContent} ${word ? `“${value}”` : `of ${value}`}` : whole;
    })
    .replace(/,? or leave it out| Leave [^.]+ out[^.]*\./g, "")
    .replace(/\bX\b(?= has)/g, "the data")
    .replace(/\bn_components=(\d+)/g, "A map of $1 dimensions")
    .replace(/\btheta\b/g, "θ");
}
