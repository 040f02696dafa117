/** The commands that sort, describe, pin and hide a table's columns. */
import type { Command } from '../keymap.ts';
import { getDisplayedColumns } from '../model/table-records.ts';
import type { Column, Pane, Table, TablePane, ViewerState } from '../model/viewer-state.ts';
import {
  createFrequenciesRequest,
  createSortRequest,
  createSummaryRequest,
  createValueRequest,
} from '../results/column-requests.ts';
import { closeViewsAbove, createResultPane, showResult } from './result-views.ts';
import { type CommandHandlers, type CommandResult, showNotice } from './view-controller.ts';

type ColumnHandler = (state: ViewerState, pane: TablePane, column: Column) => void;

function copyColumnLayout({ columns, columnIndex, firstVisibleColumn }: Table): Partial<Table> {
  return { columns: structuredClone(columns), columnIndex, firstVisibleColumn };
}

/** Leaves the focus on the record, so that `columnIndex` determines the focused cell. */
function focusColumn(pane: TablePane, columnIndex: number): void {
  const { focus, table } = pane;
  const depth = table.container.path.length + 1;
  pane.focus = { indexPath: focus.indexPath.slice(0, depth), path: focus.path.slice(0, depth) };
  table.columnIndex = columnIndex;
}

const sortByColumn: ColumnHandler = (state, pane, column) => {
  const { request } = pane.document;
  const previousSort = request?.type === 'sort' ? request : undefined;
  const inputPane = (previousSort && pane.inputPane?.table ? pane.inputPane : pane) as TablePane;
  const isSorted = inputPane !== pane && previousSort?.columnId === column.id;
  if (!inputPane.document.source) return;
  if (isSorted && previousSort.isDescending) {
    closeViewsAbove(state, inputPane);
    inputPane.lastResult = undefined;
    return;
  }
  const sortRequest = createSortRequest(inputPane, column, isSorted);
  showResult(state, createResultPane(inputPane, sortRequest, copyColumnLayout(pane.table)));
};

function createStatisticsHandler(createRequest: typeof createSummaryRequest): ColumnHandler {
  return (state, pane, column) =>
    showResult(state, createResultPane(pane, createRequest(pane, column), { maxBarCount: 1 }));
}

const COLUMN_HANDLERS: Partial<Record<Command, ColumnHandler>> = {
  sortByColumn,
  showFrequencies: createStatisticsHandler(createFrequenciesRequest),
  showSummary: createStatisticsHandler(createSummaryRequest),
  togglePin(_, pane, column) {
    column.isPinned = !column.isPinned;
    focusColumn(pane, getDisplayedColumns(pane.table).indexOf(column));
  },
  hideColumn(state, pane, column) {
    if (getDisplayedColumns(pane.table).length === 1)
      return showNotice(state, 'Cannot hide the last column.', true);
    column.isHidden = true;
    focusColumn(pane, pane.table.columnIndex);
    showNotice(state, `Hid ${column.title}. Press _ to show all columns.`);
  },
  showAllColumns(_, pane, focusedColumn) {
    for (const column of pane.table.columns.values()) column.isHidden = false;
    focusColumn(pane, getDisplayedColumns(pane.table).indexOf(focusedColumn));
  },
  toggleRecord(_, { table }) {
    table.fieldScrollTop = table.fieldScrollTop === undefined ? 0 : undefined;
  },
};

export const columnCommands: CommandHandlers<TablePane> = {};
/** What the column commands do in a tree. */
export const columnCommandHints: CommandHandlers<Pane> = {};
for (const command of Object.keys(COLUMN_HANDLERS) as Command[]) {
  columnCommandHints[command] = ({ state }) =>
    showNotice(state, 'This key applies to a table. Press t to open one.', true);
  columnCommands[command] = ({ state, view }) => {
    const column = getDisplayedColumns(view.table)[view.table.columnIndex];
    if (column) COLUMN_HANDLERS[command]?.(state, view, column);
  };
}

/** Handles Enter in a result: lists the records that have a counted value, or goes to the source. */
export function openResultNode(state: ViewerState, pane: Pane): CommandResult {
  const { document, inputPane, focus } = pane;
  const { request, cursor } = document;
  if (request?.type === 'diff' && request.before !== undefined) return { type: 'openString', pane };
  if (request?.type !== 'frequencies' || !inputPane?.document.source)
    return { type: 'goToSource', pane };
  cursor.seek([focus.indexPath[0] ?? 0, 0]);
  const initialTable = inputPane.table && copyColumnLayout(inputPane.table);
  const result = createResultPane(inputPane, createValueRequest(request, cursor), initialTable);
  inputPane.lastResult = result;
  state.tabs[state.activeTabIndex].push(result);
}
