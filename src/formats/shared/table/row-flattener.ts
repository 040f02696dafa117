import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { OBJECT } from '../../../engine/kernels/tape.ts';
import type { ShadowedIndexes } from '../../format.ts';
import { findShadowedMembers } from '../duplicate-keys.ts';
import type { FieldCounter } from './field-trie.ts';
import { FieldNode } from './field-trie.ts';

/**
 * Flattens one row at a time into cells. Objects are flattened, and so is a row that is an array.
 * Any other array, and an empty object, is one cell.
 */
export class RowFlattener {
  readonly root = new FieldNode();
  /** The field of each cell, in source order. Only the first `cellCount` entries are valid. */
  readonly fields: FieldNode[] = [];
  cellCount = 0;
  /** The number of the row's members that were skipped because their key occurs again. */
  shadowedMemberCount = 0;
  private rowId = 0;
  /** The locations of the cells: tape slots, or `cellIndexPaths` if the row is large. */
  private readonly cellSlots: number[] = [];
  private rowSlot = 0;
  private cellIndexPaths: number[][] | undefined = undefined;
  private depth = 0;

  constructor(private readonly fieldCounter?: FieldCounter) {}

  /** Flattens the cursor's node. */
  readRow(cursor: Cursor): void {
    this.depth = cursor.depth;
    if (!this.flatten(cursor, undefined)) {
      cursor.gotoDepth(this.depth);
      this.flatten(cursor, []);
    }
    this.rowSlot = cursor.slot;
  }

  /** Returns -1 if `field` is not a cell of the current row. */
  findCellIndex(field: FieldNode): number {
    const { cellIndex } = field;
    return cellIndex < this.cellCount && this.fields[cellIndex] === field ? cellIndex : -1;
  }

  /** Moves `cursor` to a cell's value. The cursor's path is invalid until `gotoRow` is called. */
  gotoCell(cursor: Cursor, cellIndex: number): void {
    if (this.cellIndexPaths) cursor.seek(this.cellIndexPaths[cellIndex]);
    else cursor.slot = this.cellSlots[cellIndex];
  }

  gotoRow(cursor: Cursor): void {
    if (this.cellIndexPaths) cursor.gotoDepth(this.depth);
    else cursor.slot = this.rowSlot;
  }

  /**
   * If `shadowedByDepth` is undefined, returns false at the first duplicate key. Otherwise records
   * shadowed members in it, and skips them.
   */
  private flatten(cursor: Cursor, shadowedByDepth: ShadowedIndexes[] | undefined): boolean {
    const { depth, root } = this;
    const rowId = ++this.rowId;
    this.cellCount = 0;
    this.shadowedMemberCount = 0;
    this.cellIndexPaths = cursor.isLarge ? [] : undefined;
    if (!cursor.isContainer) this.addCell(cursor, root);
    let parent = root;
    let previousField: FieldNode | undefined;
    if (!enterContainer(cursor, shadowedByDepth)) return true;
    for (;;) {
      if (!shadowedByDepth?.[cursor.depth]?.has(cursor.index)) {
        const field = this.resolveField(cursor, parent, previousField);
        if (field.lastRowId === rowId) return false;
        field.lastRowId = rowId;
        if (cursor.type === OBJECT && enterContainer(cursor, shadowedByDepth)) {
          parent = field;
          previousField = undefined;
          continue;
        }
        this.addCell(cursor, field);
        previousField = field;
      } else this.shadowedMemberCount++;
      while (!cursor.gotoNextSibling()) {
        cursor.gotoParent();
        if (cursor.depth === depth) return true;
        previousField = parent;
        parent = parent.parent as FieldNode;
      }
    }
  }

  private resolveField(
    cursor: Cursor,
    parent: FieldNode,
    previousField: FieldNode | undefined,
  ): FieldNode {
    const expected = previousField ? previousField.expectedNextSibling : parent.expectedFirstChild;
    if (expected?.key && cursor.hasKey && cursor.matchesKey(expected.key)) return expected;
    const field =
      parent.findChild(cursor) ??
      parent.getOrCreateChild(cursor.hasKey ? cursor.getKey() : cursor.index);
    if (previousField) previousField.expectedNextSibling = field;
    else parent.expectedFirstChild = field;
    return field;
  }

  private addCell(cursor: Cursor, field: FieldNode): void {
    this.fieldCounter?.add(field);
    const cellIndex = this.cellCount++;
    field.cellIndex = cellIndex;
    this.fields[cellIndex] = field;
    this.cellSlots[cellIndex] = cursor.slot;
    this.cellIndexPaths?.push(cursor.getIndexPath());
  }
}

function enterContainer(cursor: Cursor, shadowedByDepth: ShadowedIndexes[] | undefined): boolean {
  if (shadowedByDepth)
    shadowedByDepth[cursor.depth + 1] =
      cursor.type === OBJECT ? findShadowedMembers(cursor) : undefined;
  return cursor.gotoFirstChild();
}
