/** Returns the number of UTF-8 continuation bytes in `byteCount` bytes at `address`. */
export function countContinuationBytes(address: i32, byteCount: i32): i32 {
  // Continuation bytes, 0x80 to 0xBF, are the signed values below -64.
  const threshold = i8x16.splat(-64);
  const end = address + byteCount;
  let count = 0;
  let current = address;
  for (; current + 32 <= end; current += 32) {
    const low = i8x16.bitmask(i8x16.lt_s(load<v128>(current), threshold));
    const high = i8x16.bitmask(i8x16.lt_s(load<v128>(current, 16), threshold));
    count += popcnt(low | (high << 16));
  }
  for (; current < end; current++) count += i32((load<u8>(current) & 0xc0) === 0x80);
  return count;
}
