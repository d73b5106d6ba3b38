/** Finding rows by their text: the others are dimmed, and the first few are listed. */

import { coalesce } from "../../core/coalesce.js";
import { element, formatted, textButton } from "../../ui/dom.js";
import { card } from "../cards.js";
import { combine, countOf, firstRows } from "../selection/selection.js";
import { matching } from "./column-values.js";
import { rowList } from "./row-card.js";

const MOST_LISTED = 50;

/** @param {import("../../core/app.js").App} app */
export function search(app) {
  const { store, painter } = app;
  const close = () => store.put("sought", null);
  /** @param {{shiftKey: boolean, altKey: boolean}} keys */
  const take = (keys) => {
    if (!app.get("found_mask")?.includes(1)) return;
    combine(app, app.get("found_mask").slice(), keys);
    close();
    painter.overlay.focus({ preventScroll: true });
  };
  const field = element("input", {
    class: "tsne-input tsne-search",
    placeholder: "Search the rows",
    "aria-label": "Text to find",
    spellcheck: "false",
    oninput: () => store.put("sought", field.value),
    onkeydown: (event) => {
      if (event.key === "Enter") find.idle().then(() => take(event));
      if (event.key === "Escape") close();
    },
  });
  app.cards.before(field);
  const takeButton = textButton("Select these", take);
  const { setShown, title, body } = card(app, "Search results", "End the search", close, takeButton);

  /** @param {Uint8Array | null} mask */
  function show(mask) {
    store.put("found_mask", mask);
    painter.emphasize("search", mask);
    setShown(Boolean(mask));
    if (!mask) return;
    const count = countOf(mask);
    title.textContent = `${formatted(count)} found${count > MOST_LISTED ? `, ${MOST_LISTED} listed` : ""}`;
    takeButton.disabled = !count;
    list();
  }

  function list() {
    const mask = app.get("found_mask");
    if (mask) body.replaceChildren(rowList(app, firstRows(mask, MOST_LISTED)));
  }

  const find = coalesce(app, async () => {
    const sought = app.get("sought");
    const mask = sought?.trim() && (await matching(app, sought.trim()));
    if (mask && sought === app.get("sought")) show(mask);
  });
  for (const name of ["coloring", "cells"]) app.watch(name, find);
  app.watch("sought", (sought) => {
    field.value = sought ?? "";
    if (sought?.trim()) find();
    else show(null);
  });
  store.put("sought", null);
}
