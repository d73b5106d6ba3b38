/** "How it works": the button, and the parts that it brings. */

import { spotOf } from "../explore/picking.js";
import { element, textButton } from "../ui/dom.js";
import { Diagram } from "./diagram.js";
import { explanationRequest } from "./explanation-request.js";
import { key, PARTS } from "./key.js";
import { Loupe } from "./loupe.js";
import { Pen } from "./pen.js";

/** @param {import("../core/app.js").App} app */
export function explanation(app) {
  if (app.get("about").components !== 2 || !(app.hasData || app.get("saved_explanation"))) return;
  const { painter } = app;
  explanationRequest(app);

  const button = textButton("How it works", () =>
    app.set("explain", app.get("explain").length ? [] : Object.keys(PARTS)),
  );
  app.toolbar.append(button);
  const legend = key(app);
  app.footer.after(legend);
  const remark = element("div", { class: "tsne-key-remark" }, "Earlier frames cannot be explained.");
  app.stage.append(remark);

  const show = () => {
    const shown = app.get("explain").length > 0;
    button.setAttribute("aria-pressed", String(shown));
    legend.hidden = !shown;
    painter.figure.classList.toggle("tsne-muted", shown && !app.get("held_frame"));
    remark.hidden = !(shown && app.get("held_frame"));
    painter.redrawLayers();
  };
  for (const name of ["explain", "explanation", "held_frame"]) app.watch(name, show);

  const loupe = new Loupe();
  // First, so that the veil lies under the rings of hover and the lasso.
  painter.layers.unshift((context, scene) => {
    const [parts, found] = [app.get("explain"), app.get("explanation")];
    if (!parts.length || !found || app.get("held_frame")) return;
    draw(new Pen(context, getComputedStyle(app.root)), scene, found, parts, loupe);
  });
}

/**
 * @param {Pen} pen
 * @param {import("../drawing/painter.js").Scene} scene
 * @param {import("./explanation-request.js").Explanation} found
 * @param {string[]} parts
 * @param {Loupe} loupe
 */
function draw(pen, scene, found, parts, loupe) {
  const [tree, neighbors, forces] = ["tree", "neighbors", "forces"].map((part) => parts.includes(part));
  const { camera, points } = scene;
  /** @param {Diagram} diagram @param {boolean} closeUp whether the neighbourhood is seen large enough */
  const drawParts = (diagram, closeUp) => {
    if (tree) diagram.cells();
    if (neighbors) diagram.neighbors(closeUp ? Math.min(36, camera.width / 16) : 11);
    if (tree) diagram.nearPoints(points.x.length, closeUp ? 1.9 : 1.4);
    diagram.chosenPoint();
  };
  loupe.aim(scene, found);
  const enlarged = loupe.shown && (tree || neighbors);
  pen.veil(camera);
  const whole = new Diagram(pen, found, (row) => spotOf(scene, row));
  drawParts(whole, !enlarged);
  if (enlarged)
    loupe.draw(pen, scene, (spots) => drawParts(new Diagram(pen, found, spots, !neighbors), true));
  if (forces) whole.forces(camera);
  whole.chosenPoint();
}
