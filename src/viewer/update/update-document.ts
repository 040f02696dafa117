/** Preserves each pane's position when its document grows or is replaced by a new version. */

import { ROOT_OFFSET } from '../../value/node-origin.ts';
import { FoldState } from '../model/fold-state.ts';
import { type NodeLocation, remapLocation } from '../model/node-location.ts';
import { NumberList } from '../model/number-list.ts';
import type { ViewerDocument } from '../model/viewer-document.ts';
import type { Pane, TablePane, View, ViewerState } from '../model/viewer-state.ts';
import { listRetainedViews } from './result-views.ts';
import { createMalformedPager } from './update-pager.ts';
import { openInitialTable, openTable, resetColumns, tableController } from './update-table.ts';
import { treeController } from './update-tree.ts';
import { showNotice } from './view-controller.ts';
import { fillScreen, isInTable } from './viewport.ts';

/** Folds each record of a sequence to one line, and opens CSV and TSV as a table. */
function applyInitialLayout(state: ViewerState, pane: Pane): void {
  const { reader } = pane.document.loadedSource;
  pane.folds = new FoldState();
  if (reader.tree.isSequence) pane.folds.setSiblingsOpen([0], false, false);
  if (pane.document.isSpreadsheet) openTable(state, pane);
  else if (pane.initialTable) openInitialTable(state, pane);
}

function updatePane(state: ViewerState, pane: Pane, isReplaced: boolean): void {
  const { cursor, loadedSource } = pane.document;
  const { isSequence, index } = loadedSource.reader.tree;
  if (isReplaced) {
    const remapToNewVersion = (location: NodeLocation): NodeLocation =>
      remapLocation(cursor, location);
    [pane.focus, pane.scrollTop] = [
      remapToNewVersion(pane.focus),
      remapToNewVersion(pane.scrollTop),
    ];
    if (pane.lastResult?.kind === 'matches' && !pane.lastResult.query) pane.lastResult = undefined;
    if (pane.table) pane.table.container = remapToNewVersion(pane.table.container);
    if (!isInTable(pane, pane.focus)) pane.table = undefined;
    if (pane.table) resetColumns(state, pane, pane.table);
    if (!pane.table && pane.isSequence === isSequence && pane.initialTable)
      openInitialTable(state, pane);
  }
  if (index.topLevelCount > 0 && pane.isSequence !== isSequence) {
    // The former root is now the first value of a sequence.
    if (pane.isSequence === false && !isReplaced && pane.focus.indexPath.length > 0) {
      pane.focus = { indexPath: [0, ...pane.focus.indexPath], path: [0, ...pane.focus.path] };
    }
    pane.isSequence = isSequence;
    pane.table = undefined;
    applyInitialLayout(state, pane);
  }
  if (pane.isFollowing && pane.table) tableController.goToEdge(state, pane as TablePane, true);
  else if (pane.isFollowing) treeController.goToEdge(state, pane, true);
  if (isReplaced && !pane.table) fillScreen(state, pane);
}

function isDerivedFrom(view: View, document: ViewerDocument): boolean {
  if (view.kind === 'matches') return view.pane.document === document && !view.query;
  return view.kind === 'pager' && view.isSource && view.pane.document === document;
}

/** Shows a file that has no valid version as source text, at its current syntax error. */
function updateMalformedPagers(state: ViewerState, document: ViewerDocument): void {
  for (const tab of state.tabs) {
    const [pane, view] = tab;
    if (pane.kind !== 'pane' || pane.document !== document) continue;
    const isOpen = view?.kind === 'pager' && view.malformedSource !== undefined;
    if (!isOpen && !document.malformedText) continue;
    const pager = createMalformedPager(state, pane);
    tab.splice(1, isOpen ? 1 : 0, ...(pager ? [pager] : []));
  }
}

export function handleDocumentRead(
  state: ViewerState,
  document: ViewerDocument,
  isReplaced: boolean,
): void {
  // Source pagers and the match lists of selectors hold offsets into the replaced version.
  if (isReplaced)
    state.tabs = state.tabs.map((tab) => tab.filter((view) => !isDerivedFrom(view, document)));
  updateMalformedPagers(state, document);
  const views = listRetainedViews(state);
  for (const view of isReplaced ? views : []) {
    if (view.kind === 'matches' && view.pane.document === document)
      Object.assign(view, {
        offsets: new NumberList(),
        nextOffset: ROOT_OFFSET,
        isComplete: false,
      });
  }
  const currentView = state.tabs[state.activeTabIndex]?.at(-1);
  if (
    isReplaced &&
    state.prompt?.location &&
    currentView?.kind === 'pane' &&
    currentView.document === document
  ) {
    state.prompt = undefined;
    showNotice(state, 'Edit not saved: the file changed while the prompt was open.', true);
  }
  if (!document.source) return;
  for (const view of views) {
    if (view.kind === 'pane' && view.document === document) updatePane(state, view, isReplaced);
  }
}
