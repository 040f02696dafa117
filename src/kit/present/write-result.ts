import type { OutputFormat } from '../define/definition-types.ts';
import {
  type Chunks,
  isStreamResult,
  isTextResult,
  type SyncOutput,
} from '../define/handler-result.ts';
import type { Awaitable } from '../define/runtime-types.ts';
import type { CommandRun } from '../run/command-run.ts';
import { BrokenPipeError } from '../run/command-run.ts';
import { getUptimeMs } from '../run/deadline.ts';
import { formatJsonDocument, omitFields } from './format-json.ts';

/** Writes `chunk`. The caller may reuse its buffer after the returned promise settles. */
export type ChunkWriter = (chunk: string | Uint8Array) => Awaitable<void>;

/** Serializes a result, or one item of a stream. */
export type ResultRenderer = (data: unknown, dataKind: 'result' | 'item') => Awaitable<Chunks>;

const BATCH_LENGTH = 1 << 16;
/** The maximum length of a first chunk that is copied and buffered in case it is the only chunk. */
const MAX_BUFFERED_CHUNK_LENGTH = 1 << 14;
const YIELD_INTERVAL_MS = 50;

/** Concatenates consecutive strings of a synchronous iterable to reduce system calls. */
function* batchChunks(chunks: Iterable<string | Uint8Array>): Iterable<string | Uint8Array> {
  let batch = '';
  for (const chunk of chunks) {
    const isString = typeof chunk === 'string';
    if (isString) batch += chunk;
    if (batch && (!isString || batch.length >= BATCH_LENGTH)) {
      yield batch;
      batch = '';
    }
    if (!isString) yield chunk;
  }
  if (batch) yield batch;
}

async function writeChunks(chunks: Chunks, write: ChunkWriter): Promise<void> {
  if (typeof chunks === 'string') return write(chunks);
  for await (const chunk of Symbol.iterator in chunks ? batchChunks(chunks) : chunks)
    await write(chunk);
}

/** Writes the final `chunks` of a result. If they are a string, no handler code remains to run. */
function writeFinalChunks(chunks: Chunks, write: ChunkWriter, run: CommandRun): Promise<void> {
  run.isHandlerDone = typeof chunks === 'string';
  return writeChunks(chunks, write);
}

/**
 * Writes a JSON text result. A short first chunk is often the entire document, and no `vm` guard is
 * needed after the last write. That chunk is therefore buffered until the producer ends, yields
 * another chunk, or waits on the event loop.
 */
async function writeJsonChunks(chunks: Chunks, write: ChunkWriter, run: CommandRun): Promise<void> {
  let bufferedChunk: Uint8Array | undefined;
  let pendingWrite: Promise<void> | undefined;
  let isFirst = true;
  const flushBuffer = (): Promise<void> | undefined => {
    if (bufferedChunk) pendingWrite = Promise.resolve(write(bufferedChunk));
    bufferedChunk = undefined;
    return pendingWrite;
  };
  try {
    await writeChunks(chunks, async (chunk) => {
      const shouldBuffer = isFirst && chunk.length <= MAX_BUFFERED_CHUNK_LENGTH;
      isFirst = false;
      if (!shouldBuffer) {
        await flushBuffer();
        return write(chunk);
      }
      bufferedChunk = Buffer.from(chunk);
      run.resetIdleTimeout();
      // The next `flushBuffer` call reports a failed write.
      setImmediate(() => flushBuffer()?.catch(() => {}));
    });
    run.isHandlerDone = true;
    await flushBuffer();
  } finally {
    bufferedChunk = undefined;
  }
}

/** Wraps `write` so that the idle timeout is paused during each write and reset after it. */
export function createRunWriter(run: CommandRun, write: ChunkWriter): ChunkWriter {
  let nextYieldTime = getUptimeMs() + YIELD_INTERVAL_MS;
  return async (chunk) => {
    if (run.isStopping) throw new BrokenPipeError();
    run.deadline.pause();
    try {
      const pendingWrite = run.runUnguarded(() => write(chunk));
      if (pendingWrite) await run.rejectOnAbort(pendingWrite);
    } catch (error) {
      throw isBrokenPipe(error) ? new BrokenPipeError() : annotateWriteError(error);
    } finally {
      run.deadline.resume();
    }
    if (getUptimeMs() < nextYieldTime) return;
    // Yields to the event loop so that signals and timers are handled during a long result.
    await run.runUnguarded(() => new Promise(setImmediate));
    nextYieldTime = getUptimeMs() + YIELD_INTERVAL_MS;
  };
}

/** Like `createRunWriter`, for a `TextProducer`. `write` must be synchronous. */
export function createSyncWriter(run: CommandRun, write: ChunkWriter): SyncOutput['write'] {
  let byteCount = 0;
  return (chunk) => {
    if (run.isStopping) throw new BrokenPipeError();
    byteCount += chunk.length;
    try {
      // A pipe accepts the first bytes without blocking.
      if (byteCount > MAX_BUFFERED_CHUNK_LENGTH) run.runBlocking(() => write(chunk), true);
      else write(chunk);
      run.resetIdleTimeout();
    } catch (error) {
      throw isBrokenPipe(error) ? new BrokenPipeError() : annotateWriteError(error);
    }
  };
}

function annotateWriteError(error: unknown): unknown {
  if (error instanceof Error && 'syscall' in error) {
    error.message = `Cannot write to standard output: ${error.message}`;
  }
  return error;
}

export function isBrokenPipe(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'EPIPE' || code === 'ECONNRESET' || code === 'EOF';
}

export function getOutputFormat(result: unknown): OutputFormat {
  if (isStreamResult(result)) return 'json-lines';
  return isTextResult(result) && !result.json ? 'text' : 'json';
}

export function createJsonRenderer(
  run: CommandRun,
  isCompact = run.invocation.globals.compact,
): ResultRenderer {
  return (data, dataKind) => formatJsonDocument(run.redact(data), dataKind === 'item' || isCompact);
}

/**
 * Writes a handler's `result`. In program mode an undefined result is written as `null`. JSON is
 * redacted by `createJsonRenderer`, which keeps it valid. Text is redacted here, as is the output of
 * `render` if `isPresented` is true.
 */
export async function writeResult(
  result: unknown,
  run: CommandRun,
  write: ChunkWriter,
  render: ResultRenderer,
  syncOutput: SyncOutput,
  isPresented = false,
): Promise<void> {
  if (!isTextResult(result) && !isPresented)
    return writeRendered(result, run, write, render, syncOutput);
  await writeRendered(result, run, (chunk) => write(run.redactChunk('result', chunk)), render, {
    ...syncOutput,
    write: (chunk) => syncOutput.write(run.redactChunk('result', chunk)),
  });
  if (run.redactor) await write(run.redactChunk('result'));
}

async function writeRendered(
  result: unknown,
  run: CommandRun,
  write: ChunkWriter,
  render: ResultRenderer,
  syncOutput: SyncOutput,
): Promise<void> {
  const { command, globals } = run.invocation;
  const hiddenPaths = globals.verbose ? [] : (command.detail ?? []);
  const renderVisibleFields = (data: unknown, dataKind: 'result' | 'item'): Awaitable<Chunks> =>
    render(omitFields(data, hiddenPaths), dataKind);

  if (isTextResult(result)) {
    if (typeof result.chunks === 'function') await result.chunks(syncOutput);
    else await (result.json ? writeJsonChunks : writeFinalChunks)(result.chunks, write, run);
  } else if (isStreamResult(result)) {
    for await (const item of result.items)
      await writeChunks(await renderVisibleFields(item, 'item'), write);
  } else if (result !== undefined || run.caller.mode === 'program') {
    await writeFinalChunks(await renderVisibleFields(result, 'result'), write, run);
  }
}
