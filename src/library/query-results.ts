import type { WalkFilter } from '../io/directory-walk.ts';
import type { InputModeOptions } from '../query/program/input-mode.ts';
import type { OpenOptions } from '../source/read-options.ts';
import type { TaskOptions } from '../task-context.ts';
import { withLibraryErrors } from './library-error.ts';

export interface QueryOptions extends InputModeOptions, TaskOptions {
  /** The values of `$name` variables. Use `RawJson` for a large number. */
  variables?: Readonly<Record<string, unknown>>;
  /** The values of `$ARGS.positional`. */
  args?: readonly unknown[];
  /** `env` and `$ENV`. Empty by default. */
  env?: Readonly<Record<string, string | undefined>>;
  /** The directories in which modules are searched, before `cwd`. */
  libraryPath?: readonly string[];
  /** The base directory of a relative path. */
  cwd?: string;
  /** Fails with `not_found` if the program reads a key that no input has. */
  strict?: boolean;
  /** Fails with `timeout` after this many seconds. */
  timeout?: number;
  /** Receives the text of `debug` and `stderr`. */
  onStderr?(text: string): void;
}

export interface QueryFilesOptions
  extends QueryOptions,
    WalkFilter,
    Omit<OpenOptions, 'strict' | 'lazy'> {}

/** Starts a run, which yields batches of results as JSON text. */
type ResultLines = () => AsyncIterable<string[]>;

/** The results of a program. Each iteration, and each call of a method, runs the program. */
export class QueryResults<Result = unknown> implements AsyncIterable<Result> {
  readonly #readBatches: ResultLines;

  /** @internal */
  constructor(readBatches: ResultLines) {
    this.#readBatches = readBatches;
  }

  /** Yields each result as `JSON.parse` returns it. Leaving the loop stops the program. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Result> {
    for await (const lines of this.#readBatches()) for (const line of lines) yield JSON.parse(line);
  }

  /** Yields each result as JSON text, with its key order and number literals unchanged. */
  async *json(): AsyncGenerator<string> {
    for await (const lines of this.#readBatches()) yield* lines;
  }

  async toArray(): Promise<Result[]> {
    const { assertHeapCapacity } = await import('../language/runtime/runtime.ts');
    const results: Result[] = [];
    for await (const lines of this.#readBatches()) {
      await withLibraryErrors(async () =>
        assertHeapCapacity('The array of results', 16 * results.length),
      );
      for (const line of lines) results.push(JSON.parse(line));
    }
    return results;
  }

  /** Returns the first result, or undefined if there is none. */
  async first(): Promise<Result | undefined> {
    for await (const result of this) return result;
    return undefined;
  }
}
