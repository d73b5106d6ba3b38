/** Finding rows by their text: the others are dimmed, and the first few are listed. */

import { coalesce } from "../../core/coalesce.js";
import { element, formatted, textButton } from "../../ui/dom.js";
import { card, part } from "../cards.js";
import { combine, countOf, firstRows, maskOf } from "../selection/selection.js";
import { matching, needsKernel } from "./column-values.js";
import { rowList } from "./row-card.js";

const MOST_LISTED = 50;
const UNSEARCHED =
  "A feature is searched only if the tooltip shows it, as it does the one that gives the colours.";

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
      if (event.key === "Enter") askKernel.idle().then(() => take(event));
      if (event.key === "Escape") close();
    },
  });
  app.cards.before(field);
  const takeButton = textButton("Select these", take);
  const { setShown, title, body } = card(app, "Search results", "End the search", close, takeButton);

  /** @param {import("./column-values.js").Matches | null} matches */
  function show(matches) {
    const mask = matches?.mask ?? null;
    setShown(Boolean(mask), Boolean(mask) && !app.get("found_mask"));
    store.put("found_mask", mask);
    painter.emphasize("search", mask);
    if (!matches) return;
    const count = countOf(mask);
    title.textContent = `${formatted(count)} found${count > MOST_LISTED ? `, ${MOST_LISTED} listed` : ""}`;
    takeButton.disabled = !count;
    const where = count ? matches.columns.join(", ") : UNSEARCHED;
    body.replaceChildren(part(where, rowList(app, firstRows(matches.mask, MOST_LISTED))));
  }

  const askKernel = coalesce(app, async () => {
    const typed = field.value.trim();
    if (!typed) return;
    const { bits, columns } = await app.request("find", { typed });
    if (typed !== field.value.trim()) return;
    const [{ mask }, more] = [matching(app, typed), maskOf(bits, app.get("about").rows)];
    show({ mask: mask.map((bit, row) => bit | more[row]), columns });
  });

  /** What is at hand shows at once, since the kernel may be busy. */
  function find() {
    const typed = field.value.trim();
    if (!typed) return show(null);
    const [matches, isAll] = [
      matching(app, typed),
      !(needsKernel(app) || (app.live && app.get("cells").unshown)),
    ];
    if (isAll || matches.columns.length) show(matches);
    if (!isAll) askKernel();
  }
  for (const name of ["coloring", "cells"]) app.watch(name, () => field.value && find());
  app.watch("sought", (sought) => {
    field.value = sought ?? "";
    find();
  });
  store.put("sought", null);
}
