/** The tables of the kernels that process a batch of sibling records, as byte addresses. */
import { BATCH_ADDRESS } from './layout.ts';

export const MAX_BATCH_RECORD_COUNT: i32 = 2048;
export const MAX_FIELD_COUNT: i32 = 32;
export const MAX_VALUE_FIELD_COUNT: i32 = 8;
/** Records are compared with only this many classes. Each later class has one record. */
export const MAX_SHARED_CLASS_COUNT: i32 = 512;

/**
 * Input: the keys on each field's path, as JSON literals. The last byte of a key's entry is its
 * length, and a length of 0 ends the path.
 */
export const FIELD_PATHS_ADDRESS: i32 = BATCH_ADDRESS;
export const PATH_KEY_BYTES: i32 = 64;
export const FIELD_PATH_BYTES: i32 = 4 * PATH_KEY_BYTES;

const COLUMN_BYTES: i32 = MAX_BATCH_RECORD_COUNT * 4;
/** By record: its slot, and the index of the first record of its class. */
export const RECORD_SLOTS_ADDRESS: i32 = FIELD_PATHS_ADDRESS + MAX_FIELD_COUNT * FIELD_PATH_BYTES;
export const FIRST_RECORDS_ADDRESS: i32 = RECORD_SLOTS_ADDRESS + COLUMN_BYTES;
/** By record: the size of its class if it is the first record of that class, or else 0. */
export const CLASS_SIZES_ADDRESS: i32 = FIRST_RECORDS_ADDRESS + COLUMN_BYTES;
/** By record and value field: the field's slot, or a negative number. */
export const VALUE_SLOTS_ADDRESS: i32 = CLASS_SIZES_ADDRESS + COLUMN_BYTES;

/** An open-addressing table of addresses in `SHARED_CLASSES_ADDRESS`. 0 denotes an empty cell. */
export const CLASS_TABLE_ADDRESS: i32 = VALUE_SLOTS_ADDRESS + MAX_VALUE_FIELD_COUNT * COLUMN_BYTES;
export const CLASS_TABLE_BYTES: i32 = MAX_SHARED_CLASS_COUNT * 8;
/** By class: its first record's index, then the address and length of each field's value. */
export const SHARED_CLASSES_ADDRESS: i32 = CLASS_TABLE_ADDRESS + CLASS_TABLE_BYTES;

/** The constant text of `printRecords`: the end offset of each chunk and a level, then the text. */
export const TEMPLATE_ADDRESS: i32 =
  SHARED_CLASSES_ADDRESS + (MAX_SHARED_CLASS_COUNT + 1) * (4 + MAX_FIELD_COUNT * 8);
export const MAX_TEMPLATE_BYTES: i32 = 8192;
/** A longer value is not printed in a batch, which bounds the overrun of its output. */
export const MAX_PRINTED_VALUE_BYTES: i32 = 8192;

/** Flags of `printRecords`. A string that a jq program would escape differently stops the batch. */
export const REQUIRES_CANONICAL_ESCAPES: i32 = 1;
/** A string is printed without quotes. One that has an escape stops the batch. */
export const IS_RAW: i32 = 2;
