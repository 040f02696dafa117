import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { Path } from '../../engine/cursor/path.ts';
import { ARRAY, NUMBER } from '../../engine/kernels/tape.ts';
import {
  followPath,
  getLocation,
  type NodeLocation,
  ROOT_LOCATION,
} from '../model/node-location.ts';
import {
  getColumnId,
  getDisplayedColumns,
  iterateCells,
  iterateRecords,
} from '../model/table-records.ts';
import type { Column, Pane, Table, TablePane, ViewerState } from '../model/viewer-state.ts';
import { DIFF_COLUMN_KEYS, layoutDiffColumns } from '../render/render-diff.ts';
import {
  BAR_COLUMN_ID,
  formatRecordLabel,
  getVisibleRecordCount,
  HEADER_LINE_COUNT,
  layoutColumns,
  MAX_COLUMN_WIDTH,
  renderCell,
} from '../render/render-table.ts';
import { escapeControls, getDisplayWidth } from '../text/display-width.ts';
import { measureSpans } from '../text/styled-line.ts';
import { columnCommands, openResultNode } from './column-commands.ts';
import { paneCommands } from './pane-commands.ts';
import { type CommandContext, clamp, showNotice, type ViewController } from './view-controller.ts';
import { alignFocus } from './viewport.ts';

/** The number of records that determine the initial columns. Visible records add more columns. */
const SAMPLE_RECORD_COUNT = 100;
const MAX_COLUMN_COUNT = 1000;
const OUTLIER_WIDTH_MARGIN = 12;

function hasRecords(cursor: Cursor): boolean {
  const isArray = cursor.type === ARRAY;
  if (!cursor.gotoFirstChild()) return false;
  let containerCount = 0;
  do containerCount += cursor.isContainer ? 1 : 0;
  while (cursor.index < 8 && cursor.gotoNextSibling());
  const sampledCount = cursor.index + 1;
  cursor.gotoParent();
  return isArray ? containerCount > 0 : containerCount === sampledCount && sampledCount > 1;
}

/** Returns the focused node or its nearest ancestor that has records, or else the nearest array. */
function findTableContainer(cursor: Cursor, focus: NodeLocation): NodeLocation | undefined {
  cursor.seek(focus.indexPath);
  if (hasRecords(cursor)) return getLocation(cursor);
  let fallback = cursor.length > 0 && cursor.type === ARRAY ? getLocation(cursor) : undefined;
  while (cursor.gotoParent()) {
    if (!hasRecords(cursor)) fallback ??= cursor.type === ARRAY ? getLocation(cursor) : undefined;
    else return getLocation(cursor);
  }
  return fallback;
}

/** Returns the largest width that is within `OUTLIER_WIDTH_MARGIN` of the 90th percentile. */
function chooseColumnWidth(cellWidths: number[]): number {
  cellWidths.sort((first, second) => first - second);
  const percentile90 = cellWidths[Math.ceil((cellWidths.length - 1) * 0.9)];
  return (
    cellWidths.findLast((width) => width <= percentile90 + OUTLIER_WIDTH_MARGIN) ?? percentile90
  );
}

function createColumn(path: Path): Column {
  const title = path.length === 0 ? 'value' : path.join('.');
  return {
    id: getColumnId(path),
    path,
    title,
    width: clamp(getDisplayWidth(escapeControls(title)), 1, MAX_COLUMN_WIDTH),
  };
}

/**
 * Updates the columns from the records in [`startIndex`, `endIndex`). Columns are only added or
 * widened, so that the layout is stable during scrolling.
 */
function measureColumns(
  state: ViewerState,
  { document }: Pane,
  table: Table,
  startIndex: number,
  endIndex: number,
): void {
  const { cursor } = document;
  const { columns } = table;
  if (document.request?.type === 'diff') return;
  const widthsByColumn = new Map<Column, number[]>();
  for (const _ of iterateRecords(cursor, table.container.indexPath, startIndex, endIndex)) {
    const labelWidth = Math.min(
      getDisplayWidth(escapeControls(formatRecordLabel(cursor))),
      state.size.columns >> 2,
    );
    table.labelWidth = Math.max(table.labelWidth, labelWidth);
    for (const path of document.getInvalidLineText(cursor) === undefined
      ? iterateCells(cursor)
      : []) {
      const id = getColumnId(path);
      if (!columns.has(id) && columns.size < MAX_COLUMN_COUNT) columns.set(id, createColumn(path));
      const column = columns.get(id);
      if (table.maxBarCount !== undefined && id === BAR_COLUMN_ID && cursor.type === NUMBER)
        table.maxBarCount = Math.max(table.maxBarCount, Number(cursor.getJson()));
      if (!column || column.width === MAX_COLUMN_WIDTH) continue;
      if (!widthsByColumn.has(column)) widthsByColumn.set(column, []);
      widthsByColumn
        .get(column)
        ?.push(measureSpans(renderCell(cursor, MAX_COLUMN_WIDTH, state.settings.glyphs)));
    }
  }
  for (const [column, widths] of widthsByColumn)
    column.width = Math.max(column.width, chooseColumnWidth(widths));
}

export function openTable(state: ViewerState, pane: Pane): void {
  const isDiff = pane.document.request?.type === 'diff';
  const container = isDiff ? ROOT_LOCATION : findTableContainer(pane.document.cursor, pane.focus);
  if (container) createTable(state, pane, container);
  else showNotice(state, 'Cannot open a table: the focus is not in an array.', true);
}

/** Opens a result as a table, if its root is an array of records. */
export function openInitialTable(state: ViewerState, pane: Pane): void {
  const { cursor, request } = pane.document;
  cursor.gotoDepth(0);
  const isTabular =
    cursor.type === ARRAY && (request?.type === 'filter' ? hasRecords(cursor) : cursor.length > 0);
  if (isTabular) createTable(state, pane, ROOT_LOCATION);
}

function createTable(state: ViewerState, pane: Pane, container: NodeLocation): void {
  const initialColumns =
    pane.document.request?.type === 'diff'
      ? DIFF_COLUMN_KEYS.map((key) => createColumn([key]))
      : [];
  const recordIndex = pane.focus.indexPath[container.indexPath.length] ?? 0;
  const scrollTop = Math.max(0, recordIndex - (getVisibleRecordCount(state) >> 1));
  pane.table = {
    container,
    columns: new Map(initialColumns.map((column) => [column.id, column])),
    labelWidth: 1,
    columnIndex: 0,
    scrollTop,
    firstVisibleColumn: 0,
    ...(container.path.length === 0 && structuredClone(pane.initialTable)),
  };
  measureColumns(state, pane, pane.table, 0, SAMPLE_RECORD_COUNT);
}

/** Derives the columns from a new version of the document. Those that remain keep their settings. */
export function resetColumns(state: ViewerState, pane: Pane, table: Table): void {
  if (pane.document.request?.type === 'diff') return;
  const previousColumns = table.columns;
  table.columns = new Map();
  table.maxBarCount &&= 1;
  measureColumns(state, pane, table, 0, SAMPLE_RECORD_COUNT);
  for (const [id, column] of table.columns) Object.assign(column, previousColumns.get(id));
}

export function getFocusedRecordIndex({ focus, table }: TablePane): number {
  return focus.indexPath[table.container.indexPath.length] ?? 0;
}

function getRecordCount({ document: { cursor }, table }: TablePane): number {
  cursor.seek(table.container.indexPath);
  return cursor.length;
}

export function focusCell(
  pane: TablePane,
  recordIndex: number,
  columnIndex = pane.table.columnIndex,
): void {
  const { table } = pane;
  const { cursor } = pane.document;
  const columns = getDisplayedColumns(table);
  table.columnIndex = clamp(columnIndex, 0, columns.length - 1);
  cursor.seek([...table.container.indexPath, clamp(recordIndex, 0, getRecordCount(pane) - 1)]);
  const record = getLocation(cursor);
  const { path = [] } = columns[table.columnIndex] ?? {};
  const cell = followPath(cursor, path);
  pane.focus = cell.path.length === record.path.length + path.length ? cell : record;
}

function adjustViewport(state: ViewerState, pane: TablePane): void {
  const { table } = pane;
  const visibleCount = getVisibleRecordCount(state);
  const recordIndex = getFocusedRecordIndex(pane);
  table.scrollTop = clamp(
    Math.min(table.scrollTop, getRecordCount(pane) - visibleCount),
    Math.max(0, recordIndex - visibleCount + 1),
    recordIndex,
  );
  measureColumns(state, pane, table, table.scrollTop, table.scrollTop + visibleCount);
  // A search may have moved the focus to another column.
  const cellPath = pane.focus.path.slice(table.container.path.length + 1);
  const ids = [getColumnId(cellPath.slice(0, 1)), getColumnId(cellPath.slice(0, 2))];
  // The value of a column can also be flattened into other columns, so the exact path has priority.
  const focusedColumn =
    cellPath.length === 0 ? undefined : (table.columns.get(ids[1]) ?? table.columns.get(ids[0]));
  if (focusedColumn) focusedColumn.isHidden = false;
  const columns = getDisplayedColumns(table);
  const focusedColumnIndex = focusedColumn ? columns.indexOf(focusedColumn) : -1;
  focusCell(pane, recordIndex, focusedColumnIndex < 0 ? table.columnIndex : focusedColumnIndex);
  const fullWidth = columns[table.columnIndex]?.width ?? 0;
  const isColumnVisible = (): boolean =>
    layoutColumns(state, table).some(
      ({ index, width }) => index === table.columnIndex && width >= fullWidth,
    );
  if (columns[table.columnIndex]?.isPinned && isColumnVisible()) return;
  table.firstVisibleColumn = clamp(
    table.firstVisibleColumn,
    table.columnIndex - state.size.columns,
    table.columnIndex,
  );
  while (table.firstVisibleColumn < table.columnIndex && !isColumnVisible())
    table.firstVisibleColumn++;
}

export function closeTable(state: ViewerState, pane: Pane): void {
  pane.folds.openAncestors(pane.table?.container.path.concat(0) ?? []);
  pane.table = undefined;
  alignFocus(state, pane, 0.5);
}

function createColumnHandler(
  getColumnIndex: (context: CommandContext<TablePane>) => number,
): (context: CommandContext<TablePane>) => void {
  return (context) =>
    focusCell(context.view, getFocusedRecordIndex(context.view), getColumnIndex(context));
}

export const tableController: ViewController<TablePane> = {
  moveFocus: (_, pane, delta) => focusCell(pane, getFocusedRecordIndex(pane) + delta),
  scrollBy(state, pane, delta) {
    const visibleCount = getVisibleRecordCount(state);
    const scrollTop = clamp(pane.table.scrollTop + delta, 0, getRecordCount(pane) - visibleCount);
    pane.table.scrollTop = scrollTop;
    focusCell(pane, clamp(getFocusedRecordIndex(pane), scrollTop, scrollTop + visibleCount - 1));
  },
  goToEdge: (_, pane, isEnd) => focusCell(pane, isEnd ? Infinity : 0),
  handleClick(state, pane, row, column) {
    const isDiff = pane.document.request?.type === 'diff';
    const clickedColumn = (
      isDiff ? layoutDiffColumns(state) : layoutColumns(state, pane.table)
    ).findLast(({ start }) => start - 1 <= column);
    focusCell(
      pane,
      row < HEADER_LINE_COUNT
        ? getFocusedRecordIndex(pane)
        : pane.table.scrollTop + row - HEADER_LINE_COUNT,
      clickedColumn?.index,
    );
  },
  adjustViewport,
  commands: {
    ...paneCommands,
    ...columnCommands,
    moveLeft: createColumnHandler(({ view, count }) => view.table.columnIndex - count),
    moveRight: createColumnHandler(({ view, count }) => view.table.columnIndex + count),
    goToFirstSibling: createColumnHandler(() => 0),
    goToLastSibling: createColumnHandler(() => Infinity),
    toggleTable: ({ state, view }) => closeTable(state, view),
    openFocused({ state, view }) {
      if (view.inputPane) return openResultNode(state, view);
      const { cursor } = view.document;
      cursor.seek(view.focus.indexPath);
      if (cursor.kind === 'string') return { type: 'openString', pane: view };
      view.folds.openAncestors([...view.focus.path, 0]);
      return closeTable(state, view);
    },
  },
};
