/** A canvas as a PNG file that states its resolution, which a browser's own does not. */

const INCHES_PER_METRE = 1 / 0.0254;
/** The signature and the IHDR chunk, which come first in every PNG. */
const HEADER_BYTES = 33;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} dpi
 */
export async function png(canvas, dpi) {
  /** @type {Blob | null} */
  const plain = await new Promise((resolve) => canvas.toBlob(resolve));
  if (!plain) throw new Error("The browser could not make so large a picture.");
  // Length, name, pixels per unit on each axis, the unit, and a checksum of all but the length.
  const chunk = new Uint8Array(21);
  const fields = new DataView(chunk.buffer);
  fields.setUint32(0, 9);
  chunk.set(new TextEncoder().encode("pHYs"), 4);
  for (const at of [8, 12]) fields.setUint32(at, Math.round(dpi * INCHES_PER_METRE));
  chunk[16] = 1;
  fields.setUint32(17, crc32(chunk.subarray(4, 17)));
  return new Blob([plain.slice(0, HEADER_BYTES), chunk, plain.slice(HEADER_BYTES)], { type: "image/png" });
}

/** @param {Uint8Array} bytes */
function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}
