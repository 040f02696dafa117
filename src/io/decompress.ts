import { createGunzip, type Gunzip } from 'node:zlib';
import { type ByteSource, readChunks, readRange } from '../engine/byte-source.ts';
import { Fault } from '../errors.ts';
import { assertDecompressionLimit } from '../formats/shared/compression/decompression-limit.ts';
import {
  deriveInput,
  type Input,
  type InputOptions,
  type StreamCompression,
  spoolChunks,
} from './input.ts';

const PADDING_CHUNK_BYTES = 4096;
const CHUNKS_PER_YIELD = 64;

type DecompressedChunk = [bytes: Uint8Array, consumedByteCount: number];

/**
 * Writes the bytes from `start` to `gunzip`. At a zero byte after a member, zlib stops consuming
 * input without an error, so no further chunk is written.
 */
async function writeMembers(bytes: ByteSource, start: number, gunzip: Gunzip): Promise<void> {
  let writtenByteCount = 0;
  for (const chunk of readChunks(bytes, start)) {
    await new Promise((resume) => gunzip.write(chunk, resume));
    writtenByteCount += chunk.length;
    if (gunzip.destroyed || gunzip.bytesWritten < writtenByteCount) return;
  }
  gunzip.end();
}

/** Returns the offset of the first non-zero byte from `start`, if there is one. */
function skipZeroPadding(bytes: ByteSource, start: number): number | undefined {
  let offset = start;
  for (const chunk of readChunks(bytes, start, undefined, PADDING_CHUNK_BYTES)) {
    const index = chunk.findIndex((byte) => byte !== 0);
    if (index >= 0) return offset + index;
    offset += chunk.length;
  }
  return undefined;
}

function createCorruptionFault(code: StreamCompression, cause: string): Fault {
  return new Fault({
    code,
    message: `The ${code} data is corrupt: ${cause}`,
    hint: 'The file may be truncated, still being written, or followed by other data.',
  });
}

async function* decompressGzipMembers(bytes: ByteSource): AsyncGenerator<DecompressedChunk> {
  for (let start: number | undefined = 0; start !== undefined; ) {
    if (readRange(bytes, start, start + 2).toString('hex') !== '1f8b')
      throw createCorruptionFault('gzip', `the data at byte offset ${start} is not a gzip member`);
    const gunzip = createGunzip({ chunkSize: 256 * 1024 });
    writeMembers(bytes, start, gunzip).catch((error) => gunzip.destroy(error));
    try {
      for await (const chunk of gunzip) yield [chunk, start + gunzip.bytesWritten];
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw code?.startsWith('Z_') ? createCorruptionFault('gzip', message) : error;
    }
    start = skipZeroPadding(bytes, start + gunzip.bytesWritten);
  }
}

async function* decompressZstdFrames(bytes: ByteSource): AsyncGenerator<DecompressedChunk> {
  const { decompressZstdStream, loadZstd, ZstdError } = await import(
    '../formats/shared/compression/zstd-decoder.ts'
  );
  await loadZstd();
  let chunkCount = 0;
  try {
    for (const chunk of decompressZstdStream(readChunks(bytes, 0))) {
      yield chunk;
      // The decoder is synchronous, and would otherwise delay signals and timers.
      if (++chunkCount % CHUNKS_PER_YIELD === 0) await new Promise(setImmediate);
    }
  } catch (error) {
    throw error instanceof ZstdError ? createCorruptionFault('zstd', error.message) : error;
  }
}

async function* limitExpansion(
  chunks: AsyncIterable<DecompressedChunk>,
  { hasExplicitLimit }: InputOptions,
): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const [bytes, consumedByteCount] of chunks) {
    size += bytes.length;
    if (!hasExplicitLimit) assertDecompressionLimit(consumedByteCount, size);
    yield bytes;
  }
}

export async function decompressInput(
  input: Input,
  compression: StreamCompression,
  options: InputOptions,
): Promise<Input> {
  const decompress = compression === 'gzip' ? decompressGzipMembers : decompressZstdFrames;
  const chunks = limitExpansion(decompress(input.bytes), options);
  return deriveInput(input, await spoolChunks(chunks, options), { compression });
}
