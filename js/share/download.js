/** Handing a file to the browser. */

import { element } from "../ui/dom.js";

/**
 * @param {Blob} file
 * @param {string} name
 */
export function download(file, name) {
  const href = URL.createObjectURL(file);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Sent to your downloads as ${name}.`;
}
