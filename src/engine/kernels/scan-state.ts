/** The addresses of the JSON scanner's flat state. See `ScannerState` for each field's meaning. */
import { STATE_ADDRESS } from './layout.ts';

export const OFFSET_FIELD: i32 = STATE_ADDRESS;
export const STATE_FIELD: i32 = STATE_ADDRESS + 4;
export const DEPTH_FIELD: i32 = STATE_ADDRESS + 8;
export const CONTAINER_TYPE_FIELD: i32 = STATE_ADDRESS + 12;
export const SLOT_FIELD: i32 = STATE_ADDRESS + 16;
export const COUNT_FIELD: i32 = STATE_ADDRESS + 20;
export const KEY_START_FIELD: i32 = STATE_ADDRESS + 24;
export const KEY_END_FIELD: i32 = STATE_ADDRESS + 28;
export const FLAGS_FIELD: i32 = STATE_ADDRESS + 32;
export const NON_COMPACT_BYTES_FIELD: i32 = STATE_ADDRESS + 36;
export const LINE_FIELD: i32 = STATE_ADDRESS + 40;
export const LINE_START_FIELD: i32 = STATE_ADDRESS + 44;
export const BASE_DEPTH_FIELD: i32 = STATE_ADDRESS + 48;
export const SPLIT_OFFSET_FIELD: i32 = STATE_ADDRESS + 52;
export const IS_LINE_DELIMITED_FIELD: i32 = STATE_ADDRESS + 56;
/** The entry that predicts the next key. It persists between scans, and affects only their speed. */
export const KEY_ENTRY_FIELD: i32 = STATE_ADDRESS + 60;
