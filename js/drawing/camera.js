/** Which part of the plane is shown. One scale serves both axes. */

/** @typedef {import("./frames.js").Bounds} Bounds */

const MARGIN = 0.05;
/** A map smaller than this (px) is as good as out of sight. */
const LEAST_VISIBLE = 8;

export class Camera {
  /** The point of the map at the middle of the picture. */
  x = 0;
  y = 0;
  /** CSS pixels per unit of the map. */
  scale = 1;
  width = 1;
  height = 1;
  /** It keeps the whole map in sight until the user moves it. */
  following = true;
  /** The scale at which the whole map is in sight. */
  wholeScale = 1;
  #wholeCentre = [0, 0];
  /** @type {Bounds | undefined} */
  #bounds;

  get left() {
    return this.x - this.width / 2 / this.scale;
  }

  get top() {
    return this.y + this.height / 2 / this.scale;
  }

  /**
   * @param {Bounds} bounds
   * @param {boolean} gently whether to smooth over the small jumps that a restless outlier makes
   */
  follow(bounds, gently) {
    const { left, right, bottom, top } = bounds;
    const room = 1 - 2 * MARGIN;
    const fitting = room * Math.min(this.width / (right - left), this.height / (top - bottom));
    this.wholeScale = Number.isFinite(fitting) ? fitting : 1;
    this.#wholeCentre = [(left + right) / 2, (bottom + top) / 2];
    // The user may leave the map, but the map must not leave the user with a blank picture.
    if (!this.following && this.#bounds && this.#sees(this.#bounds) && !this.#sees(bounds)) this.showWhole();
    this.#bounds = bounds;
    if (!this.following) return;
    const [dx, dy] = [this.#wholeCentre[0] - this.x, this.#wholeCentre[1] - this.y];
    const zoom = this.wholeScale / this.scale;
    const jump = Math.abs(Math.log(zoom)) / 2 + (Math.hypot(dx, dy) * this.scale) / this.height;
    // Lag by less than the margin, so that no point leaves the picture.
    const share = gently ? Math.max(0.2, 1 - (0.8 * MARGIN) / jump) : 1;
    this.x += share * dx;
    this.y += share * dy;
    this.scale *= zoom ** share;
  }

  /** @param {Bounds} bounds */
  #sees({ left, right, bottom, top }) {
    const [[x0, y0], [x1, y1]] = [this.toScreen(left, top), this.toScreen(right, bottom)];
    return (
      x1 > 0 && y1 > 0 && x0 < this.width && y0 < this.height && Math.max(x1 - x0, y1 - y0) > LEAST_VISIBLE
    );
  }

  /** Follow again. It moves now, not at the next paint, which a quick pan could come before. */
  showWhole() {
    this.following = true;
    [this.x, this.y] = this.#wholeCentre;
    this.scale = this.wholeScale;
  }

  /**
   * Move the map by so many pixels.
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    this.following = false;
    this.x -= dx / this.scale;
    this.y += dy / this.scale;
  }

  /**
   * Zoom about a pixel, which stays where it is.
   * @param {number} factor
   */
  zoom(factor, px = this.width / 2, py = this.height / 2) {
    const [dx, dy] = [px - this.width / 2, py - this.height / 2];
    const least = Math.min(this.scale, this.wholeScale / 8);
    const most = Math.max(this.scale, this.wholeScale * 2000);
    this.pan(-dx, -dy);
    this.scale = Math.min(Math.max(this.scale * factor, least), most);
    this.pan(dx, dy);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {[number, number]} CSS pixels from the top left corner
   */
  toScreen(x, y) {
    return [(x - this.left) * this.scale, (this.top - y) * this.scale];
  }

  /**
   * @param {number} px
   * @param {number} py
   * @returns {[number, number]}
   */
  toMap(px, py) {
    return [this.left + px / this.scale, this.top - py / this.scale];
  }
}
