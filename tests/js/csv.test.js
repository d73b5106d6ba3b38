import assert from "node:assert/strict";
import { test } from "node:test";
import { selectionCsv } from "../../js/share/csv.js";

/** The lines of the CSV of a map of three rows, of which the first and the last are selected. */
async function linesOf(...columns) {
  const values = {
    frame: { low: [0, 10], high: [2, 20], levels: Uint16Array.of(0, 0, 65535, 65535, 0, 0) },
    cells: { columns },
    row_numbers: [4, 5, 6],
    selection_mask: Uint8Array.of(1, 0, 1),
  };
  return (await selectionCsv({ get: (name) => values[name] }).text()).split("\r\n");
}

test("each selected row has its number, its place and its columns", async () => {
  const numbers = { name: "x", numbers: Float64Array.of(-18917853.26, 0, Number.NaN) };
  const labels = { name: "kind", labels: ['a "b", c'], codes: [1, 0, 0] };
  assert.deepEqual(await linesOf(numbers, labels), [
    '"row","x","y","x_input","kind"',
    "4,0,20,-18917853.26,",
    '6,2,10,,"a ""b"", c"',
    "",
  ]);
});

test("only text that a spreadsheet would run or convert is marked", async () => {
  const written = async (text) => (await linesOf({ name: "t", labels: [text], codes: [0] }))[1].slice(7);
  for (const text of ["=1+1", " @A1", "007", "2E5", "SEPT2", "1:1", "5%", "1".repeat(18)]) {
    assert.equal(await written(text), `"'${text}"`);
  }
  for (const text of ["CD4", "猫"]) assert.equal(await written(text), `"${text}"`);
  for (const text of ["-1", "2024-01-31"]) assert.equal(await written(text), text);
});
