/** Searches the raw text of a pager, including comments. */
import { type ByteSource, readRange } from '../../engine/byte-source.ts';
import { isContinuationByte } from '../../engine/utf8.ts';
import { compilePattern } from '../../query/find/compile-pattern.ts';
import type { Effect } from '../model/viewer-state.ts';
import type { EffectJob } from './effect-job.ts';
import { runWithTimeout } from './regex-timeout.ts';

const CHUNK_BYTES = 256 * 1024;
/** The extra bytes read on each side of a chunk. A longer match can be missed. */
const OVERLAP_BYTES = 8 * 1024;

/**
 * Returns the offset of the first match that starts in [`startOffset`, `endOffset`), or of the last
 * if `shouldFindLast`.
 */
function findMatchOffset(
  text: ByteSource,
  regex: RegExp,
  startOffset: number,
  endOffset: number,
  shouldFindLast: boolean,
): number | undefined {
  const readOffset = Math.max(0, startOffset - OVERLAP_BYTES);
  const bytes = readRange(text, readOffset, endOffset + OVERLAP_BYTES);
  const start = Math.max(
    0,
    bytes.findIndex((byte) => !isContinuationByte(byte)),
  );
  const content = bytes.toString('utf8', start);
  let offset = readOffset + start;
  let previousIndex = 0;
  let matchOffset: number | undefined;
  for (const { index } of content.matchAll(regex)) {
    offset += Buffer.byteLength(content.slice(previousIndex, index));
    previousIndex = index;
    if (offset >= endOffset) break;
    if (offset >= startOffset) matchOffset = offset;
    if (matchOffset !== undefined && !shouldFindLast) break;
  }
  return matchOffset;
}

export async function searchText(
  job: EffectJob,
  { pager, query, isBackward }: Extract<Effect, { type: 'searchText' }>,
): Promise<void> {
  const pattern = compilePattern(query.text, query.options);
  const regex = new RegExp(pattern, `${pattern.flags}gm`);
  const { text, size } = pager;
  const currentOffset =
    pager.markedOffset === undefined ? 0 : pager.markedOffset + (isBackward ? 0 : 1);
  const [rangeAfter, rangeBefore] = [
    [currentOffset, size],
    [0, currentOffset],
  ];
  for (const [start, end] of isBackward ? [rangeBefore, rangeAfter] : [rangeAfter, rangeBefore]) {
    for (let searchedBytes = 0; searchedBytes < end - start; searchedBytes += CHUNK_BYTES) {
      const startOffset = isBackward
        ? Math.max(start, end - searchedBytes - CHUNK_BYTES)
        : start + searchedBytes;
      const endOffset = isBackward ? end - searchedBytes : Math.min(end, startOffset + CHUNK_BYTES);
      const offset = runWithTimeout(() =>
        findMatchOffset(text, regex, startOffset, endOffset, isBackward),
      );
      if (offset !== undefined) return job.dispatch({ type: 'markOffset', pager, offset });
      await job.yieldIfDue('Searching', startOffset / size);
    }
  }
  job.showNotice(`No match for ${query.text}`, true);
}
