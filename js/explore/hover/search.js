/** Finding rows by their text: the others are dimmed, and the first few are listed. */

import { coalesce } from "../../core/coalesce.js";
import { element, formatted, iconButton, textButton } from "../../ui/dom.js";
import { card } from "../cards.js";
import { combine, countOf, firstRows } from "../selection/selection.js";
import { matching } from "./column-values.js";
import { rowList } from "./row-card.js";

const LENS = "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.3 10.3l3.2 3.2";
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
    class: "tsne-input",
    placeholder: "Search",
    "aria-label": "Text to find",
    spellcheck: "false",
    oninput: () => store.put("sought", field.value),
    onkeydown: (event) => {
      if (event.key === "Enter") find.idle().then(() => take(event));
      if (event.key !== "Escape") return;
      close();
      button.focus();
    },
  });
  const button = iconButton("Search", LENS, () => {
    store.put("sought", field.hidden ? "" : null);
    field.focus();
  });
  app.toolbar.prepend(field, button);
  const takeButton = textButton("Select these", take);
  const { box, title, body } = card(app, "Search results", "End the search", close, takeButton);

  /** @param {Uint8Array | null} mask */
  function show(mask) {
    store.put("found_mask", mask);
    painter.emphasize("search", mask);
    box.hidden = !mask;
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
    field.hidden = sought === null;
    field.value = sought ?? "";
    button.setAttribute("aria-pressed", String(!field.hidden));
    if (sought?.trim()) find();
    else show(null);
  });
  store.put("sought", null);
}
