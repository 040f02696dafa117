/** Computes the document of a result view, and keeps it current when its input changes. */

import { statSync } from 'node:fs';
import { setTimeout as sleep, setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { resolvePath } from 'bifocal/kit';
import { Fault } from '../../errors.ts';
import { createSystemFault, isSystemError } from '../../io/file-error.ts';
import { openUnindexedSource } from '../../source/open.ts';
import type { Source } from '../../source/source.ts';
import type { DocumentLoader } from '../loading/document-loader.ts';
import { NumberList } from '../model/number-list.ts';
import type { ResultRequest, ResultStatus } from '../model/result-request.ts';
import type { TaskLauncher } from '../subprocess/task-launcher.ts';
import type { Task, TaskCheckpoint, TaskInput, TaskMessage } from '../subprocess/task-protocol.ts';
import { ResultSpool } from './result-spool.ts';
import { createTaskInput, pickReadOptions, writeSourceBytes } from './task-input.ts';

/** While the program is being typed, its task is paused after this much output. */
const MAX_PREVIEW_BYTES = 256 * 1024;
/** The output limit, which stops a non-terminating program, is the larger of these two. */
const MIN_OUTPUT_LIMIT_BYTES = 512 * 1024 * 1024;
const MAX_OUTPUT_BYTES_PER_INPUT_BYTE = 8;
const POLL_INTERVAL_MS = 50;

/** One version of a result. */
interface ResultVersion {
  readonly spool: ResultSpool;
  readonly inputSource: Source;
  readonly task: Task;
  readonly checkpoints: TaskCheckpoint[];
  readonly sourceIndexes: NumberList;
  /** The number of input bytes that a streaming task has evaluated, or -1. */
  evaluatedSize: number;
  isLoaded: boolean;
}

function createTask(request: ResultRequest, { document }: DocumentLoader): Task {
  if (request.type === 'sort') {
    const { keyedCall: call, isDescending } = request;
    return { type: 'sort', input: createTaskInput(document, call, false), call, isDescending };
  }
  if (request.type !== 'diff')
    return { type: 'query', input: createTaskInput(document, request.call), call: request.call };
  const createFileInput = (name: string): TaskInput => {
    const options = pickReadOptions(document.readOptions);
    return { name, transport: 'file', initialSize: 0, options };
  };
  const { before, after } = request;
  const input =
    before === undefined ? createTaskInput(document, undefined) : createFileInput(before);
  return { type: 'diff', input, other: createFileInput(after) };
}

/** Whether `task` evaluates appended records itself, so that it need not be repeated. */
function isIncremental({ type, input }: Task): boolean {
  return type === 'query' && input.transport === 'records';
}

/** `preview`: the program is being typed. `closed`: the view is only kept for `F`. */
export type ResultVisibility = 'preview' | 'open' | 'closed';

export class ResultRunner {
  /** The version that the document shows. */
  displayedVersion: ResultVersion | undefined;
  private controller = new AbortController();
  private readonly status: ResultStatus;

  constructor(
    private readonly request: ResultRequest,
    private readonly loader: DocumentLoader,
    private readonly inputLoader: DocumentLoader,
    private readonly launcher: TaskLauncher,
    private readonly getVisibility: () => ResultVisibility,
  ) {
    this.status = loader.document.resultStatus as ResultStatus;
    loader.reloadFile = () => this.start();
    loader.onClose(() => {
      this.controller.abort();
      this.displayedVersion?.sourceIndexes.close();
      this.displayedVersion?.spool.close();
    });
  }

  /** Computes the result, and again after each change of the input. */
  start(): void {
    this.controller.abort();
    this.controller = new AbortController();
    const { signal } = this.controller;
    this.followInput(signal).catch((error) => signal.aborted || this.loader.handleError(error));
  }

  /** Kills the task, and keeps the results so far. */
  stop(): void {
    if (this.controller.signal.aborted) return;
    this.controller.abort();
    this.setPhase('stopped');
  }

  private setPhase(phase: ResultStatus['phase']): void {
    this.status.phase = phase;
    this.loader.scheduleNotification();
  }

  private async followInput(signal: AbortSignal): Promise<void> {
    const { document: inputDocument } = this.inputLoader;
    const waitUntil = async (predicate: () => unknown): Promise<void> => {
      while (!predicate()) await sleep(POLL_INTERVAL_MS, undefined, { signal });
      signal.throwIfAborted();
    };
    for (;;) {
      this.setPhase('running');
      await waitUntil(() => inputDocument.source || !inputDocument.isComputing);
      const { source } = inputDocument;
      if (!source) {
        this.loader.discardSource();
        this.setPhase('idle');
        await waitUntil(() => inputDocument.source);
        continue;
      }
      const task = createTask(this.request, this.inputLoader);
      if (!isIncremental(task) && inputDocument.isComputing) {
        await waitUntil(() => !inputDocument.isComputing);
        continue;
      }
      const inputVersion = this.getInputVersion(task);
      const startTime = performance.now();
      await this.computeVersion(task, source, signal);
      // A file that grows continuously leaves the task process idle half of the time.
      const nextStartTime = 2 * performance.now() - startTime;

      await waitUntil(
        () => inputDocument.source !== source || this.getInputVersion(task) !== inputVersion,
      );
      await waitUntil(() => this.getVisibility() !== 'closed');
      this.setPhase('running');
      await waitUntil(() => inputDocument.source !== source || performance.now() > nextStartTime);
    }
  }

  /** Returns a string that changes when the input of `task` grows, or a compared file is saved. */
  private getInputVersion(task: Task): string {
    if (isIncremental(task)) return '';
    const fileVersions = (task.type === 'diff' ? [task.input, task.other] : []).map(
      ({ name, options }) => {
        try {
          return statSync(resolvePath(options.cwd, name)).ctimeMs;
        } catch {
          // The task reports the error.
          return undefined;
        }
      },
    );
    return [this.inputLoader.document.source?.input.size, ...fileVersions].join();
  }

  private async computeVersion(
    task: Task,
    inputSource: Source,
    signal: AbortSignal,
  ): Promise<void> {
    const { loader, inputLoader, status } = this;
    const { document } = loader;
    const version: ResultVersion = {
      spool: new ResultSpool(),
      inputSource,
      task,
      checkpoints: [],
      sourceIndexes: new NumberList(),
      evaluatedSize: -1,
      isLoaded: false,
    };
    Object.assign(status, { phase: 'running', progress: undefined, warnings: [] });
    const controller = new AbortController();
    const abortTask = (): void => controller.abort();
    signal.addEventListener('abort', abortTask);
    const timer = setInterval(() => {
      if (inputLoader.document.source !== inputSource) abortTask();
      else this.updatePhase(version);
    }, POLL_INTERVAL_MS);
    let taskError: unknown;
    try {
      await this.runTask(version, controller.signal);
    } catch (error) {
      taskError = isSystemError(error)
        ? createSystemFault(
            error,
            'Cannot store the result',
            'Free some space in the temporary directory.',
          )
        : error;
    }
    clearInterval(timer);
    signal.removeEventListener('abort', abortTask);
    version.spool.bytes.isGrowing = false;
    const isObsolete = signal.aborted || inputLoader.document.source !== inputSource;
    const textColumns = taskError instanceof Fault ? taskError.init.correction?.text : undefined;
    const shouldRetry = Array.isArray(textColumns) && 'call' in task && 'call' in this.request;
    if (version.isLoaded) loader.resume();
    else if (isObsolete || shouldRetry) {
      version.spool.close();
      version.sourceIndexes.close();
    } else this.publishVersion(version);
    if (isObsolete) return;
    if (shouldRetry) {
      // A CSV column has text after the rows from which its type was inferred.
      task.call.text = textColumns;
      this.request.call.text = textColumns;
      return this.computeVersion(task, inputSource, signal);
    }
    // An error stops the indexing, so the partial results are indexed first.
    await loader.waitUntil(() => !version.isLoaded || document.loadState === 'done', signal);
    this.setPhase('idle');
    if (taskError) loader.handleError(taskError);
  }

  private runTask(version: ResultVersion, signal: AbortSignal): Promise<void> {
    const { task, inputSource } = version;
    const end = isIncremental(task) ? Number.POSITIVE_INFINITY : task.input.initialSize;
    return this.launcher.runTask(
      task,
      {
        writeInput: (stdin, inputSignal) =>
          writeSourceBytes(this.inputLoader, inputSource, { start: 0, end }, stdin, inputSignal),
        onOutput: (chunk) => this.handleOutput(version, chunk, signal),
        onMessage: (message) => this.handleMessage(version, message),
      },
      signal,
    );
  }

  private async handleOutput(
    version: ResultVersion,
    chunk: Buffer,
    signal: AbortSignal,
  ): Promise<void> {
    const { spool, inputSource, task } = version;
    const limit = Math.max(
      MIN_OUTPUT_LIMIT_BYTES,
      inputSource.input.size * MAX_OUTPUT_BYTES_PER_INPUT_BYTE,
    );
    if (spool.receivedSize > limit) {
      const message = `The result exceeds ${limit.toLocaleString('en')} bytes. Press Y to copy a command that prints all of it.`;
      throw new Fault({ kind: 'too_large', code: 'too_large', message });
    }
    spool.append(chunk);
    // A repeated task replaces the displayed version only when it is complete.
    const isDisplayed = isIncremental(task) || !this.loader.document.source;
    if (version.isLoaded) this.loader.resume();
    else if (spool.size > 0 && isDisplayed) this.publishVersion(version);
    await yieldToEventLoop();
    while (this.getVisibility() === 'preview' && spool.size >= MAX_PREVIEW_BYTES)
      await sleep(POLL_INTERVAL_MS, undefined, { signal });
  }

  private handleMessage(version: ResultVersion, message: TaskMessage): void {
    const { status } = this;
    if (message.type === 'sourceIndexes') version.sourceIndexes.append(message.indexes);
    else if (message.type === 'warning') status.warnings.push(message.text);
    else if (message.type === 'progress') status.progress = message.fraction;
    else if (message.type === 'checkpoint') {
      const { checkpoints, inputSource } = version;
      // The last checkpoint before a result is the only one that can locate it.
      if (checkpoints.at(-1)?.resultCount === message.checkpoint.resultCount) checkpoints.pop();
      checkpoints.push(message.checkpoint);
      version.evaluatedSize = message.receivedSize;
      status.progress = message.receivedSize / (inputSource.input.size || 1);
    }
    this.loader.scheduleNotification();
  }

  /** An incremental task on a growing input never exits, and is idle when it has read all input. */
  private updatePhase(version: ResultVersion): void {
    const { task, inputSource, evaluatedSize, checkpoints, spool } = version;
    if (!isIncremental(task) || !inputSource.bytes.isGrowing || this.status.phase === 'stopped')
      return;
    const isIdle =
      evaluatedSize === inputSource.input.size &&
      checkpoints.at(-1)?.outputSize === spool.size &&
      !this.inputLoader.document.isComputing;
    if (isIdle === (this.status.phase === 'idle')) return;
    if (isIdle && !version.isLoaded) this.publishVersion(version);
    this.setPhase(isIdle ? 'idle' : 'running');
  }

  private publishVersion(version: ResultVersion): void {
    const { loader, request } = this;
    const { document } = loader;
    if (this.displayedVersion !== version) this.displayedVersion?.sourceIndexes.close();
    this.displayedVersion = version;
    document.failure = undefined;
    if (version.spool.size === 0) {
      if (document.source) loader.discardSource();
      return;
    }
    version.isLoaded = true;
    const origin = { name: 'result', open: async () => version.spool };
    const kind = request.type === 'filter' && !request.isList ? 'json' : 'jsonl';
    loader.load(async () => ({
      isBlocking: false,
      openSource: () => openUnindexedSource(origin, { kind }),
    }));
  }
}
