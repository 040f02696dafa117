import type { ResultMetadata, Source } from '../source/source.ts';
import { createEntry, type Entry } from './entry.ts';
import { type OutlineResult, outlineSelection } from './outline.ts';
import type { PageOptions } from './page.ts';
import { resolveNodes, type Target } from './resolve-target.ts';
import { runQuery } from './run-query.ts';

export interface WhereOptions extends Target, PageOptions {}

/** The entry of one node or, for a selector, a listing with `entries`. */
export type WhereResult = (ResultMetadata & Entry) | OutlineResult;

export async function getLocation(
  source: Source,
  options: WhereOptions = {},
): Promise<WhereResult> {
  return runQuery(source, async () => {
    const selection = await resolveNodes(source, options);
    if (!selection.isSingle) return outlineSelection(source, selection, { ...options, depth: 0 });
    return { ...source.metadata, ...createEntry(selection.cursor, source.reader.positions) };
  });
}
