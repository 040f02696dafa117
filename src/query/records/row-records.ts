/** Reads the rows of CSV, TSV or text as records, transcoding cells directly to a tape. */

import type { RecordSkipper } from '../../engine/batch/record-skipper.ts';
import { readRange } from '../../engine/byte-source.ts';
import { MAX_SLOT_COUNT } from '../../engine/kernels/layout.ts';
import {
  CELL_START,
  END_SLOT_FIELD,
  ERROR_COLUMN_FIELD,
  ROW_START,
  ROWS_COMPLETE,
  TEXT_COLUMN,
} from '../../engine/kernels/row-layout.ts';
import { getNextSlot, TapeSnapshot } from '../../engine/scanner/tape-snapshot.ts';
import { findLineStarts } from '../../engine/utf8.ts';
import { Fault } from '../../errors.ts';
import { ColumnTable } from '../../formats/shared/rows/column-table.ts';
import type { RowDialect, RowReader } from '../../formats/shared/rows/row-reader.ts';
import type { RowScanner } from '../../formats/shared/rows/row-scanner.ts';
import { getNodeOrigin, type NodeOrigin } from '../../value/node-origin.ts';
import { type NodeValue, readSlotValue } from '../../value/node-reference.ts';
import type { OffsetRange } from '../offset-ranges.ts';
import { RANGE_BYTES, type RecordReader, type RecordSetSpec } from './record-set.ts';

const WINDOW_BYTES = 128 * 1024;

export function partitionRows(reader: RowReader, size: number): OffsetRange[] {
  const ranges: OffsetRange[] = [];
  for (let from = (reader.dialect as RowDialect).start; from < size; from += RANGE_BYTES) {
    ranges.push([from, from + RANGE_BYTES]);
  }
  return ranges;
}

/**
 * Only the columns in `spec.fields` are transcoded, if it is given. A reference has no offset in the
 * source's tree, and if `isTransient` it is valid only until the next record is read.
 */
export class RowRecordReader implements RecordReader {
  start = 0;
  end = 0;
  readonly scanner: RowScanner;
  readonly origin: NodeOrigin;
  private readonly liveSnapshot = new TapeSnapshot();
  private snapshot = this.liveSnapshot;
  private table = new ColumnTable([]);
  private cellCount = 0;
  private rangeEnd = 0;
  /** The next record's slot and row, and the error that follows the current batch. */
  private slot = 0;
  private row = 0;
  private pendingFault: Fault | undefined = undefined;

  constructor(
    private readonly reader: RowReader,
    private readonly spec: Extract<RecordSetSpec, { type: 'rows' }>,
    private readonly isTransient: boolean,
  ) {
    this.scanner = reader.createScanner();
    this.origin = getNodeOrigin(reader.tree);
  }

  seek([from, to]: OffsetRange, isExact: boolean): void {
    const bytes = isExact ? undefined : readRange(this.reader.text, from - 1, from + 4096);
    const [lineStart = 1] = bytes ? findLineStarts(bytes, 0, bytes.length) : [];
    this.start = from - 1 + lineStart;
    this.end = this.start;
    this.rangeEnd = to;
    this.slot = this.snapshot.end;
    this.row = this.scanner.rowCount;
    this.pendingFault = undefined;
  }

  readNext(skipper?: RecordSkipper): NodeValue | undefined {
    let slot: number;
    do {
      while (this.slot === this.snapshot.end) if (!this.loadBatch()) return undefined;
      this.row += 1 + (skipper?.findRecord(this.snapshot, this.slot) ?? 0);
      slot = skipper?.slot ?? this.slot;
      this.slot = getNextSlot(this.snapshot.tape, slot);
    } while (skipper?.weight === 0);
    return readSlotValue(this.snapshot, slot, this.origin);
  }

  /** The index in `scanner` of the row that was read last. */
  get rowIndex(): number {
    return this.row - 1;
  }

  get offset(): number {
    return this.scanner.origin + this.scanner.getRowField(this.row - 1, ROW_START);
  }

  getPosition(): { line: number; col: number } {
    return this.reader.sourcePositions.getPosition(this.offset);
  }

  private loadBatch(): boolean {
    const { scanner } = this;
    if (this.pendingFault) throw this.pendingFault;
    if (this.row === scanner.rowCount) {
      if (this.end >= this.rangeEnd) return false;
      scanner.loadFrom(this.end, Math.min(WINDOW_BYTES, this.rangeEnd - this.end));
      this.row = 0;
      this.end += scanner.scannedByteCount;
      if (scanner.scannedByteCount === 0 && scanner.fault) throw scanner.fault;
      if (scanner.scannedByteCount === 0) return false;
      this.addExtraColumns();
    }
    const { kernels, bytes, nextRow, status } = this.table.transcodeBatch(scanner, this.row, true);
    const { words } = kernels;
    this.liveSnapshot.captureOutput(kernels, bytes, words[END_SLOT_FIELD >> 2]);
    this.snapshot = this.isTransient ? this.liveSnapshot : this.liveSnapshot.toImmutable();
    this.slot = 0;
    if (status !== ROWS_COMPLETE)
      this.pendingFault = this.createTypeFault(nextRow, words[ERROR_COLUMN_FIELD >> 2]);
    return true;
  }

  /** Extends the column table to the widest scanned row, which may be wider than the header. */
  private addExtraColumns(): void {
    const { scanner, spec } = this;
    const cellCount = scanner.maxCellCount;
    if (cellCount <= this.cellCount) return;
    const template = this.reader.getTemplate();
    template.addColumns(cellCount);
    const columns = Array.from({ length: cellCount }, (_, cellIndex) => ({
      cellIndex,
      key: template.keys[cellIndex],
      type: spec.columnTypes[cellIndex] ?? TEXT_COLUMN,
    })).filter(({ key }) => key === undefined || (spec.fields?.includes(key) ?? true));
    if (columns.length >= MAX_SLOT_COUNT) {
      const message = `A record has more than ${MAX_SLOT_COUNT - 1} columns`;
      const [size, limit] = [columns.length, MAX_SLOT_COUNT - 1];
      throw new Fault({
        kind: 'too_large',
        code: 'too_wide',
        message,
        offset: scanner.origin,
        size,
        limit,
      });
    }
    this.table = new ColumnTable(columns);
    this.cellCount = cellCount;
  }

  private createTypeFault(row: number, cellIndex: number): Fault {
    const { scanner } = this;
    const column = this.reader.getTemplate().keys[cellIndex];
    const text = JSON.stringify(scanner.getCellString(row, cellIndex).slice(0, 80));
    return new Fault({
      code: 'column_type',
      message: `The column ${JSON.stringify(column)} is numeric in its first rows, but this cell is ${text}`,
      hint: (formatOption) => `To read the column as text, pass ${formatOption('text', column)}.`,
      offset: scanner.origin + scanner.cells[scanner.getCellIndex(row, cellIndex) + CELL_START],
      facts: { column },
      correction: { text: [column] },
    });
  }
}
