/** Prints matches, or the children of a container, in parallel with one task per byte range. */

import type { FieldPath } from '../../engine/batch/field-paths.ts';
import { type RecordTemplate, TemplatePrinter } from '../../engine/batch/template-printer.ts';
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { COMMA, LF } from '../../engine/kernels/ascii.ts';
import { OBJECT } from '../../engine/kernels/tape.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { Printer, type PrintOptions } from '../../engine/printer/printer.ts';
import { IDENTITY } from '../../language/planner/stages.ts';
import type { SelectorMatcher } from '../../language/selector/selector-matcher.ts';
import { appendStage, type SelectorPlan } from '../../language/selector/selector-stages.ts';
import { releaseBuffer, SharedBufferPool } from '../../parallel/buffer-pool.ts';
import type { Source } from '../../source/source.ts';
import { isSmallNode, MIN_BYTES_FOR_PARALLEL_PRINT, printValue } from '../print-value.ts';
import {
  createMatcher,
  defineMatchJob,
  partitionByCheckpoints,
  runMatchJob,
} from './match-jobs.ts';
import { layOutProjection, toTemplateParts } from './projection-layout.ts';
import { ProjectionPrinter } from './projection-printer.ts';

const PRINT_RANGE_BYTES = 2 * 1024 * 1024;
/** A task with more output than this is repeated on the main thread, which streams it. */
const MAX_TASK_OUTPUT_BYTES = 16 * 1024 * 1024;
/** Containers deeper than this are not partitioned, which bounds the recursion. */
const MAX_PARTITION_DEPTH = 8;

export interface MatchPrintOptions extends PrintOptions {
  /** `items` and `members` print a comma before each match. `lines` prints a newline after each. */
  style: 'lines' | 'items' | 'members';
  raw: boolean;
  level: number;
}

/** Output bytes, or the index path of a large container that is partitioned recursively. */
type OutputChunk = Uint8Array | number[];

/**
 * Returns true if the node prints faster in parallel. Compact text is only copied, so it does not.
 */
function shouldPartition(cursor: Cursor, { indent, level }: MatchPrintOptions): boolean {
  if (!cursor.isLarge || !cursor.isContainer || level > MAX_PARTITION_DEPTH) return false;
  const isCopied = indent === 0 && cursor.nonCompactByteCount === 0 && cursor.extent !== 0;
  return !isCopied && cursor.end - cursor.start > MIN_BYTES_FOR_PARALLEL_PRINT;
}

function printMatchPrefix(
  printer: Printer,
  cursor: Cursor,
  { style, indent, level }: MatchPrintOptions,
): void {
  if (style === 'lines') return;
  if (style === 'members') printer.printNodePrefix(cursor, level, false);
  else {
    printer.output.writeByte(COMMA);
    if (indent > 0) printer.output.writeNewline(level * indent);
  }
}

/** Returns the output for the match at `path` in a record, if it is only copied fields and text. */
function createMatchTemplate(
  { projection }: SelectorPlan,
  path: FieldPath,
  options: MatchPrintOptions,
): RecordTemplate | undefined {
  const { style, raw, level, indent, palette } = options;
  if (style === 'members' || palette) return undefined;
  const itemPrefix = indent > 0 ? `,\n${' '.repeat(level * indent)}` : ',';
  const layout = layOutProjection(projection ?? IDENTITY, options, level);
  const parts = toTemplateParts(layout, style === 'lines' ? ['', '\n'] : [itemPrefix, ''], path);
  return parts && { ...parts, indent, isRaw: raw && !projection, normalizesEscapes: false };
}

/**
 * Returns a generator function for the output of the matcher's current byte range. Each chunk is
 * valid until the next iteration.
 */
function createRangePrinter(
  matcher: SelectorMatcher,
  options: MatchPrintOptions,
): () => Generator<OutputChunk> {
  const { cursor, plan } = matcher;
  const { style, raw, level } = options;
  const output = new OutputBuffer();
  const printer = new Printer(output, options);
  const projectionPrinter =
    plan.projection && new ProjectionPrinter(plan.projection, cursor, printer, options, level);
  matcher.printInBatches((path) => {
    const template = createMatchTemplate(plan, path, options);
    return template && TemplatePrinter.create(template, output);
  });
  const printMatchSuffix = (): void => {
    if (style === 'lines') output.writeByte(LF);
  };
  /** Prints a small match without yielding. Returns true if the generator must print it instead. */
  const printOrStop = (): boolean => {
    if (output.isFull || !isSmallNode(cursor) || (raw && !projectionPrinter)) return true;
    printMatchPrefix(printer, cursor, options);
    if (projectionPrinter) projectionPrinter.printSmall(cursor);
    else printer.printSmall(cursor, level);
    printMatchSuffix();
    return false;
  };
  return function* () {
    output.length = 0;
    while (matcher.advanceWithoutPause(printOrStop)) {
      if (output.isFull) yield output.flush();
      if (!printOrStop()) continue;
      printMatchPrefix(printer, cursor, options);
      if (projectionPrinter) yield* projectionPrinter.print(cursor);
      else if (shouldPartition(cursor, options)) yield* [output.flush(), cursor.getIndexPath()];
      else yield* printValue(printer, cursor, raw, level);
      printMatchSuffix();
    }
    yield output.flush();
  };
}

function releaseChunks(chunks: readonly OutputChunk[]): void {
  for (const chunk of chunks) if (!Array.isArray(chunk)) releaseBuffer(chunk);
}

export const printJob = defineMatchJob('print', (matcher, options: MatchPrintOptions) => {
  const printRange = createRangePrinter(matcher, options);
  const bufferPool = new SharedBufferPool();
  return (): OutputChunk[] | undefined => {
    const chunks: OutputChunk[] = [];
    let byteCount = 0;
    for (const chunk of printRange()) {
      byteCount += chunk.length;
      if (byteCount > MAX_TASK_OUTPUT_BYTES) return void releaseChunks(chunks);
      chunks.push(Array.isArray(chunk) ? chunk : bufferPool.acquireCopy(chunk));
    }
    return chunks;
  };
});

export async function* printMatches(
  source: Source,
  plan: SelectorPlan,
  options: MatchPrintOptions,
): AsyncGenerator<Uint8Array> {
  const ranges = partitionByCheckpoints(source, plan, PRINT_RANGE_BYTES);
  const matcher = createMatcher(source, plan);
  const printRange = createRangePrinter(matcher, options);
  let taskIndex = 0;
  const jobInput = { plan, input: options };
  try {
    for await (const result of runMatchJob(source, 'Printing', printJob, jobInput, ranges)) {
      if (!result) matcher.restart(ranges[taskIndex]);
      taskIndex++;
      for (const chunk of result ?? printRange()) {
        if (Array.isArray(chunk))
          yield* printContainer(source, { ...plan, startIndexPath: chunk }, options);
        else if (chunk.length > 0) yield chunk;
      }
      releaseChunks(result ?? []);
    }
  } catch (error) {
    throw matcher.translateError(error, matcher.cursor);
  }
}

/** Prints the matches as an array or object at the indentation level `options.level`. */
export async function* printMatchesAsContainer(
  source: Source,
  plan: SelectorPlan,
  options: MatchPrintOptions,
): AsyncGenerator<Uint8Array> {
  const { style, indent, level } = options;
  const [openingBracket, closingBracket] = style === 'members' ? '{}' : '[]';
  let isEmpty = true;
  for await (const chunk of printMatches(source, plan, {
    ...options,
    raw: false,
    level: level + 1,
  })) {
    // Replace the first comma with the opening bracket.
    if (isEmpty) chunk[0] = openingBracket.charCodeAt(0);
    isEmpty = false;
    yield chunk;
  }
  const newline = indent > 0 ? `\n${' '.repeat(level * indent)}` : '';
  yield Buffer.from((isEmpty ? openingBracket : newline) + closingBracket);
}

/** Prints the container at `plan.startIndexPath`. */
export async function* printContainer(
  source: Source,
  plan: SelectorPlan,
  options: MatchPrintOptions,
): AsyncGenerator<Uint8Array> {
  const cursor = source.createCursor();
  cursor.seek(plan.startIndexPath);
  if (!shouldPartition(cursor, options)) {
    const printer = new Printer(new OutputBuffer(), options);
    yield* printer.print(cursor, options.level);
    yield printer.output.flush();
    return;
  }
  const style = cursor.type === OBJECT ? 'members' : 'items';
  yield* printMatchesAsContainer(source, appendStage({ ...plan, stages: [] }, 'iterate'), {
    ...options,
    style,
  });
}
