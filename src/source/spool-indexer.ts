import { type ByteSource, readRange } from '../engine/byte-source.ts';
import { Fault } from '../errors.ts';
import type { DocumentReader, Format, ReadSettings } from '../formats/format.ts';

/** Smaller input is indexed afterwards. This also exceeds the sample that detects a dialect. */
const MIN_BYTES_FOR_INDEXING = 4 * 1024 * 1024;
const SAMPLE_BYTES = 4096;

interface StartedReader {
  format: Format;
  settings: ReadSettings;
  reader: DocumentReader;
}

/**
 * Indexes a stream while it is being spooled, in time that would be spent waiting for its producer
 * or for decompression. This is speculative: the result is used only if the complete input has
 * the same bytes and format, and an error is left for the normal scan to report.
 */
export class SpoolIndexer {
  private spool: ByteSource | undefined;
  private started: StartedReader | undefined;

  /** `predictFormat` returns the format of a text that starts with `sample`, or undefined. */
  constructor(
    private readonly predictFormat: (sample: Buffer) => Format | undefined,
    private readonly createSettings: (format: Format) => ReadSettings,
  ) {}

  /** Called after each append to `spool`, which has `size` bytes. */
  async indexAvailable(spool: ByteSource, size: number): Promise<void> {
    if (size < MIN_BYTES_FOR_INDEXING) return;
    try {
      if (spool !== this.spool) await this.startReader(spool);
      if (!this.started) return;
      const { reader, settings } = this.started;
      while (
        size - reader.scannedByteCount > 2 * settings.blockSize &&
        reader.readNextBlock() === 'continue'
      );
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      this.started = undefined;
    }
  }

  /** Returns the partly complete reader, if it reads `bytes` as `format`. */
  getReader(bytes: ByteSource, format: Format): StartedReader | undefined {
    return bytes === this.spool && format === this.started?.format ? this.started : undefined;
  }

  private async startReader(spool: ByteSource): Promise<void> {
    this.spool = spool;
    this.started = undefined;
    const format = this.predictFormat(readRange(spool, 0, SAMPLE_BYTES));
    const parser = await format?.loadReader();
    if (!format || !parser || !('readBlocks' in parser)) return;
    const settings = this.createSettings(format);
    this.started = { format, settings, reader: parser.readBlocks(spool, settings) };
  }
}
