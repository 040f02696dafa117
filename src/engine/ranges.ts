import type { NodeReader } from './cursor/node.ts';
import { Checkpoint, type SparseIndex } from './index/sparse-index.ts';

/** The children of one container with indexes in `[from, to)`. */
export type ChildRange = readonly [from: number, to: number];

/** Partitions a container's children at checkpoints into ranges of about `rangeBytes` bytes. */
export function partitionChildren(
  index: SparseIndex,
  container: NodeReader,
  rangeBytes: number,
): ChildRange[] {
  const ranges: ChildRange[] = [];
  let from = 0;
  let offset = container.start;
  for (const row of container.isLarge ? index.listCheckpoints(container.extent) : []) {
    const child = index.checkpoints.get(row, Checkpoint.CHILD);
    if (index.checkpoints.get(row, Checkpoint.OFFSET) - offset < rangeBytes || child === from)
      continue;
    ranges.push([from, child]);
    from = child;
    offset = index.checkpoints.get(row, Checkpoint.OFFSET);
  }
  if (from < container.length) ranges.push([from, container.length]);
  return ranges;
}
