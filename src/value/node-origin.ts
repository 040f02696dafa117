import type { Cursor, CursorTree } from '../engine/cursor/cursor.ts';
import type { TapeSnapshot } from '../engine/scanner/tape-snapshot.ts';

/** Identifies the root of a sequence, which can start at the same offset as its first item. */
export const ROOT_OFFSET = -1;
/** A node at most this far ahead of a cursor is reached by iteration instead of an index lookup. */
const MAX_LINEAR_SEEK_BYTES = 16 * 1024;

const originsByTree = new WeakMap<CursorTree, NodeOrigin>();

export function getNodeOrigin(tree: CursorTree): NodeOrigin {
  let origin = originsByTree.get(tree);
  if (!origin) {
    origin = new NodeOrigin(tree);
    originsByTree.set(tree, origin);
  }
  return origin;
}

/** The state that all references to the nodes of one tree share. */
export class NodeOrigin {
  /** True if scalars are references too, so that they keep their locations. */
  keepsScalars = false;
  /** Idle cursors. Those for offsets keep their positions, so sequential access is fast. */
  readonly offsetCursors: Cursor[] = [];
  readonly slotCursors: Cursor[] = [];
  /** For the caller's data about this tree. */
  cache: unknown = undefined;

  constructor(readonly tree: CursorTree) {}

  acquireSlotCursor(snapshot: TapeSnapshot, slot: number): Cursor {
    return (this.slotCursors.pop() ?? this.tree.createCursor()).attachToNode(snapshot, slot);
  }

  /** Returns a cursor on the value that starts at `offset`. */
  acquireOffsetCursor(offset: number): Cursor {
    const cursor = this.offsetCursors.pop() ?? this.tree.createCursor();
    // Move to the node or one of its ancestors, then descend.
    while (cursor.depth > 0 && (offset < cursor.start || offset >= cursor.end)) {
      const isNear = offset >= cursor.end && offset - cursor.end <= MAX_LINEAR_SEEK_BYTES;
      if (!(isNear && cursor.gotoNextSibling())) cursor.gotoParent();
    }
    if (offset === ROOT_OFFSET) return cursor;
    while (cursor.start !== offset || (cursor.depth === 0 && this.tree.isSequence)) {
      if (!cursor.gotoChildAtOffset(offset)) throw new Error(`No node starts at offset ${offset}`);
    }
    return cursor;
  }
}
