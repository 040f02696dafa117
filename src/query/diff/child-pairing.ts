import type { Cursor } from '../../engine/cursor/cursor.ts';
import { getPassCount, type KeyTable } from '../../formats/shared/key-table.ts';
import { areKeysEqual } from '../../value/compare-values.ts';
import type { NodeList } from '../match-lists.ts';

/**
 * One result of pairing the children of two containers. A `Pairing` yields each step with the
 * cursors on the affected children, and requires them to be there when it is resumed. `continue`
 * reports nothing, and lets a long computation be interrupted.
 */
type PairingStep = 'pair' | 'remove' | 'add' | 'continue';

export type Pairing = Generator<PairingStep, void>;

/** The items of the array that `cursor` is positioned on. */
export class ArrayItemList implements NodeList {
  readonly length: number;
  /** The end offset of the array. */
  readonly end: number;
  private readonly depth: number;
  private pinnedIndex = -1;
  private pinnedSiblingOffset = 0;

  constructor(readonly cursor: Cursor) {
    ({ length: this.length, end: this.end, depth: this.depth } = cursor);
  }

  gotoNode(index: number): Cursor {
    const { cursor, pinnedIndex } = this;
    if (cursor.depth === this.depth) cursor.gotoChild(index);
    if (index < cursor.index && pinnedIndex >= 0 && pinnedIndex <= index)
      cursor.restorePosition(pinnedIndex, this.pinnedSiblingOffset);
    if (index !== cursor.index) cursor.gotoSibling(index);
    return cursor;
  }

  pinNode(index: number): void {
    this.pinnedSiblingOffset = this.gotoNode(index).siblingOffset;
    this.pinnedIndex = index;
  }

  /**
   * Returns the index of the last item that starts at or before `offset`, using the checkpoints.
   */
  findIndexAtOffset(offset: number): number {
    this.cursor.gotoDepth(this.depth);
    this.cursor.gotoChildAtOffset(offset);
    return this.cursor.index;
  }
}

/** Pairs the members of two objects by key. The last duplicate of a key takes precedence. */
export function* pairMembers(a: Cursor, b: Cursor, keysA: KeyTable, keysB: KeyTable): Pairing {
  const [depthA, depthB] = [a.depth, b.depth];
  const passCount = getPassCount(Math.max(a.length, b.length));
  for (let pass = 0; pass < passCount; pass++) {
    keysA.fill(a, pass, passCount);
    keysB.fill(b, pass, passCount);
    a.gotoFirstChild();
    b.gotoFirstChild();
    for (let row = 0; row < keysA.length; row++) {
      const hash = keysA.getHash(row);
      keysA.gotoMember(a, row);
      let rowB = keysB.findRow(hash);
      while (rowB >= 0 && !areKeysEqual(a, keysB.gotoMember(b, rowB)))
        rowB = keysB.findRow(hash, rowB);
      if (rowB >= 0) keysB.markDeleted(rowB);
      yield rowB >= 0 ? 'pair' : 'remove';
    }
    for (let row = 0; row < keysB.length; row++) {
      if (keysB.isDeleted(row)) continue;
      keysB.gotoMember(b, row);
      yield 'add';
    }
    a.gotoDepth(depthA);
    b.gotoDepth(depthB);
  }
}
