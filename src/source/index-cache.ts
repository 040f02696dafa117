/**
 * The on-disk index cache. An entry holds offsets, counts and key hashes, but no content. Any cache
 * error only causes the file to be scanned again.
 */
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { IndexData } from '../engine/index/sparse-index.ts';
import { hashBytes } from '../engine/kernels/key.ts';
import { isRacy, type OpenFile } from '../io/file-version.ts';

/** Increment when the layout or meaning of an index changes. */
const CACHE_VERSION = 3;
const MAX_CACHE_BYTES = 256 * 1024 * 1024;
/** The checksum and the header length. */
const PREAMBLE_BYTES = 8;

type Tables = Omit<
  IndexData,
  'nodeCountsByDepth' | 'extensionOffsets' | 'keyFilters' | 'isApproximate'
>;

interface Header extends Pick<IndexData, 'nodeCountsByDepth' | 'extensionOffsets'> {
  key: string;
  /** The arrays that follow the header, in order, with their lengths in bytes. */
  tables: Array<[name: string, bytes: number]>;
  filters: Array<[start: number, bytes: number]>;
}

function computeChecksum(entry: Uint8Array): number {
  const words = new Int32Array(entry.buffer, entry.byteOffset, entry.length >> 2);
  let sum = entry.length;
  for (let index = 1; index < words.length; index++) {
    sum = Math.imul((sum << 5) | (sum >>> 27), 0x01000193) ^ words[index];
  }
  return sum;
}

function encodeEntry(key: string, index: IndexData): Buffer {
  const { nodeCountsByDepth, extensionOffsets, keyFilters, isApproximate: _, ...tables } = index;
  const header: Header = {
    key,
    nodeCountsByDepth,
    extensionOffsets,
    tables: Object.entries(tables).map(([name, cells]) => [name, cells.byteLength]),
    filters: [...keyFilters].map(([start, words]) => [start, words.byteLength]),
  };
  const json = Buffer.from(JSON.stringify(header));
  const headerBytes = Buffer.alloc(PREAMBLE_BYTES + Math.ceil(json.length / 8) * 8, ' ');
  headerBytes.writeUInt32LE(headerBytes.length, 4);
  json.copy(headerBytes, PREAMBLE_BYTES);
  const arrays = [...Object.values(tables), ...keyFilters.values()];
  const parts = arrays.map((array) =>
    Buffer.from(array.buffer, array.byteOffset, array.byteLength),
  );
  const entry = Buffer.concat([headerBytes, ...parts]);
  entry.writeInt32LE(computeChecksum(entry), 0);
  return entry;
}

function decodeEntry(key: string, entry: Buffer): IndexData | undefined {
  if (entry.readInt32LE(0) !== computeChecksum(entry)) return undefined;
  let offset = entry.readUInt32LE(4);
  const header: Header = JSON.parse(entry.toString('utf8', PREAMBLE_BYTES, offset));
  if (header.key !== key) return undefined;
  const consumeBytes = (bytes: number): number => {
    offset += bytes;
    return entry.byteOffset + offset - bytes;
  };
  const tables = header.tables.map(([name, bytes]) => [
    name,
    new Float64Array(entry.buffer, consumeBytes(bytes), bytes / 8),
  ]);
  const keyFilters = new Map<number, Int32Array>();
  for (const [start, bytes] of header.filters) {
    keyFilters.set(start, new Int32Array(entry.buffer, consumeBytes(bytes), bytes / 4));
  }
  const { nodeCountsByDepth, extensionOffsets } = header;
  return {
    ...(Object.fromEntries(tables) as Tables),
    nodeCountsByDepth,
    extensionOffsets,
    keyFilters,
  };
}

/** Removes the oldest entries until the total size is at most `MAX_CACHE_BYTES`. */
function pruneCache(directory: string): void {
  const entries = readdirSync(directory).flatMap((name) => {
    const stat = statSync(join(directory, name), { throwIfNoEntry: false });
    return stat ? [{ name, size: Math.max(stat.size, 64 * 1024), mtimeMs: stat.mtimeMs }] : [];
  });
  let totalBytes = 0;
  for (const { name, size } of entries.sort((a, b) => b.mtimeMs - a.mtimeMs)) {
    totalBytes += size;
    if (totalBytes > MAX_CACHE_BYTES) rmSync(join(directory, name), { force: true });
  }
}

/** The cache entry for one file and one set of read settings. */
export class CacheEntry {
  private readonly directory: string;
  private readonly path: string;
  private readonly key: string;

  constructor(
    cacheDirectory: string,
    private readonly file: OpenFile,
    settings: unknown,
  ) {
    const { dev, ino, size, mtimeNs, ctimeNs } = file.stat;
    const settingsJson = Buffer.from(JSON.stringify(settings));
    this.directory = join(cacheDirectory, 'index');
    this.path = join(
      this.directory,
      `${dev}-${ino}-${hashBytes(settingsJson, 0, settingsJson.length) >>> 0}`,
    );
    this.key = [CACHE_VERSION, dev, ino, size, mtimeNs, ctimeNs, settingsJson].join(' ');
  }

  load(): IndexData | undefined {
    try {
      return decodeEntry(this.key, readFileSync(this.path));
    } catch {
      return undefined;
    }
  }

  save(index: IndexData): void {
    if (isRacy(this.file)) return;
    // A truncated entry, or one that two processes write concurrently, fails its checksum.
    try {
      mkdirSync(this.directory, { recursive: true, mode: 0o700 });
      writeFileSync(this.path, encodeEntry(this.key, index), { mode: 0o600 });
      pruneCache(this.directory);
    } catch {}
  }
}
