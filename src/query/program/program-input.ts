import { findPartitionPoint } from '../../engine/binary-search.ts';
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { formatPath } from '../../engine/cursor/path.ts';
import type { Position } from '../../engine/index/positions.ts';
import { SLOT_SIZE } from '../../engine/kernels/tape.ts';
import type { TapeSnapshot } from '../../engine/scanner/tape-snapshot.ts';

import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import type { Source } from '../../source/source.ts';
import { getNodeOrigin, type NodeOrigin, ROOT_OFFSET } from '../../value/node-origin.ts';
import {
  keepScalarReferences,
  type NodeReference,
  readNodeValue,
} from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import { ItemReader, type RecordReader } from '../records/record-set.ts';
import type { TypedRows } from './typed-rows.ts';

export type RecordStream = Pick<RecordReader, 'readNext' | 'getPosition'>;

const inputsByOrigin = new WeakMap<NodeOrigin, ProgramInput>();

/** Returns the input that contains `node`, if that input keeps locations. */
export function findInput(node: NodeReference): ProgramInput | undefined {
  return inputsByOrigin.get(node.origin);
}

/** Returns the result of the `location` builtin. */
export function locateNode(node: NodeReference): Value {
  const input = findInput(node);
  if (!input) return null;
  return input.withNodeCursor(node, (cursor) => {
    const { file, reader } = input.source;
    const { line, col } = reader.positions.getPosition(cursor.nodeStartOffset);
    const path = formatPath(cursor.getPath());
    return new Map<string, Value>(Object.entries({ file, line, col, path }));
  });
}

/** A file, or consecutive records of a stream, as a sequence of program inputs. */
export class ProgramInput {
  /** If true, every node is a reference that `withNodeCursor` accepts. It requires the index. */
  keepsLocations = false;
  /** For each batch of rows that was read: the index of its first row, and the slot of each row. */
  private readonly rowBatches = new WeakMap<TapeSnapshot, { firstRow: number; slots: number[] }>();

  /** Keeps its position, so that locating consecutive rows scans each once. */
  private rowCursor: Cursor | undefined;

  /** `rows` is defined for CSV, TSV, text and Parquet. `isSegment` is true for a part of a stream. */
  constructor(
    readonly source: Source,
    readonly rows?: TypedRows,
    readonly isSegment = false,
  ) {}

  /** Whether the format stores numbers as text, so that comparing text with a number is an error. */
  get isUntypedText(): boolean {
    const { name, hasOnlyStrings = false } = this.source.format;
    return name === 'xml' || (hasOnlyStrings && name !== 'text');
  }

  keepLocations(): void {
    const { tree } = this.source.reader;
    this.keepsLocations = true;
    keepScalarReferences(tree);
    inputsByOrigin.set(getNodeOrigin(tree), this);
  }

  /** Returns a reader of all records. The source must be indexed, unless it has `rows`. */
  readRecords(): RecordStream {
    const { source, rows } = this;
    // A record that is assembled from columns has no location.
    if (rows && !(source.parquetFile && this.keepsLocations)) return this.readRows(rows);
    const cursor = source.createCursor();
    if (source.isSequence) {
      const offset = source.reader.tree.isSequence ? ROOT_OFFSET : cursor.start;
      const reader = new ItemReader(source, offset, false);
      reader.seek([0, Number.POSITIVE_INFINITY]);
      return reader;
    }
    const values = [readNodeValue(cursor)];
    return {
      readNext: () => values.pop(),
      getPosition: (): Position => source.reader.positions.getPosition(cursor.nodeStartOffset),
    };
  }

  /** Calls `readNode` with a cursor on `node` in the source's tree, which has its ancestors. */
  withNodeCursor<Result>(node: NodeReference, readNode: (cursor: Cursor) => Result): Result {
    const batch = this.rowBatches.get(node.snapshot);
    if (!batch) return node.toOffsetReference().withCursor(readNode);
    const { firstRow, slots } = batch;
    const row = findPartitionPoint(0, slots.length, (index) => slots[index] <= node.slot) - 1;
    const cellIndex = (node.slot - slots[row]) / SLOT_SIZE - 1;
    this.rowCursor ??= this.source.reader.tree.createCursor();
    this.rowCursor.seek(cellIndex < 0 ? [firstRow + row] : [firstRow + row, cellIndex]);
    return readNode(this.rowCursor);
  }

  private readRows({ createReader }: TypedRows): RecordStream {
    const rowReader = this.source.reader as RowReader;
    const reader = createReader(rowReader);
    reader.seek(
      [rowReader.dialect?.start ?? 0, this.source.parquetFile?.rowCount ?? this.source.input.size],
      true,
    );
    if (!this.keepsLocations) return reader;
    let rowCount = 0;
    const readNext = (): Value | undefined => {
      const record = reader.readNext() as NodeReference | undefined;
      if (!record) return undefined;
      const batch = this.rowBatches.get(record.snapshot);
      if (batch) batch.slots.push(record.slot);
      else this.rowBatches.set(record.snapshot, { firstRow: rowCount, slots: [record.slot] });
      rowCount++;
      return record;
    };
    return { readNext, getPosition: () => reader.getPosition() };
  }
}

/** `textColumns` names the columns that are not typed. */
export async function createProgramInput(
  source: Source,
  textColumns: readonly string[] = [],
): Promise<ProgramInput> {
  const { parquetFile, format, settings } = source;
  if (parquetFile) {
    const { ColumnRecordReader } = await import('../records/column-records.ts');
    const createReader = (): RecordReader =>
      new ColumnRecordReader(parquetFile, { type: 'columns', fields: undefined });
    return new ProgramInput(source, { columnTypes: [], createReader });
  }
  if (format.name === 'logfmt') {
    const { NumericKeyInferrer } = await import('../../formats/logfmt/numeric-keys.ts');
    const numericKeys = new NumericKeyInferrer(textColumns).inferKeys(source.bytes);
    if (numericKeys.length > 0)
      return new ProgramInput(await source.withSettings({ ...settings, numericKeys }));
  }
  if (!source.hasRows) return new ProgramInput(source);
  const { inferTypedRows } = await import('./typed-rows.ts');
  return new ProgramInput(source, inferTypedRows(source.reader as RowReader, textColumns));
}
