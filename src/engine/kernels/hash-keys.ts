import { HASH_FIELD, SCRATCH_ADDRESS, SCRATCH_BYTES, WINDOW_ADDRESS } from './layout.ts';
import {
  ARRAY,
  COUNT,
  END,
  INFO,
  KEY_END,
  KEY_ESCAPED,
  KEY_START,
  NEXT,
  OBJECT,
  SLOT_SIZE,
  TYPE_MASK,
} from './tape.ts';
import { readField } from './tokens.ts';

/** Only keys crafted to collide need more probes, and would take quadratic time. */
const MAX_PROBE_COUNT: i32 = 64;

/** @inline */
function mixWord(hash: u64, word: u64): u64 {
  const product = (hash ^ word) * ((u64(0x9e3779b9) << 32) | u64(0x7f4a7c15));
  return product ^ (product >> 32);
}

/**
 * Hashes a range of at least one byte, and reads up to 7 bytes past it.
 * @inline
 */
export function hashRange(start: i32, end: i32): u64 {
  let hash = u64(end - start);
  let address = start;
  for (; address + 8 < end; address += 8) hash = mixWord(hash, load<u64>(address));
  return mixWord(mixWord(hash, load<u64>(address) << u64((address + 8 - end) << 3)), 0);
}

/**
 * Compares `length` bytes at two addresses, and reads up to 15 bytes past them.
 * @inline
 */
export function areBytesEqual(left: i32, right: i32, length: i32): bool {
  for (let offset = 0; offset < length; offset += 16) {
    const equalBytes = i8x16.eq(load<v128>(left + offset), load<v128>(right + offset));
    if (ctz(~i8x16.bitmask(equalBytes)) < min(16, length - offset)) return false;
  }
  return true;
}

/** Writes the hash of a key's bytes to `HASH_FIELD`. */
export function hashKey(start: i32, end: i32): void {
  store<u64>(HASH_FIELD, hashRange(start, end));
}

/** @inline */
function canHaveDuplicateKey(objectSlot: i32, keyCount: i32): bool {
  const tableBytes = 16 << (32 - clz(keyCount));
  if (tableBytes > SCRATCH_BYTES) return true;
  for (let offset = 0; offset < tableBytes; offset += 16)
    store<v128>(offset, i8x16.splat(0), SCRATCH_ADDRESS);
  let slot = objectSlot + SLOT_SIZE;
  for (let index = 0; index < keyCount; index++) {
    const info = readField(slot, INFO);
    if ((info & KEY_ESCAPED) !== 0) return true;
    const hash = hashRange(
      WINDOW_ADDRESS + readField(slot, KEY_START),
      WINDOW_ADDRESS + readField(slot, KEY_END),
    );
    // 0 denotes an empty cell.
    const fingerprint = i32(hash >> 32) | 1;
    let cell = (i32(hash) << 2) & (tableBytes - 1);
    for (let probeCount = 0; load<i32>(cell, SCRATCH_ADDRESS) !== 0; probeCount++) {
      if (load<i32>(cell, SCRATCH_ADDRESS) === fingerprint || probeCount === MAX_PROBE_COUNT)
        return true;
      cell = (cell + 4) & (tableBytes - 1);
    }
    store<i32>(cell, fingerprint, SCRATCH_ADDRESS);
    slot = (info & TYPE_MASK) >= ARRAY ? readField(slot, NEXT) : slot + SLOT_SIZE;
  }
  return false;
}

/**
 * Returns the first slot in `[firstSlot, endSlot)` of a complete object that may have a duplicate
 * key, or -1. There are no false negatives. An object with an escaped key is always a candidate.
 */
export function findDuplicateKeyCandidate(firstSlot: i32, endSlot: i32): i32 {
  for (let slot = firstSlot; slot < endSlot; slot += SLOT_SIZE) {
    if ((readField(slot, INFO) & TYPE_MASK) !== OBJECT || readField(slot, END) < 0) continue;
    const keyCount = readField(slot, COUNT);
    if (keyCount > 1 && canHaveDuplicateKey(slot, keyCount)) return slot;
  }
  return -1;
}
