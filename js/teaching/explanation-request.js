/** Keeps "explanation" in the store up to date with the run, the chosen point and the parameters. */

import { coalesce } from "../core/coalesce.js";

/**
 * @typedef {object} Boxes cells of the tree
 * @property {Int32Array} outermost for each, the rows on its left, bottom, right and top sides
 * @property {Float32Array} centre of mass, in shares of its width and height
 * @property {Int32Array} mass
 *
 * @typedef {object} Explanation as widget/teaching/explanation.py makes it
 * @property {number} row
 * @property {number} iteration
 * @property {"exact" | "barnes_hut" | "dual_tree"} method in use
 * @property {number} theta
 * @property {number | null} exact_up_to where the method was left to "auto"
 * @property {number[]} perplexities none if the affinities were given
 * @property {number} exaggeration
 * @property {number} others the points that exact t-SNE would sum
 * @property {Boxes} path the cells that hold the point, the largest first
 * @property {Boxes} summarised
 * @property {Int32Array} target for each summarised cell, the one of `path` it acts on, or −1 for the point
 * @property {Int32Array | null} near the rows taken one by one; null for all
 * @property {Int32Array} neighbors nearest first
 * @property {Float32Array} weights their p(j|i)
 * @property {[number, number]} attraction
 * @property {[number, number]} repulsion
 * @property {number} seconds for which making this held up the run
 */

/** A moving map is explained at most this often (ms), or its numbers could not be read... */
const LEAST_INTERVAL = 100;
/** ...and with at most this share of the run's time. */
const SHARE_OF_TIME = 0.08;

/** @param {import("../core/app.js").App} app */
export function explanationRequest(app) {
  const { store } = app;
  store.put("explanation", null);
  app.watch("saved_explanation", (saved) => {
    if (saved && !(app.live && app.get("explanation"))) store.put("explanation", saved);
  });
  if (!app.live) return;

  let [asked, due, timer] = ["", 0, 0];
  const ask = coalesce(app, async () => {
    const [state, last] = [app.get("state"), app.get("explanation")];
    if (!app.get("explain").length || !state || state.stage || state.error) return;
    const row = app.get("pinned") ?? last?.row ?? null;
    // The frame counts too: a restart may end on another map at the same iteration, with the same parameters.
    const question = JSON.stringify([row, state.iteration, state.parameters, app.get("frame")?.serial]);
    if (question === asked) return;
    clearTimeout(timer);
    const early = due - performance.now();
    if (early > 0 && state.status === "running" && row === last?.row) {
      timer = window.setTimeout(ask, early);
      return;
    }
    asked = question;
    // It fails when a pause or a change cuts its preparations short, and the state then brings a new question.
    const found = await app.request("explanation", { row }).catch(() => null);
    if (!found) return;
    // The lesser of two, so that one hiccup does not freeze the overlay.
    const cost = Math.min(found.seconds, last?.seconds ?? 0);
    due = performance.now() + Math.max(LEAST_INTERVAL, (1000 * cost) / SHARE_OF_TIME);
    store.put("explanation", found);
  });
  app.watch("explain", () => {
    asked = ""; // so that the button tries again, if an answer was lost
  });
  for (const name of ["explain", "pinned", "state", "frame"]) app.watch(name, ask);
}
