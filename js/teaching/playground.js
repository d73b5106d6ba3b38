/** The playground: its menu and sliders, the lesson, and the original beside the map. */

import { App } from "../core/app.js";
import { navigation } from "../drawing/navigation.js";
import { rotation } from "../drawing/rotation.js";
import { marks } from "../explore/hover/marks.js";
import { pointing } from "../explore/hover/pointing.js";
import { spotOf } from "../explore/picking.js";
import { element, textButton } from "../ui/dom.js";
import { menu, slider } from "../ui/fields.js";
import { scatter } from "../views/scatter.js";
import { Diagram } from "./diagram.js";
import { Pen } from "./pen.js";

/**
 * @typedef {object} Lesson
 * @property {{n_dimensions: number}} choice
 * @property {string} title
 * @property {string} lesson
 * @property {Record<string, unknown>} settings those that it describes
 * @property {import("../drawing/frames.js").Frame} original
 */

/** @param {App} app */
export function playground(app) {
  const offer = app.get("playground");
  if (!offer) return;
  app.store.put("declarations", { ...app.get("declarations"), ...offer.declarations });
  for (const [name, value] of Object.entries(offer.choice)) app.store.hear(name, value);

  const reset = textButton("Back to the default settings", () => app.order("reset_playground"));
  reset.classList.add("tsne-link");
  // A restart takes the values last set, so the run's own mark does not last.
  let departed = !offer.as_in_lesson;
  app.watch("state", ({ steered }) => {
    departed ||= steered;
    reset.classList.toggle("tsne-offered", departed && app.live);
  });
  app.root.prepend(app.liveOnly(app.live ? banner(offer, controls(app, offer), reset) : banner(offer)));

  const left = originalFigure(offer);
  const right = element("figure", {}, element("figcaption", {}, "Its t-SNE map"));
  app.stage.replaceWith(element("div", { class: "tsne-pair" }, left, right));
  right.append(app.stage);
  showOriginal(app, left, offer.original);
}

/**
 * What to notice, beside the data's name or the controls that choose it.
 * @param {Lesson} lesson
 * @param {Node[]} [fields]
 * @param {Node | string} [link]
 */
export function banner({ title, lesson }, fields = [element("b", {}, title)], link = "") {
  const words = element("p", { class: "tsne-lesson" }, lesson, " ", link);
  return element("div", { class: "tsne-playground" }, element("div", {}, ...fields), words);
}

/** Where `showOriginal` draws. @param {Lesson} lesson */
export function originalFigure({ original, choice }) {
  const [shown, all] = [original.low.length, choice.n_dimensions];
  const caption = shown < all ? `The data: the first ${shown} of its ${all} axes` : "The data";
  return element("figure", { class: "tsne-original" }, element("figcaption", {}, caption));
}

/**
 * @param {App} app
 * @param {{datasets: [string, string][], sizes: number[], dimensions: number[]}} offer
 */
function controls(app, { datasets, sizes, dimensions }) {
  const size = { label: "Points", stops: sizes };
  const dimension = { label: "Dimensions", stops: dimensions };
  return [
    menu(app, "dataset", { label: "Data", choices: datasets }),
    slider(app, "n_points", { ...size, onRelease: true }),
    slider(app, "n_dimensions", { ...dimension, onRelease: true }),
  ];
}

/**
 * The data is one more frame, which a second App with no kernel draws as it would a map.
 * @param {App} app
 * @param {HTMLElement} parent
 * @param {import("../drawing/frames.js").Frame} frame
 */
export function showOriginal(app, parent, frame) {
  const twin = new App(parent, { get: () => [] }, app.signal);
  // Only its picture is wanted.
  twin.root.replaceChildren(twin.stage);
  twin.root.className = "tsne-twin";
  twin.root.ariaLabel = "The data";
  const about = { ...app.get("about"), components: frame.low.length };
  for (const [name, value] of Object.entries({ about, frame, view: "scatter", pinned: null })) {
    twin.store.put(name, value);
  }
  for (const part of [scatter, navigation, pointing, marks, rotation]) part(twin);

  for (const name of ["figure", "coloring", "hovered", "pinned", "pinned_neighbors", "explain"]) {
    app.watch(name, (value) => twin.store.put(name, value));
  }
  for (const name of ["isolated_mask", "found_mask"])
    app.watch(name, (mask) => twin.painter.emphasize(name, mask));
  const dim = () =>
    twin.painter.emphasize("selection", app.get("dimming") ? app.get("selection_mask") : null);
  for (const name of ["selection_mask", "dimming"]) app.watch(name, dim);
  twin.watch("pointed", (row) => app.store.put("hovered", row));
  twin.watch("pinned", (row) => row !== app.get("pinned") && app.set("pinned", row));
  showNeighbors(app, twin);
  app.watch("bokeh", async (bokeh) => twin.open(await bokeh));
  return twin;
}

/**
 * While the overlay weighs a point's neighbours on the map, it does so in the data too.
 * @param {App} app
 * @param {App} twin
 */
function showNeighbors(app, { painter }) {
  app.watch("explanation", () => painter.redrawLayers());
  painter.layers.unshift((context, scene) => {
    const found = app.get("explanation");
    if (!found || !app.get("explain").includes("neighbors")) return;
    const pen = new Pen(context, getComputedStyle(app.root));
    const diagram = new Diagram(pen, found, (row) => spotOf(scene, row));
    pen.veil(scene.camera, 0.4);
    diagram.neighbors(20);
    diagram.chosenPoint();
  });
}
