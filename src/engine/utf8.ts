import { isAscii, isUtf8 } from 'node:buffer';
import { getSharedKernels } from './kernel-instance.ts';
import { CR, LF } from './kernels/ascii.ts';
import { SCRATCH_ADDRESS, SCRATCH_BYTES } from './kernels/layout.ts';

export function isContinuationByte(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

function getSequenceLength(leadByte: number): number {
  return Math.clz32(~leadByte << 24) || 1;
}

/** Returns `end`, or the start of the UTF-8 sequence that `end` would split. */
export function alignToCharacterBoundary(bytes: Uint8Array, end: number): number {
  for (let offset = end - 1; offset >= 0 && offset >= end - 3; offset--) {
    if (!isContinuationByte(bytes[offset]))
      return offset + getSequenceLength(bytes[offset]) > end ? offset : end;
  }
  return end;
}

/** Yields the offset of each byte that is not part of a valid UTF-8 sequence. */
export function* findInvalidBytes(bytes: Uint8Array): Generator<number> {
  if (isUtf8(bytes)) return;
  for (let offset = 0; offset < bytes.length; offset++) {
    if (bytes[offset] < 0x80) continue;
    const length = getSequenceLength(bytes[offset]);
    if (isUtf8(bytes.subarray(offset, offset + length))) offset += length - 1;
    else yield offset;
  }
}

export function countCharacters(bytes: Uint8Array): number {
  if (isAscii(bytes)) return bytes.length;
  const { memory, functions } = getSharedKernels();
  let characterCount = bytes.length;
  for (let offset = 0; offset < bytes.length; offset += SCRATCH_BYTES) {
    const chunk = bytes.subarray(offset, offset + SCRATCH_BYTES);
    memory.set(chunk, SCRATCH_ADDRESS);
    characterCount -= functions.countContinuationBytes(SCRATCH_ADDRESS, chunk.length);
  }
  return characterCount;
}

/** Returns true if the byte at `offset` is an LF, or a CR that is not followed by an LF. */
export function isLineEnd(bytes: Uint8Array, offset: number): boolean {
  return bytes[offset] === LF || (bytes[offset] === CR && bytes[offset + 1] !== LF);
}

/** Yields the offset after each line terminator in `[start, end)`. */
export function* findLineStarts(bytes: Uint8Array, start: number, end: number): Generator<number> {
  const range = Buffer.from(bytes.buffer, bytes.byteOffset, end);
  let lineFeed = range.indexOf(LF, start);
  let carriageReturn = range.indexOf(CR, start);
  while (lineFeed >= 0 || carriageReturn >= 0) {
    const offset =
      carriageReturn < 0 || (lineFeed >= 0 && lineFeed < carriageReturn)
        ? lineFeed
        : carriageReturn;
    if (isLineEnd(bytes, offset)) yield offset + 1;
    if (offset === lineFeed) lineFeed = range.indexOf(LF, offset + 1);
    else carriageReturn = range.indexOf(CR, offset + 1);
  }
}
