/** Reads the rows of Parquet as records, from only the referenced columns. An offset is a row index. */
import type { ParquetFile } from '../../formats/parquet/parquet-file.ts';
import type { RowAssembler } from '../../formats/parquet/row-assembler.ts';
import { areEqual } from '../../value/compare-values.ts';
import type { Value } from '../../value/value.ts';
import type { OffsetRange } from '../offset-ranges.ts';
import type { RecordReader, RecordSetSpec } from './record-set.ts';

type ColumnSpec = Extract<RecordSetSpec, { type: 'columns' }>;

/** Threads that share a row group decode its pages repeatedly, but unprojected records have large output. */
const MAX_RANGE_ROW_COUNT = { projected: 256 * 1024, whole: 16 * 1024 };

/** No range spans two row groups. */
export function partitionRowGroups({ groupStarts }: ParquetFile, spec: ColumnSpec): OffsetRange[] {
  const maxCount = MAX_RANGE_ROW_COUNT[spec.fields ? 'projected' : 'whole'];
  const ranges: OffsetRange[] = [];
  for (const [index, end] of groupStarts.slice(1).entries()) {
    for (let from = groupStarts[index]; from < end; from += maxCount)
      ranges.push([from, Math.min(end, from + maxCount)]);
  }
  return ranges;
}

export class ColumnRecordReader implements RecordReader {
  start = 0;
  end = 0;
  private row = 0;
  /** The value of the record that `readDistinct` has just yielded. */
  private distinctValue: Value | undefined = undefined;
  private readonly assembler: RowAssembler;
  /** If a field is not a column, a record has every key, from which a warning suggests one. */
  private readonly placeholderKeys: readonly string[];

  constructor(
    private readonly file: ParquetFile,
    private readonly spec: ColumnSpec,
  ) {
    const { fields = [] } = spec;
    this.assembler = file.createAssembler(spec.fields);
    this.placeholderKeys =
      this.assembler.columns.length < fields.length
        ? file.columnNames.filter((name) => !fields.includes(name))
        : [];
  }

  seek([from, to]: OffsetRange): void {
    const { file } = this;
    this.start = from;
    this.end = Math.min(to, file.rowCount);
    this.row = this.spec.isGroupSkipped?.[file.findRowGroup(from)] ? this.end : from;
  }

  readNext(): Value | undefined {
    if (this.row >= this.end) return undefined;
    const record = this.assembler.readRecord(this.row++);
    for (const key of this.placeholderKeys) record.set(key, null);
    return record;
  }

  readDistinct(): Iterable<[record: Value, count: number]> | undefined {
    const { assembler, row, end } = this;
    const counts = row < end ? assembler.countValues(row, end) : undefined;
    if (!counts) return undefined;
    this.row = end;
    return this.createDistinctRecords(counts);
  }

  /** A distinct record is located, only for an error, at the first row that has its value. */
  get offset(): number {
    const { distinctValue, assembler } = this;
    if (distinctValue === undefined) return this.row - 1;
    const [{ name }] = assembler.columns;
    let row = this.start;
    while (!areEqual(assembler.readRecord(row).get(name) ?? null, distinctValue)) row++;
    return row;
  }

  private *createDistinctRecords(counts: Map<Value, number>): Generator<[Value, number]> {
    const [{ name }] = this.assembler.columns;
    try {
      for (const [value, count] of counts) {
        const record = new Map([[name, value]]);
        for (const key of this.placeholderKeys) record.set(key, null);
        this.distinctValue = value;
        yield [record, count];
      }
    } finally {
      this.distinctValue = undefined;
    }
  }

  getPosition(): { line: number; col: number } {
    return { line: this.row, col: 1 };
  }
}
