import { Checkpoint, Extent, SparseIndex, TOP_LEVEL } from './sparse-index.ts';

/** A container that encloses the current scan position. */
export interface OpenContainer {
  containerType: number;
  /** Its row in `extents`. */
  row: number;
  /** The running total at the container's start. */
  nonCompactByteCount: number;
}

/** Accumulates an index during a scan: its rows, the open containers and the running totals. */
export class IndexBuilder {
  readonly index = new SparseIndex();
  readonly stack: OpenContainer[];
  line = 0;
  column = 0;
  nonCompactByteCount = 0;
  private readonly nodeCountsByDepth = [0];

  /**
   * Indexes the remainder of a container from offset `start`, or the whole input if `start` is 0.
   */
  constructor(
    private readonly start: number,
    containerType: number,
    private readonly blockSize: number,
  ) {
    const row = this.index.extents.push(TOP_LEVEL, Number.POSITIVE_INFINITY, 0, 0);
    this.stack = [{ containerType, row, nonCompactByteCount: 0 }];
    this.recordPosition(start);
  }

  /** The depth of the innermost open container, relative to the one in which indexing started. */
  get depth(): number {
    return this.stack.length - 1;
  }

  get innermost(): OpenContainer {
    return this.stack[this.depth];
  }

  /** The child count of the innermost container so far. */
  get childCount(): number {
    return this.index.extents.get(this.innermost.row, Extent.COUNT);
  }

  /** An index that starts inside a container always starts after a child. */
  get hasChildren(): boolean {
    return this.childCount > 0 || (this.depth === 0 && this.start > 0);
  }

  addChildren(count: number): void {
    this.index.extents.add(this.innermost.row, Extent.COUNT, count);
  }

  addNodesAtDepth(depth: number, nodeCount: number): void {
    if (nodeCount === 0) return;
    while (this.nodeCountsByDepth.length <= depth) this.nodeCountsByDepth.push(0);
    this.nodeCountsByDepth[depth] += nodeCount;
  }

  /** Records that child `childIndex` of the innermost container can be scanned from `offset`. */
  addCheckpoint(offset: number, childIndex: number): void {
    const { checkpoints, extents } = this.index;
    if (
      checkpoints.length > 0 &&
      checkpoints.get(checkpoints.length - 1, Checkpoint.OFFSET) >= offset
    )
      return;
    checkpoints.push(offset, extents.get(this.innermost.row, Extent.START), childIndex);
  }

  recordPosition(offset: number): void {
    this.index.lines.push(offset, this.line, this.column);
  }

  /**
   * `nonCompactByteCount` counts the bytes before `start` that the running total does not include
   * yet.
   */
  openContainer(start: number, containerType: number, nonCompactByteCount: number): void {
    const row = this.index.extents.push(start, Number.POSITIVE_INFINITY, 0, 0);
    this.stack.push({
      containerType,
      row,
      nonCompactByteCount: this.nonCompactByteCount + nonCompactByteCount,
    });
  }

  /** Closes the innermost container at offset `end`. Returns true if indexing started in it. */
  closeContainer(end: number): boolean {
    const { extents, checkpoints } = this.index;
    const { row, nonCompactByteCount } = this.innermost;
    const start = extents.get(row, Extent.START);
    extents.set(row, Extent.END, end);
    extents.set(row, Extent.NON_COMPACT_BYTES, this.nonCompactByteCount - nonCompactByteCount);
    if (this.depth === 0) return true;
    this.stack.pop();
    if (end - start < this.blockSize) {
      extents.length = row;
      checkpoints.length = checkpoints.findLastAtMost(Checkpoint.OFFSET, start) + 1;
    }
    return false;
  }

  addString(start: number, end: number): void {
    if (end - start >= this.blockSize) this.index.extents.push(start, end, 0, 0);
  }

  /** Removes the index rows of the invalid line at offset `start`, and records the line. */
  discardLine(start: number): void {
    const { extents, checkpoints, invalidLines } = this.index;
    this.stack.length = 1;
    extents.length = extents.findLastAtMost(Extent.START, start - 1) + 1;
    checkpoints.length = checkpoints.findLastAtMost(Checkpoint.OFFSET, start) + 1;
    invalidLines.push(start, Number.POSITIVE_INFINITY, this.line);
  }

  /** Records the position and the node counts when the scan ends or pauses at `offset`. */
  finish(offset: number): void {
    this.recordPosition(offset);
    this.index.nodeCountsByDepth =
      this.index.invalidLines.length === 0 ? [...this.nodeCountsByDepth] : [];
  }
}
