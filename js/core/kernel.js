/** Whether a widget has a kernel. Only Jupyter's own front ends tell; elsewhere a lost one looks busy. */

import { onAbort } from "./store.js";

const ENDINGS = ["restarting", "autorestarting", "terminating", "dead"];

/**
 * False for a widget restored from a saved notebook, whose controls would wait for ever.
 * @param {any} model
 */
export async function hasKernel(model) {
  const library = await model.widget_manager?.get_model(model.get("_library").replace("anywidget:", ""));
  return library?.comm_live !== false;
}

/**
 * A signal that aborts when the kernel restarts, dies or is shut down.
 * @param {any} model
 * @param {AbortSignal} signal ends the watch
 */
export function kernelEnding(model, signal) {
  const ending = new AbortController();
  const kernel = model.widget_manager?.kernel;
  const check = () => (kernel.isDisposed || ENDINGS.includes(kernel.status)) && ending.abort();
  for (const event of [kernel?.statusChanged, kernel?.disposed]) {
    event?.connect(check);
    onAbort(signal, () => event?.disconnect(check));
  }
  return ending.signal;
}
