/** Runs a job over the byte ranges of a record set, on all threads, and yields the results in order. */
import { Fault } from '../../errors.ts';
import type { ParquetReader } from '../../formats/parquet/parse.ts';
import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import type { Job, JobContext } from '../../parallel/run-job.ts';
import type { Source } from '../../source/source.ts';
import type { OffsetRange } from '../offset-ranges.ts';
import { ColumnRecordReader, partitionRowGroups } from './column-records.ts';
import { ItemReader, partitionItems, type RecordReader, type RecordSetSpec } from './record-set.ts';
import { partitionRows, RowRecordReader } from './row-records.ts';

/** Reads all records from `reader`. Returns undefined if the main thread must repeat the range. */
export type RangeConsumer<Result> = (reader: RecordReader) => Result | undefined;

export interface RangeTask {
  range: OffsetRange;
  isExact: boolean;
}

export interface RangeResult<Result> {
  start: number;
  end: number;
  value: Result | undefined;
}

function createReader(context: JobContext, spec: RecordSetSpec): RecordReader {
  if (spec.type === 'columns')
    return new ColumnRecordReader((context.reader as ParquetReader).parquetFile, spec);
  return spec.type === 'rows'
    ? new RowRecordReader(context.reader as RowReader, spec, true)
    : new ItemReader(context, spec.offset, true);
}

/** A `Fault` may result from an incorrect speculative start offset, or from an approximate index. */
function tryRange<Result>(
  reader: RecordReader,
  { range, isExact }: RangeTask,
  consume: RangeConsumer<Result>,
): RangeResult<Result> {
  let value: Result | undefined;
  try {
    reader.seek(range, isExact);
    value = consume(reader);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
  }
  return { start: reader.start, end: reader.end, value };
}

/** Defines the part of a `RecordScan` that workers run. Each record is valid until the next is read. */
export function defineRecordJob<Input, Result>(
  name: string,
  prepare: (
    input: Input,
    context: JobContext,
  ) => RangeConsumer<Result> | Promise<RangeConsumer<Result>>,
): Job<{ spec: RecordSetSpec; input: Input }, RangeTask, RangeResult<Result>> {
  return {
    name,
    async prepare(context, { spec, input }) {
      const reader = createReader(context, spec);
      const consume = await prepare(input, context);
      return (task) => tryRange(reader, task, consume);
    },
  };
}

export interface ScanRequest<Result> {
  /** The name and input of a `defineRecordJob` job. Without them, only this thread is used. */
  job: { name: string; input: unknown } | undefined;
  /** The equivalent of that job in this thread. */
  consume: RangeConsumer<Result>;
  /** Repeats a range from its exact start. Its errors are final. */
  repeat(reader: RecordReader): Result;
  /** Discards the result of a range whose speculative start offset was incorrect. */
  discard?(result: Result): void;
}

export class RecordScan {
  /** The progress of the current scan. */
  doneCount = 0;
  rangeCount = 0;

  /** `approximateSource` has a line offset index, and is read for as long as that suffices. */
  constructor(
    readonly source: Source,
    readonly spec: RecordSetSpec,
    private readonly approximateSource = source,
  ) {}

  /** Returns the line on which the record at `offset`, which is a reader's `offset`, starts. */
  getLine(offset: number): number {
    if (this.spec.type === 'columns') return offset + 1;
    const { reader } = this.source;
    const positions =
      this.spec.type === 'rows' ? (reader as RowReader).sourcePositions : reader.positions;
    return positions.getPosition(offset).line;
  }

  *scanRanges<Result>(request: ScanRequest<Result>): Generator<Result> {
    const { approximateSource: source, spec } = this;
    const { job, consume } = request;
    const ranges =
      spec.type === 'rows'
        ? partitionRows(source.reader as RowReader, source.input.size)
        : spec.type === 'columns'
          ? partitionRowGroups((source.reader as ParquetReader).parquetFile, spec)
          : partitionItems(source, spec.offset);
    const tasks = ranges.map((range, index) => ({ range, isExact: index === 0 }));
    const reader = createReader(source, spec);
    const runTask = (task: RangeTask): RangeResult<Result> => tryRange(reader, task, consume);
    const results = source.runTasks(
      job && { ...job, input: { spec, input: job.input } },
      tasks,
      runTask,
    );
    let exactReader = source === this.source ? reader : undefined;
    let offset = ranges[0]?.[0];
    this.doneCount = 0;
    this.rangeCount = ranges.length;
    for (const { start, end, value } of results) {
      if (value !== undefined && start === offset) {
        offset = end;
        yield value;
      } else {
        if (value !== undefined) request.discard?.(value);
        exactReader ??= this.createExactReader();
        exactReader.seek([offset, ranges[this.doneCount][1]], true);
        yield request.repeat(exactReader);
        offset = exactReader.end;
      }
      this.doneCount++;
    }
  }

  private createExactReader(): RecordReader {
    while (this.source.reader.readNextBlock() === 'continue');
    return createReader(this.source, this.spec);
  }
}
