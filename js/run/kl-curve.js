/** The KL divergence so far, over the exaggeration that the run had. */

import { element, svg } from "../ui/dom.js";

const [WIDTH, HEIGHT] = [200, 56];

/** @param {import("../core/app.js").App} app */
export function klCurve(app) {
  if (!app.hasData) return;
  const shade = svg("polygon", {}, svg("title", {}, "The exaggeration, as it was run"));
  const line = svg("polyline");
  const value = element("span", { class: "tsne-value" });
  const size = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" };
  const chart = svg("svg", { ...size, role: "img", "aria-label": "KL divergence by iteration" }, shade, line);
  const shadeName = element("small", {}, "exaggeration");
  const title =
    "How far the map's neighbourhoods are from the data's. It cannot be compared across perplexities.";
  app.controls.append(
    element(
      "div",
      { class: "tsne-field tsne-curve", title },
      element("span", {}, "KL divergence"),
      value,
      element("div", {}, chart, shadeName),
    ),
  );

  app.watch("state", ({ curve, kl_divergence, iteration, parameters }) => {
    /** @type {Record<string, Float64Array>} */
    const { iterations, divergences, exaggerations } = curve;
    const across = Array.from(iterations, (at) => (WIDTH * at) / Math.max(parameters.max_iter, iteration));
    const [low, high] = [Math.min(...divergences), Math.max(...divergences)];
    const points = across.map((x, at) => [
      x,
      4 + ((HEIGHT - 8) * (high - divergences[at])) / (high - low || 1),
    ]);
    line.setAttribute("points", points.join(" "));

    // On a logarithmic scale, from none at 1.
    const most = Math.max(1, ...exaggerations);
    const tops = exaggerations.map(
      (factor) => HEIGHT * (factor > 1 ? 1 - Math.log(factor) / Math.log(most) : 1),
    );
    const outline = [
      [0, HEIGHT],
      [0, tops[0]],
      ...across.map((x, at) => [x, tops[at]]),
      [across.at(-1), HEIGHT],
    ];
    shade.setAttribute("points", most > 1 ? outline.join(" ") : "");
    shadeName.hidden = most === 1;
    value.textContent = kl_divergence?.toFixed(3) ?? "–";
  });
}
