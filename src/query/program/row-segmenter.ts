import { type ByteSource, createMemorySource } from '../../engine/byte-source.ts';
import { LF } from '../../engine/kernels/ascii.ts';
import { Fault } from '../../errors.ts';
import type { BlockReaderFactory, ReadSettings } from '../../formats/format.ts';
import { type RowDialect, RowReader } from '../../formats/shared/rows/row-reader.ts';
import { RowScanner } from '../../formats/shared/rows/row-scanner.ts';
import { SAMPLE_ROW_COUNT } from '../records/column-types.ts';
import { findLineBoundary, type Segmenter } from './record-boundaries.ts';
import { inferTypedRows, type TypedRows } from './typed-rows.ts';

const WINDOW_BYTES = 64 * 1024;

/**
 * Splits CSV, TSV or text. The first segment of a table has all the rows that determine its dialect
 * and column types, and later segments reuse those.
 */
export class RowSegmenter implements Segmenter {
  private table: { dialect: RowDialect; rows: TypedRows } | undefined;
  private countedByteCount = 0;
  private lineCount = 0;

  constructor(
    private readonly readBlocks: BlockReaderFactory,
    private readonly isTable: boolean,
    private readonly textColumns: readonly string[],
  ) {}

  findBoundary(bytes: Buffer, settings: ReadSettings): number {
    if (!this.isTable) return findLineBoundary(bytes);
    if (!this.table && this.countLines(bytes) <= SAMPLE_ROW_COUNT) return 0;
    const text = { ...createMemorySource(bytes), isGrowing: true };
    const dialect = this.table?.dialect ?? this.tryDetectDialect(text, settings);
    // `createReader` reports the error.
    if (!dialect) return findLineBoundary(bytes);
    const scanner = new RowScanner(text, dialect);
    let [end, rowCount] = [dialect.start, 0];
    do {
      scanner.loadFrom(end, WINDOW_BYTES);
      end += scanner.scannedByteCount;
      rowCount += scanner.rowCount;
    } while (scanner.scannedByteCount > 0);
    if (scanner.fault) return bytes.length;
    return this.table || rowCount >= SAMPLE_ROW_COUNT ? end : 0;
  }

  createReader(text: ByteSource, settings: ReadSettings): ReturnType<Segmenter['createReader']> {
    if (this.table) {
      const { dialect, rows } = this.table;
      return { reader: new RowReader(() => dialect, text, settings, undefined), rows };
    }
    const reader = this.readBlocks(text, settings) as RowReader;
    const rows = inferTypedRows(reader, this.textColumns);
    this.table = { dialect: { ...reader.dialect, start: 0 }, rows };
    return { reader, rows };
  }

  private tryDetectDialect(text: ByteSource, settings: ReadSettings): RowDialect | undefined {
    try {
      return (this.readBlocks(text, settings) as RowReader).dialect;
    } catch (error) {
      if (error instanceof Fault) return undefined;
      throw error;
    }
  }

  private countLines(bytes: Buffer): number {
    for (; this.countedByteCount < bytes.length; this.countedByteCount++)
      if (bytes[this.countedByteCount] === LF) this.lineCount++;
    return this.lineCount;
  }
}
