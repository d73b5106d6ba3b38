/** What the colours mean, in one line under the map: a colour bar, or as many classes as fit. */

import { onAbort } from "../../core/store.js";
import { titleOf } from "../../drawing/colors.js";
import { element, formatted, textButton } from "../../ui/dom.js";
import { classEntries, classesOf, rowsOf, selectClasses } from "./class-entries.js";
import { classList } from "./class-list.js";
import { colorMenu } from "./color-menu.js";

/** @typedef {import("../../drawing/colors.js").Coloring} Coloring */
/** @typedef {{colors: string[], ends: string[]}} Scale a colour bar, and the texts at its ends */

/** More than the widest line holds. */
const MOST_ENTRIES = 60;

/** @param {import("../../core/app.js").App} app */
export function legend(app) {
  const { store } = app;
  const list = element("div", { class: "tsne-legend", role: "group", "aria-label": "Legend" });
  store.put("isolated", new Set());
  const fillList = classEntries(app, list, "tsne-entry");
  const all = textButton("", classList(app));
  all.classList.add("tsne-link");
  const names = textButton("Names", () => app.set("class_names", !app.get("class_names")));
  names.title = "Write the classes' names on the map";
  app.watch("class_names", (shown) => names.setAttribute("aria-pressed", String(shown)));
  const take = textButton("Select", () => selectClasses(app, app.get("isolated")));
  take.title = "Select the isolated classes";
  const name = element("b", { class: "tsne-legend-name" });
  const title = app.live || app.standIns.has("color_with") ? app.liveOnly(colorMenu(app)) : name;
  const row = app.footer.appendChild(
    element("div", { class: "tsne-legend-row" }, title, list, all, take, names),
  );

  /** Entries that do not fit wrap out of sight. */
  function fit() {
    all.hidden = true;
    all.hidden = list.scrollHeight <= list.clientHeight + 1 && list.childElementCount < MOST_ENTRIES;
  }
  const resizing = new ResizeObserver(fit);
  resizing.observe(row);
  onAbort(app.signal, () => resizing.disconnect());

  app.watch("isolated", (isolated) => {
    const mask = isolated.size ? rowsOf(app.get("coloring"), isolated) : null;
    store.put("isolated_mask", mask);
    app.painter.emphasize("legend", mask);
    take.hidden = !mask;
    fit();
  });
  app.watch("coloring", (coloring) => {
    store.put("isolated", new Set());
    name.textContent = titleOf(coloring);
    names.hidden = !coloring?.labels;
    const [classes, scale] = [classesOf(coloring), coloring && scaleOf(coloring)];
    fillList(classes.slice(0, MOST_ENTRIES));
    if (scale) list.prepend(colorBar(scale));
    all.textContent = `All ${formatted(classes.length)}`;
    fit();
  });
  app.watch("view", (view) => row.classList.toggle("tsne-unused", !app.painter.views.get(view)?.colored));
}

/** @param {Scale} scale */
export function colorBar({ colors, ends: [from, to] }) {
  const bar = element("i");
  bar.style.background = `linear-gradient(to right, ${colors.join()})`;
  return element("span", { class: "tsne-color-bar" }, from, bar, to);
}

/**
 * That of a colouring by numbers; labels have none.
 * @param {Coloring} coloring
 * @returns {Scale | undefined}
 */
export function scaleOf({ palette, ends }) {
  return ends && { colors: palette.slice(0, -1), ends };
}
