import { LF } from '../../engine/kernels/ascii.ts';
import type { Input } from '../../io/input.ts';
import { Spool } from '../../io/spool.ts';

/** The output of a task, as an input that ends after its last complete line. */
export class ResultSpool implements Input {
  size = 0;
  readonly bytes = {
    isGrowing: true,
    read: (target: Uint8Array, position: number): number =>
      this.spool.read(target.subarray(0, Math.max(0, this.size - position)), position),
  };
  private readonly spool = new Spool();

  /** Includes an incomplete last line. */
  get receivedSize(): number {
    return this.spool.size;
  }

  append(chunk: Buffer): void {
    const lineEnd = chunk.lastIndexOf(LF) + 1;
    const start = this.spool.size;
    this.spool.append(chunk);
    if (lineEnd > 0) this.size = start + lineEnd;
  }

  close(): void {
    this.spool.close();
  }
}
