/** Splits a window into rows and cells. The zero padding after the window is the sentinel. */
import { BACKSLASH, CR, LF, QUOTE, SPACE, TAB } from './ascii.ts';
import { getEscapeOverhead } from './escape.ts';
import {
  BACKSLASH_QUOTE,
  BACKSLASH_QUOTING,
  CELL_END,
  CELL_INFO,
  CELL_START,
  CELL_STRIDE,
  CELLS_ADDRESS_FIELD,
  DEFAULT_QUOTING,
  ERROR_OFFSET_FIELD,
  ESCAPE_OVERHEAD_SHIFT,
  ESCAPED,
  IS_AT_END_FIELD,
  IS_PADDED_FIELD,
  LIMIT_FIELD,
  LINE_COUNT_FIELD,
  MAX_CELL_COUNT_FIELD,
  MAX_ROW_CELL_COUNT,
  NAMED_COLUMN_COUNT_FIELD,
  NO_QUOTING,
  QUOTED,
  QUOTING_FIELD,
  ROW_CELL_COUNT,
  ROW_CONTENT_SIZE,
  ROW_COUNT_FIELD,
  ROW_END,
  ROW_FIRST_CELL,
  ROW_LINE,
  ROW_START,
  ROW_STRIDE,
  ROWS_ADDRESS_FIELD,
  ROWS_COMPLETE,
  SCANNED_BYTES_FIELD,
  SEPARATOR_FIELD,
  TOO_MANY_CELLS,
  UNCLOSED_QUOTE,
  UNEXPECTED_QUOTE,
} from './row-layout.ts';
import { findSpecialByte, flagSpecialBytes, readByte, readVector } from './tokens.ts';

const CELL_BYTES: i32 = CELL_STRIDE * 4;

/** The line breaks inside the quoted cells of the current row. */
let quotedLineCount: i32 = 0;
/** The start of the current row's last quoted cell that ends with `\"`, or -1. */
let backslashQuoteOffset: i32 = -1;

/** @inline */
function getBoundaryMask(offset: i32, separators: v128): i32 {
  const vector = readVector(offset);
  return i8x16.bitmask(v128.or(flagSpecialBytes(vector), i8x16.eq(vector, separators)));
}

/**
 * Returns a bit for each separator, quote, backslash and control character in 64 bytes.
 * @inline
 */
function getBlockMask(offset: i32, separators: v128): u64 {
  const low =
    getBoundaryMask(offset, separators) | (getBoundaryMask(offset + 16, separators) << 16);
  const high =
    getBoundaryMask(offset + 32, separators) | (getBoundaryMask(offset + 48, separators) << 16);
  return u64(u32(low)) | (u64(u32(high)) << 32);
}

/** @inline */
function isCellEnd(offset: i32): bool {
  const byte = readByte(offset);
  return (
    byte === load<i32>(SEPARATOR_FIELD) ||
    byte === LF ||
    byte === CR ||
    offset >= load<i32>(LIMIT_FIELD)
  );
}

/** @inline */
function skipPadding(start: i32): i32 {
  let offset = start;
  while (readByte(offset) === SPACE && load<i32>(SEPARATOR_FIELD) !== SPACE) offset++;
  return offset;
}

/** @inline */
function writeCell(cell: i32, start: i32, end: i32, info: i32): void {
  store<i32>(cell, start, CELL_START * 4);
  store<i32>(cell, end, CELL_END * 4);
  store<i32>(cell, info, CELL_INFO * 4);
}

/**
 * Returns the size in bytes of the cell's JSON string, excluding its quotes.
 * @inline
 */
function getContentSize(cell: i32): i32 {
  const info = load<i32>(cell, CELL_INFO * 4);
  const sourceSize = load<i32>(cell, CELL_END * 4) - load<i32>(cell, CELL_START * 4);
  return sourceSize - 2 * (info & QUOTED) + (info >> ESCAPE_OVERHEAD_SHIFT);
}

/** Records the offset of an error, and returns its negated code in place of a cell's end. */
function reportError(code: i32, offset: i32): i32 {
  store<i32>(ERROR_OFFSET_FIELD, offset);
  return -code;
}

/** Scans a cell whose content is its source text. Returns its end offset, or a negated error. */
function scanUnquotedCell(start: i32, cell: i32): i32 {
  const separators = i8x16.splat(i8(load<i32>(SEPARATOR_FIELD)));
  let info = 0;
  let offset = start;
  for (;;) {
    const mask = getBoundaryMask(offset, separators);
    offset += mask === 0 ? 16 : ctz(mask);
    if (mask === 0) continue;
    if (isCellEnd(offset)) break;
    const byte = readByte(offset++);
    if (byte === QUOTE && backslashQuoteOffset >= 0)
      return reportError(BACKSLASH_QUOTE, backslashQuoteOffset);
    info = (info | ESCAPED) + (getEscapeOverhead(byte) << ESCAPE_OVERHEAD_SHIFT);
  }
  writeCell(cell, start, offset, info);
  return offset;
}

/**
 * Quotes followed by more text, as in `"Big" Joe`, are literal characters. Returns a negated error
 * if that interpretation would change where the cell ends, and otherwise 0.
 */
function validateLiteralQuotes(openingQuote: i32, closingQuote: i32): i32 {
  if (readByte(closingQuote - 1) === BACKSLASH) return reportError(BACKSLASH_QUOTE, openingQuote);
  let hasLineBreak = false;
  for (let offset = openingQuote; offset < closingQuote; offset++) {
    const byte = readByte(offset);
    if (byte === load<i32>(SEPARATOR_FIELD)) return reportError(UNEXPECTED_QUOTE, openingQuote);
    if (byte === LF || byte === CR) hasLineBreak = true;
  }
  return hasLineBreak ? reportError(UNCLOSED_QUOTE, openingQuote) : 0;
}

/**
 * Scans a cell that has a quote or needs escapes. Returns its end offset, the limit if it is
 * truncated, or a negated error.
 */
function scanSpecialCell(start: i32, cell: i32): i32 {
  const quoting = load<i32>(QUOTING_FIELD);
  const limit = load<i32>(LIMIT_FIELD);
  const openingQuote = skipPadding(start);
  if (readByte(openingQuote) !== QUOTE || quoting === NO_QUOTING)
    return scanUnquotedCell(start, cell);
  let info = QUOTED;
  let offset = findSpecialByte(openingQuote + 1);
  for (
    ;
    readByte(offset) !== QUOTE || readByte(offset + 1) === QUOTE;
    offset = findSpecialByte(offset + 1)
  ) {
    if (offset >= limit) {
      const error = reportError(UNCLOSED_QUOTE, openingQuote);
      return load<i32>(IS_AT_END_FIELD) !== 0 ? error : limit;
    }
    const byte = readByte(offset);
    const nextByte = readByte(offset + 1);
    info |= ESCAPED;
    // A two-byte escape in the source has the same size as its JSON escape.
    if (byte === QUOTE || isBackslashEscape(quoting, byte, nextByte)) offset++;
    else info += getEscapeOverhead(byte) << ESCAPE_OVERHEAD_SHIFT;
    if (byte === LF || (byte === CR && nextByte !== LF)) quotedLineCount++;
  }
  const end = skipPadding(offset + 1);
  if (!isCellEnd(end)) {
    const error = validateLiteralQuotes(openingQuote, offset);
    return error < 0 ? error : scanUnquotedCell(start, cell);
  }
  if (quoting === DEFAULT_QUOTING && readByte(offset - 1) === BACKSLASH)
    backslashQuoteOffset = openingQuote;
  writeCell(cell, openingQuote, offset + 1, info);
  return end;
}

/** @inline */
export function isBackslashEscape(quoting: i32, byte: i32, nextByte: i32): bool {
  return (
    byte === BACKSLASH &&
    quoting === BACKSLASH_QUOTING &&
    (nextByte === QUOTE || nextByte === BACKSLASH)
  );
}

/** @inline */
function isBlankRow(start: i32, end: i32, separator: i32): bool {
  let offset = start;
  for (; offset < end; offset++) {
    const byte = readByte(offset);
    if (byte !== separator && byte !== SPACE && byte !== TAB) break;
  }
  return separator >= 0 && offset === end;
}

/**
 * Scans the rows that start before `scanLength`, and returns `ROWS_COMPLETE` or the error in the
 * row after those scanned. A truncated row is left for the next window.
 *
 * Invariant: `mask` has a bit for each boundary byte at or after `offset` in the 64 bytes at `block`.
 */
export function scanRows(scanLength: i32): i32 {
  const limit = load<i32>(LIMIT_FIELD);
  const separator = load<i32>(SEPARATOR_FIELD);
  // Without a separator this is 0xFF, which valid UTF-8 does not contain.
  const separators = i8x16.splat(i8(separator));
  const isPadded = load<i32>(IS_PADDED_FIELD) !== 0;
  const cells = load<i32>(CELLS_ADDRESS_FIELD);
  let row = load<i32>(ROWS_ADDRESS_FIELD);
  let cell = cells;
  let offset = 0;
  let block = 0;
  let mask = getBlockMask(0, separators);
  store<i32>(ROW_COUNT_FIELD, 0);
  store<i32>(SCANNED_BYTES_FIELD, 0);
  store<i32>(LINE_COUNT_FIELD, 0);
  store<i32>(ERROR_OFFSET_FIELD, -1);
  store<i32>(MAX_CELL_COUNT_FIELD, 0);

  while (offset < scanLength && offset < limit) {
    const start = offset;
    const firstCell = cell;
    let contentSize = 0;
    let byte = 0;
    quotedLineCount = 0;
    backslashQuoteOffset = -1;
    for (;;) {
      const cellStart = offset;
      while (mask === 0) {
        block += 64;
        mask = getBlockMask(block, separators);
      }
      offset = block + i32(ctz(mask));
      mask &= mask - 1;
      byte = readByte(offset);
      if (byte === separator || byte === LF || byte === CR) {
        writeCell(cell, cellStart, offset, 0);
        contentSize += offset - cellStart;
      } else {
        offset = scanSpecialCell(cellStart, cell);
        if (offset < 0) return -offset;
        byte = readByte(offset);
        contentSize += getContentSize(cell);
        block = offset;
        mask = getBlockMask(block, separators) & ~u64(1);
      }
      cell += CELL_BYTES;
      if (byte !== separator) break;
      if (cell - firstCell >= MAX_ROW_CELL_COUNT * CELL_BYTES)
        return -reportError(TOO_MANY_CELLS, start);
      offset = isPadded ? skipPadding(offset + 1) : offset + 1;
    }

    const end = offset;
    if (end + i32(byte === CR) >= limit && load<i32>(IS_AT_END_FIELD) === 0) break;
    offset = min(limit, end + 1);
    if (byte === CR && readByte(end + 1) === LF) {
      block = ++offset;
      mask = getBlockMask(block, separators);
    }
    const line = load<i32>(LINE_COUNT_FIELD);
    store<i32>(SCANNED_BYTES_FIELD, offset);
    store<i32>(LINE_COUNT_FIELD, line + quotedLineCount + 1);
    if (isBlankRow(start, end, separator)) {
      cell = firstCell;
      continue;
    }
    const lastNamedCell = firstCell + load<i32>(NAMED_COLUMN_COUNT_FIELD) * CELL_BYTES;
    while (cell > lastNamedCell && getContentSize(cell - CELL_BYTES) === 0) cell -= CELL_BYTES;
    store<i32>(row, start, ROW_START * 4);
    store<i32>(row, end, ROW_END * 4);
    store<i32>(row, (firstCell - cells) >> 2, ROW_FIRST_CELL * 4);
    const cellCount = i32(u32(cell - firstCell) / u32(CELL_BYTES));
    store<i32>(row, cellCount, ROW_CELL_COUNT * 4);
    if (cellCount > load<i32>(MAX_CELL_COUNT_FIELD)) store<i32>(MAX_CELL_COUNT_FIELD, cellCount);
    store<i32>(row, contentSize, ROW_CONTENT_SIZE * 4);
    store<i32>(row, line, ROW_LINE * 4);
    store<i32>(ROW_COUNT_FIELD, load<i32>(ROW_COUNT_FIELD) + 1);
    row += ROW_STRIDE * 4;
  }
  return ROWS_COMPLETE;
}
