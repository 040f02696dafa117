import { CLOSE_BRACKET, COLON, COMMA, LF, OPEN_BRACKET, QUOTE, SPACE } from './ascii.ts';
import { copyBytes, writeByte } from './copy.ts';
import { OPEN_SLOTS_ADDRESS } from './layout.ts';
import {
  AS_ITEMS,
  AS_LINES,
  AS_MEMBERS,
  COLOR_CODE_BYTES,
  KEY_COLOR,
  PALETTE_ADDRESS,
  PRINT_DEPTH_FIELD,
  PRINT_END_SLOT_FIELD,
  PRINT_SLOT_FIELD,
  RESET_COLOR,
} from './print-state.ts';
import {
  ARRAY,
  END,
  INFO,
  KEY_END,
  KEY_START,
  NEXT,
  NON_COMPACT_BYTES,
  SLOT_SIZE,
  START,
  TYPE_MASK,
  UNQUOTED,
} from './tape.ts';

import { readField } from './tokens.ts';

/**
 * Writes a line feed and `spaceCount` spaces.
 * @inline
 */
function writeNewline(output: i32, spaceCount: i32): i32 {
  store<u8>(output, LF);
  for (let offset = 0; offset < spaceCount; offset += 16) {
    store<v128>(output + offset, i8x16.splat(i8(SPACE)), 1);
  }
  return output + 1 + spaceCount;
}

function writeColorCode(output: i32, color: i32): i32 {
  const address = PALETTE_ADDRESS + color * COLOR_CODE_BYTES;
  return copyBytes(output, address + 1, i32(load<u8>(address)));
}

/** Writes a token with quotes if `isUnquoted`, and in `color` unless that is -1. */
function writeStyledToken(start: i32, from: i32, to: i32, color: i32, isUnquoted: bool): i32 {
  let output = color < 0 ? start : writeColorCode(start, color);
  const isColored = output > start;
  if (isUnquoted) output = writeByte(output, QUOTE);
  output = copyBytes(output, from, to - from);
  if (isUnquoted) output = writeByte(output, QUOTE);
  return isColored ? writeColorCode(output, RESET_COLOR) : output;
}

/**
 * Converts a square bracket to a brace if the node in `slot` is an object: braces are 32 code points
 * higher, and OBJECT is ARRAY + 1.
 * @inline
 */
function getBracket(squareBracket: i32, slot: i32): i32 {
  return squareBracket + (((readField(slot, INFO) & TYPE_MASK) - ARRAY) << 5);
}

/**
 * Prints the sibling nodes in the state's slot range as JSON at address `start`, and returns the end
 * address. Pauses after the node that passes `limit`; the state then resumes it. `separator` is an
 * `AS_*` mode, and `level` the nesting level of the siblings. The tape's offsets are relative
 * to `textAddress`.
 */
export function printNodes(
  start: i32,
  limit: i32,
  indent: i32,
  level: i32,
  separator: i32,
  isColored: bool,
  textAddress: i32,
): i32 {
  const endSlot = load<i32>(PRINT_END_SLOT_FIELD);
  const canCopyContainers = indent === 0 && !isColored;
  let slot = load<i32>(PRINT_SLOT_FIELD);
  let depth = load<i32>(PRINT_DEPTH_FIELD);
  let output = start;
  while (output < limit) {
    const parentSlot = load<i32>(depth << 2, OPEN_SLOTS_ADDRESS);
    if (depth === 0 && slot === endSlot) break;
    if (depth > 0 && slot === readField(parentSlot, NEXT)) {
      depth--;
      if (indent > 0 && slot > parentSlot + SLOT_SIZE)
        output = writeNewline(output, (level + depth) * indent);
      output = writeByte(output, getBracket(CLOSE_BRACKET, parentSlot));
    } else {
      if (depth > 0 || separator >= AS_ITEMS) {
        store<u8>(output, COMMA);
        output += i32(depth === 0) | i32(slot > parentSlot + SLOT_SIZE);
        if (indent > 0) output = writeNewline(output, (level + depth) * indent);
        if (readField(slot, KEY_START) >= 0 && (depth > 0 || separator === AS_MEMBERS)) {
          const keyStart = textAddress + readField(slot, KEY_START);
          const keyEnd = textAddress + readField(slot, KEY_END);
          output = isColored
            ? writeStyledToken(output, keyStart, keyEnd, KEY_COLOR, false)
            : copyBytes(output, keyStart, keyEnd - keyStart);
          store<u16>(output, COLON | (SPACE << 8));
          output += 1 + i32(indent > 0);
        }
      }
      const info = readField(slot, INFO);
      const type = info & TYPE_MASK;
      const from = textAddress + readField(slot, START);
      const to = textAddress + readField(slot, END);
      if (type < ARRAY) {
        output =
          isColored || (info & UNQUOTED) !== 0
            ? writeStyledToken(output, from, to, isColored ? type : -1, (info & UNQUOTED) !== 0)
            : copyBytes(output, from, to - from);
        slot += SLOT_SIZE;
      } else if (canCopyContainers && readField(slot, NON_COMPACT_BYTES) === 0) {
        output = copyBytes(output, from, to - from);
        slot = readField(slot, NEXT);
      } else {
        output = writeByte(output, getBracket(OPEN_BRACKET, slot));
        store<i32>(++depth << 2, slot, OPEN_SLOTS_ADDRESS);
        slot += SLOT_SIZE;
      }
    }
    if (depth === 0 && separator === AS_LINES) output = writeByte(output, LF);
  }
  store<i32>(PRINT_SLOT_FIELD, slot);
  store<i32>(PRINT_DEPTH_FIELD, depth);
  return output;
}
