import { type ByteSource, readRange } from '../../../engine/byte-source.ts';
import { createDeletion, createInsertion, type Splice } from '../../format.ts';

/** The length of the prefix from which a file's formatting style is detected. */
const SAMPLE_LENGTH = 64 * 1024;
const SEARCH_CHUNK_LENGTH = 256;
/** The indentation of a line longer than this is ignored. */
const MAX_INDENTED_LINE_LENGTH = 16 * 1024;
/** More than the lines of a change and its diff context, which are queried in turn. */
const MAX_SCANNED_RANGE_COUNT = 8;

/** Line and whitespace queries on a text. Offsets are in the units that `slice` uses. */
export class TextLayout {
  readonly sample: string;
  readonly lineBreak: string;
  /** One level of indentation, or undefined if no line in `sample` is indented. */
  readonly indentUnit: string | undefined;

  /** Long ranges without a line break, so that many queries on one line scan it only once. */
  private readonly scannedRanges: Array<{ start: number; end: number }> = [];

  /** `readText` is like `slice`, but returns text that can be copied to a splice. */
  constructor(
    readonly slice: (start: number, end: number) => string,
    readonly readText = slice,
  ) {
    this.sample = slice(0, SAMPLE_LENGTH);
    this.lineBreak = /\r\n?|\n/.exec(this.sample)?.[0] ?? '\n';
    this.indentUnit = /^(?:\t| +)(?=[^\s*#/])/m.exec(this.sample)?.[0];
  }

  static createFromString(source: string): TextLayout {
    return new TextLayout((start, end) => source.slice(start, end));
  }

  /** Decodes `text` as Latin-1, in `slice`, so that offsets are in bytes. */
  static createFromBytes(text: ByteSource): TextLayout {
    let cacheStart = 0;
    let cachedText = '';
    const slice = (start: number, end: number): string => {
      if (start < cacheStart || end > cacheStart + cachedText.length) {
        cacheStart = Math.max(0, start - MAX_INDENTED_LINE_LENGTH);
        cachedText = readRange(text, cacheStart, end + MAX_INDENTED_LINE_LENGTH).toString('latin1');
      }
      return cachedText.slice(start - cacheStart, end - cacheStart);
    };
    return new TextLayout(slice, (start, end) =>
      Buffer.from(slice(start, end), 'latin1').toString(),
    );
  }

  /** Searches backward from `offset`, and stops at `minOffset`. */
  findLineStart(offset: number, minOffset = 0): number {
    let start = offset;
    while (start > minOffset) {
      start = this.findScannedRange(start)?.start ?? start;
      const chunk = this.slice(Math.max(0, start - SEARCH_CHUNK_LENGTH), start);
      const lineBreakIndex = Math.max(chunk.lastIndexOf('\n'), chunk.lastIndexOf('\r'));
      start -= chunk.length - lineBreakIndex - 1;
      if (lineBreakIndex >= 0 || !chunk) break;
    }
    this.recordScannedRange(start, offset);
    return Math.max(start, minOffset);
  }

  /** Returns the offset of the line break, or of the end of the text. */
  findLineEnd(offset: number): number {
    const end = this.findCharacter(/[\r\n]/, this.findScannedRange(offset)?.end ?? offset);
    this.recordScannedRange(offset, end);
    return end;
  }

  private findScannedRange(offset: number): { start: number; end: number } | undefined {
    return this.scannedRanges.find(({ start, end }) => start <= offset && offset <= end);
  }

  private recordScannedRange(start: number, end: number): void {
    if (end - start <= SEARCH_CHUNK_LENGTH) return;
    const { scannedRanges } = this;
    const range = scannedRanges.find((other) => other.start <= end && start <= other.end);
    if (range) [range.start, range.end] = [Math.min(range.start, start), Math.max(range.end, end)];
    else if (scannedRanges.push({ start, end }) > MAX_SCANNED_RANGE_COUNT) scannedRanges.shift();
  }

  findNextLineStart(offset: number): number {
    const end = this.findLineEnd(offset);
    return end + (/^(?:\r\n?|\n)/.exec(this.slice(end, end + 2))?.[0].length ?? 0);
  }

  /** Returns the first offset from `offset` that matches `characterClass`, or the text's length. */
  findCharacter(characterClass: RegExp, offset: number): number {
    for (let start = offset; ; start += SEARCH_CHUNK_LENGTH) {
      const chunk = this.slice(start, start + SEARCH_CHUNK_LENGTH);
      const matchIndex = chunk.search(characterClass);
      if (matchIndex >= 0) return start + matchIndex;
      if (chunk.length < SEARCH_CHUNK_LENGTH) return start + chunk.length;
    }
  }

  skipSpacesBackward(offset: number): number {
    let start = offset;
    while (start > 0 && /[ \t]/.test(this.slice(start - 1, start))) start--;
    return start;
  }

  skipSpacesForward(offset: number): number {
    return this.findCharacter(/[^ \t]/, offset);
  }

  /** Returns true if only spaces and tabs precede `offset` on its line. */
  isAtLineStart(offset: number): boolean {
    const start = this.skipSpacesBackward(offset);
    return start === 0 || /[\r\n]/.test(this.slice(start - 1, start));
  }

  /** Returns a line break followed by the indentation of the line that contains `offset`. */
  getIndentedNewline(offset: number): string {
    const minOffset = Math.max(0, offset - MAX_INDENTED_LINE_LENGTH);
    const start = this.findLineStart(offset, minOffset);
    if (start === minOffset && minOffset > 0) return this.lineBreak;
    return this.lineBreak + this.slice(start, Math.min(offset, this.skipSpacesForward(start)));
  }

  /** Returns the text of a range, with the indentation of its first line replaced in later lines. */
  readReindented(start: number, end: number, newline: string | undefined): string {
    const text = this.readText(start, end);
    if (newline === undefined || !/[\r\n]/.test(text)) return text;
    const indentWidth = this.getIndentation(start).length;
    // A line after a backslash continues a string, so its indentation is content.
    return text.replace(
      new RegExp(`(?<![\\\\\\r])\\r?\\n[ \\t]{0,${indentWidth}}(?![\\r\\n])`, 'g'),
      newline,
    );
  }

  getColumn(offset: number): number {
    return offset - this.findLineStart(offset);
  }

  /** Inserts `lines` after the line that contains `offset`. */
  insertLinesAfter(offset: number, lines: readonly string[]): Splice {
    return createInsertion(
      this.findLineEnd(offset),
      lines.map((line) => this.lineBreak + line).join(''),
    );
  }

  /** Inserts `lines` before the line that contains `offset`. */
  insertLinesBefore(offset: number, lines: readonly string[]): Splice {
    return createInsertion(
      this.findLineStart(offset),
      lines.map((line) => line + this.lineBreak).join(''),
    );
  }

  /** Inserts `lines` at `end`, whether or not a line break precedes it. */
  appendLines(end: number, lines: readonly string[]): Splice {
    return this.getColumn(end) === 0
      ? this.insertLinesBefore(end, lines)
      : this.insertLinesAfter(end, lines);
  }

  /** Returns the leading whitespace of the line that contains `offset`. */
  getIndentation(offset: number): string {
    return this.getIndentedNewline(offset).slice(this.lineBreak.length);
  }

  /** Deletes every line that overlaps the range from `start` to `end`. */
  deleteLines(start: number, end: number): Splice {
    return createDeletion(this.findLineStart(start), this.findNextLineStart(end));
  }

  /**
   * Like `deleteLines`, and also deletes the preceding blank lines, or the following ones at the
   * start of the text.
   */
  deleteParagraph(start: number, end: number): Splice {
    const lineRange = this.deleteLines(start, end);
    let previousTextEnd = lineRange.start;
    while (previousTextEnd > 0 && /\s/.test(this.slice(previousTextEnd - 1, previousTextEnd)))
      previousTextEnd--;
    if (previousTextEnd > 0)
      return createDeletion(this.findNextLineStart(previousTextEnd), lineRange.end);
    return createDeletion(
      lineRange.start,
      Math.max(lineRange.end, this.findLineStart(this.findCharacter(/\S/, lineRange.end))),
    );
  }
}
