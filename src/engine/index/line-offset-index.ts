/**
 * An approximate index of JSON Lines, for a query that reads every line. It stores only the offsets
 * of some lines, so the cursor's scan does the validation. Its counts and positions are not exact,
 * so a query that fails on it is repeated on an exact index.
 */

import type { ByteSource } from '../byte-source.ts';

import { findNextBoundary } from './chunk-scan.ts';
import { type IndexData, SparseIndex, TOP_LEVEL } from './sparse-index.ts';

const CHECKPOINT_INTERVAL_BYTES = 1024 * 1024;

export function buildLineOffsetIndex(
  source: ByteSource,
  size: number,
  interval = CHECKPOINT_INTERVAL_BYTES,
): IndexData {
  const index = new SparseIndex({ isApproximate: true });
  // The byte count is an upper bound of the line count, and a cursor stops at the end of input.
  index.extents.push(TOP_LEVEL, size, size, size);
  for (let offset = interval; offset < size; offset += interval) {
    const start = findNextBoundary(source, offset, true) ?? size;
    if (start >= Math.min(size, offset + interval)) continue;
    index.checkpoints.push(start, TOP_LEVEL, index.checkpoints.length + 1);
    index.lines.push(start, 0, 0);
  }
  return index.toData();
}
