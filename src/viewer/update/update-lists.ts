import { basename, join } from 'node:path';
import { seekNodeOffset } from '../model/node-location.ts';
import {
  type DirectoryList,
  getBodyHeight,
  getItemCount,
  type MatchList,
} from '../model/viewer-state.ts';
import { searchCommands } from './search-commands.ts';
import { openPrompt } from './update-prompt.ts';
import {
  type CommandContext,
  type CommandResult,
  clamp,
  type ViewController,
} from './view-controller.ts';
import { focusLocation } from './viewport.ts';

/** `openEntry` handles Enter, Right, and a click on the focused entry. */
function createListController<List extends MatchList | DirectoryList>(
  openEntry: (context: CommandContext<List>) => CommandResult,
): ViewController<List> {
  return {
    moveFocus(_, list, delta) {
      list.index += delta;
    },
    scrollBy(state, list, delta) {
      list.scrollTop = clamp(list.scrollTop + delta, 0, getItemCount(list) - getBodyHeight(state));
      list.index = clamp(list.index, list.scrollTop, list.scrollTop + getBodyHeight(state) - 1);
    },
    goToEdge(_, list, isEnd) {
      list.index = isEnd ? getItemCount(list) : 0;
    },
    handleClick(state, list, row) {
      if (list.index === list.scrollTop + row)
        return openEntry({ state, view: list, count: 1, hasCount: false });
      list.index = list.scrollTop + row;
    },
    adjustViewport(state, list) {
      // A list that is being searched again keeps its position.
      if (list.kind === 'matches' && !list.isComplete && list.nextOffset < 0) return;
      list.index = clamp(list.index, 0, getItemCount(list) - 1);
      list.scrollTop = clamp(
        list.scrollTop,
        Math.max(0, list.index - getBodyHeight(state) + 1),
        list.index,
      );
    },
    commands: { openFocused: openEntry, moveRight: openEntry },
  };
}

export const matchListController = createListController<MatchList>(({ state, view }) => {
  const { pane, offsets, index } = view;
  if (index < 0 || index >= offsets.length) return;
  state.tabs[state.activeTabIndex].pop();
  focusLocation(state, pane, seekNodeOffset(pane.document.cursor, offsets.getItem(index)));
});

matchListController.commands.listMatches = ({ state, view }) => {
  state.tabs[state.activeTabIndex].pop();
  openPrompt(state, 'filter', view.title, { pane: view.pane });
};

export const directoryController = createListController<DirectoryList>(
  ({ view: { path, items, index } }) => ({
    type: 'open',
    path: join(path, items[index].name),
    initialEntry: items[index].name === '..' ? basename(path) : undefined,
  }),
);

Object.assign(directoryController.commands, searchCommands);

directoryController.commands.moveLeft = ({ view: { path } }) => ({
  type: 'open',
  path: join(path, '..'),
  initialEntry: basename(path),
});
