import type { ByteSource } from './byte-source.ts';
import { getSharedKernels } from './kernel-instance.ts';
import { FILTER_BYTES, FILTER_LENGTH, SCRATCH_ADDRESS } from './kernels/layout.ts';

/** A literal as a sequence of characters, each of which is any one of its variants. */
export type Needle = ReadonlyArray<readonly string[]>;

export const SEARCH_BLOCK_BYTES = 128 * 1024;
/** The maximum size of a needle's match, so that one which starts in a block is read completely. */
const MAX_MATCH_BYTES = 128;
const GROUP_COUNT = 8;

/** Returns every possible sequence of the needle's first `FILTER_LENGTH` bytes, or fewer. */
function listPrefixes(needle: Needle): Buffer[] {
  let prefixes = [''];
  for (const variants of needle.slice(0, FILTER_LENGTH)) {
    prefixes = prefixes.flatMap((prefix) => variants.map((variant) => prefix + variant));
  }
  return prefixes.map((prefix) => Buffer.from(prefix));
}

function addToFilter(filter: Buffer, prefix: Buffer, groupBit: number): void {
  for (let position = 0; position < FILTER_LENGTH; position++) {
    const byte = prefix.at(position);
    for (let nibble = 0; nibble < 16; nibble++) {
      if (byte === undefined || nibble === (byte & 15)) filter[position * 32 + nibble] |= groupBit;
      if (byte === undefined || nibble === byte >> 4)
        filter[position * 32 + 16 + nibble] |= groupBit;
    }
  }
}

function encodeNeedle(needle: Needle): Buffer {
  const bytes = needle.flatMap((variants) => {
    const encoded = variants.flatMap((variant) => [
      Buffer.byteLength(variant),
      ...Buffer.from(variant),
    ]);
    return [encoded.length, ...encoded];
  });
  return Buffer.from([bytes.length & 0xff, bytes.length >> 8, ...bytes]);
}

/** Finds the occurrences of any of several needles; see `kernels/search-literals.ts`. */
export class LiteralSearch {
  private readonly table: Buffer;

  constructor(needles: readonly Needle[]) {
    const filter = Buffer.alloc(FILTER_BYTES);
    // Needles with the same first character share a group, which keeps each group selective.
    const firstCharacters = [...new Set(needles.map(([[character]]) => character))];
    for (const needle of needles) {
      const groupBit = 1 << (firstCharacters.indexOf(needle[0][0]) % GROUP_COUNT);
      for (const prefix of listPrefixes(needle)) addToFilter(filter, prefix, groupBit);
    }
    this.table = Buffer.concat([filter, ...needles.map(encodeNeedle)]);
  }

  /**
   * Returns the ascending offsets, relative to `start`, of the occurrences that start within
   * `length` bytes of it. `length` must not exceed `SEARCH_BLOCK_BYTES`.
   */
  searchBlock(source: ByteSource, start: number, length: number): Int32Array {
    const kernels = getSharedKernels();
    const { bytes, memory, words, workAddress, functions } = kernels;
    kernels.generation++;
    const byteCount = source.read(bytes.subarray(0, length + MAX_MATCH_BYTES), start);
    bytes[byteCount] = 0;
    memory.set(this.table, SCRATCH_ADDRESS);
    const tableEnd = SCRATCH_ADDRESS + this.table.length;
    const count = functions.searchLiterals(
      Math.min(length, byteCount),
      SCRATCH_ADDRESS,
      tableEnd,
      workAddress,
    );
    return words.slice(workAddress >> 2, (workAddress >> 2) + count);
  }
}
