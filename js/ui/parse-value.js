/** From what is typed in a value box to a value that may be used. */

/**
 * What Python declares of a parameter or a setting. The range is that of `Number` in rules.py.
 * @typedef {object} Declaration
 * @property {string} help
 * @property {string} valid the rule in words
 * @property {number} low
 * @property {number} high
 * @property {boolean} whole
 * @property {(string | null)[]} also the words that it takes; null is None
 */

/** No number with marked thousands starts with 0, so "0,500" is a half, as "2,5" is two and a half. */
const THOUSANDS = /^[+-]?[1-9]\d{0,2}([,_\s]\d{3})+(\.\d*)?$/;
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/;
const INFINITY = /^\+?(inf|infinity|∞)$/;

/**
 * Throws an Error that says what would be valid.
 * @param {string} typed
 * @param {Declaration} declaration
 * @param {Record<string, number | string | null>} words the control's own names for values
 */
export function parseValue(typed, { valid, low, high, whole, also }, words) {
  const text = typed
    .trim()
    .toLowerCase()
    .replace(/^(["'])(.*)\1$/, "$2");
  const value = Object.hasOwn(words, text) ? words[text] : text === "none" ? null : text;
  if (typeof value !== "number" && also.includes(value)) return value;
  const number = typeof value === "number" ? value : parseNumber(text);
  if (number >= low && number <= high && (!whole || Number.isInteger(number))) return number;
  const offered = [valid, ...Object.keys(words).map((word) => `'${word}'`)].join(" or ");
  throw new Error(`“${typed.trim().slice(0, 30)}” cannot be used: it must be ${offered}.`);
}

/** NaN if it is none. @param {string} text in lower case */
function parseNumber(text) {
  if (INFINITY.test(text)) return Infinity;
  const plain = THOUSANDS.test(text) ? text.replace(/[,_\s]/g, "") : text.replace(",", ".");
  return DECIMAL.test(plain) ? Number(plain) : Number.NaN;
}
