/**
 * Duplicate-key detection, in two stages. Fingerprints are a prefilter with no false negatives,
 * which proves most objects free of duplicates without decoding a key: in a kernel for an object on
 * one tape, and in `KeyFingerprintSet` for a larger one. `KeyTable` then compares keys exactly.
 */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { decodeEscapedKey } from '../../engine/cursor/key-lookup.ts';
import { getSharedKernels } from '../../engine/kernel-instance.ts';
import { HASH_FIELD, WINDOW_ADDRESS } from '../../engine/kernels/layout.ts';
import { INFO, KEY_END, KEY_ESCAPED, KEY_START, SLOT_SIZE } from '../../engine/kernels/tape.ts';
import { getNextSlot } from '../../engine/scanner/tape-snapshot.ts';
import type { ShadowedIndexes } from '../format.ts';
import { KeyTable } from './key-table.ts';

/** Only keys crafted to collide need more probes, and would take quadratic time. */
const MAX_PROBE_COUNT = 1000;
/** More keys get a temporary set or table, so that the shared instances stay small. */
const MAX_SHARED_KEY_COUNT = 65_536;

/**
 * Writes the bucket hash and the fingerprint of the key in tape slot `slot` to `output`, from
 * `outputIndex`. Neither depends on how the key is escaped.
 */
function writeKeyHashes(
  cursor: Cursor,
  slot: number,
  output: Int32Array,
  outputIndex: number,
): void {
  const { tape, snapshot } = cursor;
  let kernels = snapshot.residentKernels;
  if (kernels && (tape[slot + INFO] & KEY_ESCAPED) === 0) {
    kernels.functions.hashKey(
      WINDOW_ADDRESS + tape[slot + KEY_START],
      WINDOW_ADDRESS + tape[slot + KEY_END],
    );
  } else {
    const key =
      (tape[slot + INFO] & KEY_ESCAPED) === 0
        ? cursor.bytes.subarray(tape[slot + KEY_START], tape[slot + KEY_END])
        : Buffer.from(JSON.stringify(decodeEscapedKey(cursor, slot)));
    kernels = getSharedKernels(key.length);
    kernels.memory.set(key, kernels.workAddress);
    kernels.functions.hashKey(kernels.workAddress, kernels.workAddress + key.length);
  }
  output[outputIndex] = kernels.words[HASH_FIELD >> 2];
  // 0 denotes an empty cell.
  output[outputIndex + 1] = kernels.words[(HASH_FIELD >> 2) + 1] | 1;
}

/**
 * The fingerprints of one object's keys, in a hash table with linear probing. Its methods take the
 * pairs that `writeKeyHashes` produces.
 */
class KeyFingerprintSet {
  private cells = new Int32Array(0);
  private cellCount = 0;

  /** Empties the set and sizes it for `keyCount` keys. */
  clear(keyCount: number): this {
    // The load factor is under 0.75. The constant keeps it far lower for small objects.
    const cellCount = ((keyCount * 4) / 3 + 8) | 0;
    if (this.cells.length < cellCount) this.cells = new Int32Array(cellCount);
    // A new array too: a memory page that is read before its first write is faulted in twice.
    for (let cell = 0; cell < cellCount; cell++) this.cells[cell] = 0;
    this.cellCount = cellCount;
    return this;
  }

  /** Adds the pair at `hashes[index]`. Returns true only if its key is certainly new. */
  add(hashes: Int32Array, index: number): boolean {
    const { cells, cellCount } = this;
    const fingerprint = hashes[index + 1];
    let cell = ((hashes[index] >>> 0) * 2 ** -32 * cellCount) | 0;
    for (let probeCount = 0; cells[cell] !== 0; probeCount++) {
      if (cells[cell] === fingerprint || probeCount === MAX_PROBE_COUNT) return false;
      if (++cell === cellCount) cell = 0;
    }
    cells[cell] = fingerprint;
    return true;
  }
}

const sharedSet = new KeyFingerprintSet();
/** The pair of hashes of the key being processed. */
const keyHashes = new Int32Array(2);

/**
 * Returns false only if no object in the slots from the cursor's to `endSlot` has a duplicate key.
 * The cursor's node must be a container that is not large.
 */
export function canContainDuplicateKeys({ snapshot, slot }: Cursor, endSlot: number): boolean {
  const kernels = snapshot.loadIntoKernels(slot, slot, getNextSlot(snapshot.tape, slot));
  return kernels.functions.findDuplicateKeyCandidate(slot, endSlot) >= 0;
}

const sharedTable = new KeyTable();

/** Compares exactly the keys whose fingerprints are in `candidates`. */
function confirmDuplicates(cursor: Cursor, candidates: ReadonlySet<number>): Set<number> {
  const shadowedIndexes = new Set<number>();
  const isCandidate = (member: Cursor): boolean => {
    writeKeyHashes(member, member.slot, keyHashes, 0);
    return candidates.has(keyHashes[1]);
  };
  const table = candidates.size <= MAX_SHARED_KEY_COUNT ? sharedTable : new KeyTable();
  table.fillFiltered(cursor, candidates.size, isCandidate, (previousIndex) => {
    shadowedIndexes.add(previousIndex);
    return true;
  });
  return shadowedIndexes;
}

/**
 * Returns the indexes of the members of the object at `cursor` whose key occurs again later, or
 * undefined if the prefilter finds no candidate. Restores the cursor.
 */
export function findShadowedMembers(cursor: Cursor): ShadowedIndexes {
  const keyCount = cursor.length;
  if (keyCount < 2) return undefined;
  if (!cursor.isLarge && !canContainDuplicateKeys(cursor, cursor.slot + SLOT_SIZE))
    return undefined;
  const fingerprints = keyCount <= MAX_SHARED_KEY_COUNT ? sharedSet : new KeyFingerprintSet();
  fingerprints.clear(keyCount);
  let candidates: Set<number> | undefined;
  cursor.gotoFirstChild();
  do {
    writeKeyHashes(cursor, cursor.slot, keyHashes, 0);
    if (!fingerprints.add(keyHashes, 0)) candidates = (candidates ?? new Set()).add(keyHashes[1]);
  } while (cursor.gotoNextSibling());
  cursor.gotoParent();
  return candidates && confirmDuplicates(cursor, candidates);
}
