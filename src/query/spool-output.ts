import { readChunks } from '../engine/byte-source.ts';
import { isSystemError } from '../io/file-error.ts';
import { Spool } from '../io/spool.ts';

const MAX_SPOOLED_BYTES = 256 * 1024 * 1024;

/** Returns false if the spool would exceed `maxBytes` or cannot be written. */
function tryAppend(spool: Spool, chunk: Uint8Array, maxBytes: number): boolean {
  if (spool.size + chunk.length > Math.min(maxBytes, MAX_SPOOLED_BYTES)) return false;
  try {
    spool.append(chunk);
    return true;
  } catch (error) {
    if (!isSystemError(error)) throw error;
    return false;
  }
}

function* readAndClose(spool: Spool): Generator<Uint8Array> {
  try {
    yield* readChunks(spool, 0, spool.size);
  } finally {
    spool.close();
  }
}

/**
 * Consumes `chunks` into a spool and returns its content, or undefined if it exceeds `maxBytes`.
 * After an overflow, `drain` consumes the remaining chunks so that their errors are thrown. Each
 * returned chunk is valid until the next is requested.
 */
export async function spoolOutput(
  chunks: AsyncIterable<Uint8Array>,
  onOverflow: 'drain' | 'stop',
  maxBytes = MAX_SPOOLED_BYTES,
): Promise<Iterable<Uint8Array> | undefined> {
  const spool = new Spool();
  let spooledChunks: Iterable<Uint8Array> | undefined;
  try {
    let isSpooling = true;
    for await (const chunk of chunks) {
      isSpooling &&= tryAppend(spool, chunk, maxBytes);
      if (!isSpooling && onOverflow === 'stop') break;
    }
    spooledChunks = isSpooling ? readAndClose(spool) : undefined;
    return spooledChunks;
  } finally {
    if (!spooledChunks) spool.close();
  }
}

/** Yields nothing until generation has succeeded, so that an error follows no partial output. */
export async function* bufferUntilComplete(
  generateChunks: () => AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  yield* (await spoolOutput(generateChunks(), 'drain')) ?? generateChunks();
}
