/** The commands available in every view. */
import { type Effect, getBodyHeight, type View, type ViewerState } from '../model/viewer-state.ts';
import { createHelpPage } from '../render/render-pages.ts';
import { openPrompt } from './update-prompt.ts';
import { closeTable } from './update-table.ts';
import type {
  CommandContext,
  CommandHandlers,
  CommandResult,
  ViewController,
} from './view-controller.ts';

/** Closes the table or the top view of the tab. Returns false if there is neither. */
function goBack(state: ViewerState, view: View): boolean {
  const tab = state.tabs[state.activeTabIndex];
  // CSV and TSV open as a table, so there is no previous view to return to.
  // The same applies to a result that opened as a table.
  const table = view.kind === 'pane' && view.document.source ? view.table : undefined;
  if (table?.fieldScrollTop !== undefined) table.fieldScrollTop = undefined;
  else if (view.kind === 'pane' && table && !view.document.isSpreadsheet && !view.initialTable)
    closeTable(state, view);
  // The source of a malformed file replaces its pane.
  else if (tab.length > (view.kind === 'pager' && view.malformedSource ? 2 : 1)) {
    tab.pop();
    // An unfinished task is ended, and not kept for `F`.
    if (view.kind === 'pane' && view.inputPane && view.document.isComputing)
      view.inputPane.lastResult = undefined;
  } else return false;
  return true;
}

function closeView({ state, view }: CommandContext<View>): CommandResult {
  if (goBack(state, view)) return { type: 'cancel' };
  if (state.tabs.length === 1) return { type: 'quit' };
  state.tabs.splice(state.activeTabIndex, 1);
  state.activeTabIndex = Math.max(0, state.activeTabIndex - 1);
  return { type: 'cancel' };
}

/** Returns the effect that cancels the running job, or else the task of the current result. */
function cancelTask(state: ViewerState, view: View): Effect | undefined {
  if (state.task) return { type: 'cancel' };
  return view.kind === 'pane' && view.document.isComputing
    ? { type: 'stopResult', document: view.document }
    : undefined;
}

function cancelOrGoBack({ state, view }: CommandContext<View>): CommandResult {
  const effect = cancelTask(state, view);
  if (effect) return effect;
  if (view.kind !== 'pane') goBack(state, view);
  else if (view.isFollowing && view.document.loadState !== 'done') view.isFollowing = false;
  else if (state.search?.isHighlighted) state.search.isHighlighted = false;
  else goBack(state, view);
  return undefined;
}

function cycleTabs(state: ViewerState, delta: number): void {
  const { length } = state.tabs;
  state.activeTabIndex = (((state.activeTabIndex + delta) % length) + length) % length;
}

export function createGlobalCommands(controller: ViewController<View>): CommandHandlers<View> {
  const createPageHandler =
    (pageCount: number) =>
    ({ state, view, count }: CommandContext<View>): void => {
      const rowDelta =
        Math.sign(pageCount) * Math.ceil(Math.abs(pageCount) * getBodyHeight(state)) * count;
      const hasFocus = view.kind !== 'pager' && view.kind !== 'page';
      // The focus keeps its screen line, and moves to the edge if the viewport cannot scroll.
      if (hasFocus) controller.moveFocus(state, view, rowDelta);
      controller.scrollBy(state, view, rowDelta);
    };
  const createEdgeHandler =
    (isEnd: boolean) =>
    ({ state, view, count, hasCount }: CommandContext<View>): CommandResult => {
      if (view.kind !== 'pane') return controller.goToEdge(state, view, isEnd);
      if (hasCount) return { type: 'goTo', pane: view, target: { at: String(count) } };
      view.isFollowing = isEnd;
      return controller.goToEdge(state, view, isEnd);
    };
  return {
    moveDown: ({ state, view, count }) => controller.moveFocus(state, view, count),
    moveUp: ({ state, view, count }) => controller.moveFocus(state, view, -count),
    scrollDown: ({ state, view, count }) => controller.scrollBy(state, view, count),
    scrollUp: ({ state, view, count }) => controller.scrollBy(state, view, -count),
    scrollPageDown: createPageHandler(1),
    toggleFold: createPageHandler(1),
    scrollPageUp: createPageHandler(-1),
    scrollHalfPageDown: createPageHandler(0.5),
    scrollHalfPageUp: createPageHandler(-0.5),
    goToFirstRow: createEdgeHandler(false),
    goToLastRow: createEdgeHandler(true),
    goToNextTab: ({ state, count }) => cycleTabs(state, count),
    goToPreviousTab: ({ state, count }) => cycleTabs(state, -count),
    openCommandPrompt: ({ state }) => openPrompt(state, 'command', ''),
    showHelp: ({ state, view }) =>
      void (view.kind !== 'page' && state.tabs[state.activeTabIndex].push(createHelpPage())),
    cancelOrGoBack,
    closeView,
    cancelOrQuit: ({ state, view }) => cancelTask(state, view) ?? { type: 'quit' },
    suspendProcess: () => ({ type: 'suspend' }),
    redrawScreen: () => ({ type: 'redraw' }),
  };
}
