import { Fault } from '../errors.ts';
import {
  assertHeapAvailable,
  assertHeapNotExhausted,
} from '../formats/shared/transcript/resource-limits.ts';

export const DEFAULT_LIMIT = 200;
/** Leaves space for the other fields in a result of 32 KB. */
const DEFAULT_MAX_BYTES = 30_000;
/** The indentation, comma and newline around a printed item. */
const ITEM_OVERHEAD_BYTES = 6;
/** An estimate of an item's size in memory, apart from its path. */
const ITEM_HEAP_BYTES = 200;
/** The estimated size of the items between two flushes, or between two checks of the heap. */
const BATCH_BYTES = 512 * 1024;

/** Consecutive items of a listing, and the fields that precede the listing in the result. */
export interface ItemBatch<Item = unknown> {
  header: object;
  items: Item[];
}

export interface PageOptions {
  /** The maximum item count; 0 for no limit. Defaults to 200, or as many as fit in 32 KB. */
  limit?: number | undefined;
  /** The number of items to skip. */
  offset?: number | undefined;
  /** The maximum total size of the items in bytes, regardless of `limit`. @internal */
  maxBytes?: number | undefined;
  /**
   * Receives all but the last items of a long listing, which the result then omits. The query is
   * suspended until the promise settles. @internal
   */
  onBatch?: ((batch: ItemBatch) => Promise<void>) | undefined;
}

export interface PageInfo {
  total: number;
  limit: number;
  /** Whether more items follow the last one listed. */
  truncated: boolean;
}

function measureJsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

function estimateHeapBytes(item: unknown): number {
  return ITEM_HEAP_BYTES + ((item as { path?: string } | null)?.path?.length ?? 0);
}

/** Throws `too_large` if the heap is nearly full, or would be after `requiredBytes` more. */
export function assertListingFitsInHeap(requiredBytes: number): void {
  try {
    assertHeapNotExhausted(0, 'The listing');
    assertHeapAvailable(requiredBytes, 0, 'The listing');
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    throw error.withDetails({
      offset: undefined,
      hint: (formatOption) => `Request fewer items with ${formatOption('limit')}.`,
    });
  }
}

/**
 * The part of a listing that one result contains. To support `onBatch`, a query sets `header` and
 * calls `flush` regularly.
 */
export class Page<Item> {
  readonly items: Item[] = [];
  readonly offset: number;
  readonly limit: number;
  header: object = {};
  /** Set once `add` has thrown because the heap is nearly full. */
  memoryFault: Fault | undefined;
  private remainingBytes: number;
  private flushedCount = 0;
  private heapBytes = 0;
  private nextHeapCheckBytes = BATCH_BYTES;
  private readonly onBatch: PageOptions['onBatch'];

  /**
   * The size of `otherFields`, which share the result with the items, is deducted from the byte
   * limit.
   */
  constructor(options: PageOptions, otherFields?: unknown) {
    const { limit, offset = 0, maxBytes = Number.POSITIVE_INFINITY } = options;
    this.offset = offset;
    this.onBatch = options.onBatch;
    this.limit = limit ?? DEFAULT_LIMIT;
    this.remainingBytes = limit === undefined ? Math.min(DEFAULT_MAX_BYTES, maxBytes) : maxBytes;
    if (otherFields !== undefined)
      this.remainingBytes = Math.max(0, this.remainingBytes - measureJsonBytes(otherFields));
  }

  /** Returns the page of a listing that is already in memory. */
  static createFromItems<Item>(
    items: readonly Item[],
    options: PageOptions,
    otherFields?: unknown,
  ): Page<Item> {
    const page = new Page<Item>(options, otherFields);
    for (let index = page.offset; index < items.length && !page.isFull; index++)
      page.add(items[index]);
    return page;
  }

  private get itemCount(): number {
    return this.flushedCount + this.items.length;
  }

  /** Whether `flush` would call `onBatch`. A hot loop tests this to avoid an `await` per item. */
  get hasFullBatch(): boolean {
    return this.onBatch !== undefined && this.heapBytes >= BATCH_BYTES;
  }

  get isFull(): boolean {
    return this.remainingBytes < 0 || (this.limit > 0 && this.itemCount >= this.limit);
  }

  /** Whether the item at 0-based `index` in the complete listing belongs on this page. */
  acceptsIndex(index: number): boolean {
    return index >= this.offset && !this.isFull;
  }

  /** The first item is accepted regardless of its size, so that paging always advances. */
  add(item: Item): void {
    if (Number.isFinite(this.remainingBytes))
      this.remainingBytes -= measureJsonBytes(item) + ITEM_OVERHEAD_BYTES;
    if (this.remainingBytes < 0 && this.itemCount > 0) return;
    this.items.push(item);
    this.heapBytes += estimateHeapBytes(item);
    if (this.heapBytes >= this.nextHeapCheckBytes && !this.onBatch) this.assertFitsInHeap();
  }

  /** Moves `items` to `onBatch` if they fill a batch. */
  async flush(): Promise<void> {
    if (!this.hasFullBatch) return;
    this.flushedCount += this.items.length;
    this.heapBytes = 0;
    await this.onBatch?.({ header: this.header, items: this.items.splice(0) });
  }

  getInfo(total: number): PageInfo {
    return { total, limit: this.limit, truncated: this.offset + this.itemCount < total };
  }

  private assertFitsInHeap(): void {
    this.nextHeapCheckBytes = this.heapBytes + BATCH_BYTES;
    try {
      // The caller is likely to serialize or copy the items.
      assertListingFitsInHeap(this.heapBytes);
    } catch (error) {
      this.memoryFault = error as Fault;
      throw error;
    }
  }
}
