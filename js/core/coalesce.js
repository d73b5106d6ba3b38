/** Asking Python one thing at a time, so that a quick hand or a busy kernel builds no queue. */

/**
 * Returns what runs `work`. Calls made while it is under way become one more run after it, so `work` should
 * read what is wanted when it starts. A failure shows as a refusal, and later runs go on.
 * @param {import("./app.js").App} app
 * @param {() => Promise<unknown>} work
 * @returns {(() => Promise<unknown>) & {idle: () => Promise<unknown>}} a call settles when the run that serves it
 * has ended, and `idle` when all runs asked for so far have
 */
export function coalesce(app, work) {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  let isQueued = false;
  const start = () => {
    isQueued = false;
    return work();
  };
  const tell = (/** @type {Error} */ { message }) => app.live && app.store.put("refusal", { message });
  const run = () => {
    if (!isQueued) last = last.then(start).catch(tell);
    isQueued = true;
    return last;
  };
  return Object.assign(run, { idle: () => last });
}

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
