/** The last lines: a wrapped message, and the prompt, key hints or task progress. */

import { basename } from 'node:path';
import { getDialectChoices } from '../model/dialect-choices.ts';
import {
  getCurrentView,
  type Prompt,
  type PromptKind,
  type View,
  type ViewerState,
} from '../model/viewer-state.ts';
import { escapeControls } from '../text/display-width.ts';
import {
  createSpan,
  justifySpans,
  type Line,
  measureSpans,
  type Span,
} from '../text/styled-line.ts';
import type { Style } from '../text/theme.ts';
import { renderWrappedText } from './render-pages.ts';
import { formatPercent, truncateStart } from './render-status.ts';

const MAX_WARNING_COUNT = 3;
/** A shorter screen has too few lines for a wrapped message. */
const MIN_ROWS_FOR_MESSAGE = 7;

const PROMPT_LABELS: Readonly<Record<PromptKind, string>> = {
  search: '/',
  searchBackward: '?',
  command: ':',
  path: 'Go to: ',
  filter: 'Filter: ',
  edit: 'New value: ',
  rename: 'New key: ',
};

const PROMPT_PLACEHOLDERS: Partial<Record<PromptKind, string>> = {
  filter: 'a program such as .id > 3 or map(.name), or a word to search for',
  command: 'help, open FILE, write FILE, diff FILE, set wrap, a line number or a path',
};

/** Each hint is a key, a space, and a description. */
const HINTS = {
  pane: ['/ search', '@ go to', 'f filter', 't table', 's source', 'y copy', 'i edit', 'F1 keys'],
  table: [
    't tree',
    'Enter open',
    'f filter',
    'S sort',
    '= count',
    'x record',
    '/ search',
    '+ summary',
    'P pin',
    '- hide',
    'y copy',
    'i edit',
    'F1 keys',
  ],
  record: ['h previous', 'l next', 'y copy', 'i edit', 'x table'],
  result: ['Enter source', 'f filter', 't table', 'Y command', ':write export', 'q back'],
  resultTable: [
    'Enter source',
    'f filter',
    'S sort',
    '= count',
    'Y command',
    ':write export',
    'q back',
  ],
  frequencies: ['Enter records', '/ search', 'Y command', ':write export', 'q back'],
  diff: ['Enter open', '/ search', 't tree', 'Y command', 'q back'],
  emptyResult: ['f filter', 'r rerun', 'Y command', 'q back'],
  dialect: ['j down', 'k up', 'Enter select', 'q close'],
  d: ['d delete'],
  matches: ['Enter go to match', 'f filter', 'q back'],
  directory: ['Enter open', 'h parent', '/ search', 'q close'],
  pager: ['/ search', 'q back'],
  page: ['j down', 'k up', 'q back'],
  y: ['y value', 'v one line', 's string', 'k key', 'p path', 'q query', 'c command'],
  p: ['p value', 'v one line', 's string', 'k key', 'P path', 'q query', 'c command'],
  z: ['z middle', 't top', 'b bottom'],
};

/** Renders as many hints as fit in `width`. The last hint is always included. */
function renderHints(allHints: readonly string[], width: number): Span[] {
  const visibleHints = [...allHints];
  while (visibleHints.length > 1 && visibleHints.join('  ').length + 2 > width)
    visibleHints.splice(-2, 1);
  return visibleHints.flatMap((hint) => {
    const spaceIndex = hint.indexOf(' ');
    return [
      createSpan(` ${hint.slice(0, spaceIndex)}`, 'muted', 'strong'),
      createSpan(`${hint.slice(spaceIndex)} `, 'gutter'),
    ];
  });
}

export function renderPrompt(state: ViewerState, prompt: Prompt): { line: Line; caret: number } {
  const label = createSpan(PROMPT_LABELS[prompt.kind], 'accent');
  const remainingWidth = state.size.columns - label.text.length - 1;
  const spansBeforeCaret = [
    label,
    createSpan(truncateStart(prompt.before, remainingWidth, state.settings.glyphs)),
  ];
  const isEmpty = prompt.before + prompt.after === '';
  const spanAfterCaret = isEmpty
    ? createSpan(PROMPT_PLACEHOLDERS[prompt.kind] ?? '', 'gutter')
    : createSpan(prompt.after);
  return {
    line: { spans: [...spansBeforeCaret, spanAfterCaret] },
    caret: Math.min(measureSpans(spansBeforeCaret), state.size.columns - 1),
  };
}

export function renderCompletions(
  { size }: ViewerState,
  { completions, completionIndex }: Prompt,
): Line {
  const labels = completions.map(({ label }, index) =>
    createSpan(` ${escapeControls(label)} `, index === completionIndex ? 'badge' : 'barMuted'),
  );
  let firstVisibleIndex = Math.max(0, completionIndex);
  while (
    firstVisibleIndex > 0 &&
    measureSpans(labels.slice(firstVisibleIndex - 1, completionIndex + 1)) < size.columns
  )
    firstVisibleIndex--;
  return { spans: labels.slice(firstVisibleIndex), background: 'bar' };
}

function selectHints(view: View): keyof typeof HINTS {
  if (view.kind !== 'pane') return view.kind;
  const { table, document } = view;
  const { request, source } = document;
  if (getDialectChoices(document).length > 0) return 'dialect';
  if (request && !source) return 'emptyResult';
  if (table?.fieldScrollTop !== undefined) return 'record';
  if (!request) return table ? 'table' : 'pane';
  if (request.type === 'frequencies' || request.type === 'diff') return request.type;
  return table ? 'resultTable' : 'result';
}

/** Returns the error or warnings of the current view or preview, unless the view's body shows them. */
function getDocumentMessage(
  { prompt }: ViewerState,
  view: View,
): { text: string; style: Style } | undefined {
  const isMalformed = view.kind === 'pager' && view.malformedSource !== undefined;
  const pane = prompt ? prompt.preview : isMalformed ? view.pane : view;
  if (pane?.kind !== 'pane') return undefined;
  const { failure, source, name, resultStatus, request } = pane.document;
  if (
    failure &&
    (source || prompt || isMalformed) &&
    getDialectChoices(pane.document).length === 0
  ) {
    const message = request ? failure.message : failure.message.replace(name, () => basename(name));
    const text = [message, failure.facts.hint].filter(Boolean).join(' ');
    if (prompt) return { text, style: 'error' };
    return { text: `${text}  (${isMalformed ? 'v edit, ' : ''}! details)`, style: 'errorBanner' };
  }
  return resultStatus?.warnings.length
    ? { text: resultStatus.warnings.slice(-MAX_WARNING_COUNT).join('\n'), style: 'changed' }
    : undefined;
}

/**
 * Wraps the notice, error or warning. `lastLine` replaces the key hints, and `extraLines` are above
 * it, or above the prompt.
 */
export function renderMessageLines(state: ViewerState): {
  extraLines: Line[];
  lastLine?: Line | undefined;
} {
  const { notice, prompt, task, pendingKey, pendingCount, size } = state;
  const message = notice
    ? ({ text: notice.text, style: notice.isError ? 'error' : 'plain' } as const)
    : getDocumentMessage(state, getCurrentView(state));
  if (!message) return { extraLines: [] };
  const maxLineCount = Math.max(1, size.rows >> 1);
  const isErrorBanner = message.style === 'errorBanner';
  const text = message.text.slice(0, maxLineCount * size.columns);
  const lines = renderWrappedText(text, isErrorBanner ? 'plain' : message.style, size.columns)
    .slice(0, maxLineCount)
    .map((line): Line => (isErrorBanner ? { ...line, background: 'errorBanner' } : line));
  const isFooterUsed =
    prompt || pendingKey || pendingCount || (!notice && (task || message.style === 'changed'));
  if (isFooterUsed) return { extraLines: size.rows > MIN_ROWS_FOR_MESSAGE ? lines : [] };
  return {
    extraLines: size.rows > MIN_ROWS_FOR_MESSAGE ? lines.slice(0, -1) : [],
    lastLine: size.rows > MIN_ROWS_FOR_MESSAGE ? lines.at(-1) : lines[0],
  };
}

function renderActivity(state: ViewerState, view: View): Span[] {
  const { task, pendingKey, size, settings } = state;
  if (pendingKey !== '')
    return renderHints(HINTS[pendingKey as keyof typeof HINTS], size.columns - 4);

  if (task) {
    const progress = task.progress === undefined ? '' : ` ${formatPercent(task.progress)}`;
    const label = createSpan(` ${task.label}${settings.glyphs.ellipsis}${progress} `, 'changed');
    return [label, ...renderHints(['Esc cancel'], size.columns)];
  }
  const stopHints = view.kind === 'pane' && view.document.isComputing ? ['Esc stop'] : [];
  return renderHints([...stopHints, ...HINTS[selectHints(view)]], size.columns);
}

export function renderFooter(state: ViewerState, view: View): Line {
  const { columns } = state.size;
  const { ellipsis } = state.settings.glyphs;

  const pendingKeys = state.pendingCount + state.pendingKey;
  return {
    spans: justifySpans(
      renderActivity(state, view),
      [createSpan(pendingKeys && `${pendingKeys} `)],
      columns,
      ellipsis,
    ),
  };
}
