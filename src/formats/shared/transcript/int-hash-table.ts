/**
 * An open-addressing hash table of positive integers in a typed array, so that entries cause no
 * garbage collection. The caller iterates over the slots with a given hash and tests equality:
 *
 * `for (let slot = table.findFirst(hash); slot >= 0; slot = table.findNext(slot, hash)) ...`
 */
export class IntHashTable {
  /** Hash and value pairs. A value of 0 marks an empty slot. The load factor is at most 0.5. */
  private pairs = new Int32Array(256);
  private count = 0;

  findFirst(hash: number): number {
    return this.findNext((hash << 1) - 2, hash);
  }

  findNext(previousSlot: number, hash: number): number {
    const { pairs } = this;
    const mask = pairs.length - 1;
    for (let slot = (previousSlot + 2) & mask; pairs[slot + 1] !== 0; slot = (slot + 2) & mask) {
      if (pairs[slot] === hash) return slot;
    }
    return -1;
  }

  getValue(slot: number): number {
    return this.pairs[slot + 1];
  }

  add(hash: number, value: number): void {
    if (++this.count * 4 > this.pairs.length) this.grow();
    insertPair(this.pairs, hash, value);
  }

  private grow(): void {
    const oldPairs = this.pairs;
    const pairs = new Int32Array(oldPairs.length * 2);
    this.pairs = pairs;
    for (let slot = 0; slot < oldPairs.length; slot += 2) {
      if (oldPairs[slot + 1] !== 0) insertPair(pairs, oldPairs[slot], oldPairs[slot + 1]);
    }
  }
}

function insertPair(pairs: Int32Array, hash: number, value: number): void {
  const mask = pairs.length - 1;
  let slot = (hash << 1) & mask;
  while (pairs[slot + 1] !== 0) slot = (slot + 2) & mask;
  pairs[slot] = hash;
  pairs[slot + 1] = value;
}

/** Random per process, to prevent hash flooding. No output depends on it. */
export const HASH_SEED = (Math.random() * 2 ** 30) | 0;

export function mixHash(hash: number, value: number): number {
  const mixed = Math.imul(hash ^ value, 0x5bd1e995);
  return mixed ^ (mixed >>> 15);
}

/** Returns a copy of `cells` whose length is twice `requiredLength`. */
export function growInt32Array(cells: Int32Array, requiredLength: number): Int32Array {
  const grown = new Int32Array(requiredLength * 2);
  grown.set(cells);
  return grown;
}
