/** Lists a page of Parquet rows without reading the later ones, whose count is in the footer. */
import type { Source } from '../source/source.ts';
import type { Entry } from './entry.ts';

/** Indexes `source` until it has more than `rowCount` rows, or is complete. */
export async function indexLeadingRows(source: Source, rowCount: number): Promise<void> {
  const { reader, context } = source;
  const { index } = reader.tree;
  while (index.topLevelCount <= rowCount && reader.readNextBlock() === 'continue')
    await context.yieldIfDue('Indexing', index.topLevelCount, rowCount);
}

/** Extends an outline of the root of the partly indexed `source` to all `rowCount` rows. */
export function extrapolateOutline<Outline extends { entries: Entry[]; total: number }>(
  source: Source,
  outline: Outline,
  rowCount: number,
  depth: number,
): Outline {
  const cursor = source.createCursor();
  if (source.isIndexed || !cursor.gotoChild(cursor.length - 1)) return outline;
  const bytes = Math.round(((cursor.end + 1) / (cursor.index + 1)) * rowCount);
  return {
    ...outline,
    entries: outline.entries.map((entry) =>
      entry.path === '.' ? { ...entry, length: rowCount, bytes } : entry,
    ),
    total: 1 + depth * rowCount,
  };
}
