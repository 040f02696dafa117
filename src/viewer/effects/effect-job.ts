import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { type Context, Failure } from 'bifocal/kit';
import type { DocumentLoader } from '../loading/document-loader.ts';
import { TIME_SLICE_MS } from '../loading/document-loader.ts';
import type { ViewerDocument } from '../model/viewer-document.ts';
import type { Action, Pane } from '../model/viewer-state.ts';
import type { ResultManager } from '../results/result-manager.ts';

/** The external services that effects use, other than the file system. */
export interface EffectHost {
  copyText(text: string): void;
  printText(text: string): Promise<void>;
  /** Runs the user's editor in the terminal, and resolves when it exits. */
  openEditor(file: string, line: number, col: number): Promise<void>;
  suspend(): Promise<unknown>;
  formatCommand: Context['spell'];
  onExit: Context['onExit'];
  /** Translates a `Fault` to the `Failure` that the command line would report. */
  translateError(error: unknown): unknown;
}

/** The parts of the session that a job uses. */
export interface JobServices {
  host: EffectHost;
  results: ResultManager;
  getLoader(document: ViewerDocument): DocumentLoader;
  dispatch(action: Action): void;
}

/** Creates an error that ends a job. The session shows `message` in the footer. */
export function createUsageError(message: string): Failure {
  return new Failure({ kind: 'usage', message });
}

/**
 * The context of one effect on a pane, which runs in the background until it finishes or is
 * aborted.
 */
export class EffectJob {
  readonly loader: DocumentLoader;
  readonly host: EffectHost;
  private lastYieldTime = performance.now();

  constructor(
    readonly pane: Pane,
    readonly services: JobServices,
    readonly signal: AbortSignal,
  ) {
    this.loader = services.getLoader(pane.document);
    this.host = services.host;
  }

  /** Throws if `signal` is aborted, so that a cancelled job cannot change the state. */
  dispatch(action: Action): void {
    this.signal.throwIfAborted();
    this.services.dispatch(action);
  }

  showNotice(text: string, isError = false): void {
    this.dispatch({ type: 'showNotice', text, isError });
  }

  /** Shows a task label if the document is still being indexed. */
  showIndexingStatus(): void {
    if (this.pane.document.loadState !== 'reading') return;
    this.dispatch({ type: 'setTask', task: { label: 'Waiting for indexing' } });
  }

  /**
   * If `TIME_SLICE_MS` has elapsed, reports `label` and `progress`, then yields to the event loop.
   */
  async yieldIfDue(label: string, progress?: number): Promise<void> {
    if (performance.now() - this.lastYieldTime < TIME_SLICE_MS) return;
    this.dispatch({ type: 'setTask', task: { label, progress } });
    await yieldToEventLoop(undefined, { signal: this.signal });
    this.lastYieldTime = performance.now();
  }
}
