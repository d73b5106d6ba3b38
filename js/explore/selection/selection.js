/** The selection as a mask by row, kept the same here and in Python, where it travels as bits. */

/** @typedef {import("../../core/app.js").App} App */

/** @param {App} app */
export function selection(app) {
  app.store.put("selection_mask", null);
  app.watch("selection_bits", (shared) => {
    const mine = app.get("selection_edit");
    // The echo of an edit that a later one has replaced.
    if (mine && shared?.edit?.view === mine.view && shared.edit.count < mine.count) return;
    show(app, shared && maskOf(shared.bits, app.get("about").rows));
  });
  const dim = () => app.painter.emphasize("selection", app.get("dimming") ? app.get("selection_mask") : null);
  app.watch("dimming", dim);
  app.watch("selection_mask", () => (app.get("dimming") ? dim() : app.store.put("dimming", true)));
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

/**
 * Select the rows that are 1 in `mask`, and tell Python.
 * @param {App} app
 * @param {Uint8Array | null} mask
 */
export function select(app, mask) {
  if (app.live) {
    const { view, count } = app.get("selection_edit") ?? { view: Math.random(), count: 0 };
    const edit = { view, count: count + 1 };
    app.store.put("selection_edit", edit);
    app.order("select", { bits: bitsOf(mask, app.get("about").rows), edit });
  }
  show(app, mask);
}

/**
 * Shift adds rows to the selection, Alt takes them away, and both keep only what they have in common.
 * @param {App} app
 * @param {Uint8Array} rows it is overwritten
 * @param {{shiftKey: boolean, altKey: boolean}} keys
 */
export function combine(app, rows, { shiftKey, altKey }) {
  const old = app.get("selection_mask") ?? new Uint8Array(rows.length);
  for (let row = 0; (shiftKey || altKey) && row < rows.length; row++) {
    rows[row] = altKey ? old[row] & (shiftKey ? rows[row] : 1 - rows[row]) : old[row] | rows[row];
  }
  select(app, rows);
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
  const old = app.get("selection_mask");
  let same = Boolean(old) === Boolean(mask);
  for (let row = 0; same && mask && row < mask.length; row++) same = old[row] === mask[row];
  if (!same) app.store.put("selection_mask", mask?.includes(1) ? mask : null);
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
