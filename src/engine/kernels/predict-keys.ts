/**
 * Records repeat their keys in one order, so the scanner caches the key that last followed each
 * key. Comparing that text is faster than scanning it. An entry has a valid, unescaped key with its
 * quotes and colon, then its length and the offset of the entry that predicts its successor.
 */
import { COLON } from './ascii.ts';
import { hashRange } from './hash-keys.ts';
import { KEY_ENTRY_BYTES, KEY_ENTRY_COUNT, KEY_TABLE_ADDRESS, WINDOW_ADDRESS } from './layout.ts';
import { KEY_ENTRY_FIELD } from './scan-state.ts';
import { readByte, readVector } from './tokens.ts';

const MAX_TEXT_BYTES: i32 = 32;
const LENGTH_ADDRESS: i32 = KEY_TABLE_ADDRESS + MAX_TEXT_BYTES;
const SUCCESSOR_ADDRESS: i32 = LENGTH_ADDRESS + 4;

/** @inline */
function countEqualBytes(offset: i32, entry: i32): i32 {
  return ctz(~i8x16.bitmask(i8x16.eq(readVector(offset), load<v128>(entry, KEY_TABLE_ADDRESS))));
}

/**
 * Returns the length of the predicted key with its colon if it is at `offset`, or else 0.
 * @inline
 */
export function matchPredictedKey(offset: i32): i32 {
  const entry = load<i32>(KEY_ENTRY_FIELD);
  const length = load<i32>(entry, LENGTH_ADDRESS);
  const equalCount = countEqualBytes(offset, entry);
  if (equalCount < length) {
    if (equalCount < 16) return 0;
    if (16 + countEqualBytes(offset + 16, entry + 16) < length) return 0;
  }
  return length;
}

/**
 * Advances the prediction past a key that `matchPredictedKey` matched.
 * @inline
 */
export function acceptPredictedKey(): void {
  store<i32>(KEY_ENTRY_FIELD, load<i32>(load<i32>(KEY_ENTRY_FIELD), SUCCESSOR_ADDRESS));
}

/**
 * Advances the prediction past the unpredicted, unescaped key in `[start, end)`.
 * @inline
 */
export function recordUnpredictedKey(start: i32, end: i32): void {
  const entry = load<i32>(KEY_ENTRY_FIELD);
  const hash = i32(hashRange(WINDOW_ADDRESS + start, WINDOW_ADDRESS + end));
  const successor = (hash & (KEY_ENTRY_COUNT - 1)) * KEY_ENTRY_BYTES;
  store<i32>(KEY_ENTRY_FIELD, successor);
  if (end - start >= MAX_TEXT_BYTES || readByte(end) !== COLON) return;
  store<v128>(entry, readVector(start), KEY_TABLE_ADDRESS);
  store<v128>(entry, readVector(start + 16), KEY_TABLE_ADDRESS + 16);
  store<i32>(entry, end + 1 - start, LENGTH_ADDRESS);
  store<i32>(entry, successor, SUCCESSOR_ADDRESS);
}
