/** The rows' pictures: a stock that came with the widget, and others fetched when they are wanted. */

import { coalesce } from "../core/coalesce.js";

/**
 * @typedef {object} Pictures as widget/explore/thumbnails.py sends them
 * @property {number} width
 * @property {number} height
 * @property {1 | 3 | 4} channels
 * @property {boolean} ink whether they are strokes on a blank ground, like digits
 * @property {Int32Array} rows
 * @property {Uint8Array} pixels of those rows, one picture after another
 */

const MOST_FETCHED_BYTES = 64 << 20;

export class ThumbnailCache {
  /** By row: 1 where the picture is at hand. */
  held;
  /** @type {Map<number, Uint8Array>} */
  #pixels = new Map();
  /** Oldest first. @type {Int32Array[]} */
  #fetched = [];
  /** @type {Set<number>} */
  #wanted = new Set();
  #app;
  #fetchCoalesced;

  /**
   * @param {import("../core/app.js").App} app
   * @param {Pictures} stock
   */
  constructor(app, stock) {
    this.#app = app;
    this.#fetchCoalesced = coalesce(app, () => this.#fetchWanted());
    this.width = stock.width;
    this.height = stock.height;
    this.ink = stock.ink;
    this.channels = stock.channels;
    this.held = new Uint8Array(app.get("about").rows);
    this.keep(stock);
  }

  /** Ask the kernel for those of these rows that are not at hand. @param {number[]} wanted */
  async fetch(wanted) {
    if (!this.#app.live) return;
    for (const row of wanted) this.#wanted.add(row);
    await this.#fetchCoalesced();
  }

  async #fetchWanted() {
    const rows = Int32Array.from(this.#wanted).filter((row) => !this.held[row]);
    this.#wanted.clear();
    if (!rows.length) return;
    this.keep(await this.#app.request("pictures_of", { rows }));
    this.#fetched.push(rows);
    const most = MOST_FETCHED_BYTES / (this.width * this.height * this.channels);
    // The newest stay in any case, or they would be asked for again without end.
    while (
      this.#fetched.length > 1 &&
      this.#fetched.reduce((count, batch) => count + batch.length, 0) > most
    ) {
      for (const row of this.#fetched.shift() ?? []) {
        this.#pixels.delete(row);
        this.held[row] = 0;
      }
    }
  }

  /**
   * A row's picture, if it is at hand. Given a packed colour, one of ink is drawn in that, on a clear ground.
   * @param {number} row
   * @param {number} [color]
   */
  image(row, color) {
    const source = this.#pixels.get(row);
    if (!source) return;
    const image = new ImageData(this.width, this.height);
    const pixels = new Uint32Array(image.data.buffer);
    const next = Number(this.channels > 1);
    for (let pixel = 0, at = 0; pixel < pixels.length; pixel++, at += this.channels) {
      const opacity = this.channels === 4 ? source[at + 3] : 255;
      pixels[pixel] =
        this.ink && color !== undefined
          ? (color & 0xffffff) | (source[at] << 24)
          : source[at] | (source[at + next] << 8) | (source[at + 2 * next] << 16) | (opacity << 24);
    }
    return image;
  }

  /** @param {Pictures} pictures */
  keep({ rows, pixels }) {
    const size = pixels.length / rows.length;
    for (const [at, row] of rows.entries()) {
      this.#pixels.set(row, pixels.subarray(at * size, (at + 1) * size));
      this.held[row] = 1;
    }
  }
}
