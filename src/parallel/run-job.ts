import type { ByteSource } from '../engine/byte-source.ts';
import type { IndexData } from '../engine/index/sparse-index.ts';
import type { DocumentReader, ReadSettings } from '../formats/format.ts';
import type { FileRange } from '../io/file-byte-source.ts';

/** The source that a job reads, in the main thread or a worker. */
export interface JobContext {
  /** The file's content as UTF-8. */
  readonly bytes: ByteSource;
  readonly reader: DocumentReader;
}

/**
 * Work that is divided into tasks that any thread can run. Its input, tasks and results must be
 * structured-cloneable. Every job is registered by name in `src/worker.ts`.
 */
export interface Job<Input = unknown, Task = unknown, Result = unknown> {
  name: string;
  /** Called once in each thread. A result must not share memory that the next task writes to. */
  prepare(
    context: JobContext,
    input: Input,
  ): TaskRunner<Task, Result> | Promise<TaskRunner<Task, Result>>;
}

type TaskRunner<Task, Result> = (task: Task) => Result;

/** Indexes into the counters that a job's threads share. */
export const CLAIMED_COUNT = 0;
export const CONSUMED_COUNT = 1;
export const REPORTED_COUNT = 2;
/** The maximum number of claimed but unconsumed tasks, which bounds the memory of their results. */
export const MAX_PENDING_TASK_COUNT = 8;

export interface JobRequest {
  jobName: string;
  input: unknown;
  tasks: readonly unknown[];
  counters: Int32Array;
  range: FileRange;
  format: string;
  settings: ReadSettings;
  /** Undefined for the jobs that build the index. */
  index: IndexData | undefined;
}

/** If `result` is absent the task threw, and the main thread runs it again to obtain the error. */
export interface TaskReport {
  taskIndex: number;
  result?: unknown;
}

export function tryRunTask(taskIndex: number, runTask: (taskIndex: number) => unknown): TaskReport {
  try {
    return { taskIndex, result: runTask(taskIndex) };
  } catch {
    return { taskIndex };
  }
}
