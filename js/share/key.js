/** The key of a printed map: the classes that it shows, its colour bars and its caption, set out for a canvas. */

import { css, isDimmed, packed, titleOf } from "../drawing/colors.js";
import { DIMMED, FAINT, MOST_NAMES } from "../drawing/style.js";
import { addedClasses } from "../explore/added-points.js";
import { scaleOf } from "../explore/coloring/legend.js";
import { addedCount } from "../explore/picking.js";
import { formatted } from "../ui/dom.js";

/** @typedef {{width: number, draw: (context: CanvasRenderingContext2D) => void}} Item draws at the origin */

const [LINE, GAP, MARGIN, BAR] = [18, 14, 12, 160];
/** A long label goes on in further pieces, which may begin a line. */
const PIECE = /.{1,40}(?:\s|$)|.{1,40}/gsu;
const [DISC, DIAMOND] = ["M0 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", "M0 0l4.5-4.5L9 0L4.5 4.5z"];

/**
 * @param {import("../core/app.js").App} app
 * @param {import("../drawing/painter.js").Scene} scene
 * @param {number} width
 */
export function printKey(app, { colors }, width) {
  const { color: ink, fontFamily } = getComputedStyle(app.root);
  const font = `11px ${fontFamily}`;
  const ruler = Object.assign(document.createElement("canvas").getContext("2d") ?? {}, { font });

  /** @param {string} text @returns {Item} */
  function words(text) {
    return {
      width: /** @type {CanvasRenderingContext2D} */ (ruler).measureText(text).width,
      draw: (context) =>
        Object.assign(context, { font, fillStyle: ink, textBaseline: "middle" }).fillText(text, 0, 0),
    };
  }

  const pieces = (/** @type {string} */ text) => (text.match(PIECE) ?? [""]).map(words);
  /** @param {import("../explore/coloring/legend.js").Scale} scale */
  const colorBar = ({ colors, ends: [low, high] }) => joined([words(low), bar(colors), words(high)], 5);
  /** @param {string} shape @param {string} color @param {string} label */
  function entry(shape, color, label) {
    const [first, ...rest] = pieces(label);
    return [joined([mark(shape, color), first], 5), ...rest];
  }

  const [view, coloring] = [app.painter.views.get(app.get("view")), app.get("coloring")];
  const own = view?.key?.();
  const rows = own?.rows ?? Uint32Array.from(colors.keys()).filter((row) => !isDimmed(colors[row]));
  const items = [];
  // A view without colours names its classes only where they are not all.
  if (coloring && (view?.colored || app.get("isolated").size)) {
    const { palette, labels = [], codes } = coloring;
    const shown = new Set(rows.map((row) => codes[row]));
    const hasMissing = shown.delete(palette.length - 1);
    const scale = shown.size && view?.colored && scaleOf(coloring);
    for (const { code } of app.get("names")) shown.delete(code);
    const classes = [...labels.keys()].filter((code) => shown.has(code));
    /** @param {number} code */
    const named = (code) => {
      const label = labels[code] ?? "missing";
      return view?.colored ? entry(DISC, palette[code], label) : pieces(label);
    };
    if (titleOf(coloring))
      items.push(pieces(`${titleOf(coloring)}${scale || classes.length || hasMissing ? ":" : ""}`));
    if (scale) items.push(colorBar(scale));
    items.push(...classes.slice(0, MOST_NAMES).map(named));
    if (classes.length > MOST_NAMES) items.push(words(`and ${formatted(classes.length - MOST_NAMES)} more`));
    if (hasMissing) items.push(named(palette.length - 1));
  }
  if (rows.length < colors.length) items.push(entry(DISC, css(packed(DIMMED, FAINT)), "the rest"));
  if (addedCount(app)) items.push(entry(DIAMOND, ink, `${formatted(addedCount(app))} added`));
  items.push(...addedClasses(app).map(([label, color]) => entry(DIAMOND, color, label)));
  if (own?.scale) items.push(colorBar(own.scale));
  if (own) items.push(words(own.words));

  const lines = [
    ...wrapped(items.flat(), width - 2 * MARGIN),
    ...(view?.caption ? [words(view.caption)] : []),
  ];
  return {
    height: lines.length && lines.length * LINE + MARGIN,
    /** @param {CanvasRenderingContext2D} context */
    draw(context) {
      for (const [at, line] of lines.entries())
        place(context, line, (width - line.width) / 2, (at + 0.5) * LINE);
    },
  };
}

/** @param {string} shape @param {string} color @returns {Item} */
function mark(shape, color) {
  return {
    width: 9,
    draw: (context) => Object.assign(context, { fillStyle: color }).fill(new Path2D(shape)),
  };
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
