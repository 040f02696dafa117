/** Many programs write TSV without quoting, so a quote at the start of a cell may be literal. */

import { type ByteSource, readRange } from '../../engine/byte-source.ts';
import { QUOTE } from '../../engine/kernels/ascii.ts';
import { ROW_CELL_COUNT } from '../../engine/kernels/row-layout.ts';
import { createAmbiguousQuotingFault, MAX_DETECTION_BYTES } from '../shared/rows/row-errors.ts';
import { RowScanner } from '../shared/rows/row-scanner.ts';

const SCAN_BYTES = 128 * 1024;

interface RowStatistics {
  /** The cell count of the first row, and the numbers of rows with that and with another count. */
  width: number;
  fullRowCount: number;
  raggedRowCount: number;
  /** The offset after the last row. */
  end: number;
  /** The number of lines at which no row starts: blank lines, and line breaks in quoted cells. */
  extraLineCount: number;
}

/** Returns the offset of the first quote in the prefix that detection reads, or -1. */
export function findFirstQuote(text: ByteSource): number {
  for (let offset = 0; offset < MAX_DETECTION_BYTES; offset += SCAN_BYTES) {
    const bytes = readRange(text, offset, offset + SCAN_BYTES);
    const index = bytes.indexOf(QUOTE);
    if (index >= 0) return offset + index;
    if (bytes.length < SCAN_BYTES) break;
  }
  return -1;
}

/** Scans the rows that start from `start` to `end`. Returns undefined at a quoting error. */
function measureRows(
  text: ByteSource,
  quoting: 'standard' | 'none',
  start: number,
  end: number,
): RowStatistics | undefined {
  const scanner = new RowScanner(text, { separator: '\t', quoting });
  const rows = { width: 0, fullRowCount: 0, raggedRowCount: 0, extraLineCount: 0, end: start };
  while (rows.end < end) {
    scanner.loadFrom(rows.end, Math.min(SCAN_BYTES, end - rows.end));
    if (scanner.scannedByteCount === 0)
      return scanner.fault?.code === 'unterminated' ? undefined : rows;
    for (let row = 0; row < scanner.rowCount; row++) {
      const width = scanner.getRowField(row, ROW_CELL_COUNT);
      rows.width ||= width;
      if (width === rows.width) rows.fullRowCount++;
      else rows.raggedRowCount++;
    }
    rows.extraLineCount += scanner.lineCount - scanner.rowCount;
    rows.end += scanner.scannedByteCount;
  }
  return rows;
}

/**
 * Returns true if only literal quotes give every row the width of the header at `headerStart`.
 * Throws if the widths do not decide, and quoted cells would contain complete rows.
 */
export function hasLiteralQuotes(text: ByteSource, headerStart: number): boolean {
  const end = headerStart + MAX_DETECTION_BYTES;
  const quotedRows = measureRows(text, 'standard', headerStart, end);
  if (quotedRows?.extraLineCount === 0 && quotedRows.raggedRowCount === 0) return false;
  const literalRows = measureRows(text, 'none', headerStart, quotedRows?.end ?? end);
  if (!literalRows || literalRows.width < 2) return false;
  const isLiteralUniform = literalRows.raggedRowCount === 0;
  if (!quotedRows) return isLiteralUniform;
  if (isLiteralUniform !== (quotedRows.raggedRowCount === 0)) return isLiteralUniform;
  const joinsLines = quotedRows.extraLineCount > literalRows.extraLineCount;
  if (!joinsLines || literalRows.raggedRowCount > quotedRows.raggedRowCount) return false;
  if (literalRows.fullRowCount <= quotedRows.fullRowCount) return false;
  throw createAmbiguousQuotingFault(findFirstQuote(text));
}
