import { LF } from '../kernels/ascii.ts';

/** The size at which `isFull` becomes true. */
const CHUNK_BYTES = 256 * 1024;
/** Up to this size a loop is faster than `TypedArray.set`. */
const MAX_LOOP_COPY_BYTES = 16;
/** `writeRange` copies whole words, so it may write this many bytes past the end. */
const OVERRUN_BYTES = 16;

/**
 * Copies 16 bytes per iteration, so it reads and writes up to 16 bytes past the range. Returns the
 * end offset in `target`. A float64 preserves its bits unless it is NaN, and neither UTF-8 nor zero
 * padding can encode one.
 */
function copyWords(
  source: DataView,
  from: number,
  to: number,
  target: DataView,
  offset: number,
): number {
  const shift = (offset - from) | 0;
  let sourceOffset = from;
  do {
    target.setFloat64((sourceOffset + shift) | 0, source.getFloat64(sourceOffset, true), true);
    target.setFloat64(
      (sourceOffset + shift + 8) | 0,
      source.getFloat64((sourceOffset + 8) | 0, true),
      true,
    );
    sourceOffset = (sourceOffset + 16) | 0;
  } while (sourceOffset < to);
  return (to + shift) | 0;
}

/**
 * Writes a line feed and `spaceCount` spaces, and returns the end offset. Writes up to 3 bytes past
 * it.
 */
function writeNewline(target: DataView, start: number, spaceCount: number): number {
  const end = (start + 1 + spaceCount) | 0;
  target.setInt32(start, 0x20202000 | LF, true);
  for (let offset = (start + 4) | 0; offset < end; offset = (offset + 4) | 0)
    target.setInt32(offset, 0x20202020, true);
  return end;
}

/** A growable byte buffer. The caller calls `flush` whenever `isFull` is true. */
export class OutputBuffer {
  bytes: Buffer = Buffer.allocUnsafeSlow(4096);
  view: DataView = new DataView(this.bytes.buffer);
  length = 0;
  private capacity = this.bytes.length - OVERRUN_BYTES;

  get isFull(): boolean {
    return this.length >= CHUNK_BYTES;
  }

  /** Returns the content and empties the buffer. The result is valid until the next write. */
  flush(): Buffer {
    const chunk = this.bytes.subarray(0, this.length);
    this.length = 0;
    return chunk;
  }

  reserve(byteCount: number): void {
    if (this.length + byteCount > this.capacity) this.grow(byteCount);
  }

  writeByte(byte: number): void {
    this.reserve(1);
    this.view.setUint8(this.length++, byte);
  }

  writeText(text: string): void {
    this.reserve(text.length * 3);
    this.length += this.bytes.write(text, this.length);
  }

  writeBytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    const { length } = this;
    if (bytes.length > MAX_LOOP_COPY_BYTES) this.bytes.set(bytes, length);
    else
      for (let offset = 0; offset < bytes.length; offset++)
        this.bytes[length + offset] = bytes[offset];
    this.length += bytes.length;
  }

  /** Copies `[from, to)` from a scanner window, whose padding allows reading past the range. */
  writeRange(window: DataView, from: number, to: number): void {
    if (to - from > 256) {
      this.writeBytes(new Uint8Array(window.buffer, window.byteOffset + from, to - from));
      return;
    }
    this.reserve(to - from);
    this.length = copyWords(window, from, to, this.view, this.length);
  }

  /** Writes a line feed and `spaceCount` spaces. */
  writeNewline(spaceCount: number): void {
    this.reserve(spaceCount + 1);
    this.length = writeNewline(this.view, this.length, spaceCount);
  }

  private grow(byteCount: number): void {
    const resized = Buffer.allocUnsafeSlow((this.length + byteCount + OVERRUN_BYTES) * 2);
    this.bytes.copy(resized, 0, 0, this.length);
    this.bytes = resized;
    this.view = new DataView(resized.buffer);
    this.capacity = resized.length - OVERRUN_BYTES;
  }
}
