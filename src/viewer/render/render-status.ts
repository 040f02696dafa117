/** The tab bar and the status bar. */

import { basename } from 'node:path';
import { formatPath } from '../../engine/cursor/path.ts';
import { formatCount } from '../../format-count.ts';
import type { ResultStatus } from '../model/result-request.ts';
import type { ViewerDocument } from '../model/viewer-document.ts';
import { getItemCount, type Pane, type View, type ViewerState } from '../model/viewer-state.ts';
import { escapeControls, getDisplayWidth, takeSuffix } from '../text/display-width.ts';
import { createSpan, fitSpans, type Line, measureSpans, type Span } from '../text/styled-line.ts';
import type { Glyphs } from '../text/theme.ts';

/** Truncates `text` to `width` cells at its start, since the end of a path is more informative. */
export function truncateStart(text: string, width: number, { ellipsis }: Glyphs): string {
  const escapedText = escapeControls(text);
  return getDisplayWidth(escapedText) <= width
    ? escapedText
    : ellipsis + takeSuffix(escapedText, width - ellipsis.length);
}

export function formatPercent(fraction: number): string {
  return `${Math.floor(Math.min(1, fraction) * 100)}%`;
}

function getViewName(view: View): string {
  if (view.kind === 'pane')
    return view.inputPane ? view.document.name : basename(view.document.name);
  return view.kind === 'directory' ? `${basename(view.path)}/` : view.kind;
}

export function renderTabs({ tabs, activeTabIndex, size, settings }: ViewerState): Line {
  const labels = tabs.map(([view], index) =>
    createSpan(` ${getViewName(view)} `, index === activeTabIndex ? 'badge' : 'barMuted'),
  );
  let firstVisibleIndex = 0;
  while (
    firstVisibleIndex < activeTabIndex &&
    measureSpans(labels.slice(firstVisibleIndex, activeTabIndex + 1)) > size.columns
  )
    firstVisibleIndex++;
  // Tabs scrolled out of view become empty spans, so that span indexes equal tab indexes.
  const visibleLabels = labels.map((label, index) =>
    index < firstVisibleIndex ? createSpan('') : label,
  );
  return {
    spans: fitSpans(visibleLabels, size.columns, settings.glyphs.ellipsis),
    background: 'bar',
  };
}

/** Returns the state of the task, and the number of results so far. */
function getResultFields({ document, inputPane, isFollowing }: Pane): Array<string | undefined> {
  const { resultStatus, source, request } = document;
  const { phase, progress } = resultStatus as ResultStatus;
  const isLive = inputPane?.document.source?.bytes.isGrowing;
  const phaseText = {
    running: progress === undefined ? 'running' : `running ${formatPercent(progress)}`,
    idle: isLive ? (isFollowing ? 'following' : 'live') : undefined,
    stopped: 'stopped',
  }[phase];
  const count = source?.reader.tree.index.topLevelCount ?? 0;
  return [phaseText, formatCount(count, request?.type === 'diff' ? 'change' : 'result')];
}

function formatLoadState(
  { loadState, progress, source }: ViewerDocument,
  isFollowing: boolean,
): string | undefined {
  if (loadState === 'waiting') return isFollowing ? 'following' : 'live';
  if (loadState === 'done' || !source) return undefined;
  return progress === undefined ? 'reading' : `reading ${formatPercent(progress)}`;
}

/**
 * Returns the status fields by descending priority. The last are dropped if the line is too narrow.
 */
function getPaneFields(pane: Pane): Array<string | undefined> {
  const { document, focus, table } = pane;
  const { cursor, loadedSource: source } = document;
  cursor.seek(focus.indexPath);
  const { line, col } = source.reader.positions.getPosition(cursor.nodeStartOffset);
  const tag = source.reader.positions.getTag?.(cursor.nodeStartOffset);
  const hiddenCount = [...(table?.columns.values() ?? [])].filter(
    ({ isHidden }) => isHidden,
  ).length;
  const invalidLineCount = source.reader.tree.index.invalidLines.length;
  cursor.gotoDepth(table ? table.container.indexPath.length + 1 : cursor.depth);
  return [
    ...(pane.inputPane
      ? getResultFields(pane)
      : [formatLoadState(document, pane.isFollowing), `${line}:${col}`]),
    hiddenCount > 0 ? `${hiddenCount} hidden` : undefined,
    invalidLineCount > 0 ? formatCount(invalidLineCount, 'invalid line') : undefined,
    tag,
    cursor.depth > 0 ? `${cursor.index + 1}/${cursor.siblingCount}` : undefined,
    pane.inputPane ? undefined : source.format.name,
  ];
}

function getStatusContent(view: View): { title: string; fields: Array<string | undefined> } {
  if (view.kind === 'pane') {
    if (!view.document.source)
      return { title: '', fields: view.inputPane ? getResultFields(view) : [] };
    return { title: formatPath(view.focus.path), fields: getPaneFields(view) };
  }
  const { title } = view;
  if (view.kind === 'page') return { title, fields: [] };
  if (view.kind === 'pager')
    return { title, fields: [formatPercent(view.scrollTop.offset / (view.size || 1))] };
  const truncationSuffix = view.kind === 'matches' && !view.isComplete ? '+' : '';
  return {
    title,
    fields: [
      `${Math.min(view.index + 1, getItemCount(view))}/${getItemCount(view)}${truncationSuffix}`,
    ],
  };
}

function getBadgeText(view: View): string {
  if (view.kind === 'pager') return view.isSource ? 'source' : 'string';
  return view.kind === 'page' ? 'bifocal' : getViewName(view);
}

export function renderStatus({ size, settings: { glyphs } }: ViewerState, view: View): Line {
  const { title, fields } = getStatusContent(view);
  const name = truncateStart(getBadgeText(view), Math.floor(size.columns / 3), glyphs);
  const badge = size.columns < 40 ? [] : [createSpan(` ${name} `, 'badge')];
  const remainingWidth = size.columns - measureSpans(badge) - 2;
  const visibleFields = fields.filter((field) => field !== undefined);
  const renderFields = (): Span[] => [
    createSpan(` ${visibleFields.join(` ${glyphs.dot} `)} `, 'barMuted'),
  ];
  const minTitleWidth = Math.min(getDisplayWidth(escapeControls(title)), remainingWidth * 0.7);
  while (visibleFields.length > 0 && measureSpans(renderFields()) > remainingWidth - minTitleWidth)
    visibleFields.pop();
  const width = remainingWidth - measureSpans(renderFields());
  const path = fitSpans(
    [createSpan(` ${truncateStart(title, width, glyphs)}`, 'strong')],
    width + 2,
    '',
  );
  return { spans: [...badge, ...path, ...renderFields()], background: 'bar' };
}
