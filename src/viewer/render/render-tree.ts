import { formatPath, type Path } from '../../engine/cursor/path.ts';
import { compareLocations } from '../model/node-location.ts';
import { createWalker, getBodyHeight, type Pane, type ViewerState } from '../model/viewer-state.ts';
import {
  createPadding,
  createSpan,
  fitSpans,
  highlightMatches,
  type Line,
  type Span,
} from '../text/styled-line.ts';
import { getLineNumberWidth, getRowWidth, renderRow } from './render-row.ts';

/** Renders the gutter mark that shows how the node at `path` differs from the previous version. */
export function renderChangeMark({ document }: Pane, path: Path, isOpen: boolean): Span {
  if (path.length === 1 && Number(path[0]) >= document.firstAppendedIndex)
    return createSpan('+', 'added');
  const change = document.changes.size > 0 ? document.changes.get(formatPath(path)) : undefined;
  if (change === undefined || (change === 'descendantChanged' && isOpen)) return createPadding(1);
  if (change === 'memberRemoved') return createSpan('-', 'error');
  return change === 'added' ? createSpan('+', 'added') : createSpan('~', 'changed');
}

interface RenderedRow {
  /** The source line on which the row's node starts. */
  line: number | undefined;
  changeMark: Span;
  lines: Span[][];
  isFocused: boolean;
}

function renderVisibleRows(state: ViewerState, pane: Pane): RenderedRow[] {
  const { positions } = pane.document.loadedSource.reader;
  const hasLineNumbers = getLineNumberWidth(state, pane) > 0;
  const walker = createWalker(state, pane, pane.scrollTop);
  const renderedRows: RenderedRow[] = [];
  let remainingLineCount = getBodyHeight(state);
  do {
    const isFocused = compareLocations(walker.location, pane.focus) === 0;
    const lines = renderRow({ state, pane, walker, isFocused });
    const hasLineNumber = hasLineNumbers && !walker.isClosingRow && walker.cursor.depth > 0;
    const line = hasLineNumber
      ? positions.getPosition(walker.cursor.nodeStartOffset).line
      : undefined;
    renderedRows.push({
      line,
      changeMark: renderChangeMark(pane, walker.path, walker.isOpen),
      lines,
      isFocused,
    });
    remainingLineCount -= lines.length;
  } while (remainingLineCount > 0 && walker.gotoNextRow());
  return renderedRows;
}

export function renderTree(state: ViewerState, pane: Pane, pattern: RegExp | undefined): Line[] {
  const { relativenumber, glyphs } = state.settings;
  const digitCount = getLineNumberWidth(state, pane);
  const width = getRowWidth(state, pane);
  const renderedRows = renderVisibleRows(state, pane);
  const focusIndex = renderedRows.findIndex((row) => row.isFocused);
  let previousLine: number | undefined;
  return renderedRows.flatMap(({ line, changeMark, lines, isFocused }, index) => {
    const absoluteNumber = isFocused || line !== previousLine ? line : undefined;
    previousLine = line ?? previousLine;
    const number = relativenumber && !isFocused ? Math.abs(index - focusIndex) : absoluteNumber;
    const gutter = [
      createSpan(String(number ?? '').padStart(digitCount), isFocused ? 'accent' : 'gutter'),
      changeMark,
    ];
    return lines.map(
      (spans, lineIndex): Line => ({
        spans: [
          ...(lineIndex === 0 ? gutter : [createPadding(digitCount + 1)]),
          ...highlightMatches(fitSpans(spans, width, glyphs.ellipsis), pattern),
        ],
        background: isFocused ? 'focus' : undefined,
      }),
    );
  });
}
