/** Choosing the hovered and the pinned point. `pointed` is the row under this view's own pointer. */

import { coalesce } from "../../core/coalesce.js";
import { pickCopy } from "../../views/copies.js";
import { pick, pickPicture } from "../picking.js";

/** @param {import("../../core/app.js").App} app */
export function pointing(app) {
  const { painter, pointer, store } = app;
  /** @type {import("../../core/pointer.js").Spot | null} */
  let resting = null;
  /** @param {{x: number, y: number}} at */
  const under = ({ x, y }) => {
    const [view, { scene }] = [app.get("view"), painter];
    const pictured = view === "images" ? pickPicture(scene, app.get("pictured"), x, y) : null;
    const row = pictured ?? pick(scene, x, y);
    return row ?? (scene && view === "scatter" ? pickCopy(app.get("discs"), scene, x, y) : null);
  };
  const point = () => {
    const added = resting && app.get("added_at")?.(resting.x, resting.y);
    const row = added ? null : resting && under(resting);
    store.put("pointed", row);
    store.put("hovered", row);
    store.put("pointed_added", added);
  };
  point();
  pointer.hovers.push((at) => {
    resting = at;
    point();
  });
  // The map may move under a pointer that does not.
  app.watch("scene", () => resting && point());

  pointer.clicks.push(({ x, y, event }) => {
    if (event.shiftKey || event.altKey || app.get("added_at")?.(x, y)) return;
    const row = under({ x, y });
    if (row !== null || app.get("pinned") !== null) app.set("pinned", row === app.get("pinned") ? null : row);
  });
  painter.overlay.addEventListener("keydown", ({ key, shiftKey, ctrlKey, metaKey }) => {
    // Those are a notebook's keys for running a cell, pressed from habit.
    if (key !== "Enter" || shiftKey || ctrlKey || metaKey) return;
    const { width, height } = painter.camera;
    app.set("pinned", pick(painter.scene, width / 2, height / 2, Infinity));
  });

  const findNeighbors = coalesce(app, async () => {
    const row = app.get("pinned");
    const rows = row === null ? null : await app.request("nearest", { row });
    if (row === app.get("pinned")) store.put("pinned_neighbors", rows);
  });
  app.watch("pinned", () => {
    store.put("pinned_neighbors", null);
    if (app.hasData) findNeighbors();
  });
}
