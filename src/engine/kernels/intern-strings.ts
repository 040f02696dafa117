import { areBytesEqual, hashRange } from './hash-keys.ts';
import { INTERN_ENTRY_BYTES, INTERN_ENTRY_COUNT, INTERN_TABLE_ADDRESS } from './layout.ts';

/**
 * Looks up the bytes in `[start, end)` in a direct-mapped cache, and returns their entry's index.
 * After a miss, stores them in that entry and returns the index's complement. The range must have
 * between 1 and `INTERN_ENTRY_BYTES - 1` bytes. An entry's last byte is its length.
 */
export function internString(start: i32, end: i32): i32 {
  const length = end - start;
  const index = i32(hashRange(start, end)) & (INTERN_ENTRY_COUNT - 1);
  const entry = INTERN_TABLE_ADDRESS + index * INTERN_ENTRY_BYTES;
  const entryLength = i32(load<u8>(entry, INTERN_ENTRY_BYTES - 1));
  if (entryLength === length && areBytesEqual(start, entry, length)) return index;
  for (let offset = 0; offset < length; offset += 16)
    store<v128>(entry + offset, load<v128>(start + offset));
  store<u8>(entry, length, INTERN_ENTRY_BYTES - 1);
  return ~index;
}
