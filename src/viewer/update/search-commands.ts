/** The search commands of panes, pagers and directory lists. */
import { getHighlightPattern } from '../model/search-query.ts';
import type { DirectoryList, Pager, Pane, ViewerState } from '../model/viewer-state.ts';
import { openPrompt } from './update-prompt.ts';
import { type CommandHandlers, type CommandResult, showNotice } from './view-controller.ts';

export type SearchableView = Pane | Pager | DirectoryList;

/** The names are in memory, so this search is synchronous and returns no effect. */
function searchNames(
  state: ViewerState,
  list: DirectoryList,
  isBackward: boolean,
  count: number,
): CommandResult {
  const pattern = getHighlightPattern(state);
  const matchIndexes = list.items.flatMap(({ name }, index) =>
    pattern && name.search(pattern) >= 0 ? [index] : [],
  );
  if (matchIndexes.length === 0)
    return showNotice(state, 'No file name matches the pattern.', true);
  const precedingCount = matchIndexes.filter((index) =>
    isBackward ? index < list.index : index <= list.index,
  ).length;
  list.index =
    matchIndexes.at(
      (isBackward ? precedingCount - count : precedingCount + count - 1) % matchIndexes.length,
    ) ?? list.index;
}

/** Goes to the next match of the current search, in the opposite direction if `isReversed`. */
export function repeatSearch(
  state: ViewerState,
  view: SearchableView,
  isReversed = false,
  count = 1,
): CommandResult {
  if (!state.search) return showNotice(state, 'No previous search. Press / to search.', true);
  state.search.isHighlighted = true;
  const { query } = state.search;
  const isBackward = state.search.isBackward !== isReversed;
  if (view.kind === 'directory') return searchNames(state, view, isBackward, count);
  if (view.kind === 'pane') return { type: 'search', pane: view, query, isBackward, count };
  return { type: 'searchText', pane: view.pane, pager: view, query, isBackward };
}

export const searchCommands: CommandHandlers<SearchableView> = {
  searchForward: ({ state }) => openPrompt(state, 'search', ''),
  searchBackward: ({ state }) => openPrompt(state, 'searchBackward', ''),
  findNextMatch: ({ state, view, count }) => repeatSearch(state, view, false, count),
  findPreviousMatch: ({ state, view, count }) => repeatSearch(state, view, true, count),
};
