/** A control for every live parameter: the main ones in sight, the rest folded away. */

import { evenStops, menu, roundStops, slider } from "../ui/fields.js";

/** The ways to sum the repulsion, by the names that Python's `method` takes. @type {Record<string, string>} */
export const METHODS = { exact: "Exact", barnes_hut: "Barnes-Hut", dual_tree: "Dual-tree" };

/** @param {import("../core/app.js").App} app */
export function steering(app) {
  if (!app.live) return;
  const { most_perplexity } = app.get("about");
  const momenta = [...evenStops(0, 0.95, 0.05), 0.99];

  app.controls.append(
    slider(app, "perplexity", {
      label: "Perplexity",
      help: "About how many neighbours each point keeps close.",
      stops: roundStops(Math.min(2, most_perplexity), most_perplexity).filter(Number.isInteger),
    }),
    slider(app, "theta", {
      label: "Approximation θ",
      help: "0 gives exact forces; more is faster and rougher.",
      stops: evenStops(0, 1, 0.05),
    }),
    slider(app, "early_exaggeration", {
      label: "Early exaggeration",
      help: "Strengthens attraction in the early phase, in which clusters form.",
      stops: roundStops(1, 50),
    }),
    slider(app, "exaggeration", {
      label: "Late exaggeration",
      help: "Strengthens attraction after the early phase: more gives tighter clusters.",
      stops: roundStops(0.5, 12),
    }),
    slider(app, "max_iter", {
      label: "Iterations",
      help: "All iterations, the early phase included.",
      stops: roundStops(100, 10_000),
    }),
  );

  app.panel(
    "Playback",
    slider(app, "speed", {
      label: "Iterations a second",
      help: "The most that the run takes while someone watches.",
      stops: [...roundStops(1, 1000, [1, 2, 5]), Infinity],
      words: { full: Infinity },
    }),
    slider(app, "redraw_every", {
      label: "Redraw every",
      help: "The map is drawn only at multiples of this many iterations.",
      stops: roundStops(1, 200, [1, 2, 5]),
    }),
  );

  app.panel(
    "Optimiser",
    menu(app, "method", {
      label: "Repulsion",
      help: "How the repulsion between all pairs of points is summed.",
      choices: [["auto", "Fastest"], ...Object.entries(METHODS)],
    }),
    menu(app, "expansion_order", {
      label: "Far cells",
      help: "What stands for the points of a far cell (expansion_order).",
      choices: [
        [0, "Centre of mass"],
        [3, "Third order"],
      ],
    }),
    slider(app, "early_exaggeration_iter", {
      label: "Early iterations",
      help: "The length of the early phase.",
      stops: evenStops(0, 1000, 25),
    }),
    slider(app, "learning_rate", {
      label: "Learning rate",
      help: "The step size; auto follows the number of points and the exaggeration.",
      stops: ["auto", ...roundStops(1, 1_000_000, [1, 2, 5])],
    }),
    slider(app, "early_momentum", { label: "Early momentum", help: "In the early phase.", stops: momenta }),
    slider(app, "momentum", { label: "Late momentum", help: "After the early phase.", stops: momenta }),
    slider(app, "max_step", {
      label: "Longest step",
      help: "How far a point may move in one iteration.",
      stops: [...roundStops(0.1, 50), Infinity],
      words: { any: Infinity },
    }),
  );
}
