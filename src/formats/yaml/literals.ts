/** Formats scalars and keys so that YAML 1.1 and 1.2 parsers read the same value. */
import { COLON, DOT, LOWER_E, MINUS, PLUS, SPACE } from '../../engine/kernels/ascii.ts';
import { containsOnlyBytes, createByteSet, DIGITS } from '../shared/writing/string-output.ts';

const HASH = 0x23;
/** Characters that require an escape sequence, or that YAML 1.1 treats as line breaks. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/u;
const UNESCAPED_BY_JSON = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;
const INDICATORS = createByteSet(' ?:,[]{}#&*!|>\'"%@`~=<');
const NUMBER_START_BYTES = createByteSet(`${DIGITS}+-.`);
/** The bytes that can occur in a number, date or time in either YAML version. */
const NUMBER_BYTES = createByteSet(`${DIGITS}+-.,_: abcdefABCDEFxXoOtTzZiInN`);
const VERSION_BYTES = createByteSet(`${DIGITS}.`);
const EXPONENT_BYTES = createByteSet(`${DIGITS}+-`);

/**
 * Packs up to five letters into an integer, ignoring case. Returns -1 if a byte is not a letter.
 */
function packWord(bytes: Uint8Array, from: number, to: number): number {
  let packed = 0;
  for (let offset = from; offset < to; offset++) {
    const letter = (bytes[offset] | 0x20) - 0x60;
    if (letter < 1 || letter > 26) return -1;
    packed = packed * 32 + letter;
  }
  return packed;
}

const KEYWORDS = new Set(
  ['y', 'n', 'yes', 'no', 'on', 'off', 'true', 'false', 'null'].map((word) =>
    packWord(Buffer.from(word), 0, word.length),
  ),
);

/** Whether the range is a version such as `1.2.3`, which no parser reads as a number. */
function isVersion(bytes: Uint8Array, from: number, to: number): boolean {
  let dotCount = 0;
  for (let offset = from; offset < to; offset++) if (bytes[offset] === DOT) dotCount++;
  return dotCount > 1 && containsOnlyBytes(VERSION_BYTES, bytes, from, to);
}

/**
 * Whether a range that starts with a digit, sign or dot could parse as anything but that string.
 */
function isAmbiguousNumberPrefix(bytes: Uint8Array, from: number, to: number): boolean {
  const firstByte = bytes[from];
  if (firstByte === MINUS && bytes[from + 1] === SPACE) return true;
  const isDocumentMarker = bytes[from + 1] === firstByte && bytes[from + 2] === firstByte;
  if (isDocumentMarker && (firstByte === MINUS || firstByte === DOT)) return true;
  return containsOnlyBytes(NUMBER_BYTES, bytes, from, to) && !isVersion(bytes, from, to);
}

/** Whether a printable, tab-free line of UTF-8 can be a plain scalar in block context. */
export function isPlainLine(bytes: Uint8Array, from: number, to: number): boolean {
  const firstByte = bytes[from];
  const lastByte = bytes[to - 1];
  if (from === to || INDICATORS[firstByte] === 1 || lastByte === SPACE || lastByte === COLON)
    return false;
  if (NUMBER_START_BYTES[firstByte] === 1) {
    if (isAmbiguousNumberPrefix(bytes, from, to)) return false;
  } else if (to - from <= 5 && KEYWORDS.has(packWord(bytes, from, to))) return false;
  // Some parsers read `e5` as a number.
  const canBeExponent = (firstByte | 0x20) === LOWER_E && to - from > 1;
  if (canBeExponent && containsOnlyBytes(EXPONENT_BYTES, bytes, from + 1, to)) return false;
  for (let offset = from + 1; offset < to; offset++) {
    if (bytes[offset] === SPACE && (bytes[offset - 1] === COLON || bytes[offset + 1] === HASH))
      return false;
  }
  return true;
}

/** Whether `text` can be written as a single-quoted scalar on one line. */
export function isPrintableLine(text: string): boolean {
  return !UNPRINTABLE.test(text) && !/[\t\n]/.test(text);
}

/** Whether `text` parses as the same string without quotes. */
export function isPlain(text: string, isInFlow = false): boolean {
  if (!isPrintableLine(text) || /^\s|\s$/.test(text)) return false;
  const bytes = Buffer.from(text);
  return isPlainLine(bytes, 0, bytes.length) && !(isInFlow && /[,[\]{}:?]/.test(text));
}

/** Whether `text` can be a `|` or `|-` block scalar with no trailing whitespace on any line. */
export function isBlockScalarSafe(text: string): boolean {
  return text.includes('\n') && !UNPRINTABLE.test(text) && !/^\s|[ \t]$|[ \t]\n|\n\n$/.test(text);
}

export function formatDoubleQuoted(text: string): string {
  return JSON.stringify(text).replace(
    UNESCAPED_BY_JSON,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Formats a string or key on one line. */
export function formatStringLiteral(text: string, isInFlow = false): string {
  return isPlain(text, isInFlow) ? text : formatDoubleQuoted(text);
}

/** YAML 1.1 parses `1e5` as a string: a float requires a dot and a signed exponent. */
export function isFloatTagRequired(bytes: Uint8Array, from: number, to: number): boolean {
  let hasDot = false;
  for (let offset = from; offset < to; offset++) {
    if (bytes[offset] === DOT) hasDot = true;
    else if ((bytes[offset] | 0x20) === LOWER_E) {
      return !hasDot || (bytes[offset + 1] !== PLUS && bytes[offset + 1] !== MINUS);
    }
  }
  return false;
}
