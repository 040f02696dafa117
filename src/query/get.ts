import { LF } from '../engine/kernels/ascii.ts';
import { ARRAY } from '../engine/kernels/tape.ts';
import { OutputBuffer } from '../engine/printer/output-buffer.ts';
import { type Palette, Printer } from '../engine/printer/printer.ts';
import type { Source } from '../source/source.ts';
import { MIN_BYTES_FOR_PARALLEL_PRINT, printValue } from './print-value.ts';
import { iteratesRootItems, resolveTarget, type Target } from './resolve-target.ts';
import { trySinglePass } from './run-query.ts';
import type { MatchPrintOptions } from './select/print-matches.ts';
import type { Selection } from './selection.ts';

export interface GetOptions extends Target {
  /** Spaces per level. The default, 0, prints one line. */
  indent?: number | undefined;
  /** Prints strings without quotes or escapes, and a selector's matches one per line. */
  raw?: boolean | undefined;
  /** Prints each item of an array, or each match of a selector, on its own line. */
  lines?: boolean | undefined;
  /** @internal */
  palette?: Palette | undefined;
}

async function* printInChunks(
  source: Source,
  { isSingle, cursor, plan }: Selection,
  layout: MatchPrintOptions,
  lines: boolean,
): AsyncGenerator<Uint8Array> {
  const { printContainer, printMatches, printMatchesAsContainer } = await import(
    './select/print-matches.ts'
  );
  if (!isSingle && !lines && !layout.raw) {
    yield* printMatchesAsContainer(source, plan, { ...layout, style: 'items' });
  } else if (!isSingle || plan.projection) {
    return yield* printMatches(source, plan, layout);
  } else if (lines && cursor.type === ARRAY) {
    return yield* printMatches(source, { ...plan, stages: [{ type: 'iterate' }] }, layout);
  } else yield* printContainer(source, plan, layout);
  yield Buffer.of(LF);
}

async function* printSelection(source: Source, options: GetOptions): AsyncGenerator<Uint8Array> {
  const { raw = false, lines = false, palette } = options;
  const selection = await resolveTarget(source, options, (path) => path);
  const { isSingle, cursor, plan } = selection;
  source.saveIndexToCache();
  const indent = lines || (raw && !isSingle) ? 0 : (options.indent ?? 0);
  const layout: MatchPrintOptions = { style: 'lines', raw, indent, palette, level: 0 };
  const shouldPrintInParallel =
    cursor.isContainer && cursor.end - cursor.start > MIN_BYTES_FOR_PARALLEL_PRINT;
  if (isSingle && !plan.projection && !shouldPrintInParallel && !(lines && cursor.type === ARRAY)) {
    const printer = new Printer(new OutputBuffer(), layout);
    yield* printValue(printer, cursor, raw);
    printer.output.writeByte(LF);
    yield printer.output.flush();
    return;
  }
  const generateChunks = (): AsyncIterable<Uint8Array> =>
    printInChunks(source, selection, layout, lines);
  const canFail = plan.projection || plan.stages.some((stage) => stage.type === 'filter');
  const shouldBuffer = canFail && !lines && !cursor.tree.index.isApproximate;
  yield* shouldBuffer
    ? (await import('./spool-output.ts')).bufferUntilComplete(generateChunks)
    : generateChunks();
}

async function* printWithIndexing(
  source: Source,
  options: GetOptions,
  maxBufferedBytes: number | undefined,
): AsyncGenerator<Uint8Array> {
  if (source.canUseApproximateIndex && iteratesRootItems(options)) {
    // The output is spooled, because an invalid line may be found after any number of matches.
    const { spoolOutput } = await import('./spool-output.ts');
    const chunks = await trySinglePass(source, (approximateSource) =>
      spoolOutput(printSelection(approximateSource, options), 'stop', maxBufferedBytes),
    );
    if (chunks) return yield* chunks;
  }
  if (!source.isIndexed) await source.buildIndex();
  yield* printSelection(source, options);
}

/**
 * Yields the target's JSON text, or an array of a selector's matches, with a final newline. Each
 * chunk is valid until the next is requested. A single pass spools at most `maxBufferedBytes`.
 */
export function printTarget(
  source: Source,
  options: GetOptions = {},
  maxBufferedBytes?: number,
): AsyncGenerator<Uint8Array> {
  return source.streamWithChangeDetection(printWithIndexing(source, options, maxBufferedBytes));
}
