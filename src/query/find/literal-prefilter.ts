import { findPartitionPoint } from '../../engine/binary-search.ts';
import type { ByteSource } from '../../engine/byte-source.ts';
import { LiteralSearch, type Needle, SEARCH_BLOCK_BYTES } from '../../engine/literal-search.ts';

/** A node can match only if its own text contains one of these. */
export interface RequiredLiterals {
  /** The literals that the pattern requires. */
  plain: Needle[];
  /** The JSON escapes of the characters of those literals. */
  escaped: Needle[];
}

/** Finds the offsets at which a match is possible, without parsing the source. */
export class LiteralPrefilter {
  private readonly search: LiteralSearch;
  /** The last searched block, and its candidates relative to its start. */
  private blockStart = 0;
  private blockEnd = 0;
  private candidates: Int32Array = new Int32Array(0);

  constructor(
    private readonly source: ByteSource,
    { plain, escaped }: RequiredLiterals,
  ) {
    this.search = new LiteralSearch([...plain, ...escaped]);
  }

  /** Returns the offset of the first candidate in `[from, to)`, or `to` if there is none. */
  findNextCandidate(from: number, to: number): number {
    for (let offset = from; offset < to; offset = this.blockEnd) {
      if (offset < this.blockStart || offset >= this.blockEnd) {
        this.blockStart = offset;
        this.blockEnd = offset + SEARCH_BLOCK_BYTES;
        this.candidates = this.search.searchBlock(this.source, offset, SEARCH_BLOCK_BYTES);
      }
      const { candidates, blockStart } = this;
      const index = findPartitionPoint(
        0,
        candidates.length,
        (row) => blockStart + candidates[row] < offset,
      );
      if (index < candidates.length) return Math.min(to, blockStart + candidates[index]);
    }
    return to;
  }
}
