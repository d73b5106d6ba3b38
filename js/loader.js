/**
 * All the code that each widget carries. The rest is in one hidden widget (widget/comm/assets.py), so that a
 * kernel sends it, a notebook saves it and a page evaluates it only once.
 */

export default {
  /** @param {{el: HTMLElement, model: any, host: any, signal: AbortSignal}} view */
  async render(view) {
    const reference = view.model.get("_library");
    const code = (await view.host.getModel(reference)).get("code");
    const page = /** @type {any} */ (globalThis);
    const key = Symbol.for(`tsnewidget.code.${reference}`);
    page[key] ??= import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
    return (await page[key]).default.render(view);
  },
};
