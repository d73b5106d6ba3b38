/** While a view is in the page, it hides the static picture that stands in for it. */

import { element } from "../ui/dom.js";

/** @param {string} name the class of the picture */
export function hiding(name) {
  return element("style", {}, `.${name}, .jp-OutputArea-child:has(> * > .${name}) { display: none; }`);
}

/** @param {import("../core/app.js").App} app */
export function staticPreview(app) {
  if (app.get("still_name")) app.root.append(hiding(app.get("still_name")));
}
