/** Applies actions to the state, and returns the effects that they request. */
import { getCommand, getKeySequences } from '../keymap.ts';
import { getDialectChoices } from '../model/dialect-choices.ts';
import { compareLocations } from '../model/node-location.ts';
import type { Action, Effect } from '../model/viewer-state.ts';
import {
  getBodyHeight,
  getCurrentView,
  type View,
  type ViewerState,
} from '../model/viewer-state.ts';
import { renderMessageLines } from '../render/render-footer.ts';
import { renderTabs } from '../render/render-status.ts';
import { measureSpans } from '../text/styled-line.ts';
import { createGlobalCommands } from './global-commands.ts';
import { closeViewsAbove, updatePreview } from './result-views.ts';
import { submitPrompt } from './submit-prompt.ts';
import { handleDocumentRead } from './update-document.ts';
import { directoryController, matchListController } from './update-lists.ts';
import { markOffset, pageController, pagerController } from './update-pager.ts';
import { handlePromptKey, handlePromptPaste } from './update-prompt.ts';
import { recordController } from './update-record.ts';
import { tableController } from './update-table.ts';
import { treeController } from './update-tree.ts';
import { malformedPagerController, unloadedController } from './update-unloaded.ts';
import { type CommandResult, showNotice, type ViewController } from './view-controller.ts';
import { focusLocation } from './viewport.ts';

const MAX_COUNT_DIGITS = 12;

function getController(view: View): ViewController<View> {
  if (view.kind === 'pager' && view.malformedSource)
    return malformedPagerController as ViewController<View>;
  if (view.kind !== 'pane')
    return {
      matches: matchListController,
      directory: directoryController,
      pager: pagerController,
      page: pageController,
    }[view.kind] as ViewController<View>;
  const { document, table } = view;
  if (!document.source || getDialectChoices(document).length > 0)
    return unloadedController as ViewController<View>;
  if (!table) return treeController as ViewController<View>;
  return (
    table.fieldScrollTop === undefined ? tableController : recordController
  ) as ViewController<View>;
}

function handleKey(state: ViewerState, view: View, key: string): CommandResult {
  const { prompt, pendingKey, pendingCount, unconfirmedEffect } = state;
  state.notice = undefined;
  state.unconfirmedEffect = undefined;
  if (unconfirmedEffect)
    return key === 'y'
      ? unconfirmedEffect
      : showNotice(
          state,
          unconfirmedEffect.type === 'edit' ? 'Edit cancelled.' : 'Nothing was written.',
        );
  if (prompt)
    return key === 'Enter' ? submitPrompt(state, prompt) : handlePromptKey(state, prompt, key);
  if (pendingKey === '' && /^[1-9]\d*$/.test(pendingCount + key)) {
    state.pendingCount = (pendingCount + key).slice(0, MAX_COUNT_DIGITS);
  } else if (pendingKey === '' && view.kind === 'pane' && getKeySequences(key).length > 0) {
    state.pendingKey = key;
  } else {
    state.pendingCount = '';
    state.pendingKey = '';
    const command = key === 'Esc' && pendingCount !== '' ? undefined : getCommand(pendingKey + key);
    const controller = getController(view);
    const runCommand =
      command && (controller.commands[command] ?? createGlobalCommands(controller)[command]);
    return runCommand?.({
      state,
      view,
      count: Number(pendingCount || 1),
      hasCount: pendingCount !== '',
    });
  }
}

function handleClick(state: ViewerState, view: View, line: number, column: number): CommandResult {
  const row = state.tabs.length > 1 ? line - 1 : line;
  if (state.prompt || row >= getBodyHeight(state)) return;
  if (row >= 0) return getController(view).handleClick?.(state, view, row, column);
  const { spans } = renderTabs(state);
  const tabIndex = state.tabs.findIndex((_, tab) => measureSpans(spans.slice(0, tab + 1)) > column);
  if (tabIndex >= 0) state.activeTabIndex = tabIndex;
}

function showView(
  state: ViewerState,
  { view, placement }: Extract<Action, { type: 'showView' }>,
): void {
  if (placement === 'tab' || placement === 'background') state.tabs.push([view]);
  if (placement === 'tab') state.activeTabIndex = state.tabs.length - 1;
  if (placement === 'replace') state.tabs[state.activeTabIndex].splice(-1, 1, view);
  if (typeof placement === 'object') state.tabs.find((tab) => tab.at(-1) === placement)?.push(view);
  if (view.kind === 'matches') view.pane.lastResult = view;
  if (view.kind === 'pane') handleDocumentRead(state, view.document, false);
}

/** Applies a key, click or wheel event to the current view. */
function handleInput(
  state: ViewerState,
  action: Extract<Action, { type: 'key' | 'click' | 'wheel' }>,
): CommandResult {
  const view = getCurrentView(state);
  const pane = view.kind === 'pane' ? view : undefined;
  const previousFocus = pane?.focus;
  let result: CommandResult | undefined;
  if (action.type === 'key') result = handleKey(state, view, action.key);
  else if (action.type === 'click') result = handleClick(state, view, action.row, action.column);
  else getController(view).scrollBy(state, view, action.rows);
  if (pane && previousFocus && compareLocations(previousFocus, pane.focus) !== 0) {
    pane.scrollOffset = 0;
    pane.isFollowing &&= action.type === 'key' && getCommand(action.key) === 'goToLastRow';
  }
  return result;
}

function applyAction(state: ViewerState, action: Action): CommandResult {
  switch (action.type) {
    case 'key':
    case 'click':
    case 'wheel':
      return handleInput(state, action);
    case 'paste':
      return state.prompt && handlePromptPaste(state, state.prompt, action.text);
    case 'showNotice':
      return showNotice(state, action.text, action.isError);
    case 'confirm':
      state.unconfirmedEffect = action.effect;
      return showNotice(state, action.promptText, true);
    case 'setFocus':
      return focusLocation(state, action.pane, action.location);
    case 'returnToPane':
      closeViewsAbove(state, action.pane);
      return focusLocation(state, action.pane, action.location);
    case 'markOffset':
      return markOffset(state, action.pager, action.offset);
    case 'showView':
      return showView(state, action);
    case 'documentRead':
      return handleDocumentRead(state, action.document, action.isReplaced);
    case 'background':
      if (state.settings.theme === 'basic')
        state.settings.theme = action.isLight ? 'light' : 'dark';
      return;
    case 'resize':
      state.size = action.size;
      return;
    case 'setTask':
      state.task = action.task;
      return;
    case 'clearSearch':
      state.search = undefined;
      state.prompt = undefined;
  }
}

export function updateState(state: ViewerState, action: Action): Effect | undefined {
  const result = applyAction(state, action);
  if (action.type !== 'setTask' && state.tabs.length > 0) {
    if (state.prompt) updatePreview(state.prompt);
    const view = state.prompt?.displayedPreview ?? getCurrentView(state);
    state.messageLineCount = renderMessageLines(state).extraLines.length;
    getController(view).adjustViewport(state, view);
  }
  return result ?? undefined;
}
