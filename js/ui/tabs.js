/** The tabs of the column beside the map. The store's "tab" is the title of the one in front. */

import { element } from "./dom.js";

export class Tab {
  /** Its content scrolls as one. */
  node;
  button;
  #store;

  /**
   * @param {import("../core/store.js").Store} store
   * @param {string} title
   * @param {...Node} content what stands above its panels
   */
  constructor(store, title, ...content) {
    this.#store = store;
    this.title = title;
    this.node = element("div", { class: "tsne-tab", role: "tabpanel", "aria-label": title }, ...content);
    this.button = element("button", { role: "tab", onclick: () => store.put("tab", title) }, title);
    store.watch("tab", (front) => {
      this.node.hidden = front !== title;
      this.button.ariaSelected = String(front === title);
    });
  }

  /**
   * Add a panel, which is folded until its `open` is set.
   * @param {string} title
   * @param {...Node} content
   */
  panel(title, ...content) {
    const summary = element("summary", { onclick: () => setTimeout(() => this.show(panel)) }, title);
    const panel = element("details", {}, summary, element("div", { class: "tsne-fields" }, ...content));
    return this.node.appendChild(panel);
  }

  /**
   * Bring it forward, and scroll just so far that `part`, or else its top, is in sight.
   * @param {HTMLElement} [part]
   */
  show(part) {
    this.#store.put("tab", this.title);
    const { clientHeight, scrollTop } = this.node;
    const [top, height] = [part?.offsetTop ?? 0, part?.offsetHeight ?? 0];
    // Not `scrollIntoView`, which would move the notebook too.
    this.node.scrollTop = Math.min(top, Math.max(scrollTop, top + height - clientHeight));
  }
}
