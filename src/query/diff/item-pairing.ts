import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { NodeList } from '../match-lists.ts';
import type { ByteComparator } from './byte-comparator.ts';
import type { Pairing } from './child-pairing.ts';
import { ArrayItemList } from './child-pairing.ts';
import { computeChildHashes } from './fingerprint.ts';
import { type Alignment, alignItems, type ItemRange, type KeyField } from './item-alignment.ts';
import { findUsedField, pairItemsByKey } from './keyed-pairing.ts';
import { type Anchors, findBestScoringPairs } from './sequence-alignment.ts';

/**
 * Lists with at most this many remaining items are aligned at once, and longer lists in windows.
 */
const MAX_UNWINDOWED_ITEM_COUNT = 2048;
const MIN_WINDOW_SIZE = 64;
const MAX_WINDOW_SIZE = 128 * 1024;
/** After this many consecutive byte-identical items, the texts are compared without parsing. */
const MIN_ITEMS_FOR_BYTE_SKIP = 16;
const MIN_BYTES_FOR_BYTE_SKIP = 128 * 1024;
/** The maximum number of candidate pairs between two anchors that are scored by similarity. */
const MAX_SCORED_PAIR_COUNT = 4096;

export interface ItemPairingOptions {
  /** A fast test that implies equality. */
  areIdentical(a: Cursor, b: Cursor): boolean;
  /** Undefined if byte-identical nodes can still differ. */
  byteComparator: ByteComparator | undefined;
  fields: readonly KeyField[];
}

/**
 * Pairs the items of two lists: by key if they have one of `fields`, and otherwise in order and in
 * bounded memory. Identical items are skipped.
 */
export class ItemPairing {
  /** The remaining range of each list. */
  private readonly a: ItemRange;
  private readonly b: ItemRange;

  constructor(
    a: NodeList,
    b: NodeList,
    private readonly settings: ItemPairingOptions,
  ) {
    this.a = { list: a, from: 0, to: a.length };
    this.b = { list: b, from: 0, to: b.length };
  }

  *generateSteps(): Pairing {
    const { a, b } = this;
    const { fields } = this.settings;
    if (fields.length > 0) {
      this.skipIdenticalItems();
      const field =
        countItems(a) > 0 && countItems(b) > 0 && (yield* findUsedField([a, b], fields));
      if (field) return yield* pairItemsByKey(a, b, field);
    }
    for (let windowSize = MIN_WINDOW_SIZE; ; ) {
      const skippedCount = this.skipIdenticalItems();
      if (countItems(a) === 0 || countItems(b) === 0) break;
      // If no item was skipped, another window probably follows, so the size is doubled.
      windowSize =
        skippedCount > 0 ? MIN_WINDOW_SIZE : Math.min(windowSize * 2, MAX_UNWINDOWED_ITEM_COUNT);
      yield* Math.max(countItems(a), countItems(b)) <= MAX_UNWINDOWED_ITEM_COUNT
        ? this.alignRemainingItems()
        : this.alignWindow(windowSize);
    }
    yield* this.reportUnpairedItems(a.to, b.to);
  }

  /** Skips the leading byte-identical items and returns their count. */
  private skipIdenticalItems(): number {
    const { a, b } = this;
    const { from } = a;
    while (countItems(a) > 0 && countItems(b) > 0 && this.areIdentical(a.from, b.from)) {
      const skippedCount =
        a.from - from === MIN_ITEMS_FOR_BYTE_SKIP ? this.countIdenticalItems() : 1;
      a.from += skippedCount;
      b.from += skippedCount;
    }
    return a.from - from;
  }

  private areIdentical(indexA: number, indexB: number): boolean {
    return this.settings.areIdentical(this.a.list.gotoNode(indexA), this.b.list.gotoNode(indexB));
  }

  /**
   * Returns the number of items, starting at the cursors, that are entirely within a run of
   * identical bytes.
   */
  private countIdenticalItems(): number {
    const { list, from } = this.a;
    const { byteComparator } = this.settings;
    if (!(list instanceof ArrayItemList) || !byteComparator) return 1;
    const { start } = list.cursor;
    if (list.end - start < MIN_BYTES_FOR_BYTE_SKIP) return 1;
    const end = byteComparator.findFirstDifference(start, this.b.list.cursor.start, list.end);
    return end - start < MIN_BYTES_FOR_BYTE_SKIP
      ? 1
      : Math.max(1, list.findIndexAtOffset(end - 1) - from);
  }

  private computeAlignment(windowSize: number): Alignment {
    const [a, b] = [this.a, this.b].map(({ list, from, to }) => {
      list.pinNode?.(from);
      return { list, from, to: Math.min(to, from + windowSize) };
    });
    return alignItems(a, b);
  }

  private *alignRemainingItems(): Pairing {
    const { a, b } = this;
    // In a short list the items may be large, and comparing their bytes is faster than hashing
    // them.
    while (
      countItems(a) <= MIN_WINDOW_SIZE &&
      countItems(a) > 1 &&
      countItems(b) > 1 &&
      this.areIdentical(a.to - 1, b.to - 1)
    ) {
      a.to--;
      b.to--;
    }
    const alignment = this.computeAlignment(MAX_UNWINDOWED_ITEM_COUNT);
    yield* this.pairAnchors(alignment, alignment.a.length);
    yield* this.pairGapItems(a.to, b.to, alignment.method);
  }

  /**
   * Enlarges the window until 75% of it is aligned. The last eighth of the anchors is not used,
   * because later items may change it.
   */
  private *alignWindow(initialSize: number): Pairing {
    const { a, b } = this;
    for (let windowSize = initialSize; ; windowSize = Math.min(windowSize * 4, MAX_WINDOW_SIZE)) {
      const alignment = this.computeAlignment(windowSize);
      const anchorCount = alignment.a.length;
      if (windowSize >= Math.max(countItems(a), countItems(b))) {
        yield* this.pairAnchors(alignment, anchorCount);
        return yield* this.pairGapItems(a.to, b.to, alignment.method);
      }
      if (anchorCount >= 0.75 * Math.min(windowSize, countItems(a), countItems(b))) {
        return yield* this.pairAnchors(alignment, Math.ceil(anchorCount * 0.875));
      }
      if (windowSize === MAX_WINDOW_SIZE) return yield* this.advanceUnalignedWindow(alignment);
    }
  }

  /** Consumes at least half of a maximum-size window that could not be aligned. */
  private *advanceUnalignedWindow(alignment: Alignment): Pairing {
    const { a, b } = this;
    const halfWindowSize = MAX_WINDOW_SIZE / 2;
    const initialIndexSum = a.from + b.from;
    yield* this.pairAnchors(alignment, alignment.a.length);
    if (a.from + b.from - initialIndexSum >= halfWindowSize) return;
    // If one list is much longer, it probably has a long run of items that the other lacks.
    const lengthDifference = countItems(a) - countItems(b);
    if (lengthDifference >= halfWindowSize)
      yield* this.reportUnpairedItems(a.from + halfWindowSize, b.from);
    else if (lengthDifference <= -halfWindowSize)
      yield* this.reportUnpairedItems(a.from, b.from + halfWindowSize);
    else
      yield* this.pairGapItems(
        Math.min(a.to, a.from + halfWindowSize),
        Math.min(b.to, b.from + halfWindowSize),
        alignment.method,
      );
  }

  /** Pairs the first `count` anchors and the items before each. */
  private *pairAnchors(anchors: Anchors & Partial<Alignment>, count: number): Pairing {
    const [fromA, fromB] = [this.a.from, this.b.from];
    for (let index = 0; index < count; index++) {
      const [toA, toB] = [fromA + anchors.a[index], fromB + anchors.b[index]];
      if (toA > this.a.from || toB > this.b.from)
        yield* this.pairGapItems(toA, toB, anchors.method);
      yield this.pairNextItems();
    }
  }

  /**
   * Processes the unanchored items before `toA` and `toB`. Similar items are paired as one changed
   * item.
   */
  private *pairGapItems(
    toA: number,
    toB: number,
    method: Alignment['method'] | undefined,
  ): Pairing {
    const { a, b } = this;
    const candidateCount = (toA - a.from) * (toB - b.from);
    const shouldScore =
      method === 'inferredKey' ? candidateCount > 0 : method === 'content' && candidateCount > 1;
    if (shouldScore && candidateCount <= MAX_SCORED_PAIR_COUNT) {
      const pairs = pairBySimilarity(
        { ...a, to: toA },
        { ...b, to: toB },
        method === 'inferredKey',
      );
      yield* this.pairAnchors(pairs, pairs.a.length);
    } else if (method === 'content') {
      while (a.from < toA && b.from < toB) yield this.pairNextItems();
    }
    yield* this.reportUnpairedItems(toA, toB);
  }

  private pairNextItems(): 'pair' {
    this.a.list.gotoNode(this.a.from++);
    this.b.list.gotoNode(this.b.from++);
    return 'pair';
  }

  private *reportUnpairedItems(toA: number, toB: number): Pairing {
    const { a, b } = this;
    while (a.from < toA) {
      a.list.gotoNode(a.from++);
      yield 'remove';
    }
    while (b.from < toB) {
      b.list.gotoNode(b.from++);
      yield 'add';
    }
  }
}

function countItems({ from, to }: ItemRange): number {
  return to - from;
}

/**
 * If `isKeyChangeOnly`, two items are paired only if they differ in at most one child, their key
 * field.
 */
function pairBySimilarity(a: ItemRange, b: ItemRange, isKeyChangeOnly: boolean): Anchors {
  const [childHashesA, childHashesB] = [a, b].map(({ list, from, to }) => {
    list.pinNode?.(from);
    return Array.from({ length: to - from }, (_, index) =>
      computeChildHashes(list.gotoNode(from + index)),
    );
  });
  return findBestScoringPairs(countItems(a), countItems(b), (indexA, indexB) => {
    const [hashesA, hashesB] = [childHashesA[indexA], childHashesB[indexB]];
    let commonCount = 0;
    for (const hash of hashesA) if (hashesB.has(hash)) commonCount++;
    const maxCount = Math.max(hashesA.size, hashesB.size, 1);
    if (isKeyChangeOnly) return commonCount > 0 && commonCount >= maxCount - 1 ? 1 : 0;
    return 1 + commonCount / maxCount;
  });
}
