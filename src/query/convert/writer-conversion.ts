/** Converts to any format except JSON and JSON Lines, using the format's writer. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import { Fault } from '../../errors.ts';
import type { Column, WriterName, WriteSettings } from '../../formats/format.ts';
import { getWriterDefinition } from '../../formats/registry.ts';
import { openSource } from '../../source/open.ts';
import type { Source } from '../../source/source.ts';
import { printTarget } from '../get.ts';
import { resolveTarget, type Target } from '../resolve-target.ts';
import type { Selection } from '../selection.ts';
import { toConversionError } from './conversion-error.ts';
import {
  warnOfDroppedMembers,
  warnOfDroppedSyntax,
  warnOfDroppedTitle,
  warnOfWriteCounts,
} from './conversion-warnings.ts';
import type { Conversion, ConvertOptions } from './convert-types.ts';
import { writeDocument } from './write-document.ts';

/** Returns the target in `options` if there is one, or else the array that contains the rows. */
async function resolveRowsTarget(source: Source, options: ConvertOptions): Promise<Target> {
  if (options.path !== undefined || options.at !== undefined) return options;
  const candidates = await (await import('./find-row-arrays.ts')).findRowArrays(source);
  if (candidates.length < 2) return { path: candidates[0]?.path };
  if (options.promptForRows) return { path: await options.promptForRows(candidates) };
  const paths = candidates.map(({ path }) => path);
  throw new Fault({
    kind: 'needs_input',
    code: 'ambiguous_rows',
    message: `${source.file}: Several arrays could be the table's rows: ${paths.join(', ')}. Set \`path\` to one of them.`,
    facts: { ...source.metadata, paths },
  });
}

/**
 * Opens the matches of a selector as a separate source, which can be read twice and partitioned.
 */
function copyMatchesToSource(
  source: Source,
  { path }: Target,
  { isSingle }: Selection,
): Promise<Source> {
  const chunks = source.streamWithChangeDetection(printTarget(source, { path, lines: !isSingle }));
  const { context } = source;
  return openSource(
    { name: source.file, chunks },
    {
      kind: isSingle ? 'json' : 'jsonl',
      progress: context.reportProgress.bind(context),
      signal: context.signal,
    },
  );
}

/**
 * Returns the column names that are known without reading a row: the header of CSV or TSV if the
 * matches are its rows, or the fields of a projection if it has no match.
 */
async function getDeclaredColumnNames(
  source: Source,
  { isSingle, plan }: Selection,
  hasRows: boolean,
): Promise<readonly string[]> {
  if (plan.projection) return hasRows ? [] : plan.projection.fields.map(({ name }) => name);
  const { sheet, sheetLayouts } = source.settings;
  if (sheetLayouts && sheet === undefined && isSingle && plan.startIndexPath.length === 1)
    return sheetLayouts[plan.startIndexPath[0]].columns;
  const storedNames =
    sheet !== undefined && sheetLayouts ? sheetLayouts[0].columns : source.parquetFile?.columnNames;
  if (!storedNames && (source.isInMemory || !['csv', 'tsv'].includes(source.format.name)))
    return [];
  const [firstStage, ...otherStages] = plan.stages;
  const selectsRows =
    plan.startIndexPath.length === 0 &&
    (isSingle ||
      (firstStage.type === 'iterate' && otherStages.every(({ type }) => type === 'filter')));
  if (!selectsRows) return [];
  if (storedNames) return hasRows && !sheetLayouts ? [] : storedNames;
  return (
    (await import('../../formats/csv/table-blocks.ts')).getCsvDialect(source.reader).columns ?? []
  );
}

async function resolveColumns(
  source: Source,
  selection: Selection,
  inputSource: Source,
  cursor: Cursor,
  requestedNames: readonly string[] = [],
): Promise<Column[]> {
  const { collectTableFields } = await import('./collect-fields.ts');
  const { selectColumns, createColumns } = await import('./table-columns.ts');
  const hasRows = cursor.kind !== 'array' || cursor.length > 0;
  const declaredNames = await getDeclaredColumnNames(source, selection, hasRows);
  const columns = createColumns(await collectTableFields(inputSource, cursor, declaredNames));
  return requestedNames.length > 0
    ? selectColumns(columns, requestedNames, source.metadata)
    : columns;
}

export async function prepareWriterConversion(
  source: Source,
  to: WriterName,
  options: ConvertOptions,
): Promise<Conversion> {
  const { isTable, canRejectValues: canFail = false } = getWriterDefinition(to);
  const target = isTable ? await resolveRowsTarget(source, options) : options;
  const selection = await resolveTarget(source, target);
  const { path } = selection;
  const { indent = 2 } = options;
  const isOwnFormat = source.format.writer === getWriterDefinition(to);
  const mayHaveFrontMatter =
    to === 'yaml' && source.format.writer === getWriterDefinition('markdown');
  const copyModule =
    isOwnFormat || mayHaveFrontMatter ? await import('./source-copy.ts') : undefined;
  const generateCopy = await copyModule?.prepareDocumentCopy(source, selection, to, indent);
  if (generateCopy) return { path, canFail: false, generateChunks: generateCopy, close() {} };
  const namespaces =
    to === 'xml' ? await copyModule?.collectNamespaces(source, selection) : undefined;
  const tags =
    to === 'plist' && isOwnFormat
      ? await (await import('./plist-tags.ts')).collectSelectionTags(source, selection)
      : options.tags;
  const copiedSelection = selection.isSingle && !selection.plan.projection ? undefined : selection;
  const inputSource = copiedSelection
    ? await copyMatchesToSource(source, target, copiedSelection)
    : source;
  const indexPath = copiedSelection ? [] : selection.plan.startIndexPath;
  const createStartCursor = (): Cursor => {
    const cursor = inputSource.createCursor();
    cursor.seek(indexPath);
    return cursor;
  };
  const closeCopy = (): void => {
    if (copiedSelection) inputSource.close();
  };
  let columns: Column[] | undefined;
  try {
    if (isTable)
      columns = await resolveColumns(
        source,
        selection,
        inputSource,
        createStartCursor(),
        options.columns,
      );
  } catch (error) {
    closeCopy();
    throw await toConversionError(error, source, to, copiedSelection);
  }
  const { kind, length } = createStartCursor();
  const table = columns && { rows: kind === 'array' ? length : 1, columns: columns.length };
  const isWholeTable = !copiedSelection && indexPath.length === 0 && !options.columns?.length;
  if (copyModule && columns && isWholeTable && to !== 'markdown') {
    await warnOfDroppedTitle(source, true);
    const generateChunks = await copyModule.prepareTableCopy(source, columns);
    return { path, table, canFail, generateChunks, close() {} };
  }
  await warnOfDroppedSyntax(source, selection);
  if (target !== options) warnOfDroppedMembers(source, indexPath);
  // The formula guard never alters a cell that stays in its own format.
  const verbatim = options.verbatim || isOwnFormat;
  const settings: WriteSettings = {
    baseDepth: indexPath.length,
    indent,
    verbatim,
    columns,
    namespaces,
    tags,
  };
  let hasReportedCounts = false;
  return {
    path,
    table,
    canFail,
    async *generateChunks() {
      try {
        const counts = yield* writeDocument(inputSource, createStartCursor(), to, settings);
        if (!hasReportedCounts) warnOfWriteCounts(source, counts);
        hasReportedCounts = true;
      } catch (error) {
        throw await toConversionError(error, source, to, copiedSelection);
      }
    },
    close: closeCopy,
  };
}
