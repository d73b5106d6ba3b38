/** The pinned row in full, and its nearest neighbours in the data. */

import { coalesce } from "../../core/coalesce.js";
import { element } from "../../ui/dom.js";
import { card, part } from "../cards.js";
import { described, describedInFull } from "./column-values.js";
import { picture, rowCard, rowList, rowName } from "./row-card.js";

/** @param {import("../../core/app.js").App} app */
export function pin(app) {
  const { setShown, title, body } = card(app, "Pinned point", "Unpin", () => app.set("pinned", null));
  const [own, nearest] = [element("div", { class: "tsne-part" }), element("div", { class: "tsne-part" })];
  body.append(own, nearest);

  function show() {
    const row = app.get("pinned");
    if (row === null) return;
    title.textContent = rowName(app, row);
    own.replaceChildren(...picture(app, row), rowCard(described(app, row)));
    if (app.live) complete();
  }

  const complete = coalesce(app, async () => {
    const row = app.get("pinned");
    if (row === null) return;
    const [[columns], features] = await Promise.all([
      describedInFull(app, [row]),
      app.request("features_of", { row }),
    ]);
    if (row !== app.get("pinned")) return;
    // The columns come first, and also have the last word: one may have taken a feature's name.
    own.replaceChildren(...picture(app, row), rowCard([...new Map([...columns, ...features, ...columns])]));
  });

  function list() {
    // The button that was pressed is about to go.
    if (nearest.matches(":focus-within")) app.painter.overlay.focus({ preventScroll: true });
    const neighbors = app.get("pinned_neighbors");
    nearest.replaceChildren(neighbors ? part("Nearest in the data", rowList(app, [...neighbors])) : "");
  }

  nearest.hidden = !app.live;
  // While the forces are explained, a pin chooses their point, and the sliders are what is wanted.
  app.watch("pinned", (row) => setShown(row !== null, row !== null && !app.get("explain").length));
  for (const name of ["pinned", "coloring", "cells"]) app.watch(name, show);
  for (const name of ["pinned_neighbors", "coloring", "cells"]) app.watch(name, list);
}
