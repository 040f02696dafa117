/** A key encoded once for repeated byte comparison. */
export class Key {
  /** The JSON literal, including the quotes. */
  readonly bytes: Buffer;
  /**
   * `bytes` without the opening quote, as 32-bit words. `lastMask` selects the used bytes of the
   * last word.
   */
  readonly words: Int32Array;
  readonly lastMask: number;

  constructor(readonly text: string) {
    this.bytes = Buffer.from(JSON.stringify(text));
    const size = this.bytes.length - 1;
    this.words = new Int32Array((size + 3) >> 2);
    for (let offset = 0; offset < size; offset++)
      this.words[offset >> 2] |= this.bytes[offset + 1] << (offset << 3);
    this.lastMask = (-1 >>> (-size << 3)) | 0;
  }
}

/** FNV-1a with a final mixing step, so that all bits are well distributed. */
export function hashBytes(bytes: Uint8Array, start: number, end: number, seed = 0): number {
  let hash = seed ^ -0x7ee3623b;
  for (let offset = start; offset < end; offset++)
    hash = Math.imul(hash ^ bytes[offset], 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d);
  return hash ^ (hash >>> 13);
}
