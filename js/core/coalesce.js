/** Asking Python one thing at a time, so that a quick hand or a busy kernel builds no queue. */

/** While the map moves, following it rests this many times as long as it has worked, and at least the least (ms). */
const [REST, LEAST_REST] = [8, 500];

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

/**
 * Make a request at each new frame for which it `isDue`. Call the result when it has become so for another reason.
 * @param {import("./app.js").App} app
 * @param {string} request
 * @param {() => boolean} isDue
 */
export function followFrames(app, request, isDue) {
  const refresh = coalesce(app, async () => {
    if (!app.live || !isDue() || app.get("state").status === "preparing") return;
    const began = performance.now();
    await app.request(request);
    if (app.get("state").status === "running")
      await pause(Math.max(LEAST_REST, REST * (performance.now() - began)));
  });
  app.watch("frame", refresh);
  return refresh;
}

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
