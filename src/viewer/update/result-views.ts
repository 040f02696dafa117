/** Creates result panes and their previews. The session starts the task of each one in the state. */
import type { ResultRequest } from '../model/result-request.ts';
import { ViewerDocument } from '../model/viewer-document.ts';
import {
  createPane,
  type Pane,
  type Prompt,
  type Table,
  type View,
  type ViewerState,
} from '../model/viewer-state.ts';
import {
  createFilterRequest,
  getProgramText,
  isLenientSelector,
  isProgramText,
} from '../results/filter-request.ts';

/** With `initialTable`, the result opens as a table. */
export function createResultPane(
  inputPane: Pane,
  request: ResultRequest,
  initialTable?: Partial<Table>,
): Pane {
  const document = new ViewerDocument(request.title, {
    kind: 'result',
    document: inputPane.document,
    request,
  });
  document.readOptions = { cwd: inputPane.document.readOptions.cwd };
  return { ...createPane(document), inputPane, initialTable };
}

export function createFilterPane(inputPane: Pane, text: string): Pane {
  return createResultPane(inputPane, createFilterRequest(inputPane, text), inputPane.table && {});
}

/** Closes the views above `pane` in its tab, and returns that tab. */
export function closeViewsAbove(state: ViewerState, pane: Pane): View[] | undefined {
  const tab = state.tabs.find((views) => views.includes(pane));
  tab?.splice(tab.indexOf(pane) + 1);
  return tab;
}

/** Shows `result` above its input pane, in place of any other view. */
export function showResult(state: ViewerState, result: Pane): void {
  const inputPane = result.inputPane as Pane;
  inputPane.lastResult = result;
  closeViewsAbove(state, inputPane)?.push(result);
}

/** Returns the views that are open, that `F` can reopen, or that are previews. */
export function listRetainedViews({ tabs, prompt }: ViewerState): View[] {
  const views = new Set([...tabs.flat(), prompt?.preview, prompt?.displayedPreview]);
  for (const view of views) if (view?.kind === 'pane') views.add(view.lastResult);
  return [...views].filter((view) => view !== undefined);
}

/** Keeps the previews of a filter prompt consistent with its text, and with their tasks. */
export function updatePreview(prompt: Prompt): void {
  const { pane, before, after } = prompt;
  const text = before + after;
  if (
    !pane?.document.source ||
    !isProgramText(text) ||
    isLenientSelector(text) ||
    /^\.?$/.test(getProgramText(text))
  ) {
    prompt.preview = undefined;
    prompt.displayedPreview = undefined;
    return;
  }
  if (prompt.preview?.document.name !== text) prompt.preview = createFilterPane(pane, text);
  const { source, failure, isComputing } = prompt.preview.document;
  if (source || !(failure || isComputing)) prompt.displayedPreview = prompt.preview;
}
