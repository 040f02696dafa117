/** Partitions a subtree by byte offset, independently of its structure. */
import type { Cursor } from '../engine/cursor/cursor.ts';

/** The nodes whose start offsets are at least `from` and less than `to`. */
export type OffsetRange = readonly [from: number, to: number];

const RANGE_BYTES = 1024 * 1024;
/** Beyond this distance, seeking through the index is faster than scanning forward. */
const MIN_BYTES_FOR_SEEK = 128 * 1024;

/** Returns ranges that together cover all descendants of the cursor's node. */
export function partitionByOffset({ start, end }: Cursor): OffsetRange[] {
  const ranges: OffsetRange[] = [];
  for (let from = start; from < end; from += RANGE_BYTES)
    ranges.push([from, Math.min(end, from + RANGE_BYTES)]);
  return ranges;
}

/** Moves to the next node outside the current subtree but inside the ancestor at `baseDepth`. */
function skipSubtree(cursor: Cursor, baseDepth: number): boolean {
  for (; cursor.depth > baseDepth; cursor.gotoParent()) if (cursor.gotoNextSibling()) return true;
  return false;
}

/**
 * Moves forward to the first descendant of the ancestor at `baseDepth` whose own text (its key, and
 * its scalar or opening bracket) has a byte at or after `offset`. That may be the current node.
 */
export function advanceToOffset(cursor: Cursor, baseDepth: number, offset: number): boolean {
  for (;;) {
    const { end } = cursor;
    if (end <= offset) {
      if (offset - end > MIN_BYTES_FOR_SEEK && cursor.depth > baseDepth) cursor.gotoParent();
      else if (!skipSubtree(cursor, baseDepth)) return false;
    } else if (cursor.depth > baseDepth && (!cursor.isContainer || cursor.start >= offset)) {
      return true;
    } else {
      const hasEntered =
        (cursor.isLarge && cursor.gotoChildAtOffset(offset)) || cursor.gotoFirstChild();
      if ((!hasEntered || cursor.end <= offset) && !skipSubtree(cursor, baseDepth)) return false;
    }
  }
}

/**
 * Moves from the ancestor at `baseDepth` to its first descendant that starts at or after `offset`.
 */
export function advanceToNodeStart(cursor: Cursor, baseDepth: number, offset: number): boolean {
  return (
    advanceToOffset(cursor, baseDepth, offset) &&
    (cursor.nodeStartOffset >= offset || cursor.gotoNextNode(baseDepth))
  );
}
