/** Builds most of a large file's index on worker threads. */
import {
  type ChunkScanResult,
  createChunkScanner,
  mergeChunkIndex,
} from '../engine/index/chunk-scan.ts';
import type { Indexer, IndexerOptions, ScanStatus } from '../engine/index/indexer.ts';
import type { IndexData } from '../engine/index/sparse-index.ts';
import { indexRowChunk, mergeRowChunkIndex } from '../formats/shared/rows/row-chunk-index.ts';
import { RowReader } from '../formats/shared/rows/row-reader.ts';
import type { Job, JobContext } from '../parallel/run-job.ts';

const DEFAULT_CHUNK_BYTES = 4 * 1024 * 1024;

type Chunk = [from: number, to: number];

/** The part of a `Source` that indexing uses. */
export interface IndexableSource extends JobContext {
  readonly input: { size: number };
  scanAvailable(): Promise<ScanStatus>;
  runJob<JobInput, Task, Result>(
    operation: string,
    job: Job<JobInput, Task, Result>,
    input: JobInput,
    tasks: readonly Task[],
  ): AsyncGenerator<Result>;
}

export const indexJsonJob: Job<IndexerOptions, Chunk, ChunkScanResult[]> = {
  name: 'index-json',
  prepare({ bytes }, options) {
    const scanChunk = createChunkScanner(bytes, options);
    return ([from, to]) => scanChunk(from, to);
  },
};

export const indexRowsJob: Job<null, Chunk, IndexData | undefined> = {
  name: 'index-rows',
  prepare({ bytes, reader }) {
    return ([from, to]) => indexRowChunk(reader as RowReader, bytes, from, to);
  },
};

async function indexJson(
  source: IndexableSource,
  indexer: Indexer,
  chunkBytes: number,
): Promise<void> {
  const chunkCount = Math.floor(source.input.size / chunkBytes);
  const chunks = Array.from(
    { length: chunkCount },
    (_, index): Chunk => [
      index * chunkBytes,
      index + 1 < chunkCount ? (index + 1) * chunkBytes : Number.POSITIVE_INFINITY,
    ],
  );
  for await (const results of source.runJob('Indexing', indexJsonJob, indexer.options, chunks)) {
    for (const result of results) {
      indexer.maxOffset = result.start.offset;
      if (indexer.offset < indexer.maxOffset) await source.scanAvailable();
      mergeChunkIndex(indexer, result);
    }
  }
  indexer.maxOffset = Number.POSITIVE_INFINITY;
}

async function indexRows(
  source: IndexableSource,
  reader: RowReader,
  chunkBytes: number,
): Promise<void> {
  if (reader.readNextBlock() !== 'continue') return;
  const chunks: Chunk[] = [];
  for (let from = reader.scannedByteCount; from < source.input.size; from += chunkBytes) {
    chunks.push([from, from + chunkBytes]);
  }
  let taskIndex = 0;
  for await (const partialIndex of source.runJob('Indexing', indexRowsJob, null, chunks)) {
    const [, to] = chunks[taskIndex++];
    if (partialIndex) mergeRowChunkIndex(reader.tree.index, partialIndex);
    while (reader.extendIndex(reader.tree.index, to) === 'continue');
  }
}

/** Indexes `source` in tasks of `chunkBytes`. The caller scans what remains. */
export async function indexInParallel(
  source: IndexableSource,
  chunkBytes = DEFAULT_CHUNK_BYTES,
): Promise<void> {
  const { reader } = source;
  if (reader.indexer) await indexJson(source, reader.indexer, chunkBytes);
  else if (reader instanceof RowReader) await indexRows(source, reader, chunkBytes);
}
