/** Renders one tree row, excluding the gutter. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { STRING } from '../../engine/kernels/tape.ts';
import type { RowWalker } from '../model/row-walker.ts';
import { getBodyHeight, type Pane, type ViewerState } from '../model/viewer-state.ts';
import { escapeControls, wrapText } from '../text/display-width.ts';
import {
  createPadding,
  createSpan,
  measureSpans,
  type Span,
  truncateSpans,
} from '../text/styled-line.ts';
import type { Style } from '../text/theme.ts';
import {
  formatChildCount,
  formatKey,
  formatScalar,
  getBrackets,
  getValueStyle,
  readStringPrefix,
  renderPreview,
} from './render-value.ts';

/** The maximum horizontal scroll offset of a value. Enter opens the whole value in a pager. */
export const MAX_SCROLL_OFFSET = 64 * 1024;
const MIN_FIELD_WIDTH = 12;

export interface RowContext {
  state: ViewerState;
  pane: Pane;
  /** Positioned at the row. */
  walker: RowWalker;
  isFocused: boolean;
}

/** Returns the width of the line number column, which is 0 for a single-line file. */
export function getLineNumberWidth({ settings }: ViewerState, { document }: Pane): number {
  const hasLineNumbers = settings.relativenumber || (settings.number && document.lineCount > 1);
  return hasLineNumbers ? Math.max(3, String(document.lineCount).length) : 0;
}

/** Returns the width of a row, excluding the line number and change mark columns. */
export function getRowWidth(state: ViewerState, pane: Pane): number {
  return Math.max(1, state.size.columns - getLineNumberWidth(state, pane) - 1);
}

/** Omits outer indentation levels as needed so that the focused row has two thirds of the width. */
function renderIndentGuides({ state, pane, walker }: RowContext): Span {
  const maxFocusLevels = Math.floor(getRowWidth(state, pane) / 6);
  const hiddenLevels = Math.max(
    pane.hiddenIndentLevels,
    pane.focus.indexPath.length - maxFocusLevels,
  );
  const levels = Math.max(0, Math.min(walker.cursor.depth - hiddenLevels, maxFocusLevels * 2));
  const guide = `${state.settings.lineMode ? ' ' : state.settings.glyphs.guide} `;
  return createSpan(levels === 0 ? '' : `  ${guide.repeat(levels - 1)}`, 'faint');
}

function renderFoldMarker({ state, walker }: RowContext): Span {
  const { glyphs } = state.settings;
  if (walker.isClosingRow || walker.cursor.length === 0) return createPadding(2);
  return walker.isOpen
    ? createSpan(`${glyphs.open} `, 'gutter')
    : createSpan(`${glyphs.folded} `, 'key');
}

function renderLabel({ state, pane, walker, isFocused }: RowContext): Span[] {
  const { cursor } = walker;
  const { lineMode, glyphs } = state.settings;
  if (walker.isClosingRow || cursor.depth === 0 || (lineMode && !cursor.hasKey)) return [];
  const overlay = isFocused ? 'label' : undefined;
  const name = cursor.hasKey
    ? createSpan(formatKey(cursor.getKey(), lineMode), 'key', overlay)
    : createSpan(`[${cursor.index}]`, 'muted', overlay);
  const maxWidth = Math.max(
    MIN_FIELD_WIDTH,
    getRowWidth(state, pane) -
      measureSpans([renderIndentGuides({ state, pane, walker, isFocused })]) -
      MIN_FIELD_WIDTH,
  );
  const shouldOmitColon = !lineMode && walker.isOpen;
  return [
    ...truncateSpans([name], maxWidth, glyphs.ellipsis),
    createSpan(shouldOmitColon ? '  ' : ': ', 'muted'),
  ];
}

/** Returns the spans before the value: indent guides, fold marker and label. */
export function renderRowPrefix(context: RowContext): Span[] {
  return [renderIndentGuides(context), renderFoldMarker(context), ...renderLabel(context)];
}

function renderComma({ state, walker: { cursor } }: RowContext): Span[] {
  return state.settings.lineMode && cursor.index + 1 < cursor.siblingCount
    ? [createSpan(',', 'muted')]
    : [];
}

function renderContainer(context: RowContext, remainingWidth: number): Span[] {
  const { walker, state } = context;
  const { cursor } = walker;
  const { lineMode, glyphs } = state.settings;
  const [open, close] = getBrackets(cursor);
  if (walker.isClosingRow) return [createSpan(close), ...renderComma(context)];
  if (walker.isOpen)
    return [lineMode ? createSpan(open) : createSpan(formatChildCount(cursor), 'gutter')];
  const countText =
    cursor.length > 0 && remainingWidth > 3 * MIN_FIELD_WIDTH
      ? `  ${formatChildCount(cursor)}`
      : '';
  const previewSpans = renderPreview(cursor, remainingWidth - countText.length - 1, glyphs);
  return [...previewSpans, ...renderComma(context), createSpan(countText, 'gutter')];
}

/** Returns the text of a scalar or an invalid line, long enough to fill `width` cells. */
export function getLeafText(pane: Pane, cursor: Cursor, width: number): string {
  return escapeControls(pane.document.getInvalidLineText(cursor) ?? formatScalar(cursor, width));
}

/** Splits a string at its line breaks and wraps it, up to three quarters of the view's height. */
function renderWrappedString(context: RowContext, prefix: Span[], width: number): Span[][] {
  const { state, walker } = context;
  const maxLineCount = Math.max(1, Math.floor(getBodyHeight(state) * 0.75));
  const hangingIndent =
    measureSpans(prefix) > width / 2 ? measureSpans(prefix.slice(0, 2)) + 2 : undefined;
  const indent = hangingIndent ?? measureSpans(prefix);
  const remainingWidth = Math.max(2, width - indent - 1);
  const content = readStringPrefix(walker.cursor, maxLineCount * remainingWidth * 4);
  const contentLines = `"${content}"`.split(/\r?\n(?!"$)/, maxLineCount + 1);
  const parts = contentLines.flatMap((line) =>
    wrapText(escapeControls(line), remainingWidth, maxLineCount + 1),
  );
  const continuationPrefix = [prefix[0], createPadding(indent - measureSpans([prefix[0]]))];
  const lines = parts
    .slice(0, maxLineCount)
    .map((part) => [...continuationPrefix, createSpan(part, 'string')]);
  lines[lines.length - 1].push(
    ...(parts.length > maxLineCount
      ? [createSpan(state.settings.glyphs.ellipsis, 'muted')]
      : renderComma(context)),
  );
  if (hangingIndent !== undefined) return [prefix, ...lines];
  return [[...prefix, ...lines[0].slice(continuationPrefix.length)], ...lines.slice(1)];
}

/**
 * Returns one line, or several for a wrapped string. The caller truncates them to the row width.
 */
export function renderRow(context: RowContext): Span[][] {
  const { state, pane, walker, isFocused } = context;
  const { cursor } = walker;
  const width = getRowWidth(state, pane);
  const prefix = renderRowPrefix(context);
  const remainingWidth = width - measureSpans(prefix);
  const scrollOffset = isFocused ? pane.scrollOffset : 0;
  let value: Span[];
  if (cursor.isContainer) value = renderContainer(context, remainingWidth);
  else {
    const style: Style =
      pane.document.getInvalidLineText(cursor) === undefined ? getValueStyle(cursor) : 'error';
    const text = getLeafText(pane, cursor, scrollOffset + width);
    value = [createSpan(text.slice(scrollOffset), style), ...renderComma(context)];
    if (scrollOffset > 0) value.unshift(createSpan(state.settings.glyphs.ellipsis, 'muted'));
    const canWrap = state.settings.wrap && cursor.type === STRING;
    if (canWrap && (measureSpans(value) > remainingWidth || text.includes('\\n')))
      return renderWrappedString(context, prefix, width);
  }
  // A row without a label shows the focus overlay on its value.
  if (isFocused && prefix.length === 2) value[0] = { ...value[0], overlay: 'label' };
  return [[...prefix, ...value]];
}

export function getRowHeight(state: ViewerState, pane: Pane, walker: RowWalker): number {
  if (!state.settings.wrap || walker.cursor.type !== STRING) return 1;
  return renderRow({ state, pane, walker, isFocused: false }).length;
}
