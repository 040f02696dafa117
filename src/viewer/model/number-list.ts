import { readRange } from '../../engine/byte-source.ts';
import { Spool } from '../../io/spool.ts';

const ITEM_BYTES = Float64Array.BYTES_PER_ELEMENT;

/** An append-only list of numbers, which is stored in a temporary file once it is large. */
export class NumberList {
  length = 0;
  private readonly spool = new Spool();

  append(numbers: readonly number[]): void {
    this.spool.append(new Uint8Array(Float64Array.from(numbers).buffer));
    this.length += numbers.length;
  }

  /** `index` must be less than `length`. */
  getItem(index: number): number {
    const bytes = readRange(this.spool, index * ITEM_BYTES, (index + 1) * ITEM_BYTES);
    return new Float64Array(Uint8Array.from(bytes).buffer)[0];
  }

  close(): void {
    this.spool.close();
  }
}
