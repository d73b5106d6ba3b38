/** What distances are measured on: the menu of an AnnData's representations and maps, and the offer to standardise. */

import { element, textButton } from "../ui/dom.js";
import { notice } from "../ui/notices.js";

/** @param {import("../core/app.js").App} app */
export function featureChoice(app) {
  const { dominant, standardized, representations, maps, chosen, shown } = app.get("measured");
  const note = app.notices.querySelector(".tsne-note");
  /** The view is mounted anew, unless Python refuses. @param {object} changes */
  const measure = (changes) => app.order("measure", changes);

  if (app.hasData && representations.length + maps.length > 1) {
    /** @param {string} label @param {string[]} names */
    const group = (label, names) => {
      const options = names.map((name) => element("option", { value: name }, name));
      return maps.length ? [element("optgroup", { label }, ...options)] : options;
    };
    const choose = (/** @type {string} */ key) =>
      maps.includes(key) ? app.order("show_map", { key }) : measure({ features: key });
    const menu = element(
      "select",
      {
        class: "tsne-input",
        "aria-label": "Representation",
        title: "Map another representation",
        onchange: () => choose(menu.value).then(reset),
      },
      ...group("Run t-SNE on", representations),
      ...group("Show as it is", maps),
    );
    /** @type {boolean | undefined} */
    let isGiven;
    const reset = () => {
      menu.value = (isGiven ? shown : chosen) ?? "";
    };
    app.watch("state", ({ given }) => {
      if (given === isGiven) return;
      isGiven = given;
      reset();
    });
    note?.append(app.liveOnly(menu));
  }

  if (standardized) {
    if (!app.get("about").note.includes("Standardised")) note?.append(element("span", {}, "· Standardised"));
    const undo = textButton("Undo standardising", () => measure({ standardize: false }));
    if (app.hasData) note?.append(app.liveOnly(undo));
  }

  if (dominant !== null) {
    const actions = [
      app.liveOnly(textButton("Standardise", () => measure({ standardize: true }))),
      textButton("Keep", () => say("")),
    ];
    const say = notice(app, "hint", ...(app.live ? actions : []));
    say(`The scale of “${dominant}” decides nearly all distances, so the other features hardly count.`);
  }
}
