/** Edits the records of a file range by range, on all threads and in bounded memory. */
import { createPartialColumnError, TableEditor } from '../../formats/csv/edit.ts';
import { createUnwritableFault } from '../../formats/format.ts';
import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import { Spool } from '../../io/spool.ts';
import { releaseBuffer } from '../../parallel/buffer-pool.ts';
import { RecordScan } from '../../query/records/record-scan.ts';
import type { RecordReader, RecordSetSpec } from '../../query/records/record-set.ts';
import { ROOT_OFFSET } from '../../value/node-origin.ts';
import { convertScalarsToStrings } from '../../value/value.ts';
import { decodeValue, parseJsonTree } from '../../value/value-json.ts';
import { mapChangeValue } from '../diff/tree-diff.ts';
import type { TextStore } from '../piece-table.ts';
import { type EditTransaction, MAX_LISTED_EDIT_COUNT } from '../transaction.ts';
import type { EditEvaluator } from './edit-evaluator.ts';
import {
  type EditedRange,
  RangeEditor,
  type RecordJobInput,
  type RecordSettings,
  recordEditJob,
} from './record-job.ts';
import { areSameColumns } from './row-splicer.ts';

export interface StreamEditRequest {
  evaluator: EditEvaluator;
  settings: RecordSettings;
  /** Undefined if the program must run once on each record, in order, in this thread. */
  jobInput: RecordJobInput | undefined;
  /** Receives the reader whose current record is the position of an error. */
  onExactRange(reader: RecordReader): void;
  onMissingKey(key: string, presentKeys: Array<string | number>): void;
}

/** A table is not staged, because its header is edited last. */
async function openStore({ original, openStagedText }: EditTransaction): Promise<TextStore> {
  const stagedText = original.hasRows ? undefined : await openStagedText?.();
  if (stagedText) return stagedText;
  const spool = new Spool();
  return {
    storeText(bytes) {
      spool.append(bytes);
      return spool.size - bytes.length;
    },
    read: (buffer, position) => spool.read(buffer, position),
    close: () => spool.close(),
  };
}

function addRangeEdits(transaction: EditTransaction, range: EditedRange, firstIndex: number): void {
  transaction.editCount += range.editCount;
  transaction.guardedCellCount += range.guardedCellCount;
  transaction.reviewReason ??= range.reviewReason;
  if (transaction.edits.length === MAX_LISTED_EDIT_COUNT) return;
  const { original } = transaction;
  const cursor = original.createCursor();
  for (const change of range.listedChanges) {
    const indexPath = change.indexPath.with(0, firstIndex + change.indexPath[0]);
    // A cell that a short row omits has no node.
    if (!cursor.seek(indexPath)) continue;
    const decoded = mapChangeValue(change, (json) => {
      const value = decodeValue(
        parseJsonTree(json as string).createCursor(),
        Number.POSITIVE_INFINITY,
      );
      return original.hasRows ? convertScalarsToStrings(value) : value;
    });
    transaction.listChanges([{ ...decoded, indexPath }], cursor, original);
  }
}

/** Writes `columns` to the header, and checks that the table is still read with them. */
async function editHeader(transaction: EditTransaction, columns: readonly string[]): Promise<void> {
  const reader = transaction.original.reader as RowReader;
  const editor = new TableEditor(reader, transaction.settings);
  if (!areSameColumns(columns, editor.columns)) {
    // A new name at the position of a name that is gone keeps that name's quoting.
    const isRenamed = (column: number): boolean =>
      column < Math.min(columns.length, editor.columns.length) &&
      !columns.includes(editor.columns[column]) &&
      !editor.columns.includes(columns[column]);
    const splices = editor.editHeader(
      columns.map((key, column) => (isRenamed(column) ? editor.columns[column] : key)),
      (column) => (isRenamed(column) ? columns[column] : undefined),
    );
    // The header precedes all other splices, so its offsets are unchanged.
    transaction.setText(transaction.text.derive().splice(splices).finish());
    if (splices.length === 0) return;
  }
  const { dialect } = (await transaction.parseText(transaction.text, { readsOneBlock: true }))
    .reader as RowReader;
  const hasHeader = Boolean(reader.dialect?.columns?.length);
  const hasSameSyntax =
    (columns.length === 1 || dialect?.separator === reader.dialect?.separator) &&
    (dialect?.quoting !== 'none' || reader.dialect?.quoting === 'none');
  if (hasSameSyntax && (!hasHeader || areSameColumns(dialect?.columns ?? [], columns))) return;
  throw createUnwritableFault('The edited table would not read back with the requested columns');
}

export async function editRecords(
  transaction: EditTransaction,
  request: StreamEditRequest,
): Promise<void> {
  const { original: source } = transaction;
  const { evaluator, settings, jobInput } = request;
  const spec: RecordSetSpec = settings.columnTypes
    ? { type: 'rows', columnTypes: settings.columnTypes, fields: undefined }
    : { type: 'items', offset: ROOT_OFFSET };
  const editor = new RangeEditor(source, evaluator, settings);
  const scan = new RecordScan(source, spec);
  await source.startWorkers();
  const ranges = scan.scanRanges<EditedRange>({
    job: jobInput && { name: recordEditJob.name, input: jobInput },
    consume: (reader) => jobInput && editor.editRange(reader),
    repeat(reader) {
      request.onExactRange(reader);
      return editor.editRange(reader);
    },
    discard: ({ splices }) => releaseBuffer(splices.bytes),
  });
  const text = transaction.text.derive();
  let recordCount = 0;
  let columns: readonly string[] | undefined;
  for (const range of ranges) {
    if (range.splices.ranges.length > 0) {
      transaction.store ??= await openStore(transaction);
      text.spliceBytes(range.splices, transaction.store);
    }
    releaseBuffer(range.splices.bytes);
    columns ??= range.columns;
    if (columns && !areSameColumns(columns, range.columns ?? columns))
      throw createPartialColumnError();
    addRangeEdits(transaction, range, recordCount);
    for (const [key, presentKeys] of range.missingKeys ?? [])
      request.onMissingKey(key, presentKeys);
    recordCount += range.recordCount;
    await source.context.yieldIfDue('Editing', scan.doneCount, scan.rangeCount);
  }
  if (transaction.editCount === 0) return;
  transaction.setText(text.finish());
  if (columns) await editHeader(transaction, columns);
}
