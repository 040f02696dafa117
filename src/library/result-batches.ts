/**
 * Runs a program for a caller that pulls its results.
 *
 * A run pauses between records until the caller has taken its results. On one record it cannot
 * pause, because the program is synchronous. If it then exceeds `maxBufferedBytes`, or exceeds
 * `maxBlockingMs` while `signal` is set, it is aborted and retried with that limit doubled, and
 * the results that were delivered are skipped. The total time stays proportional to that of one run.
 */
import { resolvePath } from 'bifocal/kit';
import { LF } from '../engine/kernels/ascii.ts';
import { Fault } from '../errors.ts';
import { JsonOutput } from '../query/program/program-output.ts';
import { type ProgramRequest, ProgramRun } from '../query/program/run-program.ts';
import { TaskContext } from '../task-context.ts';
import { toLibraryError } from './library-error.ts';
import { createProgramOptions } from './library-program-options.ts';
import type { QueryFilesOptions } from './query-results.ts';

const INITIAL_BUFFER_BYTES = 4 * 1024 * 1024;
const MAX_BUFFER_BYTES = 1024 * 1024 * 1024;
const INITIAL_BLOCKING_MS = 500;
const BATCH_BYTES = 64 * 1024;

/** Thrown through a program to end it. */
const ABORT_ATTEMPT_SIGNAL = Symbol('abort attempt');

class PausingContext extends TaskContext {
  constructor(
    options: QueryFilesOptions,
    private readonly pause: () => Promise<void>,
  ) {
    super(options);
  }

  override async yieldIfDue(operation: string, done: number, total?: number): Promise<void> {
    await super.yieldIfDue(operation, done, total);
    await this.pause();
  }
}

class PulledRun {
  private readonly deadlineMs: number;
  private maxBufferedBytes = INITIAL_BUFFER_BYTES;
  private maxBlockingMs = INITIAL_BLOCKING_MS;
  private resumeTimeMs = 0;
  private chunks: Buffer[] = [];
  private bufferedBytes = 0;
  /** The counts of the current attempt, and the counts that the caller has received. */
  private attemptCounts = { results: 0, messages: 0 };
  private readonly delivered = { results: 0, messages: 0 };
  private readonly warnings = new Set<string>();
  private lastMessage = '';
  private isCancelled = false;
  private onPause: (() => void) | undefined;
  private resumeProgram: (() => void) | undefined;

  constructor(
    private readonly program: string,
    private readonly origins: ProgramRequest['origins'],
    private readonly options: QueryFilesOptions,
  ) {
    this.deadlineMs = Date.now() + (options.timeout || Number.POSITIVE_INFINITY) * 1000;
  }

  async *readBatches(): AsyncGenerator<string[]> {
    for (;;) {
      this.options.signal?.throwIfAborted();
      try {
        return yield* this.readAttempt();
      } catch (error) {
        if (error !== ABORT_ATTEMPT_SIGNAL) throw toLibraryError(error);
      }
      // Runs the timers and the I/O callbacks that can abort `signal`.
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
  }

  private async *readAttempt(): AsyncGenerator<string[]> {
    this.attemptCounts = { results: 0, messages: 0 };
    this.chunks = [];
    this.bufferedBytes = 0;
    let isDone = false;
    const attempt = this.executeProgram()
      .then(
        () => undefined,
        (error: unknown) => ({ error }),
      )
      .finally(() => {
        isDone = true;
        this.onPause?.();
      });
    try {
      for (;;) {
        if (!isDone) {
          await new Promise<void>((resolve) => {
            this.onPause = resolve;
            this.resumeProgram?.();
          });
        }
        yield* this.takeBatches();
        if (!isDone) continue;
        const failure = await attempt;
        if (failure) throw failure.error;
        return;
      }
    } finally {
      // The caller left its loop, and the program must close its files.
      this.isCancelled = !isDone;
      this.resumeProgram?.();
      await attempt;
    }
  }

  private *takeBatches(): Generator<string[]> {
    const { attemptCounts, delivered } = this;
    const bytes = Buffer.concat(this.chunks);
    const end = bytes.lastIndexOf(LF);
    this.chunks = [Buffer.from(bytes.subarray(end + 1))];
    this.bufferedBytes = 0;
    for (let start = 0; start < end; ) {
      const batchEnd = bytes.indexOf(LF, Math.min(end, start + BATCH_BYTES));
      const lines = bytes.toString('utf8', start, batchEnd).split('\n');
      const newLines = lines.slice(delivered.results - attemptCounts.results);
      attemptCounts.results += lines.length;
      delivered.results += newLines.length;
      start = batchEnd + 1;
      this.assertRunning();
      yield newLines;
    }
  }

  private async executeProgram(): Promise<void> {
    const { program, origins, options } = this;
    const { cwd } = options;
    const openOptions: QueryFilesOptions = {
      ...options,
      onWarning: (warning) => {
        if (!this.warnings.has(warning.message)) options.onWarning?.(warning);
        this.warnings.add(warning.message);
      },
    };
    const output = new JsonOutput({ indent: 0, hasNewline: true }, (chunk) => this.addChunk(chunk));
    this.resumeTimeMs = Date.now();
    const status = await new ProgramRun({
      program,
      origins,
      access: { ...options, openOptions, resolvePath: (path) => resolvePath(cwd, path) },
      options: {
        ...createProgramOptions(options),
        writeStderr: (text) => this.reportMessage(text),
        checkLimits: () => this.checkLimits(),
      },
      output,
      context: new PausingContext(openOptions, () => this.pauseProgram()),
    }).execute();
    if (status === 0) return;
    const message = this.lastMessage.trimEnd() || `The program halted with status ${status}`;
    throw new Fault({ kind: 'failed', code: 'runtime_error', message, facts: { status } });
  }

  private async pauseProgram(): Promise<void> {
    if (this.bufferedBytes > 0 && !this.isCancelled) {
      await new Promise<void>((resolve) => {
        this.resumeProgram = resolve;
        this.onPause?.();
      });
    }
    if (this.isCancelled) throw ABORT_ATTEMPT_SIGNAL;
    this.assertRunning();
    this.resumeTimeMs = Date.now();
  }

  private addChunk(chunk: Uint8Array): void {
    this.chunks.push(Buffer.from(chunk));
    this.bufferedBytes += chunk.length;
    if (this.bufferedBytes <= this.maxBufferedBytes) return;
    if (this.maxBufferedBytes >= MAX_BUFFER_BYTES) {
      const message = 'The results of one input exceed the limit of 1 GB';
      throw new Fault({ kind: 'too_large', code: 'memory', message });
    }
    this.maxBufferedBytes *= 2;
    throw ABORT_ATTEMPT_SIGNAL;
  }

  private reportMessage(text: string): void {
    this.lastMessage = text;
    if (++this.attemptCounts.messages <= this.delivered.messages) return;
    this.delivered.messages++;
    this.options.onStderr?.(text);
  }

  private checkLimits(): void {
    this.assertRunning();
    if (!this.options.signal || Date.now() - this.resumeTimeMs < this.maxBlockingMs) return;
    this.maxBlockingMs *= 2;
    throw ABORT_ATTEMPT_SIGNAL;
  }

  private assertRunning(): void {
    const { signal, timeout } = this.options;
    signal?.throwIfAborted();
    if (Date.now() < this.deadlineMs) return;
    const message = `The program exceeded the timeout of ${timeout} s`;
    throw new Fault({ kind: 'timeout', code: 'TIMEOUT', message });
  }
}

export function readResultBatches(
  program: string,
  origins: ProgramRequest['origins'],
  options: QueryFilesOptions,
): AsyncGenerator<string[]> {
  return new PulledRun(program, origins, options).readBatches();
}
