import { Fault } from '../../errors.ts';
import { OUTPUT_FORMATS } from '../../formats/format.ts';
import { getWriterDefinition } from '../../formats/registry.ts';
import type { Source } from '../../source/source.ts';
import { printTarget } from '../get.ts';
import { resolveTarget } from '../resolve-target.ts';
import { runQuery } from '../run-query.ts';
import type { Conversion, ConvertOptions } from './convert-types.ts';

/**
 * Throws a usage `Fault` if `to` is unknown, or if `columns` is given for a non-tabular format.
 */
export function validateConvertOptions({ to, columns = [] }: ConvertOptions): void {
  if (!OUTPUT_FORMATS.includes(to)) {
    const message = `Unknown output format ${JSON.stringify(to)}. Set \`to\` to one of: ${OUTPUT_FORMATS.join(', ')}.`;
    throw new Fault({ kind: 'usage', code: 'invalid_value', message });
  }
  if (columns.length === 0 || (to !== 'json' && to !== 'jsonl' && getWriterDefinition(to).isTable))
    return;
  throw new Fault({
    kind: 'usage',
    code: 'conflicting_options',
    message: (formatOption) =>
      `${formatOption('columns')} requires a tabular output format. For ${to}, select fields with ${formatOption('path', '.[] | {id, name}')}.`,
  });
}

async function prepareJsonConversion(source: Source, options: ConvertOptions): Promise<Conversion> {
  const { to, path, at, indent = 2 } = options;
  const selection = await resolveTarget(source, { path, at });
  const isJsonLines = to === 'jsonl';
  if (source.isInMemory || source.format.writer?.isTable || source.settings.sheetLayouts)
    await (await import('./conversion-warnings.ts')).warnOfDroppedSyntax(source, selection);
  const copyModule =
    isJsonLines && selection.path === '.' ? await import('./copy-lines.ts') : undefined;
  return {
    path: selection.path,
    canFail: false,
    generateChunks: () =>
      copyModule?.isCompactLines(source.reader.tree)
        ? copyModule.copyLines(source)
        : printTarget(source, { path, at, indent, lines: isJsonLines }),
    close() {},
  };
}

export function prepareConversion(source: Source, options: ConvertOptions): Promise<Conversion> {
  const { to } = options;
  validateConvertOptions(options);
  return runQuery(source, async () => {
    if (to === 'json' || to === 'jsonl') return prepareJsonConversion(source, options);
    return (await import('./writer-conversion.ts')).prepareWriterConversion(source, to, options);
  });
}

/** Yields the output chunks, or throws before the first if any value cannot be serialized. */
export async function* generateCompleteOutput({
  canFail,
  generateChunks,
}: Conversion): AsyncGenerator<Uint8Array> {
  yield* canFail
    ? (await import('../spool-output.ts')).bufferUntilComplete(generateChunks)
    : generateChunks();
}

/**
 * Yields the target serialized as `options.to`. Each chunk is valid until the next is requested.
 */
export async function* convertSource(
  source: Source,
  options: ConvertOptions,
): AsyncGenerator<Uint8Array> {
  const conversion = await prepareConversion(source, options);
  try {
    yield* source.streamWithChangeDetection(generateCompleteOutput(conversion));
  } finally {
    conversion.close();
  }
}
