/** The entry points: anywidget calls `initialize` and `render`, an exported page `openPage`, and any other page `mount`. */

import { comparison } from "./compare/comparison.js";
import { App } from "./core/app.js";
import { mountDataVersions } from "./core/data-version.js";
import { hasKernel, kernelEnding } from "./core/kernel.js";
import { Store } from "./core/store.js";
import { loadBokeh } from "./drawing/plot.js";
import { PARTS } from "./parts.js";
import { modelOf, readPage } from "./share/page.js";
import { renewPreview, warnOfOldPreview } from "./share/static-preview.js";

const NEVER = new AbortController().signal;

/**
 * Draw one widget in `el`. Any number can share a page.
 * @param {HTMLElement} el
 * @param {object} options
 * @param {import("./core/store.js").Model} options.model the shared traits; without `send`, there is no kernel
 * @param {ArrayBufferView<ArrayBuffer>} options.bokeh BokehJS, gzipped
 * @param {AbortSignal} [options.signal] takes the widget down
 * @param {AbortSignal} [options.kernel] aborts when the kernel goes
 * @param {any} [options.host] anywidget's, through which other widgets are reached
 */
export async function mount(el, { model, bokeh, signal = NEVER, kernel = NEVER, host }) {
  const app = Object.assign(new App(el, model, signal), { host });
  app.store.put("bokeh", loadBokeh(bokeh));
  for (const part of PARTS) part(app);
  kernel.addEventListener("abort", () => app.store.put("kernel_gone", true), { signal });
  await app.open(await app.get("bokeh"));
  return app;
}

/** @param {Document} page */
export async function openPage(page) {
  const { el, bokeh, content } = await readPage(page);
  if (!content.panes) return mount(el, { model: modelOf(content), bokeh });
  const store = new Store(modelOf(content.comparison), NEVER);
  for (const [at, slot] of comparison(el, store, NEVER).entries()) {
    mount(slot.el, { model: modelOf({ ...content.common, ...content.panes[at] }), bokeh }).then(slot.join);
  }
}

export default {
  /** @param {{model: any, signal: AbortSignal}} widget */
  initialize({ model, signal }) {
    renewPreview(model, signal);
  },

  /** @param {{el: HTMLElement, model: any, host: any, signal: AbortSignal}} view */
  async render({ el, model, host, signal }) {
    el.classList.add("tsne-host");
    const bokeh = (await host.getModel(model.get("_library"))).get("script");
    /** @type {string[] | undefined} */
    const panes = model.get("_references");
    const models = panes ? await Promise.all(panes.map((pane) => host.getModel(pane))) : [model];
    const [live, kernel] = [await hasKernel(model), kernelEnding(model, signal)];
    if (live && !model.widget_manager?.context) warnOfOldPreview(el, model, signal);
    const slots = panes ? comparison(el, new Store(model, signal), signal) : [{ el, join: undefined }];
    // Not awaited: the host attaches `el` only once this returns, and Bokeh needs its size.
    for (const [at, { el, join }] of slots.entries()) {
      mountDataVersions(el, models[at], signal, (model, signal) =>
        mount(el, { model: live ? model : { get: model.get }, bokeh, signal, kernel, host }).then(join),
      );
    }
  },
};
