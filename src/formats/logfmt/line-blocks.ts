/** Reads text in blocks of complete lines. */
import { type ByteSource, readRange } from '../../engine/byte-source.ts';
import { CR, LF } from '../../engine/kernels/ascii.ts';
import { findLineStarts } from '../../engine/utf8.ts';
import { Fault } from '../../errors.ts';

const BLOCK_BYTES = 64 * 1024;
const MAX_LINE_BYTES = 64 * 1024 * 1024;

/** Returns the complete lines from `start`. The result is empty if there are none, or none yet. */
export function readLineBlock(text: ByteSource, start: number): Buffer {
  for (let size = BLOCK_BYTES; size <= MAX_LINE_BYTES; size *= 2) {
    const { isGrowing } = text;
    const bytes = readRange(text, start, start + size);
    if (bytes.length < size && !isGrowing) return bytes;
    // A final CR may be half of CRLF.
    const end = Math.max(bytes.lastIndexOf(LF), bytes.subarray(0, -1).lastIndexOf(CR)) + 1;
    if (end > 0 || bytes.length < size) return bytes.subarray(0, end);
  }
  throw new Fault({
    kind: 'too_large',
    code: 'too_long',
    message: 'A line is longer than 64 MB',
    offset: start,
    size: MAX_LINE_BYTES + 1,
    limit: MAX_LINE_BYTES,
  });
}

/** Yields the byte range of each line of `block`, without its line break. */
export function* iterateLines(block: Buffer): Generator<[start: number, end: number]> {
  let start = 0;
  for (const nextStart of findLineStarts(block, 0, block.length)) {
    const isCrLf = block[nextStart - 1] === LF && block[nextStart - 2] === CR;
    yield [start, nextStart - (isCrLf ? 2 : 1)];
    start = nextStart;
  }
  if (start < block.length) yield [start, block.length];
}
