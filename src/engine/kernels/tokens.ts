/**
 * Token readers. Offsets are relative to the window. They read 16 bytes at a time, and the zero
 * padding after the window terminates them.
 */
import {
  BACKSLASH,
  DOT,
  LOWER_E,
  LOWER_U,
  MINUS,
  PLUS,
  QUOTE,
  SLASH,
  SPACE,
  ZERO,
} from './ascii.ts';
import { TAPE_ADDRESS, WINDOW_ADDRESS } from './layout.ts';

export const NULL_WORD: i32 = 0x6c6c756e;

/** @inline */
export function readField(slot: i32, field: i32): i32 {
  return load<i32>((slot + field) << 2, TAPE_ADDRESS);
}

/** @inline */
export function readByte(offset: i32): i32 {
  return i32(load<u8>(offset, WINDOW_ADDRESS));
}

/** @inline */
export function readVector(offset: i32): v128 {
  return load<v128>(offset, WINDOW_ADDRESS);
}

/**
 * Flags the bytes that a JSON string must escape. XOR with 2 maps a quote to 0x20 and permutes the
 * control characters, so one comparison finds both.
 * @inline
 */
export function flagSpecialBytes(vector: v128): v128 {
  const permuted = v128.xor(vector, i8x16.splat(2));
  const quotesAndControls = i8x16.eq(i8x16.min_u(permuted, i8x16.splat(0x20)), permuted);
  return v128.or(quotesAndControls, i8x16.eq(vector, i8x16.splat(i8(BACKSLASH))));
}

/**
 * Returns the offset of the first quote, backslash or control character at or after `start`.
 * @inline
 */
export function findSpecialByte(start: i32): i32 {
  let offset = start;
  let mask = i8x16.bitmask(flagSpecialBytes(readVector(offset)));
  while (mask === 0) {
    offset += 16;
    mask = i8x16.bitmask(flagSpecialBytes(readVector(offset)));
  }
  return offset + ctz(mask);
}

/** @inline */
export function skipSpaces(start: i32): i32 {
  let offset = start;
  let mask = i8x16.bitmask(i8x16.eq(readVector(offset), i8x16.splat(i8(SPACE))));
  while (mask === 0xffff) {
    offset += 16;
    mask = i8x16.bitmask(i8x16.eq(readVector(offset), i8x16.splat(i8(SPACE))));
  }
  return offset + ctz(~mask);
}

/**
 * Returns a mask of the digits among the 16 bytes at `offset`. The addition maps the digits to the
 * ten lowest signed values.
 * @inline
 */
function getDigitMask(offset: i32): i32 {
  const shifted = i8x16.add(readVector(offset), i8x16.splat(i8(0x80 - ZERO)));
  return i8x16.bitmask(i8x16.lt_s(shifted, i8x16.splat(-118)));
}

/** @inline */
function skipDigits(start: i32): i32 {
  let offset = start;
  let mask = getDigitMask(offset);
  while (mask === 0xffff) {
    offset += 16;
    mask = getDigitMask(offset);
  }
  return offset + ctz(~mask);
}

/** @inline */
function isHexDigit(byte: i32): bool {
  return u32(byte - ZERO) < 10 || u32((byte | 0x20) - 0x61) < 6;
}

/**
 * Returns the length of the escape sequence at `offset`, or 0 if it is invalid.
 * @inline
 */
function getEscapeLength(offset: i32): i32 {
  const letter = readByte(offset + 1);
  if (letter === LOWER_U) {
    const isValid =
      isHexDigit(readByte(offset + 2)) &&
      isHexDigit(readByte(offset + 3)) &&
      isHexDigit(readByte(offset + 4)) &&
      isHexDigit(readByte(offset + 5));
    return isValid ? 6 : 0;
  }
  // The bits of `\`, b, f, n, r and t, counted from the backslash.
  const bit = letter - BACKSLASH;
  const isLetter = i32(u32(bit) < 32) & (0x1440441 >> bit);
  return (isLetter | i32(letter === QUOTE) | i32(letter === SLASH)) << 1;
}

/**
 * Returns the offset of the closing quote of the string that continues at `start`, or of its first
 * invalid byte.
 * @inline
 */
export function findStringEnd(start: i32): i32 {
  let offset = findSpecialByte(start);
  while (readByte(offset) === BACKSLASH) {
    const length = getEscapeLength(offset);
    if (length === 0) break;
    offset = findSpecialByte(offset + length);
  }
  return offset;
}

/**
 * Returns the offset after the number at `start`, or -1 if it is malformed.
 * @inline
 */
export function findNumberEnd(start: i32, firstByte: i32): i32 {
  const integerStart = start + i32(firstByte === MINUS);
  let offset = skipDigits(integerStart);
  const digitCount = offset - integerStart;
  if (
    (i32(digitCount === 0) | (i32(readByte(integerStart) === ZERO) & i32(digitCount > 1))) !==
    0
  ) {
    return -1;
  }
  let byte = readByte(offset);
  if (byte === DOT) {
    const fractionStart = offset + 1;
    offset = skipDigits(fractionStart);
    if (offset === fractionStart) return -1;
    byte = readByte(offset);
  }
  if ((byte | 0x20) !== LOWER_E) return offset;
  const sign = readByte(offset + 1);
  const exponentStart = offset + 1 + i32(sign === PLUS || sign === MINUS);
  offset = skipDigits(exponentStart);
  return offset === exponentStart ? -1 : offset;
}
