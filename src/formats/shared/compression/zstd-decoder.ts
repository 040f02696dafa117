/**
 * Calls the reference Zstandard decoder, which `zstddec` provides as WebAssembly. That package's own
 * methods ignore the decoder's error codes, and never return on corrupt input.
 */
import { ZSTDDecoder } from 'zstddec/stream';

/** The C API. A negative result is a `ZSTD_ErrorCode`, negated. */
interface ZstdExports {
  memory: { buffer: ArrayBuffer };
  malloc(size: number): number;
  free(address: number): void;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  ZSTD_decompressStream(context: number, output: number, input: number): number;
  ZSTD_decompress(output: number, capacity: number, input: number, size: number): number;
}

const BUFFER_BYTES = 256 * 1024;
/** `ZSTD_inBuffer` and `ZSTD_outBuffer` have three words: the address, size and position. */
const DESCRIPTOR_BYTES = 12;
const ERROR_MESSAGES: Readonly<Record<number, string>> = {
  10: 'the data is not a frame',
  16: 'the window of a frame exceeds the limit of 128 MB',
  22: 'the checksum does not match',
  32: 'a frame requires a dictionary',
  64: 'a frame requires more memory than is available',
};

export class ZstdError extends Error {}

let zstd: ZstdExports;

/** Must have resolved before any other function of this module is called. */
export function loadZstd(): Promise<void> {
  const decoder = new ZSTDDecoder();
  const initialize = decoder._init;
  decoder._init = (result) => {
    zstd = result.instance.exports as unknown as ZstdExports;
    initialize(result);
  };
  return decoder.init();
}

function assertSuccess(result: number): number {
  if (result >= 0) return result;
  throw new ZstdError(ERROR_MESSAGES[-result] ?? `a block is invalid (error code ${-result})`);
}

function allocateMemory(size: number): number {
  return zstd.malloc(size) >>> 0 || assertSuccess(-64);
}

/** The result is valid until the next call into the decoder, which may grow its memory. */
function viewMemory(address: number, size: number): Uint8Array {
  return new Uint8Array(zstd.memory.buffer, address, size);
}

/** Decompresses complete frames into at most `maxSize` bytes. */
export function decompressZstd(compressed: Uint8Array, maxSize: number): Uint8Array {
  const input = allocateMemory(compressed.length + maxSize);
  const output = input + compressed.length;
  try {
    viewMemory(input, compressed.length).set(compressed);
    const size = assertSuccess(zstd.ZSTD_decompress(output, maxSize, input, compressed.length));
    return viewMemory(output, size).slice();
  } finally {
    zstd.free(input);
  }
}

/** Yields the content of any number of frames, and the count of compressed bytes consumed so far. */
export function* decompressZstdStream(
  chunks: Iterable<Uint8Array>,
): Generator<[bytes: Uint8Array, consumedByteCount: number]> {
  const descriptors = allocateMemory(2 * DESCRIPTOR_BYTES + 2 * BUFFER_BYTES);
  const input = descriptors + 2 * DESCRIPTOR_BYTES;
  const output = input + BUFFER_BYTES;
  const viewDescriptors = (): Uint32Array => new Uint32Array(zstd.memory.buffer, descriptors, 6);
  const context = zstd.ZSTD_createDCtx();
  let consumedByteCount = 0;
  let isInFrame = false;
  try {
    for (const chunk of chunks) {
      // The decoder leaves the last byte of a frame unconsumed until it has flushed the frame.
      for (let offset = 0; offset < chunk.length; ) {
        const part = chunk.subarray(offset, offset + BUFFER_BYTES);
        viewMemory(input, part.length).set(part);
        viewDescriptors().set([input, part.length, 0, output, BUFFER_BYTES, 0]);
        const result = zstd.ZSTD_decompressStream(
          context,
          descriptors + DESCRIPTOR_BYTES,
          descriptors,
        );
        isInFrame = assertSuccess(result) !== 0;
        const [, , inputPosition, , , outputPosition] = viewDescriptors();
        offset += inputPosition;
        consumedByteCount += inputPosition;
        yield [viewMemory(output, outputPosition).slice(), consumedByteCount];
      }
    }
    if (isInFrame) throw new ZstdError('unexpected end of file');
  } finally {
    zstd.ZSTD_freeDCtx(context);
    zstd.free(descriptors);
  }
}
