import type { Route } from '../argv/parse-arguments.ts';
import type { GlobalOptionValues } from '../define/built-in-options.ts';
import type { Program } from '../define/definition-types.ts';
import { isTextResult } from '../define/handler-result.ts';
import type { Mode, ProgressEvent, View } from '../define/runtime-types.ts';
import type { Host, OutputStream } from '../run/cli-host.ts';
import { detectMode, shouldUseColor } from '../run/cli-host.ts';
import type { CommandRun } from '../run/command-run.ts';
import type { ErrorDocument, Outcome } from '../run/invocation.ts';
import type { EventStream } from './event-stream.ts';
import { formatJsonDocument } from './format-json.ts';
import type { TerminalPresenter } from './terminal-presenter.ts';
import {
  createJsonRenderer,
  createRunWriter,
  createSyncWriter,
  isBrokenPipe,
  writeResult,
} from './write-result.ts';

/**
 * Writes all command-line output. `finish` is synchronous, so `configure` preloads the modules that
 * it needs.
 */
export class CliOutput {
  mode: Mode = 'program';
  modeReason = '';
  private globals: GlobalOptionValues = {};
  private presenter?: TerminalPresenter;
  private escapeModule?: typeof import('./escape-controls.ts');
  private eventStream?: EventStream;
  private run?: CommandRun;
  private hasWrittenResult = false;

  constructor(
    private readonly program: Program,
    private readonly host: Host,
  ) {}

  async configure(globals: GlobalOptionValues): Promise<void> {
    const { host } = this;
    Object.assign(this, await detectMode(this.program, globals, host));
    this.globals = globals;
    const isPersonMode = this.mode === 'person';
    this.presenter = isPersonMode
      ? new (await import('./terminal-presenter.ts')).TerminalPresenter(host, this.program)
      : undefined;
    if (host.stdout.isTerminal || host.stderr.isTerminal)
      this.escapeModule = await import('./escape-controls.ts');
    this.eventStream =
      this.program.convention.eventStream && !isPersonMode
        ? new (await import('./event-stream.ts')).EventStream((event) => this.printEvent(event))
        : undefined;
  }

  /** Captures what the handler of `run` prints. A `terminal` command without secrets owns its streams. */
  attach(run: CommandRun): void {
    this.run = run;
    const { command } = run.invocation;
    if (command.terminal && !Object.values(command.options ?? {}).some(({ secret }) => secret))
      return;
    const writeStdout = (chunk: string | Uint8Array): void => {
      this.clearProgress();
      this.writeText(this.host.stdout, run.redactChunk('stdout', chunk));
    };
    this.host.captureOutput?.((chunk) => run.writeLog(chunk), this.presenter && writeStdout);
  }

  printVersion(): void {
    const { name, version } = this.program;
    this.printAndExit(
      this.isJsonRequested ? this.formatJson({ name, version }) : `${name} ${version}\n`,
    );
  }

  async printHelp(route: Route): Promise<void> {
    const { getHelpData, formatHelp, createView } = await import('./format-help.ts');
    const { stdout, env } = this.host;
    const view = createView(shouldUseColor(this.mode, stdout, env), stdout.columns);
    const text = this.isJsonRequested
      ? this.formatJson(getHelpData(this.program, route))
      : formatHelp(this.program, route, view);
    const pager = this.presenter?.createPager(false);
    await pager?.showText(text);
    this.printAndExit(pager ? '' : text);
  }

  printProgress(event: ProgressEvent): void {
    if (this.presenter) this.presenter.showProgress(event);
    else if (this.globals.progress ?? this.program.convention.progress === 'always') {
      if (this.eventStream && this.run) this.eventStream.writeProgress(event, this.run);
      else this.printEvent(event);
    }
  }

  printLog(chunk: string | Uint8Array): void {
    this.clearProgress();
    if (this.eventStream && this.run) this.eventStream.writeLog(chunk, this.run);
    else this.writeText(this.host.stderr, chunk);
  }

  clearProgress(): void {
    this.presenter?.clearProgress();
  }

  async printResult(result: unknown, run: CommandRun): Promise<void> {
    const { stdout } = this.host;
    const isEscaped = isTextResult(result) ? result.styled : this.presenter !== undefined;
    const isSync = isTextResult(result) && typeof result.chunks === 'function';
    const pager = this.presenter?.createPager(isSync);
    const write = (isSync ? createSyncWriter : createRunWriter)(run, (chunk) => {
      this.clearProgress();
      this.hasWrittenResult = true;
      if (pager) return pager.write(chunk, isSync);
      return stdout.writeAsync && !isSync ? stdout.writeAsync(chunk) : stdout.write(chunk);
    });
    const writeEscaped =
      stdout.isTerminal && !isEscaped ? this.escapeModule?.createEscapingWriter(write) : undefined;
    try {
      await writeResult(
        result,
        run,
        writeEscaped ?? write,
        this.presenter?.createRenderer(run) ?? createJsonRenderer(run),
        {
          write: writeEscaped ?? write,
          writeStderr: (text) => run.writeLog(this.escapeForTerminal(this.host.stderr, text)),
        },
        this.presenter !== undefined,
      );
      await writeEscaped?.();
    } finally {
      if (pager?.isActive) {
        run.deadline.pause();
        await pager.close();
      }
    }
  }

  printDocument(document: object | null, run: CommandRun, present?: (view: View) => string): void {
    const { stdout } = this.host;
    const view = this.presenter?.createOutputView(stdout);
    this.clearProgress();
    run.deadline.pause();
    if (view) this.writeText(stdout, `${(present?.(view) ?? view.data(document)).trimEnd()}\n`);
    else this.writeEscapedText(stdout, this.formatJson(document));
  }

  finish(outcome: Outcome): void {
    const { status, failure, warnings = [], operation } = outcome;
    try {
      if (this.run?.redactor) this.writeText(this.host.stdout, this.run.redactChunk('stdout'));
      if (this.run) this.eventStream?.writeLog(undefined, this.run);
      this.clearProgress();
      for (const warning of warnings) {
        const text = this.presenter
          ? `warning: ${warning.message}\n`
          : formatJsonDocument({ warning }, true);
        this.writeEscapedText(this.host.stderr, text);
      }
      if (operation && !this.presenter)
        this.writeEscapedText(this.host.stdout, this.formatJson(operation));
      else if (failure) this.printError(failure);
    } catch {
      // If the error cannot be written, only the exit status reports it.
    }
    this.host.exit(status, outcome);
  }

  private printError(failure: ErrorDocument): void {
    if (this.presenter) this.presenter.showError(failure.error);
    else {
      const output = this.host[this.program.convention.errors];
      // After partial output, such as the first items of a stream, the error is printed as one
      // line.
      this.writeEscapedText(
        output,
        formatJsonDocument(failure, this.globals.compact || this.hasWrittenResult),
      );
    }
  }

  private get isJsonRequested(): boolean {
    return Boolean(this.globals.json || this.globals.machine);
  }

  private formatJson(value: unknown): string {
    return formatJsonDocument(value, this.globals.compact);
  }

  private printAndExit(text: string): void {
    this.writeText(this.host.stdout, text);
    this.host.exit(0);
  }

  private printEvent(event: object): void {
    this.writeEscapedText(this.host.stderr, formatJsonDocument(event, true));
  }

  private escapeForTerminal(output: OutputStream, text: string): string {
    return output.isTerminal && this.escapeModule ? this.escapeModule.escapeLines(text) : text;
  }

  private writeEscapedText(output: OutputStream, text: string): void {
    this.writeText(output, this.escapeForTerminal(output, text));
  }

  private writeText(output: OutputStream, text: string | Uint8Array): void {
    try {
      output.write(text);
    } catch (error) {
      if (!isBrokenPipe(error)) throw error;
    }
  }
}
