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

export default {
  /**
   * Called also for a widget that has no view, as when its cell is out of sight. Only JupyterLab and
   * Notebook 7 have a `context`, and nothing is to be done without one.
   * @param {{model: any, signal: AbortSignal}} widget
   */
  initialize(widget) {
    const [manager, reference] = [widget.model.widget_manager, widget.model.get("_library")];
    if (!manager?.context) return;
    // Not awaited, since views wait for this call.
    manager
      .get_model(reference.replace("anywidget:", ""))
      .then(async (/** @type {any} */ library) => (await entryPoints(reference, library)).initialize(widget));
  },

  /** @param {{el: HTMLElement, model: any, host: any, signal: AbortSignal}} view */
  async render(view) {
    const reference = view.model.get("_library");
    return (await entryPoints(reference, await view.host.getModel(reference))).render(view);
  },
};
