/** A control for every live parameter: the main ones in sight, the rest folded away. */

import { evenStops, menu, roundStops, slider } from "../ui/fields.js";

/** The ways to sum the repulsion, by the names that Python's `method` takes. @type {Record<string, string>} */
export const METHODS = { exact: "Exact", barnes_hut: "Barnes-Hut", dual_tree: "Dual-tree" };

const MOMENTA = [...evenStops(0, 0.95, 0.05), 0.99];

/**
 * All but its looks is as Python declares it: its help, what may be typed, and whether it is a menu.
 * @typedef {[
 *   name: string,
 *   label: string,
 *   stops?: import("../ui/fields.js").Value[],
 *   words?: Record<string, any>,
 * ]} Control `stops` are a slider's; `words` name special values, or all of a menu's
 */

/** @type {Record<string, Control[]>} */
const FOLDED = {
  Playback: [
    ["speed", "Iterations a second", [...roundStops(1, 1000, [1, 2, 5]), Infinity], { full: Infinity }],
    ["redraw_every", "Redraw every", roundStops(1, 200, [1, 2, 5])],
  ],
  Model: [
    ["global_perplexity", "Global perplexity", [null, "auto", ...roundStops(50, 10_000)], { off: null }],
    ["dof", "Tails (dof)", [...evenStops(0.3, 0.9, 0.1), ...roundStops(1, 100, [1, 1.5, 2, 5])]],
  ],
  Optimiser: [
    ["optimizer", "Descent", [], { Multiscale: "multiscale", Classic: "classic" }],
    ["method", "Repulsion", [], { Fastest: "auto", ...inverted(METHODS) }],
    ["expansion_order", "Far cells", [], { "Centre of mass": 0, "Third order": 3 }],
    ["early_exaggeration_iter", "Early iterations", evenStops(0, 1000, 25)],
    ["learning_rate", "Learning rate", ["auto", ...roundStops(1, 1_000_000, [1, 2, 5])]],
    ["early_momentum", "Early momentum", MOMENTA],
    ["momentum", "Late momentum", MOMENTA],
    ["max_step", "Longest step", ["auto", ...roundStops(0.1, 50), Infinity], { any: Infinity }],
  ],
};

/** @param {import("../core/app.js").App} app */
export function steering(app) {
  if (!app.hasData) return;
  const most = app.get("about").most_perplexity;
  /** @type {Control[]} */
  const main = [
    ["perplexity", "Perplexity", roundStops(Math.min(2, most), most).filter(Number.isInteger)],
    ["theta", "Approximation θ", evenStops(0, 1, 0.05)],
    ["early_exaggeration", "Early exaggeration", roundStops(1, 50)],
    ["exaggeration", "Late exaggeration", roundStops(0.5, 12)],
    ["max_iter", "Iterations", roundStops(100, 10_000)],
  ];
  app.controls.append(...main.map(control));
  for (const [title, controls] of Object.entries(FOLDED)) app.tabs.run.panel(title, ...controls.map(control));

  /** @param {Control} control */
  function control([name, label, stops = [], words = {}]) {
    /** @type {any[] | undefined} */
    const choices = app.get("declarations")[name].choices;
    if (name === "global_perplexity")
      stops = stops.filter((stop) => !(Number(stop) > app.get("about").largest_perplexity));
    if (!choices) return slider(app, name, { label, stops, words });
    return menu(app, name, {
      label,
      choices: choices.map((value) => [value, inverted(words)[value] ?? value]),
    });
  }
}

/** @param {Record<string, any>} table @returns {Record<string, string>} */
function inverted(table) {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [value, key]));
}
