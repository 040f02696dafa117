/** A sequence of records that can be read in independent byte ranges, by any thread. */

import type { RecordSkipper } from '../../engine/batch/record-skipper.ts';
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { Checkpoint } from '../../engine/index/sparse-index.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import type { JobContext } from '../../parallel/run-job.ts';
import type { Source } from '../../source/source.ts';
import { getNodeOrigin, type NodeOrigin } from '../../value/node-origin.ts';
import { type NodeValue, readNodeValue, readTransientValue } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import type { OffsetRange } from '../offset-ranges.ts';

/** Small enough that threads finish together, and that a task's output stays in the CPU cache. */
export const RANGE_BYTES = 2 * 1024 * 1024;

/** Identifies a record set in its source. Serializable, so that it can be sent to a worker. */
export type RecordSetSpec =
  /** The items of the array at `offset`, which is `ROOT_OFFSET` for the root of a sequence. */
  | { type: 'items'; offset: number }
  /** The rows of CSV, TSV or text. `columnTypes` has a `*_COLUMN` constant per named column. */
  | { type: 'rows'; columnTypes: readonly number[]; fields: readonly string[] | undefined }
  /** The rows of Parquet. `isGroupSkipped` has an item for each row group. */
  | { type: 'columns'; fields: readonly string[] | undefined; isGroupSkipped?: readonly boolean[] };

export interface RecordReader {
  /**
   * Starts reading the records that begin in `range`. Unless `isExact`, its start may be inside a
   * record; `start` is then speculative, and is correct if it equals the previous range's `end`.
   */
  seek(range: OffsetRange, isExact: boolean): void;
  /** Returns undefined after the range's last record. A reader with an `origin` applies `skipper`. */
  readNext(skipper?: RecordSkipper): Value | undefined;
  /** Defined if the records are source nodes. */
  readonly origin?: NodeOrigin;
  /** Reads the whole range as records with their multiplicities, if that is faster. */
  readDistinct?(): Iterable<[record: Value, count: number]> | undefined;
  /** The offset at which reading started, and the one at which the next range must start. */
  readonly start: number;
  readonly end: number;
  /** The offset, and the source position, of the record that was read last. */
  readonly offset: number;
  getPosition(): { line: number; col: number };
}

/**
 * Reads the items of an array. If `isTransient`, a reference is valid only until the next record is
 * read, which saves a copy of each window.
 */
export class ItemReader implements RecordReader {
  start = 0;
  end = 0;
  private readonly cursor: Cursor;
  readonly origin: NodeOrigin;
  private readonly arrayDepth: number;
  private state: 'first' | 'reading' | 'done' = 'done';

  constructor(
    private readonly context: JobContext,
    arrayOffset: number,
    private readonly isTransient: boolean,
  ) {
    this.origin = getNodeOrigin(context.reader.tree);
    this.cursor = this.origin.acquireOffsetCursor(arrayOffset);
    this.arrayDepth = this.cursor.depth;
  }

  seek([from, to]: OffsetRange): void {
    const { cursor } = this;
    this.start = from;
    this.end = to;
    cursor.gotoDepth(this.arrayDepth);
    let hasItem = cursor.gotoChildAtOffset(from) || cursor.gotoFirstChild();
    while (hasItem && cursor.start < from) hasItem = cursor.gotoNextSibling();
    if (this.isTransient) cursor.setReadAhead(from, to);
    this.state = hasItem ? 'first' : 'done';
  }

  readNext(skipper?: RecordSkipper): NodeValue | undefined {
    const { cursor } = this;
    do {
      if (!this.gotoNextItem()) return undefined;
      skipper?.skipSiblings(cursor, cursor.siblingCount, this.end);
    } while (skipper?.weight === 0);
    return this.isTransient
      ? readTransientValue(cursor, this.origin)
      : readNodeValue(cursor, this.origin);
  }

  private gotoNextItem(): boolean {
    const { cursor, state } = this;
    const hasItem =
      state !== 'done' &&
      (state === 'first' || cursor.gotoNextSibling()) &&
      cursor.start < this.end;
    this.state = hasItem ? 'reading' : 'done';
    return hasItem;
  }

  get offset(): number {
    return this.cursor.nodeStartOffset;
  }

  getPosition(): { line: number; col: number } {
    return this.context.reader.positions.getPosition(this.offset);
  }
}

/** Partitions an array at checkpoints, from which a cursor reads without scanning earlier text. */
export function partitionItems(source: Source, arrayOffset: number): OffsetRange[] {
  const { tree } = source.reader;
  const origin = getNodeOrigin(tree);
  const cursor = origin.acquireOffsetCursor(arrayOffset);
  const starts = [0];
  for (const row of cursor.type === ARRAY && cursor.isLarge
    ? tree.index.listCheckpoints(cursor.extent)
    : []) {
    const offset = tree.index.checkpoints.get(row, Checkpoint.OFFSET);
    if (offset - Math.max(cursor.start, starts[starts.length - 1]) >= RANGE_BYTES)
      starts.push(offset);
  }
  origin.offsetCursors.push(cursor);
  return starts.map((start, index) => [start, starts[index + 1] ?? Number.POSITIVE_INFINITY]);
}
