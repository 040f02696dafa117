import type { ByteSource } from '../../engine/byte-source.ts';
import type { Path } from '../../engine/cursor/path.ts';
import type { PositionMap } from '../../engine/index/positions.ts';
import type { MatchOptions } from '../../query/find/node-matcher.ts';
import type { Target } from '../../query/resolve-target.ts';

import type { Size } from '../terminal/terminal.ts';
import type { TerminalEvent } from '../terminal/terminal-events.ts';
import type { Line } from '../text/styled-line.ts';
import { type Glyphs, type ThemeName, UNICODE_GLYPHS } from '../text/theme.ts';
import { FoldState } from './fold-state.ts';
import { type NodeLocation, ROOT_LOCATION } from './node-location.ts';
import type { NumberList } from './number-list.ts';
import { RowWalker } from './row-walker.ts';
import type { DialectSettings, ViewerDocument } from './viewer-document.ts';

export interface Column {
  id: string;
  /** The path of a cell, relative to its record. */
  path: Path;
  title: string;
  width: number;
  isPinned?: boolean;
  isHidden?: boolean;
}

/**
 * A container displayed with one row per child. The pane's focus is a cell, or its record if the
 * record lacks that column.
 */
export interface Table {
  container: NodeLocation;
  columns: Map<string, Column>;
  /** The width of the first column, which holds each record's index or key. */
  labelWidth: number;
  /** This and `firstVisibleColumn` are indexes into `getDisplayedColumns`. */
  columnIndex: number;
  scrollTop: number;
  firstVisibleColumn: number;
  /** Defined while the focused record is shown vertically: the index of the first visible field. */
  fieldScrollTop?: number | undefined;
  /** The value of the `count` column that a full bar represents. Undefined if there are no bars. */
  maxBarCount?: number | undefined;
}

/** A view of a document as a tree, or of one container as a table. */
export interface Pane {
  kind: 'pane';
  document: ViewerDocument;
  folds: FoldState;
  focus: NodeLocation;
  scrollTop: NodeLocation;
  /** The horizontal scroll offset of the focused value, in UTF-16 code units. */
  scrollOffset: number;
  hiddenIndentLevels: number;
  /** Whether the focus moves to the last row whenever more input is read. */
  isFollowing: boolean;
  /**
   * Whether the root was a sequence of values at the last update. Undefined until a value is read.
   */
  isSequence?: boolean | undefined;
  table?: Table | undefined;
  /** The match list or result that was last created from this pane. */
  lastResult?: MatchList | Pane | undefined;
  /** In a result: the pane from which it is computed. */
  inputPane?: Pane | undefined;
  /** In a result that opens as a table: the initial settings of that table. */
  initialTable?: Partial<Table> | undefined;
  /** The focused choice, while the document's dialect is ambiguous. */
  choiceIndex?: number | undefined;
}

export type TablePane = Pane & { table: Table };

interface ListView {
  title: string;
  index: number;
  scrollTop: number;
}

export interface MatchList extends ListView {
  kind: 'matches';
  pane: Pane;
  /** The `getNodeOffset` of each match in the current version of the document. */
  offsets: NumberList;
  /** The pattern, whose search continues in the background. Undefined for a selector. */
  query: SearchQuery | undefined;
  /** The offset at which that search continues. */
  nextOffset: number;
  /** Whether all input so far has been searched. */
  isComplete: boolean;
}

export interface DirectoryList extends ListView {
  kind: 'directory';
  path: string;
  items: Array<{ name: string; isDirectory: boolean; format?: string | undefined }>;
}

/** The byte offset of a paragraph, and the index of one of its wrapped lines. */
export interface TextPosition {
  offset: number;
  row: number;
}

/** A view of text of any size: a file's source, or a long string. */
export interface Pager {
  kind: 'pager';
  title: string;
  text: ByteSource;
  size: number;
  scrollTop: TextPosition;
  /** The pane from which the pager was opened. */
  pane: Pane;
  /** Whether `text` is the source of the pane's document. */
  isSource: boolean;
  /** Defined if `text` is the source of a malformed file, which has no index. */
  malformedSource?: { positions: PositionMap; lineCount: number } | undefined;
  /** The byte offset of the last match, or of the node that was focused when the pager opened. */
  markedOffset?: number | undefined;
}

/** A view of static lines, such as the help screen. */
export interface Page {
  kind: 'page';
  title: string;
  renderLines(width: number): Line[];
  scrollTop: number;
}

export type View = Pane | MatchList | DirectoryList | Pager | Page;

export type PromptKind =
  'search' | 'searchBackward' | 'command' | 'path' | 'filter' | 'edit' | 'rename';

export interface Prompt {
  kind: PromptKind;
  /** The text before the caret. `after` is the text after it. */
  before: string;
  after: string;
  /** The candidates for Tab. Each `text` replaces all of `before`. */
  completions: Array<{ text: string; label: string }>;
  /** The index of the last applied completion, or -1. */
  completionIndex: number;
  /** In an edit or rename prompt, the node being edited. The focus can move while the prompt is open. */
  location?: NodeLocation | undefined;
  /** The number of history entries that Up has moved back. */
  historyDepth: number;
  /** In a filter prompt: the pane to filter. */
  pane?: Pane | undefined;
  /** The result of the current text, if it is a program. */
  preview?: Pane | undefined;
  /** The last preview that had an outcome other than an error. It is shown in place of the view. */
  displayedPreview?: Pane | undefined;
}

export interface SearchQuery {
  text: string;
  options: MatchOptions;
}

export interface Settings {
  lineMode: boolean;
  number: boolean;
  relativenumber: boolean;
  wrap: boolean;
  glyphs: Glyphs;
  theme: ThemeName;
}

export interface ViewerState {
  /** Each tab is a stack of views. The last view is displayed. */
  tabs: View[][];
  activeTabIndex: number;
  size: Size;
  settings: Settings;
  /** The digits typed before a command. */
  pendingCount: string;
  /** The first key of an incomplete two-key command. */
  pendingKey: string;
  prompt?: Prompt | undefined;
  unconfirmedEffect?: Effect | undefined;
  history: Partial<Record<PromptKind, string[]>>;
  search?: { query: SearchQuery; isBackward: boolean; isHighlighted: boolean } | undefined;
  /** The number of lines that a wrapped message takes from the view. */
  messageLineCount: number;
  notice?: { text: string; isError: boolean } | undefined;
  /** The cancellable background task in progress. */
  task?: { label: string; progress?: number | undefined } | undefined;
}

export function createState(size: Size, settings: Partial<Settings> = {}): ViewerState {
  const defaults = { lineMode: false, number: true, relativenumber: false, wrap: false };
  return {
    tabs: [],
    activeTabIndex: 0,
    size,
    settings: { ...defaults, glyphs: UNICODE_GLYPHS, theme: 'basic', ...settings },
    pendingCount: '',
    pendingKey: '',
    history: {},
    messageLineCount: 0,
  };
}

export function createPane(document: ViewerDocument): Pane {
  const position = {
    focus: ROOT_LOCATION,
    scrollTop: ROOT_LOCATION,
    scrollOffset: 0,
    hiddenIndentLevels: 0,
    isFollowing: false,
  };
  return { kind: 'pane', document, folds: new FoldState(), ...position };
}

export function getItemCount(list: MatchList | DirectoryList): number {
  return list.kind === 'matches' ? list.offsets.length : list.items.length;
}

export function getCurrentView({ tabs, activeTabIndex }: ViewerState): View {
  return tabs[activeTabIndex].at(-1) as View;
}

/**
 * Returns the number of lines available to a view, excluding the tab bar, status bar and footer.
 */
export function getBodyHeight({ size, tabs, messageLineCount }: ViewerState): number {
  return Math.max(1, size.rows - 2 - messageLineCount - (tabs.length > 1 ? 1 : 0));
}

/** Creates a walker at `location`. Walkers share the document's cursor, so use one at a time. */
export function createWalker(
  state: ViewerState,
  pane: Pane,
  location: NodeLocation = pane.focus,
): RowWalker {
  return new RowWalker(pane.document.cursor, pane.folds, state.settings.lineMode).seek(location);
}

/** An input to `updateState`, which is the only function that changes the state. */
export type Action =
  | TerminalEvent
  | { type: 'resize'; size: Size }
  | { type: 'showNotice'; text: string; isError?: boolean }
  | { type: 'setTask'; task: ViewerState['task'] }
  | { type: 'setFocus'; pane: Pane; location: NodeLocation }
  /** Closes the views above `pane`, and focuses `location` in it. */
  | { type: 'returnToPane'; pane: Pane; location: NodeLocation }
  | { type: 'markOffset'; pager: Pager; offset: number }
  /** Adds `view` on top of a pane, in place of the current view, or in a new tab. */
  | { type: 'showView'; view: View; placement: Pane | 'replace' | 'tab' | 'background' }
  /** More of `document` was read, or a new version replaced it (`isReplaced`). */
  | { type: 'documentRead'; document: ViewerDocument; isReplaced: boolean }
  /** Shows `promptText`, and runs `effect` if the next key is `y`. */
  | { type: 'confirm'; promptText: string; effect: Effect }
  | { type: 'clearSearch' };

export type CopyFormat =
  'pretty' | 'compact' | 'string' | 'key' | 'path' | 'brackets' | 'query' | 'command';

export type NodeEdit =
  { type: 'set'; text: string } | { type: 'rename'; key: string } | { type: 'delete' };

/** A side effect that `updateState` requests. Its results are dispatched as actions. */
export type Effect =
  | { type: 'quit' | 'suspend' | 'redraw' | 'cancel' }
  | { type: 'copy' | 'print'; pane: Pane; copyFormat: CopyFormat }
  | { type: 'search'; pane: Pane; query: SearchQuery; isBackward: boolean; count: number }
  | { type: 'searchText'; pane: Pane; pager: Pager; query: SearchQuery; isBackward: boolean }
  | { type: 'goTo'; pane: Pane; target: Target }
  | { type: 'filter'; pane: Pane; text: string }
  | { type: 'edit'; pane: Pane; location: NodeLocation; edit: NodeEdit; isApproved: boolean }
  | { type: 'undo' | 'redo'; pane: Pane }
  | { type: 'export'; pane: Pane; file: string; format: string | undefined; isApproved: boolean }
  | { type: 'selectDialect'; pane: Pane; settings: DialectSettings }
  | { type: 'stopResult'; document: ViewerDocument }
  | { type: 'goToSource' | 'openString' | 'openEditor' | 'reload'; pane: Pane }
  /** If `path` is a directory, `initialEntry` is the name of the entry to focus. */
  | { type: 'open'; path: string; initialEntry?: string | undefined };
