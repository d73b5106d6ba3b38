/** In an exported page, what was written into it answers the requests of the colour menu and the timeline. */

/** @typedef {import("../core/app.js").App} App */
/** @typedef {import("../drawing/colors.js").Coloring & {cells?: object, added: object[]}} Coloring */

/** @param {App} app */
export function standIns(app) {
  if (app.get("colorings")?.length) colors(app);
  if (app.get("replay")) replay(app);
}

/** @param {App} app */
function colors(app) {
  /** @type {Map<string, Coloring>} */
  const colorings = new Map();
  const first = app.get("coloring") && { ...app.get("coloring"), added: app.get("added") };
  for (const each of [first, ...app.get("colorings")]) if (each) colorings.set(each.name, each);
  app.standIns.set("color_choices", ({ typed }) => {
    const [all, text] = [[...colorings.keys()], typed.toLowerCase()];
    const names = all.filter((name) => name.toLowerCase().includes(text));
    // Enter takes the first, and the shortest is the one that was typed in full.
    return { names: typed ? names.sort((a, b) => a.length - b.length) : names, more: 0 };
  });
  // By name, since each map of a comparison may have values of its own.
  app.standIns.set("color_with", ({ name }) => app.store.put("color_name", name));
  app.watch("color_name", (name) => {
    const coloring = colorings.get(name) ?? null;
    // As in Python, what the colouring does not allow gives way.
    if (!coloring?.labels?.includes(app.get("density_class"))) app.store.put("density_class", null);
    if (!coloring?.labels && app.get("view") === "class_density") app.store.put("view", "scatter");
    app.store.put("coloring", coloring);
    app.store.put("added", coloring?.added ?? app.get("added_uncolored"));
  });

  // Hover, search and the CSV have them all, whichever gives the colours.
  const columns = [...app.get("cells").columns, ...[...colorings.values()].map((each) => each.cells ?? each)];
  const byName = new Map(columns.map((column) => [column.name, column]));
  app.store.put("cells", { ...app.get("cells"), columns: [...byName.values()] });
}

/** @param {App} app */
function replay(app) {
  /** @type {{timeline: object, frames: import("../drawing/frames.js").Frame[]}} */
  const { timeline, frames } = app.get("replay");
  app.standIns.set("timeline", () => timeline);
  app.standIns.set("past_frame", ({ iteration }) => frames.find((frame) => frame.iteration === iteration));
}
