/** Consecutive items of an original array. */
export interface ItemRun {
  firstIndex: number;
  count: number;
}

/** An original item, by its original index, or an inserted item. */
export type ListItem<Inserted> = number | { inserted: Inserted };
type Segment<Inserted> = ItemRun | { inserted: Inserted; count: 1 };

interface Block<Inserted> {
  segments: Segment<Inserted>[];
  itemCount: number;
}

const MAX_BLOCK_SEGMENT_COUNT = 512;

/**
 * An array under insertions and removals, as an unrolled list of runs. Its size is proportional to
 * the number of operations, not to the array's length.
 */
export class RunList<Inserted> {
  private readonly blocks: Block<Inserted>[];

  constructor(public length: number) {
    this.blocks = [{ segments: [{ firstIndex: 0, count: length }], itemCount: length }];
  }

  getItem(index: number): ListItem<Inserted> {
    const { block, segmentIndex, offset } = this.locateItem(index);
    const segment = block.segments[segmentIndex];
    return 'inserted' in segment ? segment : segment.firstIndex + offset;
  }

  /** Removes `removedCount` items at `index`, then inserts `inserted` there. */
  spliceItems(index: number, removedCount: 0 | 1, ...inserted: Inserted[]): void {
    const { block, segmentIndex, offset } = this.locateItem(index);
    const segment = block.segments.at(segmentIndex);
    const segments: Segment<Inserted>[] = inserted.map((item) => ({ inserted: item, count: 1 }));
    if (segment && 'firstIndex' in segment) {
      const skippedCount = offset + removedCount;
      segments.unshift({ firstIndex: segment.firstIndex, count: offset });
      segments.push({
        firstIndex: segment.firstIndex + skippedCount,
        count: segment.count - skippedCount,
      });
    } else if (segment && removedCount === 0) segments.push(segment);
    block.segments.splice(segmentIndex, 1, ...segments.filter(({ count }) => count > 0));
    block.itemCount += inserted.length - removedCount;
    this.length += inserted.length - removedCount;
    if (block.segments.length > MAX_BLOCK_SEGMENT_COUNT) this.splitBlock(block);
  }

  listSegments(): Array<ItemRun | { inserted: Inserted }> {
    return this.blocks.flatMap(({ segments }) => segments);
  }

  private splitBlock(block: Block<Inserted>): void {
    const segments = block.segments.splice(MAX_BLOCK_SEGMENT_COUNT / 2);
    const itemCount = segments.reduce((total, { count }) => total + count, 0);
    block.itemCount -= itemCount;
    this.blocks.splice(this.blocks.indexOf(block) + 1, 0, { segments, itemCount });
  }

  /** For `index === length`, `segmentIndex` is the segment count of the last block. */
  private locateItem(index: number): {
    block: Block<Inserted>;
    segmentIndex: number;
    offset: number;
  } {
    const { blocks } = this;
    let offset = index;
    let blockIndex = 0;
    while (blockIndex < blocks.length - 1 && offset >= blocks[blockIndex].itemCount)
      offset -= blocks[blockIndex++].itemCount;
    const block = blocks[blockIndex];
    let segmentIndex = 0;
    while (segmentIndex < block.segments.length && offset >= block.segments[segmentIndex].count)
      offset -= block.segments[segmentIndex++].count;
    return { block, segmentIndex, offset };
  }
}
