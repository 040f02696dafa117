/**
 * Copies `byteCount` bytes and returns the end address in the target. Reads and writes up to 16
 * bytes past the ranges.
 * @inline
 */
export function copyBytes(target: i32, source: i32, byteCount: i32): i32 {
  store<v128>(target, load<v128>(source));
  for (let offset = 16; offset < byteCount; offset += 16) {
    store<v128>(target + offset, load<v128>(source + offset));
  }
  return target + byteCount;
}

/** @inline */
export function writeByte(target: i32, byte: i32): i32 {
  store<u8>(target, byte);
  return target + 1;
}
