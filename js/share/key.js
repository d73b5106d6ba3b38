/** The legend, the colour bars and the caption that are in sight, set out for a canvas. */

import { titleOf } from "../core/colors.js";

/** @typedef {{width: number, draw: (context: CanvasRenderingContext2D) => void}} Item draws at the origin */

const [LINE, GAP, MARGIN, BAR] = [18, 14, 12, 160];
const MOST_LABELS = 100;

/**
 * @param {import("../core/app.js").App} app
 * @param {number} width
 */
export function printKey(app, width) {
  const { color: ink, fontFamily } = getComputedStyle(app.root);
  const font = `11px ${fontFamily}`;
  const ruler = Object.assign(document.createElement("canvas").getContext("2d") ?? {}, { font });
  /** @type {Element[]} */
  const footers = [app.get("shared_footer"), app.footer].filter(Boolean);
  const inSight = (/** @type {string} */ selector) =>
    footers
      .flatMap((footer) => [...footer.querySelectorAll(selector)])
      .filter((node) => node.getClientRects().length && getComputedStyle(node).visibility === "visible");

  /** @param {string | null | undefined} text @returns {Item} */
  function words(text) {
    const shown = (text ?? "").replace(/^(.{70}).{2,}$/su, "$1…");
    return {
      width: /** @type {CanvasRenderingContext2D} */ (ruler).measureText(shown).width,
      draw: (context) =>
        Object.assign(context, { font, fillStyle: ink, textBaseline: "middle" }).fillText(shown, 0, 0),
    };
  }

  const [labels, coloring] = [inSight(".tsne-entry"), app.get("coloring")];
  const items = [
    ...labels
      .slice(0, MOST_LABELS)
      .map((entry) => joined([dot(colorsOf(entry)[0]), words(entry.textContent)], 5)),
    ...(labels.length > MOST_LABELS ? [words("and more")] : []),
    ...inSight(".tsne-color-bar").map((scale) => {
      const [low, high] = [scale.firstChild, scale.lastChild].map((end) => words(end?.textContent));
      return joined([low, bar(colorsOf(scale)), high], 5);
    }),
    ...inSight(".tsne-color-bar + span:not(.tsne-entry)").map((unit) => words(unit.textContent)),
  ];
  const view = app.painter.views.get(app.get("view"));
  if (view?.colored && titleOf(coloring)) items.unshift(words(`${titleOf(coloring)}:`));

  const lines = [...wrapped(items, width - 2 * MARGIN), ...(view?.caption ? [words(view.caption)] : [])];
  return {
    height: lines.length && lines.length * LINE + MARGIN,
    /** @param {CanvasRenderingContext2D} context */
    draw(context) {
      for (const [at, line] of lines.entries())
        place(context, line, (width - line.width) / 2, (at + 0.5) * LINE);
    },
  };
}

/** Those of an entry's swatch or a scale's bar. @param {Element} holder @returns {string[]} */
function colorsOf(holder) {
  return holder.querySelector("i")?.style.background.match(/rgba?\([^)]*\)/g) ?? [];
}

/** @param {string} color @returns {Item} */
function dot(color) {
  const disc = new Path2D("M0 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0");
  return { width: 9, draw: (context) => Object.assign(context, { fillStyle: color }).fill(disc) };
}

/** @param {string[]} colors @returns {Item} */
function bar(colors) {
  return {
    width: BAR,
    draw(context) {
      const gradient = context.createLinearGradient(0, 0, BAR, 0);
      for (const [at, color] of colors.entries()) gradient.addColorStop(at / (colors.length - 1), color);
      Object.assign(context, { fillStyle: gradient }).fillRect(0, -4.5, BAR, 9);
    },
  };
}

/** @param {Item[]} items @param {number} gap @returns {Item} */
function joined(items, gap) {
  return {
    width: items.reduce((sum, item) => sum + gap + item.width, -gap),
    draw(context) {
      let left = 0;
      for (const item of items) {
        place(context, item, left, 0);
        left += item.width + gap;
      }
    },
  };
}

/** @param {Item[]} items @param {number} room */
function wrapped(items, room) {
  /** @type {Item[][]} */
  const lines = [];
  for (const item of items) {
    const last = lines.at(-1);
    if (last && joined([...last, item], GAP).width <= room) last.push(item);
    else lines.push([item]);
  }
  return lines.map((line) => joined(line, GAP));
}

/** @type {(context: CanvasRenderingContext2D, item: Item, x: number, y: number) => void} */
function place(context, item, x, y) {
  context.save();
  context.translate(x, y);
  item.draw(context);
  context.restore();
}
