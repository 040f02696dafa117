import type { ByteSource } from '../../engine/byte-source.ts';
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { compareBytes, haveIdenticalBytes } from '../../value/compare-values.ts';

const MIN_READ_BYTES = 4 * 1024;
const MAX_READ_BYTES = 256 * 1024;

/** Compares ranges of two sources byte by byte. */
export class ByteComparator {
  private buffers: [Buffer, Buffer] | undefined;
  /**
   * The last run of identical bytes: `[start, end)` in `sourceA`, offset by `shift` in `sourceB`.
   */
  private identicalRun = { start: 0, end: -1, shift: 0 };

  constructor(
    private readonly sourceA: ByteSource,
    private readonly sourceB: ByteSource,
  ) {}

  /** Returns true if two nodes have identical bytes, which implies that they are equal. */
  areIdentical(a: Cursor, b: Cursor): boolean {
    if (!a.isLarge && !b.isLarge) return haveIdenticalBytes(a, b);
    if (a.end - a.start !== b.end - b.start) return false;
    // The root of a sequence is an implicit array, whose brackets are not in its bytes.
    if ((a.extent === 0) !== (b.extent === 0)) return false;
    return this.findFirstDifference(a.start, b.start, a.end) === a.end;
  }

  /**
   * Compares from `start` in `sourceA` and `startB` in `sourceB`. Returns the offset in `sourceA`
   * of the first difference, or `limit`.
   */
  findFirstDifference(start: number, startB: number, limit: number): number {
    const shift = startB - start;
    const { identicalRun } = this;
    if (identicalRun.shift !== shift || start < identicalRun.start || start > identicalRun.end)
      this.identicalRun = { start, end: start, shift };
    for (
      let size = MIN_READ_BYTES;
      this.identicalRun.end < limit;
      size = Math.min(size * 2, MAX_READ_BYTES)
    ) {
      const identicalCount = this.countIdenticalBytes(
        this.identicalRun.end,
        this.identicalRun.end + shift,
        size,
      );
      this.identicalRun.end += identicalCount;
      if (identicalCount < size) break;
    }
    return Math.min(limit, this.identicalRun.end);
  }

  private countIdenticalBytes(start: number, startB: number, size: number): number {
    this.buffers ??= [Buffer.allocUnsafe(MAX_READ_BYTES), Buffer.allocUnsafe(MAX_READ_BYTES)];
    const [a, b] = this.buffers;
    const length = Math.min(
      this.sourceA.read(a.subarray(0, size), start),
      this.sourceB.read(b.subarray(0, size), startB),
    );
    if (compareBytes(a, 0, length, b, 0, length) === 0) return length;
    let offset = 0;
    while (a[offset] === b[offset]) offset++;
    return offset;
  }
}
