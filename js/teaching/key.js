/** The key under the map: for each part of the overlay, a switch, its figures and a line of words. */

import { METHODS } from "../run/steering.js";
import { element, formatted, percent, svg, textButton } from "../ui/dom.js";

/**
 * @typedef {import("../core/app.js").App} App
 * @typedef {import("./explanation-request.js").Explanation} Explanation
 */

/** More bars than this would be thinner than a pixel. */
const MOST_BARS = 150;

/** By the names that Python's `explain` takes. */
export const PARTS = {
  neighbors: { title: "Neighbours pull", describe: neighbors },
  tree: { title: "Everyone pushes", describe: tree },
  forces: { title: "Forces", describe: forces },
};

/** @param {App} app */
export function key(app) {
  const sections = Object.entries(PARTS).map(([name, { title, describe }]) => {
    const toggle = () => {
      const others = app.get("explain").filter((/** @type {string} */ part) => part !== name);
      app.set("explain", box.checked ? [...others, name] : others);
    };
    const box = element("input", { type: "checkbox", onchange: toggle });
    const body = element("div", { class: "tsne-key-body" });
    const choice = name === "tree" && app.live ? app.liveOnly(methods(app)) : "";
    const section = element("section", { "data-part": name }, element("label", {}, box, title), choice, body);
    app.watch("explain", (parts) => {
      box.checked = parts.includes(name);
    });
    app.watch("explanation", (found) => body.replaceChildren(...(found ? describe(found, app.live) : [])));
    return section;
  });
  return element("div", { class: "tsne-key", role: "group", "aria-label": "How it works" }, ...sections);
}

/** @param {App} app */
function methods(app) {
  const group = element("div", { class: "tsne-segments", role: "group", "aria-label": "How it is summed" });
  for (const [method, label] of Object.entries(METHODS)) {
    const button = group.appendChild(textButton(label, () => app.set("method", method)));
    app.watch("explanation", (found) =>
      button.setAttribute("aria-pressed", String(found?.method === method)),
    );
  }
  return group;
}

/** @param {Explanation} found */
function neighbors({ weights, perplexities }) {
  const source = perplexities.length
    ? `at perplexity ${perplexities.map((each) => formatted(each)).join(" and ")}`
    : "in the given affinities";
  if (!weights.length) return [headline("None", source), words("Only the repulsion moves this point.")];
  const each = Math.ceil(weights.length / MOST_BARS);
  const heights = weights.filter((_, rank) => rank % each === 0);
  const bars = Array.from(heights, (weight, at) => `M${at} 1V${1 - weight / weights[0]}h.8V1z`);
  const chart = svg(
    "svg",
    { viewBox: `0 0 ${heights.length} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { d: bars.join("") }),
  );
  return [
    headline(formatted(weights.length), source),
    chart,
    words(`Bars and discs show p(j|i). The nearest has ${percent(weights[0])}.`),
  ];
}

/** @param {Explanation} found @param {boolean} isLive whether there are controls to speak of */
function tree({ near, target, summarised, path, others, theta, exact_up_to }, isLive) {
  if (!near) {
    const auto = `Up to ${formatted(exact_up_to ?? 0)} points, summing every pair is fastest, so no tree is built.`;
    const [why, remedy] =
      theta === 0
        ? ["θ = 0 summarises nothing.", "Raise it to see a tree."]
        : [exact_up_to ? auto : "No tree is built.", "Choose one above to see it at work."];
    return [
      headline(formatted(others), "interactions: every other point"),
      shares([["near", others]], others),
      words(isLive ? `${why} ${remedy}` : why),
    ];
  }
  const tally = (/** @type {boolean} */ paired) => {
    const masses = summarised.mass.filter((_, cell) => target[cell] >= 0 === paired);
    const points = masses.reduce((sum, mass) => sum + mass, 0);
    return [masses.length, `${formatted(points)} ${noun(points, "point")}`];
  };
  const [[cells, inCells], [pairs, inPairs]] = /** @type {[number, string][]} */ ([
    tally(false),
    tally(true),
  ]);
  // A cell pair is worked out once for all the points of its target.
  const share = Array.from(target).reduce((sum, level) => (level < 0 ? sum : sum + 1 / path.mass[level]), 0);
  const total = near.length + cells + share;
  const shared = `A dashed cell shares them: ${formatted(share, 2)} for this point`;
  return [
    headline(formatted(total, 2), `${noun(total, "interaction")}; exact t-SNE takes ${formatted(others)}`),
    shares(Object.entries({ near: near.length, cell: cells, pair: share }), others),
    entry("near", near.length, "point", "taken one by one"),
    entry("cell", cells, "cell", `in place of ${inCells}`),
    entry("pair", pairs, "cell pair", `for ${inPairs}`),
    element("p", { hidden: !pairs }, element("i", { "data-ink": "home" }), shared),
  ];
}

/** @param {Explanation} found @param {boolean} isLive */
function forces({ attraction, repulsion, exaggeration }, isLive) {
  const [pull, push] = [Math.hypot(...attraction), Math.hypot(...repulsion)];
  const net = Math.hypot(attraction[0] + repulsion[0], attraction[1] + repulsion[1]);
  const most = Math.max(pull, push) || 1;
  const row = (/** @type {string} */ ink, /** @type {string} */ label, /** @type {number} */ size) =>
    element("div", { class: "tsne-key-force" }, label, shares([[ink, size]], Math.max(most, net)));
  return [
    headline(percent(net / most), "out of balance"),
    row("pull", exaggeration === 1 ? "attraction" : `attraction ×${formatted(exaggeration)}`, pull),
    row("near", "repulsion", push),
    words(`They nearly cancel at rest.${isLive ? " Click any point." : ""}`),
  ];
}

/** @param {string} figure @param {string} rest */
function headline(figure, rest) {
  return element("p", { class: "tsne-key-headline" }, element("b", {}, figure), ` ${rest}`);
}

/** @param {string} text */
function words(text) {
  return element("p", {}, text);
}

/** @param {string} ink @param {number} count @param {string} thing @param {string} rest */
function entry(ink, count, thing, rest) {
  const figure = element("b", {}, formatted(count));
  return element("p", { hidden: !count }, swatch(ink), figure, ` ${noun(count, thing)} ${rest}`);
}

/** @param {[ink: string, size: number][]} parts @param {number} whole */
function shares(parts, whole) {
  const pieces = parts.map(([ink, size]) => {
    const piece = swatch(ink);
    piece.style.width = `${(100 * size) / whole}%`;
    return piece;
  });
  return element("div", { class: "tsne-key-shares" }, ...pieces);
}

/** @param {string} ink */
function swatch(ink) {
  const mark = element("i", { "data-ink": ink });
  mark.style.background = `var(--${ink})`;
  return mark;
}

/** @param {number} count @param {string} singular */
function noun(count, singular) {
  return count === 1 ? singular : `${singular}s`;
}
