/** The Bokeh figure. Nothing else in js/ touches BokehJS. */

/**
 * What a view paints: an image of the whole picture, or a few thousand marks, drawn in order.
 * @typedef {{x: Float32Array, y: Float32Array, size: Float32Array, color: string[]}} Marks
 * @typedef {ImageData | Marks} Picture
 */

const NO_MARKS = { x: [], y: [], size: [], color: [] };
const NO_IMAGE = { image: [] };

/**
 * Evaluate BokehJS once per page, with a private `this` so that `window.Bokeh` stays untouched.
 * @param {ArrayBufferView<ArrayBuffer>} gzipped
 * @returns {Promise<any>}
 */
export function loadBokeh(gzipped) {
  const page = /** @type {any} */ (globalThis);
  // Each widget evaluates this module anew, so the cache is the page's. The length tells versions apart.
  const key = Symbol.for(`tsnewidget.bokeh.${gzipped.byteLength}`);
  page[key] ??= (async () => {
    const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
    const scope = { Bokeh: undefined };
    // Bokeh 3.9 listens to `visualViewport` for good, which would keep every removed view in memory.
    new Function("visualViewport", await new Response(stream).text()).call(scope, null);
    return scope.Bokeh;
  })();
  return page[key];
}

export class Plot {
  #bokeh;
  #views;
  #figure;

  /**
   * @param {any} bokeh
   * @param {string} figure Bokeh's `json_item`
   * @param {HTMLElement} element
   * @param {() => void} onResize
   */
  static async embed(bokeh, figure, element, onResize) {
    const item = JSON.parse(figure);
    const { attributes } = item.doc.roots[0];
    // Even an empty title has the page's styles worked out anew at each paint.
    if (!attributes.title?.attributes?.text) attributes.title = null;
    const plot = new Plot(bokeh, await bokeh.embed.embed_item(item, element));
    const { model } = plot.#figure;
    model.on_change([model.properties.inner_width, model.properties.inner_height], onResize);
    return plot;
  }

  /**
   * @param {any} bokeh
   * @param {any} views
   */
  constructor(bokeh, views) {
    this.#bokeh = bokeh;
    this.#views = views;
    this.#figure = views.roots.find((/** @type {any} */ view) => view.frame);
  }

  /**
   * Where the map lies within the figure, inside any title or axes that the user has added.
   * @returns {{left: number, top: number, width: number, height: number}}
   */
  get frame() {
    return this.#figure.frame.bbox;
  }

  /**
   * @param {Picture} picture
   * @param {import("./camera.js").Camera} camera
   */
  show(picture, camera) {
    const figure = this.#figure;
    if (figure.canvas.pixel_ratio_changed) figure.canvas.resize(); // see `loadBokeh`
    const { x_range, y_range, document } = figure.model;
    const [raster, marks] = ["raster", "marks"].map((name) => document.get_model_by_name(name));
    const [right, bottom] = camera.toMap(camera.width, camera.height);
    figure.pause();
    x_range.setv({ start: camera.left, end: right });
    y_range.setv({ start: bottom, end: camera.top });
    figure.unpause(true);

    if (!(picture instanceof ImageData)) {
      marks.data_source.setv({ data: picture }, { check_eq: false });
      raster.data_source.data = NO_IMAGE;
      return;
    }
    /** @type {HTMLCanvasElement | undefined} */
    const kept = figure.views.get_one(raster).glyph.image_data?.[0];
    if (kept?.width === picture.width && kept.height === picture.height) {
      // As new data, the pixels would be copied three times and be shown a frame later.
      kept.getContext("2d")?.putImageData(picture, 0, 0);
      figure.invalidate_painters(raster);
      figure.repaint();
      return;
    }
    const { Uint32NDArray } = this.#bokeh.require("core/util/ndarray");
    const image = new Uint32NDArray(picture.data.buffer, [picture.height, picture.width]);
    raster.data_source.setv({ data: { image: [image] } }, { check_eq: false });
    marks.data_source.data = NO_MARKS;
  }

  /** Bokeh calls this after each paint, which may come a moment after `show`. @param {() => void} listener */
  onPainted(listener) {
    this.#figure.repainted.connect(listener);
  }

  /** The canvas with all that Bokeh has drawn. @returns {HTMLCanvasElement} */
  canvas() {
    return this.#figure.export("png").canvas;
  }

  remove() {
    const { document } = this.#figure.model;
    document.clear();
    this.#views.clear();
    this.#bokeh.documents.splice(this.#bokeh.documents.indexOf(document), 1);
  }
}
