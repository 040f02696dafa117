import { ROOT_OFFSET } from '../../value/node-origin.ts';
import { getNodeOffset, seekNodeOffset } from '../model/node-location.ts';
import type { SearchQuery } from '../model/viewer-state.ts';
import type { EffectJob } from './effect-job.ts';
import { IncrementalSearch } from './incremental-search.ts';

/** The notice includes the match count only if the text is at most this large. */
const MAX_BYTES_FOR_MATCH_COUNT = 4 * 1024 * 1024;

/** Yields every match, starting next to `offset` and wrapping around at the end of the document. */
async function* iterateWithWraparound(
  search: IncrementalSearch,
  offset: number,
  isBackward: boolean,
): AsyncGenerator<number> {
  if (isBackward) {
    yield* search.searchBackward(ROOT_OFFSET, offset);
    yield* search.searchBackward(offset);
  } else {
    yield* search.searchForward(offset + 1);
    yield* search.searchForward(ROOT_OFFSET, offset + 1);
  }
}

async function findNthMatch(
  search: IncrementalSearch,
  offset: number,
  isBackward: boolean,
  count: number,
): Promise<number | undefined> {
  let matchCount = 0;
  for await (const matchOffset of iterateWithWraparound(search, offset, isBackward))
    if (++matchCount === count) return matchOffset;
  return matchCount === 0
    ? undefined
    : findNthMatch(search, offset, isBackward, count % matchCount || matchCount);
}

async function formatMatchPosition(search: IncrementalSearch, offset: number): Promise<string> {
  let matchCount = 0;
  let matchNumber = 0;
  for await (const matchOffset of search.searchForward(ROOT_OFFSET)) {
    matchCount++;
    if (matchOffset <= offset) matchNumber++;
  }
  return `  ${matchNumber} of ${matchCount}`;
}

export async function searchNodes(
  job: EffectJob,
  query: SearchQuery,
  isBackward: boolean,
  count: number,
): Promise<void> {
  const { pane } = job;
  const search = await IncrementalSearch.create(job, query);
  const { cursor } = pane.document;
  cursor.seek(pane.focus.indexPath);
  const focusOffset = getNodeOffset(cursor);
  const offset = await findNthMatch(search, focusOffset, isBackward, count);
  if (offset === undefined) return job.showNotice(`No match for ${query.text}`, true);
  job.dispatch({ type: 'setFocus', pane, location: seekNodeOffset(pane.document.cursor, offset) });
  const hasWrapped = isBackward ? offset >= focusOffset : offset <= focusOffset;
  const shouldCount =
    pane.document.loadedSource.reader.tree.index.size <= MAX_BYTES_FOR_MATCH_COUNT;
  const wrapNotice = hasWrapped ? `  (wrapped to ${isBackward ? 'bottom' : 'top'})` : '';
  job.showNotice(
    `${isBackward ? '?' : '/'}${query.text}${shouldCount ? await formatMatchPosition(search, offset) : ''}${wrapNotice}`,
  );
}
