/** Collects the splices of one range of records as bytes that another thread can receive. */
import type { ByteSource } from '../../engine/byte-source.ts';
import { PADDING_BYTES } from '../../engine/kernels/layout.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import { SharedBufferPool } from '../../parallel/buffer-pool.ts';
import type { ByteSplices } from '../piece-table.ts';

/** Splices this close are merged, so that their count is a small fraction of the file's size. */
const MAX_MERGED_GAP_BYTES = 4096;
const MAX_LOOP_WRITE_LENGTH = 32;
const WINDOW_BYTES = 128 * 1024;

export class SpliceWriter {
  private readonly output = new OutputBuffer();
  private readonly bufferPool = new SharedBufferPool();
  private readonly window = Buffer.alloc(WINDOW_BYTES + PADDING_BYTES);
  private readonly windowView = new DataView(this.window.buffer, this.window.byteOffset);
  private windowStart = Number.NEGATIVE_INFINITY;
  private ranges: number[] = [];

  constructor(private readonly text: ByteSource) {}

  /** Replaces the bytes from `start` to `end` with `text`. The ranges of calls must ascend. */
  addSplice(start: number, end: number, text: string): void {
    const { ranges, output } = this;
    const previousEnd = ranges.length > 0 ? ranges[ranges.length - 2] : Number.NEGATIVE_INFINITY;
    if (start - previousEnd <= MAX_MERGED_GAP_BYTES) this.copyOriginal(previousEnd, start);
    else ranges.push(start, 0, 0);
    this.writeText(text);
    ranges[ranges.length - 2] = end;
    ranges[ranges.length - 1] = output.length;
  }

  /** Discards the splices of a range that failed. */
  clear(): void {
    this.ranges = [];
    this.output.flush();
  }

  /** The caller passes the result's `bytes` to `releaseBuffer`. */
  finish(): ByteSplices {
    return { ranges: this.ranges, bytes: this.bufferPool.acquireCopy(this.output.flush()) };
  }

  /** For short ASCII text, a loop is faster than the call into Node's encoder. */
  private writeText(text: string): void {
    const { output } = this;
    output.reserve(text.length);
    let index = 0;
    for (
      ;
      index < text.length && index < MAX_LOOP_WRITE_LENGTH && text.charCodeAt(index) < 0x80;
      index++
    )
      output.bytes[output.length++] = text.charCodeAt(index);
    if (index < text.length) output.writeText(text.slice(index));
  }

  private copyOriginal(start: number, end: number): void {
    if (start === end) return;
    if (start < this.windowStart || end > this.windowStart + WINDOW_BYTES) {
      this.windowStart = start;
      this.text.read(this.window.subarray(0, WINDOW_BYTES), start);
    }
    this.output.writeRange(this.windowView, start - this.windowStart, end - this.windowStart);
  }
}
