/** The entry point: anywidget calls `render`, and a page with no kernel calls `mount`. */

import { App } from "./core/app.js";
import { mountEditions } from "./core/editions.js";
import { loadBokeh } from "./core/plot.js";
import { FEATURES } from "./features.js";

/**
 * Draw one widget in `el`. Any number can share a page.
 * @param {HTMLElement} el
 * @param {object} options
 * @param {import("./core/store.js").Model} options.model the shared traits; without `send`, there is no kernel
 * @param {ArrayBufferView<ArrayBuffer>} options.bokeh BokehJS, gzipped
 * @param {AbortSignal} [options.signal] takes the widget down
 */
export async function mount(el, { model, bokeh, signal = new AbortController().signal }) {
  const app = new App(el, model, signal);
  for (const feature of FEATURES) feature(app);
  await app.open(await loadBokeh(bokeh));
  return app;
}

export default {
  /** @param {{el: HTMLElement, model: any, host: any, signal: AbortSignal}} view */
  async render({ el, model, host, signal }) {
    const library = await host.getModel(model.get("_library"));
    // Not awaited: the host attaches `el` only once this returns, and Bokeh needs its size.
    const bokeh = library.get("script");
    mountEditions(el, model, signal, (model, signal) => mount(el, { model, bokeh, signal }));
  },
};
