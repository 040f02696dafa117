import { findPartitionPoint } from '../../../engine/binary-search.ts';
import type { Float64Table } from '../../../engine/index/float64-table.ts';
import type { Position, PositionMap } from '../../../engine/index/positions.ts';
import { Block } from '../../../engine/index/sparse-index.ts';
import { CELL_END, CELL_START, ROW_END, ROW_START } from '../../../engine/kernels/row-layout.ts';
import type { LoadedBlock } from './row-transcoder.ts';

/** The source byte range of a row without its line break, or of a cell with its quotes. */
export interface RowSpan {
  start: number;
  end: number;
}

interface NodeMapping extends RowSpan {
  /** The node's offset in the JSON text. */
  nodeStartOffset: number;
}

/** Returns the index of the last of `count` ascending values that is at most `target`, or -1. */
function findLastAtMost(
  count: number,
  getValue: (index: number) => number,
  target: number,
): number {
  return findPartitionPoint(0, count, (index) => getValue(index) <= target) - 1;
}

/** Returns the mapping of `row`, followed by those of its cells. */
function getRowMappings(
  { scanner, template, rowOffsets }: LoadedBlock,
  row: number,
): NodeMapping[] {
  const { origin, cells } = scanner;
  const members = Array.from(template.iterateMembers(scanner, row), (member, column) => {
    const cell = scanner.getCellIndex(row, column);
    const [start, end] = [origin + cells[cell + CELL_START], origin + cells[cell + CELL_END]];
    return { nodeStartOffset: rowOffsets[row] + member.keyOffset, start, end };
  });
  const [start, end] = [
    origin + scanner.getRowField(row, ROW_START),
    origin + scanner.getRowField(row, ROW_END),
  ];
  return [{ nodeStartOffset: rowOffsets[row], start, end }, ...members];
}

/** Maps nodes to source positions by scanning their block again. A cell maps to its value. */
export class RowPositionMap implements PositionMap {
  /** The mappings of the last requested row, cached because listings request each of its cells. */
  private mappings: NodeMapping[] = [];

  constructor(
    private readonly blocks: Float64Table,
    private readonly loadBlock: (blockIndex: number) => LoadedBlock,
    private readonly sourcePositions: PositionMap,
  ) {}

  getPosition(nodeStartOffset: number): Position {
    return this.sourcePositions.getPosition(this.getSpan(nodeStartOffset)?.start ?? 0);
  }

  /** Returns the source range of the row or cell at `nodeStartOffset`. */
  getSpan(nodeStartOffset: number): RowSpan | undefined {
    const { mappings } = this;
    const isCached =
      mappings.length > 0 &&
      mappings[0].nodeStartOffset <= nodeStartOffset &&
      nodeStartOffset <= getLastMapping(mappings).nodeStartOffset;
    if (!isCached) {
      const blockIndex = this.blocks.findLastAtMost(Block.TEXT, nodeStartOffset);
      if (blockIndex + 1 >= this.blocks.length) return undefined;
      const loadedBlock = this.loadBlock(blockIndex);
      const row = findLastAtMost(
        loadedBlock.scanner.rowCount,
        (index) => loadedBlock.rowOffsets[index],
        nodeStartOffset,
      );
      this.mappings = getRowMappings(loadedBlock, row);
    }
    return this.mappings[
      findLastAtMost(
        this.mappings.length,
        (index) => this.mappings[index].nodeStartOffset,
        nodeStartOffset,
      )
    ];
  }

  getOffset(line: number, col?: number): number | undefined {
    const offset = this.sourcePositions.getOffset(line, col);
    if (offset === undefined) return undefined;
    // The first node that starts on a line follows the last node that starts before that line.
    return col === undefined
      ? this.findLastNodeOffset(offset - 1) + 1
      : this.findLastNodeOffset(offset);
  }

  /** Returns a JSON offset in the last node that starts at or before source `offset`, or -1. */
  private findLastNodeOffset(offset: number): number {
    const { blocks } = this;
    const blockIndex = blocks.findLastAtMost(Block.SOURCE, offset);
    if (blockIndex < 0 || blocks.length < 2) return -1;
    const loadedBlock = this.loadBlock(Math.min(blockIndex, blocks.length - 2));
    const { scanner } = loadedBlock;
    const row = findLastAtMost(
      scanner.rowCount,
      (index) => scanner.origin + scanner.getRowField(index, ROW_START),
      offset,
    );
    if (row < 0) return loadedBlock.rowOffsets[0] - 1;
    return getLastMapping(getRowMappings(loadedBlock, row).filter(({ start }) => start <= offset))
      .nodeStartOffset;
  }
}

function getLastMapping(mappings: NodeMapping[]): NodeMapping {
  return mappings[mappings.length - 1];
}
