/** The types of the values that the kit exchanges with a program's callbacks at run time. */

import type { FailureKind } from '../failure.ts';

export type Awaitable<T> = T | Promise<T>;

export type Mode = 'person' | 'program';
export type Environment = Readonly<Record<string, string | undefined>>;

/** The program's per-user directories. They may not exist until a file is written to them. */
export interface ProgramDirectories {
  cache: string;
  state: string;
  config: string;
}

export interface Stdin {
  readonly isTerminal: boolean;
  /** Time spent waiting for a chunk counts toward the idle timeout, unless an input is `-`. */
  readChunks(): AsyncIterable<Uint8Array>;
  /** Blocks until the next chunk, or returns undefined at the end. Do not also call `readChunks`. */
  readSync?: (() => Uint8Array | undefined) | undefined;
}

export interface SpawnSettings {
  /** Relative to `ctx.cwd`, which is the default. */
  cwd?: string;
  /** The entire environment. Defaults to `ctx.env`. */
  env?: Environment;
  /** If true, `file` is a command line for the system shell. */
  shell?: boolean;
  /** The content of the child's stdin, which is otherwise empty. */
  input?: string | Uint8Array;
  /** Receives each line of output, which is then not collected in the result. */
  onLine?(line: string, streamName: 'stdout' | 'stderr'): void;
}

export interface SpawnResult {
  /** The exit status, or null if `signal` terminated the process. */
  status: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

export interface CommandLine {
  /** The command line, quoted for a POSIX shell. */
  line: string;
  /** The arguments, starting with the program's name. */
  argv: string[];
}

export interface ErrorObject {
  kind: FailureKind;
  code: string;
  message: string;
  retry?: string;
  retryArgv?: string[];
  retryCwd?: string;
  agent?: string;
  details?: Readonly<Record<string, unknown>>;
  [field: string]: unknown;
}

/**
 * Callbacks that create, validate and dispose of a resource that `ctx.keep` caches across calls.
 */
export interface ResourceLifecycle<T> {
  open(): Awaitable<T>;
  /** Called before each reuse. If it returns false or throws, `value` is closed and reopened. */
  isValid?(value: T): boolean;
  /** Called when the call that used `value` ends. */
  release?(value: T): void;
  /** Not called if SIGTERM terminates the process. Use `ctx.onExit` for mandatory cleanup. */
  close?(value: T): void;
  /** Returns the approximate memory usage of `value`. */
  bytes?(value: T): number;
}

export interface Warning {
  code: string;
  message: string;
  [field: string]: unknown;
}

export interface ProgressEvent {
  /** Minutes and seconds, such as `0:12`. */
  elapsed: string;
  operation: string;
  /** From 0 to 1, or null when the total is unknown. */
  progress: number | null;
}

type StyleName = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'blue' | 'magenta' | 'cyan' | 'gray';

/** Functions that apply an ANSI style. Each returns `text` unchanged if color is disabled. */
export type TextStyles = Readonly<Record<StyleName, (text: string) => string>>;

/** The formatting API passed to a `present` function. */
export interface View {
  readonly color: boolean;
  /** The terminal width in columns. */
  readonly width: number;
  readonly paint: TextStyles;
  /** Escapes control characters, including newlines. Apply it to all user-supplied text. */
  escape(text: string): string;
  /** Aligns `rows` in columns. Cells may contain ANSI styles. */
  table(rows: readonly (readonly string[])[]): string;
  /** Formats `value` in the default layout, which is used if a command has no `present`. */
  data(value: unknown): string;
}

/** The stored state of an operation, as JSON data. It contains no secret inputs. */
export interface OperationRecord {
  schemaVersion: 1;
  id: string;
  command: string;
  status: 'running' | 'succeeded' | 'failed' | 'cancelled';
  createTime: string;
  endTime?: string;
  logsUri: string;
  /**
   * The process that owns the record, and the `signal` that cancels it (default SIGTERM). Absent
   * for an operation that runs on a server.
   */
  keeper?: { host: string; pid: number; started: string; signal?: 'SIGINT' };
  progress?: ProgressEvent;
  /** The result as JSON text, which preserves number literals. */
  resultJson?: string;
  warnings?: readonly Warning[];
  error?: ErrorObject;
}

/** The storage of operation records. `put` must replace a record atomically. */
export interface OperationStore {
  get(id: string): Awaitable<OperationRecord | undefined>;
  list(): Awaitable<OperationRecord[]>;
  put(record: OperationRecord): Awaitable<void>;
  delete(id: string): Awaitable<void>;
  /** Cancels a remote operation. The kit cancels local operations itself. */
  cancel?(id: string): Awaitable<void>;
}
