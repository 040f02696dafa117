import { type MessageTemplate, type OptionFormatter, renderMessage } from './errors.ts';

/** The default for `breathMs`. */
const DEFAULT_YIELD_INTERVAL_MS = 200;

/** A loss or omission that the caller asked for. Its other fields depend on `code`. */
export interface TaskWarning {
  code: string;
  message: string;
  [field: string]: unknown;
}

export interface TaskOptions {
  /** Called once for each warning, such as the lines that `skipInvalid` skipped. */
  onWarning?(warning: TaskWarning): void;
  /** @internal */
  formatOption?: OptionFormatter;
  /**
   * Called before a long operation that neither yields nor reports progress.
   * @internal
   */
  onBlockingWork?(): void;
  /** Called periodically during long operations. `total` is undefined if it is unknown. */
  progress?(operation: string, done: number, total?: number): void;
  /** The interval at which long operations yield to the event loop, in milliseconds. */
  breathMs?: number;
  /** Cancels a long operation when it next yields. */
  readonly signal?: AbortSignal;
}

/** The progress reporting and cancellation of one call. */
export class TaskContext {
  private lastYieldMs = Date.now();

  constructor(private readonly options: TaskOptions = {}) {}

  /** Read on demand, because the kit installs its signal handlers on first access. */
  get signal(): AbortSignal | undefined {
    return this.options.signal;
  }

  warn(code: string, template: MessageTemplate, fields: Record<string, unknown> = {}): void {
    const { onWarning, formatOption } = this.options;
    onWarning?.({ code, message: renderMessage(template, formatOption), ...fields });
  }

  reportProgress(operation: string, done: number, total?: number): void {
    this.options.progress?.(operation, done, total);
  }

  /**
   * Reports progress. If the yield interval has elapsed, yields to the event loop, then throws if
   * `signal` is aborted.
   */
  async yieldIfDue(operation: string, done: number, total?: number): Promise<void> {
    this.reportProgress(operation, done, total);
    const intervalMs = this.options.breathMs ?? DEFAULT_YIELD_INTERVAL_MS;
    if (Date.now() - this.lastYieldMs < intervalMs) return;
    await new Promise((resolve) => setImmediate(resolve));
    this.lastYieldMs = Date.now();
    this.signal?.throwIfAborted();
  }
}
