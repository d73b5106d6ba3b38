/** What distances are measured on: the menu of an AnnData's representations, and the offer to standardise. */

import { notice } from "../features/notices.js";
import { element, textButton } from "../ui/dom.js";

/** @param {import("../core/app.js").App} app */
export function featureChoice(app) {
  const { dominant, standardized, representations, chosen } = app.get("measured");
  const note = app.notices.querySelector(".tsne-note");
  /** The view is mounted anew, unless Python refuses. @param {object} changes */
  const measure = (changes) => app.order("measure", changes);

  if (app.live && representations.length > 1) {
    const menu = element(
      "select",
      {
        class: "tsne-input",
        "aria-label": "Representation",
        title: "Map another representation",
        onchange: () => measure({ features: menu.value }).then(reset),
      },
      ...representations.map((/** @type {string} */ name) => element("option", { value: name }, name)),
    );
    const reset = () => {
      menu.value = chosen ?? "";
    };
    reset();
    note?.append(app.liveOnly(menu));
  }

  if (standardized) {
    note?.append(element("span", {}, "· Standardised"));
    if (app.live) note?.append(app.liveOnly(textButton("Undo", () => measure({ standardize: false }))));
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
