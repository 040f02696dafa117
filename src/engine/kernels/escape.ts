/** JSON string escapes, as `JSON.stringify` writes them. */
import { BACKSLASH, LOWER_U, SPACE, ZERO } from './ascii.ts';

/** Returns the letter of the two-byte escape of a special `byte`, or 0 if it has none. */
function getEscapeLetter(byte: i32): i32 {
  if (byte >= SPACE) return byte;
  // The letters of the bytes 8 to 13: b, t, n, none, f, r.
  return u32(byte - 8) < 6 ? i32(u64(0x7266006e7462) >> u64((byte - 8) << 3)) & 0xff : 0;
}

/** Returns the number of bytes that escaping adds to a quote, backslash or control character. */
export function getEscapeOverhead(byte: i32): i32 {
  return getEscapeLetter(byte) === 0 ? 5 : 1;
}

/** Writes the escape of a quote, backslash or control character, and returns the end address. */
export function writeEscape(output: i32, byte: i32): i32 {
  const letter = getEscapeLetter(byte);
  store<u16>(output, BACKSLASH | (select<i32>(LOWER_U, letter, letter === 0) << 8));
  if (letter !== 0) return output + 2;
  const lowDigit = byte & 15;
  const lowCharacter = lowDigit + select<i32>(ZERO, 0x57, lowDigit < 10);
  store<i32>(output, ZERO | (ZERO << 8) | ((ZERO + (byte >> 4)) << 16) | (lowCharacter << 24), 2);
  return output + 6;
}
