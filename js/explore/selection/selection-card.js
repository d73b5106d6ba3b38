/** The selection's size, what sets it apart from the rest, and the button that embeds it alone. */

import { coalesce } from "../../core/coalesce.js";
import { selectionCsv } from "../../share/csv.js";
import { download } from "../../share/download.js";
import { element, formatted, textButton } from "../../ui/dom.js";
import { card, part } from "../cards.js";
import { rowList } from "../hover/row-card.js";
import { nameBox } from "./labelling.js";
import { countOf, firstRows, select } from "./selection.js";

/** @typedef {import("../../core/app.js").App} App */
/** @typedef {{name: string, label: string | null, inside: number, outside: number, means?: string[], effect: number, sampled?: boolean}} Difference */

const HEADINGS = { words: "Words", features: "Features", columns: "Columns" };
const LISTED = 50;

/** @param {App} app */
export function selectionCard(app) {
  const embed = app.liveOnly(textButton("Embed the selection", () => app.order("enter_submap")));
  embed.hidden = !app.hasData;
  const csv = textButton("Download as CSV", () => download(selectionCsv(app), "selection.csv"));
  csv.hidden = app.live;
  const dim = textButton("Dim the rest", () => app.store.put("dimming", !app.get("dimming")));
  app.watch("dimming", (dimming) => dim.setAttribute("aria-pressed", String(dimming)));
  const clear = () => select(app, null);
  const { setShown, title, body } = card(
    app,
    "Selection",
    "Clear the selection",
    clear,
    embed,
    csv,
    dim,
    nameBox(app),
  );
  const [rows, apart] = [element("div", { class: "tsne-part" }), element("div", { class: "tsne-apart" })];
  body.append(apart, rows);

  const contrast = coalesce(app, async () => {
    const mask = app.get("selection_mask");
    if (!mask || app.get("cards_shown") === false) return;
    const found = await app.request("contrast");
    if (mask !== app.get("selection_mask")) return;
    const kinds = Object.entries(HEADINGS).filter(([kind]) => found[kind].length);
    apart.replaceChildren(...kinds.map(([kind, heading]) => table(app, kind, heading, found[kind])));
    if (!kinds.length) apart.append(part("Nothing sets it apart from the rest."));
    apart.ariaBusy = null;
  });
  app.watch("selection_mask", (mask) => {
    setShown(Boolean(mask));
    if (!mask) return apart.replaceChildren();
    const [count, all] = [countOf(mask), app.get("about").rows];
    title.textContent = `${formatted(count)} of ${formatted(all)} selected`;
    list();
    if (!app.live) return apart.replaceChildren();
    renew();
  });

  app.watch("cards_shown", () => apart.ariaBusy && contrast());

  function list() {
    const mask = app.get("selection_mask");
    if (mask) rows.replaceChildren(part("First rows", rowList(app, firstRows(mask, LISTED))));
  }
  for (const name of ["coloring", "cells"]) app.watch(name, list);
  app.watch("columns_version", () => app.live && app.get("selection_mask") && renew());

  function renew() {
    apart.ariaBusy = "true";
    contrast();
  }
}

/**
 * Pressing a word searches for it, and pressing anything else colours by it.
 * @param {App} app
 * @param {string} kind
 * @param {string} heading
 * @param {Difference[]} differences
 */
function table(app, kind, heading, differences) {
  const lines = differences.map(({ name, label, inside, outside, means, effect }) => {
    const isWord = kind === "words";
    const text = label === null ? name : isWord || name === "color" ? label : `${label} (${name})`;
    const [here, rest] = means ?? [inside, outside].map((share) => `${formatted(100 * share, 2)}%`);
    const bar = element("span", {}, text);
    bar.style.setProperty("--effect", `${100 * Math.tanh(Math.abs(effect) / 3)}%`);
    const onclick = () => {
      if (isWord) return app.store.put("sought", label);
      app.order("color_with", { name }).then(() => app.store.put("dimming", false));
    };
    const action = isWord ? "Search for it" : "Colour by it";
    return element(
      "button",
      {
        class: "tsne-line tsne-difference",
        title: `${text}: ${here} in the selection, ${rest} in the rest (effect ${formatted(effect, 2)}). ${action}.`,
        onclick,
      },
      bar,
      effect < 0 ? "↓" : "↑",
      element("b", {}, here),
      element("small", {}, rest),
    );
  });
  const columns = ["here", "rest"].map((word) => element("small", {}, word));
  const remark = differences.some(({ sampled }) => sampled) ? ", in a sample" : "";
  const group = part(heading, ...lines);
  group.firstElementChild?.replaceChildren(element("span", {}, heading + remark), ...columns);
  return group;
}
