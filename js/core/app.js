/** One view of a widget: what every part is handed, and the places where it can put things. */

import { Painter } from "../drawing/painter.js";
import { element } from "../ui/dom.js";
import { keepKeys } from "../ui/keys.js";
import { Tab } from "../ui/tabs.js";
import { Pointer } from "./pointer.js";
import { onAbort, Store } from "./store.js";
import { Transport } from "./transport.js";

export class App {
  /** Over the map, at its top left: which view. */
  viewbar = element("div", { class: "tsne-bar" });
  /** Over the map, at its top right: tools. */
  toolbar = element("div", { class: "tsne-bar", role: "toolbar", "aria-label": "Map tools" });
  /** Under the map: the legend and the like. */
  footer = element("div", { class: "tsne-footer" });
  /** Beside the map, above whichever tab is in front. */
  runbar = element("div", { class: "tsne-runbar" });
  /** At the top of the run's tab: the main controls. */
  controls = element("div", { class: "tsne-fields" });
  /** At the top of the exploring tab: the search results, the selection and the pin. */
  cards = element("div", { class: "tsne-cards" });
  /** Under all that goes with the map: errors, offers and remarks. */
  notices = element("div", { class: "tsne-notices" });

  /** What answers a request in a page with no kernel, by its name. @type {Map<string, (details: any) => any>} */
  standIns = new Map();

  #transport;

  /**
   * @param {HTMLElement} parent
   * @param {import("./store.js").Model} model
   * @param {AbortSignal} signal aborts when the view goes away
   */
  constructor(parent, model, signal) {
    this.signal = signal;
    this.store = new Store(model, signal);
    this.#transport = new Transport(model, this.store, signal);
    this.painter = new Painter(this.store);
    this.pointer = new Pointer(this.painter.overlay);
    /** The map's box; things that float over the map are positioned in it. */
    this.stage = element("div", { class: "tsne-stage" }, this.painter.figure, this.painter.overlay);
    const header = element("div", { class: "tsne-header" }, this.viewbar, this.toolbar);
    const main = element("div", { class: "tsne-main" }, header, this.stage, this.footer, this.notices);
    const run = new Tab(this.store, "Run", this.controls);
    const explore = new Tab(this.store, "Explore", this.cards);
    /** Parts put their controls in a `panel` of one of these. */
    this.tabs = { run, explore };
    const tabs = element("div", { class: "tsne-tabs", role: "tablist" }, run.button, explore.button);
    const side = element("div", { class: "tsne-side" }, tabs, this.runbar, run.node, explore.node);
    for (const part of [this.runbar, run.node]) this.liveOnly(part);
    // It takes the focus from a click on a blank part, which the notebook would otherwise get.
    this.root = element(
      "div",
      { class: "tsne", role: "group", "aria-label": "t-SNE", tabindex: -1 },
      element("div", { class: "tsne-body" }, main, side),
    );
    keepKeys(this.root, signal);
    // For scripts on the page, the browser tests among them.
    Object.assign(this.root, { app: this });
    parent.append(this.root);
    onAbort(signal, () => this.root.remove());
  }

  /** Whether anything can be asked of Python: not in an exported page, nor once the kernel has gone. */
  get live() {
    return this.#transport.live;
  }

  /** Whether Python has the rows' features. A viewer has only their map. */
  get hasData() {
    return this.live && this.get("about").has_data;
  }

  /**
   * Have a control, or all those in an element, go out of use with the kernel.
   * @template {HTMLElement} E
   * @param {E} node
   */
  liveOnly(node) {
    this.watch("kernel_gone", () => {
      for (const each of [node, ...node.querySelectorAll("*")]) {
        if (each.matches("button, input, select")) each.toggleAttribute("inert", true);
      }
    });
    return node;
  }

  /** @param {any} bokeh */
  async open(bokeh) {
    if (this.signal.aborted) return;
    if (this.live) this.#transport.keepUp();
    for (const event of ["pointerenter", "focusin"]) {
      this.root.addEventListener(event, () => this.#transport.ping());
    }
    this.#followTheme();
    await this.painter.open(bokeh, this.signal);
  }

  /**
   * A shared trait (without its leading underscore), a live parameter, or a value of this view's own.
   * @param {string} name
   */
  get(name) {
    return this.store.get(name);
  }

  /** @type {Store["watch"]} */
  watch(name, watcher) {
    this.store.watch(name, watcher);
  }

  /** @type {Transport["set"]} */
  set(name, value, drag) {
    this.#transport.set(name, value, drag);
  }

  /** @type {Transport["request"]} */
  request(name, details) {
    const standIn = this.standIns.get(name);
    return standIn ? Promise.resolve(details).then(standIn) : this.#transport.request(name, details);
  }

  /**
   * A request made for its effect. If it fails, the reason shows at the control last used.
   * @param {string} name
   * @param {Record<string, any>} [details]
   */
  order(name, details) {
    return this.request(name, details).then(
      () => this.store.put("refusal", null),
      (error) => this.store.put("refusal", { message: error.message }),
    );
  }

  /** Hosts mark their themes in many ways and announce no change, but all set the colour of text. */
  #followTheme() {
    const read = () => {
      const [red, green, blue] = getComputedStyle(this.root).color.match(/[\d.]+/g) ?? [];
      const dark = Number(red) + Number(green) + Number(blue) > 3 * 128;
      if (dark === this.get("dark")) return;
      this.root.dataset.theme = dark ? "dark" : "light";
      this.store.put("dark", dark);
    };
    read();
    const timer = setInterval(read, 250);
    onAbort(this.signal, () => clearInterval(timer));
  }
}
