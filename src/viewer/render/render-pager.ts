import { readRange } from '../../engine/byte-source.ts';
import {
  getBodyHeight,
  type Pager,
  type TextPosition,
  type ViewerState,
} from '../model/viewer-state.ts';
import { escapeControls, wrapText } from '../text/display-width.ts';
import { findParagraphStart, readParagraph } from '../text/paragraphs.ts';
import { createSpan, highlightMatches, type Line } from '../text/styled-line.ts';

function getGutterWidth({ isSource, pane, malformedSource }: Pager): number {
  return isSource
    ? Math.max(3, String((malformedSource ?? pane.document).lineCount).length) + 1
    : 1;
}

function formatForDisplay(content: string): string {
  return escapeControls(content.replaceAll('\t', '    '));
}

/** Returns the screen lines of the paragraph at offset `start`. */
export function wrapParagraph(state: ViewerState, pager: Pager, start: number): string[] {
  const width = Math.max(2, state.size.columns - getGutterWidth(pager));
  return wrapText(formatForDisplay(readParagraph(pager.text, start)?.content ?? ''), width);
}

export function getTextPosition(
  state: ViewerState,
  pager: Pager,
  targetOffset: number,
): TextPosition {
  const offset = findParagraphStart(pager.text, targetOffset);
  const lines = wrapParagraph(state, pager, offset);
  let precedingLength = formatForDisplay(
    readRange(pager.text, offset, targetOffset).toString(),
  ).length;
  let row = 0;
  while (row + 1 < lines.length && precedingLength >= lines[row].length)
    precedingLength -= lines[row++].length;
  return { offset, row };
}

export function renderPager(state: ViewerState, pager: Pager, pattern: RegExp | undefined): Line[] {
  const { text, scrollTop, pane, isSource } = pager;
  const positions =
    pager.malformedSource?.positions ??
    (isSource ? pane.document.loadedSource.reader.sourcePositions : undefined);
  const gutterWidth = getGutterWidth(pager);
  const lines: Line[] = [];
  let paragraph = readParagraph(text, scrollTop.offset);
  while (paragraph && lines.length < scrollTop.row + getBodyHeight(state)) {
    const { start, end } = paragraph;
    const position = positions?.getPosition(start);
    const { markedOffset = -1 } = pager;
    const markedRow =
      markedOffset >= start && markedOffset < end
        ? getTextPosition(state, pager, markedOffset).row
        : -1;
    for (const [row, content] of wrapParagraph(state, pager, start).entries()) {
      const isFocused = row === markedRow;
      const hasLineNumber = position && (isFocused || (position.col === 1 && row === 0));
      const gutterText = (hasLineNumber ? `${position.line} ` : '').padStart(gutterWidth);
      const spans = [
        isFocused ? createSpan(gutterText, 'accent', 'label') : createSpan(gutterText, 'gutter'),
        ...highlightMatches([createSpan(content)], pattern),
      ];
      lines.push({ spans, background: isFocused ? 'focus' : undefined });
    }
    paragraph = readParagraph(text, end);
  }
  return lines.slice(scrollTop.row);
}
