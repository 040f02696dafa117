import { readRange } from '../engine/byte-source.ts';
import { NUL_BYTE_DIAGNOSTIC } from '../engine/scanner/json-syntax-error.ts';
import { Fault } from '../errors.ts';
import type { DocumentReader, Format, ReadSettings } from '../formats/format.ts';
import { findFormatByName } from '../formats/registry.ts';
import {
  assertStrictJson,
  assertUtf8,
  rejectCodeFence,
} from '../formats/shared/input-validation.ts';
import {
  assertSizeWithinLimit,
  deriveInput,
  type Input,
  type InputOptions,
  openInput,
  type StreamInput,
  spoolChunks,
} from '../io/input.ts';
import { findXmlEncodingLabel } from '../io/xml-encoding.ts';
import { TaskContext } from '../task-context.ts';
import {
  detectBinaryFormat,
  detectCompression,
  detectFormat,
  detectFormatName,
  getDeclaredFormat,
  mayBeBinary,
} from './detect-format.ts';
import { addFileContext, type ErrorContext } from './error-context.ts';
import type { CacheEntry } from './index-cache.ts';
import type { SourceOptions } from './read-options.ts';
import { reportSkippedLines } from './skipped-lines.ts';
import { Source } from './source.ts';
import { SpoolIndexer } from './spool-indexer.ts';

/** A smaller input is parsed in memory within a fraction of a second. */
const MIN_BLOCKING_PARSE_BYTES = 4 * 1024 * 1024;
const MEGABYTE = 1024 * 1024;
/** The size limit of a format that is parsed in memory: just under V8's maximum string length. */
const MAX_IN_MEMORY_PARSE_BYTES = 512 * MEGABYTE - 24;
/** Below this size, scanning a file is faster than loading its cached index. */
const MIN_BYTES_FOR_CACHE = 2 * MEGABYTE;
const SAMPLE_BYTES = 4096;

/** Whether indexing can be left to the first query: see `runQuery`. */
function canDeferIndexing(
  { input, format, settings, isIndexed }: Source,
  options: SourceOptions,
): boolean {
  if (!options.lazy || requiresStandardSyntax(options) || settings.invalid || isIndexed)
    return false;
  // A host caches only indexed sources, and decompression is too expensive to repeat.
  return !input.compression && (input.size >= MIN_BYTES_FOR_CACHE || format.name === 'parquet');
}

function requiresStandardSyntax({ strict, kind }: SourceOptions): boolean {
  return strict || (kind !== undefined && findFormatByName(kind)?.name === 'json');
}

/** Opens, validates and indexes a file or stream. */
export async function openSource(
  origin: string | StreamInput,
  options: SourceOptions = {},
): Promise<Source> {
  const source = await openUnindexedSource(origin, options);
  try {
    // A worker takes tens of milliseconds to start, so that overlaps with preparing the query.
    if (!source.parquetFile && source.shouldIndexInParallel()) await source.startWorkers();
    await source.withChangeDetection<unknown>(() =>
      // The first block determines a table's dialect, which may be ambiguous.
      canDeferIndexing(source, options)
        ? (source.parquetFile ?? source.reader.readNextBlock())
        : indexAndValidate(source, options),
    );
    return source;
  } catch (error) {
    source.close();
    throw error;
  }
}

async function indexAndValidate(source: Source, options: SourceOptions): Promise<void> {
  await source.buildIndex();
  reportSkippedLines(source);
  if (requiresStandardSyntax(options)) assertStandardSyntax(source);
}

/** Throws at syntax that is accepted only as an extension, such as a comment in JSON. */
export function assertStandardSyntax({ format, input, reader }: Source): void {
  assertUtf8(format, input.encoding);
  if (reader.violation) throw new Fault(reader.violation);
  assertStrictJson(reader.tree.index.extensionOffsets, format.allowedSyntaxExtensions);
}

/** An input that the caller opens itself, such as a growing file. */
export interface CustomInput {
  name: string;
  open(options: InputOptions): Promise<Input>;
}

/** Opens a file or stream without scanning it, for a caller that drives the reader itself. */
export async function openUnindexedSource(
  origin: string | StreamInput | CustomInput,
  options: SourceOptions,
): Promise<Source> {
  const file = typeof origin === 'string' ? origin : origin.name;
  const errorContext: ErrorContext = { file };
  try {
    const declaredFormat = getDeclaredFormat(file, options.kind);
    errorContext.format = declaredFormat;
    const spoolIndexer = new SpoolIndexer(
      (sample) => predictFormat(file, sample, declaredFormat, options),
      (format) => createSettings(format, 0, options),
    );
    const inputOptions: InputOptions = {
      onSpool: (spool, size) => spoolIndexer.indexAvailable(spool, size),
      cwd: options.cwd,
      progress: options.progress,
      hasExplicitLimit: options.maxSize !== undefined,
      maxBytes: Math.min(
        options.maxSize ?? Number.POSITIVE_INFINITY,
        await getMaxInputBytes(declaredFormat),
      ),
    };
    const isCustomInput = typeof origin !== 'string' && 'open' in origin;
    errorContext.input = await (isCustomInput
      ? origin.open(inputOptions)
      : openInput(origin, inputOptions));
    errorContext.input = await decompressIfNeeded(errorContext.input, inputOptions);
    const signatureFormat = mayBeBinary(readSample(errorContext.input))
      ? await detectBinaryFormat(errorContext.input, declaredFormat)
      : declaredFormat;
    if (signatureFormat?.isBinary) {
      const [format, input] = [signatureFormat, errorContext.input];
      errorContext.format = format;
      const settings = {
        ...createSettings(format, input.size, options),
        inputSize: input.size,
        hasExplicitLimit: inputOptions.hasExplicitLimit,
      };
      errorContext.input = await transcodeIfNeeded(input, format, settings, options);
      return await createSource(file, errorContext.input, format, options, settings);
    }
    errorContext.input = await decodeIfNeeded(
      errorContext.input,
      options.encoding,
      declaredFormat,
      inputOptions,
    );
    const format = await resolveFormat(file, errorContext.input, declaredFormat, options);
    errorContext.format = format;
    const { input } = errorContext;
    const started = spoolIndexer.getReader(input.bytes, format);
    if (!started) return await createSource(file, input, format, options);
    return new Source({ ...started, file, input, context: new TaskContext(options) });
  } catch (error) {
    const fault = addFileContext(error, errorContext);
    errorContext.input?.close();
    throw fault;
  }
}

function readSample({ bytes, size }: Input): Buffer {
  return readRange(bytes, 0, bytes.isGrowing ? SAMPLE_BYTES : Math.min(size, SAMPLE_BYTES));
}

async function getMaxInputBytes(format: Format | undefined): Promise<number> {
  return format && 'read' in (await format.loadReader())
    ? MAX_IN_MEMORY_PARSE_BYTES
    : Number.POSITIVE_INFINITY;
}

async function decompressIfNeeded(input: Input, options: InputOptions): Promise<Input> {
  const compression = detectCompression(readRange(input.bytes, 0, 4));
  if (!compression) return input;
  return (await import('../io/decompress.ts')).decompressInput(input, compression, options);
}

async function transcodeIfNeeded(
  input: Input,
  format: Format,
  settings: ReadSettings,
  options: SourceOptions,
): Promise<Input> {
  const parser = await format.loadReader();
  if ('read' in parser || !parser.transcodeFile) return input;
  const chunks = parser.transcodeFile(input.bytes, settings, new TaskContext(options));
  const maxBytes = options.maxSize ?? Number.POSITIVE_INFINITY;
  return deriveInput(input, await spoolChunks(chunks, { maxBytes }), { compression: 'zip' });
}

/** Avoids loading the decoding library for UTF-8 that cannot start with a byte-order mark. */
async function decodeIfNeeded(
  input: Input,
  label: string | undefined,
  format: Format | undefined,
  options: InputOptions,
): Promise<Input> {
  const mayBeXml = format === undefined || format.name === 'xml' || format.name === 'plist';
  const declaredLabel = label === undefined && mayBeXml && findXmlEncodingLabel(input.bytes);
  if (declaredLabel)
    return (await import('../io/decode.ts')).decodeInput(input, declaredLabel, options, true);
  const [first = 0] = readRange(input.bytes, 0, 1);
  if (label === undefined && first < 0xef) return input;
  return (await import('../io/decode.ts')).decodeInput(input, label ?? 'utf-8', options);
}

async function resolveFormat(
  file: string,
  input: Input,
  declaredFormat: Format | undefined,
  options: SourceOptions,
): Promise<Format> {
  const sample = readSample(input);
  const allowsInvalidLines =
    (options.skipInvalid || options.keepInvalid) && declaredFormat?.name === 'jsonl';
  if (sample.includes(0) && !allowsInvalidLines)
    throw new Fault({ ...NUL_BYTE_DIAGNOSTIC, offset: sample.indexOf(0) });
  if (declaredFormat && !['markdown', 'text'].includes(declaredFormat.name) && !allowsInvalidLines)
    rejectCodeFence(sample.toString('utf8', 0, 16));
  return declaredFormat ?? detectFormat(file, sample.toString(), options);
}

/** Returns the format in which to index a stream while it is spooled, if that is faster. */
function predictFormat(
  file: string,
  sample: Buffer,
  declaredFormat: Format | undefined,
  options: SourceOptions,
): Format | undefined {
  const isPlainUtf8 = options.encoding === undefined && sample[0] < 0xef && !mayBeBinary(sample);
  if (!isPlainUtf8 || declaredFormat?.isBinary) return undefined;
  return declaredFormat ?? findFormatByName(detectFormatName(file, sample.toString()) ?? '');
}

export function createSettings(format: Format, size: number, options: SourceOptions): ReadSettings {
  const shouldKeepInvalid = options.keepInvalid && format.name === 'jsonl';
  return {
    // Larger blocks keep a very large file's index small, and fast to load.
    blockSize: size > 2048 * MEGABYTE ? 256 * 1024 : 128 * 1024,
    invalid: options.skipInvalid ? 'skip' : shouldKeepInvalid ? 'keep' : undefined,
    checksKeys: options.checksKeys && format.name.startsWith('json') ? true : undefined,
    headerRow: options.headerRow || undefined,
    header: options.header === false || options.headerRow === 0 ? false : undefined,
    separator: options.separator,
    quoting: options.quoting,
    dialect: options.dialect,
    yamlVersion: options.yamlVersion,
    sheet: options.sheet,
    array: options.array?.length ? options.array : undefined,
  };
}

async function createSource(
  file: string,
  input: Input,
  format: Format,
  options: SourceOptions,
  settings = createSettings(format, input.size, options),
): Promise<Source> {
  const wrapReader = (reader: DocumentReader, cache?: CacheEntry): Source =>
    new Source({
      file,
      format,
      input,
      settings,
      context: new TaskContext(options),
      reader,
      cache,
    });
  const parser = await format.loadReader();
  if ('read' in parser) {
    assertSizeWithinLimit(input.size, MAX_IN_MEMORY_PARSE_BYTES);
    if (input.size > MIN_BLOCKING_PARSE_BYTES) options.onBlockingWork?.();
    const { parseInMemory } = await import('../formats/shared/in-memory-reader.ts');
    return wrapReader(parseInMemory(parser.read, input.bytes, input.size, { ...settings, file }));
  }
  const cache =
    options.cacheFolder && input.file && input.size >= MIN_BYTES_FOR_CACHE
      ? new (await import('./index-cache.ts')).CacheEntry(options.cacheFolder, input.file, [
          format.name,
          input.encoding,
          settings,
        ])
      : undefined;
  return wrapReader(parser.readBlocks(input.bytes, settings, cache?.load()), cache);
}
