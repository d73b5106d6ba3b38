/** Draws the newest frame through the projection and the camera: the chosen view, then the layers above it. */

import { element } from "../ui/dom.js";
import { Camera } from "./camera.js";
import { pointColors } from "./colors.js";
import { axesOf, headOn } from "./frames.js";
import { Plot } from "./plot.js";
import { tiled } from "./tiling.js";

/** A map of this many points that has stood still this long (ms) is sorted, ready for pan and zoom. */
const [MANY, STILL] = [200_000, 600];

/**
 * All that a view or a layer draws from.
 * @typedef {object} Scene
 * @property {import("./frames.js").Frame} frame
 * @property {import("./frames.js").Points} points
 * @property {Uint32Array} colors by row, dimmed where a mask says so
 * @property {import("./tiling.js").Cloud} cloud the same points and colours, but not by row
 * @property {Camera} camera
 * @property {number} ratio device pixels per CSS pixel
 * @property {boolean} dark
 * @property {boolean} isHurried whether the map is large and has only just moved
 *
 * @typedef {object} View
 * @property {string} label
 * @property {(scene: Scene) => import("./plot.js").Picture} paint
 * @property {string} [caption] stands in the map's corner
 * @property {boolean} [colored] whether it shows the points' colours, and so needs the legend
 * @property {Node[]} [options] its controls, along the map's upper edge
 * @property {Node} [scale] what its shades mean, above the caption
 * @property {() => Key | undefined} [key] what its last picture needs in a key, beyond the colouring
 * @property {() => boolean} [offered] whether the colouring allows it
 *
 * @typedef {object} Key
 * @property {Uint32Array} [rows] those that the picture is of, if not all that are undimmed
 * @property {import("../explore/coloring/legend.js").Scale} [scale]
 * @property {string} words
 *
 * @typedef {(context: CanvasRenderingContext2D, scene: Scene) => void} Layer draws in CSS pixels
 */

export class Painter {
  camera = new Camera();
  /** By the name that Python's `view` takes. @type {Map<string, View>} */
  views = new Map();
  /** @type {Layer[]} */
  layers = [];
  /** What was drawn last. @type {Scene | undefined} */
  scene;
  /** @type {Plot | undefined} */
  plot;
  figure = element("div", { class: "tsne-figure" });
  /** Lies exactly over the map: it carries the layers and takes the pointer and the keys. */
  overlay = element("canvas", { class: "tsne-overlay", tabindex: 0, role: "img" });

  #store;
  #projection = headOn;
  /** @type {Map<string, Uint8Array>} */
  #masks = new Map();
  /** Each is kept until what it was made from changes. */
  #made = /** @type {{axes?: Float32Array[], points?: Scene["points"], colors?: Uint32Array}} */ ({});
  /** @type {Scene["cloud"] | undefined} */
  #tiled;
  #tiling = 0;
  #mapIsStale = true;
  #requested = false;

  /** @param {import("../core/store.js").Store} store */
  constructor(store) {
    this.#store = store;
    const forget = (/** @type {object} */ stale) => () => {
      Object.assign(this.#made, stale);
      this.redraw();
    };
    for (const name of ["frame", "held_frame"])
      store.watch(name, forget({ axes: undefined, points: undefined }));
    for (const name of ["coloring", "earlier_colors", "dark"])
      store.watch(name, forget({ colors: undefined }));
    store.watch("view", () => this.redraw());
  }

  /**
   * @param {any} bokeh
   * @param {AbortSignal} signal
   */
  async open(bokeh, signal) {
    const plot = await Plot.embed(bokeh, this.#store.get("figure"), this.figure, () => this.redraw());
    if (signal.aborted) return plot.remove();
    this.plot = plot;
    signal.addEventListener("abort", () => {
      this.plot = undefined;
      plot.remove();
    });
    const watchDensity = () => {
      const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
      query.addEventListener("change", watchDensity, { once: true, signal });
      this.redraw();
    };
    watchDensity();
  }

  /**
   * Project through this from now on. Call it again when what it depends on has changed.
   * @param {import("./frames.js").Projection} projection
   */
  project(projection) {
    this.#projection = projection;
    this.#made.points = undefined;
    this.redraw();
  }

  /**
   * Dim the rows that are 0 in `mask`; null takes that back.
   * @param {string} reason
   * @param {Uint8Array | null} mask
   */
  emphasize(reason, mask) {
    if (mask) this.#masks.set(reason, mask);
    else this.#masks.delete(reason);
    this.#made.colors = undefined;
    this.redraw();
  }

  /** Paint the view and the layers at the next animation frame. */
  redraw() {
    this.#mapIsStale = true;
    this.redrawLayers();
  }

  /** Paint only the layers, which is cheap at any size. */
  redrawLayers() {
    if (this.#requested) return;
    this.#requested = true;
    requestAnimationFrame(() => {
      this.#requested = false;
      const picture = this.#mapIsStale && this.#paintMap();
      this.#paintLayers();
      // Last, since Bokeh rewrites its style sheets: a layer that read a style would then wait for all of them.
      if (picture) this.plot?.show(picture, this.camera);
    });
  }

  #paintMap() {
    const [store, made] = [this.#store, this.#made];
    const frame = store.get("held_frame") ?? store.get("frame");
    const view = this.views.get(store.get("view"));
    if (!frame || !view || !this.plot || !(this.plot.frame.width * this.plot.frame.height > 0)) return;
    this.#mapIsStale = false;
    const { left, top, width, height } = this.plot.frame;
    const px = (/** @type {number} */ length) => `${length}px`;
    Object.assign(this.overlay.style, { left: px(left), top: px(top), width: px(width), height: px(height) });

    if (!(made.points && made.colors)) this.#tileWhenStill();
    made.axes ??= axesOf(frame);
    made.points ??= this.#projection(made.axes, frame);
    const [coloring, earlier, dark] = ["coloring", "earlier_colors", "dark"].map((name) => store.get(name));
    made.colors ??= pointColors(made.points.x.length, coloring, this.#masks.values(), earlier, dark);
    const camera = Object.assign(this.camera, { width, height });
    camera.follow(made.points.bounds, store.get("state")?.status === "running" && !store.get("held_frame"));
    const { points, colors } = made;
    const isHurried = colors.length >= MANY && !this.#tiled;
    const cloud = this.#tiled ?? { ...points, colors };
    this.scene = { frame, points, colors, cloud, camera, ratio: devicePixelRatio, dark, isHurried };
    const picture = view.paint(this.scene);
    store.put("scene", this.scene);
    return picture;
  }

  #tileWhenStill() {
    this.#tiled = undefined;
    clearTimeout(this.#tiling);
    this.#tiling = setTimeout(() => {
      const { points, colors } = this.#made;
      if (!points || !colors || colors.length < MANY) return;
      this.#tiled = tiled(points, colors);
      this.redraw();
    }, STILL);
  }

  #paintLayers() {
    const context = this.overlay.getContext("2d");
    if (!this.scene || !context) return;
    const { camera, ratio } = this.scene;
    const [width, height] = [Math.round(camera.width * ratio), Math.round(camera.height * ratio)];
    if (width !== this.overlay.width || height !== this.overlay.height) {
      Object.assign(this.overlay, { width, height });
    }
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, camera.width, camera.height);
    for (const layer of this.layers) {
      context.save();
      layer(context, this.scene);
      context.restore();
    }
  }
}
