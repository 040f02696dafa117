import getStringWidth from 'fast-string-width';
import { getVariableName } from '../define/command-lookup.ts';
import type { Program } from '../define/definition-types.ts';
import type { ErrorObject, ProgressEvent, View, Warning } from '../define/runtime-types.ts';
import type { Host, OutputStream } from '../run/cli-host.ts';
import { shouldUseColor } from '../run/cli-host.ts';
import type { CommandRun } from '../run/command-run.ts';
import type { ErrorTrace } from '../run/describe-failure.ts';
import { createView, indentLines } from './create-view.ts';
import { escapeLine, escapeLines } from './escape-controls.ts';
import { ResultPager } from './result-pager.ts';
import type { ResultRenderer } from './write-result.ts';

/** A command that finishes within this delay shows no progress bar. */
const PROGRESS_BAR_DELAY_MS = 300;

/** Keeps a line break only before an indented line, which cannot be mistaken for a hint or a retry. */
function formatMessage(message: string): string {
  return message
    .split(/\n(?= {2})/)
    .map(escapeLine)
    .join('\n');
}

function formatError(error: ErrorObject, view: View, note: string | undefined): string {
  const { paint } = view;
  const lines = [
    ...((error.warnings ?? []) as Warning[]).map(
      ({ message }) => `warning: ${escapeLine(message)}`,
    ),
    `${paint.bold(paint.red('error:'))} ${formatMessage(error.message)}`,
  ];
  if (note) lines.push(escapeLine(note));
  if (typeof error.report === 'string') lines.push(escapeLines(error.report.trimEnd()));
  else if (error.kind === 'needs_approval') lines.push(indentLines(view.data(error.details)));
  if (typeof error.stack === 'string') lines.push(escapeLines(error.stack));
  for (let cause = error.cause as ErrorTrace | undefined; cause?.message; cause = cause.cause)
    lines.push(`caused by: ${escapeLines(cause.stack ?? cause.message)}`);
  if (typeof error.hint === 'string')
    lines.push(`${paint.cyan('hint:')} ${escapeLine(error.hint)}`);
  if (error.retry) lines.push(`${paint.cyan('try:')} ${escapeLines(error.retry)}`);
  return `${lines.join('\n')}\n`;
}

function formatProgressBar({ elapsed, operation, progress }: ProgressEvent, width: number): string {
  const filledWidth = Math.round((progress ?? 0) * 20);
  const bar = `${'█'.repeat(filledWidth)}${'░'.repeat(20 - filledWidth)} ${Math.floor((progress ?? 0) * 100)}% `;
  const line = [...`${progress === null ? '' : bar}${elapsed} ${escapeLine(operation)}`];
  // A line that wraps cannot be erased.
  line.length = Math.min(line.length, width - 1);
  while (getStringWidth(line.join('')) >= width) line.pop();
  return line.join('');
}

/** Renders progress, errors and results in person mode. */
export class TerminalPresenter {
  private readonly startTime = Date.now();
  private isBarVisible = false;

  private pager?: ResultPager;

  constructor(
    private readonly host: Host,
    private readonly program: Program,
  ) {}

  /**
   * Returns the pager for a result, if the program and the user allow one. A synchronous producer
   * that may read a pipe is not paged, because its results must appear as its input arrives.
   */
  createPager(isSync: boolean): ResultPager | undefined {
    const { stdin, stdout, env } = this.host;
    const command = env[getVariableName(this.program, 'PAGER')] ?? env.PAGER ?? 'less';
    const isEnabled =
      this.program.pager && stdout.rows && env.TERM !== 'dumb' && !/^\s*(cat)?\s*$/.test(command);
    if (isEnabled && (!isSync || stdin.isTerminal))
      this.pager = new ResultPager(stdout, command, env);
    return this.pager;
  }

  createOutputView(output: OutputStream): View {
    return createView(shouldUseColor('person', output, this.host.env), output.columns);
  }

  showProgress(event: ProgressEvent): void {
    const { stderr, env } = this.host;
    if (
      !stderr.isTerminal ||
      this.pager?.isActive ||
      env.TERM === 'dumb' ||
      Date.now() - this.startTime < PROGRESS_BAR_DELAY_MS
    )
      return;
    // Set before the write, because SIGINT can interrupt this method at any point.
    this.isBarVisible = true;
    stderr.write(`\r${formatProgressBar(event, stderr.columns || 80)}\x1b[K`);
  }

  clearProgress(): void {
    if (this.isBarVisible) this.host.stderr.write('\r\x1b[K');
    this.isBarVisible = false;
  }

  showError(error: ErrorObject): void {
    const view = this.createOutputView(this.host.stderr);
    this.host.stderr.write(formatError(error, view, this.program.presentError?.(error)));
  }

  createRenderer(run: CommandRun): ResultRenderer {
    const { command } = run.invocation;
    const view = this.createOutputView(this.host.stdout);
    return async (data) => {
      const formatted = command.present
        ? await command.present(data as never, view, run.inputs as never)
        : view.data(run.redact(data));
      return typeof formatted === 'string' && /[^\n]$/.test(formatted.slice(-1))
        ? `${formatted}\n`
        : formatted;
    };
  }
}
