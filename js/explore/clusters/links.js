/** The data's neighbour links that the map has stretched: drawn over the map, or as a colouring. */

import { followFrames } from "../../core/coalesce.js";
import { LINK_OPACITY } from "../../drawing/style.js";
import { element, formatted, textButton } from "../../ui/dom.js";
import { spotOf } from "../picking.js";

/**
 * @typedef {object} Stretched as widget/explore/links.py makes it
 * @property {Uint32Array} ends two rows for each link that is drawn
 * @property {number} count how many there are in all
 * @property {number} frame the serial of the map in which they are stretched
 */

const TORN = "torn";

/**
 * Add their layer, and return their controls.
 * @param {import("../../core/app.js").App} app
 */
export function links(app) {
  const toggle = textButton("Stretched links", () => app.set("links", !app.get("links")));
  toggle.title = app.get("declarations").links.help;
  const count = element("span", { class: "tsne-soft", role: "status" });
  const isDue = () => app.get("links") || app.get("coloring")?.name === TORN;
  const follow = followFrames(
    app,
    "judge_links",
    () => isDue() && !(app.get("stretched")?.frame >= app.get("frame")?.serial),
  );

  function show() {
    const stretched = /** @type {Stretched | null} */ (app.get("links") ? app.get("stretched") : null);
    toggle.ariaPressed = String(app.get("links"));
    const drawn = stretched && stretched.count > stretched.ends.length / 2 && stretched.ends.length / 2;
    count.textContent = stretched
      ? `${drawn ? `${formatted(drawn)} of ` : ""}${formatted(stretched.count)}`
      : "";
    app.painter.redrawLayers();
  }
  for (const name of ["links", "stretched"]) app.watch(name, show);
  app.watch("links", follow);

  app.painter.layers.unshift((context, scene) => {
    const ends = (app.get("links") && app.get("stretched")?.ends) || [];
    // The more there are, the fainter, so that only a bundle stands out.
    const globalAlpha = Math.min(LINK_OPACITY[0], LINK_OPACITY[1] / Math.sqrt(ends.length / 2));
    Object.assign(context, { strokeStyle: getComputedStyle(app.root).color, lineWidth: 1, globalAlpha });
    for (let at = 0; at < ends.length; at += 2) {
      context.beginPath();
      context.moveTo(...spotOf(scene, ends[at]));
      context.lineTo(...spotOf(scene, ends[at + 1]));
      context.stroke();
    }
  });
  return element("div", { class: "tsne-beside" }, toggle, count);
}
