import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { Source } from '../../source/source.ts';

const NODES_PER_YIELD = 1 << 16;

/**
 * Counts the descendants of `cursor` from `minDepth` to `maxDepth`, except those of `excludedNode`.
 */
async function countByTraversal(
  source: Source,
  cursor: Cursor,
  [minDepth, maxDepth]: readonly [number, number],
  excludedNode?: Cursor,
): Promise<number> {
  const baseDepth = cursor.depth;
  let count = 0;
  let visitedCount = 0;
  for (let hasNext = true; hasNext; ) {
    const isExcluded =
      excludedNode?.depth === cursor.depth &&
      excludedNode.nodeStartOffset === cursor.nodeStartOffset;
    if (!isExcluded && cursor.depth + 1 >= minDepth) count += cursor.length;
    hasNext = cursor.gotoNextNode(baseDepth, isExcluded ? cursor.depth : maxDepth - 1);
    if (++visitedCount % NODES_PER_YIELD === 0)
      await source.context.yieldIfDue('Counting', visitedCount);
  }
  return count;
}

/** Counts the descendants of the node at `cursor`, down to `depth` levels below it. */
export async function countDescendants(
  source: Source,
  cursor: Cursor,
  depth: number,
): Promise<number> {
  if (depth <= 1) return depth * cursor.length;
  const { index, isSequence } = cursor.tree;
  const depthRange = [cursor.depth + 1, cursor.depth + depth] as const;
  const isOverHalfOfInput = (cursor.end - cursor.start) * 2 > index.size;
  if (index.nodeCountsByDepth.length === 0 || !isOverHalfOfInput)
    return countByTraversal(source, cursor, depthRange);
  // The index has the node count of each depth, so traverse only the nodes outside this subtree.
  const depthOffset = isSequence ? 1 : 0;
  const countsByDepth = index.nodeCountsByDepth.slice(
    depthRange[0] - depthOffset,
    depthRange[1] - depthOffset + 1,
  );
  const outsideCount = await countByTraversal(source, source.createCursor(), depthRange, cursor);
  return countsByDepth.reduce((sum, count) => sum + count, 0) - outsideCount;
}
