/** Inspecting and selecting: the parts, in the order in which they draw. */

import { lasso } from "./lasso.js";
import { marks } from "./marks.js";
import { selection } from "./selection.js";

/** @param {import("../core/app.js").App} app */
export function explore(app) {
  for (const part of [selection, marks, lasso]) part(app);
}
