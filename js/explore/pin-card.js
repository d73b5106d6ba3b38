/** The pinned row in full, and its nearest neighbours in the data. */

import { element } from "../ui/dom.js";
import { card, part } from "./cards.js";
import { described, describedInFull } from "./cells.js";
import { picture, portrait, rowList, rowName } from "./portrait.js";

/** @param {import("../core/app.js").App} app */
export function pinCard(app) {
  const { box, title, body } = card(app, "Pinned point", "Unpin", () => app.set("pinned", null));
  const [own, nearest] = [element("div", { class: "tsne-part" }), element("div", { class: "tsne-part" })];
  body.append(own, nearest);

  function show() {
    const [row, neighbors] = [app.get("pinned"), app.get("pinned_neighbors")];
    box.hidden = row === null;
    if (row === null) return;
    title.textContent = rowName(app, row);
    const fill = (/** @type {import("./cells.js").Description[]} */ [description]) => {
      if (row === app.get("pinned")) own.replaceChildren(...picture(app, row), portrait(description));
    };
    fill([described(app, row)]);
    describedInFull(app, [row])?.then(fill);
    // The button that was pressed is about to go.
    if (nearest.matches(":focus-within")) app.painter.overlay.focus({ preventScroll: true });
    nearest.hidden = !app.live;
    nearest.replaceChildren(neighbors ? part("Nearest in the data", rowList(app, [...neighbors])) : "");
  }
  for (const name of ["pinned", "pinned_neighbors", "coloring"]) app.watch(name, show);
}
