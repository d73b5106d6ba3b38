/** The KL divergence so far, with the early phase shaded. */

import { element, svg } from "../ui/dom.js";

const [WIDTH, HEIGHT] = [200, 56];

/** @param {import("../core/app.js").App} app */
export function curve(app) {
  if (!app.live) return;
  const early = svg("rect", { height: HEIGHT }, svg("title", {}, "The early phase"));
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

  app.watch("state", ({ curve: { iterations, divergences }, kl_divergence, parameters }) => {
    const { max_iter, early_exaggeration_iter } = parameters;
    const [low, high] = [Math.min(...divergences), Math.max(...divergences)];
    const points = Array.from(divergences, (divergence, at) => [
      (WIDTH * iterations[at]) / max_iter,
      4 + ((HEIGHT - 8) * (high - divergence)) / (high - low || 1),
    ]);
    line.setAttribute("points", points.join(" "));
    const share = Math.min(1, early_exaggeration_iter / max_iter);
    early.setAttribute("width", String(WIDTH * share));
    earlyName.hidden = share < 0.15;
    value.textContent = kl_divergence?.toFixed(3) ?? "–";
  });
}
