/** The tables and flat state of the row kernels. Offsets are relative to the window. */
import { STATE_ADDRESS } from './layout.ts';

/** The fields of a cell: its source range including quotes, and its escaping information. */
export const CELL_START = 0;
export const CELL_END = 1;
export const CELL_INFO = 2;
export const CELL_STRIDE = 3;

/** The flags of `CELL_INFO`. Its higher bits are the number of bytes that JSON escapes add. */
export const QUOTED = 1;
export const ESCAPED = 2;
export const ESCAPE_OVERHEAD_SHIFT = 2;

/**
 * The fields of a row: its source range without the line break, its cells, the size of their
 * content in JSON, and its 0-based line number in the window.
 */
export const ROW_START = 0;
export const ROW_END = 1;
export const ROW_FIRST_CELL = 2;
export const ROW_CELL_COUNT = 3;
export const ROW_CONTENT_SIZE = 4;
export const ROW_LINE = 5;
export const ROW_STRIDE = 6;

export const MAX_ROW_CELL_COUNT = 1000000;

/**
 * The fields of an output column: the index of its cell, its type, whether its key has escapes, and
 * the range of its prefix (`,"key":`) relative to the table.
 */
export const COLUMN_CELL = 0;
export const COLUMN_TYPE = 1;
export const COLUMN_KEY_FLAGS = 2;
export const COLUMN_PREFIX_START = 3;
export const COLUMN_PREFIX_END = 4;
export const COLUMN_STRIDE = 5;

export const TEXT_COLUMN = 0;
export const NUMBER_COLUMN = 1;
export const DECIMAL_COMMA_COLUMN = 2;

/** Like `STANDARD_QUOTING`, but rejects a row that appears to use `BACKSLASH_QUOTING`. */
export const DEFAULT_QUOTING = 0;
export const STANDARD_QUOTING = 1;
export const BACKSLASH_QUOTING = 2;
export const NO_QUOTING = 3;

/** The results of `scanRows` and `transcodeRows`. */
export const ROWS_COMPLETE = 0;
export const UNCLOSED_QUOTE = 1;
export const UNEXPECTED_QUOTE = 2;
export const BACKSLASH_QUOTE = 3;
export const TOO_MANY_CELLS = 4;
export const NOT_A_NUMBER = 5;

/** Inputs. The separator is -1 if each line is one literal cell. */
export const LIMIT_FIELD: i32 = STATE_ADDRESS + 256;
export const IS_AT_END_FIELD: i32 = STATE_ADDRESS + 260;
export const SEPARATOR_FIELD: i32 = STATE_ADDRESS + 264;
export const QUOTING_FIELD: i32 = STATE_ADDRESS + 268;
export const IS_PADDED_FIELD: i32 = STATE_ADDRESS + 272;
export const NAMED_COLUMN_COUNT_FIELD: i32 = STATE_ADDRESS + 276;
export const ROWS_ADDRESS_FIELD: i32 = STATE_ADDRESS + 280;
export const CELLS_ADDRESS_FIELD: i32 = STATE_ADDRESS + 284;

/** Outputs of `scanRows`. The byte and line counts include blank rows. */
export const ROW_COUNT_FIELD: i32 = STATE_ADDRESS + 288;
export const SCANNED_BYTES_FIELD: i32 = STATE_ADDRESS + 292;
export const LINE_COUNT_FIELD: i32 = STATE_ADDRESS + 296;
/** The offset of an error or, without one, of a quote that is open at the limit. Otherwise -1. */
export const ERROR_OFFSET_FIELD: i32 = STATE_ADDRESS + 300;

/** The cell count of the widest scanned row. */
export const MAX_CELL_COUNT_FIELD: i32 = STATE_ADDRESS + 320;

/** Outputs of `transcodeRows`. */
export const NEXT_ROW_FIELD: i32 = STATE_ADDRESS + 304;
export const OUTPUT_BYTES_FIELD: i32 = STATE_ADDRESS + 308;
export const END_SLOT_FIELD: i32 = STATE_ADDRESS + 312;
export const ERROR_COLUMN_FIELD: i32 = STATE_ADDRESS + 316;
