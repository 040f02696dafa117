import type { RecordReader } from '../../query/records/record-set.ts';
import type { NodeReference } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import type { Change } from '../change-tree.ts';
import type { TreeChange } from '../diff/tree-diff.ts';

/** What an edit did to one range, apart from its splices. */
export interface RangeEdits {
  recordCount: number;
  editCount: number;
  guardedCellCount: number;
  /** The first changes. Index paths are relative to the range, and values are JSON text. */
  listedChanges: Change[];
  /** In a table: the columns that every row of the range has after the edit. */
  columns: readonly string[] | undefined;
  reviewReason: string | undefined;
}

/** Converts the changes to each record of one format to splices. */
export interface RecordSplicer {
  /** Starts a record, and returns the program's input for it. */
  prepareInput(record: NodeReference, reader: RecordReader): Value;
  /** Whether `spliceRecord` needs only `changes`, and not the whole output. */
  canSpliceChanges(changes: readonly TreeChange[]): boolean;
  /** Writes the splices of that record. Returns false if its text is unchanged. */
  spliceRecord(
    output: Value | undefined,
    changes: readonly TreeChange[],
    edits: RangeEdits,
  ): boolean;
}
