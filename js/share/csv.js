/** The selected rows as CSV: their numbers, their places on the map in sight, and the columns at hand. */

import { axesOf } from "../drawing/frames.js";
import { carried, textOf } from "../explore/hover/column-values.js";
import { firstRows } from "../explore/selection/selection.js";

/** What a spreadsheet would turn into something else, even within quotes. */
const MISREAD = [
  /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/, // a formula
  /^\s*[\d.]+(e[+-]?\d+)?\s*$/i, // a number, as which 007, 2E5 or a long identifier loses digits
  /^\d\d?[-/]\d+$/, // a date, such as the ages 5-10
  /^(jan|feb|mar|march|apr|april|may|jun|jul|aug|sep|sept|oct|nov|dec)[- ]?\d+$/i, // or the gene SEPT2
];
/** Spreadsheets keep this many digits of a number. */
const MOST_DIGITS = 15;

/** @param {import("../core/app.js").App} app */
export function selectionCsv(app) {
  const frame = app.get("held_frame") ?? app.get("frame");
  const [axes, columns, numbers] = [axesOf(frame), carried(app), app.get("row_numbers")];
  const names = ["row", ..."xyz".slice(0, axes.length)];
  for (let { name } of columns) {
    while (names.includes(name)) name += "_input"; // as in `to_frame`
    names.push(name);
  }
  const lines = firstRows(app.get("selection_mask"), Infinity).map((row) => [
    numbers?.[row] ?? row,
    ...axes.map((axis) => Number(axis[row].toPrecision(7))),
    ...columns.map((column) =>
      Number.isFinite(column.numbers?.[row]) ? textOf(column, row) : field(textOf(column, row)),
    ),
  ]);
  // Without the byte order mark, Excel does not read UTF-8.
  const text = `\ufeff${[names.map(field), ...lines].map((line) => `${line.join()}\r\n`).join("")}`;
  return new Blob([text], { type: "text/csv" });
}

/**
 * An apostrophe is a spreadsheet's mark of text. A label such as -1 or 12 needs none: it reads the same as a number.
 * @param {string} text
 */
function field(text) {
  const isNumber = /^-?[\d.]+$/.test(text) && String(Number(text)) === text && text.length <= MOST_DIGITS;
  if (!text || isNumber) return text;
  const mark = MISREAD.some((pattern) => pattern.test(text)) ? "'" : "";
  return `"${mark}${text.replaceAll('"', '""')}"`;
}
