import {
  type BigIntStats,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readFileSync,
  realpathSync,
} from 'node:fs';
import { resolvePath } from 'bifocal/kit';
import { type ByteSource, createMemorySource, readRange } from '../engine/byte-source.ts';
import { Fault } from '../errors.ts';
import type { TaskOptions } from '../task-context.ts';
import { createFileSource, type FileRange } from './file-byte-source.ts';
import { isSameFileVersion, type OpenFile } from './file-version.ts';
import { Spool } from './spool.ts';
import { getRecoveryPath } from './temporary-files.ts';

/** A file up to this size is read into memory at once, so it cannot change during a query. */
const MAX_IN_MEMORY_FILE_BYTES = 1024 * 1024;
const SAMPLE_BYTES = 4096;

export type StreamCompression = 'gzip' | 'zstd';

/** Random-access bytes from a file or a stream. */
export interface Input {
  readonly bytes: ByteSource;
  readonly size: number;
  /** The file range that holds `bytes`. Undefined if they are in memory. */
  readonly range?: FileRange | undefined;
  /** The regular file that `bytes` came from, possibly through decompression or decoding. */
  readonly file?: OpenFile | undefined;
  /** This and the next two fields record how the original bytes were stored. */
  readonly compression?: StreamCompression | 'zip';
  readonly encoding?: string;
  readonly hasByteOrderMark?: boolean;
  /**
   * Whether the content may have changed since opening. With `allowsAppend`, appended bytes are not
   * a change.
   */
  hasChanged?(allowsAppend: boolean): boolean;
  close(): void;
}

/** A byte stream. `name` appears in results, and is used to detect the format. */
export interface StreamInput {
  name: string;
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
}

export interface InputOptions extends Pick<TaskOptions, 'progress'> {
  cwd?: string | undefined;
  /** Larger input is rejected with `too_large`. */
  maxBytes: number;
  /** True if the user set `maxBytes`, which then replaces the limit on the compression ratio. */
  hasExplicitLimit?: boolean;
  /** Awaited after each chunk is appended to a spool, which then has `size` bytes. */
  onSpool?(spool: ByteSource, size: number): Promise<void>;
}

export function assertSizeWithinLimit(size: number, limit: number): void {
  if (size <= limit) return;
  const message = `The input exceeds the limit of ${limit.toLocaleString('en')} bytes`;
  throw new Fault({ kind: 'too_large', code: 'too_large', message, size, limit });
}

export async function openInput(
  origin: string | StreamInput,
  options: InputOptions,
): Promise<Input> {
  if (typeof origin !== 'string') return spoolChunks(origin.chunks, options);
  const input = await openPath(resolvePath(options.cwd, origin), options);
  if (!input.file || !hasRecoveryFile(input.file)) return input;
  input.close();
  // Taking the write lock waits for a running in-place write, and recovers from an interrupted one.
  const { AtomicFile } = await import('./atomic-file.ts');
  (await AtomicFile.open(origin, { cwd: options.cwd })).discard();
  return openInput(origin, options);
}

function hasRecoveryFile({ path, stat }: OpenFile): boolean {
  try {
    return existsSync(getRecoveryPath(realpathSync.native(path), stat.ino));
  } catch {
    // A deleted file that is opened through /dev/fd has no real path.
    return false;
  }
}

async function openPath(path: string, options: InputOptions): Promise<Input> {
  // Without O_NONBLOCK, opening a named pipe blocks until it has a writer.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const openedAtMs = Date.now();
  const stat = fstatSync(fd, { bigint: true });
  if (stat.isFIFO() || stat.isSocket()) {
    const { Socket } = await import('node:net');
    return spoolChunks(new Socket({ fd, writable: false }), options);
  }
  try {
    if (!stat.isFile()) throw createNotAFileFault(stat);
    assertSizeWithinLimit(Number(stat.size), options.maxBytes);
    return createFileInput({ path, fd, stat, openedAtMs });
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

function createNotAFileFault(stat: BigIntStats): Fault {
  const message = stat.isDirectory()
    ? 'The path is a directory'
    : 'The path is a device, not a file';
  const hint = stat.isDirectory()
    ? 'Specify a file inside it.'
    : 'Pipe its content to standard input.';
  return new Fault({ kind: 'io', code: 'io', message, hint });
}

function createFileInput(file: OpenFile): Input {
  const { fd, stat } = file;
  const closeFile = (): void => closeSync(fd);
  const getCurrentStat = (): BigIntStats => fstatSync(fd, { bigint: true });
  if (stat.size <= MAX_IN_MEMORY_FILE_BYTES) {
    const bytes = readFileSync(fd);
    const after = getCurrentStat();
    const hasChanged = (allowsAppend: boolean): boolean =>
      !isSameFileVersion(stat, after) && !(allowsAppend && after.size > stat.size);
    return {
      bytes: createMemorySource(bytes),
      size: bytes.length,
      file,
      hasChanged,
      close: closeFile,
    };
  }
  const range = { fd, start: 0, size: Number(stat.size) };
  const bytes = createFileSource(range);
  const { size } = range;
  const readSample = (): Buffer =>
    Buffer.concat([readRange(bytes, 0, SAMPLE_BYTES), readRange(bytes, size - SAMPLE_BYTES, size)]);
  const sample = readSample();
  const hasChanged = (allowsAppend: boolean): boolean => {
    const current = getCurrentStat();
    return (
      !isSameFileVersion(stat, current) &&
      !(allowsAppend && current.size > stat.size && sample.equals(readSample()))
    );
  };
  return { bytes, size, range, file, hasChanged, close: closeFile };
}

export async function spoolChunks(
  chunks: StreamInput['chunks'],
  options: InputOptions,
): Promise<Input> {
  const spool = new Spool();
  try {
    for await (const chunk of chunks) {
      assertSizeWithinLimit(spool.size + chunk.length, options.maxBytes);
      spool.append(chunk);
      options.progress?.('Reading', spool.size);
      await options.onSpool?.(spool, spool.size);
    }
  } catch (error) {
    spool.close();
    throw error;
  }
  spool.isGrowing = false;
  return { bytes: spool, size: spool.size, range: spool.range, close: () => spool.close() };
}

/**
 * Returns `transformed` with the file and change detection of `original`. Closing it closes both.
 */
export function deriveInput(
  original: Input,
  transformed: Input,
  transformation: Partial<Input>,
): Input {
  const closeBoth = (): void => {
    transformed.close();
    original.close();
  };
  return { ...original, range: undefined, ...transformed, ...transformation, close: closeBoth };
}
