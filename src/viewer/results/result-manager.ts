/** Starts and stops the tasks of the result views in a state. */
import type { DocumentLoader } from '../loading/document-loader.ts';
import type { ViewerDocument } from '../model/viewer-document.ts';
import type { ViewerState } from '../model/viewer-state.ts';
import { TaskLauncher } from '../subprocess/task-launcher.ts';
import { ResultRunner, type ResultVisibility } from './result-runner.ts';

/** A preview starts when no key has been typed for this long. */
const PREVIEW_DELAY_MS = 50;

export class ResultManager {
  readonly launcher: TaskLauncher;
  private readonly runners = new Map<ViewerDocument, ResultRunner>();
  private pendingPreview: { document: ViewerDocument; timer: NodeJS.Timeout } | undefined;

  constructor(
    private readonly state: ViewerState,
    taskScriptPath: string,
    private readonly getLoader: (document: ViewerDocument) => DocumentLoader,
  ) {
    this.launcher = new TaskLauncher(taskScriptPath);
  }

  getRunner(document: ViewerDocument): ResultRunner | undefined {
    return this.runners.get(document);
  }

  /** Starts a task for each result in `documents` that has none. Closing its loader stops it. */
  startTasks(documents: Iterable<ViewerDocument>): void {
    const { prompt } = this.state;
    const preview = prompt?.preview?.document;
    const outdatedPreview = prompt?.displayedPreview?.document;
    if (outdatedPreview && outdatedPreview !== preview) this.runners.get(outdatedPreview)?.stop();
    if (this.pendingPreview?.document !== preview) this.cancelPreview();
    for (const document of documents) {
      if (document !== preview) this.startTask(document);
      else if (!this.runners.has(document)) {
        this.pendingPreview ??= {
          document,
          timer: setTimeout(() => this.startTask(document), PREVIEW_DELAY_MS),
        };
      }
    }
    if (prompt?.kind === 'filter') this.prepareProcess();
    else setImmediate(() => this.state.prompt || this.launcher.closeIdleProcess());
  }

  close(): void {
    this.cancelPreview();
    this.launcher.closeIdleProcess();
  }

  /** Spawning blocks for some milliseconds, so it follows the frame of the current key. */
  private prepareProcess(): void {
    setImmediate(() => this.state.prompt?.kind === 'filter' && this.launcher.prepareProcess());
  }

  private getVisibility(document: ViewerDocument): ResultVisibility {
    const { prompt, tabs } = this.state;
    if (prompt?.preview?.document === document) return 'preview';
    return tabs.flat().some((view) => view.kind === 'pane' && view.document === document)
      ? 'open'
      : 'closed';
  }

  private cancelPreview(): void {
    clearTimeout(this.pendingPreview?.timer);
    this.pendingPreview = undefined;
  }

  private startTask(document: ViewerDocument): void {
    const { origin } = document;
    if (origin.kind !== 'result' || this.runners.has(document)) return;
    const loader = this.getLoader(document);
    const getVisibility = (): ResultVisibility => this.getVisibility(document);
    const inputLoader = this.getLoader(origin.document);
    const runner = new ResultRunner(
      origin.request,
      loader,
      inputLoader,
      this.launcher,
      getVisibility,
    );
    this.runners.set(document, runner);
    loader.onClose(() => this.runners.delete(document));
    runner.start();
  }
}
