/** How true the map is to the data: two scores, which Python works out while someone looks at them. */

import { followFrames } from "../core/coalesce.js";
import { onAbort } from "../core/store.js";
import { element, textButton } from "../ui/dom.js";

/** @typedef {import("../core/app.js").App} App */

const KEPT = "neighbours kept";

/** Up to this many rows, scoring is too quick to wait for being asked. */
const MOST_UNASKED = 20_000;

/** @param {App} app */
export function quality(app) {
  if (!app.hasData) return;
  /** @type {string | null} */
  let earlier = null;
  const isShown = () => Boolean(app.get("coloring")?.computed && app.get("coloring").name.startsWith(KEPT));
  const color = textButton("Colour by neighbours kept", () => {
    if (!isShown()) earlier = app.get("coloring")?.name ?? null;
    app.order("color_with", { name: isShown() ? earlier : `${KEPT} (computed)` });
  });
  color.classList.add("tsne-link");
  const fields = scoreFields(app);
  app.tabs.explore.panel("Quality", fields, color).open = app.get("about").rows <= MOST_UNASKED;
  let isInSight = false;
  const refresh = keepScored(app, () => isInSight || isShown());
  const sight = new IntersectionObserver((changes) => {
    isInSight = Boolean(changes.at(-1)?.isIntersecting);
    refresh();
  });
  sight.observe(fields);
  onAbort(app.signal, () => sight.disconnect());
  app.watch("coloring", () => color.setAttribute("aria-pressed", String(isShown())));
}

/** Whether the scores are those of the newest map. @param {App} app */
export function isScored(app) {
  const frame = app.get("frame");
  return Boolean(frame) && app.get("scores")?.frame >= frame.serial;
}

/**
 * Have the scores follow the map while they are wanted. Call the result when they have become so.
 * @param {App} app
 * @param {() => boolean} isWanted
 */
export function keepScored(app, isWanted) {
  return followFrames(app, "score", () => isWanted() && !isScored(app));
}

/** Both scores, each with a bar. They are faint while they are not those of the map in sight. @param {App} app */
export function scoreFields(app) {
  const [kept, structure] = [field("Neighbours kept"), field("Global structure")];
  const both = element("div", { class: "tsne-scores" }, kept.node, structure.node);
  function show() {
    const { k = 10, neighbors_kept = Number.NaN, global_structure = Number.NaN } = app.get("scores") ?? {};
    kept.show(neighbors_kept, `${(100 * neighbors_kept).toFixed(1)} %`);
    structure.show(global_structure, global_structure.toFixed(3));
    kept.node.title = `How many of each point's ${k} nearest in the data are among its ${k} nearest in the map.`;
    both.ariaBusy = String(!isScored(app) || Boolean(app.get("held_frame")));
  }
  structure.node.title =
    "The rank correlation of distances in the map with those in the data. 1 is the most.";
  for (const name of ["scores", "frame", "held_frame"]) app.watch(name, show);
  return both;
}

/** @param {string} label */
function field(label) {
  const value = element("span", { class: "tsne-value" });
  const bar = element("div", { class: "tsne-progress" }, element("i"));
  return {
    node: element("div", { class: "tsne-field" }, element("span", {}, label), value, bar),
    /** @param {number} share @param {string} text */
    show(share, text) {
      value.textContent = Number.isNaN(share) ? "–" : text;
      bar.style.setProperty("--filled", `${100 * Math.max(0, share) || 0}%`);
    },
  };
}
