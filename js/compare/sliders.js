/** In a page, a slider for each parameter that was compared: together they choose the one map in sight. */

import { element } from "../ui/dom.js";

/**
 * @typedef {object} Slider
 * @property {string} name
 * @property {number} count how many values it has
 * @property {string[]} texts its value for each map. The maps are in the order of nested loops over the sliders
 */

/**
 * @param {Slider[]} all
 * @param {Record<string, unknown>} opening each slider starts at its value that is nearest to these
 * @param {(map: number) => void} choose
 */
export function sliders(all, opening, choose) {
  const fields = all.map(({ name, count }) => {
    const range = element("input", {
      type: "range",
      max: count - 1,
      value: 0,
      "aria-label": name,
      oninput: show,
    });
    const stops = Array.from({ length: count }, (_, stop) => {
      const onclick = () => {
        range.valueAsNumber = stop;
        show();
      };
      return element("span", { onclick });
    });
    const scale = element("div", { class: "tsne-stops", "aria-hidden": "true" }, ...stops);
    const node = element(
      "div",
      { class: "tsne-field", hidden: count < 2 },
      element("span", {}, name),
      range,
      scale,
    );
    node.style.setProperty("--stops", String(count));
    return { range, stops, node };
  });

  function show() {
    const places = fields.map(({ range }) => range.valueAsNumber);
    const mapAt = (/** @type {number[]} */ stops) =>
      all.reduce((map, { count }, at) => map * count + stops[at], 0);
    for (const [at, { range, stops }] of fields.entries()) {
      const { count, texts } = all[at];
      range.style.setProperty("--filled", `${(100 * places[at]) / (count - 1 || 1)}%`);
      range.ariaValueText = texts[mapAt(places)];
      for (const [stop, label] of stops.entries()) {
        label.textContent = label.title = texts[mapAt(places.with(at, stop))];
        label.classList.toggle("tsne-chosen", stop === places[at]);
      }
    }
    choose(mapAt(places));
  }

  show();
  for (const [at, { range, stops }] of fields.entries()) {
    const wanted = Number(opening[all[at].name] ?? Number.NaN);
    const values = stops.map(({ title }) => Number(title.replaceAll(",", "")));
    // As a ratio. Where the opening is no number, a value that is none either, such as "auto", is the nearest.
    const gaps = values.map((value) =>
      Object.is(value, wanted) ? 0 : Math.abs(value - wanted) / (value + wanted) || 1,
    );
    range.valueAsNumber = all[at].name in opening ? gaps.indexOf(Math.min(...gaps)) : 0;
  }
  show();
  return element("div", { class: "tsne-sliders" }, ...fields.map(({ node }) => node));
}
