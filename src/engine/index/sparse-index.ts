import { findPartitionPoint } from '../binary-search.ts';
import type { ExtensionOffsets } from '../scanner/scanner-state.ts';
import type { SnapshotHolder } from '../scanner/tape-snapshot.ts';
import { Float64Table } from './float64-table.ts';

/** The start offset assigned to the implicit top-level container, which is row 0 of `extents`. */
export const TOP_LEVEL = -1;

/**
 * Columns of `extents`, which has a row per large container or string. `END` is infinite until the
 * node is closed.
 */
export const Extent = { START: 0, END: 1, COUNT: 2, NON_COMPACT_BYTES: 3 } as const;
/** Columns of `checkpoints`: offsets at which a scan of a large container's children can start. */
export const Checkpoint = { OFFSET: 0, CONTAINER: 1, CHILD: 2 } as const;
/** Columns of `lines`: the 0-based position of an offset. */
export const Line = { OFFSET: 0, LINE: 1, COLUMN: 2 } as const;
/** Columns of `invalidLines`, which has a row per skipped line of JSON Lines. `LINE` is 0-based. */
export const InvalidLine = { START: 0, END: 1, LINE: 2 } as const;
/**
 * Columns of `blocks`: each transcoded block's offsets in the source and the JSON text, and the row
 * and cell counts before it.
 */
export const Block = { SOURCE: 0, TEXT: 1, ROW: 2, CELL: 3 } as const;

/**
 * Columns of `uncheckedRanges`: where indexing with `checksKeys` could not exclude a duplicate key.
 * A row whose `END` is -1 is the own keys of one object, which crossed the end of a window.
 */
export const UncheckedRange = { START: 0, END: 1 } as const;

/** A serializable index, for the cache and for worker threads. */
export interface IndexData {
  extents: Float64Array;
  checkpoints: Float64Array;
  lines: Float64Array;
  invalidLines: Float64Array;
  blocks: Float64Array;
  uncheckedRanges: Float64Array;
  /** Empty if the counts are unknown. */
  nodeCountsByDepth: number[];
  extensionOffsets: ExtensionOffsets;
  /** Bloom filters by the start offset of their object. See `large-object.ts`. */
  keyFilters: Map<number, Int32Array>;
  /** See `line-offset-index.ts`. */
  isApproximate?: boolean;
}

/**
 * The result of scanning a text: a few numbers per block, and none for nodes smaller than a block.
 * Every table is sorted by its first column.
 */
export class SparseIndex implements SnapshotHolder {
  readonly extents: Float64Table;
  readonly checkpoints: Float64Table;
  readonly lines: Float64Table;
  readonly invalidLines: Float64Table;
  readonly blocks: Float64Table;
  readonly uncheckedRanges: Float64Table;
  nodeCountsByDepth: number[];
  readonly extensionOffsets: ExtensionOffsets;
  readonly keyFilters: Map<number, Int32Array>;
  readonly isApproximate: boolean;
  sharedSnapshot: SnapshotHolder['sharedSnapshot'];

  constructor(data: Partial<IndexData> = {}) {
    this.extents = new Float64Table(4, data.extents);
    this.checkpoints = new Float64Table(3, data.checkpoints);
    this.lines = new Float64Table(3, data.lines);
    this.invalidLines = new Float64Table(3, data.invalidLines);
    this.blocks = new Float64Table(4, data.blocks);
    this.uncheckedRanges = new Float64Table(2, data.uncheckedRanges);
    this.nodeCountsByDepth = data.nodeCountsByDepth ?? [];
    this.extensionOffsets = data.extensionOffsets ?? {};
    this.keyFilters = data.keyFilters ?? new Map();
    this.isApproximate = data.isApproximate ?? false;
  }

  toData(): IndexData {
    return {
      extents: this.extents.usedCells,
      checkpoints: this.checkpoints.usedCells,
      lines: this.lines.usedCells,
      invalidLines: this.invalidLines.usedCells,
      blocks: this.blocks.usedCells,
      uncheckedRanges: this.uncheckedRanges.usedCells,
      nodeCountsByDepth: this.nodeCountsByDepth,
      extensionOffsets: this.extensionOffsets,
      keyFilters: this.keyFilters,
      isApproximate: this.isApproximate,
    };
  }

  /** The number of top-level values. */
  get topLevelCount(): number {
    return this.extents.get(0, Extent.COUNT);
  }

  /** The input size in bytes. Infinite until indexing has finished. */
  get size(): number {
    return this.extents.get(0, Extent.END);
  }

  /** Returns the `extents` row of the large node at offset `start`, or -1. */
  findExtent(start: number): number {
    const row = this.extents.findLastAtMost(Extent.START, start);
    return row >= 0 && this.extents.get(row, Extent.START) === start ? row : -1;
  }

  /** Returns the `checkpoints` rows of the container in row `extent`. */
  listCheckpoints(extent: number): number[] {
    const { checkpoints, extents } = this;
    const start = extents.get(extent, Extent.START);
    const lastRow = checkpoints.findLastAtMost(Checkpoint.OFFSET, extents.get(extent, Extent.END));
    const rows: number[] = [];
    for (
      let row = checkpoints.findLastAtMost(Checkpoint.OFFSET, start) + 1;
      row <= lastRow;
      row++
    ) {
      if (checkpoints.get(row, Checkpoint.CONTAINER) === start) rows.push(row);
    }
    return rows;
  }

  /** Returns the container's last checkpoint whose `column` is at most `value`, or -1. */
  findLastCheckpoint(extent: number, column: number, value: number): number {
    const { checkpoints, extents } = this;
    const start = extents.get(extent, Extent.START);
    const firstRow = checkpoints.findLastAtMost(Checkpoint.OFFSET, start) + 1;
    const endRow =
      checkpoints.findLastAtMost(Checkpoint.OFFSET, extents.get(extent, Extent.END)) + 1;
    // The checkpoints of descendants are interleaved with the container's own. Rows up to
    // `searchedRow` were examined by an earlier probe, and are not examined again.
    let searchedRow = firstRow - 1;
    let foundRow = -1;
    findPartitionPoint(firstRow, endRow, (row) => {
      let ownRow = row;
      while (ownRow > searchedRow && checkpoints.get(ownRow, Checkpoint.CONTAINER) !== start)
        ownRow--;
      if (ownRow > searchedRow) {
        if (checkpoints.get(ownRow, column) > value) return false;
        foundRow = ownRow;
      }
      searchedRow = row;
      return true;
    });
    return foundRow;
  }
}
