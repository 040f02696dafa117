import { EventEmitter, once } from 'node:events';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { isFailure } from 'bifocal/kit';
import type { ScanStatus } from '../../engine/index/indexer.ts';
import type { Source } from '../../source/source.ts';
import { TaskContext } from '../../task-context.ts';
import { EditHistory } from '../model/edit-history.ts';
import type { ViewerDocument } from '../model/viewer-document.ts';

/** The minimum size of the first time slice, so that a small file is never displayed partially. */
const FIRST_SLICE_BYTES = 1024 * 1024;
const NOTIFY_INTERVAL_MS = 100;
/** The maximum time for which background work delays a key event. */
export const TIME_SLICE_MS = 2;

export interface LoaderEvents {
  onRead(document: ViewerDocument, isReplaced: boolean): void;
  /** Called for an unexpected error, which indicates a bug. */
  onCrash(error: unknown): void;
  translateError(error: unknown): unknown;
  /** Runs a `parse` that blocks the event loop. */
  runBlocking(name: string, parse: () => Promise<Source>): Promise<Source>;
}

/** One version of a document, ready to be opened. */
export interface PreparedSource {
  /** Whether `openSource` parses a large file in one blocking call. */
  isBlocking: boolean;
  openSource(): Promise<Source>;
}

function scanTimeSlice({ reader }: Source): ScanStatus {
  const deadline = performance.now() + TIME_SLICE_MS;
  let status: ScanStatus;
  do status = reader.readNextBlock();
  while (
    status === 'continue' &&
    (performance.now() < deadline || reader.scannedByteCount < FIRST_SLICE_BYTES)
  );
  return status;
}

/**
 * Indexes the versions of one document in time slices, so that key events are handled between them. The
 * first version is displayed incrementally. A later version replaces it only after all available
 * input is indexed, so an invalid version replaces nothing.
 */
export class DocumentLoader {
  /** Reads the file or computes the result again. For a pipe, reads the received bytes again. */
  reloadFile: (() => void) | undefined;
  /** Checks the file for changes without waiting for the next poll. */
  checkForChanges: (() => void) | undefined;
  /** Returns the content of a file that does not parse, if it can be shown as text. */
  readMalformedText: (() => Buffer | undefined) | undefined;
  readonly editHistory = new EditHistory();
  private readonly emitter = new EventEmitter().setMaxListeners(0);
  private generation = 0;
  private pauseCount = 0;
  private hasPublished = false;
  private notifyTimer: NodeJS.Timeout | undefined;

  constructor(
    readonly document: ViewerDocument,
    private readonly events: LoaderEvents,
  ) {}

  /** Starts loading a version, and cancels any load in progress. */
  load(prepareSource: () => Promise<PreparedSource>): void {
    const generation = ++this.generation;
    this.document.loadState = 'reading';
    this.resume();
    this.readSource(prepareSource, generation).catch(
      (error) => generation === this.generation && this.handleError(error),
    );
  }

  handleError(cause: unknown): void {
    const error = this.events.translateError(cause);
    if (!isFailure(error)) {
      this.events.onCrash(error);
      return;
    }
    this.generation++;
    const isMalformed = error.kind === 'parse' && !this.document.source;
    const malformedText = isMalformed ? this.readMalformedText?.() : undefined;
    Object.assign(this.document, { failure: error, malformedText, loadState: 'done' });
    this.notifyRead(false);
  }

  /** Resumes the indexing loop if it is waiting for input or paused. */
  resume(): void {
    this.emitter.emit('resume');
  }

  /** Closes and removes a source whose file was overwritten. */
  discardSource(): void {
    this.document.source?.close();
    this.document.source = undefined;
    this.notifyRead(true);
  }

  /** Resolves when `predicate` is truthy. It is evaluated now and after each time slice. */
  async waitUntil(predicate: () => unknown, signal?: AbortSignal): Promise<void> {
    while (!predicate()) await once(this.emitter, 'read', { signal });
  }

  /** Waits until all received input is indexed, then runs `callback` with indexing paused. */
  async runWithIndexedSource<Result>(
    signal: AbortSignal,
    callback: (source: Source) => Promise<Result>,
  ): Promise<Result> {
    await this.waitUntil(() => this.document.loadState !== 'reading', signal);
    const { source, failure } = this.document;
    if (!source) throw failure;
    this.pauseCount++;

    try {
      return await callback(
        source.withContext(new TaskContext({ signal, breathMs: TIME_SLICE_MS })),
      );
    } finally {
      this.pauseCount--;
      this.resume();
    }
  }

  onClose(cleanUp: () => void): void {
    this.emitter.once('close', cleanUp);
  }

  close(): void {
    clearTimeout(this.notifyTimer);
    this.generation++;
    this.resume();
    this.document.source?.close();
    this.editHistory.clear();
    this.emitter.emit('close');
  }

  private async readSource(
    prepareSource: () => Promise<PreparedSource>,
    generation: number,
  ): Promise<void> {
    const { document } = this;
    const { isBlocking, openSource } = await prepareSource();
    const source = await (isBlocking
      ? this.events.runBlocking(document.name, openSource)
      : openSource());
    try {
      while (generation === this.generation) {
        const status =
          this.pauseCount > 0 && document.source === source ? undefined : scanTimeSlice(source);
        if (status) await this.publishProgress(source, status, generation);
        if (status === 'done') return source.saveIndexToCache();
        await (status === 'continue' ? yieldToEventLoop() : once(this.emitter, 'resume'));
      }
    } catch (error) {
      throw source.addErrorContext(error);
    } finally {
      if (document.source === source) document.invalidateCaches();
      else source.close();
    }
  }

  private async publishProgress(
    source: Source,
    status: ScanStatus,
    generation: number,
  ): Promise<void> {
    const { document } = this;
    const previousSource = document.source;
    const shouldPublish =
      previousSource !== source && (!this.hasPublished || status !== 'continue');
    if (shouldPublish && previousSource && status === 'done') {
      const changes = await (await import('./version-changes.ts')).computeChanges(
        previousSource,
        source,
        TIME_SLICE_MS,
      );
      if (generation !== this.generation) return;
      document.changes = changes;
    } else if (shouldPublish) document.changes = new Map();
    if (shouldPublish) {
      const hasStartedGrowing =
        source.bytes.isGrowing && previousSource && !previousSource.bytes.isGrowing;
      document.firstAppendedIndex = hasStartedGrowing
        ? previousSource.reader.tree.index.topLevelCount
        : Number.POSITIVE_INFINITY;
      Object.assign(document, { source, failure: undefined, malformedText: undefined });
    }
    document.loadState = ({ continue: 'reading', needsInput: 'waiting', done: 'done' } as const)[
      status
    ];
    document.progress = source.bytes.isGrowing
      ? undefined
      : source.reader.scannedByteCount / source.input.size;
    if (shouldPublish || status === 'done') this.notifyRead(shouldPublish && this.hasPublished);
    else this.scheduleNotification();
    this.hasPublished = true;
    if (shouldPublish) previousSource?.close();
  }

  /**
   * Throttles `onRead`: updating a view requires a seek, which is too slow after every time slice.
   */
  scheduleNotification(): void {
    this.document.invalidateCaches();
    this.emitter.emit('read');
    this.notifyTimer ??= setTimeout(() => this.notifyRead(false), NOTIFY_INTERVAL_MS);
  }

  private notifyRead(isReplaced: boolean): void {
    clearTimeout(this.notifyTimer);
    this.notifyTimer = undefined;
    this.document.invalidateCaches();
    this.events.onRead(this.document, isReplaced);
    this.emitter.emit('read');
  }
}
