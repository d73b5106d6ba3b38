import assert from "node:assert/strict";
import { test } from "node:test";
import { Camera } from "../../js/drawing/camera.js";
import { enclosed, pick } from "../../js/explore/picking.js";

const [BRIGHT, DIM] = [0xff000000, 0x20000000];

/** A scene with points at these pixels. */
function sceneOf(spots, colors = spots.map(() => BRIGHT), depth = undefined) {
  const camera = Object.assign(new Camera(), { x: 3, y: -7, scale: 4, width: 200, height: 200 });
  const [x, y] = [0, 1].map((axis) => spots.map((spot) => camera.toMap(...spot)[axis]));
  return { points: { x, y, depth }, colors, camera };
}

const pairs = (text) => text.split(" ").map((pair) => pair.split(",").map(Number));
const THREE = pairs("50,50 58,50 150,50");
const GRID = Array.from({ length: 10_000 }, (_, at) => [
  2 * (at % 100) + 0.25,
  2 * Math.floor(at / 100) + 0.5,
]);

test("the nearest point within reach is picked", () => {
  const found = [53, 55, 69, 71].map((x) => pick(sceneOf(THREE), x, 50));
  assert.deepEqual(found, [0, 1, 1, null]);
});

test("a dimmed point is picked only where there is no other", () => {
  const scene = sceneOf(THREE, [DIM, BRIGHT, DIM]);
  assert.deepEqual([pick(scene, 50, 50), pick(scene, 150, 50)], [1, 2]);
});

test("of points under the pointer, the front one is picked", () => {
  assert.equal(pick(sceneOf(pairs("50,50 52,50"), undefined, [0.1, 0.9]), 50, 50), 1);
});

test("a lasso takes exactly the points inside it, however it is drawn", () => {
  const corners = pairs("20,20 180,20 20,180");
  const inside = Uint8Array.from(GRID, ([x, y]) => x > 20 && y > 20 && x + y < 200);
  for (const polygon of [corners, corners.toReversed(), [...corners, ...corners]]) {
    assert.deepEqual(enclosed(sceneOf(GRID), polygon), inside);
  }
});

test("a lasso leaves out its hollow, and a line takes nothing", () => {
  const corner = pairs("10,10 100,10 100,50 50,50 50,100 10,100");
  const inside = Uint8Array.from(
    GRID,
    ([x, y]) => Math.min(x, y) > 10 && Math.max(x, y) < 100 && Math.min(x, y) < 50,
  );
  assert.deepEqual(enclosed(sceneOf(GRID), corner), inside);
  assert.ok(!enclosed(sceneOf(GRID), pairs("0,0 200,200")).includes(1));
});
