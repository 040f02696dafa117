import { getDialectChoices } from '../model/dialect-choices.ts';
import { getHighlightPattern } from '../model/search-query.ts';
import {
  getBodyHeight,
  getCurrentView,
  type Pane,
  type View,
  type ViewerState,
} from '../model/viewer-state.ts';
import { type Frame, fitSpans, type Line } from '../text/styled-line.ts';
import { renderDiff } from './render-diff.ts';
import {
  renderCompletions,
  renderFooter,
  renderMessageLines,
  renderPrompt,
} from './render-footer.ts';
import { renderDirectory, renderMatches } from './render-lists.ts';
import { renderPager } from './render-pager.ts';
import { renderUnloadedPane } from './render-pages.ts';
import { renderStatus, renderTabs } from './render-status.ts';
import { renderRecord, renderTable } from './render-table.ts';
import { renderTree } from './render-tree.ts';

function renderPane(state: ViewerState, pane: Pane, pattern: RegExp | undefined): Line[] {
  const { document, table } = pane;
  const { source, request } = document;
  if (!source || getDialectChoices(document).length > 0) return renderUnloadedPane(state, pane);
  if (!table) return renderTree(state, pane, pattern);
  if (table.fieldScrollTop !== undefined) return renderRecord(state, pane, table, pattern);
  if (request?.type === 'diff') return renderDiff(state, pane, table, request, pattern);
  return renderTable(state, pane, table, pattern);
}

function renderView(state: ViewerState, view: View): Line[] {
  const pattern = getHighlightPattern(state);
  switch (view.kind) {
    case 'pane':
      return renderPane(state, view, pattern);
    case 'matches':
      return renderMatches(state, view, pattern);
    case 'directory':
      return renderDirectory(state, view);
    case 'pager':
      return renderPager(state, view, pattern);
    case 'page':
      return view.renderLines(state.size.columns).slice(view.scrollTop);
  }
}

/** Renders a frame of exactly `size.rows` lines, each exactly `size.columns` cells wide. */
export function renderState(state: ViewerState): Frame {
  const { size, tabs, prompt } = state;
  const view = prompt?.displayedPreview ?? getCurrentView(state);
  const { extraLines, lastLine } = renderMessageLines(state);
  const viewLines = renderView(state, view);
  const body = Array.from(
    { length: getBodyHeight({ ...state, messageLineCount: extraLines.length }) },
    (_, row) => viewLines[row] ?? { spans: [] },
  );
  const renderedPrompt = prompt && renderPrompt(state, prompt);
  const hasCompletions = prompt && prompt.completions.length > 0;
  const status = hasCompletions ? renderCompletions(state, prompt) : renderStatus(state, view);

  const footer = renderedPrompt?.line ?? lastLine ?? renderFooter(state, view);
  const tabBar = tabs.length > 1 && size.rows > 3 ? [renderTabs(state)] : [];
  const allLines = [...tabBar, ...body, status, ...extraLines, footer];

  // If the terminal is too short for all lines, the view and the prompt have priority.
  const lines = allLines
    .slice(0, size.rows)
    .with(-1, renderedPrompt?.line ?? allLines[size.rows - 1]);
  return {
    lines: lines.map((line) => ({
      ...line,
      spans: fitSpans(line.spans, size.columns, state.settings.glyphs.ellipsis),
    })),
    caret: renderedPrompt?.caret,
  };
}
