import { findPartitionPoint } from '../../../engine/binary-search.ts';
import type { Position } from '../../../engine/index/positions.ts';

/** Returns how many of the first `length` ascending `values` are less than or equal to `value`. */
export function countUpTo(
  values: ArrayLike<number>,
  value: number,
  length = values.length,
): number {
  return findPartitionPoint(0, length, (index) => values[index] <= value);
}

/** Converts between string offsets and line and column numbers. Scans `source` lazily. */
export class StringLineIndex {
  private readonly lineStarts = [0];
  /** The end offset of each surrogate pair, which is two code units but one column. */
  private readonly surrogatePairEnds: number[] = [];
  private readonly tokenPattern = /\r\n?|\n|[\ud800-\udbff][\udc00-\udfff]/g;
  private scannedOffset = 0;

  constructor(private readonly source: string) {}

  getPosition(offset: number): Position {
    while (this.scannedOffset <= offset) this.scanNextToken();
    const line = countUpTo(this.lineStarts, offset);
    const start = this.lineStarts[line - 1];
    const pairCount =
      countUpTo(this.surrogatePairEnds, offset) - countUpTo(this.surrogatePairEnds, start);
    return { line, col: offset - start - pairCount + 1 };
  }

  /** Clamps `col` to the end of the line. Returns undefined if `line` does not exist. */
  getOffset(line: number, col: number): number | undefined {
    const { source, lineStarts } = this;
    while (lineStarts.length <= line && this.scannedOffset <= source.length) this.scanNextToken();
    let offset = lineStarts[line - 1];
    // A trailing line break terminates the last line; it does not start another.
    if (offset === undefined || (offset === source.length && line > 1)) return undefined;
    const end = line < lineStarts.length ? lineStarts[line] - 1 : source.length;
    for (let column = 1; column < col && offset < end; column++) {
      offset += (source.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
    }
    return offset;
  }

  private scanNextToken(): void {
    if (!this.tokenPattern.test(this.source)) {
      this.scannedOffset = Number.POSITIVE_INFINITY;
      return;
    }
    this.scannedOffset = this.tokenPattern.lastIndex;
    const isSurrogatePair = this.source.charCodeAt(this.scannedOffset - 1) > 0xff;
    (isSurrogatePair ? this.surrogatePairEnds : this.lineStarts).push(this.scannedOffset);
  }
}

/** A line without its line break or its leading and trailing whitespace. */
export interface Line {
  text: string;
  start: number;
  end: number;
  /** The number of leading whitespace characters. */
  indent: number;
}

/** Yields every line of `source`, including blank lines, for line-oriented formats. */
export function* linesOf(source: string): Generator<Line, undefined> {
  const findCharacter = (character: string, searchStart: number): number => {
    const index = source.indexOf(character, searchStart);
    return index < 0 ? source.length : index;
  };
  for (
    let lineStart = 0, lineFeedOffset = -1, carriageReturnOffset = -1;
    lineStart < source.length;
  ) {
    if (lineFeedOffset < lineStart) lineFeedOffset = findCharacter('\n', lineStart);
    if (carriageReturnOffset < lineStart) carriageReturnOffset = findCharacter('\r', lineStart);
    const rawLine = source.slice(lineStart, Math.min(lineFeedOffset, carriageReturnOffset));
    const unindented = rawLine.trimStart();
    const text = unindented.trimEnd();
    const indent = text ? rawLine.length - unindented.length : 0;
    yield { text, start: lineStart + indent, end: lineStart + indent + text.length, indent };
    lineStart =
      (carriageReturnOffset + 1 < lineFeedOffset ? carriageReturnOffset : lineFeedOffset) + 1;
  }
}

/**
 * Returns the offset after all consecutive matches of `pattern` from `start`. `pattern` must be
 * sticky and never match the empty string. A `*` quantifier is equivalent, but overflows the
 * regular expression stack on long input.
 */
export function skipMatches(source: string, pattern: RegExp, start: number): number {
  let offset = start;
  pattern.lastIndex = start;
  while (pattern.test(source)) offset = pattern.lastIndex;
  return offset;
}
