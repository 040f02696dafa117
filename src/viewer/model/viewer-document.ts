import type { Failure } from 'bifocal/kit';
import { readRange } from '../../engine/byte-source.ts';
import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { Path } from '../../engine/cursor/path.ts';
import { InvalidLine } from '../../engine/index/sparse-index.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import type { Source } from '../../source/source.ts';
import type { ResultRequest, ResultStatus } from './result-request.ts';

const MAX_INVALID_LINE_BYTES = 64 * 1024;
/** A file up to this size is held in memory, so it can be shown and diffed once overwritten. */
export const MAX_SNAPSHOT_BYTES = 16 * 1024 * 1024;

/**
 * `memberRemoved`: a member of the node was deleted. `descendantChanged`: a node below it changed.
 */
export type ChangeType = 'added' | 'changed' | 'memberRemoved' | 'descendantChanged';

export type DialectSettings = Pick<SourceOptions, 'header' | 'headerRow' | 'separator' | 'quoting'>;

export type DocumentOrigin =
  | { kind: 'file'; file: string }
  | { kind: 'pipe' }
  | { kind: 'string'; document: ViewerDocument; path: Path }
  | { kind: 'result'; document: ViewerDocument; request: ResultRequest };

/**
 * The data that a pane displays. A `DocumentLoader` mutates it; the viewer state only references
 * it.
 */
export class ViewerDocument {
  /** The latest valid version. It may be partially indexed. */
  source: Source | undefined;
  /** The error that stopped the loading of this version or a newer one. */
  failure: Failure | undefined;
  /** `waiting`: all received input is indexed, and more may arrive. */
  loadState: 'reading' | 'waiting' | 'done' = 'reading';
  /**
   * The fraction of the newest version that is indexed, from 0 to 1. Undefined if the size is
   * unknown.
   */
  progress: number | undefined;
  /** The index of the first record appended to the file since it was opened. */
  firstAppendedIndex = Number.POSITIVE_INFINITY;
  /** The differences from the previous version, keyed by formatted path. */
  changes = new Map<string, ChangeType>();
  /** The options with which the document is read, including a dialect that the user selected. */
  readOptions: SourceOptions = {};
  selectedDialect: DialectSettings | undefined;
  /** The content of a file that has no valid version, because of the syntax error in `failure`. */
  malformedText: Buffer | undefined;
  /** Defined if the document is a result. */
  readonly resultStatus: ResultStatus | undefined;
  private cachedCursor: Cursor | undefined;
  private cachedLineCount: number | undefined;

  constructor(
    readonly name: string,
    readonly origin: DocumentOrigin,
  ) {
    if (origin.kind === 'result') this.resultStatus = { phase: 'running', warnings: [] };
  }

  /** What the document computes, if it is a result. */
  get request(): ResultRequest | undefined {
    return this.origin.kind === 'result' ? this.origin.request : undefined;
  }

  /** Whether the document is a result whose task has unprocessed input. */
  get isComputing(): boolean {
    return this.resultStatus?.phase === 'running';
  }

  /** `source`, for callers that require it. Throws if no version is loaded. */
  get loadedSource(): Source {
    if (!this.source) throw new Error(`Document ${this.name} has no loaded source.`);
    return this.source;
  }

  /** A cursor shared by all synchronous code, since short seeks are cheap. Seek before using it. */
  get cursor(): Cursor {
    this.cachedCursor ??= this.loadedSource.createCursor();
    return this.cachedCursor;
  }

  /** The number of source lines scanned so far. */
  get lineCount(): number {
    const { sourcePositions, scannedByteCount } = this.loadedSource.reader;
    this.cachedLineCount ??= sourcePositions.getPosition(Math.max(0, scannedByteCount - 1)).line;
    return this.cachedLineCount;
  }

  get isSpreadsheet(): boolean {
    return /^[ct]sv$/.test(this.source?.format.name ?? '');
  }

  /** Whether `source` reads from a file whose content no longer matches the index. */
  get isOverwritten(): boolean {
    if (!this.source || this.source.isInMemory) return false;
    return this.source.input.hasChanged?.(this.source.reader.tree.isLineDelimited) ?? false;
  }

  /**
   * Adjusts the record index in `path`: the command line skips invalid lines, but the viewer counts
   * them.
   */
  toCommandLinePath(path: Path): Path {
    const { loadedSource, cursor } = this;
    const { invalidLines } = loadedSource.reader.tree.index;
    if (loadedSource.settings.invalid !== 'keep' || invalidLines.length === 0) return path;
    if (path.length === 0 || !cursor.seek([Number(path[0])])) return path;
    const invalidCount = invalidLines.findLastAtMost(InvalidLine.START, cursor.nodeStartOffset) + 1;
    return path.with(0, Number(path[0]) - invalidCount);
  }

  /** Clears the values derived from `source`. Call it after the source grows or is replaced. */
  invalidateCaches(): void {
    this.cachedCursor = undefined;
    this.cachedLineCount = undefined;
  }

  /**
   * If the node at `cursor` is the placeholder of an invalid JSON Lines record, returns its text.
   */
  getInvalidLineText(cursor: Cursor): string | undefined {
    const { invalidLines } = cursor.tree.index;
    if (cursor.depth !== 1 || invalidLines.length === 0) return undefined;
    const { start } = cursor;
    const row = invalidLines.findLastAtMost(InvalidLine.START, start);
    return row >= 0 && invalidLines.get(row, InvalidLine.START) === start
      ? this.readInvalidLine(row)
      : undefined;
  }

  /** Returns the text of the line at `row` of the index's `invalidLines` table. */
  readInvalidLine(row: number): string {
    const { invalidLines } = this.loadedSource.reader.tree.index;
    const start = invalidLines.get(row, InvalidLine.START);
    const end = Math.min(invalidLines.get(row, InvalidLine.END), start + MAX_INVALID_LINE_BYTES);
    return readRange(this.loadedSource.bytes, start, end).toString();
  }
}
