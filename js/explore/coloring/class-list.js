/** Every class with its size, in the exploring tab. */

import { element, formatted, textButton } from "../../ui/dom.js";
import { classEntries, classesOf, rename } from "./class-entries.js";

/** Past this a list is slow to build. The filter reaches the rest. */
const MOST_LISTED = 1000;
const FILTER_ABOVE = 24;

/**
 * Returns what brings it into sight.
 * @param {import("../../core/app.js").App} app
 */
export function classList(app) {
  const list = element("div", { role: "group", "aria-label": "All classes" });
  const fillList = classEntries(app, list, "tsne-line");
  const filter = element("input", {
    class: "tsne-input",
    placeholder: "Find a class",
    "aria-label": "Find a class",
    oninput: fill,
    onkeydown: ({ key }) => key === "Enter" && list.querySelector("button")?.click(),
  });
  const renamer = textButton("Rename", () => {
    const entry = list.querySelector('[aria-pressed="true"]');
    if (entry instanceof HTMLElement) return rename(app, entry);
    app.store.put("refusal", { message: "Click a class first, or double-click it." });
  });
  renamer.classList.add("tsne-link");
  renamer.hidden = !app.live;
  const more = element("div", { class: "tsne-soft" });
  const heads = element("div", { class: "tsne-soft tsne-heads" }, "rows · stability");
  const panel = app.tabs.explore.panel("Classes", app.liveOnly(renamer), filter, heads, list, more);
  Object.assign(panel, { open: true, className: "tsne-classes" });

  function fill() {
    const typed = filter.value.trim().toLowerCase();
    const found = classesOf(app.get("coloring")).filter(({ label }) => label.toLowerCase().includes(typed));
    const { column, classes, stable } = app.get("stability");
    const stabilities = new Map(column === app.get("coloring")?.name ? classes : []);
    heads.hidden = !stabilities.size;
    for (const [at, entry] of fillList(found.slice(0, MOST_LISTED)).entries()) {
      entry.append(
        element(
          "small",
          { title: "Select these rows, and see what they are made of" },
          formatted(found[at].count),
        ),
      );
      if (!stabilities.size) continue;
      const stability = stabilities.get(found[at].label) ?? Number.NaN;
      const title = `Stability: how well it comes back in random halves of the rows. Trust ${stable} or more.`;
      entry.append(
        element("b", { class: "tsne-stability", title }, stability >= 0 ? stability.toFixed(2) : ""),
      );
      entry.classList.toggle("tsne-unstable", stability < stable);
    }
    more.textContent = found.length > MOST_LISTED ? `and ${formatted(found.length - MOST_LISTED)} more` : "";
  }

  app.watch("coloring", (coloring) => {
    panel.hidden = !coloring?.labels;
    filter.value = "";
    filter.hidden = !(coloring?.labels?.length > FILTER_ABOVE);
    fill();
  });
  app.watch("stability", fill);
  return () => {
    panel.open = true;
    app.tabs.explore.show(panel);
  };
}
