import { formatJsonDocument } from '../present/format-json.ts';
import type { CommandRun, RunSupervisor } from '../run/command-run.ts';
import { getUptimeMs } from '../run/deadline.ts';
import { describeFailure, toFailure } from '../run/describe-failure.ts';
import { superviseWithTimer } from '../run/execute-command.ts';
import type { Outcome } from '../run/invocation.ts';
import { IS_NODE, setBlockedListener } from './node-runtime.ts';
import { createProcessTree, observeChildProcesses } from './process-tree.ts';
import { exposeStopFunction, startWatchdog } from './watchdog.ts';
import { setRunState } from './watchdog-options.ts';

/** The duration after which a `cooperative` run starts the watchdog. A shorter one never does. */
const COOPERATIVE_PERIOD_MS = 400;

/**
 * Ends a run on a timeout or a signal, even if its handler never yields. Only a watchdog thread can
 * do that, but it takes several milliseconds to start, so a `cooperative` command defers it.
 */
class ProcessSupervisor implements RunSupervisor {
  private readonly runState = new Int32Array(new SharedArrayBuffer(4));
  private readonly handledSignals = new Set<string>();
  private isWatchdogStarted = false;
  private isEventLoopSupervised = false;
  /** Bun and Deno do not report new child processes. */
  private canHaveChildren = !IS_NODE;

  constructor(private readonly run: CommandRun) {}

  start(startHandler: () => void): void {
    const { run } = this;
    const { command, program } = run.invocation;
    process.on('uncaughtException', (error) => run.abort(toFailure(error)));
    process.on('exit', (exitCode) => run.handleProcessExit(exitCode));
    // Some runtimes do not report an unhandled rejection as an uncaught exception.
    if (!IS_NODE) process.on('unhandledRejection', (error) => run.abort(toFailure(error)));
    const name = run.invocation.name || program.name;
    const message = `The event loop emptied before the handler of command '${name}' settled.`;
    process.on('beforeExit', () => run.fail(new Error(message)));

    setBlockedListener(() => this.handleProgress(getUptimeMs()));
    if (!command.cooperative || run.deadline.kind === 'whole') {
      this.superviseEventLoop();
      this.startWatchdog();
    }
    // This runs only if the handler waits on the event loop.
    setImmediate(() => {
      this.superviseEventLoop();
      setTimeout(() => this.startWatchdog(), COOPERATIVE_PERIOD_MS).unref();
      // A signal must now let the handler's `finally` blocks undo side effects.
      if (!command.readOnly) this.handleSignals('SIGTERM', 'SIGHUP');
    });
    startHandler();
  }

  handleProgress(time: number): void {
    if (time - this.run.startTime >= COOPERATIVE_PERIOD_MS) this.startWatchdog();
  }

  handleBlockingIo(): void {
    // A listener cannot run during the call.
    if (this.handledSignals.has('SIGINT')) this.startWatchdog();
  }

  handleExitHookAdded(): void {
    if (!IS_NODE || !this.isWatchdogStarted) this.handleSignals('SIGINT');
    this.handleSignals('SIGTERM', 'SIGHUP');
  }

  handleAbort(): void {
    setRunState(this.runState, 'aborting');
    this.stopChildren();
  }

  handleRunEnd(outcome: Outcome): void {
    setRunState(this.runState, 'ended');
    if (outcome.failure) this.stopChildren();
    else if (!this.run.isStoppedAtGate) outcome.status ||= Number(process.exitCode ?? 0);
  }

  startWatchdog(): void {
    const { run } = this;
    const { command, program, globals } = run.invocation;
    if (this.isWatchdogStarted || run.hasEnded) return;
    if (command.terminal && run.deadline.kind === 'none') return;
    this.isWatchdogStarted = true;
    const error = run.redact(
      describeFailure(run.createTimeoutFailure(IS_NODE ? 'system call' : 'blocked'), run),
    );
    const isPersonMode = run.caller.mode === 'person';
    startWatchdog({
      sharedExpiry: run.deadline.sharedExpiry,
      runState: this.runState,
      maxSleepMs: run.deadline.seconds * 1000 || Number.POSITIVE_INFINITY,
      stopExpression: exposeStopFunction((cause, isBlocked) => run.stop(cause, isBlocked)),
      excludedPids: this.excludedPids,
      fatalMessage: {
        descriptor: isPersonMode || program.convention.errors === 'stderr' ? 2 : 1,
        text: isPersonMode
          ? `error: ${error.message}\n`
          : formatJsonDocument({ error }, globals.compact),
      },
    });
  }

  private stopChildren(): void {
    if (this.canHaveChildren) createProcessTree().stopDescendants(process.pid, this.excludedPids);
  }

  private get excludedPids(): number[] {
    return this.run.invocation.program.spawnInfo?.detachedPids ?? [];
  }

  /** Installs the timer and the listeners that supervise the run while the event loop is running. */
  private superviseEventLoop(): void {
    if (this.isEventLoopSupervised) return;
    this.isEventLoopSupervised = true;
    observeChildProcesses(() => {
      this.canHaveChildren = true;
      this.handleSignals('SIGTERM', 'SIGHUP');
    });
    // On Node, a new listener would replace the watchdog's signal handler. Elsewhere it would make a
    // blocked handler ignore Ctrl-C, so person mode keeps the default action.
    if (IS_NODE ? !this.isWatchdogStarted : this.run.caller.mode === 'program')
      this.handleSignals('SIGINT');
    superviseWithTimer(this.run, () => {});
  }

  private handleSignals(...signals: NodeJS.Signals[]): void {
    for (const signal of signals) {
      if (!this.handledSignals.has(signal)) process.on(signal, () => this.run.interrupt(signal));
      this.handledSignals.add(signal);
    }
  }
}

export function superviseProcess(run: CommandRun, startHandler: () => void): void {
  const supervisor = new ProcessSupervisor(run);
  run.supervisor = supervisor;
  supervisor.start(startHandler);
}
