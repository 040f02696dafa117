/**
 * Returns the first index in `[start, end)` for which `isBefore` is false, or `end` if there is
 * none. `isBefore` must be true for a prefix of the range and false for the rest.
 */
export function findPartitionPoint(
  start: number,
  end: number,
  isBefore: (index: number) => boolean,
): number {
  let low = start;
  let high = end;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
