import { Fault } from '../../errors.ts';

import { appendStage } from '../../language/selector/selector-stages.ts';
import type { ResultMetadata, Source } from '../../source/source.ts';
import { createEntry } from '../entry.ts';
import type { PageOptions } from '../page.ts';
import { iteratesRootItems, resolveNodes, resolveTarget, type Target } from '../resolve-target.ts';
import { runQuery, tryQuery } from '../run-query.ts';
import type { Selection } from '../selection.ts';
import type { GroupedCount } from './count-groups.ts';
import { isParquetColumn } from './parquet-column.ts';

export interface CountOptions extends Target, PageOptions {
  /**
   * The expression to group by, evaluated on each match or item: `.level`, `.tags[]`, `.ms > 100`.
   */
  by?: string | undefined;
}

interface TotalCount extends ResultMetadata {
  path: string;
  count: number;
  /** What `count` counts. */
  unit: 'keys' | 'items' | 'records' | 'matches';
}

export type GroupedCountResult = TotalCount & GroupedCount;

/** Includes `groups` if `by` was given. */
export type CountResult = TotalCount | GroupedCountResult;

function createNotContainerFault(source: Source, { cursor, path }: Selection): Fault {
  const node = createEntry(cursor, source.reader.positions);
  return new Fault({
    kind: 'usage',
    code: 'wrong_type',
    message: `${source.file}: ${path} is of type ${node.kind}, so it has no items to count.`,
    facts: { ...source.metadata, path, node },
  });
}

/** Returns true if counting with `options` visits every item of the root. */
function isFullScanCount(options: CountOptions): boolean {
  const isRoot = options.at === undefined && (options.path ?? '.') === '.';
  return iteratesRootItems(options) || (isRoot && options.by !== undefined);
}

/** Counts the matches of a selector, or the children of a single container. */
export async function countNodes(source: Source, options: CountOptions = {}): Promise<CountResult> {
  const isFullScan = isFullScanCount(options);
  const { parquetFile } = source;
  if (parquetFile && !isFullScan && options.at === undefined && (options.path ?? '.') === '.') {
    const count = parquetFile.rowCount;
    return source.withChangeDetection(() => ({
      ...source.metadata,
      path: '.',
      unit: 'records' as const,
      count,
    }));
  }
  // The root's rows are counted from the footer's columns, without reading a block as JSON.
  if (options.path === '.[]' && isParquetColumn(source, options.by))
    return { ...(await countNodes(source, { ...options, path: '.' })), path: options.path };
  if (isFullScan && (source.hasRows || parquetFile) && !source.isIndexed) {
    // The first block almost always shows that the referenced columns exist.
    const result = await source.withChangeDetection(() =>
      tryQuery(() => {
        if (!isParquetColumn(source, options.by) || iteratesRootItems(options))
          source.reader.readNextBlock();
        return countTarget(source, options);
      }),
    );
    if (result) return result;
  }
  return runQuery(source, (handle) => countTarget(handle, options), isFullScan);
}

function getCountUnit(source: Source, { isSingle, cursor, plan }: Selection): TotalCount['unit'] {
  if (!isSingle) return 'matches';
  if (plan.projection || cursor.kind === 'object') return 'keys';
  return source.isSequence && cursor.getPath().length === 0 ? 'records' : 'items';
}

async function countTarget(source: Source, options: CountOptions): Promise<CountResult> {
  const { by } = options;
  const selection = await (by === undefined
    ? resolveTarget(source, options, (path) => `[${path}] | length`)
    : resolveNodes(source, options));
  const { isSingle, cursor, plan } = selection;
  const metadata = {
    ...source.metadata,
    path: selection.path,
    unit: getCountUnit(source, selection),
  };
  if (isSingle && plan.projection) return { ...metadata, count: plan.projection.fields.length };
  if (isSingle && !cursor.isContainer) throw createNotContainerFault(source, selection);
  if (by !== undefined) {
    const { countGroups } = await import('./count-groups.ts');
    const itemPlan = isSingle ? appendStage(plan, 'iterate') : plan;
    return { ...metadata, unit: 'matches', ...(await countGroups(source, itemPlan, by, options)) };
  }
  if (isSingle) return { ...metadata, count: cursor.length };
  const { countMatchGroups } = await import('./match-counter.ts');
  return { ...metadata, count: (await countMatchGroups(source, plan, undefined)).count };
}
