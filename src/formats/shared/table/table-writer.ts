import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { readStringChunks } from '../../../engine/cursor/string-content.ts';
import { ARRAY, NULL, STRING } from '../../../engine/kernels/tape.ts';
import { OutputBuffer } from '../../../engine/printer/output-buffer.ts';
import { Printer } from '../../../engine/printer/printer.ts';
import type { EnterResult, Writer, WriteSettings } from '../../format.ts';
import {
  type EncodedText,
  isNullOrEmpty,
  shouldWriteInChunks,
  tryUnescapeString,
  writeEncodedText,
} from '../writing/string-output.ts';
import { createWriteCounts, type WriteCounts } from '../writing/write-counts.ts';
import type { FieldNode } from './field-trie.ts';
import { RowFlattener } from './row-flattener.ts';

/** UTF-8 in a cursor window or output buffer, with no control character but tab, LF, CR and DEL. */
export interface CellBytes {
  bytes: Buffer;
  view: DataView;
}

/** The table syntax of a format. */
export interface TableStyle {
  rowStart: EncodedText;
  cellSeparator: EncodedText;
  rowEnd: EncodedText;
  /** Written as the first cell of a row whose cells are all empty, so that parsers keep the row. */
  emptyRowCell: EncodedText;
  formatHeader(names: readonly string[]): string;
  /** Writes a cell directly from the bytes of `source`. Returns false if it needs `formatCell`. */
  tryCopyCell(output: OutputBuffer, source: CellBytes, start: number, end: number): boolean;
  formatCell(text: string): string;
  /** Like `formatCell`, for a cell of unbounded length. */
  formatCellChunks(chunks: Iterable<string>): Iterable<string>;
}

/** Writes each item of an array as a row. Any other value is a single row. */
export class TableWriter implements Writer {
  state = undefined;
  readonly handlesDuplicateKeys = true;
  private readonly flattener = new RowFlattener();
  private readonly columns: FieldNode[];
  private readonly unescapedContent = new OutputBuffer();
  /** Prints the JSON of a cell that is a container. */
  private readonly printer = new Printer(new OutputBuffer(), { indent: 0 });

  constructor(
    private readonly output: OutputBuffer,
    private readonly settings: WriteSettings,
    private readonly style: TableStyle,
    readonly counts: WriteCounts = createWriteCounts(),
  ) {
    this.columns = (settings.columns ?? []).map(({ path }) =>
      this.flattener.root.getOrCreateDescendant(path),
    );
  }

  enter(cursor: Cursor): EnterResult {
    const { output, style, settings } = this;
    if (cursor.depth === settings.baseDepth) {
      if (!settings.columns?.length) return false;
      output.writeText(style.formatHeader(settings.columns.map(({ name }) => name)));
      if (cursor.type === ARRAY) return true;
    }
    this.flattener.readRow(cursor);
    this.counts.shadowedMemberCount += this.flattener.shadowedMemberCount;
    writeEncodedText(output, style.rowStart);
    if (this.isRowEmpty(cursor)) writeEncodedText(output, style.emptyRowCell);
    const pausedColumn = this.writeCells(cursor, 0);
    return pausedColumn >= 0 && this.streamRemainingCells(cursor, pausedColumn);
  }

  private isRowEmpty(cursor: Cursor): boolean {
    const { flattener } = this;
    for (const field of this.columns) {
      const cellIndex = flattener.findCellIndex(field);
      if (cellIndex < 0) continue;
      flattener.gotoCell(cursor, cellIndex);
      if (!isNullOrEmpty(cursor)) return false;
    }
    return true;
  }

  /**
   * Writes the row's cells from `firstColumn`. Returns -1 when done, or the column at which it
   * paused because the cell is large or `output` is full.
   */
  private writeCells(cursor: Cursor, firstColumn: number): number {
    const { output, style, flattener, columns } = this;
    for (let column = firstColumn; column < columns.length; column++) {
      if (column > 0) writeEncodedText(output, style.cellSeparator);
      const cellIndex = flattener.findCellIndex(columns[column]);
      if (cellIndex < 0) continue;
      flattener.gotoCell(cursor, cellIndex);
      if (cursor.isLarge || output.isFull) return column;
      this.writeCell(cursor);
    }
    writeEncodedText(output, style.rowEnd);
    flattener.gotoRow(cursor);
    return -1;
  }

  private *streamRemainingCells(cursor: Cursor, pausedColumn: number): Generator<Buffer, boolean> {
    const { output, style } = this;
    for (let column = pausedColumn; column >= 0; column = this.writeCells(cursor, column + 1)) {
      if (output.isFull) yield output.flush();
      if (!shouldWriteInChunks(cursor)) {
        this.writeCell(cursor);
        continue;
      }
      const chunks =
        cursor.type === STRING ? readStringChunks(cursor) : this.printJsonChunks(cursor);
      for (const chunk of style.formatCellChunks(chunks)) {
        output.writeText(chunk);
        if (output.isFull) yield output.flush();
      }
    }
    return false;
  }

  private writeCell(cursor: Cursor): void {
    const { output, style, unescapedContent } = this;
    const { type, from: start, to: end } = cursor;
    if (type === STRING) {
      const isCopied = cursor.isPlainString
        ? style.tryCopyCell(output, cursor, start + 1, end - 1)
        : tryUnescapeString(unescapedContent, cursor) &&
          style.tryCopyCell(output, unescapedContent, 0, unescapedContent.length);
      if (!isCopied) output.writeText(style.formatCell(cursor.getString()));
    } else if (type < STRING) {
      if (type !== NULL) output.writeRange(cursor.view, start, end);
    } else if (cursor.isLarge) {
      output.writeText(style.formatCell([...this.printJsonChunks(cursor)].join('')));
    } else {
      const json = this.printer.output;
      this.printer.printSmall(cursor);
      if (!style.tryCopyCell(output, json, 0, json.length))
        output.writeText(style.formatCell(json.flush().toString()));
      json.length = 0;
    }
  }

  private *printJsonChunks(cursor: Cursor): Generator<string> {
    const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
    for (const chunk of this.printer.print(cursor)) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode(this.printer.output.flush());
  }
}
