/** The selected rows as CSV: their numbers, their places on the map in sight, and the columns at hand. */

import { axesOf } from "../drawing/frames.js";
import { carried, textOf } from "../explore/hover/column-values.js";
import { firstRows } from "../explore/selection/selection.js";

/** The start of a formula, or the apostrophe itself, so that taking one off always gives the text back. */
const FORMULA = /^[\t\r\n']|^\s*[=+\-@＝＋－＠]/;
/** The only words in a spreadsheet's dates and times. */
const NUMERIC_WORD =
  /^([ap]m|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)$/i;
const EXPONENT = /(?<=\d)e(?=[+-]?\d)/i;
const ISO_DATE = /^\d{4}-\d\d-\d\d( \d\d:\d\d(:[\d.]+)?)?$/;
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
 * Text that a spreadsheet would run or convert, even within quotes, gets an apostrophe, which is its mark of text.
 * Plain numbers and ISO dates need none, since every reader takes them for what they are.
 * @param {string} text
 */
function field(text) {
  const isNumber = /^-?[\d.]+$/.test(text) && String(Number(text)) === text && text.length <= MOST_DIGITS;
  if (!text || isNumber || ISO_DATE.test(text)) return text;
  const words = text.replace(EXPONENT, "").match(/\p{L}+/gu) ?? [];
  const isNumeric = /\d/.test(text) && words.every((word) => NUMERIC_WORD.test(word));
  return `"${isNumeric || FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}
