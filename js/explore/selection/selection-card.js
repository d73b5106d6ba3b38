/** The selection's size and make-up, what sets it apart from the rest, and the button that embeds it alone. */

import { coalesce } from "../../core/coalesce.js";
import { selectionCsv } from "../../share/csv.js";
import { download } from "../../share/download.js";
import { element, formatted, textButton } from "../../ui/dom.js";
import { card, part } from "../cards.js";
import { findClusters } from "../clusters/clusters.js";
import { nameBox } from "./labelling.js";
import { selectedRows } from "./selected-rows.js";
import { countOf, select, selected } from "./selection.js";

/** @typedef {import("../../core/app.js").App} App */
/** @typedef {{name: string, label: string | null, inside: number, outside: number, means?: string[], effect: number, sampled?: boolean}} Difference */

const HEADINGS = { words: "Words", features: "Features", columns: "Columns" };

/** @param {App} app */
export function selectionCard(app) {
  const embed = app.liveOnly(textButton("Embed the selection", () => app.order("enter_submap")));
  const divide = app.liveOnly(textButton("Divide", () => findClusters(app, app.get("resolution"))));
  divide.title = "Find clusters among the selected rows.";
  app.watch("clustering", (work) => {
    divide.disabled = Boolean(work);
  });
  const csv = textButton("Download as CSV", () => download(selectionCsv(app), "selection.csv"));
  csv.hidden = app.live;
  const dim = textButton("Dim the rest", () => app.store.put("dimming", !app.get("dimming")));
  app.watch("dimming", (dimming) => dim.setAttribute("aria-pressed", String(dimming)));
  const hold = app.liveOnly(textButton("Hold", () => app.order("hold", { is_held: !app.get("held_rows") })));
  hold.title = "Compare the next selection with this one, in place of the rest.";
  hold.hidden = !app.live;
  const added = textButton("Only the added", () =>
    select(app, selected(app)?.fill(0, 0, app.get("about").rows) ?? null),
  );
  const rows = selectedRows(app);
  const toRows = textButton("Rows", () => {
    body.scrollTop = rows.offsetTop - body.offsetTop;
  });
  toRows.title = "Scroll to the list of the selected rows.";
  const name = nameBox(app);
  const clear = () => select(app, null);
  const { setShown, title, body } = card(
    app,
    "Selection",
    "Clear the selection",
    clear,
    embed,
    divide,
    csv,
    dim,
    hold,
    toRows,
    added,
    name,
  );
  const apart = element("div", { class: "tsne-apart" });
  body.append(apart, rows);

  const isAny = () => Boolean(app.get("selection_mask") || app.get("added_mask"));
  let version = 0;
  const contrast = coalesce(app, async () => {
    if (!isAny() || app.get("cards_shown") === false) return;
    const [asked, found] = [version, await app.request("contrast")];
    if (asked !== version) return;
    const kinds = Object.entries(HEADINGS).filter(([kind]) => found?.[kind].length);
    apart.replaceChildren(...kinds.map(([kind, heading]) => table(app, kind, heading, found[kind])));
    const others = app.get("held_rows") ? "the held rows" : "the rest";
    const why = found ? `Nothing with a name sets it apart from ${others}.` : "Select other rows to compare.";
    if (!kinds.length) apart.append(part(why));
    if (found?.make_up.length) apart.append(makeUp(app, found.make_up));
    apart.ariaBusy = null;
  });

  function renew() {
    version++;
    if (!(app.live && isAny())) return apart.replaceChildren();
    apart.ariaBusy = "true";
    contrast();
  }

  function show() {
    const [fitted, more] = [countOf(app.get("selection_mask")), countOf(app.get("added_mask"))];
    const all = formatted(app.get("about").rows);
    title.textContent = `${formatted(fitted)} of ${all} selected${more ? `, and ${formatted(more)} added` : ""}`;
    added.hidden = !(fitted && more);
    // Added rows are not mapped alone, divided, labelled or listed.
    embed.hidden = divide.hidden = !(fitted && app.hasData);
    name.hidden = toRows.hidden = !(fitted && app.live);
    setShown(isAny());
    renew();
  }
  for (const name of ["selection_mask", "added_mask"]) app.watch(name, show);
  app.watch("cards_shown", () => apart.ariaBusy && contrast());
  app.watch("columns_version", renew);
  app.watch("held_rows", (count) => {
    hold.ariaPressed = String(count > 0);
    hold.textContent = count ? `Against ${formatted(count)} held` : "Hold";
    renew();
  });
}

/** The colours must show outside the selection too. @param {App} app @param {string} name */
function colorBy(app, name) {
  app.order("color_with", { name }).then(() => app.store.put("dimming", false));
}

/**
 * @param {App} app
 * @param {{name: string, shares: [string, number][]}[]} columns
 */
function makeUp(app, columns) {
  const lines = columns.map(({ name, shares }) => {
    const listed = shares.map(([label, share]) => `${label}:\u00a0${formatted(100 * share, 2)}%`).join(", ");
    const text = shares.reduce((rest, [, share]) => rest - share, 1) > 1e-9 ? `${listed}, …` : listed;
    const attributes = {
      class: "tsne-line",
      title: `${text}. Colour by it.`,
      onclick: () => colorBy(app, name),
    };
    return element("button", attributes, element("span", {}, element("b", {}, name), " ", text));
  });
  return part("Made of", ...lines);
}

/**
 * Pressing a word searches for it, and pressing anything else colours by it.
 * @param {App} app
 * @param {string} kind
 * @param {string} heading
 * @param {Difference[]} differences
 */
function table(app, kind, heading, differences) {
  const other = app.get("held_rows") ? "held" : "rest";
  const lines = differences.map(({ name, label, inside, outside, means, effect }) => {
    const isWord = kind === "words";
    const text = label === null ? name : isWord || name === "color" ? label : `${label} (${name})`;
    const [here, rest] = means ?? [inside, outside].map((share) => `${formatted(100 * share, 2)}%`);
    const bar = element("span", {}, text);
    bar.style.setProperty("--effect", `${100 * Math.tanh(Math.abs(effect) / 3)}%`);
    const onclick = () => (isWord ? app.store.put("sought", label) : colorBy(app, name));
    const action = isWord ? "Search for it" : "Colour by it";
    return element(
      "button",
      {
        class: "tsne-line tsne-difference",
        title: `${text}: ${here} in the selection, ${rest} in the ${other} (effect ${formatted(effect, 2)}). ${action}.`,
        onclick,
      },
      bar,
      effect < 0 ? "↓" : "↑",
      element("b", {}, here),
      element("small", {}, rest),
    );
  });
  const columns = ["here", other].map((word) => element("small", {}, word));
  const remark = differences.some(({ sampled }) => sampled) ? ", in a sample" : "";
  const group = part(heading, ...lines);
  group.firstElementChild?.replaceChildren(element("span", {}, heading + remark), ...columns);
  return group;
}
