import type { ResultMetadata, Source } from '../source/source.ts';
import { countDescendants } from './count/count-descendants.ts';
import type { Entry } from './entry.ts';
import { Listing } from './listing.ts';
import { DEFAULT_LIMIT, type PageInfo, type PageOptions } from './page.ts';
import { resolveNodes, type Target } from './resolve-target.ts';
import { runQuery } from './run-query.ts';
import type { Selection } from './selection.ts';

export interface OutlineOptions extends Target, PageOptions {
  /** The number of levels to list below the target. Defaults to 1, or 0 for a selector. */
  depth?: number | undefined;
}

export interface OutlineResult extends ResultMetadata, PageInfo {
  path: string;
  entries: Entry[];
}

async function listNode(source: Source, { cursor }: Selection, listing: Listing): Promise<number> {
  const total = 1 + (await countDescendants(source, cursor, listing.depth));
  if (listing.page.offset < total) await listing.add(cursor);
  return total;
}

export async function outlineSelection(
  source: Source,
  selection: Selection,
  options: OutlineOptions,
): Promise<OutlineResult> {
  const { isSingle, path, plan } = selection;
  const listing = new Listing(source, options.depth ?? (isSingle ? 1 : 0), options);
  listing.page.header = { ...source.metadata, path };
  const total = isSingle
    ? await listNode(source, selection, listing)
    : await (await import('./select/count-matches.ts')).addMatchesToListing(source, plan, listing);
  return { ...source.metadata, path, entries: listing.page.items, ...listing.page.getInfo(total) };
}

/** Lists the target's node, or each match of a selector, and its descendants in source order. */
export async function getOutline(
  source: Source,
  options: OutlineOptions = {},
): Promise<OutlineResult> {
  const { parquetFile } = source;
  const { path = '.', at, depth = 1, offset = 0, limit = DEFAULT_LIMIT } = options;
  if (parquetFile && path === '.' && at === undefined && depth <= 1 && limit > 0) {
    const { extrapolateOutline, indexLeadingRows } = await import('./footer-outline.ts');
    return source.withChangeDetection(async () => {
      await indexLeadingRows(source, offset + limit);
      const pageOptions = { ...options, onBatch: undefined };
      const outline = await outlineSelection(
        source,
        await resolveNodes(source, options),
        pageOptions,
      );
      return extrapolateOutline(source, outline, parquetFile.rowCount, depth);
    });
  }
  return runQuery(source, async () =>
    outlineSelection(source, await resolveNodes(source, options), options),
  );
}
