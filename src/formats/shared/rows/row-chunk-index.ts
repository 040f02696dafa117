/**
 * Indexes rows in chunks, for worker threads. A chunk starts speculatively after a line break,
 * which may be inside a quoted cell. It is used only if the preceding rows end at that offset.
 */

import { type ByteSource, readRange } from '../../../engine/byte-source.ts';
import {
  Block,
  type IndexData,
  Line,
  SparseIndex,
  TOP_LEVEL,
} from '../../../engine/index/sparse-index.ts';
import { findLineStarts } from '../../../engine/utf8.ts';
import { Fault } from '../../../errors.ts';
import { addBlock, createEmptyRowIndex } from './row-index.ts';
import type { RowReader } from './row-reader.ts';

const MAX_LINE_SEARCH_BYTES = 64 * 1024;

/** Indexes the rows that start between `start` and `end`, with counts relative to the chunk. */
export function indexRowChunk(
  reader: RowReader,
  text: ByteSource,
  start: number,
  end: number,
): IndexData | undefined {
  const bytes = readRange(text, start - 1, start + MAX_LINE_SEARCH_BYTES);
  const [lineStart] = findLineStarts(bytes, 0, bytes.length);
  if (lineStart === undefined) return undefined;
  const index = createEmptyRowIndex();
  addBlock(index, [start - 1 + lineStart, 0, 0, 0], 0);
  try {
    while (reader.extendIndex(index, end) === 'continue');
  } catch (error) {
    // If the error is not caused by a wrong chunk start, the sequential scan reports it.
    if (!(error instanceof Fault)) throw error;
  }
  return index.toData();
}

/** Appends `chunk` to `index`. Does nothing unless `index` ends where `chunk` starts. */
export function mergeRowChunkIndex(index: SparseIndex, chunk: IndexData): void {
  const { blocks, lines, extents, checkpoints } = new SparseIndex(chunk);
  const [sourceEnd, jsonOffset, rowCount, cellCount] = index.blocks.getRow(index.blocks.length - 1);
  if (sourceEnd !== blocks.get(0, Block.SOURCE)) return;
  const line = index.lines.get(index.lines.length - 1, Line.LINE);
  for (let entry = 1; entry < blocks.length; entry++) {
    const [sourceOffset, chunkJsonOffset, chunkRowCount, chunkCellCount] = blocks.getRow(entry);
    const block = [
      sourceOffset,
      jsonOffset + chunkJsonOffset,
      rowCount + chunkRowCount,
      cellCount + chunkCellCount,
    ];
    addBlock(index, block, line + lines.get(entry, Line.LINE));
  }
  for (let entry = 1; entry < extents.length; entry++) {
    const [start, end, count] = extents.getRow(entry);
    index.extents.push(jsonOffset + start, jsonOffset + end, count, 0);
  }
  for (let entry = 0; entry < checkpoints.length; entry++) {
    const [nodeStartOffset, container, child] = checkpoints.getRow(entry);
    if (container === TOP_LEVEL)
      index.checkpoints.push(jsonOffset + nodeStartOffset, TOP_LEVEL, rowCount + child);
    else index.checkpoints.push(jsonOffset + nodeStartOffset, jsonOffset + container, child);
  }
}
