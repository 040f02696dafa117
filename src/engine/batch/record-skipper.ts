/**
 * Lets a scan skip the records whose effect is known from an earlier record of their class, because
 * the fields that an expression reads have identical bytes. The evaluator decides every result.
 */
import type { Cursor } from '../cursor/cursor.ts';
import { MAX_BATCH_RECORD_COUNT } from '../kernels/batch-layout.ts';
import type { TapeSnapshot } from '../scanner/tape-snapshot.ts';
import type { RecordBatch } from './record-batch.ts';

/** After a batch in which most records were evaluated, this many windows are not classified. */
const BACKOFF_WINDOW_COUNT = 16;
const MAX_EVALUATED_FRACTION = 0.75;
/** A smaller batch is too short to predict later ones. */
const MIN_RECORD_COUNT_FOR_BACKOFF = 64;

export abstract class RecordSkipper {
  /** The number of records that the record in `slot` represents. 0 if it must be skipped. */
  weight = 1;
  slot = 0;
  /** The number of evaluations in the current batch. */
  protected evaluationCount = 0;
  private nextPosition = 0;
  private snapshotVersion = -1;
  private backoffCount = 0;

  constructor(protected readonly batch: RecordBatch) {}

  /** Discards the current batch. The caller must do so before it reads another range. */
  reset(): void {
    this.snapshotVersion = -1;
    this.weight = 1;
  }

  /**
   * Starting at the record in `slot`, finds the first that the caller must evaluate, or else the
   * last of its batch. Sets `slot` and `weight`, and returns the number of records before it. Only
   * `maxRecordCount` records, which start before the source offset `endOffset`, are considered.
   * The caller must pass the next sibling each time.
   */
  findRecord(
    snapshot: TapeSnapshot,
    slot: number,
    maxRecordCount = MAX_BATCH_RECORD_COUNT,
    endOffset = Number.POSITIVE_INFINITY,
  ): number {
    const { batch } = this;
    const isBatchDone = batch.recordCount > 0 && this.nextPosition === batch.recordCount;
    if (isBatchDone || snapshot.version !== this.snapshotVersion)
      this.loadBatch(snapshot, slot, maxRecordCount, endOffset);
    this.slot = slot;
    this.weight = 1;
    if (batch.recordCount === 0) return 0;
    const startPosition = this.nextPosition;
    let position = this.skipRecords(startPosition);
    if (position < batch.recordCount) this.evaluationCount++;
    else {
      position--;
      this.weight = 0;
    }
    this.slot = batch.slots[position];
    this.nextPosition = position + 1;
    return position - startPosition;
  }

  /** Applies `findRecord` to the cursor's node and its siblings before `endIndex`, and moves the cursor. */
  skipSiblings(cursor: Cursor, endIndex: number, endOffset: number): void {
    const { index, snapshot, slot } = cursor;
    this.weight = 1;
    if (!cursor.hasLargeParent) return;
    cursor.index = index + this.findRecord(snapshot, slot, endIndex - index, endOffset);
    cursor.slot = this.slot;
  }

  /**
   * Accounts for the records from `position`, and returns the position of the first that must be
   * evaluated, or the record count. May set `weight`.
   */
  protected abstract skipRecords(position: number): number;

  private loadBatch(
    snapshot: TapeSnapshot,
    slot: number,
    maxRecordCount: number,
    endOffset: number,
  ): void {
    const { batch } = this;
    const { recordCount } = batch;
    if (
      recordCount >= MIN_RECORD_COUNT_FOR_BACKOFF &&
      this.evaluationCount > recordCount * MAX_EVALUATED_FRACTION
    )
      this.backoffCount = BACKOFF_WINDOW_COUNT;
    this.snapshotVersion = snapshot.version;
    this.nextPosition = 0;
    this.evaluationCount = 0;
    if (this.backoffCount-- > 0) batch.recordCount = 0;
    else batch.load(snapshot, slot, maxRecordCount, endOffset);
  }
}

/** Stops only at the first record of each class, whose weight is the size of the class. */
export class DistinctRecordSkipper extends RecordSkipper {
  protected skipRecords(startPosition: number): number {
    const { classSizes, recordCount } = this.batch;
    let position = startPosition;
    while (position < recordCount && classSizes[position] === 0) position++;
    if (position < recordCount) this.weight = classSizes[position];
    return position;
  }
}
