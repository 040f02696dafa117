/** Renders the records of `:diff`: the path of each change, and its value in both files. */
import { basename } from 'node:path';
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { Key } from '../../engine/kernels/key.ts';
import type { ResultRequest } from '../model/result-request.ts';
import { getDisplayedColumns, iterateRecords } from '../model/table-records.ts';
import { getBodyHeight, type Pane, type Table, type ViewerState } from '../model/viewer-state.ts';
import {
  createPadding,
  createSpan,
  fitSpans,
  highlightMatches,
  type Line,
  type Span,
} from '../text/styled-line.ts';
import type { Glyphs, Style } from '../text/theme.ts';
import { truncateStart } from './render-status.ts';
import { DIVIDER_WIDTH, getVisibleRecordCount, HEADER_LINE_COUNT } from './render-table.ts';
import { renderPreview } from './render-value.ts';

export const DIFF_COLUMN_KEYS = ['path', 'before', 'after'] as const;

const MARKER_WIDTH = 3;
const CHANGE_MARKERS: Readonly<Record<string, [string, Style]>> = {
  add: ['+', 'added'],
  remove: ['-', 'error'],
};

export function layoutDiffColumns({
  size,
}: ViewerState): Array<{ index: number; start: number; width: number }> {
  const totalWidth = size.columns - MARKER_WIDTH - 2 * DIVIDER_WIDTH;
  const valueWidth = Math.max(1, Math.floor(totalWidth * 0.36));
  const pathWidth = Math.max(1, totalWidth - 2 * valueWidth);
  return [
    { index: 0, start: MARKER_WIDTH, width: pathWidth },
    { index: 1, start: MARKER_WIDTH + pathWidth + DIVIDER_WIDTH, width: valueWidth },
    {
      index: 2,
      start: MARKER_WIDTH + pathWidth + valueWidth + 2 * DIVIDER_WIDTH,
      width: valueWidth,
    },
  ];
}

/** Renders a member of the change at `cursor`, and preserves the cursor's position. */
function renderMember(cursor: Cursor, key: string, width: number, glyphs: Glyphs): Span[] {
  if (!cursor.gotoMember(new Key(key))) return [];
  const style = key === 'before' ? 'error' : 'added';
  const spans =
    key === 'path'
      ? [createSpan(truncateStart(cursor.getString(), width, glyphs), 'key')]
      : renderPreview(cursor, width, glyphs).map((span): Span => ({ ...span, style }));
  cursor.gotoParent();
  return spans;
}

export function renderDiff(
  state: ViewerState,
  pane: Pane,
  table: Table,
  { before, after }: Extract<ResultRequest, { type: 'diff' }>,
  pattern: RegExp | undefined,
): Line[] {
  const { glyphs } = state.settings;
  const { guide, rule, junction, ellipsis } = glyphs;
  const { cursor } = pane.document;
  const columns = layoutDiffColumns(state);
  const joinCells = (cells: Span[][]): Span[] =>
    columns.flatMap(({ index, width }) => [
      createSpan(index > 0 ? ` ${guide} ` : '', 'faint'),
      ...fitSpans(cells[index], width, ellipsis),
    ]);
  const names = [before ?? pane.inputPane?.document.name ?? '', after];
  const hasDistinctBasenames = basename(names[0]) !== basename(names[1]);
  const titles = [
    'path',
    ...names.map((name) => (hasDistinctBasenames ? basename(name) : name)),
  ].map((title, index) => [
    createSpan(truncateStart(title, columns[index].width, glyphs), 'strong'),
  ]);
  const ruleText =
    rule.repeat(MARKER_WIDTH) +
    columns.map(({ width }) => rule.repeat(width)).join(rule + junction + rule);
  const header = [
    { spans: [createPadding(MARKER_WIDTH), ...joinCells(titles)] },
    { spans: [createSpan(ruleText, 'faint')] },
  ];
  const lines: Line[] = getBodyHeight(state) > HEADER_LINE_COUNT ? header : [];
  const focusedKey = getDisplayedColumns(table)[table.columnIndex]?.title;
  for (const index of iterateRecords(
    cursor,
    [],
    table.scrollTop,
    table.scrollTop + getVisibleRecordCount(state),
  )) {
    const isFocused = index === pane.focus.indexPath[0];
    cursor.gotoFirstChild();
    const [marker, markerStyle] = CHANGE_MARKERS[cursor.getString()] ?? ['~', 'changed'];
    cursor.gotoParent();
    const cells = DIFF_COLUMN_KEYS.map((key, columnIndex) => {
      const { width } = columns[columnIndex];
      const spans = highlightMatches(
        fitSpans(renderMember(cursor, key, width, glyphs), width, ''),
        pattern,
      );
      return isFocused && key === focusedKey
        ? spans.map((span): Span => ({ ...span, overlay: span.overlay ?? 'cell' }))
        : spans;
    });
    const spans = [createSpan(` ${marker} `, markerStyle), ...joinCells(cells)];
    lines.push({ spans, background: isFocused ? 'focus' : undefined });
  }
  return lines;
}
