/**
 * Speculative indexing of chunks, for parallel scans. A chunk starts at a predicted boundary in a
 * container of a predicted type. The prediction is confirmed when the scan of the preceding text reaches
 * that offset in the same state; otherwise the chunk is scanned again.
 */

import { Fault } from '../../errors.ts';
import { type ByteSource, readRange } from '../byte-source.ts';
import { LF } from '../kernels/ascii.ts';
import {
  AFTER_VALUE,
  ARRAY,
  MAX_DEPTH,
  OBJECT,
  TOP_LEVEL_LINES,
  TOP_LEVEL_VALUES,
} from '../kernels/tape.ts';
import { getInitialState } from '../scanner/scanner.ts';
import type { IndexBuilder, OpenContainer } from './index-builder.ts';
import { Indexer, type IndexerOptions } from './indexer.ts';
import {
  Checkpoint,
  Extent,
  type IndexData,
  Line,
  SparseIndex,
  TOP_LEVEL,
} from './sparse-index.ts';

/** The result of scanning the remainder of one container, up to the end of a chunk. */
export interface ChunkScanResult {
  start: { offset: number; containerType: number; state: number };
  end: { offset: number; state: number; line: number; column: number; nonCompactByteCount: number };
  index: IndexData;
  /** The containers still open at the end, outermost first. */
  stack: OpenContainer[];
  isClosed: boolean;
}

const MAX_SCANS_PER_CHUNK = 32;
/**
 * A comma followed by a quote is unlikely to be inside a string, where the quote would be escaped.
 */
const LIKELY_COMMA = /,(?=[\s[{]*"[^\s,:\]}])/;
const NO_STRINGS = /^[\d\s,.[\]eE+\-truefalsn]*$/;
const NEXT_TOKEN = /^\s*(,\s*)?(?:("(?:[^"\\]|\\.)*"\s*:|\})|(\]))?/;

export function findNextBoundary(
  source: ByteSource,
  offset: number,
  isLineDelimited: boolean,
): number | undefined {
  for (const size of [2048, 128 * 1024]) {
    const bytes = readRange(source, offset, offset + size);
    const sample = isLineDelimited ? '' : bytes.toString('latin1');
    const comma = NO_STRINGS.test(sample) ? /,/ : LIKELY_COMMA;
    const index = isLineDelimited ? bytes.indexOf(LF) : sample.search(comma);
    if (index >= 0) return offset + index + 1;
  }
  return undefined;
}

function predictContainerType(source: ByteSource, offset: number, isAfterComma: boolean): number {
  const [, comma, object, array] =
    NEXT_TOKEN.exec(readRange(source, offset, offset + 1024).toString('latin1')) ?? [];
  if (object) return OBJECT;
  return array || comma || isAfterComma ? ARRAY : TOP_LEVEL_VALUES;
}

function scanContainerRemainder(
  indexer: Indexer,
  start: ChunkScanResult['start'],
): ChunkScanResult | undefined {
  const builder = indexer.beginIndex(start.offset, start.containerType, start.state);
  let status = 'continue';
  try {
    while (status === 'continue') status = indexer.scanBlock();
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  }
  if (!indexer.isAtBoundary) return undefined;
  const { offset, scanner } = indexer;
  builder.finish(offset);
  const { line, column, nonCompactByteCount, stack, index } = builder;
  const end = { offset, state: scanner.state, line, column, nonCompactByteCount };
  const isClosed = status === 'done' && start.containerType <= OBJECT;
  return { start, end, index: index.toData(), stack, isClosed };
}

/** Returns a function that scans from the first boundary after `from` to the first after `to`. */
export function createChunkScanner(
  source: ByteSource,
  { isLineDelimited, blockSize, checksKeys }: IndexerOptions,
): (from: number, to: number) => ChunkScanResult[] {
  const indexer = new Indexer(source, { isLineDelimited, blockSize, checksKeys });
  return (from, to) => {
    const offset = findNextBoundary(source, from, isLineDelimited);
    const maxOffset = Number.isFinite(to) ? findNextBoundary(source, to, isLineDelimited) : to;
    if (offset === undefined || maxOffset === undefined) return [];
    indexer.maxOffset = maxOffset;
    const containerType = isLineDelimited
      ? TOP_LEVEL_LINES
      : predictContainerType(source, offset, true);
    const results: ChunkScanResult[] = [];
    let result = scanContainerRemainder(indexer, {
      offset,
      containerType,
      state: getInitialState(containerType),
    });
    while (result && results.push(result) < MAX_SCANS_PER_CHUNK && result.isClosed) {
      const { offset } = result.end;
      const containerType = predictContainerType(source, offset, false);
      result = scanContainerRemainder(indexer, { offset, containerType, state: AFTER_VALUE });
    }
    return results;
  };
}

/**
 * Merges `result` into the index and advances `indexer` to its end. Does nothing unless the indexer
 * is at `result.start` in the predicted state.
 */
export function mergeChunkIndex(indexer: Indexer, result: ChunkScanResult): void {
  const { start, end } = result;
  const { scanner, builder } = indexer;
  const { index, stack, depth } = builder;
  const isStateEqual =
    indexer.isAtBoundary &&
    indexer.offset === start.offset &&
    scanner.containerType === start.containerType &&
    scanner.state === start.state &&
    depth + result.index.nodeCountsByDepth.length < MAX_DEPTH;
  if (!isStateEqual) return;

  const chunkIndex = new SparseIndex(result.index);
  const rowOffset = index.extents.length - 1;
  copyRows(builder, chunkIndex);
  builder.addChildren(chunkIndex.topLevelCount);
  for (const [level, count] of chunkIndex.nodeCountsByDepth.entries())
    builder.addNodesAtDepth(depth + level, count);
  Object.assign(index.extensionOffsets, {
    ...chunkIndex.extensionOffsets,
    ...index.extensionOffsets,
  });
  for (const { containerType, row, nonCompactByteCount } of result.stack.slice(1)) {
    stack.push({
      containerType,
      row: row + rowOffset,
      nonCompactByteCount: nonCompactByteCount + builder.nonCompactByteCount,
    });
  }
  builder.column = end.line > 0 ? end.column : builder.column + end.column;
  builder.line += end.line;
  builder.nonCompactByteCount += end.nonCompactByteCount;
  if (result.isClosed) builder.closeContainer(end.offset);
  indexer.moveTo(end.offset, end.state);
}

function copyRows(builder: IndexBuilder, chunkIndex: SparseIndex): void {
  const { extents, checkpoints, lines } = builder.index;
  const container = extents.get(builder.innermost.row, Extent.START);
  const precedingChildCount = builder.childCount;
  extents.append(chunkIndex.extents, 1);
  builder.index.uncheckedRanges.append(chunkIndex.uncheckedRanges);
  for (let row = checkpoints.append(chunkIndex.checkpoints); row < checkpoints.length; row++) {
    if (checkpoints.get(row, Checkpoint.CONTAINER) !== TOP_LEVEL) continue;
    checkpoints.set(row, Checkpoint.CONTAINER, container);
    checkpoints.add(row, Checkpoint.CHILD, precedingChildCount);
  }
  for (let row = lines.append(chunkIndex.lines, 1); row < lines.length; row++) {
    if (lines.get(row, Line.LINE) === 0) lines.add(row, Line.COLUMN, builder.column);
    lines.add(row, Line.LINE, builder.line);
  }
}
