/** Splices the changes to a row of CSV or TSV, and checks that all rows keep the same columns. */
import {
  CELL_END,
  CELL_START,
  DECIMAL_COMMA_COLUMN,
  ROW_CELL_COUNT,
} from '../../engine/kernels/row-layout.ts';
import { ARRAY, NUMBER, SLOT_SIZE } from '../../engine/kernels/tape.ts';
import {
  createCellTypeError,
  createPartialColumnError,
  createRowTypeError,
  createWideRowError,
  TableEditor,
} from '../../formats/csv/edit.ts';
import { createUnwritableFault, type EditSettings } from '../../formats/format.ts';
import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import { unwrapValue } from '../../language/runtime/coercion.ts';
import type { RecordReader } from '../../query/records/record-set.ts';
import type { RowRecordReader } from '../../query/records/row-records.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import { stringifyValue } from '../../value/value-json.ts';
import type { TreeChange } from '../diff/tree-diff.ts';
import type { RangeEdits, RecordSplicer } from './record-splicer.ts';
import type { SpliceWriter } from './splice-writer.ts';

export function areSameColumns(left: readonly string[], right: readonly string[]): boolean {
  return left.length === right.length && left.every((key, index) => key === right[index]);
}

export class RowSplicer implements RecordSplicer {
  private readonly editor: TableEditor;
  private readonly columnByKey: ReadonlyMap<string, number>;
  private record!: NodeReference;
  private reader!: RowRecordReader;
  private cellCount = 0;
  private readonly hasNoQuoting: boolean;

  constructor(
    private readonly writer: SpliceWriter,
    rowReader: RowReader,
    private readonly columnTypes: readonly number[],
    settings: EditSettings,
  ) {
    this.editor = new TableEditor(rowReader, settings);
    this.columnByKey = new Map(this.editor.columns.map((key, column) => [key, column]));
    this.hasNoQuoting = rowReader.dialect?.quoting === 'none';
  }

  /** The cells that a short row omits are `null`, so that a program changes their columns too. */
  prepareInput(record: NodeReference, reader: RecordReader): Value {
    this.record = record;
    this.reader = reader as RowRecordReader;
    this.cellCount = this.reader.scanner.getRowField(this.reader.rowIndex, ROW_CELL_COUNT);
    const { columns } = this.editor;
    if (this.cellCount >= columns.length) return record;
    return new Map(columns.map((key) => [key, record.getMember(key) ?? null]));
  }

  /** Clearing a cell can leave a row that needs quotes in order not to be blank. */
  canSpliceChanges(changes: readonly TreeChange[]): boolean {
    return changes.every(
      (change) =>
        change.op === 'replace' &&
        change.indexPath.length === 1 &&
        change.indexPath[0] < this.cellCount &&
        !isEmptyCell(change.value),
    );
  }

  spliceRecord(
    output: Value | undefined,
    changes: readonly TreeChange[],
    edits: RangeEdits,
  ): boolean {
    const { editor } = this;
    editor.guardedCellCount = 0;
    let isChanged = false;
    if (this.canSpliceChanges(changes)) {
      registerColumns(edits, editor.columns);
      for (const change of changes) {
        const [column] = change.indexPath;
        const text = this.formatCell((change as { value: Value }).value, column);
        isChanged = this.replaceCells(column, column, text) || isChanged;
      }
    } else isChanged = this.rewriteRow(output as Value, edits);
    edits.guardedCellCount += editor.guardedCellCount;
    return isChanged;
  }

  private rewriteRow(output: Value, edits: RangeEdits): boolean {
    const { editor, cellCount, columnByKey } = this;
    const row = unwrapValue(output);
    if (!(row instanceof Map)) throw createRowTypeError();
    const keys = [...row.keys()];
    // The cells beyond the header stay at the end of their row.
    const extraCount =
      cellCount > editor.columns.length
        ? keys.filter((key) => !columnByKey.has(key) && this.record.getMember(key) !== undefined)
            .length
        : 0;
    const columns = keys.slice(0, keys.length - extraCount);
    if (
      extraCount > 0 &&
      columns.some((key) => !columnByKey.has(key) && this.record.getMember(key) !== undefined)
    )
      throw createWideRowError();
    if (columns.length === 0) throw createUnwritableFault('A table must keep at least one column');
    registerColumns(edits, columns);
    const cells = keys.map((key) => {
      const column = columnByKey.get(key);
      return this.formatCell(row.get(key) as Value, column);
    });
    while (
      cellCount < editor.columns.length &&
      cells.length > 1 &&
      row.get(keys[cells.length - 1]) === null
    )
      cells.pop();
    // A row of only unquoted empty cells would be skipped as blank.
    if (!cells.some(Boolean)) cells[0] = '""';
    const isChanged = this.replaceCells(0, cellCount - 1, cells.join(editor.separator));
    return isChanged || !areSameColumns(columns, editor.columns);
  }

  /** Returns false if the cells already have `text`. */
  private replaceCells(firstColumn: number, lastColumn: number, text: string): boolean {
    const { scanner } = this.reader;
    const start = this.getCellField(firstColumn, CELL_START);
    const end = this.getCellField(lastColumn, CELL_END);
    const mayBeEqual = end - start === Buffer.byteLength(text);
    if (mayBeEqual && scanner.bytes.toString('utf8', start, end) === text) return false;
    this.writer.addSplice(scanner.origin + start, scanner.origin + end, text);
    return true;
  }

  private getCellField(column: number, field: number): number {
    const { scanner, rowIndex } = this.reader;
    return scanner.cells[scanner.getCellIndex(rowIndex, column) + field];
  }

  private isRowQuoted(): boolean {
    const { scanner, rowIndex } = this.reader;
    for (let column = 0; column < this.cellCount; column++)
      if (!scanner.isQuoted(rowIndex, column)) return false;
    return true;
  }

  private readCell(column: number): string {
    const [start, end] = [CELL_START, CELL_END].map((field) => this.getCellField(column, field));
    return this.reader.scanner.bytes.toString('utf8', start, end);
  }

  /** `column` is undefined for a new column. Its cell is quoted if all others are. */
  private formatCell(value: Value, column: number | undefined): string {
    const { record, editor, cellCount } = this;
    const { scanner, rowIndex } = this.reader;
    if (
      value instanceof NodeReference &&
      value.snapshot === record.snapshot &&
      value.slot > record.slot
    )
      return this.readCell((value.slot - record.slot) / SLOT_SIZE - 1);
    const type = getValueType(value);
    if (type >= ARRAY) throw createCellTypeError();
    const scalar = value instanceof NodeReference ? value.decodeShallow() : value;
    let text = typeof scalar === 'string' ? scalar : scalar === null ? '' : stringifyValue(scalar);
    if (type === NUMBER && this.columnTypes[column ?? -1] === DECIMAL_COMMA_COLUMN)
      text = text.replace('.', ',');
    if (type !== NUMBER) {
      if (
        column !== undefined &&
        column < cellCount &&
        scanner.getCellString(rowIndex, column) === text
      )
        return this.readCell(column);
      text = editor.coerceValue(text) as string;
    }
    if (text.includes('\0')) throw createUnwritableFault('A cell cannot contain a NUL character');
    if (this.hasNoQuoting && (/[\r\n]/.test(text) || text.includes(editor.separator[0])))
      throw createUnwritableFault(
        'The table has no quoting, so a cell cannot contain a separator or a line break',
      );
    const isQuoted =
      column !== undefined && column < cellCount
        ? scanner.isQuoted(rowIndex, column)
        : this.isRowQuoted();
    // A decimal comma needs no quotes beside another separator.
    if (type === NUMBER && !isQuoted && !text.includes(editor.separator[0])) return text;
    return editor.formatCell(text, isQuoted);
  }
}

function isEmptyCell(cell: Value): boolean {
  const value = cell instanceof NodeReference ? cell.decodeShallow() : cell;
  return value === null || value === '';
}

function registerColumns(edits: RangeEdits, columns: readonly string[]): void {
  edits.columns ??= columns;
  if (edits.columns !== columns && !areSameColumns(edits.columns, columns))
    throw createPartialColumnError();
}
