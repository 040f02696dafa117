import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { readStringChunks } from '../../../engine/cursor/string-content.ts';
import { BACKSLASH } from '../../../engine/kernels/ascii.ts';
import { NULL, STRING } from '../../../engine/kernels/tape.ts';
import type { OutputBuffer } from '../../../engine/printer/output-buffer.ts';
import { createUnwritableFault } from '../../format.ts';

/** Tests and writes the content of strings for the format writers, mostly without decoding it. */

export const DIGITS = '0123456789';
export const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';

/** Returns a lookup table with 1 for each byte of `bytes`, which is encoded as Latin-1. */
export function createByteSet(bytes: string): Uint8Array {
  const set = new Uint8Array(256);
  for (const byte of Buffer.from(bytes, 'latin1')) set[byte] = 1;
  return set;
}

export function containsAnyByte(
  set: Uint8Array,
  bytes: Uint8Array,
  start: number,
  end: number,
): boolean {
  for (let offset = start; offset < end; offset++) if (set[bytes[offset]] === 1) return true;
  return false;
}

export function containsOnlyBytes(
  set: Uint8Array,
  bytes: Uint8Array,
  start: number,
  end: number,
): boolean {
  for (let offset = start; offset < end; offset++) if (set[bytes[offset]] === 0) return false;
  return true;
}

/** Throws an `unwritable` fault if `text` contains a character that matches `forbidden`. */
export function rejectCharacters(forbidden: RegExp, text: string, format: string): void {
  const [character] = forbidden.exec(text) ?? [];
  if (character === undefined) return;
  const code = character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  throw createUnwritableFault(
    `${format} cannot represent the character U+${code}`,
    'Use JSON or YAML.',
  );
}

/** Writes the cursor's string in chunks, each converted by `formatChunk`, then writes `suffix`. */
export function* writeStringChunks(
  output: OutputBuffer,
  cursor: Cursor,
  formatChunk: (chunk: string) => string,
  suffix = '',
): Generator<Buffer, false> {
  for (const chunk of readStringChunks(cursor)) {
    output.writeText(formatChunk(chunk));
    if (output.isFull) yield output.flush();
  }
  output.writeText(suffix);
  return false;
}

/** Unlike `cursor.isLarge`, the result does not depend on the cursor's window. */
export function shouldWriteInChunks(cursor: Cursor): boolean {
  return cursor.end - cursor.start > 1024 * 1024;
}

export function isNullOrEmpty({ type, from: start, to: end }: Cursor): boolean {
  return type === NULL || (type === STRING && end - start === 2);
}

/** Indexed by the byte after a backslash. 0 means an unsupported escape. */
const UNESCAPED_BYTES = new Uint8Array(256);
for (const letter of '"\\/nrt') {
  UNESCAPED_BYTES[letter.charCodeAt(0)] = JSON.parse(`"\\${letter}"`).charCodeAt(0);
}

/**
 * Replaces the content of `output` with the cursor's unescaped string, without allocating one.
 * Returns false at an escape that could be a control character other than tab, LF or CR.
 */
export function tryUnescapeString(output: OutputBuffer, cursor: Cursor): boolean {
  const { bytes, from, to } = cursor;
  if (cursor.isLarge || cursor.isUnquoted) return false;
  output.length = 0;
  output.reserve(to - from);
  const target = output.bytes;
  let length = 0;
  for (let offset = from + 1; offset < to - 1; offset++) {
    const byte = bytes[offset] === BACKSLASH ? UNESCAPED_BYTES[bytes[++offset]] : bytes[offset];
    if (byte === 0) return false;
    target[length++] = byte;
  }
  output.length = length;
  return true;
}

/**
 * Encoded output text, such as a key, that outlives the cursor's window. It is serializable, and
 * `setEncodedText` reuses its buffer.
 */
export interface EncodedText {
  bytes: Uint8Array;
  length: number;
}

export function setEncodedText(
  encoded: EncodedText,
  bytes: Uint8Array,
  start = 0,
  end = bytes.length,
): EncodedText {
  encoded.length = end - start;
  if (encoded.bytes.length < encoded.length) encoded.bytes = new Uint8Array(encoded.length * 2);
  const target = encoded.bytes;
  for (let offset = start; offset < end; offset++) target[offset - start] = bytes[offset];
  return encoded;
}

export function encodeText(text = ''): EncodedText {
  return setEncodedText({ bytes: new Uint8Array(0), length: 0 }, Buffer.from(text));
}

export function writeEncodedText(output: OutputBuffer, { bytes, length }: EncodedText): void {
  output.reserve(length);
  const { bytes: target, length: start } = output;
  for (let offset = 0; offset < length; offset++) target[start + offset] = bytes[offset];
  output.length += length;
}
