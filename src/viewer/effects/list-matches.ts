/** Goes to a path, or lists the matches of a selector or a pattern. */

import { resolveNodes, type Target } from '../../query/resolve-target.ts';
import type { Selection } from '../../query/selection.ts';
import { ROOT_OFFSET } from '../../value/node-origin.ts';
import { getLocation, getNodeOffset } from '../model/node-location.ts';
import { NumberList } from '../model/number-list.ts';
import { createQuery, isSelector } from '../model/search-query.ts';
import type { MatchList, SearchQuery } from '../model/viewer-state.ts';
import type { EffectJob } from './effect-job.ts';
import { getIndexedOffset, IncrementalSearch } from './incremental-search.ts';
import { runWithTimeout } from './regex-timeout.ts';

const BATCH_SIZE = 200;

/** Creates a list, and shows it if `collectMatches` adds a match to it. */
async function showMatchList(
  job: EffectJob,
  title: string,
  query: SearchQuery | undefined,
  collectMatches: (list: MatchList) => Promise<void>,
): Promise<void> {
  const { pane } = job;
  const offsets = new NumberList();
  const search = { query, nextOffset: ROOT_OFFSET, isComplete: query === undefined };
  const list: MatchList = {
    kind: 'matches',
    pane,
    title,
    offsets,
    index: 0,
    scrollTop: 0,
    ...search,
  };
  try {
    await collectMatches(list);
    if (offsets.length === 0) job.showNotice(`No match for ${title}`, true);
    else job.dispatch({ type: 'showView', placement: pane, view: list });
  } finally {
    if (pane.lastResult !== list) offsets.close();
  }
}

async function collectSelection(
  job: EffectJob,
  selection: Selection,
  list: MatchList,
): Promise<void> {
  const { start, end } = selection.cursor;
  const matches = selection.createIterator();
  while (!matches.isDone) {
    const offsets: number[] = [];
    runWithTimeout(() => {
      while (offsets.length < BATCH_SIZE && matches.next())
        offsets.push(getNodeOffset(matches.cursor));
    });
    list.offsets.append(offsets);
    await job.yieldIfDue('Selecting', (matches.cursor.start - start) / (end - start));
  }
}

/** Extends `list` to the end of the input so far or, if `stopsAtMatch`, until it has a match. */
async function collectPattern(
  job: EffectJob,
  list: MatchList,
  stopsAtMatch: boolean,
): Promise<void> {
  const search = await IncrementalSearch.create(job, list.query as SearchQuery);
  job.signal.throwIfAborted();
  for await (const { offsets, end } of search.searchChunks(list.nextOffset)) {
    list.offsets.append(offsets);
    list.nextOffset = end;
    if (stopsAtMatch && offsets.length > 0) break;
  }
  list.isComplete = list.nextOffset >= getIndexedOffset(job.pane.document);
}

/** Adds the matches of the list's pattern as the document grows, until `job` is aborted. */
export async function followMatches(job: EffectJob, list: MatchList): Promise<void> {
  const { document } = job.pane;
  while (list.query && !job.signal.aborted) {
    await job.loader.waitUntil(
      () => document.source && getIndexedOffset(document) > list.nextOffset,
      job.signal,
    );
    await collectPattern(job, list, false);
    job.dispatch({ type: 'setTask', task: undefined });
  }
}

/**
 * Focuses `target`. If it is a selector that can match several nodes, lists the matches instead.
 */
export function goToTarget(job: EffectJob, target: Target): Promise<void> {
  job.showIndexingStatus();
  return job.loader.runWithIndexedSource(job.signal, async (source) => {
    const selection = await resolveNodes(source, target);
    if (!selection.isSingle)
      return showMatchList(job, target.path ?? '', undefined, (list) =>
        collectSelection(job, selection, list),
      );
    job.dispatch({ type: 'setFocus', pane: job.pane, location: getLocation(selection.cursor) });
  });
}

export function listMatches(job: EffectJob, text: string): Promise<void> {
  if (isSelector(text)) return goToTarget(job, { path: text });
  return showMatchList(job, text, createQuery(text), (list) => collectPattern(job, list, true));
}
