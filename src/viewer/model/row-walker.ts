import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { FoldState } from './fold-state.ts';
import type { NodeLocation } from './node-location.ts';

/**
 * Iterates over the visible rows of a tree. A method that returns a boolean returns whether it
 * moved.
 */
export class RowWalker {
  isClosingRow = false;
  /**
   * The cursor's path, maintained incrementally: `cursor.getPath()` decodes every ancestor's key.
   */
  path: Array<string | number> = [];

  constructor(
    readonly cursor: Cursor,
    private readonly folds: FoldState,
    /** Whether each closing bracket has its own row. */
    private readonly hasClosingRows: boolean,
  ) {}

  get location(): NodeLocation {
    return {
      indexPath: this.cursor.getIndexPath(),
      path: [...this.path],
      isClosingRow: this.isClosingRow,
    };
  }

  /** Whether the children of the current node are visible. */
  get isOpen(): boolean {
    return this.cursor.length > 0 && this.folds.isOpen(this.path);
  }

  /** Moves to a location, or to its outermost folded ancestor if it is hidden. */
  seek({ indexPath, isClosingRow }: Pick<NodeLocation, 'indexPath' | 'isClosingRow'>): this {
    const { cursor } = this;
    cursor.seek(indexPath);
    this.path = [...cursor.getPath()];
    cursor.gotoDepth(this.folds.findFoldedDepth(this.path));
    this.path.length = cursor.depth;
    this.isClosingRow = Boolean(isClosingRow) && this.hasClosingRows && this.isOpen;
    return this;
  }

  gotoNextRow(): boolean {
    if (!this.isClosingRow && this.isOpen) return this.gotoChild(0);
    const { cursor } = this;
    if (this.gotoSibling(cursor.index + 1)) return true;
    if (this.hasClosingRows) return this.gotoParent() && this.gotoClosingRow();
    const startIndexPath = cursor.getIndexPath();
    while (this.gotoParent()) if (this.gotoSibling(cursor.index + 1)) return true;
    this.seek({ indexPath: startIndexPath });
    return false;
  }

  gotoPreviousRow(): boolean {
    const { cursor } = this;
    const hasMoved = this.isClosingRow
      ? this.gotoChild(cursor.length - 1)
      : this.gotoSibling(cursor.index - 1);
    if (!hasMoved) return this.gotoParent();
    this.gotoLastRow();
    return true;
  }

  /**
   * Moves down by up to `rowDelta` rows, or up if it is negative. Returns the number of rows moved.
   */
  moveBy(rowDelta: number): number {
    let movedCount = 0;
    while (
      movedCount < Math.abs(rowDelta) &&
      (rowDelta < 0 ? this.gotoPreviousRow() : this.gotoNextRow())
    )
      movedCount++;
    return movedCount;
  }

  /** Moves to the last row of the current node's subtree. */
  gotoLastRow(): this {
    if (this.hasClosingRows) this.gotoClosingRow();
    else while (this.isOpen) this.gotoChild(this.cursor.length - 1);
    return this;
  }

  gotoParent(): boolean {
    return this.cursor.gotoParent() && this.syncPath();
  }

  gotoChild(index: number): boolean {
    return this.cursor.gotoChild(index) && this.syncPath(true);
  }

  gotoSibling(index: number): boolean {
    const { cursor } = this;
    if (cursor.depth === 0) return false;
    return (
      (index === cursor.index + 1 ? cursor.gotoNextSibling() : cursor.gotoSibling(index)) &&
      this.syncPath(true)
    );
  }

  private gotoClosingRow(): true {
    this.isClosingRow = this.isOpen;
    return true;
  }

  private syncPath(hasNewStep = false): true {
    const { cursor, path } = this;
    if (hasNewStep) path[cursor.depth - 1] = cursor.hasKey ? cursor.getKey() : cursor.index;
    path.length = cursor.depth;
    this.isClosingRow = false;
    return true;
  }
}
