import { Fault } from '../../../errors.ts';

/** Any input may expand to this size, however small it is. */
const MIN_DECOMPRESSION_LIMIT_BYTES = 256 * 1024 * 1024;
/** Logs and exports compress by less than 100 to 1. Deflate's maximum is 1032 to 1. */
const MAX_RATIO = 250;

/** Throws `too_large` if `compressedSize` bytes that expand to `size` are a decompression bomb. */
export function assertDecompressionLimit(compressedSize: number, size: number): void {
  const limit = Math.max(MIN_DECOMPRESSION_LIMIT_BYTES, compressedSize * MAX_RATIO);
  if (size <= limit) return;
  throw new Fault({
    kind: 'too_large',
    code: 'expansion',
    message: `The data decompresses to more than 256 MB and more than ${MAX_RATIO} times its compressed size`,
    hint: (formatOption) =>
      `If the file is trusted, replace this limit with ${formatOption('maxSize')}.`,
    size,
    limit,
  });
}

/** A record is built in memory, and each of its values may refer to the same long string. */
export function assertRecordSize(size: number): void {
  if (size <= MIN_DECOMPRESSION_LIMIT_BYTES) return;
  const message = 'A record expands to more than 256 MB';
  const limit = MIN_DECOMPRESSION_LIMIT_BYTES;
  throw new Fault({ kind: 'too_large', code: 'expansion', message, offset: 0, size, limit });
}
