import { Fault } from '../../errors.ts';
import type { ByteSource } from '../byte-source.ts';
import type { SparseIndex } from '../index/sparse-index.ts';

import { AFTER_VALUE, SLOT_SIZE, START, STRING } from '../kernels/tape.ts';
import { getInitialState, Scanner } from '../scanner/scanner.ts';
import {
  getSharedSnapshot,
  MAX_SHARED_SNAPSHOT_BYTES,
  saveSharedSnapshot,
  TapeSnapshot,
} from '../scanner/tape-snapshot.ts';

/**
 * A seek may need only one node, so it reads the minimum. Each sequential load doubles the size.
 */
const MIN_WINDOW_BYTES = 4 * 1024;
const MAX_WINDOW_BYTES = 128 * 1024;
/** The window size for a range that will be read entirely. Each window has a fixed cost in JavaScript. */
const READ_AHEAD_WINDOW_BYTES = 512 * 1024;
/** After this many full windows, a memory of the cursor's own is cheaper than copying each one. */
const MIN_WINDOW_COUNT_FOR_OWN_KERNELS = 16;
/** A longer line is a large node, which requires an exact index. */
const MAX_UNINDEXED_LINE_BYTES = 256 * 1024;

/**
 * The tape of consecutive children of one container. Either every child is entirely within the
 * window, or the window has one large child, whose end is in the index and whose children are not
 * loaded.
 */
export class TapeWindow {
  private readonly ownSnapshot = new TapeSnapshot();
  /** The current bytes and tape. Read-only, because other cursors may share them. */
  snapshot = this.ownSnapshot;
  /** The row of the large child in the index's `extents`, or -1. */
  extent = -1;
  /** A byte range whose nodes the caller will read in order. */
  readAheadStart = 0;
  readAheadEnd = 0;
  private size = MIN_WINDOW_BYTES;
  private fullWindowCount = 0;
  /** Scans the current window again, if it is in the memory that a failed load overwrites. */
  private restoreWindow: (() => void) | undefined = undefined;
  private readonly scanner: Scanner;

  constructor(
    source: ByteSource,
    private readonly index: SparseIndex,
    isLineDelimited: boolean,
  ) {
    this.scanner = new Scanner(source, { isRecording: true, isLineDelimited });
  }

  /**
   * Scans consecutive children from byte offset `start`, which must be a child boundary in a
   * container of type `containerType`. Returns false and leaves the window unchanged at the end of
   * input under an approximate index.
   */
  load(start: number, containerType: number, state: number, isSequential: boolean): boolean {
    const { scanner, index } = this;
    if (start === 0 && index.size < MAX_SHARED_SNAPSHOT_BYTES && !index.isApproximate) {
      if (!getSharedSnapshot(index, scanner.source)) {
        this.size = index.size + 1;
        this.scanFrom(start, containerType, state);
        saveSharedSnapshot(index, scanner);
      }
      this.snapshot = getSharedSnapshot(index, scanner.source) as TapeSnapshot;
      this.extent = -1;
      return true;
    }
    this.size =
      isSequential && this.extent < 0
        ? Math.min(this.size * 2, MAX_WINDOW_BYTES)
        : MIN_WINDOW_BYTES;
    const isReadAhead =
      this.extent < 0 && start >= this.readAheadStart && start < this.readAheadEnd;
    if (isReadAhead)
      this.size = Math.min(this.readAheadEnd - start + MIN_WINDOW_BYTES, READ_AHEAD_WINDOW_BYTES);
    const needsOwnKernels =
      isReadAhead ||
      (this.size === MAX_WINDOW_BYTES &&
        ++this.fullWindowCount >= MIN_WINDOW_COUNT_FOR_OWN_KERNELS);
    if (needsOwnKernels && !scanner.hasOwnKernels)
      scanner.acquireOwnKernels(READ_AHEAD_WINDOW_BYTES);
    const end = this.scanFrom(start, containerType, state);
    if (end === 0) {
      this.restoreWindow?.();
      return false;
    }
    this.snapshot = this.ownSnapshot.capture(scanner, end);
    if (scanner.hasOwnKernels) {
      const { size } = this;
      this.restoreWindow = () => {
        this.size = size;
        this.ownSnapshot.capture(scanner, this.scanFrom(start, containerType, state));
      };
    }
    return true;
  }

  /** Loads the implicit top-level array as a single large node. */
  loadTopLevel(type: number): void {
    const { scanner } = this;
    scanner.loadWindow(0, 0);
    scanner.enterContainer(type, 0, false);
    scanner.recordScalar(type, -1);
    this.snapshot = this.ownSnapshot.capture(scanner, SLOT_SIZE);
    this.extent = 0;
  }

  /** Returns the slot after the last complete child. */
  private scanFrom(start: number, containerType: number, startState: number): number {
    const { scanner } = this;
    const { isApproximate } = this.index;
    let offset = start;
    let state = startState;
    for (;;) {
      scanner.loadWindow(offset, this.size);
      scanner.state = state;
      scanner.enterContainer(containerType, 0, true);
      // A syntax error after the indexed range is left for the indexer to report.
      const hasStopped = scanner.run() !== 'endOfBuffer';
      const end = scanner.depth > 0 ? scanner.kernels.openSlots[1] : scanner.slot;
      this.extent = end > 0 ? -1 : this.findLargeChild();
      if (end > 0) return end;
      if (this.extent >= 0) return SLOT_SIZE;
      const isWhitespaceOnly = scanner.offset === scanner.limit && scanner.depth === 0;
      if (isApproximate && isWhitespaceOnly && scanner.isAtInputEnd && startState === AFTER_VALUE)
        return 0;
      if (hasStopped || !scanner.isFull || (isApproximate && this.size >= MAX_UNINDEXED_LINE_BYTES))
        throw createIndexMismatchError(offset);
      // Skip the whitespace before the first child. If there is none, enlarge the window.
      const whitespaceLength = scanner.depth > 0 ? 0 : scanner.nodeStartOffset;
      offset += whitespaceLength;
      if (whitespaceLength === 0) this.size *= 2;
      else
        state = whitespaceLength < scanner.offset ? getInitialState(containerType) : scanner.state;
    }
  }

  private findLargeChild(): number {
    const { scanner } = this;
    if (scanner.depth === 0 && !scanner.isAtStringValue) return -1;
    if (scanner.depth === 0) scanner.recordScalar(STRING, -1);
    return this.index.findExtent(scanner.origin + scanner.kernels.tape[START]);
  }
}

function createIndexMismatchError(offset: number): Fault {
  return new Fault({
    kind: 'conflict',
    code: 'changed',
    message: 'The content does not match the index',
    offset,
  });
}
