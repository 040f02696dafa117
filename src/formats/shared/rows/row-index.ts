/** Builds a sparse index from row sizes, so that the rows' JSON is never scanned. */
import { Block, Extent, Line, SparseIndex, TOP_LEVEL } from '../../../engine/index/sparse-index.ts';
import { ROW_CELL_COUNT, ROW_LINE, ROW_START } from '../../../engine/kernels/row-layout.ts';
import type { RowScanner } from './row-scanner.ts';
import type { RowTemplate } from './row-template.ts';

/** The `lines` table of a row index refers to the source, not to the JSON text. */
export function createEmptyRowIndex(): SparseIndex {
  const index = new SparseIndex();
  index.extents.push(TOP_LEVEL, Number.POSITIVE_INFINITY, 0, 0);
  return index;
}

/** Ends the last block and starts another. The last row of `blocks` is the scan position. */
export function addBlock(index: SparseIndex, block: Iterable<number>, line: number): void {
  const { blocks, extents } = index;
  const blockIndex = blocks.push(...block);
  index.lines.push(blocks.get(blockIndex, Block.SOURCE), line, 0);
  extents.set(0, Extent.COUNT, blocks.get(blockIndex, Block.ROW));
  extents.set(0, Extent.NON_COMPACT_BYTES, blocks.get(blockIndex, Block.ROW));
}

/** Appends the rows in `scanner`, which must follow the last block of `index`. */
export function indexRows(
  scanner: RowScanner,
  template: RowTemplate,
  index: SparseIndex,
  blockSize: number,
): void {
  const { blocks, lines, checkpoints } = index;
  const [sourceOffset, jsonOffset, firstRow, firstCell] = blocks.getRow(blocks.length - 1);
  const line = lines.get(lines.length - 1, Line.LINE);
  let size = 0;
  let cellCount = 0;
  let blockStart = 0;
  if (scanner.rowCount > 0) checkpoints.push(jsonOffset, TOP_LEVEL, firstRow);
  for (let row = 0; row < scanner.rowCount; row++) {
    // Blocks are kept small: JSON is larger than its source, and a query transcodes and scans a
    // whole block to reach one row.
    if (size - blockStart >= blockSize / 2) {
      const block = [
        sourceOffset + scanner.getRowField(row, ROW_START),
        jsonOffset + size,
        firstRow + row,
        firstCell + cellCount,
      ];
      addBlock(index, block, line + scanner.getRowField(row, ROW_LINE));
      checkpoints.push(jsonOffset + size, TOP_LEVEL, firstRow + row);
      blockStart = size;
    }
    const rowSize = template.getRowSize(scanner, row);
    if (rowSize > blockSize)
      addLargeRow(scanner, row, template, index, jsonOffset + size, blockSize);
    size += rowSize;
    cellCount += scanner.getRowField(row, ROW_CELL_COUNT);
  }
  const end = [
    sourceOffset + scanner.scannedByteCount,
    jsonOffset + size,
    firstRow + scanner.rowCount,
    firstCell + cellCount,
  ];
  addBlock(index, end, line + scanner.lineCount);
}

function addLargeRow(
  scanner: RowScanner,
  row: number,
  template: RowTemplate,
  { extents, checkpoints }: SparseIndex,
  offset: number,
  blockSize: number,
): void {
  const childCount = template.isObject ? scanner.getRowField(row, ROW_CELL_COUNT) : 0;
  extents.push(offset, offset + template.getRowSize(scanner, row) - 1, childCount, 0);
  let checkpointOffset = 0;
  let column = 0;
  for (const { keyOffset, start, end } of template.iterateMembers(scanner, row)) {
    if (keyOffset - checkpointOffset >= blockSize) {
      checkpoints.push(offset + keyOffset, offset, column);
      checkpointOffset = keyOffset;
    }
    if (end - start >= blockSize) extents.push(offset + start, offset + end, 0, 0);
    column++;
  }
}
