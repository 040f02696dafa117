/** Splits a line of logfmt into its pairs, and decodes them. */
import { BACKSLASH, QUOTE, SPACE } from '../../engine/kernels/ascii.ts';
import { describeInvalidUtf8 } from '../../engine/scanner/json-syntax-error.ts';
import { findInvalidBytes } from '../../engine/utf8.ts';
import type { Diagnostic } from '../../errors.ts';

const TAB = 0x09;
const EQUALS = 0x3d;

const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/g;
const ESCAPED_CHARACTERS: Readonly<Record<string, string>> = {
  '"': '"',
  "'": "'",
  '\\': '\\',
  '/': '/',
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** The byte ranges of a key and its value, without quotes. */
export class Pair {
  keyStart = 0;
  keyEnd = 0;
  /** -1 for a bare key. */
  valueStart = -1;
  valueEnd = -1;
  isQuoted = false;
  /** True if the bytes of the key and value are also the content of their JSON strings. */
  isPlain = true;
}

/** Decodes the escapes of JSON and of Go's `strconv.Quote`. An unknown escape stays as it is. */
function decodeEscapes(text: string): string {
  return text.replace(ESCAPE, (sequence, byte, unit, codePoint, character) =>
    character === undefined
      ? String.fromCodePoint(Number.parseInt(byte ?? unit ?? codePoint, 16))
      : (ESCAPED_CHARACTERS[character] ?? sequence),
  );
}

export function decodeKey(bytes: Buffer, { keyStart, keyEnd }: Pair): string {
  return bytes.toString('utf8', keyStart, keyEnd);
}

export function decodePairValue(bytes: Buffer, pair: Pair): string | null {
  if (pair.valueStart < 0) return null;
  const text = bytes.toString('utf8', pair.valueStart, pair.valueEnd);
  return pair.isQuoted && !pair.isPlain ? decodeEscapes(text) : text;
}

function isSeparator(byte: number): boolean {
  return byte === SPACE || byte === TAB;
}

function isPlainByte(byte: number): boolean {
  return byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH;
}

/** Returns the offset after the value. It exceeds `end` if a closing quote is missing. */
function scanValue(bytes: Buffer, start: number, end: number, pair: Pair): number {
  let offset = start;
  pair.isQuoted = start < end && bytes[start] === QUOTE;
  pair.valueStart = pair.isQuoted ? ++offset : offset;
  if (pair.isQuoted) {
    for (; offset < end && bytes[offset] !== QUOTE; offset++) {
      if (isPlainByte(bytes[offset])) continue;
      pair.isPlain = false;
      if (bytes[offset] === BACKSLASH) offset++;
    }
  } else {
    for (; offset < end && !isSeparator(bytes[offset]); offset++)
      if (!isPlainByte(bytes[offset])) pair.isPlain = false;
  }
  pair.valueEnd = offset;
  return pair.isQuoted ? offset + 1 : offset;
}

/** The pairs of the line that was scanned last. The `Pair` objects are reused. */
export class LogfmtLine {
  readonly pairs: Pair[] = [];
  pairCount = 0;

  /** Scans `bytes[start, end)`, which has no line break, and returns its syntax error, if any. */
  scan(bytes: Buffer, start: number, end: number): Diagnostic | undefined {
    this.pairCount = 0;
    for (let offset = start; ; this.pairCount++) {
      while (offset < end && isSeparator(bytes[offset])) offset++;
      if (offset >= end) return undefined;
      this.pairs[this.pairCount] ??= new Pair();
      const pair = this.pairs[this.pairCount];
      pair.keyStart = offset;
      pair.valueStart = -1;
      pair.isPlain = true;
      for (; offset < end && bytes[offset] !== EQUALS && !isSeparator(bytes[offset]); offset++) {
        if (isPlainByte(bytes[offset])) continue;
        if (bytes[offset] === QUOTE)
          return { code: 'unexpected', message: 'Unexpected quote in a key', offset };
        pair.isPlain = false;
      }
      pair.keyEnd = offset;
      if (offset === pair.keyStart)
        return { code: 'unexpected', message: 'Expected a key before "="', offset };
      if (offset < end && bytes[offset] === EQUALS)
        offset = scanValue(bytes, offset + 1, end, pair);
      if (offset > end) {
        const message = 'The quoted value is not closed on its line';
        return { code: 'unterminated', message, offset: pair.valueStart - 1 };
      }
    }
  }
}

export function findEncodingError(
  bytes: Buffer,
  start: number,
  end: number,
): Diagnostic | undefined {
  const [index] = findInvalidBytes(bytes.subarray(start, end));
  if (index === undefined) return undefined;
  return { ...describeInvalidUtf8(bytes[start + index]), offset: start + index };
}
