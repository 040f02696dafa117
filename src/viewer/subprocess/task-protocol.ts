/**
 * The interface between the viewer and a task process. The process reads the document from standard
 * input and writes JSON Lines to standard output. `CONTROL_FD` carries one `Task` to the process and
 * `TaskMessage`s back, each as a line of JSON.
 */
import type { Path } from '../../engine/cursor/path.ts';
import type { FaultInit } from '../../errors.ts';
import type { SourceOptions } from '../../source/read-options.ts';

export const CONTROL_FD = 3;
/** The heap limit of a task process. */
export const MAX_HEAP_MEGABYTES = 1024;

export interface TaskInput {
  name: string;
  /**
   * `file`: the process opens `name`. `bytes`: it reads standard input to its end first. `records`:
   * it evaluates each record of standard input as it arrives.
   */
  transport: 'file' | 'bytes' | 'records';
  /** The number of bytes that standard input delivers without a pause. */
  initialSize: number;
  options: SourceOptions;
}

/** A program and its input mode, as `bifocal query` takes them. */
export interface ProgramCall {
  program: string;
  slurp?: boolean | undefined;
  nullInput?: boolean | undefined;
  /** The CSV columns that are read as text. */
  text?: readonly string[] | undefined;
}

export type Task =
  | { type: 'query'; input: TaskInput; call: ProgramCall }
  /** Each result of `call` is a pair of a sort key and a record. */
  | { type: 'sort'; input: TaskInput; call: ProgramCall; isDescending: boolean }
  /** Finds the source of the node at `path` in the result at `resultIndex`. */
  | { type: 'locate'; input: TaskInput; call: ProgramCall; resultIndex: number; path: Path }
  | { type: 'diff'; input: TaskInput; other: TaskInput };

/** `path` starts at the record on `line`, or at the root if `line` is undefined. */
export interface SourceAddress {
  line?: number | undefined;
  path: Path;
}

/** The records before `inputOffset` produced `resultCount` results, of `outputSize` bytes. */
export interface TaskCheckpoint {
  inputOffset: number;
  resultCount: number;
  outputSize: number;
}

export type TaskMessage =
  | { type: 'checkpoint'; checkpoint: TaskCheckpoint; receivedSize: number }
  | { type: 'progress'; fraction: number }
  /** The input indexes of the next sorted records. */
  | { type: 'sourceIndexes'; indexes: number[] }
  | { type: 'address'; address: SourceAddress }
  | { type: 'warning'; text: string }
  | { type: 'fault'; init: FaultInit };
