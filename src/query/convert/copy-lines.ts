/**
 * Writes JSON Lines by copying a JSON text that is already compact JSON Lines, as that of CSV is.
 */

import { readRange } from '../../engine/byte-source.ts';
import type { Tree } from '../../engine/cursor/tree.ts';
import { Checkpoint } from '../../engine/index/sparse-index.ts';
import { CR, LF } from '../../engine/kernels/ascii.ts';
import { releaseBuffer, SharedBufferPool } from '../../parallel/buffer-pool.ts';
import type { Job } from '../../parallel/run-job.ts';
import type { Source } from '../../source/source.ts';
import type { OffsetRange } from '../offset-ranges.ts';

const CHUNK_BYTES = 512 * 1024;
const MAX_CHUNK_BYTES = 4 * CHUNK_BYTES;

export const copyJob: Job<undefined, OffsetRange, Uint8Array> = {
  name: 'copy',
  prepare({ reader }) {
    const bufferPool = new SharedBufferPool();
    const buffer = Buffer.allocUnsafeSlow(MAX_CHUNK_BYTES);
    return ([from, to]) => {
      const bytes = buffer.subarray(
        0,
        reader.tree.source.read(buffer.subarray(0, to - from), from),
      );
      // In compact JSON Lines, a CR can only be a complete line terminator.
      for (let offset = bytes.indexOf(CR); offset >= 0; offset = bytes.indexOf(CR, offset))
        bytes[offset] = LF;
      return bufferPool.acquireCopy(bytes);
    };
  },
};

/** Returns true if the only non-compact bytes are one line terminator after each item. */
export function isCompactLines(tree: Tree): boolean {
  const { length, nonCompactByteCount, end } = tree.createCursor();
  if (!tree.isLineDelimited || length === 0 || nonCompactByteCount !== length) return false;
  return readRange(tree.source, end - 1, end)[0] === LF;
}

/**
 * Rows are transcoded per block, so a chunk ends at a checkpoint if one is within
 * `MAX_CHUNK_BYTES`.
 */
function partitionIntoChunks({ index }: Tree): OffsetRange[] {
  const checkpointOffsets = index
    .listCheckpoints(0)
    .map((row) => index.checkpoints.get(row, Checkpoint.OFFSET));
  const spans: OffsetRange[] = [];
  let from = 0;
  for (const end of [...checkpointOffsets, index.size]) {
    for (; end - from > MAX_CHUNK_BYTES; from += CHUNK_BYTES)
      spans.push([from, from + CHUNK_BYTES]);
    if (end - from < CHUNK_BYTES && end < index.size) continue;
    spans.push([from, end]);
    from = end;
  }
  return spans;
}

export async function* copyLines(source: Source): AsyncGenerator<Uint8Array> {
  const spans = partitionIntoChunks(source.reader.tree);
  for await (const chunk of source.runJob('Writing', copyJob, undefined, spans)) {
    yield chunk;
    releaseBuffer(chunk);
  }
}
