/** Prints fields of a list of records between the constant chunks of a template. */
import { BACKSLASH, LOWER_U, SLASH } from './ascii.ts';
import {
  IS_RAW,
  MAX_PRINTED_VALUE_BYTES,
  RECORD_SLOTS_ADDRESS,
  REQUIRES_CANONICAL_ESCAPES,
  TEMPLATE_ADDRESS,
} from './batch-layout.ts';
import { copyBytes } from './copy.ts';
import { findField } from './find-field.ts';
import { SCRATCH_ADDRESS, SCRATCH_BYTES } from './layout.ts';
import { printNodes } from './print-json.ts';
import {
  AS_VALUE,
  PRINT_DEPTH_FIELD,
  PRINT_END_SLOT_FIELD,
  PRINT_OUTPUT_END_FIELD,
  PRINT_SLOT_FIELD,
} from './print-state.ts';
import {
  ARRAY,
  END,
  INFO,
  NEXT,
  SLOT_SIZE,
  START,
  STRING,
  TYPE_MASK,
  UNQUOTED,
  VALUE_ESCAPED,
} from './tape.ts';
import { readField } from './tokens.ts';

const DELETE: i32 = 0x7f;
/** The rest of the scratch area has space for one more value, its indentation, and a template. */
const OUTPUT_LIMIT: i32 = SCRATCH_ADDRESS + SCRATCH_BYTES / 2;

/** Whether the string in `[start, end)` has no `\u` or `\/` escape, and no unescaped DEL. */
function hasCanonicalEscapes(start: i32, end: i32): bool {
  let address = start;
  while (address < end) {
    const vector = load<v128>(address);
    const isBackslash = i8x16.eq(vector, i8x16.splat(i8(BACKSLASH)));
    const mask = i8x16.bitmask(v128.or(isBackslash, i8x16.eq(vector, i8x16.splat(i8(DELETE)))));
    address += mask === 0 ? 16 : ctz(mask);
    if (mask === 0 || address >= end) continue;
    const letter = i32(load<u8>(address, 1));
    if (i32(load<u8>(address)) === DELETE || letter === LOWER_U || letter === SLASH) return false;
    address += 2;
  }
  return true;
}

/**
 * Returns the end address of the output, or 0 if the caller must print the node in `slot`.
 * @inline
 */
function printValue(
  output: i32,
  slot: i32,
  indent: i32,
  level: i32,
  flags: i32,
  textAddress: i32,
): i32 {
  const info = readField(slot, INFO);
  const start = textAddress + readField(slot, START);
  const end = textAddress + readField(slot, END);
  if (end - start > MAX_PRINTED_VALUE_BYTES) return 0;
  if ((info & TYPE_MASK) === STRING) {
    if ((flags & IS_RAW) !== 0) {
      const isPlain = (info & (VALUE_ESCAPED | UNQUOTED)) === 0;
      return isPlain ? copyBytes(output, start + 1, end - start - 2) : 0;
    }
    if ((flags & REQUIRES_CANONICAL_ESCAPES) !== 0 && !hasCanonicalEscapes(start, end)) return 0;
  }
  if ((info & TYPE_MASK) < ARRAY && (info & UNQUOTED) === 0)
    return copyBytes(output, start, end - start);
  store<i32>(PRINT_SLOT_FIELD, slot);
  store<i32>(
    PRINT_END_SLOT_FIELD,
    (info & TYPE_MASK) >= ARRAY ? readField(slot, NEXT) : slot + SLOT_SIZE,
  );
  store<i32>(PRINT_DEPTH_FIELD, 0);
  return printNodes(output, OUTPUT_LIMIT, indent, level, AS_VALUE, false, textAddress);
}

/**
 * Prints the `recordCount` records in the list of slots to the scratch area, and returns how many
 * it completed. It stops when that area is full, or at a record that lacks a field.
 */
export function printRecords(
  recordCount: i32,
  fieldCount: i32,
  indent: i32,
  flags: i32,
  textAddress: i32,
): i32 {
  let output = SCRATCH_ADDRESS;
  for (let index = 0; index < recordCount; index++) {
    store<i32>(PRINT_OUTPUT_END_FIELD, output);
    const recordSlot = load<i32>(index << 2, RECORD_SLOTS_ADDRESS);
    let chunkStart = (fieldCount + 1) << 3;
    for (let field = 0; ; field++) {
      const chunkEnd = load<i32>(field << 3, TEMPLATE_ADDRESS);
      output = copyBytes(output, TEMPLATE_ADDRESS + chunkStart, chunkEnd - chunkStart);
      chunkStart = chunkEnd;
      if (field === fieldCount) break;
      const slot = findField(recordSlot, field, textAddress);
      if (slot < 0) return index;
      const level = load<i32>(field << 3, TEMPLATE_ADDRESS + 4);
      output = printValue(output, slot, indent, level, flags, textAddress);
      if (output === 0 || output >= OUTPUT_LIMIT) return index;
    }
  }
  store<i32>(PRINT_OUTPUT_END_FIELD, output);
  return recordCount;
}
