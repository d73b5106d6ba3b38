/** Controls that show and set one Python attribute each. Their help and ranges are those that Python declares. */

import { element, formatted } from "./dom.js";
import { parseValue } from "./parse-value.js";

/** @typedef {import("../core/app.js").App} App */
/** @typedef {number | string | null} Value null is Python's None */

/**
 * A slider, with its value beside it in a box that takes any other.
 * @param {App} app
 * @param {string} name the attribute
 * @param {object} options
 * @param {string} options.label
 * @param {Value[]} options.stops the values that the slider offers, in order
 * @param {Record<string, Value>} [options.words] names for special values, such as Infinity or null
 * @param {boolean} [options.onRelease] assign only when the slider is let go
 * @param {(value: Value, drag?: number) => void} [options.assign] in place of setting an attribute
 */
export function slider(app, name, { label, stops, words = {}, onRelease = false, assign }) {
  const set = assign ?? app.set.bind(app, name);
  const textOf = (/** @type {Value} */ value) =>
    Object.keys(words).find((word) => words[word] === value) ??
    (typeof value === "number" ? formatted(value, 6) : (value ?? "none"));
  /** Names the drag under way, or the key held down, whose many values are one change to the user. */
  let drag = 0;
  const slide = () => set(stops[range.valueAsNumber], drag);
  /** @param {{repeat?: boolean}} event */
  const grab = ({ repeat }) => {
    if (!repeat) drag = Math.random();
  };
  const range = element("input", {
    type: "range",
    min: 0,
    max: stops.length - 1,
    "aria-label": label,
    onpointerdown: grab,
    onkeydown: grab,
    oninput: () => (onRelease ? show(stops[range.valueAsNumber]) : slide()),
    onchange: () => onRelease && slide(),
  });
  /** What is typed counts even if it reads as what was shown, which may have been rounded or automatic. */
  let isEdited = false;
  const box = element("input", {
    class: "tsne-value",
    "aria-label": `${label}, value`,
    spellcheck: "false",
    oninput() {
      isEdited = true;
    },
    onblur: commit,
    onkeydown({ key }) {
      if (key === "Enter") commit();
      if (key === "Escape") cancel();
    },
  });

  function commit() {
    const typed = isEdited && box.value.trim();
    cancel();
    if (!typed) return;
    try {
      set(parseValue(typed, app.get("declarations")[name], words));
    } catch (error) {
      app.store.put("refusal", { name, message: /** @type {Error} */ (error).message });
    }
  }

  function cancel() {
    isEdited = false;
    show(app.get(name));
  }

  /** @param {Value} value */
  function show(value) {
    const distances = stops.map((stop) => (stop === value ? -1 : Math.abs(numeric(stop) - numeric(value))));
    const nearest = distances.indexOf(Math.min(...distances.filter((distance) => !Number.isNaN(distance))));
    if (nearest >= 0) range.valueAsNumber = nearest;
    range.style.setProperty("--filled", `${(100 * range.valueAsNumber) / (stops.length - 1 || 1)}%`);
    range.setAttribute("aria-valuetext", textOf(value));
    if (!isEdited) box.value = textOf(value);
    box.style.minWidth = `${textOf(value).length + 1}ch`;
  }

  app.watch(name, show);
  return field(app, name, label, box, range);
}

/**
 * A menu.
 * @param {App} app
 * @param {string} name the attribute
 * @param {{label: string, choices: [value: any, text: string][]}} options
 */
export function menu(app, name, { label, choices }) {
  const select = element(
    "select",
    { "aria-label": label, onchange: () => app.set(name, choices[select.selectedIndex][0]) },
    ...choices.map(([value, text]) => element("option", { value: String(value) }, text)),
  );
  app.watch(name, (value) => {
    select.selectedIndex = choices.findIndex(([choice]) => choice === value);
  });
  return field(app, name, label, select);
}

/**
 * @param {App} app
 * @param {string} name
 * @param {string} label
 * @param {...HTMLElement} controls
 */
function field(app, name, label, ...controls) {
  // Whatever was refused was refused under other values.
  app.watch(name, () => app.store.put("refusal", null));
  const why = element("small", { class: "tsne-inapplicable", hidden: true });
  app.watch("state", ({ inapplicable }) => {
    const reason = inapplicable?.[name] ?? "";
    if (reason === why.textContent) return;
    why.textContent = reason;
    why.hidden = !reason;
    for (const control of controls) control.toggleAttribute("disabled", Boolean(reason));
  });
  const attributes = { class: "tsne-field", title: app.get("declarations")[name].help, "data-name": name };
  return element("div", attributes, element("span", {}, label), ...controls, why);
}

/** @param {Value} value */
function numeric(value) {
  return typeof value === "number" ? value : Number.NaN;
}

/**
 * Round numbers from `low` to `high`, about evenly spaced on a logarithmic scale.
 * @param {number} low
 * @param {number} high
 */
export function roundStops(low, high, leading = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8]) {
  const stops = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power < high; power++) {
    stops.push(...leading.map((digits) => Number(`${digits}e${power}`)));
  }
  return [...new Set([low, ...stops.filter((stop) => stop > low && stop < high), high])];
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} step
 */
export function evenStops(low, high, step) {
  const count = Math.round((high - low) / step) + 1;
  return Array.from({ length: count }, (_, index) => Number((low + index * step).toPrecision(6)));
}
