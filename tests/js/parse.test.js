import assert from "node:assert/strict";
import { test } from "node:test";
import { parseValue } from "../../js/ui/parse-value.js";

const ANY = { valid: "a number of at least 0", low: 0, high: Infinity, whole: false, also: ["auto", null] };
const WHOLE = { valid: "a whole number from 1 to 9", low: 1, high: 9, whole: true, also: [] };

test("numbers are read as people write them", () => {
  const meant = {
    " 30 ": 30,
    "1,000": 1000,
    "12 500.5": 12500.5,
    "2,5": 2.5,
    "0,500": 0.5,
    ".5": 0.5,
    "1E3": 1000,
    "∞": Infinity,
    "'Auto'": "auto",
    None: null,
    off: null,
  };
  for (const [typed, value] of Object.entries(meant))
    assert.equal(parseValue(typed, ANY, { off: null }), value);
});

test("anything else is refused, with what would do", () => {
  for (const typed of ["0", "10", "2.5", "auto", "none", "inf", "0x5", "1,2,3", "constructor", "5 px"]) {
    const message = `“${typed}” cannot be used: it must be a whole number from 1 to 9 or 'most'.`;
    assert.throws(() => parseValue(typed, WHOLE, { most: 9 }), { message });
  }
});
