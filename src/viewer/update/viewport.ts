import { compareLocations, type NodeLocation } from '../model/node-location.ts';
import type { RowWalker } from '../model/row-walker.ts';
import { getHighlightPattern } from '../model/search-query.ts';
import { createWalker, getBodyHeight, type Pane, type ViewerState } from '../model/viewer-state.ts';
import {
  getLeafText,
  getRowHeight,
  getRowWidth,
  MAX_SCROLL_OFFSET,
  renderRowPrefix,
} from '../render/render-row.ts';
import { getDisplayWidth } from '../text/display-width.ts';
import { measureSpans } from '../text/styled-line.ts';

/**
 * The scroll position and focus of a tree. No function visits more rows than it scrolls or
 * displays.
 */

/** Returns the number of rows to keep visible above and below the focus. */
function getScrollMargin(state: ViewerState): number {
  return state.settings.wrap ? 0 : Math.min(3, Math.floor((getBodyHeight(state) - 1) / 2));
}

/** Returns the highest top row for which the row of `walker` ends within `lineCount` lines. */
function findTopRow(
  state: ViewerState,
  pane: Pane,
  walker: RowWalker,
  lineCount: number,
): NodeLocation {
  let remainingLineCount = lineCount - getRowHeight(state, pane, walker);
  let scrollTop = walker.location;
  while (remainingLineCount > 0 && walker.gotoPreviousRow()) {
    remainingLineCount -= getRowHeight(state, pane, walker);
    if (remainingLineCount >= 0) scrollTop = walker.location;
  }
  return scrollTop;
}

/** Returns the rows that start on the screen. `end` is the index of the line after each row. */
export function getVisibleRows(
  state: ViewerState,
  pane: Pane,
): Array<{ location: NodeLocation; end: number }> {
  const walker = createWalker(state, pane, pane.scrollTop);
  const visibleRows = [];
  let end = 0;
  do {
    end += getRowHeight(state, pane, walker);
    visibleRows.push({ location: walker.location, end });
  } while (end < getBodyHeight(state) && walker.gotoNextRow());
  return visibleRows;
}

/** Scrolls so that the focus is at `fraction` of the view's height. */
export function alignFocus(state: ViewerState, pane: Pane, fraction: number): void {
  const lineCount = 1 + Math.floor((getBodyHeight(state) - 1) * fraction);
  pane.scrollTop = findTopRow(state, pane, createWalker(state, pane), lineCount);
}

function isFocusVisible(state: ViewerState, pane: Pane): boolean {
  return getVisibleRows(state, pane).some(
    ({ location }) => compareLocations(location, pane.focus) === 0,
  );
}

/** Scrolls by the minimum that makes the focus and its margin visible. */
export function scrollFocusIntoView(state: ViewerState, pane: Pane): void {
  const height = getBodyHeight(state);
  pane.focus = createWalker(state, pane).location;
  pane.scrollTop = createWalker(state, pane, pane.scrollTop).location;
  const visibleRows = getVisibleRows(state, pane);
  const focusIndex = visibleRows.findIndex(
    ({ location }) => compareLocations(location, pane.focus) === 0,
  );
  const isAboveMargin =
    focusIndex < 0
      ? compareLocations(pane.focus, pane.scrollTop) < 0
      : focusIndex < getScrollMargin(state);
  const walker = createWalker(state, pane);
  if (isAboveMargin) {
    walker.moveBy(-getScrollMargin(state));
    pane.scrollTop = walker.location;
  } else if (focusIndex < 0 || visibleRows[focusIndex].end + getScrollMargin(state) > height) {
    walker.moveBy(getScrollMargin(state));
    const scrollTop = findTopRow(state, pane, walker, height);
    if (compareLocations(scrollTop, pane.scrollTop) > 0) pane.scrollTop = scrollTop;
  }
}

/** Scrolls up to fill empty lines at the bottom of the view. */
export function fillScreen(state: ViewerState, pane: Pane): void {
  const lastRow = getVisibleRows(state, pane).at(-1);
  if (!lastRow || lastRow.end >= getBodyHeight(state)) return;
  pane.scrollTop = findTopRow(
    state,
    pane,
    createWalker(state, pane, lastRow.location),
    getBodyHeight(state),
  );
}

export function scrollTree(state: ViewerState, pane: Pane, delta: number): void {
  const previousTop = pane.scrollTop;
  const walker = createWalker(state, pane, previousTop);
  walker.moveBy(delta);
  pane.scrollTop = walker.location;
  if (delta > 0) fillScreen(state, pane);
  if (delta > 0 && compareLocations(pane.scrollTop, previousTop) < 0) pane.scrollTop = previousTop;
  const visibleRows = getVisibleRows(state, pane).filter(
    ({ end }, index) => index === 0 || end <= getBodyHeight(state),
  );
  const inset = Math.min(getScrollMargin(state), visibleRows.length - 1);
  const { location } = visibleRows[delta > 0 ? inset : visibleRows.length - 1 - inset];
  const hasScrolled = compareLocations(pane.scrollTop, previousTop) !== 0;
  if (hasScrolled && compareLocations(location, pane.focus) * delta > 0) pane.focus = location;
}

export function isInTable({ table }: Pane, { indexPath }: NodeLocation): boolean {
  const depth = table?.container.indexPath.length ?? Infinity;
  const ancestor = { indexPath: indexPath.slice(0, depth), path: [] };
  return (
    table !== undefined &&
    indexPath.length > depth &&
    compareLocations(ancestor, table.container) === 0
  );
}

/**
 * Returns the horizontal scroll offset at which the first match in the focused value is visible.
 */
function getMatchScrollOffset(state: ViewerState, pane: Pane): number {
  const pattern = getHighlightPattern(state);
  const walker = createWalker(state, pane);
  if (!pattern || walker.cursor.isContainer || state.settings.wrap) return 0;
  const text = getLeafText(pane, walker.cursor, MAX_SCROLL_OFFSET / 4);
  const match = pattern.exec(text);
  const remainingWidth =
    getRowWidth(state, pane) -
    measureSpans(renderRowPrefix({ state, pane, walker, isFocused: true }));
  if (
    !match ||
    getDisplayWidth(text.slice(0, Math.min(remainingWidth * 4, match.index + match[0].length))) <
      remainingWidth
  )
    return 0;
  return Math.max(0, match.index - (remainingWidth >> 2));
}

/** Focuses `location`, unfolding its ancestors and scrolling if necessary. */
export function focusLocation(state: ViewerState, pane: Pane, location: NodeLocation): void {
  pane.focus = location;
  pane.isFollowing = false;
  if (isInTable(pane, location)) return;
  pane.table = undefined;
  pane.folds.openAncestors(location.path);
  pane.scrollOffset = getMatchScrollOffset(state, pane);
  if (isFocusVisible(state, pane)) return;
  alignFocus(state, pane, 0.4);
  fillScreen(state, pane);
}
