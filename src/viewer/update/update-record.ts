/** The controller of a table that shows one record vertically, with a line for each column. */
import { getDisplayedColumns } from '../model/table-records.ts';
import { getBodyHeight, type TablePane } from '../model/viewer-state.ts';
import { focusCell, getFocusedRecordIndex, tableController } from './update-table.ts';
import { type CommandContext, clamp, type ViewController } from './view-controller.ts';

function focusField(pane: TablePane, columnIndex: number): void {
  focusCell(pane, getFocusedRecordIndex(pane), columnIndex);
}

function createRecordHandler(direction: number): (context: CommandContext<TablePane>) => void {
  return ({ view, count }) => focusCell(view, getFocusedRecordIndex(view) + direction * count);
}

export const recordController: ViewController<TablePane> = {
  moveFocus: (_, pane, delta) => focusField(pane, pane.table.columnIndex + delta),
  scrollBy(state, pane, delta) {
    const { table } = pane;
    const height = getBodyHeight(state);
    const scrollTop = clamp(
      (table.fieldScrollTop ?? 0) + delta,
      0,
      getDisplayedColumns(table).length - height,
    );
    table.fieldScrollTop = scrollTop;
    focusField(pane, clamp(table.columnIndex, scrollTop, scrollTop + height - 1));
  },
  goToEdge: tableController.goToEdge,
  handleClick: (_, pane, row) => focusField(pane, (pane.table.fieldScrollTop ?? 0) + row),
  adjustViewport(state, pane) {
    tableController.adjustViewport(state, pane);
    const { table } = pane;
    const minScrollTop = Math.max(0, table.columnIndex - getBodyHeight(state) + 1);
    table.fieldScrollTop = clamp(table.fieldScrollTop ?? 0, minScrollTop, table.columnIndex);
  },
  commands: {
    ...tableController.commands,
    moveLeft: createRecordHandler(-1),
    moveRight: createRecordHandler(1),
    goToPreviousSibling: createRecordHandler(-1),
    goToNextSibling: createRecordHandler(1),
  },
};
