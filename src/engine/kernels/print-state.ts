/** The addresses of the printer's flat state, and its separator modes. */
import { STATE_ADDRESS } from './layout.ts';

/** The next slot to print, the slot after the last, and the number of open containers. */
export const PRINT_SLOT_FIELD: i32 = STATE_ADDRESS + 128;
export const PRINT_END_SLOT_FIELD: i32 = STATE_ADDRESS + 132;
export const PRINT_DEPTH_FIELD: i32 = STATE_ADDRESS + 136;

/** The end address of the output of `printRecords`. */
export const PRINT_OUTPUT_END_FIELD: i32 = STATE_ADDRESS + 140;

/** A color code for each node type, then for a key and for the reset: a length byte, then text. */
export const PALETTE_ADDRESS: i32 = STATE_ADDRESS + 512;
export const COLOR_CODE_BYTES: i32 = 32;
export const KEY_COLOR: i32 = 6;
export const RESET_COLOR: i32 = 7;

/** Nothing is printed around each top-level node. */
export const AS_VALUE: i32 = 0;
/** Each top-level node is followed by a line feed. */
export const AS_LINES: i32 = 1;
/** Each top-level node is preceded by a comma and indentation. */
export const AS_ITEMS: i32 = 2;
/** Like `AS_ITEMS`, with the node's key. */
export const AS_MEMBERS: i32 = 3;
