import type { ByteSource } from '../../engine/byte-source.ts';
import { ROW_END, ROW_LINE, ROW_START } from '../../engine/kernels/row-layout.ts';
import type { Fault } from '../../errors.ts';

import { RowScanner, type RowSyntax } from '../shared/rows/row-scanner.ts';

const MAX_SAMPLE_ROW_COUNT = 64;
const SAMPLE_SCAN_BYTES = 16 * 1024;
/** Past `byteCount`, sampling stops as soon as it has `rowCount` rows. */
const LARGE_SAMPLE = { rowCount: 3, byteCount: 1024 * 1024 };

/** A non-blank row. */
export interface SampleRow {
  /** Unquoted cells are trimmed. */
  cells: string[];
  quotedFlags: boolean[];
  rawText: string;
  start: number;
  /** The offset after the row's line break. */
  nextRowStart: number;
  /** 1-based. */
  line: number;
  isAfterBlankRow: boolean;
}

/** The first rows of a table, split at `separator`. */
export interface RowSample {
  separator: string;
  rows: SampleRow[];
  /** The error that ended the sample, if any. */
  fault: Fault | undefined;
}

/** The byte offset and 1-based line number at which a sample starts, and its quoting style. */
export interface SampleOrigin extends Pick<RowSyntax, 'quoting'> {
  offset: number;
  line: number;
}

function createSampleRow(
  scanner: RowScanner,
  row: number,
  line: number,
  previousRow?: SampleRow,
): SampleRow {
  const [start, end] = [scanner.getRowField(row, ROW_START), scanner.getRowField(row, ROW_END)];
  const strings = scanner.getCellStrings(row);
  const quotedFlags = strings.map((_, column) => scanner.isQuoted(row, column));
  const lineBreakLength = scanner.bytes.toString('latin1', end, end + 2) === '\r\n' ? 2 : 1;
  return {
    cells: strings.map((cell, column) => (quotedFlags[column] ? cell : cell.trim())),
    quotedFlags,
    rawText: scanner.bytes.toString('utf8', start, end),
    start: scanner.origin + start,
    nextRowStart: scanner.origin + Math.min(scanner.scannedByteCount, end + lineBreakLength),
    line: line + scanner.getRowField(row, ROW_LINE),
    isAfterBlankRow: previousRow !== undefined && previousRow.nextRowStart < scanner.origin + start,
  };
}

export function readSample(text: ByteSource, origin: SampleOrigin, separator: string): RowSample {
  const scanner = new RowScanner(text, { separator, quoting: origin.quoting });
  const rows: SampleRow[] = [];
  let { offset, line } = origin;
  do {
    scanner.loadFrom(offset, SAMPLE_SCAN_BYTES);
    for (let row = 0; row < scanner.rowCount && rows.length < MAX_SAMPLE_ROW_COUNT; row++) {
      rows.push(createSampleRow(scanner, row, line, rows.at(-1)));
    }
    offset += scanner.scannedByteCount;
    line += scanner.lineCount;
  } while (
    scanner.scannedByteCount > 0 &&
    rows.length < (offset > LARGE_SAMPLE.byteCount ? LARGE_SAMPLE.rowCount : MAX_SAMPLE_ROW_COUNT)
  );
  return { separator, rows, fault: scanner.scannedByteCount === 0 ? scanner.fault : undefined };
}
