/** JSON with typed arrays in it, as one run of bytes. The format is that of widget/comm/packets.py. */

/** @type {Record<string, any>} */
const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** @param {number} length */
const aligned = (length) => Math.ceil(length / 8) * 8;

/**
 * Arrays come back flat, in C order, and share the packet's memory where it is aligned.
 * @param {ArrayBufferView | ArrayBuffer} packet hosts differ
 * @returns {any}
 */
export function unpack(packet) {
  let bytes = ArrayBuffer.isView(packet)
    ? new Uint8Array(packet.buffer, packet.byteOffset, packet.byteLength)
    : new Uint8Array(packet);
  if (bytes.byteOffset % 8) bytes = bytes.slice();
  const length = new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const body = bytes.byteOffset + aligned(4 + length);
  return JSON.parse(new TextDecoder().decode(bytes.subarray(4, 4 + length)), (_, value) => {
    if (value?.$array) return new ARRAYS[value.$array](bytes.buffer, body + value.offset, value.size);
    return value?.$number ? Number(value.$number) : value;
  });
}

/**
 * @param {unknown} content
 * @returns {ArrayBuffer}
 */
export function pack(content) {
  /** @type {[Uint8Array, number][]} */
  const arrays = [];
  let end = 0;
  const json = JSON.stringify(content, (_, value) => {
    if (typeof value === "number" && !Number.isFinite(value)) return { $number: String(value) };
    const $array =
      ArrayBuffer.isView(value) && Object.keys(ARRAYS).find((name) => value instanceof ARRAYS[name]);
    if (!$array) return value;
    const offset = end;
    arrays.push([new Uint8Array(value.buffer, value.byteOffset, value.byteLength), offset]);
    end += aligned(value.byteLength);
    return { $array, offset, size: value.byteLength / ARRAYS[$array].BYTES_PER_ELEMENT };
  });
  const header = new TextEncoder().encode(json);
  const body = aligned(4 + header.length);
  const bytes = new Uint8Array(body + end);
  new DataView(bytes.buffer).setUint32(0, header.length, true);
  bytes.set(header, 4);
  for (const [array, offset] of arrays) bytes.set(array, body + offset);
  return bytes.buffer;
}
