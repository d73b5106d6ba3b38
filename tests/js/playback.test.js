import assert from "node:assert/strict";
import { test } from "node:test";
import { stageTimer } from "../../js/run/playback.js";

const search = (fraction) => ({ stage: "neighbours", fraction });

test("a stage's time left follows its pace, once enough of it was seen", () => {
  const left = stageTimer();
  assert.equal(left(search(0), 0), null);
  assert.equal(left(search(0.25), 30), null); // the wait before it began says nothing of its pace
  assert.equal(left(search(0.26), 33), null);
  assert.equal(left(search(0.5), 40), 20);
});

test("another stage, or the same one begun again, is timed afresh", () => {
  for (const next of [{ stage: "affinities", fraction: 0.75 }, search(0.25)]) {
    const left = stageTimer();
    left(search(0.125), 0);
    left(search(0.5), 10);
    assert.equal(left(next, 11), null);
    assert.equal(left({ ...next, fraction: next.fraction + 0.125 }, 14), 24 * (0.875 - next.fraction));
  }
});
