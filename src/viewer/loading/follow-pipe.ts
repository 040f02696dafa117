/** Loads piped input incrementally. */
import { constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { readRange } from '../../engine/byte-source.ts';
import { assertSizeWithinLimit, type Input, type StreamInput } from '../../io/input.ts';
import { Spool } from '../../io/spool.ts';
import { mayBeBinary } from '../../source/detect-format.ts';
import { addFileContext } from '../../source/error-context.ts';
import { openUnindexedSource } from '../../source/open.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import type { DocumentLoader } from './document-loader.ts';
import { TIME_SLICE_MS } from './document-loader.ts';
import { isLog, isLongParse, resolveFormat, SAMPLE_BYTES } from './sample-input.ts';

/**
 * Most pipes close immediately. One that is still open after this delay is displayed incrementally.
 */
const DETECTION_DELAY_MS = 80;

function createSpoolInput(spool: Spool): Input {
  return {
    bytes: spool,
    get size() {
      return spool.size;
    },
    close() {},
  };
}

/** Returns the format name if it supports streaming. Binary and non-UTF-8 input do not. */
async function detectStreamingKind(
  name: string,
  spool: Spool,
  options: SourceOptions,
): Promise<string | undefined> {
  if (options.encoding !== undefined || mayBeBinary(readRange(spool, 0, 4096))) return undefined;
  const kind = options.kind ?? (isLog(spool) ? 'jsonl' : undefined);
  const format = await resolveFormat(name, spool, { ...options, kind });
  return 'readBlocks' in (await format.loadReader()) ? format.name : undefined;
}

/** Reads a FIFO through a socket, because a blocked file read cannot be cancelled. */
export async function* readNamedPipe(path: string): AsyncGenerator<Uint8Array> {
  yield* new Socket({
    fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK),
    writable: false,
  });
}

export function followPipe(loader: DocumentLoader, { name, chunks }: StreamInput): void {
  const options = loader.document.readOptions;
  const spool = new Spool();
  let loadedKind: string | undefined;
  let isClosed = false;
  let detectionTimer: NodeJS.Timeout | undefined;
  loader.onClose(() => {
    isClosed = true;
    clearTimeout(detectionTimer);
    spool.close();
  });
  const handleError = (error: unknown): void =>
    void (isClosed || loader.handleError(addFileContext(error, { file: name })));
  const loadAsKind = (kind: string | undefined): void => {
    loadedKind = kind;
    const input = createSpoolInput(spool);
    const openOptions = { ...options, kind };
    loader.load(async () => ({
      isBlocking: await isLongParse(name, input, openOptions),
      openSource: () => openUnindexedSource({ name, open: async () => input }, openOptions),
    }));
  };

  loader.reloadFile = () => loadAsKind(loadedKind);

  /** Later lines can identify the input as a log after it was opened as another format. */
  const redetectKind = async (): Promise<void> => {
    detectionTimer = undefined;
    const kind = await detectStreamingKind(name, spool, options);
    if (kind !== undefined && kind !== loadedKind && spool.isGrowing) loadAsKind(kind);
  };

  const spoolChunks = async (): Promise<void> => {
    let lastYieldTime = performance.now();
    for await (const chunk of chunks) {
      if (isClosed) return;
      assertSizeWithinLimit(spool.size + chunk.length, options.maxSize ?? Number.POSITIVE_INFINITY);
      if (spool.size < SAMPLE_BYTES)
        detectionTimer ??= setTimeout(() => redetectKind().catch(handleError), DETECTION_DELAY_MS);
      spool.append(chunk);
      loader.resume();
      if (performance.now() - lastYieldTime < TIME_SLICE_MS) continue;
      await yieldToEventLoop();
      lastYieldTime = performance.now();
    }
    clearTimeout(detectionTimer);
    spool.isGrowing = false;
    if (isClosed) return;
    const kind = await detectStreamingKind(name, spool, options);
    if (kind !== undefined && kind === loadedKind) loader.resume();
    else loadAsKind(kind ?? options.kind);
  };
  spoolChunks().catch(handleError);
}
