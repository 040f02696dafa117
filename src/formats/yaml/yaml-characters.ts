/** Character classes, and the loops that find the end of a token in UTF-16 code units. */
import { COLON, CR, LF, SPACE, TAB } from '../../engine/kernels/ascii.ts';

export const EXCLAMATION = 0x21;
export const HASH = 0x23;
export const PERCENT = 0x25;
export const AMPERSAND = 0x26;
export const APOSTROPHE = 0x27;
export const LESS_THAN = 0x3c;
export const GREATER_THAN = 0x3e;
export const QUESTION = 0x3f;
export const PIPE = 0x7c;
export const BYTE_ORDER_MARK = 0xfeff;

/** A line break, or the 0 that follows the text. */
export const LINE_END = 1;
/** A space or tab. */
export const WHITESPACE = 2;
export const BLANK = LINE_END | WHITESPACE;
export const FLOW_INDICATOR = 4;
/** Cannot start a plain scalar, except for `-`, `?` and `:` before a non-blank character. */
export const INDICATOR = 8;
/** Allowed only in a quoted scalar, or nowhere if it is below U+0020. */
export const UNPRINTABLE = 16;
/** `:` and `#`, which end a plain scalar depending on the adjacent character. */
const CONTEXTUAL = 32;
/** A quote or backslash. */
export const QUOTING = 64;

export const CHARACTER_CLASSES = new Uint8Array(0x10000)
  .fill(UNPRINTABLE, 0, SPACE)
  .fill(UNPRINTABLE, 0x7f, 0x85)
  .fill(UNPRINTABLE, 0x86, 0xa0)
  .fill(UNPRINTABLE, 0xfffe);
CHARACTER_CLASSES[0] = CHARACTER_CLASSES[LF] = CHARACTER_CLASSES[CR] = LINE_END;
CHARACTER_CLASSES[SPACE] = CHARACTER_CLASSES[TAB] = WHITESPACE;

function addCharacterClass(characters: string, characterClass: number): void {
  for (let index = 0; index < characters.length; index++)
    CHARACTER_CLASSES[characters.charCodeAt(index)] |= characterClass;
}

addCharacterClass(',[]{}', FLOW_INDICATOR);
addCharacterClass('-?:,[]{}#&*!|>\'"%@`', INDICATOR);
addCharacterClass(':#', CONTEXTUAL);
addCharacterClass('"\'\\', QUOTING);

/** The number of zeros after the text, so that no loop or lookahead needs a bounds check. */
const PADDING_LENGTH = 8;

/** Returns the code units of `text`, followed by zeros. */
export function convertToCodeUnits(text: string): Uint16Array {
  const codes = new Uint16Array(text.length + PADDING_LENGTH);
  const bytes = Buffer.from(codes.buffer);
  bytes.write(text, 'utf16le');
  const isBigEndian = text !== '' && codes[0] !== text.charCodeAt(0);
  if (isBigEndian) bytes.swap16();
  return codes;
}

/** Returns the offset of the first character from `start` in any of `classes`, or the line end. */
export function findCharacter(codes: Uint16Array, start: number, classes: number): number {
  const stopClasses = classes | LINE_END;
  let offset = start;
  while ((CHARACTER_CLASSES[codes[offset]] & stopClasses) === 0) offset++;
  return offset;
}

export function skipSpaces(codes: Uint16Array, start: number): number {
  let offset = start;
  while (codes[offset] === SPACE) offset++;
  return offset;
}

export function skipWhitespace(codes: Uint16Array, start: number): number {
  let offset = start - 1;
  // The increment always runs, because V8 deoptimizes at an operation that has no type feedback.
  while (CHARACTER_CLASSES[codes[++offset]] === WHITESPACE);
  return offset;
}

/** Returns the offset after the line break at `offset`. */
export function skipLineBreak(codes: Uint16Array, offset: number): number {
  return offset + (codes[offset] === CR && codes[offset + 1] === LF ? 2 : 1);
}

/**
 * Returns the end of the part of a plain scalar on the line of `start`, without trailing
 * whitespace. `flowClass` is `FLOW_INDICATOR` in a flow collection, and otherwise 0.
 */
export function findPlainEnd(codes: Uint16Array, start: number, flowClass: number): number {
  const classes = CHARACTER_CLASSES;
  const stopClasses = LINE_END | UNPRINTABLE | CONTEXTUAL | flowClass;
  let end = start;
  for (; ; end++) {
    const code = codes[end];
    if ((classes[code] & stopClasses) === 0) continue;
    // Every operation runs for every stop character, so that none lacks type feedback.
    const isColonInText = (classes[codes[end + 1]] & (BLANK | flowClass)) === 0;
    const isHashInText = classes[codes[Math.max(end - 1, 0)]] !== WHITESPACE;
    const isHash = code === HASH;
    if (!(code === COLON ? isColonInText : isHash && isHashInText)) break;
  }
  while (--end >= start && classes[codes[end]] === WHITESPACE);
  return end + 1;
}

/** Whether `---` or `...` is at `lineStart`, as a token. */
export function isDocumentMarker(codes: Uint16Array, lineStart: number): boolean {
  const code = codes[lineStart];
  return (
    (code === 0x2d || code === 0x2e) &&
    codes[lineStart + 1] === code &&
    codes[lineStart + 2] === code &&
    (CHARACTER_CLASSES[codes[lineStart + 3]] & BLANK) !== 0
  );
}
