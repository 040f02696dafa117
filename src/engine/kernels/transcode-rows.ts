/** Writes scanned rows as JSON Lines, and optionally their tape, without scanning that JSON. */
import { CLOSE_BRACE, COMMA, DOT, LF, OPEN_BRACE, QUOTE } from './ascii.ts';
import { copyBytes, writeByte } from './copy.ts';
import { writeEscape } from './escape.ts';
import { MAX_SLOT_COUNT, TAPE_ADDRESS, WINDOW_ADDRESS } from './layout.ts';
import {
  CELL_END,
  CELL_INFO,
  CELL_START,
  CELL_STRIDE,
  CELLS_ADDRESS_FIELD,
  COLUMN_CELL,
  COLUMN_KEY_FLAGS,
  COLUMN_PREFIX_END,
  COLUMN_PREFIX_START,
  COLUMN_STRIDE,
  COLUMN_TYPE,
  DECIMAL_COMMA_COLUMN,
  END_SLOT_FIELD,
  ERROR_COLUMN_FIELD,
  ESCAPED,
  NEXT_ROW_FIELD,
  NOT_A_NUMBER,
  OUTPUT_BYTES_FIELD,
  QUOTED,
  QUOTING_FIELD,
  ROW_CELL_COUNT,
  ROW_COUNT_FIELD,
  ROW_FIRST_CELL,
  ROW_STRIDE,
  ROWS_ADDRESS_FIELD,
  ROWS_COMPLETE,
  TEXT_COLUMN,
} from './row-layout.ts';
import { isBackslashEscape } from './scan-rows.ts';
import {
  COUNT,
  END,
  INFO,
  KEY_END,
  KEY_START,
  NEXT,
  NON_COMPACT_BYTES,
  NULL,
  NUMBER,
  OBJECT,
  SLOT_BYTES,
  START,
  STRING,
  VALUE_ESCAPED,
} from './tape.ts';
import { findNumberEnd, findSpecialByte, NULL_WORD, readByte } from './tokens.ts';

/** Writes the cell content in `[start, end)` with JSON escapes, and returns the end address. */
function writeEscapedContent(target: i32, start: i32, end: i32, isQuoted: bool): i32 {
  const quoting = load<i32>(QUOTING_FIELD);
  let output = target;
  for (let offset = start; offset < end; offset++) {
    const special = min(end, findSpecialByte(offset));
    output = copyBytes(output, WINDOW_ADDRESS + offset, special - offset);
    if (special === end) break;
    const byte = readByte(special);
    const isPair = byte === QUOTE || isBackslashEscape(quoting, byte, readByte(special + 1));
    offset = special + i32(isQuoted && isPair);
    output = writeEscape(output, readByte(offset));
  }
  return output;
}

/** Returns true if `[start, end)` is a JSON number, after replacing a decimal comma if allowed. */
function normalizeNumber(start: i32, end: i32, hasDecimalComma: bool): bool {
  for (let address = start; hasDecimalComma && address < end; address++) {
    // Next to decimal commas, a point would be a thousands separator.
    if (i32(load<u8>(address)) === DOT) return false;
    if (i32(load<u8>(address)) === COMMA) store<u8>(address, DOT);
  }
  store<u8>(end, 0);
  const offset = start - WINDOW_ADDRESS;
  return findNumberEnd(offset, readByte(offset)) === end - WINDOW_ADDRESS;
}

/** @inline */
function writeSlot(slot: i32, info: i32, keyStart: i32, keyEnd: i32, start: i32, end: i32): void {
  store<i32>(slot, info, TAPE_ADDRESS + INFO * 4);
  store<i32>(slot, keyStart, TAPE_ADDRESS + KEY_START * 4);
  store<i32>(slot, keyEnd, TAPE_ADDRESS + KEY_END * 4);
  store<i32>(slot, start, TAPE_ADDRESS + START * 4);
  store<i32>(slot, end, TAPE_ADDRESS + END * 4);
}

/**
 * Writes rows from `firstRow` to address `target`, until they end or `maxBytes` have been written.
 * Each has those of the `columnCount` columns in the table at `columns` for which it has a cell. If
 * `isObject` is false, a row is the value of its one column. With `isRecording`, tape offsets
 * are relative to `target`, and each row must fit on the tape. Returns `ROWS_COMPLETE`, or `NOT_A_NUMBER` for the row after those written.
 */
export function transcodeRows(
  firstRow: i32,
  columns: i32,
  columnCount: i32,
  isObject: bool,
  isRecording: bool,
  target: i32,
  maxBytes: i32,
): i32 {
  const columnsEnd = columns + columnCount * COLUMN_STRIDE * 4;
  const rowCount = load<i32>(ROW_COUNT_FIELD);
  let output = target;
  let slot = 0;
  for (let rowIndex = firstRow; ; rowIndex++) {
    store<i32>(NEXT_ROW_FIELD, rowIndex);
    store<i32>(OUTPUT_BYTES_FIELD, output - target);
    store<i32>(END_SLOT_FIELD, slot >> 2);
    if (rowIndex >= rowCount || output - target >= maxBytes || slot >= MAX_SLOT_COUNT * SLOT_BYTES)
      break;
    const row = load<i32>(ROWS_ADDRESS_FIELD) + rowIndex * ROW_STRIDE * 4;
    const firstCell = load<i32>(CELLS_ADDRESS_FIELD) + load<i32>(row, ROW_FIRST_CELL * 4) * 4;
    const cellCount = load<i32>(row, ROW_CELL_COUNT * 4);
    const rowStart = output;
    const rowSlot = slot;
    if (isRecording && isObject) slot += SLOT_BYTES;

    for (let column = columns; column < columnsEnd; column += COLUMN_STRIDE * 4) {
      const cellIndex = load<i32>(column, COLUMN_CELL * 4);
      if (cellIndex >= cellCount) break;
      const cell = firstCell + cellIndex * CELL_STRIDE * 4;
      const cellInfo = load<i32>(cell, CELL_INFO * 4);
      const start = load<i32>(cell, CELL_START * 4) + (cellInfo & QUOTED);
      const end = load<i32>(cell, CELL_END * 4) - (cellInfo & QUOTED);
      const prefixStart = load<i32>(column, COLUMN_PREFIX_START * 4);
      const keyStart = output + 1;
      output = copyBytes(
        output,
        columns + prefixStart,
        load<i32>(column, COLUMN_PREFIX_END * 4) - prefixStart,
      );
      const valueStart = output;
      const columnType = load<i32>(column, COLUMN_TYPE * 4);
      let info = STRING;
      if (columnType === TEXT_COLUMN) {
        output = writeByte(output, QUOTE);
        if ((cellInfo & ESCAPED) === 0) {
          output = copyBytes(output, WINDOW_ADDRESS + start, end - start);
        } else {
          output = writeEscapedContent(output, start, end, (cellInfo & QUOTED) !== 0);
          info |= VALUE_ESCAPED;
        }
        output = writeByte(output, QUOTE);
      } else if (start === end) {
        store<i32>(output, NULL_WORD);
        output += 4;
        info = NULL;
      } else {
        output = copyBytes(output, WINDOW_ADDRESS + start, end - start);
        info = NUMBER;
        if (!normalizeNumber(valueStart, output, columnType === DECIMAL_COMMA_COLUMN)) {
          store<i32>(ERROR_COLUMN_FIELD, cellIndex);
          return NOT_A_NUMBER;
        }
      }
      if (isRecording) {
        info |= load<i32>(column, COLUMN_KEY_FLAGS * 4);
        const keyOffset = select<i32>(keyStart - target, -1, isObject);
        writeSlot(
          slot,
          info,
          keyOffset,
          valueStart - 1 - target,
          valueStart - target,
          output - target,
        );
        slot += SLOT_BYTES;
      }
    }

    if (isObject) {
      // The opening brace replaces the first member's comma.
      store<u8>(rowStart, OPEN_BRACE);
      output = writeByte(output + i32(output === rowStart), CLOSE_BRACE);
      if (isRecording) {
        writeSlot(rowSlot, OBJECT, -1, 0, rowStart - target, output - target);
        store<i32>(rowSlot, slot >> 2, TAPE_ADDRESS + NEXT * 4);
        store<i32>(rowSlot, (slot - rowSlot) / SLOT_BYTES - 1, TAPE_ADDRESS + COUNT * 4);
        store<i32>(rowSlot, 0, TAPE_ADDRESS + NON_COMPACT_BYTES * 4);
      }
    }
    output = writeByte(output, LF);
  }
  return ROWS_COMPLETE;
}
