/** Reads the entries of a ZIP archive, including ZIP64, through its central directory. */
import { pipeline, Readable } from 'node:stream';
import { crc32, createInflateRaw } from 'node:zlib';
import { type ByteSource, readRange } from '../../engine/byte-source.ts';
import { Fault } from '../../errors.ts';

const END_SIGNATURE = 'PK\x05\x06';
const END_RECORD_BYTES = 22;
const MAX_COMMENT_BYTES = 0xffff;
const ZIP64_LOCATOR_SIGNATURE = 0x07064b50;
const ZIP64_LOCATOR_BYTES = 20;
const ZIP64_EXTRA_ID = 1;
/** A 32-bit field with this value is stored in the ZIP64 extra field. */
const ZIP64_MARKER = 0xffffffff;
const ENTRY_SIGNATURE = 0x02014b50;
const ENTRY_HEADER_BYTES = 46;
const LOCAL_HEADER_BYTES = 30;
const STORED = 0;
const DEFLATED = 8;
const CHUNK_BYTES = 256 * 1024;

interface ZipEntry {
  isEncrypted: boolean;
  method: number;
  checksum: number;
  size: number;
  compressedSize: number;
  headerOffset: number;
}

export function createCorruptWorkbookFault(cause: string): Fault {
  const hint = 'The file may be truncated, or still being written.';
  return new Fault({ code: 'corrupt', message: `The workbook is corrupt: ${cause}`, hint });
}

function readDirectory(bytes: ByteSource, size: number): Buffer {
  const tailBytes = ZIP64_LOCATOR_BYTES + END_RECORD_BYTES + MAX_COMMENT_BYTES;
  const tail = readRange(bytes, Math.max(0, size - tailBytes), size);
  const end = tail.lastIndexOf(END_SIGNATURE);
  if (end < 0) throw createCorruptWorkbookFault('it has no ZIP central directory');
  let [length, start] = [tail.readUInt32LE(end + 12), tail.readUInt32LE(end + 16)];
  const locator = end - ZIP64_LOCATOR_BYTES;
  if (locator >= 0 && tail.readUInt32LE(locator) === ZIP64_LOCATOR_SIGNATURE) {
    const recordOffset = Math.min(size, Number(tail.readBigUInt64LE(locator + 8)));
    const record = readRange(bytes, recordOffset, recordOffset + 56);
    [length, start] = [Number(record.readBigUInt64LE(40)), Number(record.readBigUInt64LE(48))];
  }
  if (start + length > size) throw new RangeError();
  return readRange(bytes, start, start + length);
}

function applyZip64Fields(entry: ZipEntry, extra: Buffer): void {
  for (let offset = 0; offset + 4 <= extra.length; offset += 4 + extra.readUInt16LE(offset + 2)) {
    if (extra.readUInt16LE(offset) !== ZIP64_EXTRA_ID) continue;
    (['size', 'compressedSize', 'headerOffset'] as const)
      .filter((field) => entry[field] === ZIP64_MARKER)
      .forEach((field, index) => {
        entry[field] = Number(extra.readBigUInt64LE(offset + 4 + index * 8));
      });
  }
}

/** The names of a package's parts are case-insensitive. */
function normalizeName(name: string): string {
  return name.replaceAll('\\', '/').replace(/^\//, '').toLowerCase();
}

function parseEntries(directory: Buffer, size: number): Map<string, ZipEntry> {
  const entries = new Map<string, ZipEntry>();
  for (let offset = 0; offset < directory.length; ) {
    if (directory.readUInt32LE(offset) !== ENTRY_SIGNATURE) throw new RangeError();
    const nameStart = offset + ENTRY_HEADER_BYTES;
    const extraStart = nameStart + directory.readUInt16LE(offset + 28);
    const extraEnd = extraStart + directory.readUInt16LE(offset + 30);
    const entry: ZipEntry = {
      isEncrypted: (directory.readUInt16LE(offset + 8) & 1) === 1,
      method: directory.readUInt16LE(offset + 10),
      checksum: directory.readUInt32LE(offset + 16),
      compressedSize: directory.readUInt32LE(offset + 20),
      size: directory.readUInt32LE(offset + 24),
      headerOffset: directory.readUInt32LE(offset + 42),
    };
    applyZip64Fields(entry, directory.subarray(extraStart, extraEnd));
    if (entry.headerOffset + LOCAL_HEADER_BYTES + entry.compressedSize > size)
      throw new RangeError();
    entries.set(normalizeName(directory.toString('utf8', nameStart, extraStart)), entry);
    offset = extraEnd + directory.readUInt16LE(offset + 32);
  }
  return entries;
}

export class ZipArchive {
  private readonly entries: Map<string, ZipEntry>;
  private declaredByteCount = 0;

  /** `assertExpansion` is called before each entry is read, with the cumulative declared size. */
  constructor(
    private readonly bytes: ByteSource,
    size: number,
    private readonly assertExpansion: (size: number) => void,
  ) {
    try {
      this.entries = parseEntries(readDirectory(bytes, size), size);
    } catch (error) {
      if (error instanceof Fault) throw error;
      if ((error as NodeJS.ErrnoException).syscall) throw error;
      throw createCorruptWorkbookFault('its ZIP central directory is invalid');
    }
  }

  hasEntry(name: string): boolean {
    return this.entries.has(normalizeName(name));
  }

  /** Yields the content of an entry, and then verifies its size and checksum. */
  async *readEntry(name: string): AsyncGenerator<Buffer> {
    const entry = this.entries.get(normalizeName(name));
    if (!entry) throw createCorruptWorkbookFault(`the part ${name} is missing`);
    this.declaredByteCount += entry.size;
    this.assertExpansion(this.declaredByteCount);
    let [size, checksum] = [0, 0];
    try {
      for await (const chunk of this.decompressEntry(name, entry)) {
        size += chunk.length;
        if (size > entry.size) break;
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw code?.startsWith('Z_') ? createCorruptWorkbookFault(`${message} in ${name}`) : error;
    }
    if (size !== entry.size || checksum !== entry.checksum)
      throw createCorruptWorkbookFault(`the size or checksum of ${name} does not match`);
  }

  private decompressEntry(name: string, entry: ZipEntry): Iterable<Buffer> | AsyncIterable<Buffer> {
    if (entry.isEncrypted) {
      const facts = { detectedFormat: 'encrypted_xlsx' };
      throw new Fault({ code: 'binary', message: 'The workbook is encrypted', facts });
    }
    const chunks = this.readStoredBytes(entry);
    if (entry.method === STORED) return chunks;
    if (entry.method === DEFLATED)
      return pipeline(
        Readable.from(chunks),
        createInflateRaw({ chunkSize: CHUNK_BYTES }),
        () => {},
      );
    const message = `The part ${name} uses the unsupported ZIP compression method ${entry.method}`;
    throw new Fault({ code: 'unsupported', message });
  }

  private *readStoredBytes({ headerOffset, compressedSize }: ZipEntry): Generator<Buffer> {
    const header = readRange(this.bytes, headerOffset, headerOffset + LOCAL_HEADER_BYTES);
    const start =
      headerOffset + LOCAL_HEADER_BYTES + header.readUInt16LE(26) + header.readUInt16LE(28);
    const end = start + compressedSize;
    for (let offset = start; offset < end; offset += CHUNK_BYTES)
      yield readRange(this.bytes, offset, Math.min(end, offset + CHUNK_BYTES));
  }
}
