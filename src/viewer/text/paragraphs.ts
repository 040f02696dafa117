/**
 * Splits text of any size into paragraphs. A paragraph is a line, or a segment of a long line: a
 * line is also split at each multiple of `STRIDE_BYTES` that is at least one stride after its
 * start. Forward and backward scans therefore find the same boundaries with a bounded read.
 */

import { type ByteSource, readRange } from '../../engine/byte-source.ts';
import { CR, LF } from '../../engine/kernels/ascii.ts';
import { isContinuationByte } from '../../engine/utf8.ts';

const STRIDE_BYTES = 8192;
/** The maximum distance that a boundary moves forward to avoid splitting a UTF-8 character. */
const MAX_CONTINUATION_BYTES = 3;

export interface Paragraph {
  start: number;
  /** The start offset of the next paragraph. */
  end: number;
  content: string;
}

function isLineBreak(byte: number): boolean {
  return byte === LF || byte === CR;
}

function skipContinuationBytes(bytes: Buffer, startIndex: number): number {
  let index = startIndex;
  while (
    index < startIndex + MAX_CONTINUATION_BYTES &&
    index < bytes.length &&
    isContinuationByte(bytes[index])
  )
    index++;
  return index;
}

/** Returns the start offset of the paragraph that contains `offset`. */
export function findParagraphStart(text: ByteSource, offset: number): number {
  const strideOffset = offset - (offset % STRIDE_BYTES);
  const readOffset = Math.max(0, strideOffset - STRIDE_BYTES);
  const bytes = readRange(text, readOffset, offset + MAX_CONTINUATION_BYTES + 1);
  const index = offset - readOffset;
  if (bytes[index] === LF && bytes[index - 1] === CR) return findParagraphStart(text, offset - 1);
  const lastBreakIndex = bytes.subarray(0, index).findLastIndex(isLineBreak);
  if (lastBreakIndex >= 0 || strideOffset === 0) return readOffset + lastBreakIndex + 1;
  const start = readOffset + skipContinuationBytes(bytes, strideOffset - readOffset);
  return start <= offset ? start : findParagraphStart(text, strideOffset - 1);
}

/** Returns the paragraph that begins at offset `start`, or undefined at the end of the text. */
export function readParagraph(text: ByteSource, start: number): Paragraph | undefined {
  const isContinuation =
    start % STRIDE_BYTES <= MAX_CONTINUATION_BYTES &&
    start > 0 &&
    !isLineBreak(readRange(text, start - 1, start)[0]);
  const limit =
    (isContinuation ? Math.floor(start / STRIDE_BYTES) : Math.ceil(start / STRIDE_BYTES)) *
      STRIDE_BYTES +
    STRIDE_BYTES;
  const bytes = readRange(text, start, limit + MAX_CONTINUATION_BYTES);
  if (bytes.length === 0) return undefined;
  const breakIndex = bytes.subarray(0, limit - start).findIndex(isLineBreak);
  const length =
    breakIndex < 0
      ? Math.min(bytes.length, skipContinuationBytes(bytes, limit - start))
      : breakIndex;
  const breakLength =
    breakIndex < 0 ? 0 : bytes[breakIndex] === CR && bytes[breakIndex + 1] === LF ? 2 : 1;
  return { start, end: start + length + breakLength, content: bytes.toString('utf8', 0, length) };
}
