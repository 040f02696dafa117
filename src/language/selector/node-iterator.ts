import type { RecordSkipper } from '../../engine/batch/record-skipper.ts';
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { Checkpoint } from '../../engine/index/sparse-index.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import { type DescendStage, type IterateStage, resolveSliceBounds } from './selector-stages.ts';

/**
 * Moves a cursor to each node of `[]`, a slice or `..` that overlaps the byte range `[from, to)`.
 * Between calls, the caller may move the cursor to any descendant of the current node.
 */
export class NodeIterator {
  from = Number.NEGATIVE_INFINITY;
  to = Number.POSITIVE_INFINITY;
  /** The depth of the cursor when `gotoFirst` was called. */
  baseDepth = 0;
  /** If set, the next step of `..` skips the descendants of the current node. */
  shouldSkipChildren = false;
  readonly isRecursive: boolean;
  /** Not for `..`. After `gotoNext`, the caller must ignore the node if its weight is 0. */
  skipper: RecordSkipper | undefined = undefined;
  private readonly slice: IterateStage['slice'];
  private depth = 0;
  private endIndex = 0;

  constructor(stage: IterateStage | DescendStage) {
    this.isRecursive = stage.type === 'descend';
    this.slice = stage.type === 'iterate' ? stage.slice : undefined;
  }

  gotoFirst(cursor: Cursor): boolean {
    this.skipper?.reset();
    this.baseDepth = cursor.depth;
    this.shouldSkipChildren = false;
    this.depth = this.isRecursive ? cursor.depth : cursor.depth + 1;
    if (this.isRecursive) return true;
    const { slice } = this;
    const { length } = cursor;
    if (slice && cursor.type !== ARRAY) return false;
    const [startIndex, endIndex] = slice ? resolveSliceBounds(slice, length) : [0, length];
    this.endIndex = endIndex;
    if (this.skipper && !slice && cursor.isLarge)
      cursor.setReadAhead(Math.max(this.from, cursor.start), Math.min(this.to, cursor.end));
    return (
      this.gotoFirstChildInRange(cursor, startIndex) &&
      cursor.index < this.endIndex &&
      cursor.nodeStartOffset < this.to
    );
  }

  gotoNext(cursor: Cursor): boolean {
    cursor.gotoDepth(this.depth);
    const hasMoved = this.isRecursive
      ? this.gotoNextDescendant(cursor)
      : this.gotoNextCandidate(cursor);
    return hasMoved && cursor.nodeStartOffset < this.to;
  }

  private gotoNextCandidate(cursor: Cursor): boolean {
    if (cursor.index + 1 >= this.endIndex || !cursor.gotoNextSibling()) return false;
    this.skipper?.skipSiblings(cursor, this.endIndex, this.to);
    return true;
  }

  private gotoNextDescendant(cursor: Cursor): boolean {
    const hasEnteredChild = !this.shouldSkipChildren && this.gotoFirstChildInRange(cursor, 0);
    this.shouldSkipChildren = false;
    const hasMoved = hasEnteredChild || cursor.gotoNextNode(this.baseDepth, 0);
    this.depth = cursor.depth;
    return hasMoved;
  }

  /** Moves to the first child whose index is at least `startIndex` and that ends after `from`. */
  private gotoFirstChildInRange(cursor: Cursor, startIndex: number): boolean {
    const { from } = this;
    if (cursor.nodeStartOffset >= from)
      return startIndex === 0 ? cursor.gotoFirstChild() : cursor.gotoChild(startIndex);
    const { index } = cursor.tree;
    const checkpoint = cursor.isLarge
      ? index.findLastCheckpoint(cursor.extent, Checkpoint.OFFSET, from)
      : -1;
    const checkpointChildIndex =
      checkpoint < 0 ? 0 : index.checkpoints.get(checkpoint, Checkpoint.CHILD);
    if (!cursor.gotoChild(Math.max(startIndex, checkpointChildIndex))) return false;
    while (cursor.end <= from) {
      if (cursor.gotoNextSibling()) continue;
      cursor.gotoParent();
      return false;
    }
    return true;
  }
}
