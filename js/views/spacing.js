/** Choosing rows whose pictures, each centred on its own point, do not overlap. */

import { scrambled } from "../drawing/frames.js";
import { PICTURE_CELLS as CELLS } from "../drawing/style.js";

/**
 * @param {import("../drawing/painter.js").Scene} scene
 * @param {number} width of a picture and its gap, in CSS pixels
 * @param {number} height
 * @param {Uint8Array} claims by row: a higher claim is placed first, and 0 never
 * @returns {number[]}
 */
export function spaced(scene, width, height, claims) {
  const { x, y } = scene.points;
  const [wide, high] = [width / scene.camera.scale, height / scene.camera.scale];
  const { best, columns } = candidates(scene, wide / CELLS, high / CELLS, claims);
  const cells = [];
  for (let cell = 0; cell < best.length; cell++) if (best[cell] >= 0) cells.push(cell);

  // Equal claims are taken line by line, which packs them closer than any order by chance.
  cells.sort((a, b) => claims[best[b]] - claims[best[a]] || a - b);
  const blocked = new Uint8Array(best.length);
  const placed = [];
  for (const cell of cells) {
    if (blocked[cell]) continue;
    const row = best[cell];
    placed.push(row);
    for (let down = -CELLS; down <= CELLS; down++) {
      for (let near = cell + down * columns - CELLS; near <= cell + down * columns + CELLS; near++) {
        const other = best[near];
        if (Math.abs(x[other] - x[row]) < wide && Math.abs(y[other] - y[row]) < high) blocked[near] = 1;
      }
    }
  }
  return placed;
}

/**
 * The row with the best claim in each cell, or -1. Cells keep their places on the map, so that a pan changes
 * little, and reach half a picture past the edges.
 * @param {import("../drawing/painter.js").Scene} scene
 * @param {number} wide a cell's size on the map
 * @param {number} high
 * @param {Uint8Array} claims
 */
function candidates({ points: { x, y }, camera }, wide, high, claims) {
  const left = (Math.floor(camera.left / wide) - CELLS / 2) * wide;
  const top = (Math.ceil(camera.top / high) + CELLS / 2) * high;
  const columns = Math.ceil(camera.width / camera.scale / wide) + CELLS + 1;
  const rows = Math.ceil(camera.height / camera.scale / high) + CELLS + 1;
  const best = new Int32Array(columns * rows).fill(-1);
  const ranks = new Float32Array(best.length).fill(1);
  for (let row = 0; row < x.length; row++) {
    const across = (x[row] - left) / wide;
    const down = (top - y[row]) / high;
    if (!(across >= 0 && across < columns && down >= 0 && down < rows)) continue;
    const cell = (down | 0) * columns + (across | 0);
    const rank = claims[row] + scrambled(row);
    if (rank < ranks[cell]) continue;
    ranks[cell] = rank;
    best[cell] = row;
  }
  return { best, columns };
}
