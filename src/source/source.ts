import { type ByteSource, readRange } from '../engine/byte-source.ts';
import type { Cursor } from '../engine/cursor/cursor.ts';
import type { ScanStatus } from '../engine/index/indexer.ts';
import { InvalidLine } from '../engine/index/sparse-index.ts';
import { Fault } from '../errors.ts';
import type {
  BlockReaderFactory,
  DocumentReader,
  Format,
  ReadSettings,
} from '../formats/format.ts';
import { readLines } from '../formats/json/parse.ts';
import type { ParquetReader } from '../formats/parquet/parse.ts';
import type { InMemoryReader } from '../formats/shared/in-memory-reader.ts';
import type { Input } from '../io/input.ts';
import type { Job, JobContext } from '../parallel/run-job.ts';
import type { WorkerPool } from '../parallel/worker-pool.ts';
import type { TaskContext } from '../task-context.ts';
import { addFileContext, createChangedFault, hasChanged } from './error-context.ts';
import type { CacheEntry } from './index-cache.ts';
import type { IndexableSource } from './parallel-index.ts';

const MEGABYTE = 1024 * 1024;
/** Below this size, starting a worker costs more than the worker saves. */
const MIN_BYTES_FOR_WORKERS = Number(process.env.BIFOCAL_THREADS_FROM ?? 48 * MEGABYTE);
/** Text whose tokens average at least this size, such as log lines, is scanned several times faster. */
const MIN_SPARSE_TOKEN_BYTES = 100;
const SPARSE_SPEEDUP = 4;
const DENSITY_SAMPLE_BYTES = 8192;
const MIN_PARALLEL_TASK_COUNT = 3;
const MAX_LISTED_SKIPPED_LINE_COUNT = 20;

/** The lines that `skipInvalid` skipped: their count, and the first 20 line numbers. */
export interface SkippedLines {
  count: number;
  lines: number[];
}

/** The leading fields of every result about one file. */
export interface ResultMetadata {
  file: string;
  format: string;
  skipped?: SkippedLines;
}

export interface SourceInit {
  file: string;
  format: Format;
  input: Input;
  settings: ReadSettings;
  reader: DocumentReader;
  context: TaskContext;
  cache?: CacheEntry | undefined;
}

/** The mutable state that all handles on one open file share. */
interface SharedState {
  workerPool?: WorkerPool;
  /** The number of key filters in the cached index, or -1 if the index is not cached. */
  cachedFilterCount: number;
  isClosed: boolean;
}

/** A handle on an open file, with the context of the call that uses it. */
export class Source implements JobContext, IndexableSource {
  /** The name as the caller gave it. */
  readonly file: string;
  readonly format: Format;
  readonly input: Input;
  readonly settings: ReadSettings;
  readonly reader: DocumentReader;
  readonly context: TaskContext;
  private readonly state: SharedState;

  constructor(
    private readonly init: SourceInit,
    state?: SharedState,
  ) {
    this.file = init.file;
    this.format = init.format;
    this.input = init.input;
    this.settings = init.settings;
    this.reader = init.reader;
    this.context = init.context;
    const cachedFilterCount = this.isIndexed ? this.reader.tree.index.keyFilters.size : -1;
    this.state = state ?? { cachedFilterCount, isClosed: false };
  }

  get bytes(): ByteSource {
    return this.input.bytes;
  }

  /** Whether the format is parsed in memory, so that only this thread can read the tree. */
  get isInMemory(): boolean {
    return 'transcript' in this.reader;
  }

  /** Whether the reader is a `RowReader`, whose rows can be read without an index. */
  get hasRows(): boolean {
    return 'dialect' in this.reader;
  }

  /** Defined for Parquet, whose row count and columns can be read without an index. */
  get parquetFile(): ParquetReader['parquetFile'] | undefined {
    return (this.reader as Partial<ParquetReader>).parquetFile;
  }

  /** Whether each item of the root is a record or a document. For JSON, this requires the index. */
  get isSequence(): boolean {
    const { reader } = this;
    return 'transcript' in reader
      ? (reader as InMemoryReader).transcript.isStream === true
      : reader.tree.isSequence;
  }

  get hasWorkers(): boolean {
    return this.state.workerPool !== undefined;
  }

  get isIndexed(): boolean {
    return Number.isFinite(this.reader.tree.index.size);
  }

  get canUseApproximateIndex(): boolean {
    return !this.isIndexed && this.format.name === 'jsonl';
  }

  get metadata(): ResultMetadata {
    const identity = { file: this.file, format: this.format.name };
    if (!this.settings.invalid) return identity;
    const { invalidLines } = this.reader.tree.index;
    const lines = Array.from(
      { length: Math.min(invalidLines.length, MAX_LISTED_SKIPPED_LINE_COUNT) },
      (_, row) => invalidLines.get(row, InvalidLine.LINE) + 1,
    );
    return { ...identity, skipped: { count: invalidLines.length, lines } };
  }

  /** Returns a handle on the same open file for another call. Closing either closes both. */
  withContext(context: TaskContext): Source {
    return new Source({ ...this.init, context }, this.state);
  }

  /** Returns a handle on the same JSON Lines file that uses a line offset index. */
  async withApproximateIndex(): Promise<Source> {
    const { buildLineOffsetIndex } = await import('../engine/index/line-offset-index.ts');
    const { input, settings } = this;
    const reader = readLines(input.bytes, settings, buildLineOffsetIndex(input.bytes, input.size));
    return new Source({ ...this.init, reader, cache: undefined }, this.state);
  }

  /** Returns an unindexed handle on the same file, which is read in blocks with other `settings`. */
  async withSettings(settings: ReadSettings): Promise<Source> {
    const { readBlocks } = (await this.format.loadReader()) as { readBlocks: BlockReaderFactory };
    const reader = readBlocks(this.bytes, settings);
    return new Source({ ...this.init, settings, reader, cache: undefined }, this.state);
  }

  /** Returns a new cursor on the root. */
  createCursor(): Cursor {
    if (this.state.isClosed) throw new Error(`${this.file} has been closed`);
    return this.reader.tree.createCursor();
  }

  /** Validates and indexes the whole file unless that is done, in parallel if the file is large. */
  async buildIndex(): Promise<void> {
    if (this.shouldIndexInParallel()) {
      await (await import('./parallel-index.ts')).indexInParallel(this);
    }
    await this.scanAvailable();
  }

  /** Whether scanning the rest of the file takes long enough to amortize the start of a worker. */
  shouldIndexInParallel(): boolean {
    const remainingBytes = this.input.size - this.reader.scannedByteCount;
    if (this.isIndexed || remainingBytes < MIN_BYTES_FOR_WORKERS) return false;
    const middle = Math.floor(this.input.size / 2);
    const sample = readRange(this.bytes, middle, middle + DENSITY_SAMPLE_BYTES);
    const isSparse =
      sample.toString('latin1').split(/[,\t\n]/).length < sample.length / MIN_SPARSE_TOKEN_BYTES;
    return !isSparse || remainingBytes >= MIN_BYTES_FOR_WORKERS * SPARSE_SPEEDUP;
  }

  /** Scans all bytes that are currently available. */
  async scanAvailable(): Promise<ScanStatus> {
    for (;;) {
      const status = this.reader.readNextBlock();
      if (status !== 'continue') return status;
      await this.context.yieldIfDue('Indexing', this.reader.scannedByteCount, this.input.size);
    }
  }

  /** Yields the result of each task in order. On a large file, worker threads run tasks too. */
  async *runJob<JobInput, Task, Result>(
    operation: string,
    job: Job<JobInput, Task, Result>,
    input: JobInput,
    tasks: readonly Task[],
  ): AsyncGenerator<Result> {
    if (tasks.length >= MIN_PARALLEL_TASK_COUNT) await this.startWorkers();
    let doneCount = 0;
    for (const result of this.runTasks(
      { name: job.name, input },
      tasks,
      await job.prepare(this, input),
    )) {
      yield result;
      if (++doneCount < tasks.length) {
        await this.context.yieldIfDue(operation, doneCount, tasks.length);
      }
    }
  }

  /**
   * The synchronous part of `runJob`, for a caller that cannot wait. `runTask` runs a task in this
   * thread. Workers are used if there is a `job`, and only after `startWorkers`.
   */
  runTasks<Task, Result>(
    job: { name: string; input: unknown } | undefined,
    tasks: readonly Task[],
    runTask: (task: Task) => Result,
  ): Generator<Result> {
    const { workerPool } = this.state;
    const { range } = this.input;
    if (!job || !workerPool || !range || tasks.length < MIN_PARALLEL_TASK_COUNT)
      return runSequentially(tasks, runTask);
    const index = this.isIndexed ? this.reader.tree.index.toData() : undefined;
    const request = {
      jobName: job.name,
      input: job.input,
      tasks,
      range,
      format: this.format.name,
      settings: this.settings,
      index,
    };
    return workerPool.runParallel(request, (taskIndex) => runTask(tasks[taskIndex]));
  }

  /** Starts the worker threads if the file is large enough, and they are not running yet. */
  async startWorkers(): Promise<void> {
    const { range, size } = this.input;
    if (!range || this.isInMemory || size < MIN_BYTES_FOR_WORKERS) return;
    const { WorkerPool } = await import('../parallel/worker-pool.ts');
    this.state.workerPool ??= new WorkerPool();
  }

  /** Throws a `conflict` fault if the file may have changed since it was opened. */
  assertUnchanged(): void {
    if (hasChanged(this)) throw addFileContext(createChangedFault(), this);
  }

  /**
   * Returns the error to report for `error`, which was thrown while reading this file. A fault
   * without an offset concerns the request, and is returned unchanged.
   */
  addErrorContext(error: unknown): unknown {
    if (hasChanged(this)) return addFileContext(createChangedFault(), this);
    const isRequestFault = error instanceof Fault && error.init.offset === undefined;
    return isRequestFault ? error : addFileContext(error, this);
  }

  /** Returns the result of `read`, or throws if the file changed meanwhile. */
  async withChangeDetection<Result>(read: () => Result | Promise<Result>): Promise<Result> {
    let result: Result;
    try {
      result = await read();
    } catch (error) {
      throw this.addErrorContext(error);
    }
    this.assertUnchanged();
    this.saveIndexToCache();
    return result;
  }

  /** Yields `chunks`, and throws instead of yielding one that was read after the file changed. */
  async *streamWithChangeDetection<Chunk>(
    chunks: Iterable<Chunk> | AsyncIterable<Chunk>,
  ): AsyncGenerator<Chunk> {
    try {
      for await (const chunk of chunks) {
        this.assertUnchanged();
        yield chunk;
      }
      // The reads after the last chunk determined that there are no more.
      this.assertUnchanged();
    } catch (error) {
      throw this.addErrorContext(error);
    }
  }

  /** Saves a complete index, unless the cache already has it with the same key filters. */
  saveIndexToCache(): void {
    const { cache } = this.init;
    const { index } = this.reader.tree;
    if (!cache || !this.isIndexed || index.keyFilters.size === this.state.cachedFilterCount) return;
    this.state.cachedFilterCount = index.keyFilters.size;
    if (!this.input.hasChanged?.(false)) cache.save(index.toData());
  }

  close(): void {
    if (this.state.isClosed) return;
    this.state.isClosed = true;
    this.state.workerPool?.close();
    this.input.close();
  }
}

function* runSequentially<Task, Result>(
  tasks: readonly Task[],
  runTask: (task: Task) => Result,
): Generator<Result> {
  for (const task of tasks) yield runTask(task);
}
