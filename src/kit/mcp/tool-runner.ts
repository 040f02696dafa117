import type { Program } from '../define/definition-types.ts';
import { appendCommandLog } from '../doctor/command-log.ts';
import { formatJsonDocument } from '../present/format-json.ts';
import { captureOutput } from '../process/capture-output.ts';
import { canHaveLoaded, IS_NODE } from '../process/node-internals.ts';
import { exitProcess } from '../process/node-runtime.ts';
import { createProcessOutput } from '../process/process-host.ts';
import { createProcessTree } from '../process/process-tree.ts';
import { REPORT_FD, sendToParent } from '../process/spawn-role.ts';
import { exposeStopFunction, startWatchdog } from '../process/watchdog.ts';
import { setRunState } from '../process/watchdog-options.ts';
import { resolveDirectory } from '../run/command-line.ts';
import type { CommandRun } from '../run/command-run.ts';
import { Deadline } from '../run/deadline.ts';
import { describeFailure, toFailure } from '../run/describe-failure.ts';
import { superviseWithTimer } from '../run/execute-command.ts';
import { invokeWithCallback } from '../run/invoke.ts';
import { LruResourceCache } from './lru-resource-cache.ts';
import { assertInsideRoot } from './path-confinement.ts';
import {
  createErrorOutcome,
  MAX_TOOL_OUTPUT_BYTES,
  type ToolMessage,
  type ToolOutcome,
  type ToolRequest,
} from './tool-messages.ts';

const MAX_PLAN_BYTES = 16 * 1024 * 1024;

const SYSTEM_CALL_TIMEOUT_OUTCOME = createErrorOutcome({
  kind: 'timeout',
  code: 'TIMEOUT',
  message: 'Timed out while blocked in a system call.',
  details: { phase: 'system call' },
});

function createSharedFlag(): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4));
}

/**
 * Runs tool calls serially and caches their resources. An aborted handler may still be running, so
 * after a timeout, a cancellation (SIGINT) or a closed gate the process exits and the server replaces it.
 */
class ToolRunner {
  private readonly resourceCache = new LruResourceCache();
  private readonly sharedExpiry = new Deadline().sharedExpiry;
  private readonly runState = createSharedFlag();
  private readonly stderr = createProcessOutput(2);
  private run: CommandRun | undefined;
  /** True if the process must exit when the current call ends. */
  private isTerminating = false;

  constructor(private readonly program: Program) {}

  /** Starts the watchdog thread that all calls share. */
  startWatchdogThread(): void {
    const readyFlag = createSharedFlag();
    const fatalMessage: ToolMessage = { outcome: SYSTEM_CALL_TIMEOUT_OUTCOME, isTerminating: true };
    startWatchdog({
      sharedExpiry: this.sharedExpiry,
      runState: this.runState,
      maxSleepMs: 500,
      stopExpression: exposeStopFunction((cause, isBlocked) => this.stop(cause, isBlocked)),
      excludedPids: [],
      readyFlag,
      fatalMessage: { descriptor: REPORT_FD, text: formatJsonDocument(fatalMessage, true) },
    });
    Atomics.wait(readyFlag, 0, 0, 5000);
  }

  handleRequest(request: ToolRequest): void {
    try {
      this.startRun(request);
    } catch (error) {
      this.finishRun(createErrorOutcome(describeFailure(toFailure(error), { cwd: request.root })));
    }
  }

  /** Aborts the current call, whose end exits the process, or else exits immediately. */
  stop(cause: string, isBlocked = false): void {
    if (!this.run) this.exit();
    this.run.stop(cause, isBlocked);
  }

  handleUncaughtError(error: unknown): void {
    if (!this.run) this.exit();
    this.run.abort(toFailure(error));
  }

  handleProcessExit(exitCode: number): void {
    if (!this.run) return;
    this.isTerminating = true;
    this.run.handleProcessExit(exitCode);
  }

  private startRun({ name, inputs, globals, root }: ToolRequest): void {
    assertInsideRoot(root, root, globals.cwd ?? '.');
    const cwd = resolveDirectory(root, globals.cwd ?? '.');
    process.chdir(cwd);
    invokeWithCallback(
      this.program,
      name,
      inputs,
      {
        cwd,
        resourceCache: this.resourceCache,
        modeReason: 'it was called as an MCP tool',
        globals,
        isSingleLine: true,
        // The server truncates the plan of a dry run.
        outputLimit: inputs.dryRun ? MAX_PLAN_BYTES : MAX_TOOL_OUTPUT_BYTES,
        confine: (path) => assertInsideRoot(root, cwd, path),
        progress: (progress) => sendToParent({ progress }),
        writeLog: this.stderr.write,
        supervise: (run, startHandler) => this.superviseRun(run, startHandler),
      },
      (outcome, run) => {
        appendCommandLog(run, outcome);
        this.finishRun(outcome);
      },
    );
  }

  private superviseRun(run: CommandRun, startHandler: () => void): void {
    this.run = run;
    captureOutput((chunk) => run.writeLog(chunk));
    run.deadline.moveExpiryTo(this.sharedExpiry);
    run.supervisor = {
      runUnguarded: (action) => action(),
      handleProgress() {},
      handleExitHookAdded() {},
      handleAbort: () => {
        this.isTerminating = true;
        setRunState(this.runState, 'aborting');
        this.stopChildren();
      },
      handleRunEnd: ({ failure }) => {
        // A handler that a gate stopped never resumes to release its resources.
        this.isTerminating ||= run.isStoppedAtGate;
        if (this.isTerminating) setRunState(this.runState, 'ended');
        // The children of a reusable process may belong to a cached resource.
        if (failure?.error.kind === 'internal') this.isTerminating = true;
      },
    };
    superviseWithTimer(run, startHandler);
  }

  private finishRun(outcome: ToolOutcome): void {
    const { isTerminating } = this;
    // A finished handler that still uses its `ctx` must not change the next call's deadline.
    this.run?.deadline.moveExpiryTo(new Deadline().sharedExpiry);
    this.run = undefined;
    this.sharedExpiry.fill(Number.POSITIVE_INFINITY);
    sendToParent({ outcome, isTerminating } satisfies ToolMessage);
    if (isTerminating) this.exit();
  }

  private stopChildren(): void {
    if (canHaveLoaded('child_process')) createProcessTree().stopDescendants(process.pid);
  }

  private exit(): never {
    setRunState(this.runState, 'ended');
    this.stopChildren();
    this.resourceCache.clear();
    exitProcess(0);
  }
}

export function runToolProcess(program: Program): void {
  const runner = new ToolRunner(program);
  process.on('uncaughtException', (error) => runner.handleUncaughtError(error));
  process.on('exit', (exitCode) => runner.handleProcessExit(exitCode));
  // On Node, the watchdog thread receives SIGINT.
  if (!IS_NODE) process.on('SIGINT', () => runner.stop('SIGINT'));
  process.on('disconnect', () => runner.stop('server shutdown'));
  process.on('SIGTERM', () => runner.stop('SIGTERM'));
  runner.startWatchdogThread();
  process.on('message', (request) => runner.handleRequest(request as ToolRequest));
}
