import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { SelectorPlan } from '../../language/selector/selector-stages.ts';
import type { Source } from '../../source/source.ts';
import type { Listing } from '../listing.ts';
import {
  createMatcher,
  defineMatchJob,
  partitionByCheckpoints,
  runMatchJob,
} from './match-jobs.ts';

interface CountJobInput {
  /** A task stops when its count reaches this value. */
  maxCount: number;
  /** The number of descendant levels of each match that are also counted. */
  depth: number;
}

function countDescendants(cursor: Cursor, depth: number): number {
  const baseDepth = cursor.depth;
  let count = 0;
  do count += cursor.length;
  while (cursor.gotoNextNode(baseDepth, baseDepth + depth - 1));
  return count;
}

export const countJob = defineMatchJob('count', (matcher, { maxCount, depth }: CountJobInput) => {
  let count = 0;
  const countMatch = (cursor: Cursor): boolean => {
    count += depth === 0 ? 1 : 1 + countDescendants(cursor, depth);
    return count >= maxCount;
  };
  return () => {
    count = 0;
    matcher.advanceWithoutPause(countMatch);
    return count;
  };
});

/** Counts the matches of `plan`. Stops early when the count reaches `maxCount`. */
export async function countMatches(
  source: Source,
  plan: SelectorPlan,
  maxCount = Number.POSITIVE_INFINITY,
): Promise<number> {
  let count = 0;
  const input: CountJobInput = { maxCount, depth: 0 };
  for await (const rangeCount of runMatchJob(source, 'Counting', countJob, { plan, input })) {
    count += rangeCount;
    if (count >= maxCount) break;
  }
  return count;
}

/**
 * Counts the matches in every byte range, and adds those of the ranges that overlap the page to
 * `listing`. Returns the total count.
 */
export async function addMatchesToListing(
  source: Source,
  plan: SelectorPlan,
  listing: Listing,
): Promise<number> {
  const { page, depth } = listing;
  const ranges = partitionByCheckpoints(source, plan);
  const jobInput = { plan, input: { maxCount: Number.POSITIVE_INFINITY, depth } };
  const matcher = createMatcher(source, plan);
  let total = 0;
  let taskIndex = 0;
  for await (const count of runMatchJob(source, 'Listing', countJob, jobInput, ranges)) {
    if (count > 0 && page.acceptsIndex(total + count - 1)) {
      matcher.restart(ranges[taskIndex]);
      listing.nextIndex = total;
      while (!page.isFull && matcher.advanceWithoutPause()) await listing.add(matcher.cursor);
    }
    total += count;
    taskIndex++;
  }
  return total;
}
