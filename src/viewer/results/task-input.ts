/** Passes a document to a task process. */
import type { Writable } from 'node:stream';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { readChunks } from '../../engine/byte-source.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import type { Source } from '../../source/source.ts';
import type { DocumentLoader } from '../loading/document-loader.ts';
import { MAX_SNAPSHOT_BYTES, type ViewerDocument } from '../model/viewer-document.ts';
import type { ProgramCall, TaskInput } from '../subprocess/task-protocol.ts';
import { findParagraphStart } from '../text/paragraphs.ts';

const STREAMABLE_FORMATS = new Set(['jsonl', 'csv', 'tsv', 'text', 'logfmt']);

/** Returns the serializable options that determine how a file is read. */
export function pickReadOptions(options: SourceOptions): SourceOptions {
  const names = `array cacheFolder cwd dialect encoding header headerRow maxSize quoting separator
    sheet yamlVersion`.split(/\s+/);
  return Object.fromEntries(Object.entries(options).filter(([name]) => names.includes(name)));
}

/** Whether `call` needs only one record at a time. */
function isPerRecord({ program, slurp, nullInput }: ProgramCall): boolean {
  return !slurp && !nullInput && !/(?<![.$\w])(?:input|input_filename|location)\b/.test(program);
}

/** Describes the current version of `document` as the input of `call`, or of a diff. */
export function createTaskInput(
  document: ViewerDocument,
  call: ProgramCall | undefined,
  isLive = true,
): TaskInput {
  const { origin, loadedSource: source } = document;
  const { format, input, bytes, reader } = source;
  const skipInvalid = source.settings.invalid !== undefined && format.name === 'jsonl';
  const options = { ...pickReadOptions(document.readOptions), kind: format.name, skipInvalid };
  const isStreamed = call && isPerRecord(call) && STREAMABLE_FORMATS.has(format.name);
  // A small file is passed as bytes, because the displayed version may have been overwritten.
  if (!isStreamed && origin.kind === 'file' && (input.size > MAX_SNAPSHOT_BYTES || format.isBinary))
    return { name: origin.file, transport: 'file', initialSize: 0, options };
  const hasPartialLine = bytes.isGrowing && reader.tree.isLineDelimited && !(isStreamed && isLive);
  return {
    name: document.name,
    transport: isStreamed ? 'records' : 'bytes',
    initialSize: hasPartialLine ? findParagraphStart(bytes, input.size) : input.size,
    options: {
      ...options,
      // The bytes are decoded and, for xlsx, transcoded to JSON.
      encoding: format.name === 'xml' ? 'utf-8' : undefined,
      kind: format.name === 'xlsx' ? 'json' : format.name,
      maxSize: undefined,
    },
  };
}

export interface InputRange {
  start: number;
  /** If infinite, the range includes the bytes that are appended later. */
  end: number;
}

/** Writes `range` of `source` to `stdin`. Stops if `source` is no longer the loader's version. */
export async function writeSourceBytes(
  loader: DocumentLoader,
  source: Source,
  { start, end }: InputRange,
  stdin: Writable,
  signal: AbortSignal,
): Promise<void> {
  const isCurrent = (): boolean => loader.document.source === source && !signal.aborted;
  let offset = start;
  while (isCurrent() && offset < end) {
    const endOffset = Math.min(end, source.input.size);
    if (offset >= endOffset && !source.bytes.isGrowing) return;
    for (const chunk of readChunks(source.bytes, offset, endOffset)) {
      await new Promise((resolve) => stdin.write(chunk, resolve));
      await yieldToEventLoop();
      if (!isCurrent()) return;
    }
    offset = endOffset;
    const canContinue = (): boolean =>
      offset >= end || source.input.size > offset || !source.bytes.isGrowing || !isCurrent();
    await loader.waitUntil(canContinue, signal);
  }
}
