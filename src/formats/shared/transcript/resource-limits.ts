import { Fault } from '../../../errors.ts';

/** The maximum nesting depth. Both the parsers and the serializer are recursive. */
export const MAX_DEPTH = 1000;

/** The maximum number of values in one file. Node table cells have 32-bit indexes. */
export const MAX_VALUE_COUNT = 100_000_000;

export const MAX_WARNINGS = 100;

const MIN_EXPANSION_LIMIT_BYTES = 64 * 2 ** 20;
/** Offsets are 32-bit integers. */
const MAX_EXPANSION_LIMIT_BYTES = 2 ** 31 - 1;

export function createDepthLimitError(offset: number): Fault {
  return new Fault({
    kind: 'too_large',
    code: 'too_deep',
    message: `Nesting depth exceeds the limit of ${MAX_DEPTH} levels`,
    offset,
    size: MAX_DEPTH + 1,
    limit: MAX_DEPTH,
  });
}

export function createValueLimitError(offset: number): Fault {
  const message = 'The file has more than 100 million values';
  return new Fault({
    kind: 'too_large',
    code: 'too_many_values',
    message,
    offset,
    size: MAX_VALUE_COUNT + 1,
    limit: MAX_VALUE_COUNT,
  });
}

/** Returns the maximum size in bytes of `source` after alias or entity expansion. */
export function getExpansionLimit(source: string): number {
  return Math.min(
    Math.max(MIN_EXPANSION_LIMIT_BYTES, 100 * source.length),
    MAX_EXPANSION_LIMIT_BYTES,
  );
}

export function createExpansionLimitError(
  subject: string,
  offset: number,
  size: number,
  limit: number,
): Fault {
  return new Fault({
    kind: 'too_large',
    code: 'expansion',
    message: `${subject} expand to more than ${Math.floor(limit / 2 ** 20)} MB`,
    hint: 'The limit is 64 MB or 100 times the input, whichever is larger.',
    offset,
    size,
    limit,
  });
}

const MEGABYTE = 2 ** 20;
/** The minimum part of the heap limit that V8 reserves for the young generation. */
const YOUNG_GENERATION_MEGABYTES = 48;
const OLD_SPACE_FLAG = /--max[-_]old[-_]space[-_]size=(\d+)/g;
/** Above this fraction, the garbage collector thrashes and doubling a table may fail. */
const USABLE_HEAP_RATIO = 0.7;
/** Any heap has this many free bytes, so a small file never loads `node:v8` to check. */
const MIN_BYTES_FOR_HEAP_CHECK = 32 * MEGABYTE;

/**
 * Throws if allocating about `requiredBytes` would exhaust the heap, which would abort the process
 * without a result. `subject` begins the error message.
 */
export function assertHeapAvailable(
  requiredBytes: number,
  offset: number,
  subject = 'The file',
): void {
  if (requiredBytes >= MIN_BYTES_FOR_HEAP_CHECK) checkHeapLimit(requiredBytes, offset, subject);
}

/**
 * V8 reports the old space only summed with the young generation, whose size varies by version and
 * does not shrink with `--max-old-space-size`. Without that flag, the young generation is a small
 * fraction of `heapLimit`.
 */
function getOldSpaceMegabytes(heapLimit: number): number {
  const flags = `${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`;
  const configuredMegabytes = Number([...flags.matchAll(OLD_SPACE_FLAG)].at(-1)?.[1]);
  return Math.min(
    configuredMegabytes || Number.POSITIVE_INFINITY,
    Math.round(heapLimit / MEGABYTE) - YOUNG_GENERATION_MEGABYTES,
  );
}

function checkHeapLimit(requiredBytes: number, offset: number, subject: string): void {
  const v8 = process.getBuiltinModule('node:v8');
  const { used_heap_size: usedBytes, heap_size_limit: heapLimit } = v8.getHeapStatistics();
  const megabytes = getOldSpaceMegabytes(heapLimit);
  const limit = Math.floor(megabytes * MEGABYTE * USABLE_HEAP_RATIO);
  if (usedBytes + requiredBytes <= limit) return;
  throw new Fault({
    kind: 'too_large',
    code: 'memory',
    message: `${subject} requires more memory than the heap limit of ${megabytes} MB`,
    hint: `Raise the limit with NODE_OPTIONS=--max-old-space-size=${megabytes * 4}.`,
    offset,
    size: usedBytes + requiredBytes,
    limit,
  });
}

/** Throws if the heap is nearly full. A parser that allocates objects calls this periodically. */
export function assertHeapNotExhausted(offset: number, subject = 'The file'): void {
  if (process.memoryUsage().heapUsed >= MIN_BYTES_FOR_HEAP_CHECK)
    checkHeapLimit(0, offset, subject);
}

/**
 * Throws if a library that parses all of `text` into objects would exhaust the heap, assuming
 * `bytesPerDelimiter` for each character in `delimiters`. The estimate is checked after each
 * megabyte, so that a huge text is rejected early.
 */
export function assertHeapAvailableToParse(
  text: string,
  delimiters: string,
  bytesPerDelimiter: number,
  offset: number,
  subject: string,
): void {
  if (text.length * bytesPerDelimiter < MIN_BYTES_FOR_HEAP_CHECK) return;
  const bytesByCharCode = new Uint16Array(128);
  for (const delimiter of delimiters) bytesByCharCode[delimiter.charCodeAt(0)] = bytesPerDelimiter;
  let requiredBytes = 0;
  for (let chunkStart = 0; chunkStart < text.length; chunkStart += MEGABYTE) {
    const chunkEnd = Math.min(text.length, chunkStart + MEGABYTE);
    for (let index = chunkStart; index < chunkEnd; index++) {
      const code = text.charCodeAt(index);
      if (code < 128) requiredBytes += bytesByCharCode[code];
    }
    assertHeapAvailable(requiredBytes, offset, subject);
  }
}
