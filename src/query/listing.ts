import type { Cursor } from '../engine/cursor/cursor.ts';
import type { Source } from '../source/source.ts';
import { DuplicateKeyTracker } from './duplicate-key-tracker.ts';
import { createEntry, type Entry } from './entry.ts';
import { Page, type PageOptions } from './page.ts';

const NODES_PER_YIELD = 1 << 14;

/** Fills a page with the entries of nodes, each followed by its descendants in source order. */
export class Listing {
  readonly page: Page<Entry>;
  /** The index of the next entry in the complete listing. */
  nextIndex = 0;
  private readonly duplicateKeys = new DuplicateKeyTracker();

  constructor(
    private readonly source: Source,
    readonly depth: number,
    options: PageOptions,
  ) {
    this.page = new Page(options);
  }

  /**
   * Adds the cursor's node and its descendants. Restores the cursor's position unless the page
   * fills.
   */
  async add(cursor: Cursor): Promise<void> {
    const { source, page, depth } = this;
    const baseDepth = cursor.depth;
    if (depth === 1) this.skipChildren(cursor);
    do {
      if (page.acceptsIndex(this.nextIndex)) {
        const shadowed = cursor.depth > baseDepth && this.duplicateKeys.isShadowed(cursor);
        page.add({
          ...createEntry(cursor, source.reader.positions),
          ...(shadowed && { shadowed }),
        });
        if (page.hasFullBatch) await page.flush();
      }
      if (++this.nextIndex % NODES_PER_YIELD === 0)
        await source.context.yieldIfDue('Listing', this.nextIndex);
    } while (!page.isFull && cursor.gotoNextNode(baseDepth, baseDepth + depth));
  }

  /** Seeks to the child at which the page starts, or to the last child. */
  private skipChildren(cursor: Cursor): void {
    const skipCount = Math.min(this.page.offset - this.nextIndex, cursor.length);
    if (cursor.gotoChild(skipCount - 1)) this.nextIndex += skipCount;
  }
}
