import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { getCommand } from '../define/command-lookup.ts';
import type { Program } from '../define/definition-types.ts';
import type { Environment, ProgressEvent } from '../define/runtime-types.ts';
import { REPORT_FD, spawnWithRole } from '../process/spawn-role.ts';
import {
  createErrorOutcome,
  type ToolMessage,
  type ToolOutcome,
  type ToolRequest,
} from './tool-messages.ts';

const MAX_PROCESS_COUNT = 4;
/** Exceeds the time that a tool process needs to terminate its children and exit. */
const KILL_TIMEOUT_MS = 10_000;

export interface ToolCallContext {
  signal: AbortSignal;
  reportProgress(event: ProgressEvent): void;
}

/** The server's handle to one tool process. */
class ToolProcess {
  isTerminated = false;
  private readonly child: ChildProcess;
  private activeCall: { context: ToolCallContext; resolve(outcome: ToolOutcome): void } | undefined;

  constructor(program: Program, env: Environment) {
    // stdin and stdout carry the protocol, so handler output is redirected to stderr.
    this.child = spawnWithRole(program, 'tools', env, ['ignore', 2, 2, 'pipe', 'ipc']);
    createInterface(this.child.stdio[REPORT_FD] as Readable)
      .on('line', (line) => this.handleMessage(JSON.parse(line) as ToolMessage))
      .on('error', () => {});
    this.child.on('error', (error) => this.handleExit(error.message));
    this.child.on('close', (status, signal) => this.handleExit(signal ?? `status ${status}`));
  }

  get isBusy(): boolean {
    return this.activeCall !== undefined;
  }

  async run(request: ToolRequest, context: ToolCallContext): Promise<ToolOutcome> {
    const handleAbort = (): void => this.stop();
    context.signal.addEventListener('abort', handleAbort);
    const outcome = await new Promise<ToolOutcome>((resolve) => {
      this.activeCall = { context, resolve };
      // Sending fails only if the process has exited, which the `close` listener handles.
      this.child.send(request, () => {});
    });
    context.signal.removeEventListener('abort', handleAbort);
    this.activeCall = undefined;
    return outcome;
  }

  stop(): void {
    // A second signal would terminate the process during its cleanup.
    if (this.isTerminated) return;
    this.isTerminated = true;
    this.child.kill('SIGINT');
    setTimeout(() => this.child.kill('SIGKILL'), KILL_TIMEOUT_MS).unref();
  }

  private handleMessage(message: ToolMessage): void {
    if ('progress' in message) this.activeCall?.context.reportProgress(message.progress);
    else {
      this.isTerminated ||= message.isTerminating;
      this.activeCall?.resolve(message.outcome);
    }
  }

  private handleExit(reason: string): void {
    this.isTerminated = true;
    const message = `The tool process exited without a result (${reason}).`;
    this.activeCall?.resolve(
      createErrorOutcome({ kind: 'internal', code: 'worker_died', message }),
    );
  }
}

/**
 * Runs tool calls in child processes, which are reused to keep their caches and can always be
 * killed.
 */
export class ToolProcessPool {
  private processes: ToolProcess[] = [];
  private readonly waiters: (() => void)[] = [];
  private lastMutation: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly program: Program,
    private readonly env: Environment,
  ) {}

  /**
   * Read-only calls run concurrently. Other calls run serially, so that edits of one file do not
   * conflict.
   */
  run(request: ToolRequest, context: ToolCallContext): Promise<ToolOutcome> {
    if (getCommand(this.program, request.name).readOnly)
      return this.runWhenAvailable(request, context);
    const result = this.lastMutation.then(() => this.runWhenAvailable(request, context));
    this.lastMutation = result.catch(() => {});
    return result;
  }

  close(): void {
    for (const toolProcess of this.processes) toolProcess.stop();
  }

  private async runWhenAvailable(
    request: ToolRequest,
    context: ToolCallContext,
  ): Promise<ToolOutcome> {
    for (;;) {
      context.signal.throwIfAborted();
      const toolProcess = this.acquireProcess();
      if (toolProcess) return toolProcess.run(request, context).finally(() => this.notifyWaiters());
      await new Promise<void>((resume) => this.waiters.push(resume));
    }
  }

  /** Prefers the oldest idle process, which is the most likely to have the file cached. */
  private acquireProcess(): ToolProcess | undefined {
    this.processes = this.processes.filter((toolProcess) => !toolProcess.isTerminated);
    const idleProcess = this.processes.find((toolProcess) => !toolProcess.isBusy);
    if (idleProcess || this.processes.length === MAX_PROCESS_COUNT) return idleProcess;
    this.processes.push(new ToolProcess(this.program, this.env));
    return this.processes.at(-1);
  }

  private notifyWaiters(): void {
    for (const resume of this.waiters.splice(0)) resume();
  }
}
