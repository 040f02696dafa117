import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import type { Job } from '../../parallel/run-job.ts';
import { advanceToNodeStart, advanceToOffset, type OffsetRange } from '../offset-ranges.ts';
import { LiteralPrefilter, type RequiredLiterals } from './literal-prefilter.ts';
import { type MatchOptions, NodeMatcher } from './node-matcher.ts';
import { RowPrefilter } from './row-prefilter.ts';

/**
 * Returns the start offsets of the matching descendants in a span of the node at `baseDepth`. The
 * cursor must be on that node, or where the search of an earlier span left it. With `prefilter`,
 * tests only the nodes at its candidate offsets.
 */
function continueSearch(
  cursor: Cursor,
  baseDepth: number,
  [from, to]: OffsetRange,
  matcher: NodeMatcher,
  prefilter: LiteralPrefilter | undefined,
): number[] {
  const matchOffsets: number[] = [];
  let hasNode = advanceToNodeStart(cursor, baseDepth, from);
  while (hasNode && cursor.nodeStartOffset < to) {
    // If no candidate remains, this moves to the node that crosses `to`, whose literal may lie
    // beyond it.
    if (
      prefilter &&
      !advanceToOffset(cursor, baseDepth, prefilter.findNextCandidate(cursor.nodeStartOffset, to))
    )
      break;
    if (cursor.nodeStartOffset >= to) break;
    if (matcher.testNode(cursor)) matchOffsets.push(cursor.nodeStartOffset);
    hasNode = cursor.gotoNextNode(baseDepth);
  }
  return matchOffsets;
}

/** Like `continueSearch`, for the descendants of `cursor`. Restores the cursor. */
export function searchSpan(
  cursor: Cursor,
  span: OffsetRange,
  matcher: NodeMatcher,
  prefilter: LiteralPrefilter | undefined,
): number[] {
  const { depth } = cursor;
  const matchOffsets = continueSearch(cursor, depth, span, matcher, prefilter);
  cursor.gotoDepth(depth);
  return matchOffsets;
}

export interface FindJobInput {
  pattern: string;
  options: MatchOptions;
  literals: RequiredLiterals | undefined;
  /** Identifies the node whose descendants are searched. */
  indexPath: number[];
}

export const findJob: Job<FindJobInput, OffsetRange, Float64Array> = {
  name: 'find',
  prepare({ reader }, { pattern, options, literals, indexPath }) {
    const matcher = new NodeMatcher(pattern, options);
    const canPrefilterRows = literals && indexPath.length === 0 && 'createBlockLoader' in reader;
    const rowPrefilter = canPrefilterRows
      ? new RowPrefilter(reader as RowReader, matcher, literals)
      : undefined;
    if (rowPrefilter?.isApplicable)
      return (span) => Float64Array.from(rowPrefilter.searchSpan(span));
    const { tree } = reader;
    const prefilter = literals && new LiteralPrefilter(tree.source, literals);
    const cursor = tree.createCursor();
    let previousEnd = Number.POSITIVE_INFINITY;
    return (span) => {
      // Descending from the root for every span would take time proportional to the depth.
      if (span[0] < previousEnd) cursor.seek(indexPath);
      previousEnd = span[1];
      return Float64Array.from(continueSearch(cursor, indexPath.length, span, matcher, prefilter));
    };
  },
};
