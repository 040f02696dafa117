import type { Cursor } from '../../engine/cursor/cursor.ts';
import { Key } from '../../engine/kernels/key.ts';
import { NUMBER, OBJECT, STRING } from '../../engine/kernels/tape.ts';
import { followPath } from '../model/node-location.ts';
import {
  getColumnId,
  getDisplayedColumns,
  iterateCells,
  iterateRecords,
} from '../model/table-records.ts';
import type { ViewerDocument } from '../model/viewer-document.ts';
import { getBodyHeight, type Pane, type Table, type ViewerState } from '../model/viewer-state.ts';
import {
  createPadding,
  createSpan,
  fitSpans,
  highlightMatches,
  type Line,
  measureSpans,
  type Span,
  truncateSpans,
} from '../text/styled-line.ts';
import type { Glyphs } from '../text/theme.ts';
import { renderChangeMark } from './render-tree.ts';
import { formatKey, readStringPrefix, renderPreview } from './render-value.ts';

export const MAX_COLUMN_WIDTH = 40;
export const HEADER_LINE_COUNT = 2;
export const DIVIDER_WIDTH = 3;
/** The column whose values are drawn as bars, in frequencies and summaries. */
export const BAR_COLUMN_ID = getColumnId(['count']);
/** Every CSV and TSV cell is a string. Those that match are right-aligned, like numbers. */
const NUMERIC_STRING = /^-?\d[\d,]*(?:\.\d+)?$/;

/** A string is rendered without quotes and in the plain style, since most cells are strings. */
export function renderCell(cursor: Cursor, width: number, glyphs: Glyphs): Span[] {
  if (cursor.type !== STRING) return renderPreview(cursor, width, glyphs);
  return truncateSpans(
    [createSpan(readStringPrefix(cursor, width * 4 + 4))],
    width,
    glyphs.ellipsis,
  );
}

export function getVisibleRecordCount(state: ViewerState): number {
  return Math.max(1, getBodyHeight(state) - HEADER_LINE_COUNT);
}

export function formatRecordLabel(cursor: Cursor): string {
  return cursor.hasKey ? formatKey(cursor.getKey()) : String(cursor.index);
}

export interface ColumnLayout {
  id: string;
  index: number;
  title: string;
  /** The screen column at which the table column starts. */
  start: number;
  width: number;
  isPinned: boolean;
  /** Whether the right edge of the screen truncates the column. */
  isClipped: boolean;
}

/**
 * Returns the visible columns. The table's last column fills the remaining width if it is at
 * `MAX_COLUMN_WIDTH`.
 */
export function layoutColumns(state: ViewerState, table: Table): ColumnLayout[] {
  const layouts: ColumnLayout[] = [];
  let start = table.labelWidth + 1 + DIVIDER_WIDTH;
  const columns = getDisplayedColumns(table);
  for (const [index, column] of columns.entries()) {
    const remainingWidth = state.size.columns - start;
    // Pinned columns scroll like the others once they take two thirds of the screen.
    const isPinned =
      Boolean(column.isPinned) && start + column.width <= (state.size.columns * 2) / 3;
    if ((index < table.firstVisibleColumn && !isPinned) || remainingWidth <= 0) continue;
    const usesRemainingWidth = index === columns.length - 1 && column.width === MAX_COLUMN_WIDTH;
    const width = usesRemainingWidth ? remainingWidth : Math.min(column.width, remainingWidth);
    layouts.push({
      id: column.id,
      index,
      title: column.title,
      start,
      width,
      isPinned,
      isClipped: width < column.width,
    });
    start += width + DIVIDER_WIDTH;
  }
  return layouts;
}

function renderRecordCells(
  document: ViewerDocument,
  columns: ColumnLayout[],
  glyphs: Glyphs,
): Map<string, Span[]> {
  const { cursor, isSpreadsheet } = document;
  const widths = new Map(columns.map(({ id, width }) => [id, width]));
  const cells = new Map<string, Span[]>();
  for (const path of iterateCells(cursor)) {
    const width = widths.get(getColumnId(path));
    if (width === undefined) continue;
    const spans = renderCell(cursor, width, glyphs);
    const isNumber =
      cursor.type === NUMBER || (isSpreadsheet && NUMERIC_STRING.test(spans[0]?.text));
    const padding = isNumber ? [createPadding(width - measureSpans(spans))] : [];
    cells.set(getColumnId(path), [...padding, ...spans]);
  }
  return cells;
}

/** Renders the line below the titles, with the number of columns beyond each edge of the screen. */
function renderRule(
  { size, settings: { glyphs } }: ViewerState,
  table: Table,
  columns: ColumnLayout[],
): Line {
  const { rule, junction } = glyphs;
  const widths = [table.labelWidth, ...columns.map(({ width }) => width)];
  const line = rule + widths.map((width) => rule.repeat(width)).join(rule + junction + rule);
  const lastIndex = columns.at(-1)?.index ?? -1;
  const leftCount = lastIndex + 1 - columns.length;
  const rightCount =
    getDisplayedColumns(table).length - lastIndex - (columns.at(-1)?.isClipped ? 0 : 1);
  const leftText = leftCount > 0 ? `${glyphs.left} ${leftCount} more ` : '';
  const rightText = rightCount > 0 ? ` ${rightCount} more ${glyphs.right}` : '';
  const ruleText = rightText
    ? line.padEnd(size.columns, rule).slice(0, Math.max(0, size.columns - rightText.length))
    : line;
  return {
    spans: [
      createSpan(leftText, 'accent'),
      createSpan(ruleText.slice(leftText.length), 'faint'),
      createSpan(rightText, 'accent'),
    ],
  };
}

/** Renders the divider before the column at `layoutIndex` of `columns`. */
function renderDivider(columns: ColumnLayout[], layoutIndex: number, glyphs: Glyphs): Span {
  const followsPinned = columns[layoutIndex - 1]?.isPinned && !columns[layoutIndex].isPinned;
  return followsPinned
    ? createSpan(` ${glyphs.pinnedGuide} `, 'gutter')
    : createSpan(` ${glyphs.guide} `, 'faint');
}

function renderTitles(
  state: ViewerState,
  { document: { request } }: Pane,
  table: Table,
  columns: ColumnLayout[],
): Line {
  const { glyphs } = state.settings;
  const titles = columns.flatMap(({ id, title, width, index }, layoutIndex) => {
    const divider = renderDivider(columns, layoutIndex, glyphs);
    const isSorted = request?.type === 'sort' && request.columnId === id;
    // The arrow replaces the space before the title, so that a narrow column keeps its title.
    const prefix = isSorted
      ? [
          { ...divider, text: divider.text.slice(0, -1) },
          createSpan(glyphs[request.isDescending ? 'descending' : 'ascending'], 'accent'),
        ]
      : [divider];
    const style = index === table.columnIndex ? 'accent' : 'key';
    return [...prefix, ...fitSpans([createSpan(title, style)], width, glyphs.ellipsis)];
  });
  return { spans: [createPadding(table.labelWidth + 1), ...titles] };
}

/** Renders the `count` of the record at `cursor` as a bar of at most `width` cells. */
function renderBar(cursor: Cursor, maxCount: number, width: number, glyphs: Glyphs): Span[] {
  if (width <= 0 || cursor.type !== OBJECT || !cursor.gotoMember(new Key('count'))) return [];
  const count = Number(cursor.getJson());
  cursor.gotoParent();
  const halfCellCount = Math.ceil(Math.min(1, count / maxCount) * width * 2) || 0;
  return [
    createSpan(
      ` ${glyphs.bar.repeat(halfCellCount >> 1)}${halfCellCount % 2 ? glyphs.halfBar : ''}`,
      'key',
    ),
  ];
}

/** Renders the focused record with one line for each column. */
export function renderRecord(
  state: ViewerState,
  pane: Pane,
  table: Table,
  pattern?: RegExp,
): Line[] {
  const { glyphs } = state.settings;
  const { cursor } = pane.document;
  const { fieldScrollTop = 0 } = table;
  const columns = getDisplayedColumns(table);
  const titleWidth = Math.min(
    Math.max(1, ...columns.map(({ title }) => measureSpans([createSpan(title)]))),
    Math.floor(state.size.columns / 3),
  );
  const valueWidth = Math.max(1, state.size.columns - titleWidth - DIVIDER_WIDTH - 1);
  const recordIndexPath = pane.focus.indexPath.slice(0, table.container.indexPath.length + 1);
  return columns
    .slice(fieldScrollTop, fieldScrollTop + getBodyHeight(state))
    .map(({ title, path }, row) => {
      const isFocused = fieldScrollTop + row === table.columnIndex;
      cursor.seek(recordIndexPath);
      const hasCell = followPath(cursor, path).path.length === recordIndexPath.length + path.length;
      const spans = [
        createPadding(1),
        ...fitSpans(
          [createSpan(title, 'key', isFocused ? 'label' : undefined)],
          titleWidth,
          glyphs.ellipsis,
        ),
        createSpan(` ${glyphs.guide} `, 'faint'),
        ...(hasCell ? renderCell(cursor, valueWidth, glyphs) : []),
      ];
      return {
        spans: highlightMatches(spans, pattern),
        background: isFocused ? 'focus' : undefined,
      };
    });
}

export function renderTable(
  state: ViewerState,
  pane: Pane,
  table: Table,
  pattern?: RegExp,
): Line[] {
  const { glyphs } = state.settings;
  const { document } = pane;
  const { cursor } = document;
  const { indexPath, path } = table.container;
  const columns = layoutColumns(state, table);
  const divider = createSpan(` ${glyphs.guide} `, 'faint');
  const lines =
    getBodyHeight(state) > HEADER_LINE_COUNT
      ? [renderTitles(state, pane, table, columns), renderRule(state, table, columns)]
      : [];
  for (const index of iterateRecords(
    cursor,
    indexPath,
    table.scrollTop,
    table.scrollTop + getVisibleRecordCount(state),
  )) {
    const isFocused = index === pane.focus.indexPath[indexPath.length];
    const text = cursor.hasKey
      ? formatRecordLabel(cursor)
      : formatRecordLabel(cursor).padStart(table.labelWidth);
    const style = isFocused ? 'accent' : cursor.hasKey ? 'key' : 'gutter';
    const spans = [
      renderChangeMark(pane, [...path, cursor.hasKey ? cursor.getKey() : index], false),
      ...fitSpans([createSpan(text, style)], table.labelWidth, glyphs.ellipsis),
    ];
    const invalidLineText = document.getInvalidLineText(cursor);
    const cells = renderRecordCells(document, columns, glyphs);
    if (invalidLineText !== undefined) spans.push(divider, createSpan(invalidLineText, 'error'));
    for (const [layoutIndex, column] of (invalidLineText === undefined ? columns : []).entries()) {
      const cell = highlightMatches(
        fitSpans(cells.get(column.id) ?? [], column.width, ''),
        pattern,
      );
      const isFocusedCell = isFocused && column.index === table.columnIndex;
      spans.push(
        renderDivider(columns, layoutIndex, glyphs),
        ...cell.map((span) =>
          isFocusedCell ? { ...span, overlay: span.overlay ?? 'cell' } : span,
        ),
      );
    }
    if (table.maxBarCount !== undefined)
      spans.push(
        ...renderBar(
          cursor,
          table.maxBarCount,
          state.size.columns - measureSpans(spans) - 2,
          glyphs,
        ),
      );
    lines.push({ spans, background: isFocused ? 'focus' : undefined });
  }
  return lines;
}
