import {
  CLASS_SIZES_ADDRESS,
  FIELD_PATHS_ADDRESS,
  FIRST_RECORDS_ADDRESS,
  MAX_BATCH_RECORD_COUNT,
  MAX_VALUE_FIELD_COUNT,
  RECORD_SLOTS_ADDRESS,
  VALUE_SLOTS_ADDRESS,
} from '../kernels/batch-layout.ts';
import { TapeSnapshot } from '../scanner/tape-snapshot.ts';
import { encodeFieldPaths, type FieldPath } from './field-paths.ts';

/**
 * Consecutive records of one window, partitioned into classes whose fields have identical bytes. A
 * record is identified by its position in the batch.
 */
export class RecordBatch {
  snapshot = new TapeSnapshot();
  recordCount = 0;
  /** A copy of the kernel's tables, because evaluating a record may overwrite them. */
  private readonly tables: Int32Array;
  readonly slots: Int32Array;
  /** By record: the position of the first record of its class. */
  readonly firstPositions: Int32Array;
  /** By record: the size of its class if it is the first, or else 0. */
  readonly classSizes: Int32Array;
  /** By record and value field: the field's slot, or a negative number. */
  readonly valueSlots: Int32Array;

  private constructor(
    private readonly pathTable: Buffer,
    private readonly classFieldCount: number,
    readonly valueFieldCount: number,
  ) {
    const getIndex = (address: number): number => (address - RECORD_SLOTS_ADDRESS) >> 2;
    this.tables = new Int32Array(
      getIndex(VALUE_SLOTS_ADDRESS) + valueFieldCount * MAX_BATCH_RECORD_COUNT,
    );
    this.slots = this.tables;
    this.firstPositions = this.tables.subarray(getIndex(FIRST_RECORDS_ADDRESS));
    this.classSizes = this.tables.subarray(getIndex(CLASS_SIZES_ADDRESS));
    this.valueSlots = this.tables.subarray(getIndex(VALUE_SLOTS_ADDRESS));
  }

  /** Returns undefined if `classFields` are unknown, or the fields are too many or too long. */
  static create(
    classFields: readonly string[] | undefined,
    valueFields: readonly FieldPath[] = [],
  ): RecordBatch | undefined {
    if (!classFields || valueFields.length > MAX_VALUE_FIELD_COUNT) return undefined;
    const pathTable = encodeFieldPaths([...classFields.map((key) => [key]), ...valueFields]);
    return pathTable && new RecordBatch(pathTable, classFields.length, valueFields.length);
  }

  /**
   * Loads at most `maxRecordCount` siblings from `slot` that start before the source offset
   * `endOffset`. The batch is empty if the kernels no longer have the window.
   */
  load(snapshot: TapeSnapshot, slot: number, maxRecordCount: number, endOffset: number): void {
    const kernels = snapshot.sourceKernels;
    this.snapshot = snapshot;
    this.recordCount = 0;
    if (!kernels) return;
    kernels.memory.set(this.pathTable, FIELD_PATHS_ADDRESS);
    this.recordCount = kernels.functions.classifyRecords(
      slot,
      snapshot.end,
      Math.min(endOffset - snapshot.origin, 2 ** 30),
      Math.min(maxRecordCount, MAX_BATCH_RECORD_COUNT),
      snapshot.address,
      this.classFieldCount,
      this.valueFieldCount,
    );
    const tablesEnd = (VALUE_SLOTS_ADDRESS >> 2) + this.recordCount * this.valueFieldCount;
    this.tables.set(kernels.words.subarray(RECORD_SLOTS_ADDRESS >> 2, tablesEnd));
  }
}
