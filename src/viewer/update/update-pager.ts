import { createMemorySource } from '../../engine/byte-source.ts';
import { TextPositionMap } from '../../engine/index/positions.ts';
import {
  getBodyHeight,
  type Page,
  type Pager,
  type Pane,
  type TextPosition,
  type ViewerState,
} from '../model/viewer-state.ts';
import { getTextPosition, wrapParagraph } from '../render/render-pager.ts';
import { findParagraphStart, readParagraph } from '../text/paragraphs.ts';
import { searchCommands } from './search-commands.ts';
import { clamp, type ViewController } from './view-controller.ts';

const MAX_SCROLL_LINE_COUNT = 2000;

/** Returns the position `delta` screen lines after `start`, clamped to the text. */
function advancePosition(
  state: ViewerState,
  pager: Pager,
  start: TextPosition,
  delta: number,
): TextPosition {
  let { offset } = start;
  let row = start.row + delta;
  while (row < 0 && offset > 0) {
    offset = findParagraphStart(pager.text, offset - 1);
    row += wrapParagraph(state, pager, offset).length;
  }
  for (;;) {
    const height = wrapParagraph(state, pager, offset).length;
    const end = readParagraph(pager.text, offset)?.end;
    if (row < height || end === undefined || !readParagraph(pager.text, end)) {
      return { offset, row: clamp(row, 0, height - 1) };
    }
    row -= height;
    offset = end;
  }
}

/** Highlights the line at `offset`, and scrolls it to one third of the view's height. */
export function markOffset(state: ViewerState, pager: Pager, offset: number): void {
  pager.markedOffset = offset;
  const linesAbove = Math.floor(getBodyHeight(state) / 3);
  pager.scrollTop = advancePosition(
    state,
    pager,
    getTextPosition(state, pager, offset),
    -linesAbove,
  );
}

/** Creates a pager on the document's source text, positioned at the focused node. */
export function createSourcePager(state: ViewerState, pane: Pane): Pager {
  const { cursor, loadedSource, name: title } = pane.document;
  const { bytes, reader } = loadedSource;
  const size = Math.max(loadedSource.input.size, reader.scannedByteCount);
  const scrollTop = { offset: 0, row: 0 };
  const pager: Pager = { kind: 'pager', title, text: bytes, size, scrollTop, pane, isSource: true };
  cursor.seek(pane.focus.indexPath);
  const { line, col } = reader.positions.getPosition(cursor.nodeStartOffset);
  markOffset(state, pager, reader.sourcePositions.getOffset(line, col) ?? 0);
  return pager;
}

/** Creates a pager on the text of a file that does not parse, positioned at the error. */
export function createMalformedPager(state: ViewerState, pane: Pane): Pager | undefined {
  const { malformedText, failure, name: title } = pane.document;
  if (!malformedText?.length || !failure) return undefined;
  const text = createMemorySource(malformedText);
  const positions = new TextPositionMap(text);
  const size = malformedText.length;
  const malformedSource = { positions, lineCount: positions.getPosition(size).line };
  const scrollTop = { offset: 0, row: 0 };
  const pager: Pager = {
    kind: 'pager',
    title,
    text,
    size,
    scrollTop,
    pane,
    isSource: true,
    malformedSource,
  };
  const { line = 1, col = 1 } = failure.facts;
  markOffset(
    state,
    pager,
    Math.min(size - 1, positions.getOffset(Number(line), Number(col)) ?? size),
  );
  return pager;
}

function scrollPager(state: ViewerState, pager: Pager, delta: number): void {
  pager.scrollTop = advancePosition(
    state,
    pager,
    pager.scrollTop,
    clamp(delta, -MAX_SCROLL_LINE_COUNT, MAX_SCROLL_LINE_COUNT),
  );
}

export const pagerController: ViewController<Pager> = {
  moveFocus: scrollPager,
  scrollBy: scrollPager,
  goToEdge(state, view, isEnd) {
    const offset = isEnd ? findParagraphStart(view.text, Math.max(0, view.size - 1)) : 0;
    view.scrollTop = { offset, row: isEnd ? wrapParagraph(state, view, offset).length - 1 : 0 };
  },
  adjustViewport(state, view) {
    const linesBelow = getBodyHeight(state) - 1;
    view.scrollTop = advancePosition(
      state,
      view,
      advancePosition(state, view, view.scrollTop, linesBelow),
      -linesBelow,
    );
  },
  commands: {
    ...searchCommands,
    toggleSource: ({ state, view }) =>
      void (view.isSource && !view.malformedSource && state.tabs[state.activeTabIndex].pop()),
    openFocused: ({ state, view }) =>
      void (view.malformedSource ?? state.tabs[state.activeTabIndex].pop()),
  },
};

function scrollPage(_: ViewerState, view: Page, delta: number): void {
  view.scrollTop += delta;
}

export const pageController: ViewController<Page> = {
  moveFocus: scrollPage,
  scrollBy: scrollPage,
  goToEdge(_, view, isEnd) {
    view.scrollTop = isEnd ? Number.POSITIVE_INFINITY : 0;
  },
  adjustViewport(state, view) {
    view.scrollTop = clamp(
      view.scrollTop,
      0,
      view.renderLines(state.size.columns).length - getBodyHeight(state),
    );
  },
  commands: {},
};
