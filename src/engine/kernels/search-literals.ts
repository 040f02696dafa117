/**
 * Multi-literal search. A filter tests the first three bytes at 16 offsets at once, by looking up
 * each half of a byte in a table of needle groups. Only its candidates are compared in full.
 */
import { FILTER_BYTES } from './layout.ts';
import { readByte, readVector } from './tokens.ts';

/** @inline */
function getGroups(offset: i32, lowTable: v128, highTable: v128): v128 {
  const vector = readVector(offset);
  const nibbleMask = i8x16.splat(15);
  const lowGroups = i8x16.swizzle(lowTable, v128.and(vector, nibbleMask));
  return v128.and(
    lowGroups,
    i8x16.swizzle(highTable, v128.and(i16x8.shr_u(vector, 4), nibbleMask)),
  );
}

/**
 * Returns true if the needle in `[needle, end)` occurs at `start`. A needle is a sequence of
 * characters. Each is its variants' total size, then each variant as its size and its bytes.
 */
function matchesNeedle(start: i32, needle: i32, end: i32): bool {
  let offset = start;
  for (let character = needle; character < end; ) {
    const characterEnd = character + 1 + i32(load<u8>(character));
    let matchedSize = 0;
    for (let variant = character + 1; variant < characterEnd && matchedSize === 0; ) {
      const size = i32(load<u8>(variant));
      let index = 0;
      while (index < size && readByte(offset + index) === i32(load<u8>(variant + index, 1)))
        index++;
      if (index === size) matchedSize = size;
      variant += 1 + size;
    }
    if (matchedSize === 0) return false;
    offset += matchedSize;
    character = characterEnd;
  }
  return true;
}

/**
 * Writes to `output` each window offset below `limit` at which a needle starts, and returns their
 * count. `table` has the filter, then each needle after its 16-bit size, up to `tableEnd`.
 */
export function searchLiterals(limit: i32, table: i32, tableEnd: i32, output: i32): i32 {
  let count = 0;
  for (let block = 0; block < limit; block += 16) {
    let groups = getGroups(block, load<v128>(table), load<v128>(table, 16));
    groups = v128.and(groups, getGroups(block + 1, load<v128>(table, 32), load<v128>(table, 48)));
    groups = v128.and(groups, getGroups(block + 2, load<v128>(table, 64), load<v128>(table, 80)));
    if (!v128.any_true(groups)) continue;
    for (
      let mask = i8x16.bitmask(i8x16.eq(groups, i8x16.splat(0))) ^ 0xffff;
      mask !== 0;
      mask &= mask - 1
    ) {
      const offset = block + ctz(mask);
      for (let needle = table + FILTER_BYTES; needle < tableEnd && offset < limit; ) {
        const end = needle + 2 + i32(load<u16>(needle));
        if (matchesNeedle(offset, needle + 2, end)) {
          store<i32>(output + (count++ << 2), offset);
          break;
        }
        needle = end;
      }
    }
  }
  return count;
}
