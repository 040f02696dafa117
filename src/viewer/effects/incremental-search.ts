/**
 * Finds the nodes that match a pattern, with the semantics of `find`, one chunk of text at a time.
 */

import { Checkpoint, InvalidLine } from '../../engine/index/sparse-index.ts';
import { LiteralPrefilter, type RequiredLiterals } from '../../query/find/literal-prefilter.ts';
import { NodeMatcher } from '../../query/find/node-matcher.ts';
import { searchSpan } from '../../query/find/search-span.ts';
import type { OffsetRange } from '../../query/offset-ranges.ts';
import { ROOT_OFFSET } from '../../value/node-origin.ts';

import type { ViewerDocument } from '../model/viewer-document.ts';
import type { SearchQuery } from '../model/viewer-state.ts';
import type { EffectJob } from './effect-job.ts';
import { runWithTimeout } from './regex-timeout.ts';

/** Small enough to search node by node between two key events. The prefilter skips most nodes. */
const CHUNK_BYTES = 256 * 1024;

/** Returns the offset before which every node is indexed. */
export function getIndexedOffset({ loadedSource, loadState }: ViewerDocument): number {
  const { size, checkpoints } = loadedSource.reader.tree.index;
  if (Number.isFinite(size)) return size;
  if (loadState === 'reading')
    return checkpoints.length === 0
      ? 0
      : checkpoints.get(checkpoints.length - 1, Checkpoint.OFFSET);
  const cursor = loadedSource.createCursor();
  while (cursor.gotoChild(cursor.length - 1));
  return cursor.nodeStartOffset + 1;
}

export class IncrementalSearch {
  private readonly document: ViewerDocument;

  private constructor(
    private readonly job: EffectJob,
    private readonly matcher: NodeMatcher,
    private readonly requiredLiterals: RequiredLiterals | undefined,
  ) {
    this.document = job.pane.document;
  }

  static async create(job: EffectJob, { text, options }: SearchQuery): Promise<IncrementalSearch> {
    const matcher = new NodeMatcher(text, options);
    const shouldPrefilter = job.pane.document.loadedSource.reader.tree.index.size > CHUNK_BYTES;
    const literalsModule = shouldPrefilter
      ? await import('../../query/find/literal-extraction.ts')
      : undefined;
    return new IncrementalSearch(
      job,
      matcher,
      literalsModule?.extractRequiredLiterals(matcher.regex),
    );
  }

  /**
   * Yields the start offset of each match in [`startOffset`, `endOffset`), waiting for indexing as
   * needed.
   */
  async *searchForward(
    startOffset: number,
    endOffset = Number.POSITIVE_INFINITY,
  ): AsyncGenerator<number> {
    for await (const { offsets } of this.searchChunks(startOffset, endOffset)) yield* offsets;
  }

  /** Like `searchForward`, but yields the matches of each chunk, and the offset at which it ends. */
  async *searchChunks(
    startOffset: number,
    endOffset = Number.POSITIVE_INFINITY,
  ): AsyncGenerator<{ offsets: number[]; end: number }> {
    const { job, document } = this;
    for (let offset = startOffset; offset < endOffset; ) {
      await job.loader.waitUntil(
        () => document.loadState !== 'reading' || getIndexedOffset(document) > offset,
        job.signal,
      );
      const end = Math.min(endOffset, offset + CHUNK_BYTES, getIndexedOffset(document));
      if (end <= offset) return;
      yield { offsets: this.searchRange([offset, end]), end };
      offset = end;
      await this.yieldIfDue(offset);
    }
  }

  /**
   * Like `searchForward`, in reverse order. An infinite `endOffset` waits until indexing finishes.
   */
  async *searchBackward(
    startOffset: number,
    endOffset = Number.POSITIVE_INFINITY,
  ): AsyncGenerator<number> {
    const { job, document } = this;
    if (!Number.isFinite(endOffset)) {
      job.showIndexingStatus();
      await job.loader.waitUntil(() => document.loadState !== 'reading', job.signal);
    }
    for (
      let offset = Math.min(endOffset, getIndexedOffset(document));
      offset > startOffset;
      offset -= CHUNK_BYTES
    ) {
      yield* this.searchRange([Math.max(startOffset, offset - CHUNK_BYTES), offset]).reverse();
      await this.yieldIfDue(offset);
    }
  }

  private yieldIfDue(offset: number): Promise<void> {
    const { input, reader } = this.document.loadedSource;
    const { size } = reader.tree.index;
    return this.job.yieldIfDue('Searching', offset / (Number.isFinite(size) ? size : input.size));
  }

  private searchRange([startOffset, endOffset]: OffsetRange): number[] {
    const { document, matcher, requiredLiterals } = this;
    const { cursor } = document;
    const prefilter =
      requiredLiterals && new LiteralPrefilter(cursor.tree.source, requiredLiterals);
    cursor.gotoDepth(0);
    return runWithTimeout(() => {
      const isRootMatch =
        startOffset <= ROOT_OFFSET && !cursor.isContainer && matcher.testNode(cursor);
      if (!cursor.isContainer) return isRootMatch ? [ROOT_OFFSET] : [];
      const matchOffsets = searchSpan(
        cursor,
        [Math.max(0, startOffset), endOffset],
        matcher,
        prefilter,
      );
      return cursor.tree.index.invalidLines.length > 0
        ? this.rematchInvalidLines(matchOffsets, [startOffset, endOffset])
        : matchOffsets;
    });
  }

  /** Corrects `matchOffsets` by testing each invalid line's own text instead of its placeholder. */
  private rematchInvalidLines(
    matchOffsets: number[],
    [startOffset, endOffset]: OffsetRange,
  ): number[] {
    const { invalidLines } = this.document.cursor.tree.index;
    const offsets = new Set(matchOffsets);
    const lastRow = invalidLines.findLastAtMost(InvalidLine.START, endOffset - 1);
    for (
      let row = invalidLines.findLastAtMost(InvalidLine.START, startOffset - 1) + 1;
      row <= lastRow;
      row++
    ) {
      const start = invalidLines.get(row, InvalidLine.START);
      if (this.matcher.regex.test(this.document.readInvalidLine(row))) offsets.add(start);
      else offsets.delete(start);
    }
    return [...offsets].sort((first, second) => first - second);
  }
}
