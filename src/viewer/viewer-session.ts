/** Dispatches actions, runs the effects that they request, and owns the document loaders. */

import { relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isFailure, resolvePath } from 'bifocal/kit';
import type { StreamInput } from '../io/input.ts';
import type { SourceOptions } from '../source/read-options.ts';
import { type EffectHost, EffectJob } from './effects/effect-job.ts';
import { getFileType, listDirectory } from './effects/list-directory.ts';
import { runWithTimeout } from './effects/regex-timeout.ts';
import { DocumentLoader, type LoaderEvents } from './loading/document-loader.ts';
import { watchFile } from './loading/watch-file.ts';
import type { NumberList } from './model/number-list.ts';
import { type DocumentOrigin, ViewerDocument } from './model/viewer-document.ts';
import type { Action, Effect } from './model/viewer-state.ts';
import {
  createPane,
  getCurrentView,
  type MatchList,
  type Pane,
  type View,
  type ViewerState,
} from './model/viewer-state.ts';
import { renderState } from './render/render-state.ts';
import { ResultManager } from './results/result-manager.ts';
import type { Frame } from './text/styled-line.ts';
import { listRetainedViews } from './update/result-views.ts';
import { updateState } from './update/update-state.ts';

export interface ViewerHost extends EffectHost, Pick<LoaderEvents, 'runBlocking'> {
  openOptions: SourceOptions & { cwd: string };
  /** Requests a new frame, which may be delayed unless `isUrgent`. */
  requestFrame(isUrgent: boolean): void;
  /** The script of the process that computes a result. */
  taskScriptPath: string;
  redrawScreen(): void;
  /** Stops the viewer. A defined `error` means that it failed. */
  exit(error?: unknown): void;
}

type PaneEffect = Extract<Effect, { pane: Pane }>;

/** How long `lastEffect` waits for the first rows of a result. */
const FIRST_RESULT_TIMEOUT_MS = 1000;
const FIRST_RESULT_POLL_INTERVAL_MS = 10;

export class Session {
  private readonly results: ResultManager;
  /** The background search of each match list, by the list of offsets that it extends. */
  private readonly listSearches = new Map<NumberList, AbortController>();
  private readonly trackedResults = new WeakSet<Pane>();
  private isClosed = false;
  private readonly loaders = new Map<ViewerDocument, DocumentLoader>();
  private runningJob: { pane: Pane; controller: AbortController } | undefined;
  /** Settles when the most recently started effect has finished. */
  lastEffect: Promise<void> = Promise.resolve();

  constructor(
    readonly state: ViewerState,
    private readonly host: ViewerHost,
  ) {
    this.results = new ResultManager(state, host.taskScriptPath, (document) =>
      this.getOrCreateLoader(document),
    );
  }

  /** Creates the view of a file, pipe or directory. A document starts loading immediately. */
  async openView(input: string | StreamInput): Promise<View> {
    const { openOptions } = this.host;
    const name = typeof input === 'string' ? input : input.name;
    const path = resolvePath(openOptions.cwd, name);
    const kind = typeof input === 'string' ? getFileType(path) : 'pipe';
    if (kind === 'directory') return listDirectory(path);
    const origin: DocumentOrigin = kind === 'pipe' ? { kind } : { kind: 'file', file: name };
    const loader = this.getOrCreateLoader(
      new ViewerDocument(name === '-' ? 'stdin' : name, origin),
    );
    loader.document.readOptions = { ...openOptions };
    if (kind === 'pipe') {
      const { followPipe, readNamedPipe } = await import('./loading/follow-pipe.ts');
      followPipe(loader, typeof input === 'string' ? { name, chunks: readNamedPipe(path) } : input);
    } else watchFile(loader, name);
    return createPane(loader.document);
  }

  /** Resolves when `document` has a source or a load error. */
  waitUntilDisplayable(document: ViewerDocument): Promise<void> {
    return this.getOrCreateLoader(document).waitUntil(() => document.source || document.failure);
  }

  dispatch(action: Action): void {
    if (this.isClosed) return;
    const effect = this.runWithRecovery(() => updateState(this.state, action));
    this.synchronizeResults();
    if (action.type === 'key' && !effect) this.trackNewResult();
    this.host.requestFrame(action.type !== 'setTask');
    if (effect) this.runEffect(effect);
  }

  renderFrame(): Frame {
    return this.runWithRecovery(() => renderState(this.state)) ?? renderState(this.state);
  }

  runEffect(effect: Effect): void {
    if (effect.type === 'quit') this.host.exit();
    else if (effect.type === 'redraw') this.host.redrawScreen();
    else if (effect.type === 'suspend') this.trackEffect(this.host.suspend());
    else if (effect.type === 'open')
      this.trackEffect(this.openPath(effect.path, effect.initialEntry));
    else if (effect.type === 'stopResult') this.results.getRunner(effect.document)?.stop();
    else if ('pane' in effect) this.startJob(effect);
    else {
      this.cancelJob();
      this.closeUnusedLoaders();
    }
  }

  close(): void {
    this.isClosed = true;
    this.results.close();
    this.synchronizeListSearches([]);
    this.runningJob?.controller.abort();
    for (const loader of this.loaders.values()) loader.close();
    this.loaders.clear();
  }

  /** Starts the background work of each result and match list, and ends that of the closed ones. */
  private synchronizeResults(): void {
    const views = listRetainedViews(this.state);
    const documents = new Set(
      views.flatMap((view) => (view.kind === 'pane' ? [view.document] : [])),
    );
    for (const [document, loader] of this.loaders) {
      if (!document.request || documents.has(document)) continue;
      if (this.runningJob?.pane.document === document) this.runningJob.controller.abort();
      this.loaders.delete(document);
      loader.close();
    }
    this.results.startTasks(documents);
    this.synchronizeListSearches(views.filter((view) => view.kind === 'matches'));
  }

  private synchronizeListSearches(lists: readonly MatchList[]): void {
    for (const [offsets, controller] of this.listSearches) {
      if (lists.some((list) => list.offsets === offsets)) continue;
      controller.abort();
      offsets.close();
      this.listSearches.delete(offsets);
    }
    for (const list of lists) {
      if (this.listSearches.has(list.offsets)) continue;
      const controller = new AbortController();
      const { signal } = controller;
      this.listSearches.set(list.offsets, controller);
      // The status bar shows the progress, in place of a task.
      const job = this.createJob(list.pane, signal, () => this.host.requestFrame(false));
      import('./effects/list-matches.ts')
        .then(({ followMatches }) => followMatches(job, list))
        .catch((error) => signal.aborted || this.recoverFromError(error))
        .catch(this.host.exit);
    }
  }

  /** Makes typed-ahead keys wait for a result that the last key opened. */
  private trackNewResult(): void {
    const view = getCurrentView(this.state);
    if (view.kind !== 'pane' || !view.document.request || this.trackedResults.has(view)) return;
    this.trackedResults.add(view);
    const { document } = view;
    const deadline = performance.now() + FIRST_RESULT_TIMEOUT_MS;
    const waitForRows = async (): Promise<void> => {
      while (!document.source && document.isComputing && performance.now() < deadline)
        await sleep(FIRST_RESULT_POLL_INTERVAL_MS);
    };
    this.trackEffect(waitForRows());
  }

  private createJob(
    pane: Pane,
    signal: AbortSignal,
    dispatch: (action: Action) => void,
  ): EffectJob {
    const { host, results } = this;
    const getLoader = (document: ViewerDocument): DocumentLoader =>
      this.getOrCreateLoader(document);
    return new EffectJob(pane, { host, results, getLoader, dispatch }, signal);
  }

  private getOrCreateLoader(document: ViewerDocument): DocumentLoader {
    const onRead = (_: ViewerDocument, isReplaced: boolean): void => {
      if (isReplaced && this.runningJob?.pane.document === document) this.cancelJob();
      this.dispatch({ type: 'documentRead', document, isReplaced });
    };
    const { exit: onCrash, runBlocking, translateError } = this.host;
    const loader =
      this.loaders.get(document) ??
      new DocumentLoader(document, { onRead, onCrash, runBlocking, translateError });
    this.loaders.set(document, loader);
    return loader;
  }

  private closeUnusedLoaders(): void {
    const openDocuments = listRetainedViews(this.state).map(
      (view) => view.kind === 'pane' && view.document,
    );
    for (const [document, loader] of this.loaders) {
      if (openDocuments.includes(document)) continue;
      loader.close();
      this.loaders.delete(document);
    }
  }

  /** Returns the result of `callback`, or undefined if it threw an error that was handled. */
  private runWithRecovery<Result>(callback: () => Result): Result | undefined {
    const { search, prompt } = this.state;
    try {
      return search?.isHighlighted || prompt?.kind.startsWith('search')
        ? runWithTimeout(callback)
        : callback();
    } catch (error) {
      this.recoverFromError(error);
      return undefined;
    }
  }

  /**
   * Reloads every overwritten file, since reading one can cause any error. If there is none, shows
   * a `Failure` as a notice and rethrows any other error.
   */
  private recoverFromError(cause: unknown): void {
    const error = this.host.translateError(cause);
    const loaders = [...this.loaders.values()];
    for (const { document } of loaders) document.invalidateCaches();
    const staleLoaders = loaders.filter(({ document }) => document.isOverwritten);
    for (const loader of staleLoaders) {
      loader.discardSource();
      loader.reloadFile?.();
    }
    if (staleLoaders.length > 0) return;
    if (!isFailure(error)) throw error;
    if (error.code === 'slow_pattern') updateState(this.state, { type: 'clearSearch' });
    const view = getCurrentView(this.state);
    const filePrefix = view.kind === 'pane' ? `${view.document.source?.file}: ` : '';
    const message = error.message.startsWith(filePrefix)
      ? error.message.slice(filePrefix.length)
      : error.message;
    const text = [message, error.facts.hint].filter(Boolean).join(' ');
    this.dispatch({ type: 'showNotice', text, isError: true });
  }

  private trackEffect(promise: Promise<unknown>, signal?: AbortSignal): void {
    const recovered = promise.catch((error) => signal?.aborted || this.recoverFromError(error));
    this.lastEffect = recovered.then(() => {}, this.host.exit);
  }

  private cancelJob(): void {
    this.runningJob?.controller.abort();
    this.runningJob = undefined;
    if (this.state.task) this.dispatch({ type: 'setTask', task: undefined });
  }

  private startJob(effect: PaneEffect): void {
    this.cancelJob();
    const { pane } = effect;
    const runningJob = { pane, controller: new AbortController() };
    const { signal } = runningJob.controller;
    const job = this.createJob(pane, signal, (action) => this.dispatch(action));
    this.runningJob = runningJob;
    const promise = import('./effects/run-effect.ts').then(({ runPaneEffect }) =>
      runPaneEffect(job, effect),
    );
    const finishJob = (): void => {
      if (this.runningJob !== runningJob) return;
      this.runningJob = undefined;
      this.dispatch({ type: 'setTask', task: undefined });
      this.host.requestFrame(true);
    };
    this.trackEffect(promise.finally(finishJob), signal);
  }

  private async openPath(requestedPath: string, initialEntry: string | undefined): Promise<void> {
    const { cwd } = this.host.openOptions;
    const path = resolvePath(cwd, requestedPath);
    if (getFileType(path) === 'directory') {
      const placement = getCurrentView(this.state).kind === 'directory' ? 'replace' : 'tab';
      return this.dispatch({
        type: 'showView',
        view: listDirectory(path, initialEntry),
        placement,
      });
    }
    const relativePath = relative(cwd, path);
    const view = await this.openView(
      relativePath.startsWith('..') ? path : relativePath.replace(/^-$/, './-'),
    );
    this.dispatch({ type: 'showView', view, placement: 'tab' });
    if (view.kind === 'pane') await this.waitUntilDisplayable(view.document);
  }
}
