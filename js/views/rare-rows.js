/**
 * Rows that stand out from those around them are drawn once more, on top, as in tsnewidget/figures/rare_rows.py.
 * Only one is drawn in each small square, so they cannot make a region look much higher or purer than it is.
 */

import { css, isDimmed } from "../drawing/colors.js";
import { scrambled } from "../drawing/frames.js";
import {
  CLASS_KINDS,
  NUMBER_KINDS,
  RARE_COVER,
  RARE_GRID,
  RARE_RADIUS,
  RARE_SHARE,
  RARE_SPACING,
  SMALL_CLASS,
} from "../drawing/style.js";

/** @typedef {import("../drawing/painter.js").Scene} Scene */

/**
 * The rarest kind comes first. Dimmed rows and those with no value are a kind that is never rare.
 * @param {Scene} scene
 * @param {import("../drawing/colors.js").Coloring | null} coloring
 */
export function rareRows({ points: { x, y, bounds }, colors }, coloring) {
  const [missing, areNumbers] = [coloring ? coloring.palette.length - 1 : 1, Boolean(coloring?.ends)];
  const ground = (areNumbers ? NUMBER_KINDS : Math.min(missing, CLASS_KINDS)) + 1; // next to no number
  const kindOf = Uint16Array.from({ length: missing + 1 }, (_, code) =>
    areNumbers ? (code * NUMBER_KINDS) / missing : code % CLASS_KINDS,
  ).fill(ground, missing);

  const side = Math.max(1, Math.min(RARE_GRID[1], Math.floor(Math.sqrt(x.length / RARE_GRID[0]))));
  const { left, right, bottom, top } = bounds;
  const [perUnit, kinds] = [(side * 0.999999) / (Math.max(right - left, top - bottom) || 1), ground + 1];
  const [places, counts] = [new Uint32Array(x.length), new Uint32Array(side * side * kinds)];
  const [codes, totals] = [coloring?.codes ?? new Uint8Array(x.length), new Uint32Array(kinds)];
  for (let row = 0; row < x.length; row++) {
    const cell = (((y[row] - bottom) * perUnit) | 0) * side + (((x[row] - left) * perUnit) | 0);
    const kind = isDimmed(colors[row]) ? ground : kindOf[codes[row]];
    places[row] = cell * kinds + kind;
    counts[places[row]]++;
    totals[kind]++;
  }

  const isRare = new Uint8Array(counts.length);
  for (let at = 0; at < counts.length; at += kinds) {
    const own = counts.subarray(at, at + kinds);
    const alike = areNumbers
      ? own.map((count, kind) => (own[kind - 1] ?? 0) + count + (own[kind + 1] ?? 0))
      : own;
    const bound = RARE_SHARE * alike.reduce((most, count) => Math.max(most, count));
    for (let kind = 0; kind < ground; kind++) {
      if (alike[kind] < bound && (areNumbers || totals[kind] < SMALL_CLASS * x.length)) isRare[at + kind] = 1;
    }
  }
  // Numbers sort much faster than by a function, so each row goes into the low bits of its rank.
  const [ranked, rarest] = [/** @type {number[]} */ ([]), totals.toSorted()];
  const rankOf = totals.map((total) => rarest.indexOf(total));
  for (let row = 0; row < x.length; row++) {
    if (!isRare[places[row]]) continue;
    ranked.push(Math.floor((rankOf[places[row] % kinds] + scrambled(row)) * 2 ** 16) * 2 ** 26 + row);
  }
  return Uint32Array.from(
    Float64Array.from(ranked)
      .sort()
      .map((rank) => rank % 2 ** 26),
  );
}

/**
 * The first in each square, until they cover their share. The squares keep their places on the map.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Iterable<number>} rows
 * @param {number} dotRadius
 */
export function drawRareRows(context, { points, colors, camera }, rows, dotRadius) {
  const radius = Math.max(RARE_RADIUS, dotRadius);
  const side = (RARE_SPACING * radius) / camera.scale;
  const [left, top] = [Math.floor(camera.left / side), Math.floor(camera.top / side)];
  const [columns, lines] = [camera.width, camera.height].map((it) => Math.ceil(it / camera.scale / side) + 1);
  const taken = new Uint8Array(columns * lines);
  let allowed = Math.floor((RARE_COVER * camera.width * camera.height) / (Math.PI * radius ** 2));
  for (const row of rows) {
    const column = Math.floor(points.x[row] / side) - left;
    const square = (top - Math.floor(points.y[row] / side)) * columns + column;
    if (column < 0 || column >= columns || taken[square] !== 0) continue;
    if (!allowed--) break;
    taken[square] = 1;
    context.beginPath();
    context.arc(...camera.toScreen(points.x[row], points.y[row]), radius, 0, 2 * Math.PI);
    context.fillStyle = css(colors[row]);
    context.fill();
  }
}
