import type { ByteSource } from '../byte-source.ts';
import { Checkpoint, Extent, type SparseIndex } from '../index/sparse-index.ts';
import type { Key } from '../kernels/key.ts';
import {
  AFTER_VALUE,
  ARRAY,
  COUNT,
  END,
  EXPECT_VALUE,
  INFO,
  NEXT,
  OBJECT,
  SLOT_SIZE,
  START,
  TOP_LEVEL_LINES,
  TOP_LEVEL_VALUES,
  TYPE_MASK,
} from '../kernels/tape.ts';
import { getInitialState } from '../scanner/scanner.ts';
import { getNextSlot, type TapeSnapshot } from '../scanner/tape-snapshot.ts';
import { findLastKey } from './key-lookup.ts';
import { gotoLargeObjectMember } from './large-object.ts';
import { NodeReader } from './node.ts';
import type { Path } from './path.ts';

/**
 * A sibling at most this many positions ahead is reached by iteration instead of an index lookup.
 */
const MAX_LINEAR_SEEK_DISTANCE = 64;
const MIN_BYTES_FOR_READ_AHEAD = 2 * 1024 * 1024;

/** The tree that a cursor moves in. `Tree` implements it. */
export interface CursorTree {
  readonly source: ByteSource;
  readonly index: SparseIndex;
  readonly isLineDelimited: boolean;
  readonly isSequence: boolean;
  createCursor(rootOffset?: number): Cursor;
}

/** The cursor's position at one depth, saved when it moves to a child. */
interface Ancestor {
  slot: number;
  index: number;
  siblingCount: number;
}

function createAncestor(): Ancestor {
  return { slot: 0, index: 0, siblingCount: 0 };
}

/** An ancestor that is too large for the tape. */
interface LargeAncestor {
  nodeStartOffset: number;
  extent: number;
  /** The container type of its children, and the offset after its opening bracket. */
  containerType: number;
  contentOffset: number;
  key: string | undefined;
}

/**
 * A movable position in a tree. It uses bounded memory and allocates no object per node. Each
 * `goto` method returns false and leaves the position unchanged if the target does not exist.
 */
export class Cursor extends NodeReader {
  /** 0 at the root. */
  depth = 0;
  /** The index of the current node in its parent. */
  index = 0;
  /** The child count of the parent. */
  siblingCount = 1;
  /** The ancestors at depths below `largeAncestors.length`. Deeper ancestors are on the tape. */
  private readonly largeAncestors: LargeAncestor[] = [];
  private readonly ancestors = [createAncestor()];
  /** The slot after the last child in the window. */
  private tapeEnd = 0;
  /** The child index of the node in slot 0. */
  private firstLoadedIndex = 0;

  /** With `rootOffset`, the root is the value at that offset instead of the whole text. */
  constructor(
    readonly tree: CursorTree,
    private readonly rootOffset?: number,
  ) {
    super(tree.source, tree.index, tree.isLineDelimited);
    this.reloadNode(rootOffset ?? 0);
  }

  /** Makes the node in `slot` the root. It must not be large, and its ancestors are unreachable. */
  attachToNode(snapshot: TapeSnapshot, slot: number): this {
    this.window.snapshot = snapshot;
    this.largeAncestors.length = 0;
    this.depth = 0;
    this.siblingCount = 1;
    this.attachWindow(0);
    this.slot = slot;
    return this;
  }

  /** Whether the node's siblings are loaded a window at a time. */
  get hasLargeParent(): boolean {
    return this.depth > 0 && this.depth === this.largeAncestors.length;
  }

  /** Declares that the nodes in `[from, to)` will be read in order, so that they are loaded in bulk. */
  setReadAhead(from: number, to: number): void {
    const { size } = this.sparseIndex;
    const shouldReadAhead = Number.isFinite(size) && size >= MIN_BYTES_FOR_READ_AHEAD;
    this.window.readAheadStart = from;
    this.window.readAheadEnd = shouldReadAhead ? Math.min(to, size) : 0;
  }

  /** The offset of the parent's value. Invalid at the root. */
  get parentStart(): number {
    const largeParent = this.largeAncestors[this.depth - 1];
    if (largeParent) return this.sparseIndex.extents.get(largeParent.extent, Extent.START);
    return this.window.snapshot.origin + this.tape[this.parentSlot + START];
  }

  gotoFirstChild(): boolean {
    const { tape, slot } = this;
    if (tape[slot | END] < 0) return this.gotoChild(0);
    if ((tape[slot | INFO] & TYPE_MASK) < ARRAY) return false;
    const childCount = tape[slot | COUNT];
    if (childCount === 0) return false;
    this.pushAncestor(slot, 0, childCount);
    this.slot = slot + SLOT_SIZE;
    return true;
  }

  gotoNextSibling(): boolean {
    const { tape, slot } = this;
    const index = this.index + 1;
    if (index >= this.siblingCount) return false;
    const isSmallContainer = (tape[slot | INFO] & TYPE_MASK) >= ARRAY && tape[slot | END] >= 0;
    const nextSlot = isSmallContainer ? tape[slot | NEXT] : slot + SLOT_SIZE;
    if (nextSlot >= this.tapeEnd) return this.loadNextWindow();
    this.slot = nextSlot;
    this.index = index;
    return true;
  }

  /** Moves to the last sibling in the window. The node must be a small child of a large parent. */
  gotoLastLoadedSibling(): void {
    const { tape, tapeEnd, siblingCount } = this;
    let { slot, index } = this;
    for (let next = getNextSlot(tape, slot); next < tapeEnd && index + 1 < siblingCount; index++) {
      slot = next;
      next = getNextSlot(tape, slot);
    }
    this.slot = slot;
    this.index = index;
  }

  gotoParent(): boolean {
    if (this.depth === 0) return false;
    const parent = this.ancestors[--this.depth];
    this.index = parent.index;
    this.siblingCount = parent.siblingCount;
    if (this.depth >= this.largeAncestors.length) this.slot = parent.slot;
    else this.reloadNode((this.largeAncestors.pop() as LargeAncestor).nodeStartOffset);
    return true;
  }

  /** Moves to the ancestor at `depth`. Does nothing if the cursor is at or above that depth. */
  gotoDepth(depth: number): void {
    while (this.depth > depth) this.gotoParent();
  }

  gotoChild(index: number): boolean {
    const childCount = this.length;
    if (index < 0 || index >= childCount) return false;
    if (!this.isLarge) return this.gotoFirstChild() && this.gotoSibling(index);
    const isTopLevel = this.extent === 0;
    this.largeAncestors.push({
      nodeStartOffset: this.nodeStartOffset,
      extent: this.extent,
      containerType: isTopLevel
        ? this.tree.isLineDelimited
          ? TOP_LEVEL_LINES
          : TOP_LEVEL_VALUES
        : this.type,
      contentOffset: isTopLevel ? 0 : this.start + 1,
      key: this.hasKey ? this.getKey() : undefined,
    });
    this.pushAncestor(0, 0, childCount);
    this.loadFromCheckpoint(index, true);
    return this.gotoSibling(index);
  }

  /** Moves to the sibling at `index`, which may precede the current node. */
  gotoSibling(index: number): boolean {
    if (index < 0 || index >= this.siblingCount) return false;
    const hasLargeParent = this.depth === this.largeAncestors.length;
    if (index < this.index) {
      this.slot = hasLargeParent ? 0 : this.parentSlot + SLOT_SIZE;
      this.index = hasLargeParent ? this.firstLoadedIndex : 0;
    }
    const isDistant = index < this.index || index > this.index + MAX_LINEAR_SEEK_DISTANCE;
    if (hasLargeParent && isDistant) this.loadFromCheckpoint(index, index < this.index);
    while (this.index < index && this.gotoNextSibling());
    return true;
  }

  /** Together with `index`, identifies this node among its siblings for `restorePosition`. */
  get siblingOffset(): number {
    return this.depth === this.largeAncestors.length
      ? this.nodeStartOffset
      : this.slot - this.parentSlot;
  }

  /** Moves to a previously visited sibling without scanning from the preceding checkpoint. */
  restorePosition(index: number, siblingOffset: number): void {
    if (this.depth > this.largeAncestors.length) {
      this.index = index;
      this.slot = this.parentSlot + siblingOffset;
    } else if (index >= this.index && index <= this.index + MAX_LINEAR_SEEK_DISTANCE)
      this.gotoSibling(index);
    else
      this.loadWindow(
        siblingOffset,
        getInitialState(this.largeAncestors[this.depth - 1].containerType),
        index,
        false,
      );
  }

  /** Moves to the last member of the current object whose key equals `key`. */
  gotoMember(key: Key): boolean {
    const { tape, slot } = this;
    if ((tape[slot | INFO] & TYPE_MASK) !== OBJECT) return false;
    if (tape[slot | END] < 0) return gotoLargeObjectMember(this, key);
    const childCount = tape[slot | COUNT];
    const index = findLastKey(this, slot + SLOT_SIZE, childCount, key);
    if (index >= 0) this.pushAncestor(slot, index, childCount);
    return index >= 0;
  }

  /**
   * Moves to the next node in preorder under the ancestor at `baseDepth`, descending to at most
   * `maxDepth`. After the last node, moves to that ancestor and returns false.
   */
  gotoNextNode(baseDepth: number, maxDepth = Number.POSITIVE_INFINITY): boolean {
    if (this.depth < maxDepth && this.gotoFirstChild()) return true;
    for (; this.depth > baseDepth; this.gotoParent()) if (this.gotoNextSibling()) return true;
    return false;
  }

  /** Returns the child indexes from the root to the current node, for `seek`. */
  getIndexPath(): number[] {
    return this.depth === 0
      ? []
      : [...this.ancestors.slice(1, this.depth), this].map(({ index }) => index);
  }

  /**
   * Moves to the node at `indexPath`. If it does not exist, moves to its deepest existing ancestor
   * and returns false.
   */
  seek(indexPath: readonly number[]): boolean {
    const currentPath = this.getIndexPath();
    let commonLength = 0;
    while (
      commonLength < currentPath.length &&
      currentPath[commonLength] === indexPath[commonLength]
    )
      commonLength++;
    this.gotoDepth(commonLength + 1);
    if (
      this.depth > commonLength &&
      !(commonLength < indexPath.length && this.gotoSibling(indexPath[commonLength]))
    )
      this.gotoParent();
    while (this.depth < indexPath.length) if (!this.gotoChild(indexPath[this.depth])) return false;
    return true;
  }

  /** Moves to the last child whose `nodeStartOffset` is at most `offset`. */
  gotoChildAtOffset(offset: number): boolean {
    const checkpoint = this.isLarge
      ? this.sparseIndex.findLastCheckpoint(this.extent, Checkpoint.OFFSET, offset)
      : -1;
    const nearestIndex =
      checkpoint < 0 ? 0 : this.sparseIndex.checkpoints.get(checkpoint, Checkpoint.CHILD);
    if (!this.gotoChild(Math.min(nearestIndex, this.length - 1))) return false;
    while (this.end <= offset && this.gotoNextSibling());
    if (this.nodeStartOffset <= offset || this.gotoSibling(this.index - 1)) return true;
    this.gotoParent();
    return false;
  }

  /** Returns the keys and array indexes from the root to the current node. */
  getPath(): Path {
    const { slot, largeAncestors, ancestors } = this;
    const path: Array<string | number> = [];
    for (let depth = 1; depth <= this.depth; depth++) {
      const index = depth === this.depth ? this.index : ancestors[depth].index;
      this.slot =
        depth === this.depth || depth < largeAncestors.length ? slot : ancestors[depth].slot;
      if (depth < largeAncestors.length) path.push(largeAncestors[depth].key ?? index);
      else path.push(this.hasKey ? this.getKey() : index);
    }
    return path;
  }

  private get parentSlot(): number {
    return this.ancestors[this.depth - 1].slot;
  }

  /** Saves the node in `slot` as the parent of child `index`. The caller sets `this.slot`. */
  private pushAncestor(slot: number, index: number, childCount: number): void {
    const { ancestors, depth } = this;
    const parent = ancestors[depth];
    parent.slot = slot;
    parent.index = this.index;
    parent.siblingCount = this.siblingCount;
    this.depth = depth + 1;
    this.index = index;
    this.siblingCount = childCount;
    if (this.depth === ancestors.length) ancestors.push(createAncestor());
  }

  private loadNextWindow(): boolean {
    return this.loadWindow(this.end, AFTER_VALUE, this.index + 1, true);
  }

  /**
   * Loads a window at the last checkpoint before child `index` of the innermost large ancestor.
   * Unless `isForced`, does nothing if the current node is closer.
   */
  private loadFromCheckpoint(index: number, isForced: boolean): void {
    const { extent, contentOffset, containerType } =
      this.largeAncestors[this.largeAncestors.length - 1];
    const { checkpoints } = this.sparseIndex;
    const checkpoint =
      index === 0 ? -1 : this.sparseIndex.findLastCheckpoint(extent, Checkpoint.CHILD, index);
    const childIndex = checkpoint < 0 ? 0 : checkpoints.get(checkpoint, Checkpoint.CHILD);
    if (!isForced && childIndex <= this.index) return;
    this.loadWindow(
      checkpoint < 0 ? contentOffset : checkpoints.get(checkpoint, Checkpoint.OFFSET),
      getInitialState(containerType),
      childIndex,
      false,
    );
  }

  /** Loads a window whose first node is the current one, which starts at `nodeStartOffset`. */
  private reloadNode(nodeStartOffset: number): void {
    if (this.depth > 0) {
      this.loadWindow(
        nodeStartOffset,
        getInitialState(this.largeAncestors[this.depth - 1].containerType),
        this.index,
        false,
      );
    } else if (this.tree.isSequence && this.rootOffset === undefined) {
      this.window.loadTopLevel(ARRAY);
      this.attachWindow(0);
    } else this.loadWindow(nodeStartOffset, EXPECT_VALUE, 0, false);
  }

  private loadWindow(offset: number, state: number, index: number, isSequential: boolean): boolean {
    const containerType =
      this.depth === 0 ? TOP_LEVEL_VALUES : this.largeAncestors[this.depth - 1].containerType;
    if (!this.window.load(offset, containerType, state, isSequential)) return false;
    this.attachWindow(index);
    return true;
  }

  private attachWindow(index: number): void {
    ({
      tape: this.tape,
      bytes: this.bytes,
      view: this.view,
      end: this.tapeEnd,
    } = this.window.snapshot);
    this.slot = 0;
    this.firstLoadedIndex = index;
    this.index = index;
  }
}
