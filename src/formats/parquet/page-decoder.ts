/** Reads the pages of one column chunk. Only one page is in memory at a time. */
import { crc32 } from 'node:zlib';
import type { ColumnMetaData, SchemaElement } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { readDataPage } from 'hyparquet/src/datapage.js';

import type { ByteSource } from '../../engine/byte-source.ts';
import { assertDecompressionLimit } from '../shared/compression/decompression-limit.ts';
import { decodeHybrid } from './hybrid-decoder.ts';
import { type ColumnType, convertToBuffer } from './logical-types.ts';
import { decompressPage } from './page-codecs.ts';

const MIN_HEADER_WINDOW_BYTES = 1024;
const MAX_HEADER_WINDOW_BYTES = 16 * 1024 * 1024;
/** The approximate memory of one decoded value, which run-length encoding stores in no space. */
const BYTES_PER_VALUE = 8;
const NO_LEVELS = new Uint8Array(0);

type PageHeader = ReturnType<typeof parquetHeader>;
type DataPageHeader = Parameters<typeof readDataPage>[1];
type DataReader = Parameters<typeof parquetHeader>[0];

/** A primitive field of the schema. */
export interface Leaf {
  /** The index of its chunk in each row group. */
  index: number;
  name: string;
  element: SchemaElement;
  type: ColumnType;
  maxDefinitionLevel: number;
  maxRepetitionLevel: number;
}

export interface ParquetInput {
  bytes: ByteSource;
  size: number;
  hasExplicitLimit: boolean | undefined;
}

export interface DataPage {
  entryCount: number;
  /** Each is empty if its maximum level is 0. */
  definitionLevels: Uint8Array;
  repetitionLevels: Uint8Array;
  /** The non-null physical values, their indexes in the dictionary, or offsets in `strings`. */
  values: ArrayLike<unknown>;
  usesDictionary: boolean;
  /** Strings in the PLAIN encoding. The four bytes before each are its length. */
  strings: Buffer | undefined;
}

function createDataReader(bytes: Uint8Array): DataReader {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}

/** Returns bytes that fill their own `ArrayBuffer`, whose bounds are all that the decoders check. */
export function readExactly({ bytes, size }: ParquetInput, start: number, length: number): Buffer {
  if (!(start >= 0 && length >= 0 && start + length <= size))
    throw new RangeError('a byte range is outside the file');
  const buffer = Buffer.allocUnsafeSlow(length);
  if (bytes.read(buffer, start) < length) throw new RangeError('unexpected end of file');
  return buffer;
}

/** Returns the levels, and how many equal `maxLevel`. Without `byteCount`, their size precedes them. */
function readLevels(
  reader: DataReader,
  maxLevel: number,
  count: number,
  byteCount?: number,
): [levels: Uint8Array, maxLevelCount: number] {
  if (maxLevel === 0) {
    reader.offset += byteCount ?? 0;
    return [NO_LEVELS, count];
  }
  const { view } = reader;
  const start = reader.offset + (byteCount === undefined ? 4 : 0);
  reader.offset = start + (byteCount ?? view.getUint32(reader.offset, true));
  const encoded = new Uint8Array(view.buffer, view.byteOffset + start, reader.offset - start);
  const levels = new Uint8Array(count);
  if (decodeHybrid(encoded, 32 - Math.clz32(maxLevel), levels))
    return [levels, levels[0] === maxLevel ? count : 0];
  let maxLevelCount = 0;
  for (let index = 0; index < count; index++) if (levels[index] === maxLevel) maxLevelCount++;
  return [levels, maxLevelCount];
}

/** Avoids the library's object for each string, which dominates the time of garbage collection. */
function findStringOffsets(strings: Buffer, count: number): Uint32Array {
  const { view } = createDataReader(strings);
  const offsets = new Uint32Array(count);
  let end = 0;
  for (let index = 0; index < count; index++) {
    offsets[index] = end + 4;
    end += 4 + view.getUint32(end, true);
  }
  if (end > strings.length) throw new RangeError('a string exceeds its page');
  return offsets;
}

export class PageDecoder {
  /** The physical values of the dictionary page, once it has been read. */
  dictionary: ArrayLike<unknown> = [];
  private offset: number;
  private remainingEntryCount: number;

  constructor(
    private readonly input: ParquetInput,
    private readonly leaf: Leaf,
    private readonly chunk: ColumnMetaData,
  ) {
    const dataOffset = Number(chunk.data_page_offset);
    const dictionaryOffset = Number(chunk.dictionary_page_offset ?? 0);
    this.offset = dictionaryOffset > 0 ? Math.min(dictionaryOffset, dataOffset) : dataOffset;
    this.remainingEntryCount = Number(chunk.num_values);
  }

  /**
   * Returns the next data page, or undefined after the last. A page of at most `maxSkipCount`
   * entries is not decoded, and only its entry count is returned.
   */
  readPage(maxSkipCount: number): DataPage | number | undefined {
    while (this.remainingEntryCount > 0) {
      const header = this.readHeader();
      const start = this.offset;
      if (!(header.compressed_page_size >= 0)) throw new RangeError('a page has no size');
      this.offset += header.compressed_page_size;
      const dataHeader = header.data_page_header ?? header.data_page_header_v2;
      if (header.dictionary_page_header) {
        const count = header.dictionary_page_header.num_values;
        const bytes = this.decompress(this.readBody(header, start, count), header);
        this.dictionary = this.decodeValues(bytes, count, 'PLAIN');
      } else if (dataHeader && dataHeader.num_values !== 0) {
        const count = dataHeader.num_values;
        if (!(count > 0 && count <= this.remainingEntryCount))
          throw new RangeError('a page has more values than its column');
        this.remainingEntryCount -= count;
        if (count <= maxSkipCount) return count;
        return this.decodeDataPage(this.readBody(header, start, count), header, dataHeader);
      }
    }
    return undefined;
  }

  /** A header does not declare its size, and may contain statistics of any length. */
  private readHeader(): PageHeader {
    const { input, offset } = this;
    for (let size = MIN_HEADER_WINDOW_BYTES; ; size *= 16) {
      const window = readExactly(input, offset, Math.min(size, input.size - offset));
      const reader = createDataReader(window);
      try {
        const header = parquetHeader(reader);
        if (reader.offset >= window.length) throw new RangeError('a page header is incomplete');
        this.offset += reader.offset;
        return header;
      } catch (error) {
        if (window.length < size || size >= MAX_HEADER_WINDOW_BYTES) throw error;
      }
    }
  }

  private readBody(header: PageHeader, start: number, valueCount: number): Uint8Array {
    const { compressed_page_size: compressedSize, uncompressed_page_size: size, crc } = header;
    if (!this.input.hasExplicitLimit)
      assertDecompressionLimit(compressedSize, Math.max(size, valueCount * BYTES_PER_VALUE));
    const body = readExactly(this.input, start, compressedSize);
    if (crc !== undefined && crc32(body) !== crc >>> 0)
      throw new RangeError('the checksum of a page does not match');
    return body;
  }

  /** The first `levelByteCount` bytes of a version 2 page are not compressed. */
  private decompress(body: Uint8Array, header: PageHeader, levelByteCount = 0): Uint8Array {
    const isCompressed = header.data_page_header_v2?.is_compressed !== false;
    return decompressPage(
      body.subarray(levelByteCount),
      header.uncompressed_page_size - levelByteCount,
      isCompressed ? this.chunk.codec : 'UNCOMPRESSED',
    );
  }

  private decodeDataPage(
    body: Uint8Array,
    header: PageHeader,
    { num_values: entryCount, encoding }: Pick<DataPageHeader, 'num_values' | 'encoding'>,
  ): DataPage {
    const { maxDefinitionLevel, maxRepetitionLevel } = this.leaf;
    const version2 = header.data_page_header_v2;
    const bytes = version2 ? body : this.decompress(body, header);
    const reader = createDataReader(bytes);
    const repetitionBytes = version2?.repetition_levels_byte_length;
    const definitionBytes = version2?.definition_levels_byte_length;
    const [repetitionLevels] = readLevels(reader, maxRepetitionLevel, entryCount, repetitionBytes);
    const [definitionLevels, valueCount] = readLevels(
      reader,
      maxDefinitionLevel,
      entryCount,
      definitionBytes,
    );

    const valueBytes = version2
      ? this.decompress(body, header, reader.offset)
      : bytes.subarray(reader.offset);
    const strings =
      encoding === 'PLAIN' && this.leaf.type.isString ? convertToBuffer(valueBytes) : undefined;
    const values = strings
      ? findStringOffsets(strings, valueCount)
      : this.decodeValues(valueBytes, valueCount, encoding);
    const usesDictionary = encoding.endsWith('_DICTIONARY');
    return { entryCount, definitionLevels, repetitionLevels, values, usesDictionary, strings };
  }

  private decodeValues(
    bytes: Uint8Array,
    count: number,
    encoding: DataPageHeader['encoding'],
  ): ArrayLike<unknown> {
    if (count === 0) return new Uint32Array(0);
    if (encoding === 'RLE') return readLevels(createDataReader(bytes), 1, count)[0];
    if (encoding.endsWith('_DICTIONARY')) {
      const indexes = new Uint32Array(count);
      if (bytes[0] !== 0) decodeHybrid(bytes.subarray(1), bytes[0], indexes);
      return indexes;
    }
    const { element } = this.leaf;
    // With an empty schema path, the library reads no levels.
    const column = { type: element.type, element, schemaPath: [] } as unknown;
    const header = { num_values: count, encoding } as DataPageHeader;
    return readDataPage(bytes, header, column as Parameters<typeof readDataPage>[2]).dataPage;
  }
}
