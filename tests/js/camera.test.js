import assert from "node:assert/strict";
import { test } from "node:test";
import { Camera } from "../../js/drawing/camera.js";
import { Orbit } from "../../js/drawing/orbit.js";

const BOUNDS = { left: -10, right: 30, bottom: 0, top: 10 };

function following(bounds) {
  const camera = Object.assign(new Camera(), { width: 400, height: 300 });
  camera.follow(bounds, false);
  return camera;
}

function assertNear(found, expected) {
  for (const [at, value] of expected.entries()) assert.ok(Math.abs(found[at] - value) < 1e-4, `${found}`);
}

test("the whole map fits within a margin, with one scale and y upward", () => {
  const camera = following(BOUNDS);
  assertNear(camera.toScreen(-10, 10), [20, 105]);
  assertNear(camera.toScreen(30, 0), [380, 195]);
  assertNear(camera.toMap(380, 195), [30, 0]);
});

test("a zoom keeps the point under the pointer, and ends the following", () => {
  const camera = following(BOUNDS);
  const under = camera.toMap(70, 120);
  camera.zoom(3, 70, 120);
  camera.follow({ ...BOUNDS, right: 50 }, false);
  assertNear([...camera.toScreen(...under), camera.scale], [70, 120, 27]);
  camera.showWhole();
  assertNear(camera.toScreen(50, 5), [380, 150]);
});

test("a gentle camera keeps a growing map in sight", () => {
  const camera = following(BOUNDS);
  for (const right of [31, 40, 400, 4e6]) {
    camera.follow({ ...BOUNDS, right }, true);
    assert.ok(camera.toScreen(-10, 0)[0] >= 0 && camera.toScreen(right, 0)[0] <= 400);
  }
});

test("a map that leaves the picture is followed again, but one that the user leaves is not", () => {
  const [left, stayed] = [following(BOUNDS), following(BOUNDS)];
  left.pan(5000, 0);
  left.follow(BOUNDS, false);
  stayed.pan(5, 0);
  stayed.follow({ ...BOUNDS, left: 900, right: 940 }, false);
  assert.deepEqual([left.following, stayed.following], [false, true]);
});

test("a 3-D map's bounds are those of its picture, and a turn only widens them", () => {
  const axes = [Float32Array.of(-1, 1, 0, 0), Float32Array.of(0, 0, 2, -2), Float32Array.of(9, -9, 0, 0)];
  const orbit = new Orbit();
  const ends = () => Object.values(orbit.project(axes).bounds);
  assertNear(ends(), [-1, 1, -2, 2]);
  for (const angle of [Math.PI / 2, -Math.PI / 2]) {
    orbit.turn(angle, 0);
    assertNear(ends(), [-9, 9, -2, 2]);
  }
});
