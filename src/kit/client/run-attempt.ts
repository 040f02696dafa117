/** Runs the program once, and separates its result from its events and its error. */

import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment, Warning } from '../define/runtime-types.ts';
import type { ClientProgress, ReportedError, RunOptions } from './client-types.ts';
import {
  ERROR_LINE_PREFIX,
  parseErrorDocument,
  parseObject,
  splitSegments,
} from './output-segments.ts';

/** The time that a program has to clean up after SIGINT, before SIGKILL. */
const KILL_DELAY_MS = 10_000;
/** The time to wait for the pipes to close after exit. A daemon may have inherited stderr. */
const STDERR_CLOSE_TIMEOUT_MS = 1000;
const MAX_STDERR_TAIL_LENGTH = 2000;

export interface Attempt {
  /** The executable, and the arguments that precede `args`. */
  command: readonly string[];
  args: readonly string[];
  cwd: string | undefined;
  env: Environment;
}

export interface AttemptOutcome {
  status: number | null;
  /** The last segment of stdout, if it was withheld because it may be an error or an operation. */
  finalSegment?: string;
  failure?: ReportedError;
}

type AttemptOptions = Omit<RunOptions, 'answers'>;

function toProgress(event: Record<string, unknown>): ClientProgress {
  const { elapsed, operation, progress, fraction = null } = event;
  return (
    typeof progress === 'string'
      ? { elapsed, message: progress, fraction, operation }
      : { elapsed, message: operation, fraction: progress }
  ) as ClientProgress;
}

/** Calls the callbacks in `options` for the events on stderr, and retains its error document. */
class StderrReader {
  failure?: ReportedError;
  /** The end of the text that is not an event, which explains a crash. */
  tail = '';

  constructor(private readonly options: AttemptOptions) {}

  async readAll(chunks: AsyncIterable<string>): Promise<void> {
    for await (const segment of splitSegments(chunks)) this.dispatchSegment(segment);
  }

  private dispatchSegment(segment: string): void {
    const { onProgress, onLog, onWarning } = this.options;
    const event = parseObject(segment) ?? {};
    const failure = parseErrorDocument(segment);
    if (failure) this.failure = failure;
    else if ('elapsed' in event && 'progress' in event) onProgress?.(toProgress(event));
    else if ('elapsed' in event && 'log' in event) onLog?.(String(event.log));
    else if (typeof event.warning === 'object') onWarning?.(event.warning as Warning);
    else {
      this.tail = (this.tail + segment).slice(-MAX_STDERR_TAIL_LENGTH);
      onLog?.(segment.replace(/\r?\n$/, ''));
    }
  }
}

function canBeFinalDocument(segment: string): boolean {
  return /^\{(\n|"schemaVersion":)/.test(segment) || segment.includes(ERROR_LINE_PREFIX);
}

export function createFailure(code: string, message: string): ReportedError {
  return { error: { kind: 'failed', code, message } };
}

/**
 * Yields the segments of stdout as they arrive. The program has exited when the generator ends. If
 * `options.signal` is aborted meanwhile, the result is incomplete.
 */
export async function* runAttempt(
  { command, args, cwd, env }: Attempt,
  options: AttemptOptions,
): AsyncGenerator<string, AttemptOutcome> {
  const { signal, onProgress, input } = options;
  signal?.throwIfAborted();
  const modeArgs = onProgress ? ['--json', '--progress'] : ['--json'];
  const child = spawn(command[0], [...command.slice(1), ...modeArgs, ...args], { cwd, env });
  const exit = new Promise<Error | undefined>((resolve) => {
    child.on('exit', () => resolve(undefined)).on('error', resolve);
  });
  // SIGINT, because the kit defers SIGTERM while a handler with exit hooks is blocked.
  const stopProgram = (): void => {
    if (child.killed || !child.kill('SIGINT')) return;
    const timer = setTimeout(() => child.kill('SIGKILL'), KILL_DELAY_MS);
    void exit.then(() => clearTimeout(timer));
  };
  signal?.addEventListener('abort', stopProgram);
  // The program may exit without reading `input`.
  child.stdin.on('error', () => {}).end(input);
  const stderrReader = new StderrReader(options);
  const stderrEnd = stderrReader.readAll(child.stderr.setEncoding('utf8'));
  stderrEnd.catch(stopProgram);

  let finalSegment: string | undefined;
  let hasOutput = false;
  try {
    for await (const segment of splitSegments(child.stdout.setEncoding('utf8'))) {
      hasOutput = true;
      // After an abort, stdout is still read, because it may name an operation to cancel.
      if (finalSegment !== undefined && !signal?.aborted) yield finalSegment;
      finalSegment = canBeFinalDocument(segment) ? segment : undefined;
      if (finalSegment === undefined && !signal?.aborted) yield segment;
    }
    const spawnError = await exit;
    if (spawnError) throw spawnError;
    await Promise.race([stderrEnd, sleep(STDERR_CLOSE_TIMEOUT_MS, undefined, { ref: false })]);
  } finally {
    stopProgram();
    await exit;
    signal?.removeEventListener('abort', stopProgram);
    child.stderr.destroy();
  }

  const { exitCode: status, signalCode } = child;
  if (status === 0) return { status, finalSegment };
  const stdoutFailure = finalSegment === undefined ? undefined : parseErrorDocument(finalSegment);
  let failure = stderrReader.failure ?? stdoutFailure;
  // A command may also report a nonzero status together with a result, as `diff` does.
  if (signalCode || (!hasOutput && stderrReader.tail)) {
    const cause = signalCode ? `was terminated by ${signalCode}` : `exited with status ${status}`;
    const message = `${command.join(' ')} ${cause} without an error document. ${stderrReader.tail}`;
    failure ??= createFailure('no_document', message.trim());
  }
  return { status, finalSegment, failure };
}
