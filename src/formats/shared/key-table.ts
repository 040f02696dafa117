import type { Cursor } from '../../engine/cursor/cursor.ts';

/** Bounds memory: a wider object is read in several passes, with its keys partitioned by hash. */
const MAX_KEYS_PER_PASS = 1_100_000;
/** Makes the partitioning hash independent of the bucket hash. */
const PASS_SEED = 1;
const MAX_DECODED_KEY_COUNT = 65_536;

// Columns of a row.
const HASH = 0;
const MEMBER_INDEX = 1;
const SIBLING_OFFSET = 2;
const NEXT_ROW = 3;
const ROW_SIZE = 4;

/**
 * Called with the cursor on a member whose key last occurred at member `previousIndex`. Returns
 * false to stop reading the object.
 */
type DuplicateHandler = (previousIndex: number) => boolean;

export function getPassCount(keyCount: number): number {
  return Math.ceil(keyCount / MAX_KEYS_PER_PASS);
}

/**
 * A chained hash table of one object's distinct keys, with a row per key in order of first
 * occurrence. A row stores a hash and a member position; keys are read back to confirm equality.
 */
export class KeyTable {
  length = 0;
  private rows = new Float64Array(0);
  /** The 1-based first row of each chain, or 0 if the chain is empty. */
  private buckets = new Int32Array(0);
  private mask = 0;
  /** By row: the keys that were read back, because each read may reload the cursor's window. */
  private readonly decodedKeys = new Map<number, string>();

  /**
   * Replaces the contents with the keys in partition `pass` of `passCount` of the object at
   * `cursor`. Restores the cursor.
   */
  fill(cursor: Cursor, pass: number, passCount: number, onDuplicate?: DuplicateHandler): void {
    const expectedCount = Math.ceil((cursor.length / passCount) * 1.01);
    const isInPass =
      passCount > 1 ? () => (cursor.hashKey(PASS_SEED) >>> 0) % passCount === pass : undefined;
    this.fillFiltered(cursor, expectedCount, isInPass, onDuplicate);
  }

  /**
   * Like `fill`, for the members on which `isIncluded` returns true (default: all).
   * `expectedCount` is the initial capacity, and must be positive unless the object is empty.
   */
  fillFiltered(
    cursor: Cursor,
    expectedCount: number,
    isIncluded: ((member: Cursor) => boolean) | undefined,
    onDuplicate?: DuplicateHandler,
  ): void {
    this.clear(expectedCount);
    if (!cursor.gotoFirstChild()) return;
    do {
      if (isIncluded?.(cursor) === false) continue;
      const previousIndex = this.addKey(cursor);
      if (previousIndex >= 0 && onDuplicate?.(previousIndex) === false) break;
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }

  /** Moves `cursor` from any member of the object to the last member with the key of `row`. */
  gotoMember(cursor: Cursor, row: number): Cursor {
    const { rows } = this;
    const rowStart = row * ROW_SIZE;
    cursor.restorePosition(rows[rowStart + MEMBER_INDEX], rows[rowStart + SIBLING_OFFSET]);
    return cursor;
  }

  /** Excludes `row` from the results of `findRow`. */
  markDeleted(row: number): void {
    this.rows[row * ROW_SIZE + MEMBER_INDEX] = -1;
  }

  isDeleted(row: number): boolean {
    return this.rows[row * ROW_SIZE + MEMBER_INDEX] < 0;
  }

  getHash(row: number): number {
    return this.rows[row * ROW_SIZE + HASH] | 0;
  }

  /** Returns the first row with `hash`, or the next one after `previousRow`, or -1. */
  findRow(hash: number, previousRow = -1): number {
    const { rows, buckets, mask } = this;
    let row =
      previousRow < 0 ? buckets[hash & mask] - 1 : rows[previousRow * ROW_SIZE + NEXT_ROW] | 0;
    while (row >= 0 && (rows[row * ROW_SIZE + HASH] !== hash || this.isDeleted(row)))
      row = rows[row * ROW_SIZE + NEXT_ROW] | 0;
    return row;
  }

  private clear(expectedCount: number): void {
    const bucketCount = 1 << (32 - Math.clz32(expectedCount));
    if (this.buckets.length < bucketCount) this.buckets = new Int32Array(bucketCount);
    else for (let bucket = 0; bucket < bucketCount; bucket++) this.buckets[bucket] = 0;
    const cellCount = expectedCount * ROW_SIZE;
    if (this.rows.length < cellCount) this.rows = new Float64Array(cellCount);
    this.mask = bucketCount - 1;
    this.length = 0;
    if (this.decodedKeys.size > 0) this.decodedKeys.clear();
  }

  /** Records the member at `cursor`. Returns the index of the previous one with its key, or -1. */
  private addKey(cursor: Cursor): number {
    const hash = cursor.hashKey();
    let row = this.findRow(hash);
    while (row >= 0 && !this.hasSameKey(cursor, row)) row = this.findRow(hash, row);
    const rowStart = (row < 0 ? this.appendRow(hash) : row) * ROW_SIZE;
    const previousIndex = row < 0 ? -1 : this.rows[rowStart + MEMBER_INDEX];
    this.rows[rowStart + MEMBER_INDEX] = cursor.index;
    this.rows[rowStart + SIBLING_OFFSET] = cursor.siblingOffset;
    return previousIndex;
  }

  private appendRow(hash: number): number {
    const rowStart = this.length * ROW_SIZE;
    if (rowStart === this.rows.length) {
      const resized = new Float64Array(rowStart * 2);
      resized.set(this.rows);
      this.rows = resized;
    }
    this.rows[rowStart + HASH] = hash;
    this.rows[rowStart + NEXT_ROW] = this.buckets[hash & this.mask] - 1;
    this.buckets[hash & this.mask] = this.length + 1;
    return this.length++;
  }

  private hasSameKey(cursor: Cursor, row: number): boolean {
    const { index, siblingOffset } = cursor;
    const key = cursor.getKey();
    let rowKey = this.decodedKeys.get(row);
    if (rowKey === undefined) {
      rowKey = this.gotoMember(cursor, row).getKey();
      cursor.restorePosition(index, siblingOffset);
      if (this.decodedKeys.size < MAX_DECODED_KEY_COUNT) this.decodedKeys.set(row, rowKey);
    }
    return rowKey === key;
  }
}
