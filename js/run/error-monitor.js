/** What θ costs and buys: the measured error of the gradient, beside the time that an iteration takes. */

import { element, formatted, percent } from "../ui/dom.js";
import { METHODS } from "./steering.js";

/**
 * @typedef {object} Reading see widget/run/error_monitor.py
 * @property {string} method
 * @property {number} theta
 * @property {number | null} expansion_order
 * @property {number} relative
 * @property {number} cosine
 * @property {number} of_forces
 * @property {number} iteration
 * @property {number | null} seconds null until a step is taken with it
 * @property {boolean} in_force
 */

const OF_FORCES =
  "The gradient's error as a share of the repulsion, measured on a sample against exact sums.";

/** @param {number} share */
const small = (share) => (share < 1e-4 ? `< ${percent(1e-4)}` : percent(share));
/** @param {number | null} seconds */
const duration = (seconds) => (seconds === null ? "–" : `${formatted(1000 * seconds, 2)} ms`);

/** @type {[label: string, help: string, text: (reading: Reading) => string][]} */
const FIGURES = [
  ["Error against the forces", OF_FORCES, ({ of_forces }) => small(of_forces)],
  [
    "Relative error",
    "As a share of the true gradient. It grows as the map settles, since that gradient vanishes.",
    ({ relative }) => small(relative),
  ],
  [
    "Cosine",
    "Of the angle with the true gradient. A step goes downhill while it is positive.",
    ({ cosine }) => cosine.toFixed(3),
  ],
  ["Time per iteration", "In the engine, without pacing or drawing.", ({ seconds }) => duration(seconds)],
];

/** @param {import("../core/app.js").App} app */
export function errorMonitor(app) {
  if (!app.hasData) return;
  const brief = element("small", { class: "tsne-trade-off", title: OF_FORCES });
  app.controls.querySelector('[data-name="theta"]')?.append(brief);
  const figures = element("div");
  const tried = element("table", { "aria-label": "Approximations tried" });
  app.tabs.run.panel("Gradient error", element("div", { class: "tsne-accuracy" }, figures, tried));

  let shown = "";
  app.watch("state", (state) => {
    /** @type {Reading[]} */
    const readings = state.readings;
    if (shown === JSON.stringify(readings)) return;
    shown = JSON.stringify(readings);
    const latest = readings.at(-1);
    brief.textContent = latest ? summary(latest) : "";
    for (const part of [brief, figures]) part.classList.toggle("tsne-outdated", !latest?.in_force);
    figures.replaceChildren(
      ...FIGURES.map(([label, title, text]) => {
        const value = element("span", { class: "tsne-value" }, latest ? text(latest) : "–");
        return element("div", { class: "tsne-field", title }, element("span", {}, label), value);
      }),
    );
    tried.replaceChildren(
      ...(readings.length > 1 ? readings.toSorted((a, b) => a.theta - b.theta).map(line) : []),
    );
  });
}

/**
 * A small map has exact forces at any θ. Unless that is said, the slider seems broken.
 * @param {Reading} reading
 */
function summary({ method, of_forces, seconds }) {
  const error = method === "exact" ? "Exact forces" : `${small(of_forces)} error`;
  return seconds === null ? error : `${error}, ${duration(seconds)} a step`;
}

/** @param {Reading} reading */
function line({ method, theta, expansion_order, of_forces, seconds, iteration, in_force }) {
  const order = expansion_order === 0 ? ", order 0" : "";
  const name = METHODS[method] + (theta ? ` ${formatted(theta)}${order}` : "");
  return element(
    "tr",
    { title: `At iteration ${formatted(iteration)}`, "aria-current": in_force },
    element("th", { scope: "row" }, name),
    element("td", {}, small(of_forces)),
    element("td", {}, duration(seconds)),
  );
}
