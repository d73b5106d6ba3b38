/** "How it works": the button, and the parts that it brings. */

import { element, iconButton } from "../ui/dom.js";
import { Diagram } from "./diagram.js";
import { inquiry } from "./inquiry.js";
import { key, PARTS } from "./key.js";

const QUADTREE = "M2.5 2.5h11v11h-11zM8 2.5v11M2.5 8h11M5.25 8v5.5M2.5 10.75H8";

/** @param {import("../core/app.js").App} app */
export function overlay(app) {
  if (app.get("about").components !== 2 || !(app.live || app.get("saved_explanation"))) return;
  const { painter } = app;
  inquiry(app);

  const button = iconButton("How it works", QUADTREE, () =>
    app.set("explain", app.get("explain").length ? [] : Object.keys(PARTS)),
  );
  app.toolbar.prepend(button);
  const legend = key(app);
  app.footer.after(legend);
  const remark = element("div", { class: "tsne-key-remark" }, "Earlier frames cannot be explained.");
  app.stage.append(remark);

  const show = () => {
    const shown = app.get("explain").length > 0;
    button.setAttribute("aria-pressed", String(shown));
    legend.hidden = !shown;
    remark.hidden = !(shown && app.get("held_frame"));
    painter.redrawLayers();
  };
  for (const name of ["explain", "explanation", "held_frame"]) app.watch(name, show);

  // First, so that the veil lies under the rings of hover and the lasso.
  painter.layers.unshift((context, scene) => {
    const [parts, found] = [app.get("explain"), app.get("explanation")];
    if (!parts.length || !found || app.get("held_frame")) return;
    new Diagram(context, scene, found, getComputedStyle(app.root)).draw(parts);
  });
}
