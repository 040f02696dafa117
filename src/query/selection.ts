import type { Cursor } from '../engine/cursor/cursor.ts';
import { followSteps, type PathStep } from '../engine/cursor/parse-path.ts';
import { formatPath } from '../engine/cursor/path.ts';
import type { SelectorPlan } from '../language/selector/selector-stages.ts';
import type { Source } from '../source/source.ts';

/** Moves a cursor from match to match. Between calls, the caller may move it within the match. */
export interface MatchIterator {
  readonly cursor: Cursor;
  readonly isDone: boolean;
  /**
   * Moves to the next match. Returns false at the end, and periodically before it so that the
   * caller can yield; see `isDone`.
   */
  next(): boolean;
}

export interface Selection {
  /** True for a path to one node. False for a selector, whatever its match count. */
  isSingle: boolean;
  /** The node's path, or the selector. */
  path: string;
  /** Positioned on the single node, or on the common ancestor of all matches. */
  cursor: Cursor;
  /** The plan for parallel jobs. A final `{...}` is its `projection`. */
  plan: SelectorPlan;
  /**
   * Starts an iteration over the matches. A single node is matched with the selection's own cursor.
   */
  createIterator(): MatchIterator;
}

/** Returns a selection of only the cursor's node. */
export function createNodeSelection(source: Source, cursor: Cursor): Selection {
  const path = formatPath(cursor.getPath());
  const metadata = { file: source.file, format: source.format.name };
  const plan: SelectorPlan = {
    text: path,
    stages: [],
    startIndexPath: cursor.getIndexPath(),
    metadata,
  };
  const createIterator = (): MatchIterator => {
    let callCount = 0;
    return {
      cursor,
      get isDone() {
        return callCount > 1;
      },
      next: () => ++callCount === 1 && cursor.seek(plan.startIndexPath),
    };
  };
  return { isSingle: true, path, cursor, plan, createIterator };
}

/**
 * Follows `steps` from the root, or throws `not_found`. `path` is the selector that they were
 * parsed from, and `suffix` its remaining text, which is appended to suggestions.
 */
export async function resolvePath(
  source: Source,
  steps: readonly PathStep[],
  path: string,
  suffix = '',
): Promise<Cursor> {
  const cursor = source.createCursor();
  const followedCount = followSteps(cursor, steps);
  if (followedCount === steps.length) return cursor;
  const { createPathNotFoundFault } = await import('./not-found.ts');
  throw createPathNotFoundFault(source, cursor, path, steps.slice(followedCount), suffix);
}

/** Calls `visit` on each match in this thread, until it returns false. */
export async function forEachMatch(
  source: Source,
  selection: Selection,
  visit: (cursor: Cursor) => unknown,
): Promise<void> {
  const matches = selection.createIterator();
  const { start, end } = selection.cursor;
  for (;;) {
    while (matches.next()) if (visit(matches.cursor) === false) return;
    if (matches.isDone) return;
    await source.context.yieldIfDue('Selecting', matches.cursor.start - start, end - start);
  }
}
