/** What the colours mean: a list of labels, or a colour bar for numbers. */

import { element, formatted } from "../ui/dom.js";

/** Past this a list is no help to anyone, and slow to build. */
const MOST_LABELS = 1000;

/** @param {import("../core/app.js").App} app */
export function legend(app) {
  const box = app.footer.appendChild(
    element("div", { class: "tsne-legend", role: "group", "aria-label": "Legend" }),
  );
  app.watch("coloring", (coloring) => box.replaceChildren(...(coloring ? entries(coloring) : [])));
  app.watch("view", (name) => {
    box.classList.toggle("tsne-unused", !app.painter.views.get(name)?.colored);
  });
}

/** @param {import("../core/colors.js").Coloring} coloring */
function entries({ name, palette, labels, counts, range, missing }) {
  /** @param {string} label @param {number} code @param {number} count */
  const entry = (label, code, count) => {
    const swatch = element("i");
    swatch.style.background = palette[code];
    const title = `${label}: ${formatted(count)} points`;
    return element(
      "span",
      { class: "tsne-entry", title, "data-code": code },
      swatch,
      element("span", {}, label),
    );
  };
  // A bare array is known only by its keyword.
  const parts = name !== "color" ? [element("span", { class: "tsne-legend-name" }, name)] : [];
  if (range) parts.push(colorBar(palette.slice(0, -1), range));
  if (labels && counts) {
    parts.push(...labels.slice(0, MOST_LABELS).map((label, code) => entry(label, code, counts[code])));
    if (labels.length > MOST_LABELS)
      parts.push(element("span", {}, `and ${formatted(labels.length - MOST_LABELS)} more`));
  }
  if (missing) parts.push(entry("missing", palette.length - 1, missing));
  return parts;
}

/**
 * @param {string[]} colors
 * @param {[number, number]} range the values at its ends
 */
export function colorBar(colors, [low, high]) {
  const bar = element("i");
  bar.style.background = `linear-gradient(to right, ${colors.join()})`;
  // Enough digits to tell the ends apart.
  const digits = 3 + Math.min(12, Math.max(0, Math.floor(Math.log10(Math.abs(high) / (high - low))) || 0));
  return element("span", { class: "tsne-color-bar" }, formatted(low, digits), bar, formatted(high, digits));
}
