/** Finds equal items of an array in linear time, with 16 bytes of memory per item. */
import type { Cursor } from '../../../engine/cursor/cursor.ts';
import { hashBytes } from '../../../engine/kernels/key.ts';
import { assertHeapAvailable } from '../../../formats/shared/transcript/resource-limits.ts';
import { hasCanonicalBytes, toCanonicalJson } from '../../../value/value-json.ts';

/** The worst case of a decoded value: an array of empty objects. */
const HEAP_BYTES_PER_JSON_BYTE = 64;
/** Random, so that no input is certain to collide. They have no effect on the result. */
const [CELL_SEED, FINGERPRINT_SEED] = [Math.random(), Math.random()].map(
  (fraction) => (fraction * 2 ** 32) | 0,
);

function serializeItem(item: Cursor): string {
  const { start, end } = item;
  const heapBytes = (end - start) * (item.isContainer ? HEAP_BYTES_PER_JSON_BYTE : 8);
  assertHeapAvailable(heapBytes, start, 'Comparing this item for uniqueItems');
  return toCanonicalJson(item);
}

/** Two hashes, because 32 bits alone give a quadratic number of collisions in a large array. */
function hashItem(item: Cursor): [cellHash: number, fingerprint: number] {
  const isCanonical = hasCanonicalBytes(item);
  const bytes = isCanonical ? item.bytes : Buffer.from(serializeItem(item));
  const from = isCanonical ? item.from : 0;
  const to = isCanonical ? item.to : bytes.length;
  return [
    hashBytes(bytes, from, to, CELL_SEED) >>> 0,
    hashBytes(bytes, from, to, FINGERPRINT_SEED) >>> 0,
  ];
}

function isEqualToSibling(item: Cursor, siblingIndex: number): boolean {
  const { index, siblingOffset } = item;
  const json = serializeItem(item);
  item.gotoSibling(siblingIndex);
  const isEqual = serializeItem(item) === json;
  item.restorePosition(index, siblingOffset);
  return isEqual;
}

/** Returns the indexes of the first item that equals an earlier one, and of that earlier one. */
export function findDuplicateItems(
  array: Cursor,
  onItem: () => void,
): [earlier: number, later: number] | undefined {
  if (array.length < 2) return undefined;
  // Linear probing. A cell is a fingerprint and a 1-based item index; the load factor is at most 0.5.
  const cellCount = 2 * array.length;
  const cells = new Uint32Array(2 * cellCount);
  let duplicate: [number, number] | undefined;
  array.gotoFirstChild();
  do {
    onItem();
    const [cellHash, fingerprint] = hashItem(array);
    let cell = Math.floor(cellHash * 2 ** -32 * cellCount);
    for (; !duplicate && cells[2 * cell + 1] !== 0; cell = (cell + 1) % cellCount) {
      const earlierIndex = cells[2 * cell + 1] - 1;
      if (cells[2 * cell] === fingerprint && isEqualToSibling(array, earlierIndex))
        duplicate = [earlierIndex, array.index];
    }
    cells[2 * cell] = fingerprint;
    cells[2 * cell + 1] = array.index + 1;
  } while (!duplicate && array.gotoNextSibling());
  array.gotoParent();
  return duplicate;
}
