/** Reads a pipe as a series of small sources, each of which ends at a record boundary. */

import { type ByteSource, createMemorySource } from '../../engine/byte-source.ts';
import { type Position, type PositionMap, TextPositionMap } from '../../engine/index/positions.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import type {
  BlockReaderFactory,
  DocumentReader,
  Format,
  ReadSettings,
} from '../../formats/format.ts';
import { findFormatByName } from '../../formats/registry.ts';
import { assertSizeWithinLimit, type Input, type StreamInput } from '../../io/input.ts';
import { Spool } from '../../io/spool.ts';
import { detectFormatName, getDeclaredFormat, mayBeBinary } from '../../source/detect-format.ts';
import { addFileContext } from '../../source/error-context.ts';
import { createSettings } from '../../source/open.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import { warnOfSkippedLines } from '../../source/skipped-lines.ts';
import { type SkippedLines, Source } from '../../source/source.ts';
import type { TaskContext } from '../../task-context.ts';
import type { InputModeOptions } from './input-mode.ts';
import { ProgramInput } from './program-input.ts';
import { findLineBoundary, JsonBoundaryFinder, type Segmenter } from './record-boundaries.ts';

const SAMPLE_BYTES = 4096;
/** After a record of this size, the rest of the stream is spooled as one source. */
const MAX_PENDING_BYTES = 16 * 1024 * 1024;
const MAX_LISTED_SKIPPED_LINE_COUNT = 20;
const MIN_BYTE_ORDER_MARK_BYTE = 0xef;

type ChunkIterator = Iterator<Uint8Array> | AsyncIterator<Uint8Array>;

interface StreamHooks {
  context: TaskContext;
  onWait(): void;
}

interface StreamInit extends StreamHooks {
  iterator: ChunkIterator;
  format: Format;
  settings: ReadSettings;
  maxSize: number;
  segmenter: Segmenter;
  createSpool(): Spool;
}

function shiftPosition({ line, col }: Position, origin: Position): Position {
  return { line: line + origin.line - 1, col: line === 1 ? col + origin.col - 1 : col };
}

/** Returns a view of `reader` whose text starts at the position `origin`. */
function shiftReader(reader: DocumentReader, origin: Position): DocumentReader {
  const shiftMap = (positions: PositionMap): PropertyDescriptor => ({
    value: Object.assign(Object.create(positions), {
      getPosition: (offset: number) => shiftPosition(positions.getPosition(offset), origin),
    }),
  });
  return Object.create(reader, {
    positions: shiftMap(reader.positions),
    sourcePositions: shiftMap(reader.sourcePositions),
  });
}

class SegmentedStream {
  private readonly pending = new OutputBuffer();
  private spool: Spool | undefined;
  private position: Position = { line: 1, col: 1 };
  private byteCount = 0;
  private readonly skipped: SkippedLines = { count: 0, lines: [] };

  constructor(
    private readonly init: StreamInit,
    private readonly sample: Uint8Array,
  ) {}

  async *readAsync(): AsyncGenerator<ProgramInput> {
    const { iterator, onWait } = this.init;
    try {
      for (let chunk = this.sample; chunk; chunk = (await iterator.next()).value) {
        yield* this.addChunk(chunk);
        onWait();
      }
      yield* this.finishStream();
    } finally {
      this.spool?.close();
      await iterator.return?.();
    }
  }

  /** The stream's iterator must be synchronous. */
  *readSync(): Generator<ProgramInput> {
    const iterator = this.init.iterator as Iterator<Uint8Array>;
    for (let chunk = this.sample; chunk; chunk = iterator.next().value) {
      yield* this.addChunk(chunk);
      this.init.onWait();
    }
    yield* this.finishStream();
  }

  private *addChunk(chunk: Uint8Array): Generator<ProgramInput> {
    const { pending, init } = this;
    this.byteCount += chunk.length;
    assertSizeWithinLimit(this.byteCount, init.maxSize);
    if (this.spool) return this.spool.append(chunk);
    pending.writeBytes(chunk);
    const end = init.segmenter.findBoundary(
      pending.bytes.subarray(0, pending.length),
      init.settings,
    );
    if (end > 0) {
      const bytes = Buffer.from(pending.bytes.subarray(0, end));
      pending.bytes.copyWithin(0, end, pending.length);
      pending.length -= end;
      yield* this.readSegment(bytes);
    } else if (pending.length > MAX_PENDING_BYTES) {
      this.spool = init.createSpool();
      this.spool.append(pending.flush());
    }
  }

  private *finishStream(): Generator<ProgramInput> {
    const { spool, init } = this;
    if (spool) {
      spool.isGrowing = false;
      // A worker would detect the dialect of a table again, without its header.
      const range = init.format.name.startsWith('json') ? spool.range : undefined;
      const input = this.createInput(
        { bytes: spool, size: spool.size, range, close: () => spool.close() },
        false,
      );
      // The input now owns the spool.
      this.spool = undefined;
      yield input;
    } else if (this.pending.length > 0) yield* this.readSegment(this.pending.flush());
    if (this.skipped.count > 0) warnOfSkippedLines(init.context, '-', this.skipped);
  }

  private *readSegment(bytes: Buffer): Generator<ProgramInput> {
    const text: ByteSource = createMemorySource(bytes);
    const isBlank = this.init.format.name !== 'text' && bytes.every((byte) => byte <= 0x20);
    if (!isBlank) yield this.createInput({ bytes: text, size: bytes.length, close() {} }, true);
    const end = new TextPositionMap(text).getPosition(bytes.length);
    this.position = shiftPosition(end, this.position);
  }

  private createInput(input: Input, isInMemory: boolean): ProgramInput {
    const { format, settings, context, segmenter } = this.init;
    let source: Source | undefined;
    try {
      const { reader, rows } = segmenter.createReader(input.bytes, settings);
      const shiftedReader = shiftReader(reader, this.position);
      source = new Source({ file: '-', format, input, settings, context, reader: shiftedReader });
      if (settings.invalid) this.countSkippedLines(source);
      return new ProgramInput(source, rows, isInMemory);
    } catch (error) {
      throw addFileContext(error, source ?? { file: '-', format, input });
    }
  }

  private countSkippedLines(source: Source): void {
    while (source.reader.readNextBlock() === 'continue');
    const { count, lines } = source.metadata.skipped as SkippedLines;
    const { skipped, position } = this;
    skipped.count += count;
    for (const line of lines.slice(0, MAX_LISTED_SKIPPED_LINE_COUNT - skipped.lines.length))
      skipped.lines.push(line + position.line - 1);
  }
}

/** Returns the format of a stream that starts with `sample`, if its bytes need no decoding. */
function findPlainFormat(sample: Buffer, { kind, encoding }: SourceOptions): Format | undefined {
  const isPlainUtf8 = sample[0] < MIN_BYTE_ORDER_MARK_BYTE && !mayBeBinary(sample);
  if (encoding !== undefined || !isPlainUtf8) return undefined;
  const text = sample.toString('utf8', 0, SAMPLE_BYTES);
  return getDeclaredFormat('-', kind) ?? findFormatByName(detectFormatName('-', text) ?? '');
}

async function createSegmenter(
  format: Format,
  textColumns: readonly string[],
): Promise<Segmenter | undefined> {
  if (!['json', 'jsonl', 'csv', 'tsv', 'text', 'logfmt'].includes(format.name)) return undefined;
  const { readBlocks } = (await format.loadReader()) as { readBlocks: BlockReaderFactory };
  if (format.name === 'logfmt') {
    const { NumericKeyInferrer } = await import('../../formats/logfmt/numeric-keys.ts');
    const inferrer = new NumericKeyInferrer(textColumns);
    return {
      findBoundary: findLineBoundary,
      createReader: (text, settings) => ({
        reader: readBlocks(text, { ...settings, numericKeys: inferrer.inferKeys(text) }),
      }),
    };
  }
  if (!format.name.startsWith('json')) {
    const { RowSegmenter } = await import('./row-segmenter.ts');
    return new RowSegmenter(readBlocks, format.name !== 'text', textColumns);
  }
  const finder = new JsonBoundaryFinder();
  return {
    findBoundary: format.name === 'json' ? (bytes) => finder.findBoundary(bytes) : findLineBoundary,
    createReader: (text, settings) => ({ reader: readBlocks(text, settings) }),
  };
}

async function* prependSample(sample: Buffer, iterator: ChunkIterator): AsyncGenerator<Uint8Array> {
  try {
    for (let chunk: Uint8Array = sample; chunk; chunk = (await iterator.next()).value) yield chunk;
  } finally {
    await iterator.return?.();
  }
}

/** Returns the whole stream instead of its segments if its format cannot be read incrementally. */
export async function openStream(
  { name, chunks }: StreamInput,
  options: SourceOptions,
  { text = [] }: InputModeOptions,
  { context, onWait }: StreamHooks,
): Promise<SegmentedStream | StreamInput> {
  const iterator =
    Symbol.iterator in chunks ? chunks[Symbol.iterator]() : chunks[Symbol.asyncIterator]();
  let sample = Buffer.alloc(0);
  onWait();
  // An object or one complete line identifies the format.
  while (sample.length < SAMPLE_BYTES && !/^\s*\{|\S.*[\r\n]/.test(sample.toString('latin1'))) {
    const { done, value } = await iterator.next();
    if (done) return { name, chunks: [sample] };
    sample = Buffer.concat([sample, value]);
  }
  const format = findPlainFormat(sample, options);
  const segmenter = format && (await createSegmenter(format, text));
  if (!format || !segmenter) return { name, chunks: prependSample(sample, iterator) };

  const createSpool = (): Spool => new Spool();
  const settings = createSettings(format, 0, options);
  const { maxSize = Number.POSITIVE_INFINITY } = options;
  const init = { iterator, format, settings, maxSize, segmenter, context, onWait, createSpool };
  return new SegmentedStream(init, sample);
}
