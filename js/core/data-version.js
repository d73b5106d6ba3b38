/** When Python puts other data in a widget, its view is mounted anew, so that no part need forget the old. */

import { listen } from "./store.js";

/**
 * @typedef {import("./store.js").Model} Model
 * @typedef {import("./app.js").App} App
 */

const CONTROLS = "button, input, select, summary, [tabindex]";

/**
 * Mount a view for each version of the data. The old one stays in sight until the new one is drawn.
 * @param {HTMLElement} el where they are mounted
 * @param {Model} model
 * @param {AbortSignal} signal
 * @param {(model: Model, signal: AbortSignal) => Promise<App>} mount
 */
export function mountDataVersions(el, model, signal, mount) {
  el.classList.add("tsne-data-versions");
  /** @type {{version: number, ending: AbortController, app?: App}[]} */
  const mounted = [];

  async function follow() {
    const version = model.get("_edition");
    if (version < 0 || version === mounted.at(-1)?.version) return;
    /** @type {(typeof mounted)[number]} */
    const entry = { version, ending: new AbortController() };
    mounted.push(entry);
    const app = await mount(during(version, model), AbortSignal.any([signal, entry.ending.signal]));
    entry.app = app;
    const takeOver = () => {
      const older = mounted.splice(0, mounted.indexOf(entry));
      const restore = older[0]?.app && placeIn(older[0].app.root);
      for (const { ending } of older) ending.abort();
      restore?.(app.root);
    };
    app.watch("scene", takeOver);
    app.watch("state", ({ error }) => error && takeOver());
  }

  listen(model, "change:_edition", follow, signal);
  follow();
}

/**
 * The model as the view of one version sees it: silent once that is over.
 * @param {number} version
 * @param {Model} model
 * @returns {Model}
 */
function during(version, model) {
  const guarded = new Map();
  return {
    get: (name) => model.get(name),
    send: (...message) => model.send?.(...message),
    on(event, listener) {
      guarded.set(listener, (/** @type {any[]} */ ...details) => {
        if (model.get("_edition") === version) listener(...details);
      });
      model.on?.(event, guarded.get(listener));
    },
    off: (event, listener) => model.off?.(event, guarded.get(listener)),
  };
}

/**
 * Note the tab, the open panels and the focus, and return what gives them to another view.
 * @param {HTMLElement} old
 */
function placeIn(old) {
  const nameOf = (/** @type {Element | null} */ node) => node?.ariaLabel ?? node?.textContent;
  const open = [...old.querySelectorAll("[open] > summary")].map(nameOf);
  const tab = nameOf(old.querySelector('[role="tab"][aria-selected="true"]'));
  const focused = nameOf(old.querySelector(":focus"));
  return (/** @type {HTMLElement} */ root) => {
    for (const summary of root.querySelectorAll("summary")) {
      summary.parentElement?.toggleAttribute("open", open.includes(nameOf(summary)));
    }
    /** @param {string | null | undefined} name */
    const control = (name) =>
      /** @type {HTMLElement} */ ([...root.querySelectorAll(CONTROLS)].find((node) => nameOf(node) === name));
    control(tab)?.click();
    control(focused)?.focus({ preventScroll: true });
  };
}
