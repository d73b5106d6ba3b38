/** The rows' texts and values: from the columns that came with the widget, or else from the kernel. */

/** @typedef {import("../../core/app.js").App} App */
/**
 * @typedef {object} ColumnValues one column, as `cells` in widget/explore/coloring.py makes it
 * @property {string} name
 * @property {Float64Array} [numbers] by row, and rounded as they are to be shown
 * @property {string[]} [labels]
 * @property {ArrayLike<number>} [codes] each row's place in `labels`; past the end where it has none
 *
 * @typedef {[name: string, text: string][]} Description
 */

/**
 * What is known of a row without asking.
 * @param {App} app
 * @param {number} row
 * @returns {Description}
 */
export function described(app, row) {
  return withoutUnlabelled(
    app,
    carried(app).map((column) => [column.name, textOf(column, row)]),
  );
}

/**
 * A row that has yet to be labelled has no gap to show.
 * @param {App} app
 * @param {Description} description
 */
function withoutUnlabelled(app, description) {
  return description.filter(([name, text]) => text || !app.get("cells").labelled.includes(name));
}

/**
 * All that can be found out about some rows.
 * @param {App} app
 * @param {number[]} rows
 * @returns {Promise<Description[]>}
 */
export async function describedInFull(app, rows) {
  /** @type {Description[]} */
  const answers = needsKernel(app) ? await app.request("describe", { rows }).catch(() => []) : [];
  return rows.map((row, index) => [
    ...new Map([...withoutUnlabelled(app, answers[index] ?? []), ...described(app, row)]),
  ]);
}

/**
 * @typedef {object} Matches
 * @property {Uint8Array} mask 1 for each row whose text contains what was typed in any case, or whose value it is
 * @property {string[]} columns the names of those in which any does
 */

/**
 * In the columns at hand. "row 7" finds that row.
 * @param {App} app
 * @param {string} typed
 * @returns {Matches}
 */
export function matching(app, typed) {
  const { rows } = app.get("about");
  const [mask, text, number] = [new Uint8Array(rows), typed.toLowerCase(), Number(typed)];
  const columns = new Set();
  for (const { name, numbers, labels = [], codes = [] } of carried(app)) {
    const hits = labels.map((label) => label.toLowerCase().includes(text));
    for (let row = 0; row < rows; row++) {
      if (!(numbers ? numbers[row] === number : hits[codes[row]])) continue;
      mask[row] = 1;
      columns.add(name);
    }
  }
  const named = Number(/^row (\d+)$/i.exec(typed)?.[1]);
  const row = app.get("row_numbers")?.indexOf(named) ?? named;
  if (row >= 0 && row < rows) mask[row] = 1;
  return { mask, columns: [...columns] };
}

/** Whether some columns were too large to come with the widget. @param {App} app */
export function needsKernel(app) {
  return app.live && !app.get("cells").complete;
}

/**
 * The hover columns, and the one that gives the colours.
 * @param {App} app
 * @returns {ColumnValues[]}
 */
export function carried(app) {
  /** @type {ColumnValues[]} */
  const columns = app.get("cells").columns;
  const coloring = app.get("coloring");
  if (!coloring || columns.some(({ name }) => name === coloring.name)) return columns;
  return [...columns, coloring.cells ?? coloring];
}

/**
 * @param {ColumnValues} column
 * @param {number} row
 */
export function textOf({ numbers, labels = [], codes = [] }, row) {
  if (!numbers) return labels[codes[row]] ?? "";
  return Number.isNaN(numbers[row]) ? "" : String(numbers[row]);
}
