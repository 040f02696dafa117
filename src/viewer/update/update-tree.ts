import { ROOT_LOCATION } from '../model/node-location.ts';
import type { RowWalker } from '../model/row-walker.ts';
import { createWalker, type Pane, type ViewerState } from '../model/viewer-state.ts';
import {
  getLeafText,
  getLineNumberWidth,
  getRowWidth,
  MAX_SCROLL_OFFSET,
  renderRowPrefix,
} from '../render/render-row.ts';
import { takeSuffix } from '../text/display-width.ts';
import { measureSpans } from '../text/styled-line.ts';
import { columnCommandHints, openResultNode } from './column-commands.ts';
import { paneCommands } from './pane-commands.ts';
import { openTable } from './update-table.ts';
import { type CommandContext, clamp, type ViewController } from './view-controller.ts';
import {
  alignFocus,
  fillScreen,
  getVisibleRows,
  scrollFocusIntoView,
  scrollTree,
} from './viewport.ts';

/** Bounds the latency of one key event. */
const MAX_ROWS_PER_MOVE = 10_000;
const HORIZONTAL_SCROLL_STEP = 8;

/**
 * Creates a handler that calls `moveWalker` with a walker at the focus, then focuses its final row.
 */
function createMoveHandler(
  moveWalker: (walker: RowWalker, context: CommandContext<Pane>) => unknown,
): (context: CommandContext<Pane>) => void {
  return (context) => {
    const walker = createWalker(context.state, context.view);
    moveWalker(walker, context);
    context.view.focus = walker.location;
  };
}

function moveBySiblings(walker: RowWalker, delta: number): void {
  const { index, siblingCount } = walker.cursor;
  const targetIndex = clamp(index + delta, 0, siblingCount - 1);
  if (targetIndex !== index) walker.gotoSibling(targetIndex);
}

function moveToDepthChange(walker: RowWalker, direction: number, count: number): void {
  let changeCount = 0;
  for (let rowCount = 0; changeCount < count && rowCount < MAX_ROWS_PER_MOVE / 5; rowCount++) {
    const { depth } = walker.cursor;
    if (walker.moveBy(direction) === 0) return;
    if (walker.cursor.depth !== depth) changeCount++;
  }
}

function toggleFold(state: ViewerState, pane: Pane): void {
  const walker = createWalker(state, pane);
  if (walker.cursor.length > 0) pane.folds.setOpen(walker.path, !walker.isOpen);
}

function createFoldHandler(
  isOpen: boolean,
  isRecursive: boolean,
): (context: CommandContext<Pane>) => void {
  return ({ state, view }) => {
    // The root has no siblings and folding it would hide everything, so its children are used.
    const path = view.focus.path.length > 0 ? view.focus.path : [0];
    view.folds.openAncestors(path);
    view.folds.setSiblingsOpen(path, isOpen, isRecursive);
    scrollFocusIntoView(state, view);
    fillScreen(state, view);
  };
}

/** Returns the horizontal scroll offset at which the end of the focused value is visible. */
function getMaxScrollOffset({ state, view: pane }: CommandContext<Pane>): number {
  const walker = createWalker(state, pane);
  if (walker.cursor.isContainer) return 0;
  const remainingWidth =
    getRowWidth(state, pane) -
    measureSpans(renderRowPrefix({ state, pane, walker, isFocused: true }));
  const text = getLeafText(pane, walker.cursor, MAX_SCROLL_OFFSET / 4);
  if (takeSuffix(text, remainingWidth) === text) return 0;
  return (
    text.length -
    takeSuffix(text, remainingWidth - state.settings.glyphs.ellipsis.length - 1).length
  );
}

function setScrollOffset(context: CommandContext<Pane>, scrollOffset: number): void {
  context.view.scrollOffset = clamp(scrollOffset, 0, getMaxScrollOffset(context));
}

export const treeController: ViewController<Pane> = {
  moveFocus(state, pane, delta) {
    const walker = createWalker(state, pane);
    walker.moveBy(clamp(delta, -MAX_ROWS_PER_MOVE, MAX_ROWS_PER_MOVE));
    pane.focus = walker.location;
  },
  scrollBy: (state, pane, delta) =>
    scrollTree(state, pane, clamp(delta, -MAX_ROWS_PER_MOVE, MAX_ROWS_PER_MOVE)),
  goToEdge(state, pane, isEnd) {
    pane.focus = isEnd
      ? createWalker(state, pane, ROOT_LOCATION).gotoLastRow().location
      : ROOT_LOCATION;
  },
  handleClick(state, pane, row, column) {
    const location = getVisibleRows(state, pane).find(({ end }) => end > row)?.location;
    if (!location) return;
    pane.focus = location;
    const prefix = renderRowPrefix({
      state,
      pane,
      walker: createWalker(state, pane),
      isFocused: true,
    });
    const labelStart = getLineNumberWidth(state, pane) + 1 + measureSpans(prefix.slice(0, 1));
    const labelEnd = labelStart + measureSpans(prefix.slice(1));
    if (column >= labelStart && column < labelEnd) toggleFold(state, pane);
  },
  adjustViewport: scrollFocusIntoView,
  commands: {
    ...paneCommands,
    ...columnCommandHints,
    moveLeft: createMoveHandler((walker, { view }) =>
      walker.isOpen && walker.cursor.depth > 0
        ? view.folds.setOpen(walker.path, false)
        : walker.gotoParent(),
    ),
    moveRight: createMoveHandler((walker, { view }) => {
      if (walker.isOpen) walker.gotoChild(walker.isClosingRow ? walker.cursor.length - 1 : 0);
      else if (walker.cursor.length > 0) view.folds.setOpen(walker.path, true);
    }),
    goToParent: createMoveHandler((walker, { count }) => {
      for (let remainingCount = count; remainingCount > 0 && walker.gotoParent(); remainingCount--);
    }),
    goToNextSibling: createMoveHandler((walker, { count }) => moveBySiblings(walker, count)),
    goToPreviousSibling: createMoveHandler((walker, { count }) => moveBySiblings(walker, -count)),
    goToFirstSibling: createMoveHandler((walker) => walker.gotoSibling(0)),
    goToLastSibling: createMoveHandler((walker) =>
      walker.gotoSibling(walker.cursor.siblingCount - 1),
    ),
    goToNextDepth: createMoveHandler((walker, { count }) => moveToDepthChange(walker, 1, count)),
    goToPreviousDepth: createMoveHandler((walker, { count }) =>
      moveToDepthChange(walker, -1, count),
    ),
    goToMatchingBracket: createMoveHandler((walker) => {
      walker.isClosingRow = !walker.isClosingRow;
    }),
    scrollFocusToTop: ({ state, view }) => alignFocus(state, view, 0),
    scrollFocusToMiddle: ({ state, view }) => alignFocus(state, view, 0.5),
    scrollFocusToBottom: ({ state, view }) => alignFocus(state, view, 1),
    scrollValueRight: (context) =>
      setScrollOffset(context, context.view.scrollOffset + HORIZONTAL_SCROLL_STEP * context.count),
    scrollValueLeft: (context) =>
      setScrollOffset(context, context.view.scrollOffset - HORIZONTAL_SCROLL_STEP * context.count),
    scrollValueToEdge: (context) =>
      setScrollOffset(
        context,
        context.view.scrollOffset < getMaxScrollOffset(context) ? Infinity : 0,
      ),
    decreaseIndent({ view, count }) {
      view.hiddenIndentLevels = Math.min(
        view.hiddenIndentLevels + count,
        Math.max(view.hiddenIndentLevels, view.focus.indexPath.length),
      );
    },
    increaseIndent({ view, count }) {
      view.hiddenIndentLevels = Math.max(0, view.hiddenIndentLevels - count);
    },
    toggleFold: ({ state, view }) => toggleFold(state, view),
    foldSiblings: createFoldHandler(false, false),
    foldRecursively: createFoldHandler(false, true),
    unfoldSiblings: createFoldHandler(true, false),
    unfoldRecursively: createFoldHandler(true, true),
    openFocused({ state, view }) {
      if (view.inputPane) return openResultNode(state, view);
      if (!createWalker(state, view).cursor.isContainer) return { type: 'openString', pane: view };
      return toggleFold(state, view);
    },
    toggleTable: ({ state, view }) => openTable(state, view),
    toggleLineMode({ state: { settings } }) {
      settings.lineMode = !settings.lineMode;
    },
    toggleWrap({ state: { settings }, view }) {
      settings.wrap = !settings.wrap;
      view.scrollOffset = 0;
    },
  },
};
