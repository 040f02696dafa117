/** Copies or prints the focused node's value, key, path or `get` command. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import {
  ensureLeadingDot,
  escapeInvisible,
  formatPath,
  formatStep,
  type Path,
} from '../../engine/cursor/path.ts';

import { STRING } from '../../engine/kernels/tape.ts';
import { stringifyNode } from '../../engine/printer/printer.ts';
import { formatCount } from '../../format-count.ts';
import { findFormatByFileName } from '../../formats/registry.ts';
import type { Source } from '../../source/source.ts';
import type { DocumentOrigin, ViewerDocument } from '../model/viewer-document.ts';
import type { CopyFormat } from '../model/viewer-state.ts';

import { escapeControls } from '../text/display-width.ts';
import { createUsageError, type EffectHost, type EffectJob } from './effect-job.ts';

const MAX_NOTICE_LENGTH = 200;
const MAX_COPIED_VALUE_BYTES = 8 * 1024 * 1024;

/**
 * Returns the `--kind` that the command needs, if any. JSON is detected from the content, and an
 * explicit `--kind json` would enable strict parsing.
 */
function getExplicitKind({ file, format }: Source): string | undefined {
  return (findFormatByFileName(file)?.name ?? 'json') === format.name ? undefined : format.name;
}

type CommandInputs = NonNullable<Parameters<EffectHost['formatCommand']>[0]['with']>;

/**
 * Formats the command line that runs `command` on `document`. A document that is not a file is read
 * from a pipe, after the command that prints it.
 */
function formatPipeline(
  host: EffectHost,
  document: ViewerDocument,
  command: string,
  createInputs: (file: string | undefined) => CommandInputs,
): string {
  const { origin, source, selectedDialect } = document;
  const isDerived = 'document' in origin;
  const inputs = {
    ...selectedDialect,
    kind: isDerived || !source ? undefined : getExplicitKind(source),
    skipInvalid: source?.reader.tree.index.invalidLines.length ? true : undefined,
    interactive: undefined,
    ...(isDerived && { encoding: undefined }),
    ...createInputs(origin.kind === 'file' ? origin.file : undefined),
  };
  const { line } = host.formatCommand({ command, with: inputs });
  if (origin.kind === 'result') return `${formatResultCommand(host, origin)} | ${line}`;
  return isDerived
    ? `${formatGetCommand(host, origin.document, origin.path, true)} | ${line}`
    : line;
}

function formatGetCommand(
  host: EffectHost,
  document: ViewerDocument,
  path: Path,
  isRaw = false,
): string {
  return formatPipeline(host, document, 'get', (file) => ({
    file,
    path: formatPath(document.toCommandLinePath(path)),
    raw: isRaw || undefined,
    at: undefined,
  }));
}

function formatResultCommand(
  host: EffectHost,
  { document, request }: Extract<DocumentOrigin, { kind: 'result' }>,
): string {
  if (request.type !== 'diff')
    return formatPipeline(host, document, 'query', (file) => ({
      ...request.call,
      files: file === undefined ? undefined : [file],
    }));
  const { before, after } = request;
  const inputs = { after, path: undefined, kind: undefined };
  if (before !== undefined)
    return host.formatCommand({ command: 'diff', with: { ...inputs, before } }).line;
  return formatPipeline(host, document, 'diff', (file = '-') => ({ ...inputs, before: file }));
}

function formatValue(document: ViewerDocument, cursor: Cursor, copyFormat: CopyFormat): string {
  if (cursor.end - cursor.start > MAX_COPIED_VALUE_BYTES) {
    throw createUsageError(
      `The value exceeds ${MAX_COPIED_VALUE_BYTES} bytes. Press Y to copy a command that prints it.`,
    );
  }
  const invalidLineText = document.getInvalidLineText(cursor);
  if (invalidLineText !== undefined) return invalidLineText;
  if (copyFormat !== 'string') return stringifyNode(cursor, copyFormat === 'pretty' ? 2 : 0);
  if (cursor.type !== STRING)
    throw createUsageError(`Expected a string, but the focused node has type ${cursor.kind}.`);
  return cursor.getString();
}

function formatFocusedNode(
  { pane: { document, focus }, host }: EffectJob,
  copyFormat: CopyFormat,
): string {
  if (copyFormat === 'command' && document.origin.kind === 'result')
    return formatResultCommand(host, document.origin);
  if (!document.source) throw createUsageError('The document is not loaded.');
  const { cursor } = document;
  const { path } = focus;
  cursor.seek(focus.indexPath);
  switch (copyFormat) {
    case 'key':
      if (!cursor.hasKey) throw createUsageError('The focused node has no key.');
      return cursor.getKey();
    case 'path':
      return formatPath(path);
    case 'brackets':
      return path.map((step) => `[${escapeInvisible(JSON.stringify(step))}]`).join('');
    case 'query':
      return ensureLeadingDot(
        path.map((step) => (typeof step === 'number' ? '[]' : formatStep(step))).join(''),
      );
    case 'command':
      if (document.getInvalidLineText(cursor) !== undefined)
        throw createUsageError('Cannot create a command for an invalid line.');
      return formatGetCommand(host, document, path);
    default:
      return formatValue(document, cursor, copyFormat);
  }
}

function truncateNotice(text: string): string {
  return text.length > MAX_NOTICE_LENGTH ? `${text.slice(0, MAX_NOTICE_LENGTH)}...` : text;
}

export function copyNode(job: EffectJob, copyFormat: CopyFormat): void {
  const text = formatFocusedNode(job, copyFormat);
  const lineCount = text.split('\n').length;
  job.host.copyText(text);
  job.showNotice(`Copied ${lineCount > 1 ? formatCount(lineCount, 'line') : truncateNotice(text)}`);
}

export function printNode(job: EffectJob, copyFormat: CopyFormat): Promise<void> {
  return job.host.printText(
    formatFocusedNode(job, copyFormat)
      .replaceAll('\r\n', '\n')
      .replace(/[^\n\t]+/g, escapeControls),
  );
}
