/**
 * Decodes the hybrid of run-length encoding and bit-packing, in which levels and dictionary indexes
 * are stored. The library's decoder takes several branches for each value, and dominates a count.
 */

type IntegerArray = Uint8Array | Uint32Array;

/** With a shift of up to 7 bits, a wider value does not fit in one 32-bit read. */
const MAX_SINGLE_READ_WIDTH = 25;

/** Writes `output[from, to)` from `start` in `packed`, which must have 8 more bytes than that takes. */
function unpackBits(
  packed: DataView,
  start: number,
  width: number,
  output: IntegerArray,
  from: number,
  to: number,
): void {
  const mask = width === 32 ? -1 : ~(-1 << width);
  for (let index = from, bit = 0; index < to; index++, bit += width) {
    const offset = start + (bit >>> 3);
    const shift = bit & 7;
    let value = packed.getInt32(offset, true) >>> shift;
    if (width > MAX_SINGLE_READ_WIDTH && shift > 0)
      value |= packed.getUint8(offset + 4) << (32 - shift);
    output[index] = value & mask;
  }
}

/**
 * Fills `output` with values of `width` bits. Returns true if they are one run of a single value.
 * Throws a `RangeError` if `encoded` has too few.
 */
export function decodeHybrid(encoded: Uint8Array, width: number, output: IntegerArray): boolean {
  if (width > 32) throw new RangeError(`the bit width ${width} exceeds 32`);
  const bytes = new Uint8Array(encoded.length + 8);
  bytes.set(encoded);
  const view = new DataView(bytes.buffer);
  let offset = 0;
  for (let count = 0; count < output.length; ) {
    let header = 0;
    for (let shift = 0; shift === 0 || (bytes[offset - 1] >= 0x80 && shift < 35); shift += 7)
      header |= (bytes[offset++] & 0x7f) << shift;
    const isPacked = (header & 1) === 1;
    const runLength = Math.min((header >>> 1) * (isPacked ? 8 : 1), output.length - count);
    // A writer may omit the padding of the last run.
    const byteCount = Math.ceil(((isPacked ? runLength : 1) * width) / 8);
    if (offset + byteCount > encoded.length) throw new RangeError('a run exceeds its page');
    if (isPacked) unpackBits(view, offset, width, output, count, count + runLength);
    else {
      unpackBits(view, offset, 8 * byteCount, output, count, count + Math.min(1, runLength));
      output.fill(output[count], count, count + runLength);
      if (runLength === output.length) return true;
    }
    offset += byteCount;
    count += runLength;
  }
  return false;
}
