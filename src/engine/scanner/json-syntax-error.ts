/** Diagnoses the syntax error at which the scanner stopped. */

import { Fault, type FaultInit, type MessageTemplate } from '../../errors.ts';
import { readRange } from '../byte-source.ts';
import {
  BACKSLASH,
  COMMA,
  CR,
  LF,
  MINUS,
  NINE,
  PLUS,
  QUOTE,
  SLASH,
  ZERO,
} from '../kernels/ascii.ts';
import {
  AFTER_VALUE,
  ARRAY,
  EXPECT_COLON,
  EXPECT_KEY,
  EXPECT_VALUE,
  MAX_DEPTH,
  OBJECT,
  TOP_LEVEL_LINES,
} from '../kernels/tape.ts';

import { findCommentEnd } from './extensions.ts';
import type { ScannerState } from './scanner-state.ts';

/** The longest prefix that a valid number can have. */
const NUMBER_PREFIX = /^-?(?:(?:0|[1-9]\d*)(?:\.(?!\d)|(?:\.\d+)?(?:[eE][+-]?\d*)?))?/;

const HINTS: ReadonlyArray<readonly [RegExp, MessageTemplate]> = [
  [
    /^'/,
    (formatOption) =>
      `JSON strings require double quotes. If the file is JSON5, pass ${formatOption('kind', 'json5')}.`,
  ],
  [/^[“”‘’]/, 'This is a typographic quote. JSON strings require straight double quotes.'],
  [/^(?:True|False|None)\b/, 'The JSON literals are true, false and null.'],
  [/^(?:<{7}|={7}|>{7})/, 'This is probably the marker of an unresolved merge conflict.'],
  [/^[\u00a0\ufeff\u200b]/, 'This is an invisible character, not a space.'],
];

function isAtString({ bytes, offset, state }: ScannerState): boolean {
  return bytes[offset] === QUOTE && (state === EXPECT_KEY || state === EXPECT_VALUE);
}

function isAtNumber({ bytes, offset, state }: ScannerState): boolean {
  const byte = bytes[offset];
  return state === EXPECT_VALUE && (byte === MINUS || (byte >= ZERO && byte <= NINE));
}

function findWordEnd(bytes: Uint8Array, from: number): number {
  let offset = from;
  while (bytes[offset] > COMMA || bytes[offset] === PLUS) offset++;
  return offset;
}

/** Returns the offset of the first invalid byte in the token at which the scanner stopped. */
export function findErrorOffset(scanner: ScannerState): number {
  const { bytes, offset } = scanner;
  if (isAtString(scanner)) return scanner.findStringEnd(offset + 1);
  if (bytes[offset] === SLASH) return ~findCommentEnd(scanner);
  if (!isAtNumber(scanner)) return offset;
  const [validPrefix] = NUMBER_PREFIX.exec(
    bytes.toString('latin1', offset, findWordEnd(bytes, offset)),
  ) ?? [''];
  return offset + validPrefix.length;
}

export function createSyntaxError(
  scanner: ScannerState,
  offset: number,
  isInString = isAtString(scanner),
): Fault {
  const diagnostic =
    describeInvalidByte(scanner, offset) ??
    (isInString ? describeInvalidString(scanner, offset) : describeInvalidToken(scanner, offset));
  return new Fault({ ...diagnostic, offset: scanner.origin + offset });
}

/** Describes an end of input inside `construct`. */
function describeUnexpectedEnd(
  scanner: ScannerState,
  construct = describeContainer(scanner),
): FaultInit {
  if (scanner.isLineDelimited) return describeIncompleteLine(construct);
  return {
    code: 'unterminated',
    message: `The input ends inside ${construct}`,
    hint: 'The file may be truncated, or still being written.',
  };
}

function describeIncompleteLine(construct: string): FaultInit {
  return {
    code: 'unterminated',
    message: `The line ends inside ${construct}`,
    hint: (formatOption) =>
      `JSON Lines requires one complete value per line. If values span lines, pass ${formatOption('kind', 'jsonc')}.`,
  };
}

function describeContainer({ containerType }: ScannerState): string {
  if (containerType === OBJECT) return 'an object';
  return containerType === ARRAY ? 'an array' : 'a value';
}

function describeInvalidByte(scanner: ScannerState, offset: number): FaultInit | undefined {
  if (scanner.bytes[offset] !== 0 || offset >= scanner.limit) return undefined;
  const [byte] = readRange(scanner.source, scanner.origin + offset, scanner.origin + offset + 1);
  return byte === 0 ? NUL_BYTE_DIAGNOSTIC : describeInvalidUtf8(byte);
}

export const NUL_BYTE_DIAGNOSTIC: FaultInit = {
  code: 'binary',
  message: 'The file contains a NUL byte, so it is not text',
  hint: (formatOption) =>
    `If it is UTF-16 without a byte-order mark, pass ${formatOption('encoding', 'utf-16le')} or utf-16be.`,
};

export function describeInvalidUtf8(byte: number): FaultInit {
  return {
    code: 'encoding',
    message: `The byte 0x${byte.toString(16).toUpperCase()} is not valid UTF-8`,
    hint: (formatOption) =>
      `Specify the file's encoding with ${formatOption('encoding')}, such as windows-1252.`,
  };
}

function describeInvalidString(scanner: ScannerState, offset: number): FaultInit {
  const byte = scanner.bytes[offset];
  if (offset >= scanner.limit) return describeUnexpectedEnd(scanner, 'a string');
  if (byte === BACKSLASH) {
    return {
      code: 'bad_escape',
      message: 'A string contains an invalid escape sequence',
      hint: 'A literal backslash is written \\\\, and \\u requires four hex digits.',
    };
  }
  if (byte !== LF && byte !== CR) {
    const escapeSequence = JSON.stringify(String.fromCharCode(byte)).slice(1, -1);
    const hint = `Write it as ${escapeSequence}.`;
    return { code: 'unexpected', message: 'A string contains a control character', hint };
  }
  if (scanner.isLineDelimited) return describeIncompleteLine('a string');
  const hint = 'Add the closing quote, or write the line break as \\n.';
  return { code: 'unterminated', message: 'A string is not closed on its line', hint };
}

function describeInvalidToken(scanner: ScannerState, offset: number): FaultInit {
  const { bytes, limit } = scanner;
  if (bytes[scanner.offset] === SLASH && offset > scanner.offset)
    return describeUnexpectedEnd(scanner, 'a comment');
  if (offset >= limit || bytes[offset] === LF) {
    if (scanner.isLineDelimited || offset >= limit) return describeUnexpectedEnd(scanner);
  }
  if (isAtNumber(scanner)) {
    const isDigit = bytes[offset] >= ZERO && bytes[offset] <= NINE;
    const message = isDigit ? 'A number has a leading zero' : 'A number is missing a digit';
    return { code: 'bad_number', message };
  }
  const lookahead = bytes.toString('utf8', offset, Math.min(limit, offset + 40));
  if (scanner.depth === MAX_DEPTH && /^[[{]/.test(lookahead)) {
    const message = `The nesting is deeper than ${MAX_DEPTH.toLocaleString('en')} levels`;
    return { kind: 'too_large', code: 'too_deep', message, size: MAX_DEPTH + 1, limit: MAX_DEPTH };
  }
  const [found] = /^[\w$]{1,20}|^./su.exec(lookahead) ?? [''];
  return {
    code: 'unexpected',
    message: `Expected ${describeExpectedToken(scanner)} but found ${JSON.stringify(found)}`,
    hint: HINTS.find(([pattern]) => pattern.test(lookahead))?.[1] ?? suggestFix(scanner, found),
  };
}

function describeExpectedToken({ state, containerType }: ScannerState): string {
  if (state === EXPECT_KEY) return 'a key in double quotes';
  if (state === EXPECT_COLON) return '":"';
  if (state === EXPECT_VALUE) return 'a value';
  if (containerType === OBJECT) return '"," or "}"';
  if (containerType === ARRAY) return '"," or "]"';
  return containerType === TOP_LEVEL_LINES ? 'the end of the line' : 'the end of the input';
}

function suggestFix(
  { state, containerType }: ScannerState,
  found: string,
): MessageTemplate | undefined {
  if (state === EXPECT_KEY && /^[\w$]/.test(found)) {
    return (formatOption) =>
      `Put the key in double quotes. If the file is JSON5, pass ${formatOption('kind', 'json5')}.`;
  }
  if (state !== AFTER_VALUE && found === ',') return 'Remove the extra comma.';
  if (state === AFTER_VALUE && containerType <= OBJECT && /^["[{\w-]/.test(found)) {
    return 'A comma may be missing before this.';
  }
  return undefined;
}
