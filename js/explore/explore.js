/** Inspecting and selecting: the parts, in the order in which they draw and take their places. */

import { classNames } from "./class-names.js";
import { featureChoice } from "./feature-choice.js";
import { hover } from "./hover.js";
import { labelling } from "./labelling.js";
import { lasso } from "./lasso.js";
import { marks } from "./marks.js";
import { pin } from "./pin.js";
import { pointing } from "./pointing.js";
import { search } from "./search.js";
import { selection } from "./selection.js";
import { selectionCard } from "./selection-card.js";
import { submap } from "./submap.js";

const PARTS = [
  selection,
  lasso,
  pointing,
  marks,
  hover,
  classNames,
  pin,
  search,
  selectionCard,
  labelling,
  submap,
  featureChoice,
];

/** @param {import("../core/app.js").App} app */
export function explore(app) {
  for (const part of PARTS) part(app);
}
