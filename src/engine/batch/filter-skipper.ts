import { MAX_BATCH_RECORD_COUNT } from '../kernels/batch-layout.ts';
import type { TapeSnapshot } from '../scanner/tape-snapshot.ts';
import type { RecordBatch } from './record-batch.ts';
import { RecordSkipper } from './record-skipper.ts';
import type { TemplatePrinter } from './template-printer.ts';

/** Returns how many times the record in `slot` passes a filter, or -1 if the filter fails on it. */
export type RecordTest = (snapshot: TapeSnapshot, slot: number) => number;

/**
 * Tests one record of each class, and skips the classes that do not pass. With a `printer`, it also
 * prints and skips the records that pass once, unless the printer cannot print one.
 */
export class FilterSkipper extends RecordSkipper {
  printer: TemplatePrinter | undefined = undefined;
  /** By the position of a class's first record. */
  private readonly passCounts = new Int32Array(MAX_BATCH_RECORD_COUNT);
  /** The records that are not rejected. Those before `nextCandidate` have been accounted for. */
  private readonly candidatePositions = new Int32Array(MAX_BATCH_RECORD_COUNT);
  private readonly candidateSlots = new Int32Array(MAX_BATCH_RECORD_COUNT);
  private candidateCount = 0;
  private nextCandidate = 0;
  /** Whether every candidate passes exactly once. */
  private isPrintable = true;

  constructor(
    batch: RecordBatch,
    private readonly test: RecordTest,
  ) {
    super(batch);
  }

  protected skipRecords(position: number): number {
    const { batch, printer } = this;
    if (position === 0) this.findCandidates();
    const { candidateCount } = this;
    if (printer && this.isPrintable && this.nextCandidate < candidateCount) {
      const slots = this.candidateSlots.subarray(this.nextCandidate, candidateCount);
      this.nextCandidate += printer.printRecords(batch.snapshot, slots);
    }
    return this.nextCandidate < candidateCount
      ? this.candidatePositions[this.nextCandidate++]
      : batch.recordCount;
  }

  private findCandidates(): void {
    const { passCounts, candidatePositions, candidateSlots } = this;
    const { slots, firstPositions, recordCount } = this.batch;
    let candidateCount = 0;
    this.isPrintable = true;
    for (let position = 0; position < recordCount; position++) {
      if (firstPositions[position] === position) this.testClass(position);
      candidatePositions[candidateCount] = position;
      candidateSlots[candidateCount] = slots[position];
      if (passCounts[firstPositions[position]] !== 0) candidateCount++;
    }
    this.candidateCount = candidateCount;
    this.nextCandidate = 0;
  }

  private testClass(position: number): void {
    const passCount = this.test(this.batch.snapshot, this.batch.slots[position]);
    this.passCounts[position] = passCount;
    if (passCount !== 0 && passCount !== 1) this.isPrintable = false;
    // With a printer, a test replaces the evaluation of its record.
    if (!this.printer) this.evaluationCount++;
  }
}
