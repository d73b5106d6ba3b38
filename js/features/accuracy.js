/** What θ costs and buys: the measured error of the gradient, beside the time that an iteration takes. */

import { element, formatted } from "../ui/dom.js";

/**
 * @typedef {object} Reading see widget/accuracy.py
 * @property {string} method
 * @property {number} theta
 * @property {number | null} expansion_order
 * @property {number} relative
 * @property {number} cosine
 * @property {number} of_forces
 * @property {number} iteration
 * @property {number} seconds
 * @property {boolean} in_force
 */

/** @type {Record<string, string>} */
const METHODS = { dual_tree: "Dual-tree", barnes_hut: "Barnes-Hut", exact: "Exact" };
const OF_FORCES =
  "The gradient's error as a share of the repulsion, measured on a sample against exact sums.";

/** @param {number} share */
const percent = (share) => (share < 1e-4 ? "< 0.01 %" : `${formatted(100 * share, 2)} %`);
/** @param {number} seconds */
const duration = (seconds) => `${formatted(1000 * seconds, 2)} ms`;

/** @type {[label: string, help: string, text: (reading: Reading) => string][]} */
const FIGURES = [
  ["Error against the forces", OF_FORCES, ({ of_forces }) => percent(of_forces)],
  [
    "Relative error",
    "As a share of the true gradient. It grows as the map settles, since that gradient vanishes.",
    ({ relative }) => percent(relative),
  ],
  [
    "Cosine",
    "Of the angle with the true gradient. A step goes downhill while it is positive.",
    ({ cosine }) => cosine.toFixed(3),
  ],
  ["Time per iteration", "In the engine, without pacing or drawing.", ({ seconds }) => duration(seconds)],
];

/** @param {import("../core/app.js").App} app */
export function accuracy(app) {
  if (!app.live) return;
  const brief = element("small", { class: "tsne-trade-off", title: OF_FORCES });
  app.controls.querySelector('[data-name="theta"]')?.append(brief);
  const figures = element("dl");
  const tried = element("table", { "aria-label": "Approximations tried" });
  app.panel("Gradient error", element("div", { class: "tsne-accuracy" }, figures, tried));

  let shown = "";
  app.watch("state", (state) => {
    /** @type {Reading[]} */
    const readings = state.readings;
    if (shown === JSON.stringify(readings)) return;
    shown = JSON.stringify(readings);
    const latest = readings.at(-1);
    brief.textContent = latest
      ? `${percent(latest.of_forces)} error, ${duration(latest.seconds)} a step`
      : "";
    for (const part of [brief, figures]) part.classList.toggle("tsne-outdated", !latest?.in_force);
    figures.replaceChildren(
      ...FIGURES.flatMap(([label, title, text]) => [
        element("dt", { title }, label),
        element("dd", {}, latest ? text(latest) : "–"),
      ]),
    );
    tried.replaceChildren(
      ...(readings.length > 1 ? readings.toSorted((a, b) => a.theta - b.theta).map(line) : []),
    );
  });
}

/** @param {Reading} reading */
function line({ method, theta, expansion_order, of_forces, seconds, iteration, in_force }) {
  const order = expansion_order === 0 ? ", order 0" : "";
  const name = METHODS[method] + (theta ? ` ${formatted(theta)}${order}` : "");
  return element(
    "tr",
    { title: `At iteration ${formatted(iteration)}`, "aria-current": in_force },
    element("th", { scope: "row" }, name),
    element("td", {}, percent(of_forces)),
    element("td", {}, duration(seconds)),
  );
}
