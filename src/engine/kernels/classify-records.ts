/**
 * Partitions sibling records into classes whose referenced fields have identical bytes. An
 * expression that reads only those fields has the same result on all records of a class.
 */
import {
  CLASS_SIZES_ADDRESS,
  CLASS_TABLE_ADDRESS,
  CLASS_TABLE_BYTES,
  FIRST_RECORDS_ADDRESS,
  MAX_SHARED_CLASS_COUNT,
  RECORD_SLOTS_ADDRESS,
  SHARED_CLASSES_ADDRESS,
  VALUE_SLOTS_ADDRESS,
} from './batch-layout.ts';
import { findField, MISSING_FIELD } from './find-field.ts';
import { areBytesEqual, hashRange } from './hash-keys.ts';
import { ARRAY, END, INFO, NEXT, OBJECT, SLOT_SIZE, START, TYPE_MASK } from './tape.ts';
import { readField } from './tokens.ts';

/**
 * Writes the range of each field of the object in `recordSlot` to `entry`. A missing field has
 * length 0. Returns false if a field cannot be identified.
 * @inline
 */
function findFields(recordSlot: i32, textAddress: i32, fieldCount: i32, entry: i32): bool {
  for (let field = 0; field < fieldCount; field++) {
    const slot = findField(recordSlot, field, textAddress);
    if (slot < MISSING_FIELD) return false;
    const start = slot < 0 ? 0 : readField(slot, START);
    store<i32>(entry + (field << 3), textAddress + start, 4);
    store<i32>(entry + (field << 3), slot < 0 ? 0 : readField(slot, END) - start, 8);
  }
  return true;
}

/** @inline */
function haveEqualFields(left: i32, right: i32, fieldCount: i32): bool {
  for (let offset = 0; offset < fieldCount << 3; offset += 8) {
    const length = load<i32>(left + offset, 8);
    if (length !== load<i32>(right + offset, 8)) return false;
    if (!areBytesEqual(load<i32>(left + offset, 4), load<i32>(right + offset, 4), length))
      return false;
  }
  return true;
}

/**
 * Returns the table cell of the class whose fields equal those of `entry`, or an empty cell.
 * @inline
 */
function findClassCell(entry: i32, fieldCount: i32): i32 {
  let hash = 0;
  for (let offset = 0; offset < fieldCount << 3; offset += 8) {
    const start = load<i32>(entry + offset, 4);
    const length = load<i32>(entry + offset, 8);
    hash = hash * 31 + (length === 0 ? 0 : i32(hashRange(start, start + length)));
  }
  let cell = (hash << 2) & (CLASS_TABLE_BYTES - 1);
  for (;;) {
    const otherEntry = load<i32>(cell, CLASS_TABLE_ADDRESS);
    if (otherEntry === 0 || haveEqualFields(entry, otherEntry, fieldCount)) break;
    cell = (cell + 4) & (CLASS_TABLE_BYTES - 1);
  }
  return cell;
}

/**
 * Classifies at most `maxRecordCount` complete siblings in `[firstSlot, endSlot)` that start before
 * `endOffset`, and returns their count. The tape's offsets are relative to `textAddress`. The
 * first `fieldCount` paths determine the class, and the next `valueFieldCount` are only located.
 */
export function classifyRecords(
  firstSlot: i32,
  endSlot: i32,
  endOffset: i32,
  maxRecordCount: i32,
  textAddress: i32,
  fieldCount: i32,
  valueFieldCount: i32,
): i32 {
  memory.fill(CLASS_TABLE_ADDRESS, 0, CLASS_TABLE_BYTES);
  const entryBytes = 4 + (fieldCount << 3);
  const lastEntry = SHARED_CLASSES_ADDRESS + MAX_SHARED_CLASS_COUNT * entryBytes;
  let entry = SHARED_CLASSES_ADDRESS;
  let index = 0;
  for (let slot = firstSlot; slot < endSlot && index < maxRecordCount; index++) {
    if (readField(slot, END) < 0 || readField(slot, START) >= endOffset) break;
    const type = readField(slot, INFO) & TYPE_MASK;
    let firstIndex = index;
    if (type === OBJECT && findFields(slot, textAddress, fieldCount, entry)) {
      const cell = findClassCell(entry, fieldCount);
      const classEntry = load<i32>(cell, CLASS_TABLE_ADDRESS);
      if (classEntry !== 0) {
        firstIndex = load<i32>(classEntry);
      } else if (entry < lastEntry) {
        store<i32>(entry, index);
        store<i32>(cell, entry, CLASS_TABLE_ADDRESS);
        entry += entryBytes;
      }
    }
    for (let field = 0; field < valueFieldCount; field++) {
      const valueSlot = findField(slot, fieldCount + field, textAddress);
      store<i32>((index * valueFieldCount + field) << 2, valueSlot, VALUE_SLOTS_ADDRESS);
    }
    store<i32>(index << 2, slot, RECORD_SLOTS_ADDRESS);
    store<i32>(index << 2, firstIndex, FIRST_RECORDS_ADDRESS);
    store<i32>(index << 2, 0, CLASS_SIZES_ADDRESS);
    const sizeAddress = CLASS_SIZES_ADDRESS + (firstIndex << 2);
    store<i32>(sizeAddress, load<i32>(sizeAddress) + 1);
    slot = select<i32>(readField(slot, NEXT), slot + SLOT_SIZE, type >= ARRAY);
  }
  return index;
}
