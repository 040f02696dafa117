import type { Cursor } from '../../engine/cursor/cursor.ts';
import { formatPath } from '../../engine/cursor/path.ts';
import { ARRAY, OBJECT } from '../../engine/kernels/tape.ts';
import type { ShadowedIndexes } from '../../formats/format.ts';
import { findShadowedMembers } from '../../formats/shared/duplicate-keys.ts';
import type { Source } from '../../source/source.ts';
import type { RowArray } from './convert-types.ts';

const MAX_CANDIDATE_COUNT = 20;
const NODES_PER_YIELD = 4096;

function isRecordArray(cursor: Cursor): boolean {
  if (cursor.type !== ARRAY || !cursor.gotoFirstChild()) return false;
  const isFirstItemContainer = cursor.isContainer;
  cursor.gotoParent();
  return isFirstItemContainer;
}

/**
 * Finds the arrays of containers whose paths consist only of keys. Returns the longest
 * `MAX_CANDIDATE_COUNT`, in source order.
 */
export async function findRowArrays(source: Source): Promise<RowArray[]> {
  const cursor = source.createCursor();
  const shadowedByDepth: ShadowedIndexes[] = [];
  const candidates: RowArray[] = [];
  for (let visitedCount = 1, hasNode = cursor.type === OBJECT; hasNode; visitedCount++) {
    const isVisible = !shadowedByDepth[cursor.depth]?.has(cursor.index);
    if (isVisible && isRecordArray(cursor)) addCandidate(candidates, cursor);
    const shouldDescend = isVisible && cursor.type === OBJECT;
    if (shouldDescend) shadowedByDepth[cursor.depth + 1] = findShadowedMembers(cursor);
    hasNode = cursor.gotoNextNode(0, shouldDescend ? cursor.depth + 1 : 0);
    if (visitedCount % NODES_PER_YIELD === 0)
      await source.context.yieldIfDue('Finding rows', visitedCount);
  }
  return candidates;
}

function addCandidate(candidates: RowArray[], cursor: Cursor): void {
  const { length } = cursor;
  if (candidates.length === MAX_CANDIDATE_COUNT) {
    const minLength = Math.min(...candidates.map((candidate) => candidate.length));
    if (length <= minLength) return;
    candidates.splice(
      candidates.findLastIndex((candidate) => candidate.length === minLength),
      1,
    );
  }
  candidates.push({ path: formatPath(cursor.getPath()), length });
}
