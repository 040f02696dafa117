import type { InputRecord } from '../argv/parse-arguments.ts';
import type { Context } from '../define/definition-types.ts';
import type {
  Awaitable,
  Environment,
  Mode,
  ProgressEvent,
  Stdin,
  View,
  Warning,
} from '../define/runtime-types.ts';
import { Failure } from '../failure.ts';
import { Deadline, getUptimeMs } from './deadline.ts';
import { describeFailure, type ErrorContext, toFailure } from './describe-failure.ts';
import type {
  ErrorDocument,
  Invocation,
  Outcome,
  Prompter,
  ResourceCache,
  RunOperation,
} from './invocation.ts';

import type { Redactor } from './redactor.ts';

/** The host that runs a command: the command line, a test or a server. */
export interface Caller extends Prompter {
  mode: Mode;
  modeReason: string;
  cwd: string;
  env: Environment;
  color?: boolean;
  /** Whether an interactive terminal is available, as a `terminal` command requires. */
  hasTerminal?: boolean;
  /**
   * True in the worker of an `--async` call, which does not detach again and has no idle timeout.
   */
  isOperation?: boolean;
  stdin?: Stdin;
  outputLimit?: number;
  /** @internal */
  resourceCache?: ResourceCache;
  /** Throws if the command may not access `path`, which is passed unresolved. */
  confine?(path: string): void;
  /** Aborting it ends the run as `interrupted`. */
  signal?: AbortSignal;
  /** Called at most ten times per second. */
  progress?(event: ProgressEvent): void;
  /** Receives the output of `ctx.log`, and the console if the host captures it. */
  writeLog?(chunk: string | Uint8Array): void;
  /**
   * Called once, before any code of the program runs.
   * @internal
   */
  attach?(run: CommandRun): void;
  /**
   * Called before the handler of a `long` command that is not detached.
   * @internal
   */
  startOperation?(run: CommandRun, ctx: Context): Promise<void>;
  /** @internal */
  handleGatePassed?(run: CommandRun): void;
  /**
   * Called when `ctx.spawn` creates a process group, and when that group is empty.
   * @internal
   */
  handleProcessGroup?(groupId: number, isAlive: boolean): void;
  /**
   * Consumes the handler's result. Results may be lazy, so the run continues until this settles.
   * @internal
   */
  writeResult(result: unknown, run: CommandRun): Awaitable<void>;
  /**
   * Synchronously writes `document`, which replaces the handler's result. `present` formats it in
   * person mode.
   * @internal
   */
  writeDocument(document: object | null, run: CommandRun, present?: (view: View) => string): void;
  /**
   * Calls `startHandler` under a supervisor that can abort it. Defaults to `superviseWithTimer`.
   * @internal
   */
  supervise?(run: CommandRun, startHandler: () => void): void;
}

/** Enforces a run's deadline and handles its signals. */
export interface RunSupervisor {
  /**
   * Runs `action`, an I/O wait of the kit, outside the `vm` guard. No handler code runs during it.
   */
  runUnguarded<T>(action: () => Awaitable<T>): Awaitable<T>;
  handleProgress(time: number): void;
  handleExitHookAdded(): void;
  /** Called when the grace period starts. The handler's child processes must be terminated. */
  handleAbort(): void;
  /** Called before the exit hooks. May change `outcome.status`. */
  handleRunEnd(outcome: Outcome): void;
}

/** The time that an aborted handler has to settle, and that asynchronous exit hooks have. */
const GRACE_PERIOD_MS = 2000;
const PROGRESS_INTERVAL_MS = { person: 100, program: 1000 };

function formatElapsedTime(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

/**
 * The state of one running command. Every exit path calls `end`, which is synchronous so that it
 * can run while the handler is blocked.
 */
export class CommandRun implements ErrorContext {
  readonly deadline = new Deadline();
  readonly startTime = getUptimeMs();
  /** Milliseconds spent in each completed phase. */
  readonly phases: Record<string, number> = {};
  /** The handler's inputs that have been resolved so far. */
  readonly inputs: InputRecord = {};
  /** The digests of the plans approved during this run. */
  readonly approvedDigests: string[] = [];
  /** The flags of the approval gates that the handler has passed. */
  readonly passedGateFlags = new Set<string>();
  /** The `ctx.ask` and `ctx.approve` calls that must settle before a result is written. */
  readonly pendingGates: Promise<unknown>[] = [];
  /** True if a gate ended the run, so the handler never resumes. */
  isStoppedAtGate = false;
  readonly exitHooks = new Set<() => unknown>();
  operation?: RunOperation;
  /** Defined once the run has a secret. All output passes through it. */
  redactor?: Redactor;
  /** The questions that `ctx.ask` has received, by the name of their input. */
  readonly askedQuestions = new Map<string, { key: string; answer: Promise<unknown> }[]>();
  /** True if the event loop will not run again, so the run must end synchronously. */
  mustEndSynchronously = false;
  phase = 'inputs';
  status = 0;
  hasEnded = false;
  isRunningExitHooks = false;
  /** True once only output remains, which needs no guard against a blocked handler. */
  isHandlerDone = false;
  /** True if the run ends when the event loop is empty, which the timeout must not prevent. */
  endsWithEventLoop = false;
  supervisor?: RunSupervisor;
  readonly warnings: Warning[] = [];
  private phaseStartTime = this.startTime;
  private nextReportTime = 0;
  private controller?: AbortController;
  /** Set when the run is aborted. It is the outcome, whatever the handler does afterwards. */
  private abortFailure?: Failure;
  private readonly abortListeners = new Set<(failure: Failure) => void>();

  constructor(
    readonly invocation: Invocation,
    readonly caller: Caller,
    private readonly onEnd: (outcome: Outcome, run: CommandRun) => void,
  ) {}

  get cwd(): string {
    return this.caller.cwd;
  }

  /** Whether an input is `-`, which explicitly requests stdin. */
  get hasExplicitStdin(): boolean {
    return Object.values(this.invocation.providedInputs).flat().includes('-');
  }

  /** True once the run has ended or was aborted. */
  get isStopping(): boolean {
    return this.hasEnded || this.abortFailure !== undefined;
  }

  get elapsedText(): string {
    return formatElapsedTime(getUptimeMs() - this.startTime);
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }

  /** The warning for an aborted command that may already have had side effects. */
  private get sideEffectWarning(): string | undefined {
    const { readOnly } = this.invocation.command;
    return readOnly ? undefined : 'Before running it again, check whether the work was done.';
  }

  enterPhase(phase: string): void {
    const time = getUptimeMs();
    this.phases[this.phase] = (this.phases[this.phase] ?? 0) + time - this.phaseStartTime;
    this.phase = phase;
    this.phaseStartTime = time;
  }

  resetIdleTimeout(time = getUptimeMs()): void {
    this.deadline.reset(time);
    this.supervisor?.handleProgress(time);
  }

  reportProgress(operation: string, done?: number, total?: number): void {
    const time = getUptimeMs();
    this.resetIdleTimeout(time);
    if (time < this.nextReportTime || this.hasEnded) return;
    this.nextReportTime = time + PROGRESS_INTERVAL_MS[this.caller.mode];

    const fraction = done !== undefined && total ? Math.max(0, Math.min(1, done / total)) : null;
    const event = {
      elapsed: this.elapsedText,
      operation: this.redact(operation),
      progress: fraction === null ? null : Math.floor(fraction * 1000) / 1000,
    };
    this.operation?.recordProgress?.(event);
    this.caller.progress?.(event);
  }

  /** Returns `data` without secrets. */
  redact<T>(data: T): T {
    return this.redactor ? (this.redactor.redactData(data) as T) : data;
  }

  /** Returns the bytes of the stream `streamName` to write next. An undefined `chunk` flushes it. */
  redactChunk(streamName: string, chunk?: string | Uint8Array): string | Uint8Array {
    return this.redactor?.redactChunk(streamName, chunk) ?? chunk ?? '';
  }

  /** An undefined `chunk` flushes the log. */
  writeLog(chunk?: string | Uint8Array): void {
    if (this.invocation.program.convention.eventStream) this.resetIdleTimeout();
    const redactedChunk = this.redactChunk('log', chunk);
    if (redactedChunk.length === 0) return;
    this.operation?.writeLog?.(redactedChunk);
    this.caller.writeLog?.(redactedChunk);
  }

  runUnguarded<T>(action: () => Awaitable<T>): Awaitable<T> {
    return this.supervisor ? this.supervisor.runUnguarded(action) : action();
  }

  /** Runs `action`, a synchronous I/O wait, and resets the idle timeout after it. */
  runBlocking<T>(action: () => T, pausesTimeout: boolean): T {
    // The `vm` guard can be neither paused nor extended, so the watchdog must replace it.
    this.supervisor?.handleProgress(Number.POSITIVE_INFINITY);
    if (pausesTimeout) this.deadline.pause();
    try {
      return action();
    } finally {
      if (pausesTimeout) this.deadline.resume();
      else this.deadline.reset();
    }
  }

  createTimeoutFailure(phase: string): Failure {
    const { kind, seconds } = this.deadline;
    const { command } = this.invocation;
    const message =
      kind === 'idle' ? `No progress for ${seconds} s.` : `Not finished after ${seconds} s.`;
    return new Failure({
      kind: 'timeout',
      code: 'TIMEOUT',
      message,
      agent: ['If the work is expected to take this long, run the retry.', this.sideEffectWarning]
        .join(' ')
        .trim(),
      details: { phase, seconds, budget: kind },
      retry: command.options?.timeout ? {} : { with: { timeout: Math.max(60, seconds * 5) } },
    });
  }

  abortWithTimeout(): void {
    this.abort(this.createTimeoutFailure(this.phase));
  }

  interrupt(cause: string): void {
    const message = `Interrupted by ${cause}.`;
    const details = { phase: this.phase };
    this.abort(
      new Failure({ kind: 'interrupted', message, agent: this.sideEffectWarning, details }),
    );
  }

  /** Aborts the run for `cause`: `'timeout'` or a signal. `isBlocked` skips the grace period. */
  stop(cause: string, isBlocked: boolean): void {
    this.mustEndSynchronously ||= isBlocked;
    if (cause === 'timeout') this.abortWithTimeout();
    else this.interrupt(cause);
  }

  /** Aborts the handler, and ends the run with `failure` once it settles or the grace period ends. */
  abort(failure: Failure): void {
    if (this.hasEnded) return;
    if (!this.abortFailure) {
      this.abortFailure = failure;
      this.supervisor?.handleAbort();
      this.controller ??= new AbortController();
      this.controller.abort(failure);
      for (const reject of this.abortListeners) reject(failure);
      const graceTimer = setTimeout(() => this.fail(failure), GRACE_PERIOD_MS);
      this.exitHooks.add(() => clearTimeout(graceTimer));
    }
    // An `endless` or `terminal` handler is not expected to settle.
    const { endless, terminal } = this.invocation.command;
    const canSettle = this.phase !== 'inputs' && !this.isHandlerDone && !endless && !terminal;
    if (this.mustEndSynchronously || !canSettle) this.fail(failure);
  }

  /** Returns `promise`, but rejects if the run is aborted first, so that `finally` blocks run. */
  rejectOnAbort<T>(promise: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.abortListeners.add(reject);
      void promise.then(resolve, reject).then(() => this.abortListeners.delete(reject));
    });
  }

  /** Ends the run from the `exit` event, if the handler called `process.exit(exitCode)`. */
  handleProcessExit(exitCode: number): void {
    if (this.hasEnded) return;
    this.mustEndSynchronously = true;
    if (exitCode !== 0) {
      const message = `The handler called process.exit(${exitCode}).`;
      this.fail(
        new Failure({ kind: 'failed', code: 'process_exit', message, details: { exitCode } }),
      );
      return;
    }
    const hasOutput = this.phase === 'output' || this.operation?.finish || this.isStopping;
    if (this.caller.mode === 'program' && !hasOutput) this.caller.writeDocument(null, this);
    this.end({ status: this.status });
  }

  /** Ends the run with `error`, which a gate threw. */
  stopAtGate(error: unknown): void {
    this.isStoppedAtGate = true;
    this.fail(error);
  }

  /** Ends the run at a gate, with `document` as its result. */
  endWithDocument(document: object, present?: (view: View) => string): void {
    this.isStoppedAtGate = true;
    this.caller.writeDocument(
      this.redact(document),
      this,
      present && ((view) => this.redact(present(view))),
    );
    this.end({ status: 0 });
  }

  fail(error: unknown): void {
    const { program } = this.invocation;
    const { statuses } = program.convention;
    let failure: ErrorDocument;
    try {
      const knownFailure = this.abortFailure ?? toFailure(program.translateError?.(error) ?? error);
      if (!(knownFailure.kind in statuses))
        throw new Error(`'${knownFailure.kind}' is not a valid failure kind`);
      failure = { error: describeFailure(knownFailure, this), ...knownFailure.documentFields };
    } catch (formattingError) {
      failure = { error: describeFailure(toFailure(formattingError), this) };
    }
    this.end({ status: statuses[failure.error.kind], failure });
  }

  end(outcome: Outcome): void {
    if (this.hasEnded) return;
    if (this.abortFailure && !outcome.failure) {
      this.fail(this.abortFailure);
      return;
    }
    this.hasEnded = true;
    this.supervisor?.handleRunEnd(outcome);
    this.status = outcome.status;
    this.isRunningExitHooks = true;
    const pendingHooks = [...this.exitHooks].reverse().map((runHook) => {
      try {
        return runHook();
      } catch {
        // A failing hook must not prevent the other hooks or change the outcome.
        return undefined;
      }
    });
    this.continueAfter(pendingHooks, () => this.report(outcome));
  }

  private report(outcome: Outcome): void {
    this.isRunningExitHooks = false;
    this.enterPhase('done');
    const { operation } = this;
    const warnings = this.redact(this.warnings);
    if (outcome.failure)
      outcome.failure = this.redactor?.redactFailure(outcome.failure) ?? outcome.failure;
    if (warnings.length > 0) Object.assign(outcome.failure?.error ?? outcome, { warnings });
    let finished: ReturnType<NonNullable<RunOperation['finish']>> | undefined;
    try {
      this.writeLog();
      this.operation = undefined;
      finished = operation?.finish?.(outcome);
    } catch (error) {
      // Without a record, the outcome is reported as that of an ordinary command.
      const failure = { error: describeFailure(toFailure(error), this) };
      const status = this.invocation.program.convention.statuses[failure.error.kind];
      if (!outcome.failure) Object.assign(outcome, { status, failure });
    }
    this.continueAfter([finished?.pendingWrite], () =>
      this.onEnd(finished?.outcome ?? outcome, this),
    );
  }

  /** Calls `next` once the promises among `results` have settled, or after the grace period. */
  private continueAfter(results: readonly unknown[], next: () => void): void {
    const promises = results.filter((result) => result instanceof Promise);
    if (promises.length === 0 || this.mustEndSynchronously) {
      next();
      return;
    }
    void new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, GRACE_PERIOD_MS);
      void Promise.allSettled(promises).then(() => resolve(clearTimeout(timer)));
    }).then(next);
  }
}

/** Thrown to stop a producer after the reader of its output has closed the pipe. */
export class BrokenPipeError {}
