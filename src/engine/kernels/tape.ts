/**
 * The tape is the scanner's output for one window: an `Int32Array` with one slot per node, in
 * source order. Offsets are relative to the start of the window.
 */

export const INFO = 0;
/** The key's range including its quotes. -1 for an array item. */
export const KEY_START = 1;
export const KEY_END = 2;
export const START = 3;
/** The offset after the value, or -1 if the node does not end in the window. */
export const END = 4;
/** Containers only: the slot after the last descendant. */
export const NEXT = 5;
/** Containers only: the child count. */
export const COUNT = 6;
/** Containers only: bytes that compact JSON output cannot copy (whitespace, comments, `NaN`). */
export const NON_COMPACT_BYTES = 7;
/**
 * Slot indexes are multiples of this, so `slot | FIELD` equals `slot + FIELD` without an overflow
 * check.
 */
export const SLOT_SIZE = 8;
export const SLOT_BYTES = SLOT_SIZE * 4;

// The low three bits of INFO are the node type.
export const NULL = 0;
export const BOOLEAN = 1;
export const NUMBER = 2;
export const STRING = 3;
export const ARRAY = 4;
export const OBJECT = 5;
export const TYPE_MASK = 7;
export const KEY_ESCAPED = 8;
export const VALUE_ESCAPED = 16;
/** Flags `NaN`, `Infinity` and `-Infinity`, which are read as strings. */
export const UNQUOTED = 32;

// A container type is ARRAY, OBJECT, or one of these implicit top-level containers.
export const TOP_LEVEL_VALUES = 6;
export const TOP_LEVEL_LINES = 7;

// Scanner states.
export const EXPECT_KEY = 0;
export const EXPECT_COLON = 1;
export const EXPECT_VALUE = 2;
export const AFTER_VALUE = 3;

export const MAX_DEPTH = 10_000;
