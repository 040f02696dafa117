/** Starts task processes, and reports their output, messages and errors. */
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';

import type { Duplex, Readable, Writable } from 'node:stream';
import { Fault } from '../../errors.ts';
import { CONTROL_FD, MAX_HEAP_MEGABYTES, type Task, type TaskMessage } from './task-protocol.ts';

const MAX_STDERR_LENGTH = 16 * 1024;

export interface TaskHandlers {
  /** Writes the task's input. The launcher ends `stdin` afterwards. */
  writeInput(stdin: Writable, signal: AbortSignal): Promise<void>;
  /** The process blocks while the returned promise is pending. */
  onOutput?(chunk: Buffer): Promise<void>;
  onMessage(message: TaskMessage): void;
}

interface TaskProcess {
  child: ChildProcess;
  /** Resolves after the process and its streams have closed, to an error if it did not exit with 0. */
  closed: Promise<Fault | undefined>;
}

function createCrashFault(stderr: string, status: string): Fault {
  if (/out of memory|invalid (?:array|size|table)/i.test(stderr)) {
    const message = `The program exceeds the memory limit of ${MAX_HEAP_MEGABYTES} MB`;
    return new Fault({ kind: 'too_large', code: 'memory', message });
  }
  const reason = /^\w*Error\b.*/m.exec(stderr)?.[0] ?? status;
  const message = `The query process terminated: ${reason}`;
  return new Fault({ kind: 'failed', code: 'runtime_error', message });
}

export class TaskLauncher {
  private idleProcess: TaskProcess | undefined;

  constructor(private readonly scriptPath: string) {}

  /** Starts a process in advance, so that the next task does not wait for Node to start. */
  prepareProcess(): void {
    this.idleProcess ??= this.spawnProcess();
  }

  closeIdleProcess(): void {
    this.idleProcess?.child.kill('SIGKILL');
    this.idleProcess = undefined;
  }

  /** Resolves when `task` has finished, or throws its `Fault`. Aborting `signal` kills the process. */
  async runTask(task: Task, handlers: TaskHandlers, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { child, closed } = this.idleProcess ?? this.spawnProcess();
    this.idleProcess = undefined;
    if (child.pid === undefined) throw await closed;
    const [stdin, stdout] = [child.stdin as Writable, child.stdout as Readable];
    const control = child.stdio[CONTROL_FD] as Duplex;
    const inputController = new AbortController();
    const killProcess = (): void => {
      inputController.abort();
      child.kill('SIGKILL');
    };
    let taskError: unknown;
    const failTask = (error: unknown): void => {
      if (inputController.signal.aborted) return;
      taskError ??= error;
      killProcess();
    };
    signal.addEventListener('abort', killProcess);
    process
      .getBuiltinModule('node:readline')
      .createInterface({ input: control })
      .on('error', () => {})
      .on('line', (line) => {
        if (inputController.signal.aborted) return;
        try {
          const message: TaskMessage = JSON.parse(line);
          if (message.type === 'fault') taskError ??= new Fault(message.init);
          else handlers.onMessage(message);
        } catch (error) {
          failTask(error);
        }
      });
    control.write(`${JSON.stringify(task)}\n`);
    handlers.writeInput(stdin, inputController.signal).then(() => stdin.end(), failTask);
    try {
      for await (const chunk of stdout) {
        signal.throwIfAborted();
        await handlers.onOutput?.(chunk);
      }
      const crashFault = await closed;
      signal.throwIfAborted();
      if (taskError ?? crashFault) throw taskError ?? crashFault;
    } finally {
      signal.removeEventListener('abort', killProcess);
      killProcess();
    }
  }

  private spawnProcess(): TaskProcess {
    const heapOptions = [`--max-old-space-size=${MAX_HEAP_MEGABYTES}`, '--max-semi-space-size=4'];
    // Loading the module on demand keeps it out of the time to the first screen.
    const { spawn } = process.getBuiltinModule('node:child_process');
    const child = spawn(process.execPath, [...heapOptions, this.scriptPath], {
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
      // Loading the certificates delays the start, and a task opens no connection.
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
    });
    let stderr = '';
    child.stderr?.on('data', (chunk) => {
      if (stderr.length < MAX_STDERR_LENGTH) stderr += chunk;
    });
    // A stream fails only if the process has exited, which `closed` reports.
    for (const stream of child.stdio ?? []) stream?.on('error', () => {});
    const closed = once(child, 'close').then(
      ([status, signalName]) =>
        status === 0 ? undefined : createCrashFault(stderr, signalName ?? `status ${status}`),
      (error) => createCrashFault('', error.message),
    );
    return { child, closed };
  }
}
