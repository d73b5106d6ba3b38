/** The panel that finds clusters and shows the links across gaps. */

import { coalesce } from "../../core/coalesce.js";
import { element, textButton } from "../../ui/dom.js";
import { roundStops, slider } from "../../ui/fields.js";
import { links } from "./links.js";

/** @typedef {import("../../core/app.js").App} App */

/** Among the selected rows, or else all. @param {App} app @param {number} resolution */
export async function findClusters(app, resolution) {
  await app.order("find_clusters", { resolution });
  app.store.put("dimming", false);
}

/** @param {App} app */
export function clusters(app) {
  const linkControls = links(app);
  if (!app.hasData) return void (app.get("stretched") && app.tabs.explore.panel("Gaps", linkControls));

  let resolution = app.get("resolution");
  const search = coalesce(app, async () => {
    await findClusters(app, resolution);
    app.tabs.explore.show(panel);
  });
  /** @param {any} value */
  function find(value) {
    resolution = value;
    search();
  }
  const button = textButton("", () => find(app.get("resolution")));
  button.title = "Find groups among the data's own neighbours, name them, and test how stable each is.";
  const stage = element("span", { class: "tsne-soft", role: "status" });
  const stops = roundStops(0.1, 10, [1, 1.5, 2, 3, 5, 7]);
  const finer = slider(app, "resolution", { label: "Resolution", stops, onRelease: true, assign: find });
  const finding = element("div", { class: "tsne-beside" }, button, stage);
  const panel = app.liveOnly(app.tabs.explore.panel("Clusters and gaps", finding, finer, linkControls));
  Object.assign(panel, { open: true, className: "tsne-clusters" });

  app.watch("selection_mask", (mask) => {
    button.textContent = mask ? "Divide the selection" : "Find clusters";
  });
  app.watch("clustering", (/** @type {{stage: string, fraction: number} | null} */ work) => {
    stage.textContent = work
      ? `${work.stage} ${work.fraction ? `${Math.round(100 * work.fraction)} %` : "…"}`
      : "";
  });
  app.watch("stability", ({ classes }) => {
    finer.hidden = !classes.length;
  });
}
