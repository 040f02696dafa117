import { type ByteSource, readChunks } from '../engine/byte-source.ts';
import type { AtomicFile } from '../io/atomic-file.ts';
import type { TextStore } from './piece-table.ts';

/**
 * Stores the new bytes of a streamed edit at their final offsets in the file that will replace the
 * original, with the unchanged bytes between them, so that the text is written only once.
 */
export class StagedText implements TextStore {
  private size = 0;
  /** The offset in `original` that corresponds to `size`. */
  private originalOffset = 0;

  constructor(
    readonly output: AtomicFile,
    private readonly original: ByteSource,
  ) {}

  storeText(bytes: Uint8Array, start: number, end: number): number {
    this.copyOriginal(start);
    this.output.write(bytes);
    this.size += bytes.length;
    this.originalOffset = end;
    return this.size - bytes.length;
  }

  /** Writes the unchanged bytes up to the offset `end` of the original. */
  copyOriginal(end: number): void {
    for (const chunk of readChunks(this.original, this.originalOffset, end))
      this.output.write(chunk);
    this.size += end - this.originalOffset;
    this.originalOffset = end;
  }

  read(buffer: Uint8Array, position: number): number {
    return this.output.read(buffer, position);
  }

  close(): void {
    this.output.discard();
  }
}
