/** The map drawn with the rows' own pictures: as many as fit without overlap, over faint dots for the rest. */

import { coalesce } from "../core/coalesce.js";
import { css, isDimmed, packed } from "../drawing/colors.js";
import {
  PICTURE_FRAME as FRAME,
  GROUND_OPACITY,
  GROUND_RADIUS,
  PICTURE_DIMMED,
  PICTURE_FAR,
  PICTURE_GAP,
} from "../drawing/style.js";
import { slider } from "../ui/fields.js";
import { drawable, drawn } from "./offscreen-canvas.js";
import { Raster } from "./raster.js";
import { dotsFor } from "./scatter.js";
import { spaced } from "./spacing.js";
import { ThumbnailCache } from "./thumbnails.js";

/** @typedef {import("../drawing/painter.js").Scene} Scene */

/** Making a canvas costs more than drawing from it, so this many pictures share one. */
const PER_SHEET = 256;

/** @param {import("../core/app.js").App} app */
export function images(app) {
  if (!app.get("pictures")) return;
  const thumbnails = new ThumbnailCache(app, app.get("pictures"));
  app.store.put("thumbnails", thumbnails);
  const raster = new Raster();
  /** The rows that the last paint had places for, but no pictures. @type {number[]} */
  let missing = [];
  const fetchMissing = coalesce(app, async () => {
    const rows = missing;
    await thumbnails.fetch(rows);
    if (rows.some((row) => thumbnails.held[row])) app.painter.redraw();
  });

  // The stock of pictures from files comes later.
  app.watch("pictures", (stock) => {
    if (stock) thumbnails.keep(stock);
  });

  app.painter.views.set("images", {
    label: "Pictures",
    colored: true,
    options: [
      slider(app, "image_size", {
        label: "Picture size",
        stops: [8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 64],
      }),
    ],
    paint(scene) {
      const zoom = app.get("image_size") / Math.max(thumbnails.width, thumbnails.height);
      const [width, height, gap] = [
        zoom * thumbnails.width,
        zoom * thumbnails.height,
        thumbnails.ink ? 0 : PICTURE_GAP,
      ];
      const before = app.get("pictured")?.rows ?? [];
      const placed = spaced(scene, width + gap, height + gap, claims(scene, thumbnails, before, app.live));
      missing = placed.filter((row) => !thumbnails.held[row]);
      if (missing.length) fetchMissing();
      const pictured = { rows: placed.filter((row) => thumbnails.held[row]), width, height };
      app.store.put("pictured", pictured);
      const dots = dotsFor(scene, null);
      const faint = drawable(raster.paint(scene, { ...dots, radius: Math.min(GROUND_RADIUS, dots.radius) }));
      return drawn(scene, (context) => {
        context.globalAlpha = GROUND_OPACITY;
        context.drawImage(faint, 0, 0, scene.camera.width, scene.camera.height);
        drawPictures(context, scene, thumbnails, pictured, Boolean(app.get("coloring")));
      });
    },
  });
  // Pictures that have kept their places through a run leave gaps, so they are packed afresh after it.
  const repack = () => {
    app.store.put("pictured", undefined);
    if (app.get("view") === "images") app.painter.redraw();
  };
  for (const name of ["image_size", "saved_frame"]) app.watch(name, repack);
}

/**
 * Pictures on show keep their places, so that the view does not flicker, and those at hand come before those
 * that would have to be fetched. Dimmed rows only fill what room is left.
 * @param {Scene} scene
 * @param {ThumbnailCache} thumbnails
 * @param {number[]} before
 * @param {boolean} canFetch
 */
function claims({ colors }, { held }, before, canFetch) {
  const claims = new Uint8Array(held.length);
  for (let row = 0; row < held.length; row++) {
    if (canFetch || held[row]) claims[row] = 1 + held[row] + (isDimmed(colors[row]) ? 0 : 3);
  }
  for (const row of before) claims[row] += held[row];
  return claims;
}

/**
 * @param {OffscreenCanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {ThumbnailCache} thumbnails
 * @param {{rows: number[], width: number, height: number}} pictured
 * @param {boolean} colored
 */
function drawPictures(
  context,
  { points, colors, camera, dark },
  thumbnails,
  { rows, width, height },
  colored,
) {
  const plain = packed(dark ? "#eeeeee" : "#1a1a1a");
  const tint = (/** @type {number} */ row) => (colored ? colors[row] : plain);
  /** @type {OffscreenCanvas | undefined} */
  let sheet;
  for (const [at, row] of rows.entries()) {
    if (!sheet || at % PER_SHEET === 0) sheet = sheetOf(thumbnails, rows.slice(at, at + PER_SHEET), tint);
    const [x, y] = camera.toScreen(points.x[row], points.y[row]);
    const [left, top, dimmed] = [x - width / 2, y - height / 2, isDimmed(colors[row])];
    context.globalAlpha = dimmed
      ? PICTURE_DIMMED
      : PICTURE_FAR + (1 - PICTURE_FAR) * (points.depth?.[row] ?? 1);
    if (colored && !thumbnails.ink) {
      context.fillStyle = css(colors[row]);
      context.fillRect(left - FRAME, top - FRAME, width + 2 * FRAME, height + 2 * FRAME);
    }
    const down = (at % PER_SHEET) * thumbnails.height;
    context.drawImage(sheet, 0, down, thumbnails.width, thumbnails.height, left, top, width, height);
  }
}

/**
 * Pictures one below another.
 * @param {ThumbnailCache} thumbnails
 * @param {number[]} rows
 * @param {(row: number) => number} tint
 */
function sheetOf(thumbnails, rows, tint) {
  const sheet = new ImageData(thumbnails.width, thumbnails.height * rows.length);
  for (const [at, row] of rows.entries()) {
    const { data } = /** @type {ImageData} */ (thumbnails.image(row, tint(row)));
    sheet.data.set(data, at * data.length);
  }
  return drawable(sheet);
}
