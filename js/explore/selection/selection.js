/**
 * The selection, kept the same here and in Python, where it travels as bits. "selection_mask" has the fitted rows
 * and "added_mask" those of `add_points`. Each is null if none of its rows is selected.
 */

import { addedCount } from "../picking.js";

/** @typedef {import("../../core/app.js").App} App */

const MASKS = ["selection_mask", "added_mask"];

/** @param {App} app */
export function selection(app) {
  for (const name of MASKS) app.store.put(name, null);
  app.watch("selection_bits", (shared) => {
    const mine = app.get("selection_edit");
    // The echo of an edit that a later one has replaced.
    if (mine && shared?.edit?.view === mine.view && shared.edit.count < mine.count) return;
    show(app, shared && maskOf(shared.bits, rowCount(app)));
  });
  const dim = () => app.painter.emphasize("selection", app.get("dimming") ? selected(app) : null);
  app.watch("dimming", dim);
  for (const name of MASKS)
    app.watch(name, () => (app.get("dimming") ? dim() : app.store.put("dimming", true)));
  // What is searched for or isolated must show outside the selection too.
  for (const name of ["found_mask", "isolated_mask"]) {
    let wasDimming = false;
    app.watch(name, (mask) => {
      wasDimming ||= app.get("dimming");
      app.store.put("dimming", !mask && wasDimming);
      if (!mask) wasDimming = false;
    });
  }
}

/** The fitted rows and the added ones. @param {App} app */
function rowCount(app) {
  return app.get("about").rows + addedCount(app);
}

/** One mask of the fitted rows and then the added ones, or null if nothing is selected. @param {App} app */
export function selected(app) {
  const [fitted, added] = MASKS.map((name) => app.get(name));
  if (!fitted && !added) return null;
  const mask = new Uint8Array(rowCount(app));
  mask.set(fitted ?? []);
  mask.set(added?.subarray(0, addedCount(app)) ?? [], app.get("about").rows);
  return mask;
}

/**
 * Select the rows that are 1 in `mask`, which may go on to the added ones, and tell Python.
 * @param {App} app
 * @param {Uint8Array | null} mask
 */
export function select(app, mask) {
  if (app.live) {
    const { view, count } = app.get("selection_edit") ?? { view: Math.random(), count: 0 };
    const edit = { view, count: count + 1 };
    app.store.put("selection_edit", edit);
    app.order("select", { bits: bitsOf(mask, rowCount(app)), edit });
  }
  show(app, mask);
}

/**
 * Shift adds rows to the selection, Alt takes them away, and both keep only what they have in common.
 * @param {App} app
 * @param {Uint8Array} rows
 * @param {{shiftKey: boolean, altKey: boolean}} keys
 */
export function combine(app, rows, { shiftKey, altKey }) {
  const old = selected(app) ?? new Uint8Array(rowCount(app));
  const merge = (/** @type {number} */ was, /** @type {number} */ row) =>
    altKey ? was & (shiftKey ? rows[row] : ~rows[row]) : was | rows[row];
  select(app, shiftKey || altKey ? old.map(merge) : rows);
}

/** @param {Uint8Array | null} mask */
export function countOf(mask) {
  let count = 0;
  for (let row = 0; mask && row < mask.length; row++) count += mask[row];
  return count;
}

/**
 * @param {Uint8Array} mask
 * @param {number} most
 */
export function firstRows(mask, most) {
  const rows = [];
  for (let row = mask.indexOf(1); row >= 0 && rows.length < most; row = mask.indexOf(1, row + 1))
    rows.push(row);
  return rows;
}

/**
 * @param {App} app
 * @param {Uint8Array | null} mask
 */
function show(app, mask) {
  const fitted = app.get("about").rows;
  for (const [at, part] of [mask?.subarray(0, fitted), mask?.subarray(fitted)].entries()) {
    const [old, now] = [app.get(MASKS[at]), part?.includes(1) ? part : null];
    let same = old?.length === now?.length;
    for (let row = 0; same && now && row < now.length; row++) same = old[row] === now[row];
    if (!same) app.store.put(MASKS[at], now);
  }
}

/**
 * @param {Uint8Array | null} mask
 * @param {number} rows
 */
function bitsOf(mask, rows) {
  const bits = new Uint8Array(Math.ceil(rows / 8));
  for (let row = 0; mask && row < rows; row++) bits[row >> 3] |= mask[row] << (row & 7);
  return bits;
}

/**
 * @param {Uint8Array} bits
 * @param {number} rows
 */
export function maskOf(bits, rows) {
  const mask = new Uint8Array(rows);
  for (let row = 0; row < rows; row++) mask[row] = (bits[row >> 3] >> (row & 7)) & 1;
  return mask;
}
