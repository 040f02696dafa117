import { type Context, Failure, isFailure } from 'bifocal/kit';
import { isCurrent } from '../../io/file-version.ts';
import type { StreamInput } from '../../io/input.ts';
import { openSource } from '../../source/open.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import { reportSkippedLines } from '../../source/skipped-lines.ts';
import type { Source } from '../../source/source.ts';
import { TaskContext, type TaskWarning } from '../../task-context.ts';
import { formatCliOption } from './cli-failure.ts';
import { type ReadInputs, readOptions } from './common-inputs.ts';
import { canBacktrack } from './regex-inputs.ts';

/** An estimate for formats that are parsed in memory. */
const MEMORY_BYTES_PER_INPUT_BYTE = 8;

const reportedWarnings = new WeakMap<Context, Set<string>>();

/** A command can open one file several times, which repeats its warnings. */
function warnOnce(warning: TaskWarning, ctx: Context): void {
  const reported = reportedWarnings.get(ctx) ?? new Set();
  const key = JSON.stringify(warning);
  if (!reported.has(key)) ctx.warn(warning);
  reportedWarnings.set(ctx, reported.add(key));
}

export function createOpenOptions(inputs: ReadInputs, ctx: Context): SourceOptions {
  if (canBacktrack(inputs)) ctx.startWatchdog();
  return {
    ...inputs,
    onBlockingWork: ctx.startWatchdog,

    cwd: ctx.cwd,
    cacheFolder: inputs.cache ? ctx.folders.cache : undefined,
    progress: ctx.progress,
    onWarning: (warning) => warnOnce(warning, ctx),
    formatOption: formatCliOption,
    get signal() {
      return ctx.signal;
    },
    promptForKind: (file, choices) =>
      ctx.ask({
        type: 'list',
        name: 'kind',
        code: 'unknown_format',
        message: `Which format is ${file === '-' ? 'the input' : file}?`,
        choices,
        facts: { file },
      }),
  };
}

/** Calls `read`. If the table's dialect is ambiguous, prompts for it and calls `read` again. */
export async function readWithPrompt<Result>(
  inputs: ReadInputs,
  ctx: Context,
  read: (resolvedInputs: ReadInputs) => Promise<Result>,
): Promise<Result> {
  try {
    return await read(inputs);
  } catch (error) {
    const answer = await (await import('./dialect-prompt.ts')).promptForDialect(error, ctx);
    return readWithPrompt({ ...inputs, ...answer }, ctx, read);
  }
}

function createNoInputFailure(): Failure {
  const message = 'No input. Specify a file, or pipe one to standard input.';
  return new Failure({ kind: 'usage', code: 'no_input', message });
}

async function* rejectEmptyInput(chunks: StreamInput['chunks']): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    yield chunk;
  }
  if (size === 0) throw createNoInputFailure();
}

/** Whether the host allows reading `path`. */
export function canReadPath(path: string, ctx: Context): boolean {
  try {
    return Boolean(ctx.resolve(path));
  } catch (error) {
    if (isFailure(error)) return false;
    throw error;
  }
}

export function isStdin(file: string): boolean {
  return file === '-' || file === '/dev/stdin';
}

export function assertSingleStdin(files: readonly string[]): void {
  if (files.filter(isStdin).length < 2) return;
  throw new Failure({ kind: 'usage', code: 'stdin_twice', message: 'Only one file can be -.' });
}

/**
 * Returns `file`, or standard input if it is `-` or undefined. A terminal is read only for an
 * explicit `-`.
 */
export function resolveInput(
  file: string | undefined,
  { stdin, mode }: Context,
): string | StreamInput {
  if (file !== undefined && !isStdin(file)) return file;
  if (!stdin || (stdin.isTerminal && (file === undefined || mode === 'program')))
    throw createNoInputFailure();
  return {
    name: '-',
    chunks: file === undefined ? rejectEmptyInput(stdin.readChunks()) : stdin.readChunks(),
  };
}

/** Opens a command's file. Indexing may be deferred to the query. */
export function openInput(
  file: string | undefined,
  inputs: ReadInputs,
  ctx: Context,
): Promise<Source> {
  return readWithPrompt(inputs, ctx, async (resolvedInputs) => {
    const origin = resolveInput(file, ctx);
    const options = Object.assign(createOpenOptions(resolvedInputs, ctx), { lazy: true });
    return getCachedSource(file, resolvedInputs, ctx, () => openSource(origin, options));
  });
}

/**
 * Returns an open source. A long-lived host caches it for later calls while the file is unchanged.
 */
export async function getCachedSource(
  file: string | undefined,
  inputs: ReadInputs,
  ctx: Context,
  open: () => Promise<Source>,
): Promise<Source> {
  ctx.phase('read');
  const readSettings = Object.keys(readOptions).map((name) => inputs[name as keyof ReadInputs]);
  const source = await ctx.keep(JSON.stringify([ctx.cwd, file, readSettings]), {
    // A cached source must not retain the context of the call that opened it.
    open: async () => (await open()).withContext(new TaskContext()),
    isValid: ({ input, isIndexed }) =>
      isIndexed && input.file !== undefined && isCurrent(input.file),

    close: (cached) => cached.close(),
    bytes: (cached) => (cached.isInMemory ? cached.input.size * MEMORY_BYTES_PER_INPUT_BYTE : 0),
  });

  ctx.phase('query');
  const handle = source.withContext(new TaskContext(createOpenOptions(inputs, ctx)));
  // A cached source was not opened by this call.
  reportSkippedLines(handle);
  return handle;
}
