/** The entry point of all queries: indexing on demand, then change detection. */
import { Fault } from '../errors.ts';
import type { Source } from '../source/source.ts';

/** Returns undefined if `query` throws a `Fault`, which a slower query will report precisely. */
export async function tryQuery<Result>(query: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await query();
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  }
}

/**
 * Runs `query` on a JSON Lines source under an approximate index, so that each line is scanned only
 * once. Returns undefined after a `Fault`, such as an invalid or very long line: only the exact
 * index gives its position.
 */
export function trySinglePass<Result>(
  source: Source,
  query: (source: Source) => Promise<Result>,
): Promise<Result | undefined> {
  return tryQuery(async () => query(await source.withApproximateIndex()));
}

/**
 * Returns the result of `query`, after indexing `source` if it was opened lazily. Set
 * `visitsEveryItem` if the query iterates over all items of the root, and so needs no exact index.
 */
export function runQuery<Result>(
  source: Source,
  query: (source: Source) => Promise<Result>,
  visitsEveryItem = false,
): Promise<Result> {
  return source.withChangeDetection(async () => {
    if (source.isIndexed) return query(source);
    const result =
      visitsEveryItem && source.canUseApproximateIndex
        ? await trySinglePass(source, query)
        : undefined;
    if (result !== undefined) return result;
    await source.buildIndex();
    return query(source);
  });
}
