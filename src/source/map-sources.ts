import { Fault } from '../errors.ts';
import { type WalkOptions, walkFiles } from '../io/directory-walk.ts';
import type { StreamInput } from '../io/input.ts';
import { TaskContext } from '../task-context.ts';
import { openSource } from './open.ts';
import type { SourceOptions } from './read-options.ts';
import type { Source } from './source.ts';

export interface MultiSourceOptions
  extends SourceOptions,
    Pick<WalkOptions, 'canRead' | 'include' | 'exclude'> {
  /** Returns the input for the name `-`. */
  getStdin?: (() => string | StreamInput) | undefined;
  /** Returns a source that the caller owns and closes, possibly cached from an earlier call. */
  getCachedSource?: ((file: string, open: () => Promise<Source>) => Promise<Source>) | undefined;
}

export type FileOutcome<Result> = { file: string; result: Result } | { file: string; fault: Fault };

/** The error kinds that concern one file. Any other kind fails the whole call. */
const PER_FILE_ERROR_KINDS = new Set([
  'parse',
  'io',
  'too_large',
  'conflict',
  'needs_input',
  'not_found',
]);

/** Calls `processSource` on each file in `names`, with one file open at a time. Never prompts. */
export async function* mapSources<Result>(
  names: readonly string[],
  options: MultiSourceOptions,
  processSource: (source: Source) => Promise<Result>,
): AsyncGenerator<FileOutcome<Result>> {
  const nonInteractiveOptions: MultiSourceOptions = Object.create(options, {
    promptForKind: { value: undefined },
    lazy: { value: false },
  });
  let fileCount = 0;
  const context = new TaskContext(options);
  for await (const { file, fault } of walkFiles(names, options)) {
    const origin = (file === '-' && options.getStdin?.()) || file;
    yield fault
      ? { file, fault }
      : await tryProcessFile(file, origin, nonInteractiveOptions, processSource);
    await context.yieldIfDue('Reading files', ++fileCount);
  }
}

async function tryProcessFile<Result>(
  file: string,
  origin: string | StreamInput,
  options: MultiSourceOptions,
  processSource: (source: Source) => Promise<Result>,
): Promise<FileOutcome<Result>> {
  const openFile = (): Promise<Source> => openSource(origin, options);
  try {
    const source = await (options.getCachedSource?.(file, openFile) ?? openFile());
    try {
      return { file, result: await source.withChangeDetection(() => processSource(source)) };
    } finally {
      if (!options.getCachedSource) source.close();
    }
  } catch (error) {
    if (error instanceof Fault && PER_FILE_ERROR_KINDS.has(error.kind))
      return { file, fault: error };
    throw error;
  }
}
