/**
 * All the code that each widget carries. The rest is in one hidden widget (widget/comm/assets.py), so that a
 * kernel sends it, a notebook saves it and a page evaluates it only once.
 */

/**
 * @param {string} reference
 * @param {any} library the model of the hidden widget
 */
async function entryPoints(reference, library) {
  const page = /** @type {any} */ (globalThis);
  const key = Symbol.for(`tsnewidget.code.${reference}`);
  page[key] ??= import(URL.createObjectURL(new Blob([library.get("code")], { type: "text/javascript" })));
  return (await page[key]).default;
}

/**
 * anywidget gives this module two seconds to load. If a busy page takes longer, the views are drawn, but the
 * model refuses every message from then on. It is then given the plain handler of ipywidgets, and asks for
 * the values that it has missed.
 * @param {any} model that of ipywidgets, and not anywidget's stand-in for it
 */
async function hearAgainIfLate(model) {
  if (!model.comm?.on_msg) return; // as in marimo
  try {
    await model._handle_comm_msg({ content: { data: {} } });
  } catch {
    const plain = Object.getPrototypeOf(model.constructor).prototype._handle_comm_msg;
    model.comm.on_msg(plain.bind(model));
    model.comm.send({ method: "request_state" });
  }
}

export default {
  /**
   * Called also for a widget that has no view, as when its cell is out of sight. Nothing is awaited here, since
   * views wait for this call. Only JupyterLab and Notebook 7 have a `context`.
   * @param {{model: any, signal: AbortSignal}} widget
   */
  initialize(widget) {
    const [manager, reference] = [widget.model.widget_manager, widget.model.get("_library")];
    const modelOf = (/** @type {string} */ name) => manager.get_model(name.replace("anywidget:", ""));
    if (manager?.get_model) modelOf(widget.model.get("_reference")).then(hearAgainIfLate);
    if (!manager?.context) return;
    modelOf(reference).then(async (/** @type {any} */ library) =>
      (await entryPoints(reference, library)).initialize(widget),
    );
  },

  /** @param {{el: HTMLElement, model: any, host: any, signal: AbortSignal}} view */
  async render(view) {
    const reference = view.model.get("_library");
    try {
      return await (await entryPoints(reference, await view.host.getModel(reference))).render(view);
    } catch (error) {
      // Otherwise the static picture would stand there, and pass for the widget.
      view.el.textContent = `The widget could not be loaded (${error}). Reload the page, or run the cell again.`;
    }
  },
};
