import assert from "node:assert/strict";
import { test } from "node:test";
import { pack, unpack } from "../../js/core/packets.js";

const CONTENT = {
  text: "猫 $array",
  limits: [Infinity, -Infinity, Number.NaN, null],
  odd: Uint8Array.of(1, 2, 3),
  nested: { wide: Float64Array.of(0.1, -2e300), empty: new Int32Array() },
  part: Uint16Array.of(9, 8, 7, 6).subarray(1, 3),
};

test("a packet gives back what was packed", () => {
  assert.deepEqual(unpack(pack(CONTENT)), CONTENT);
});

test("a packet may lie anywhere in a host's buffer", () => {
  const packet = new Uint8Array(pack(CONTENT));
  for (let offset = 0; offset <= 8; offset++) {
    const buffer = new Uint8Array(packet.length + 20);
    buffer.set(packet, offset);
    assert.deepEqual(unpack(new DataView(buffer.buffer, offset, packet.length)), CONTENT);
  }
});

test("the bytes are the length, the JSON and the arrays, aligned to 8", () => {
  const json = '[{"$array":"uint16","offset":0,"size":2}]';
  const expected = Buffer.alloc(56);
  expected.writeUInt32LE(json.length);
  expected.write(json, 4);
  expected.set([1, 0, 2, 1], 48);
  assert.deepEqual(Buffer.from(pack([Uint16Array.of(1, 258)])), expected);
});
