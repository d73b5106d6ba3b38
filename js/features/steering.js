/** A control for every live parameter: the main ones in sight, the rest folded away. */

import { evenStops, menu, roundStops, slider } from "../ui/fields.js";

/** The ways to sum the repulsion, by the names that Python's `method` takes. @type {Record<string, string>} */
export const METHODS = { exact: "Exact", barnes_hut: "Barnes-Hut", dual_tree: "Dual-tree" };

/** @param {import("../core/app.js").App} app */
export function steering(app) {
  if (!app.live) return;
  const { most_perplexity } = app.get("about");
  const momenta = [...evenStops(0, 0.95, 0.05), 0.99];
  /** @param {string} name @param {string} label @param {Record<string, string>} texts by value */
  const choice = (name, label, texts) => {
    const { choices } = app.get("declarations")[name];
    return menu(app, name, {
      label,
      choices: choices.map((/** @type {string} */ value) => [value, texts[value]]),
    });
  };

  app.controls.append(
    slider(app, "perplexity", {
      label: "Perplexity",
      stops: roundStops(Math.min(2, most_perplexity), most_perplexity).filter(Number.isInteger),
    }),
    slider(app, "theta", { label: "Approximation θ", stops: evenStops(0, 1, 0.05) }),
    slider(app, "early_exaggeration", { label: "Early exaggeration", stops: roundStops(1, 50) }),
    slider(app, "exaggeration", { label: "Late exaggeration", stops: roundStops(0.5, 12) }),
    slider(app, "max_iter", { label: "Iterations", stops: roundStops(100, 10_000) }),
  );

  app.panel(
    "Playback",
    slider(app, "speed", {
      label: "Iterations a second",
      stops: [...roundStops(1, 1000, [1, 2, 5]), Infinity],
      words: { full: Infinity },
    }),
    slider(app, "redraw_every", { label: "Redraw every", stops: roundStops(1, 200, [1, 2, 5]) }),
  );

  app.panel(
    "Optimiser",
    choice("optimizer", "Descent", { multiscale: "Multiscale", classic: "Classic" }),
    choice("method", "Repulsion", { auto: "Fastest", ...METHODS }),
    choice("expansion_order", "Far cells", { 0: "Centre of mass", 3: "Third order" }),
    slider(app, "early_exaggeration_iter", { label: "Early iterations", stops: evenStops(0, 1000, 25) }),
    slider(app, "learning_rate", {
      label: "Learning rate",
      stops: ["auto", ...roundStops(1, 1_000_000, [1, 2, 5])],
    }),
    slider(app, "early_momentum", { label: "Early momentum", stops: momenta }),
    slider(app, "momentum", { label: "Late momentum", stops: momenta }),
    slider(app, "max_step", {
      label: "Longest step",
      stops: ["auto", ...roundStops(0.1, 50), Infinity],
      words: { any: Infinity },
    }),
  );
}
