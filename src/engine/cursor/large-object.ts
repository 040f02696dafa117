/**
 * Key lookup in an object that is too large for the tape. The last duplicate of a key takes
 * precedence, so a lookup must exclude all later members, which would scan the whole object for
 * every query. The first lookup therefore stores one Bloom filter per group of members in the
 * index, and later lookups scan only the groups whose filter matches.
 */

import type { SparseIndex } from '../index/sparse-index.ts';
import { hashBytes, type Key } from '../kernels/key.ts';
import type { NodeReader } from './node.ts';

/** The part of `Cursor` that a key lookup uses. */
interface MemberCursor extends NodeReader {
  readonly tree: { index: SparseIndex };
  readonly index: number;
  readonly siblingCount: number;
  readonly siblingOffset: number;
  gotoFirstChild(): boolean;
  gotoNextSibling(): boolean;
  gotoChild(index: number): boolean;
  gotoParent(): boolean;
  restorePosition(index: number, siblingOffset: number): void;
}

const KEYS_PER_FILTER = 1024;
/** 16 bits per key. Each key sets bits in one pair of words. */
const WORDS_PER_FILTER = KEYS_PER_FILTER / 2;
const MIN_FILTERED_KEY_COUNT = 16 * KEYS_PER_FILTER;
/** Above this count the filters would exceed 32 MB, so lookups scan the object. */
const MAX_FILTERED_KEY_COUNT = 16 * 1024 * KEYS_PER_FILTER;

function usesKeyFilters(object: MemberCursor): boolean {
  return (
    object.length >= MIN_FILTERED_KEY_COUNT &&
    object.length <= MAX_FILTERED_KEY_COUNT &&
    Number.isFinite(object.end)
  );
}

function getWordIndex(group: number, hash: number): number {
  return group * WORDS_PER_FILTER + ((hash >>> 24) << 1);
}

function computeBitMask(hash: number, multiplier: number): number {
  const mixed = Math.imul(hash, multiplier);
  return (1 << (mixed >>> 27)) | (1 << (mixed >>> 22)) | (1 << (mixed >>> 17));
}

const FIRST_MULTIPLIER = 0x47b6137b;
const SECOND_MULTIPLIER = 0x2df1424b;

function buildFilters(cursor: MemberCursor): Int32Array {
  const filters = new Int32Array(Math.ceil(cursor.length / KEYS_PER_FILTER) * WORDS_PER_FILTER);
  cursor.gotoFirstChild();
  do {
    const hash = cursor.hashKey();
    const wordIndex = getWordIndex((cursor.index / KEYS_PER_FILTER) | 0, hash);
    filters[wordIndex] |= computeBitMask(hash, FIRST_MULTIPLIER);
    filters[wordIndex + 1] |= computeBitMask(hash, SECOND_MULTIPLIER);
  } while (cursor.gotoNextSibling());
  cursor.gotoParent();
  return filters;
}

/**
 * Moves to the last sibling before `endIndex` whose key equals `key`, starting at the current node.
 * If there is none, returns false with the cursor on the last sibling tested.
 */
function gotoLastSiblingWithKey(cursor: MemberCursor, key: Key, endIndex: number): boolean {
  let index = -1;
  let siblingOffset = 0;
  do if (cursor.matchesKey(key)) ({ index, siblingOffset } = cursor);
  while (cursor.index + 1 < endIndex && cursor.gotoNextSibling());
  if (index >= 0) cursor.restorePosition(index, siblingOffset);
  return index >= 0;
}

function gotoMemberByFilters(cursor: MemberCursor, key: Key): boolean {
  const { keyFilters } = cursor.tree.index;
  const filters = keyFilters.get(cursor.start) ?? buildFilters(cursor);
  keyFilters.set(cursor.start, filters);
  const hash = hashBytes(key.bytes, 0, key.bytes.length);
  const firstMask = computeBitMask(hash, FIRST_MULTIPLIER);
  const secondMask = computeBitMask(hash, SECOND_MULTIPLIER);
  for (let group = filters.length / WORDS_PER_FILTER - 1; group >= 0; group--) {
    const wordIndex = getWordIndex(group, hash);
    if (
      (filters[wordIndex] & firstMask) !== firstMask ||
      (filters[wordIndex + 1] & secondMask) !== secondMask
    )
      continue;
    cursor.gotoChild(group * KEYS_PER_FILTER);
    if (gotoLastSiblingWithKey(cursor, key, (group + 1) * KEYS_PER_FILTER)) return true;
    cursor.gotoParent();
  }
  return false;
}

export function gotoLargeObjectMember(cursor: MemberCursor, key: Key): boolean {
  if (usesKeyFilters(cursor)) return gotoMemberByFilters(cursor, key);
  if (!cursor.gotoFirstChild()) return false;
  if (gotoLastSiblingWithKey(cursor, key, cursor.siblingCount)) return true;
  cursor.gotoParent();
  return false;
}
