import type { OutputFormatName } from '../../formats/format.ts';
import type { WalkFilter } from '../../io/directory-walk.ts';
import type { StreamInput } from '../../io/input.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import type { Value } from '../../value/value.ts';
import type { InputModeOptions } from './input-mode.ts';

const DEFAULT_MIN_PLANNED_BYTES = 1024 * 1024;

export interface OutputOptions {
  to?: OutputFormatName | 'table' | undefined;
  /** Spaces per indentation level. By default JSON is on one line, and other formats have 2. */
  indent?: number | undefined;
  tab?: boolean | undefined;
  sortKeys?: boolean | undefined;
  rawOutput?: boolean | undefined;
  joinOutput?: boolean | undefined;
  asciiOutput?: boolean | undefined;
  verbatim?: boolean | undefined;
  /** Sets the exit status from the last result. */
  exitStatus?: boolean | undefined;
}

export interface StandardInput extends StreamInput {
  /** Waits for the next chunk. Returns undefined at the end. Must not be mixed with `chunks`. */
  readSync?: (() => Uint8Array | undefined) | undefined;
}

/** How files are found and opened. */
export interface FileAccess extends WalkFilter {
  openOptions: SourceOptions;
  /** Returns the absolute path. Throws if the host does not allow reading it. */
  resolvePath(path: string): string;
  canRead?: ((path: string) => boolean) | undefined;
  /** Returns the input for the name `-`. */
  getStdin?: (() => StandardInput) | undefined;
}

export interface ProgramOptions extends InputModeOptions {
  /** The global variables, by name without the dollar sign. They are also `$ARGS.named`. */
  variables: ReadonlyMap<string, Value>;
  /** True if a variable was read from a format that stores numbers as text. */
  hasUntypedVariables?: boolean | undefined;
  /** `$ARGS.positional`. */
  positionalValues: Value[];
  /** The directories in which modules are searched. */
  libraryPath: readonly string[];
  /** Fails with `not_found` if the program reads a key that no input has. */
  strict?: boolean | undefined;
  env: Readonly<Record<string, string | undefined>>;
  /** Receives the text of `debug`, `stderr` and `halt_error`. */
  writeStderr(text: string): void;
  /** Called periodically while the program runs. It throws to end the run. */
  checkLimits?: (() => void) | undefined;
  /** Smaller inputs and arrays are evaluated without the planner. */
  minPlannedBytes: number;
}

export function getMinPlannedBytes({ BIFOCAL_PLANNER: mode }: ProgramOptions['env']): number {
  if (mode === 'off') return Number.POSITIVE_INFINITY;
  return mode === 'always' ? 0 : DEFAULT_MIN_PLANNED_BYTES;
}
