/** Random-access bytes: a file, a buffer, or rows that are transcoded on demand. */
export interface ByteSource {
  /**
   * Copies the bytes at `position` into `target` and returns their count, which is less than
   * `target.length` only at the end of input.
   */
  read(target: Uint8Array, position: number): number;
  /** True while bytes may still be appended: a pipe, or a file that is being followed. */
  readonly isGrowing?: boolean;
}

export function createMemorySource(bytes: Uint8Array): ByteSource {
  return {
    read(target, position) {
      const slice = bytes.subarray(position, position + target.length);
      target.set(slice);
      return slice.length;
    },
  };
}

export function readRange(source: ByteSource, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(end - start);
  return bytes.subarray(0, source.read(bytes, start));
}

/**
 * Yields the range `[start, end)` in chunks. They share one buffer, so each is valid until the next
 * iteration.
 */
export function* readChunks(
  source: ByteSource,
  start: number,
  end = Number.POSITIVE_INFINITY,
  chunkSize = 256 * 1024,
): Generator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(chunkSize, end - start)));
  for (let position = start; position < end; ) {
    const length = source.read(buffer.subarray(0, Math.min(chunkSize, end - position)), position);
    if (length === 0) return;
    position += length;
    yield buffer.subarray(0, length);
  }
}
