/** Reading a page that widget/share/page.py wrote. */

import { pack, unpack } from "../core/packets.js";

/** @param {Document} page */
export async function readPage(page) {
  /** @param {string} id */
  function bytesOf(id) {
    const text = atob(page.getElementById(id)?.textContent ?? "");
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return bytes;
  }
  const stream = new Blob([bytesOf("content")]).stream().pipeThrough(new DecompressionStream("gzip"));
  const content = unpack(new Uint8Array(await new Response(stream).arrayBuffer()));
  return { el: /** @type {HTMLElement} */ (page.querySelector("main")), bokeh: bytesOf("bokeh"), content };
}

/**
 * A model with no kernel behind it.
 * @param {Record<string, unknown>} values
 * @returns {import("../core/store.js").Model}
 */
export function modelOf(values) {
  return { get: (name) => (name === "_shared" ? Object.keys(values) : new DataView(pack(values[name]))) };
}
