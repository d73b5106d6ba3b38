/** Inspecting and selecting: the parts, in the order in which they draw and take their places. */

import { classNames } from "../views/class-names.js";
import { featureChoice } from "./feature-choice.js";
import { hover } from "./hover/hover.js";
import { marks } from "./hover/marks.js";
import { pin } from "./hover/pin.js";
import { pointing } from "./hover/pointing.js";
import { search } from "./hover/search.js";
import { labelling } from "./selection/labelling.js";
import { lasso } from "./selection/lasso.js";
import { selection } from "./selection/selection.js";
import { selectionCard } from "./selection/selection-card.js";
import { submap } from "./selection/submap.js";

const PARTS = [
  selection,
  lasso,
  pointing,
  marks,
  hover,
  classNames,
  search,
  selectionCard,
  pin,
  labelling,
  submap,
  featureChoice,
];

/** @param {import("../core/app.js").App} app */
export function explore(app) {
  for (const part of PARTS) part(app);
}
