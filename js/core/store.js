/** The values that a view shows, by name: Python's shared traits, the run's state, and the view's own. */

import { unpack } from "./packets.js";

/**
 * The part of anywidget's model that is used. A page with no kernel gives only `get`.
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(event: string, listener: (...details: any[]) => void) => void} [on]
 * @property {(event: string, listener: (...details: any[]) => void) => void} [off]
 * @property {(content: any, callbacks: undefined, buffers: ArrayBuffer[]) => void} [send]
 */

/**
 * Call `cleanUp` when `signal` aborts, or at once if it has: a view may go away while it is still being made.
 * @param {AbortSignal} signal
 * @param {() => void} cleanUp
 */
export function onAbort(signal, cleanUp) {
  if (signal.aborted) cleanUp();
  else signal.addEventListener("abort", cleanUp);
}

/**
 * Listen to a model until `signal` aborts.
 * @param {Model} model
 * @param {string} event
 * @param {(...details: any[]) => void} listener
 * @param {AbortSignal} signal
 */
export function listen(model, event, listener, signal) {
  model.on?.(event, listener);
  onAbort(signal, () => model.off?.(event, listener));
}

export class Store {
  /** @type {Map<string, any>} */
  #values = new Map();
  /** @type {Map<string, ((value: any) => void)[]>} */
  #watchers = new Map();
  /**
   * While Python has yet to hear of a value set here, what it says of that name is stale and is kept aside.
   * @type {Map<string, {holds: number, heard: any}>}
   */
  #held = new Map();

  /**
   * @param {Model} model
   * @param {AbortSignal} signal
   */
  constructor(model, signal) {
    for (const trait of model.get("_shared")) {
      const read = () => this.hear(trait.replace(/^_/, ""), unpack(model.get(trait)));
      read();
      listen(model, `change:${trait}`, read, signal);
    }
  }

  /** @param {string} name */
  get(name) {
    return this.#values.get(name);
  }

  /**
   * Call `watcher` with the present value, if there is one, and with each new one.
   * @param {string} name
   * @param {(value: any) => void} watcher
   */
  watch(name, watcher) {
    this.#watchers.set(name, [...(this.#watchers.get(name) ?? []), watcher]);
    if (this.#values.has(name)) watcher(this.get(name));
  }

  /**
   * Set a value in this view alone.
   * @param {string} name
   * @param {any} value
   */
  put(name, value) {
    if (this.#values.has(name) && this.get(name) === value) return;
    this.#values.set(name, value);
    for (const watcher of this.#watchers.get(name) ?? []) watcher(value);
  }

  /**
   * Take a value from Python.
   * @param {string} name
   * @param {any} value
   */
  hear(name, value) {
    const held = this.#held.get(name);
    if (held) held.heard = value;
    else this.put(name, value);
  }

  /**
   * Ignore Python's word on `name` until the function returned is called; then its last word stands.
   * @param {string} name
   */
  hold(name) {
    const held = this.#held.get(name) ?? { holds: 0, heard: this.get(name) };
    this.#held.set(name, held);
    held.holds++;
    return () => {
      if (--held.holds) return;
      this.#held.delete(name);
      this.put(name, held.heard);
    };
  }
}
