/**
 * The static picture that stands in for a widget (widget/notebook/static_preview.py). A view hides it, and the
 * page keeps it up to date where the kernel cannot: a host forgets its outputs' display ids when it reloads.
 */

import { listen, onAbort } from "../core/store.js";
import { element } from "../ui/dom.js";

/**
 * The trait `_static_preview`.
 * @typedef {{name?: string, data: Record<string, string>, metadata: object}} Preview
 */

/** Time (ms) enough for the kernel's own update to show. */
const GRACE = 3000;
const OUTDATED =
  "The picture that this notebook saves is of an earlier map. Display the widget again to renew it.";

/** @param {import("../core/app.js").App} app */
export function staticPreview(app) {
  if (app.get("still_name")) app.root.append(hiding(app.get("still_name")));
}

/** @param {string} name the class of the picture */
export function hiding(name) {
  return element("style", {}, `.${name}, .jp-OutputArea-child:has(> * > .${name}) { display: none; }`);
}

/**
 * Write each new picture into JupyterLab's model of the notebook, which is what it saves.
 * @param {any} model
 * @param {AbortSignal} signal
 */
export function renewPreview(model, signal) {
  function renew() {
    const { name, data, metadata } = /** @type {Preview} */ (model.get("_static_preview") ?? {});
    for (const { outputs } of (name && model.widget_manager.context?.model.cells) || []) {
      for (let at = 0; at < outputs?.length; at++) {
        const html = outputs.get(at).data["text/html"];
        const isOld = html !== data["text/html"] && String(html).startsWith(`<div class="${name}`);
        if (isOld) outputs.set(at, { output_type: "display_data", data, metadata });
      }
    }
  }
  listen(model, "change:_static_preview", renew, signal);
  renew();
}

/**
 * In other hosts a page cannot change an output, so it says when one has fallen behind.
 * @param {HTMLElement} el
 * @param {any} model
 * @param {AbortSignal} signal
 */
export function warnOfOldPreview(el, model, signal) {
  const notice = element("div", { class: "tsne-old-preview", role: "status" }, OUTDATED);
  let timer = 0;
  function check() {
    const { name, data } = /** @type {Preview} */ (model.get("_static_preview") ?? {});
    const pictures = [...document.querySelectorAll(`.${name} > img`)];
    const isCurrent = (/** @type {Element} */ picture) =>
      data["text/html"].includes(`"${picture.getAttribute("src")}"`);
    if (pictures.length && !pictures.some(isCurrent)) el.append(notice);
    else notice.remove();
  }
  function checkSoon() {
    clearTimeout(timer);
    timer = window.setTimeout(check, GRACE);
  }
  listen(model, "change:_static_preview", checkSoon, signal);
  onAbort(signal, () => clearTimeout(timer));
  checkSoon();
}
