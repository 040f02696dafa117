import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import type { CompressionCodec } from 'hyparquet';
import { decompressLz4, decompressLz4Raw } from 'hyparquet-compressors';
import { snappyUncompressor } from 'hysnappy';
import { decompressZstd, loadZstd } from '../shared/compression/zstd-decoder.ts';
import { createUnsupportedParquetFault } from './parquet-errors.ts';

type Decompressor = (compressed: Uint8Array, size: number) => Uint8Array;

let decompressSnappy: Decompressor | undefined;

/** A result must not be a slice of Node's buffer pool: decoders check only its `ArrayBuffer`'s bounds. */
const DECOMPRESSORS: Partial<Record<CompressionCodec, Decompressor>> = {
  UNCOMPRESSED: (bytes) => bytes,
  SNAPPY(bytes, size) {
    decompressSnappy ??= snappyUncompressor();
    return decompressSnappy(bytes, size);
  },
  GZIP: (bytes, size) => new Uint8Array(gunzipSync(bytes, { maxOutputLength: size })),
  BROTLI: (bytes, size) => new Uint8Array(brotliDecompressSync(bytes, { maxOutputLength: size })),
  ZSTD: decompressZstd,
  LZ4: decompressLz4,
  LZ4_RAW: decompressLz4Raw,
};

/** Must have resolved before `decompressPage` is called. */
export const loadCodecs = loadZstd;

export function decompressPage(
  compressed: Uint8Array,
  size: number,
  codec: CompressionCodec,
): Uint8Array {
  const decompress = DECOMPRESSORS[codec];
  if (!decompress) throw createUnsupportedParquetFault(`the compression codec ${codec}`);
  const page = size === 0 ? new Uint8Array(0) : decompress(compressed, size);
  if (page.length !== size) throw new RangeError(`a page has ${page.length} bytes, not ${size}`);
  return page;
}
