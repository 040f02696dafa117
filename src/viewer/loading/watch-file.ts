/** Loads a file into a document, and polls it for changes. */
import { type BigIntStats, closeSync, fstatSync, openSync, statSync } from 'node:fs';
import { resolvePath } from 'bifocal/kit';
import { type ByteSource, createMemorySource, readRange } from '../../engine/byte-source.ts';
import { createFileSource } from '../../io/file-byte-source.ts';
import { isSameFileVersion, type OpenFile } from '../../io/file-version.ts';
import { type Input, type InputOptions, openInput } from '../../io/input.ts';
import { getDeclaredFormat, mayBeBinary } from '../../source/detect-format.ts';
import { openUnindexedSource } from '../../source/open.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import type { Source } from '../../source/source.ts';
import { MAX_SNAPSHOT_BYTES } from '../model/viewer-document.ts';
import type { DocumentLoader } from './document-loader.ts';
import { isLog, isLongParse } from './sample-input.ts';

const POLL_INTERVAL_MS = 150;
const TAIL_BYTES = 4096;

/** Copies a small file into memory, so that this version stays readable after it is overwritten. */
function createSnapshot(input: Input): Input {
  if (!input.range || input.size > MAX_SNAPSHOT_BYTES) return input;
  const bytes = createMemorySource(readRange(input.bytes, 0, input.size));
  const isTornRead = input.hasChanged?.(true) ?? false;
  return { ...input, bytes, range: undefined, hasChanged: () => isTornRead };
}

function readTail(bytes: ByteSource, size: number): Buffer {
  return readRange(bytes, Math.max(0, size - TAIL_BYTES), size);
}

/**
 * An open file that is being appended to. It has no `file` property, so it is never cached or
 * edited.
 */
class GrowingFile implements Input {
  readonly bytes: ByteSource;
  private readonly extent: { fd: number; start: number; size: number };
  private tail: Buffer;

  constructor(
    { fd, stat }: OpenFile,
    readonly close: () => void,
  ) {
    this.extent = { fd, start: 0, size: Number(stat.size) };
    this.bytes = { ...createFileSource(this.extent), isGrowing: true };
    this.tail = readTail(this.bytes, this.size);
  }

  get size(): number {
    return this.extent.size;
  }

  readonly hasChanged = (): boolean => !this.tail.equals(readTail(this.bytes, this.size));

  /** Extends the input to `currentStat.size`. Returns false if the change is not a pure append. */
  tryExtend(currentStat: BigIntStats): boolean {
    const openFileStat = fstatSync(this.extent.fd, { bigint: true });
    if (openFileStat.ino !== currentStat.ino || currentStat.size < this.size || this.hasChanged())
      return false;
    this.extent.size = Number(currentStat.size);
    this.tail = readTail(this.bytes, this.size);
    return true;
  }
}

/**
 * Whether `name` is consistent with a JSON Lines log: a .log or .json file, or an unknown
 * extension.
 */
function canBeLog(name: string): boolean {
  const formatName = getDeclaredFormat(name, undefined)?.name;
  return formatName === undefined || formatName === 'json' || /\.log$/i.test(name);
}

/** Determines the format and parse cost. Ignores an open error, which the real open reports. */
async function sampleFile(
  name: string,
  options: SourceOptions,
): Promise<{ kind: string | undefined; isBlocking: boolean }> {
  const input = await openInput(name, { cwd: options.cwd, maxBytes: Infinity }).catch(
    () => undefined,
  );
  if (!input) return { kind: options.kind, isBlocking: false };
  try {
    const kind = options.kind ?? (canBeLog(name) && isLog(input.bytes) ? 'jsonl' : undefined);
    return { kind, isBlocking: await isLongParse(name, input, { ...options, kind }) };
  } finally {
    input.close();
  }
}

function tryStat(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true });
  } catch {
    // The error is reported when the file is opened.
    return undefined;
  }
}

/** Returns undefined if the file is unreadable, or is not UTF-8 text. A large file is truncated. */
function tryReadText(path: string): Buffer | undefined {
  const stat = tryStat(path);
  if (!stat?.isFile()) return undefined;
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r');
    const size = Math.min(Number(stat.size), MAX_SNAPSHOT_BYTES);
    const bytes = readRange(createFileSource({ fd, start: 0, size }), 0, size);
    return mayBeBinary(bytes.subarray(0, TAIL_BYTES)) ? undefined : bytes;
  } catch {
    // The viewer shows the error without the text.
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/**
 * Whether the source is line-delimited, and its file has grown with the previous tail unchanged.
 */
function wasAppendedTo({ input, reader }: Source, currentStat: BigIntStats): boolean {
  const { file, size, compression, encoding, hasByteOrderMark } = input;
  if (!reader.tree.isLineDelimited || !file || compression || encoding) return false;
  const fileContent = createFileSource({ fd: file.fd, start: hasByteOrderMark ? 3 : 0, size });
  const hasGrown = currentStat.ino === file.stat.ino && currentStat.size > file.stat.size;
  return hasGrown && readTail(input.bytes, size).equals(readTail(fileContent, size));
}

export function watchFile(loader: DocumentLoader, name: string): void {
  const { document } = loader;
  const options = document.readOptions;
  const path = resolvePath(options.cwd, name);
  let previousStat: BigIntStats | undefined;
  let growingFile: GrowingFile | undefined;

  const loadFile = (shouldFollow: boolean): void => {
    previousStat = tryStat(path);
    growingFile = undefined;
    const openFile = async (inputOptions: InputOptions): Promise<Input> => {
      const input = await openInput(name, inputOptions);
      if (!shouldFollow || !input.file) return createSnapshot(input);
      growingFile = new GrowingFile(input.file, input.close);
      return growingFile;
    };
    loader.load(async () => {
      const { kind, isBlocking } = await sampleFile(name, options);
      return {
        isBlocking,
        openSource: () => openUnindexedSource({ name, open: openFile }, { ...options, kind }),
      };
    });
  };

  loader.readMalformedText = () => tryReadText(path);
  loader.reloadFile = () => loadFile(false);
  loader.checkForChanges = () => {
    const currentStat = tryStat(path);
    if (
      currentStat && previousStat
        ? isSameFileVersion(previousStat, currentStat)
        : currentStat === previousStat
    )
      return;
    const { source } = document;
    const hasGrown = currentStat && previousStat && currentStat.size > previousStat.size;
    previousStat = currentStat;
    if (hasGrown && growingFile?.tryExtend(currentStat)) return loader.resume();
    const isAppended = Boolean(currentStat && source && wasAppendedTo(source, currentStat));
    if (document.isOverwritten) loader.discardSource();
    loadFile(isAppended);
  };
  const timer = setInterval(loader.checkForChanges, POLL_INTERVAL_MS);
  loader.onClose(() => clearInterval(timer));
  loadFile(false);
}
