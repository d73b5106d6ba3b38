/** The KL divergence so far, with the early phase shaded. */

import { element, svg } from "../ui/dom.js";

const [WIDTH, HEIGHT] = [200, 56];

/** @param {import("../core/app.js").App} app */
export function curve(app) {
  if (!app.live) return;
  const early = svg("path", {}, svg("title", {}, "The early phase"));
  const line = svg("polyline");
  const value = element("span", { class: "tsne-value" });
  const size = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" };
  const chart = svg("svg", { ...size, role: "img", "aria-label": "KL divergence by iteration" }, early, line);
  const earlyName = element("small", {}, "early");
  const title =
    "How far the map's neighbourhoods are from the data's. It cannot be compared across perplexities.";
  app.controls.append(
    element(
      "div",
      { class: "tsne-field tsne-curve", title },
      element("span", {}, "KL divergence"),
      value,
      element("div", {}, chart, earlyName),
    ),
  );

  app.watch("state", ({ curve, kl_divergence, iteration, parameters }) => {
    const { iterations, divergences } = curve;
    const end = Math.max(parameters.max_iter, iteration);
    const across = (/** @type {number} */ at) => (WIDTH * Math.min(at, end)) / end;
    const [low, high] = [Math.min(...divergences), Math.max(...divergences)];
    const points = Array.from(divergences, (divergence, at) => [
      across(iterations[at]),
      4 + ((HEIGHT - 8) * (high - divergence)) / (high - low || 1),
    ]);
    line.setAttribute("points", points.join(" "));

    const spans = earlySpans(curve.early, iteration, parameters.early_exaggeration_iter).map((span) =>
      span.map(across),
    );
    early.setAttribute("d", spans.map(([from, to]) => `M${from} 0H${to}V${HEIGHT}H${from}z`).join(""));
    earlyName.hidden = !(spans[0]?.[0] === 0 && spans[0][1] >= 0.15 * WIDTH);
    value.textContent = kl_divergence?.toFixed(3) ?? "–";
  });
}

/**
 * From which iteration to which the phase is early: as it was run so far, and as it is set from here on.
 * @param {Float64Array} past each span's start, then its end
 * @param {number} iteration
 * @param {number} until
 */
function earlySpans(past, iteration, until) {
  const ends = [...past];
  if (until > iteration && ends.at(-1) === iteration) ends[ends.length - 1] = until;
  else if (until > iteration) ends.push(iteration, until);
  return Array.from({ length: ends.length / 2 }, (_, span) => ends.slice(2 * span, 2 * span + 2));
}
