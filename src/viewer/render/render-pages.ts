import type { Failure } from 'bifocal/kit';
import { SECTIONS, TYPED_COMMANDS } from '../keymap.ts';
import { getDialectChoices } from '../model/dialect-choices.ts';
import { getBodyHeight, type Page, type Pane, type ViewerState } from '../model/viewer-state.ts';
import { escapeControls, wrapText } from '../text/display-width.ts';
import { createSpan, type Line } from '../text/styled-line.ts';
import type { Style } from '../text/theme.ts';

const KEY_COLUMN_WIDTH = 27;
const STACKED_INDENT_WIDTH = 5;

/** Wraps each line of `text` to the screen `width`, with a margin of one cell. */
export function renderWrappedText(text: string, style: Style, width: number): Line[] {
  return text
    .split('\n')
    .flatMap((line) => wrapText(escapeControls(line), Math.max(2, width - 2)))
    .map((line) => ({ spans: [createSpan(` ${line}`, style)] }));
}

function renderSection(
  title: string,
  width: number,
  entries: ReadonlyArray<readonly [string, string]>,
): Line[] {
  // On a narrow screen, each summary is below its keys.
  const isStacked = width < 2 * KEY_COLUMN_WIDTH;
  const indent = isStacked ? STACKED_INDENT_WIDTH : KEY_COLUMN_WIDTH;
  const lines = entries.flatMap(([keys, summary]) =>
    [...(isStacked ? [''] : []), ...wrapText(summary, Math.max(2, width - indent))].map(
      (part, row) => ({
        spans: [
          createSpan((row === 0 ? `   ${keys}` : '').padEnd(indent), 'key'),
          createSpan(part),
        ],
      }),
    ),
  );
  return [{ spans: [createSpan(` ${title}`, 'strong')] }, ...lines, { spans: [] }];
}

function renderHelp(width: number): Line[] {
  const keys = SECTIONS.flatMap(([title, bindings]) =>
    renderSection(
      title,
      width,
      bindings.map(([, names, summary]) => [names.join(' '), summary]),
    ),
  );
  return [
    ...renderWrappedText('A numeric prefix repeats a movement: 5j, 3J, 2n.', 'muted', width),
    { spans: [] },
    ...keys,
    ...renderSection('Commands', width, TYPED_COMMANDS),
  ];
}

export function createHelpPage(): Page {
  return { kind: 'page', title: 'Keys', renderLines: renderHelp, scrollTop: 0 };
}

export function renderFailure({ message, facts }: Failure, width: number): Line[] {
  const renderPart = (text: unknown, style: Style): Line[] =>
    typeof text === 'string' ? [{ spans: [] }, ...renderWrappedText(text, style, width)] : [];
  // The lines of a source excerpt are aligned with a caret, so they are not wrapped.
  const reportLines = typeof facts.report === 'string' ? ['', ...facts.report.split('\n')] : [];
  return [
    ...renderPart(message, 'error'),
    ...reportLines.map((line) => ({ spans: [createSpan(` ${line}`)] })),
    ...renderPart(facts.hint, 'muted'),
  ];
}

function renderDialectPicker(state: ViewerState, { document, choiceIndex = 0 }: Pane): Line[] {
  const { columns } = state.size;
  const promptLines = renderWrappedText(
    `${document.failure?.message} Select how to read it:`,
    'strong',
    columns,
  );
  const choices = getDialectChoices(document).map(({ name }, index): Line => {
    const isFocused = index === choiceIndex;
    const spans = [
      createSpan(isFocused ? ` ${state.settings.glyphs.right} ` : '   ', 'accent'),
      createSpan(name, 'plain', isFocused ? 'label' : undefined),
    ];
    return { spans, background: isFocused ? 'focus' : undefined };
  });
  const scrollTop = Math.max(0, promptLines.length + 2 + choiceIndex - getBodyHeight(state));
  return [...promptLines, { spans: [] }, ...choices].slice(scrollTop);
}

/** Renders a pane that shows no nodes: its document is ambiguous, invalid, loading or empty. */
export function renderUnloadedPane(state: ViewerState, pane: Pane): Line[] {
  const { failure, resultStatus, request } = pane.document;
  const { columns } = state.size;
  const { ellipsis } = state.settings.glyphs;
  if (getDialectChoices(pane.document).length > 0) return renderDialectPicker(state, pane);
  if (failure) return renderFailure(failure, columns);
  if (!resultStatus) return renderWrappedText(`Reading${ellipsis}`, 'muted', columns);
  const text = {
    running: `${request?.type === 'sort' ? 'Sorting' : 'Running'}${ellipsis}`,
    stopped: 'Stopped before the first result.',
    idle: request?.type === 'diff' ? 'No differences.' : 'No results.',
  }[resultStatus.phase];
  return renderWrappedText(text, 'muted', columns);
}
