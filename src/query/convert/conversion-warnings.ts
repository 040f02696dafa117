/** Reports the information in the source that a conversion omits or alters. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import { formatPath } from '../../engine/cursor/path.ts';
import { renderMessage } from '../../errors.ts';
import { formatCount } from '../../format-count.ts';
import type { InMemoryReader } from '../../formats/shared/in-memory-reader.ts';
import type { WriteCounts } from '../../formats/shared/writing/write-counts.ts';
import type { XmlTranscript } from '../../formats/xml/element-annotations.ts';
import type { Source } from '../../source/source.ts';
import type { Selection } from '../selection.ts';

const MAX_LISTED_PATH_COUNT = 5;

/** The number of nodes that a warning is about, and the paths of the first few. */
class NodeList {
  count = 0;
  readonly paths: string[] = [];

  addNode(cursor: Cursor): void {
    if (++this.count <= MAX_LISTED_PATH_COUNT) this.paths.push(formatPath(cursor.getPath()));
  }

  /** Warns unless the list is empty. `describeCount` returns the text before the paths. */
  warn(source: Source, code: string, noun: string, describeCount: (count: string) => string): void {
    const { count, paths } = this;
    if (count === 0) return;
    const pathList = `${paths.join(', ')}${count > paths.length ? ', ...' : ''}`;
    const message = `${source.file}: ${describeCount(formatCount(count, noun))}: ${pathList}`;
    source.context.warn(code, message, { file: source.file, count, paths });
  }
}

/** Calls `visit` on each converted node and each of its descendants. */
async function forEachDescendant(
  source: Source,
  selection: Selection,
  visit: (cursor: Cursor) => void,
): Promise<void> {
  const { forEachConvertedNode } = await import('./converted-nodes.ts');
  await forEachConvertedNode(source, selection, (cursor) => {
    const { depth } = cursor;
    do visit(cursor);
    while (cursor.gotoNextNode(depth));
    cursor.gotoDepth(depth);
  });
}

async function warnOfDroppedTags(source: Source, selection: Selection): Promise<void> {
  const { source: text, positions } = source.reader as InMemoryReader;
  if (!text.includes('!')) return;
  const taggedNodes = new NodeList();
  await forEachDescendant(source, selection, (cursor) => {
    if (positions.getTag?.(cursor.nodeStartOffset)) taggedNodes.addNode(cursor);
  });
  taggedNodes.warn(source, 'dropped_tags', 'YAML tag', (count) => `The output omits ${count}`);
}

async function warnOfDroppedLayout(source: Source, selection: Selection): Promise<void> {
  const { INTERLEAVED, SIGNIFICANT_SPACE } = await import('../../formats/xml/element-table.ts');
  const { elements, positions } = (source.reader as InMemoryReader).transcript as XmlTranscript;
  if ((elements.usedFlags & (INTERLEAVED | SIGNIFICANT_SPACE)) === 0) return;
  const [interleavedNodes, spacedNodes] = [new NodeList(), new NodeList()];
  await forEachDescendant(source, selection, (cursor) => {
    if (cursor.kind !== 'object') return;
    const index = elements.findElementAt(positions.getSpan(cursor.nodeStartOffset).keyStart);
    if (index < 0) return;
    if (elements.hasAnyFlag(index, INTERLEAVED)) interleavedNodes.addNode(cursor);
    if (elements.hasAnyFlag(index, SIGNIFICANT_SPACE)) spacedNodes.addNode(cursor);
  });
  interleavedNodes.warn(
    source,
    'dropped_order',
    'element',
    (count) => `The output groups children by name, which changes their order in ${count}`,
  );
  spacedNodes.warn(
    source,
    'dropped_whitespace',
    'element',
    (count) => `The output omits significant whitespace between the children of ${count}`,
  );
}

/** Warns of the lines above the header of a CSV or TSV file, unless the caller chose that line. */
export async function warnOfDroppedTitle(source: Source, keepsComments: boolean): Promise<void> {
  const { getCsvDialect } = await import('../../formats/csv/table-blocks.ts');
  const { header, skippedRowCount = 0, commentLines = [] } = getCsvDialect(source.reader);
  const count = skippedRowCount - (keepsComments ? commentLines.length : 0);
  if (!header || count === 0) return;
  source.context.warn(
    'skipped_title',
    `${source.file}: The output omits ${formatCount(count, 'row')} above the header on line ${header.line}.`,
    { file: source.file, count },
  );
}

function warnOfDroppedSheetTitles({ file, reader, context }: Source): void {
  for (const { code, message } of reader.warnings)
    context.warn(code, (formatOption) => `${file}: ${renderMessage(message, formatOption)}.`, {
      file,
    });
}

/** Warns of what the source text of `selection` has, but its JSON tree does not. Throws if a value depends on the YAML version. */
export async function warnOfDroppedSyntax(source: Source, selection: Selection): Promise<void> {
  const { name, writer } = source.format;
  if (source.settings.sheetLayouts) warnOfDroppedSheetTitles(source);
  // A custom format may have a built-in format's name, but never has a writer.
  if (!writer) return;
  if (name === 'xml') await warnOfDroppedLayout(source, selection);
  else if (name === 'yaml' || name === 'markdown') {
    await (await import('./yaml-conversion.ts')).assertStatedYamlVersion(source, selection);
    await warnOfDroppedTags(source, selection);
  } else if (name === 'csv' || name === 'tsv') await warnOfDroppedTitle(source, false);
}

/** Warns of the siblings of the array at `indexPath`, and of each of its ancestors. */
export function warnOfDroppedMembers(source: Source, indexPath: readonly number[]): void {
  const cursor = source.createCursor();
  const members = new NodeList();
  for (const index of indexPath) {
    cursor.gotoFirstChild();
    do if (cursor.index !== index) members.addNode(cursor);
    while (cursor.gotoNextSibling());
    cursor.gotoParent();
    cursor.gotoChild(index);
  }
  const rowsPath = formatPath(cursor.getPath());
  members.warn(
    source,
    'dropped_members',
    'other member',
    (count) => `The table contains the rows of ${rowsPath}, and omits ${count}`,
  );
}

export function warnOfWriteCounts({ file, context }: Source, counts: WriteCounts): void {
  const { shadowedMemberCount, guardedCellCount } = counts;
  if (shadowedMemberCount > 0) {
    context.warn(
      'dropped_duplicate_keys',
      `${file}: The output has only the last value of a repeated key, and omits ${formatCount(shadowedMemberCount, 'earlier value')}. JSON and JSON Lines keep all values.`,
      { file, count: shadowedMemberCount },
    );
  }
  if (guardedCellCount > 0) {
    context.warn(
      'formula_guard',
      (formatOption) =>
        `${file}: An apostrophe was prefixed to ${formatCount(guardedCellCount, 'cell')} that a spreadsheet would evaluate as a formula. Pass ${formatOption('verbatim', true)} to write cells unchanged.`,
      { file, count: guardedCellCount },
    );
  }
}
