/** Copies the content of scalars from the source to the JSON pool, as JSON strings. */
import {
  BACKSLASH,
  MINUS,
  NINE,
  PLUS,
  QUOTE,
  SPACE,
  TAB,
  ZERO,
} from '../../engine/kernels/ascii.ts';
import { combineSurrogates, type JsonPool } from '../shared/transcript/json-pool.ts';
import {
  APOSTROPHE,
  CHARACTER_CLASSES,
  findCharacter,
  findPlainEnd,
  GREATER_THAN,
  HASH,
  isDocumentMarker,
  LINE_END,
  PERCENT,
  QUOTING,
  skipLineBreak,
  skipSpaces,
  skipWhitespace,
  UNPRINTABLE,
  WHITESPACE,
} from './yaml-characters.ts';
import { ESCAPE_HINT, TAB_HINT } from './yaml-errors.ts';
import { DOCUMENT_BOUNDARY, SAME_LINE, type YamlScanner } from './yaml-scanner.ts';

/** The characters that may follow a backslash, and at the same index, what each denotes. */
const ESCAPE_NAMES = '0abt\tnvfre "/\\N_LP';
const ESCAPE_VALUES = '\0\x07\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029';
const HEX_DIGIT_COUNTS: Readonly<Record<string, number | undefined>> = { x: 2, u: 4, U: 8 };
const SURROGATE_PAIR_ESCAPE = /\\u(d[89ab][\da-f]{2})\\u(d[c-f][\da-f]{2})/iy;

/** Each `decode` method reads the scanner's token, appends one string, and advances the scanner. */
export class ScalarDecoder {
  /** The content indentation of the last block scalar. */
  blockIndent = 0;
  /** The end of the last block scalar's text, including the line breaks that are in its value. */
  blockEnd = 0;
  private readonly codes: Uint16Array;

  constructor(
    private readonly scanner: YamlScanner,
    private readonly pool: JsonPool,
  ) {
    this.codes = scanner.codes;
  }

  /** `lineEnd` is the result of `findPlainEnd` for the first line. */
  decodePlain(lineEnd: number, parentIndent: number, flowClass: number): void {
    const { scanner } = this;
    this.pool.addCodeUnits(this.codes, scanner.offset, lineEnd);
    scanner.advance(lineEnd);
    const { indent } = scanner;
    if (indent !== SAME_LINE && (indent > parentIndent || flowClass !== 0 || parentIndent < 0))
      this.appendPlainLines(parentIndent, flowClass);
  }

  private appendPlainLines(parentIndent: number, flowClass: number): void {
    const { scanner, codes, pool } = this;
    while (scanner.indent !== SAME_LINE && scanner.lineBreakCount > 0) {
      const { offset, lineBreakCount } = scanner;
      const indent = codes[offset] === PERCENT ? Math.max(0, scanner.indent) : scanner.indent;
      if (indent === DOCUMENT_BOUNDARY || (indent <= parentIndent && flowClass === 0)) return;
      const end = findPlainEnd(codes, offset, flowClass);
      if (end === offset) return;
      if (indent <= parentIndent) scanner.reportIndentation(offset, parentIndent);
      pool.reopenString();
      this.appendFoldedBreaks(lineBreakCount);
      pool.appendCodeUnits(codes, offset, end);
      pool.appendQuote();
      scanner.advance(end);
    }
  }

  private appendFoldedBreaks(lineBreakCount: number): void {
    if (lineBreakCount === 1) this.pool.appendCodePoint(SPACE);
    else this.pool.appendLineFeeds(lineBreakCount - 1);
  }

  decodeQuoted(parentIndent: number): void {
    const { scanner, codes } = this;
    const start = scanner.offset;
    const end = findCharacter(codes, start + 1, QUOTING | UNPRINTABLE);
    if (codes[end] === codes[start] && codes[end + 1] !== APOSTROPHE) {
      this.pool.addCodeUnits(codes, start + 1, end);
      scanner.advance(end + 1);
    } else scanner.advance(this.decodeQuotedParts(start, parentIndent));
  }

  /** Decodes a scalar that has escape sequences or several lines. Returns its end offset. */
  private decodeQuotedParts(start: number, parentIndent: number): number {
    const { scanner, codes, pool } = this;
    const quote = codes[start];
    pool.appendQuote();
    for (let offset = start + 1; ; ) {
      const end = findCharacter(codes, offset, QUOTING | UNPRINTABLE);
      const code = codes[end];
      const isLineEnd = CHARACTER_CLASSES[code] === LINE_END;
      let textEnd = end;
      while (isLineEnd && textEnd > offset && CHARACTER_CLASSES[codes[textEnd - 1]] === WHITESPACE)
        textEnd--;
      pool.appendCodeUnits(codes, offset, textEnd);
      if (isLineEnd) offset = this.foldQuotedLines(start, end, parentIndent, false);
      else if (code === BACKSLASH && quote === QUOTE) {
        offset =
          CHARACTER_CLASSES[codes[end + 1]] === LINE_END
            ? this.foldQuotedLines(start, end + 1, parentIndent, true)
            : this.decodeEscape(end + 1);
      } else if (code === quote && (quote === QUOTE || codes[end + 1] !== APOSTROPHE)) {
        pool.appendQuote();
        if (scanner.multilineQuoteStart === start) scanner.multilineQuoteEnd = end + 1;
        return end + 1;
      } else {
        if (code < SPACE) throw scanner.createCharacterError(end);
        pool.appendCodePoint(code);
        offset = end + (code === quote ? 2 : 1);
      }
    }
  }

  /** Folds the line breaks from `lineEnd`, and returns the offset of the next non-blank character. */
  private foldQuotedLines(
    quoteStart: number,
    lineEnd: number,
    parentIndent: number,
    isEscaped: boolean,
  ): number {
    const { scanner, codes } = this;
    let offset = lineEnd;
    let lineBreakCount = 0;
    for (; CHARACTER_CLASSES[codes[offset]] === LINE_END; lineBreakCount++) {
      const lineStart = codes[offset] === 0 ? offset : skipLineBreak(codes, offset);
      if (codes[lineStart] === 0 || isDocumentMarker(codes, lineStart))
        throw scanner.createUnterminatedError('the quoted scalar', quoteStart, lineStart);
      scanner.lineStart = lineStart;
      offset = skipWhitespace(codes, lineStart);
    }
    if (skipSpaces(codes, scanner.lineStart) - scanner.lineStart <= parentIndent)
      scanner.reportIndentation(offset, parentIndent);
    scanner.multilineQuoteStart = quoteStart;
    if (lineBreakCount > 1 || !isEscaped) this.appendFoldedBreaks(lineBreakCount);
    return offset;
  }

  /** Decodes the escape sequence whose backslash precedes `offset`. Returns its end offset. */
  private decodeEscape(offset: number): number {
    const { scanner, pool } = this;
    const { source } = scanner;
    const nameIndex = ESCAPE_NAMES.indexOf(source[offset]);
    if (nameIndex >= 0) {
      pool.appendCodePoint(ESCAPE_VALUES.charCodeAt(nameIndex));
      return offset + 1;
    }
    const digitCount = HEX_DIGIT_COUNTS[source[offset]];
    if (!digitCount) throw scanner.createError('Unknown escape sequence', offset, ESCAPE_HINT);
    const digits = source.slice(offset + 1, offset + 1 + digitCount);
    const codePoint = Number(`0x${digits}`);
    if (digits.trim().length < digitCount || !(codePoint <= 0x10ffff)) {
      const message = `\\${source[offset]} requires a code point of ${digitCount} hexadecimal digits`;
      throw scanner.createError(message, offset, ESCAPE_HINT);
    }
    SURROGATE_PAIR_ESCAPE.lastIndex = offset - 1;
    const pair = codePoint >= 0xd800 ? SURROGATE_PAIR_ESCAPE.exec(source) : null;
    pool.appendCodePoint(pair ? combineSurrogates(codePoint, Number(`0x${pair[2]}`)) : codePoint);
    return pair ? SURROGATE_PAIR_ESCAPE.lastIndex : offset + 1 + digitCount;
  }

  /** Decodes a literal or folded scalar. The token ends with its last non-blank line. */
  decodeBlock(parentIndent: number): void {
    const { scanner, codes } = this;
    const start = scanner.offset;
    let offset = start + 1;
    let chomping = 0;
    let indent = -1;
    for (; ; offset++) {
      const code = codes[offset];
      if (chomping === 0 && (code === PLUS || code === MINUS)) chomping = code;
      else if (indent < 0 && code > ZERO && code <= NINE)
        indent = Math.max(0, parentIndent) + code - ZERO;
      else break;
    }
    let headerEnd = skipWhitespace(codes, offset);
    if (codes[headerEnd] === HASH) {
      if (headerEnd === offset)
        scanner.reportViolation('A comment must be preceded by a space', offset);
      headerEnd = findCharacter(codes, headerEnd, 0);
    }
    if (CHARACTER_CLASSES[codes[headerEnd]] !== LINE_END) {
      const hint = `Start the text on the next line, or quote a value that starts with ${scanner.source[start]}.`;
      throw scanner.createError(
        'Expected a line break after the block scalar header',
        headerEnd,
        hint,
      );
    }
    if (indent < 0) indent = this.detectBlockIndent(headerEnd, parentIndent);
    // At the root, libyaml counts the indicator from column 0, and the specification from -1.
    else if (parentIndent < 0 && this.getFirstLineIndent(headerEnd) < indent) indent--;
    this.blockIndent = indent;
    this.decodeBlockLines(headerEnd, codes[start] === GREATER_THAN, chomping);
  }

  private getFirstLineIndent(headerEnd: number): number {
    const { codes } = this;
    let lineStart = headerEnd;
    let offset = headerEnd;
    while (codes[offset] !== 0 && CHARACTER_CLASSES[codes[offset]] === LINE_END) {
      lineStart = skipLineBreak(codes, offset);
      offset = skipSpaces(codes, lineStart);
    }
    return codes[offset] === 0 || codes[offset] === HASH ? SAME_LINE : offset - lineStart;
  }

  private detectBlockIndent(headerEnd: number, parentIndent: number): number {
    const { codes } = this;
    let maxIndent = parentIndent + 1;
    for (let offset = headerEnd; codes[offset] !== 0; ) {
      const lineStart = skipLineBreak(codes, offset);
      offset = skipSpaces(codes, lineStart);
      const indent = offset - lineStart;
      maxIndent = Math.max(maxIndent, indent);
      if (CHARACTER_CLASSES[codes[offset]] === LINE_END) continue;
      if (indent > parentIndent && indent < maxIndent && !isDocumentMarker(codes, lineStart)) {
        const message =
          'A leading blank line of a block scalar has more spaces than its first line';
        if (codes[offset] !== HASH) throw this.scanner.createError(message, offset);
        this.scanner.reportViolation(message, offset);
      }
      break;
    }
    return maxIndent;
  }

  private decodeBlockLines(headerEnd: number, isFolded: boolean, chomping: number): void {
    const { scanner, codes, pool, blockIndent } = this;
    let tokenEnd = headerEnd;
    let contentEnd = headerEnd;
    let lineEnd = headerEnd;
    let blankLineCount = 0;
    let wasFoldable = false;
    let lineStart = headerEnd;
    pool.appendQuote();
    for (; codes[lineEnd] !== 0; lineStart = lineEnd) {
      lineStart = skipLineBreak(codes, lineEnd);
      const textStart = lineStart + blockIndent;
      const spaceEnd = skipSpaces(codes, lineStart);
      if (codes[lineStart] === 0) break;
      if (spaceEnd <= textStart && CHARACTER_CLASSES[codes[spaceEnd]] === LINE_END) {
        blankLineCount++;
        lineEnd = spaceEnd;
        continue;
      }
      if (spaceEnd < textStart || (blockIndent === 0 && isDocumentMarker(codes, lineStart))) break;
      lineEnd = findCharacter(codes, spaceEnd, UNPRINTABLE);
      if (CHARACTER_CLASSES[codes[lineEnd]] !== LINE_END)
        throw scanner.createCharacterError(lineEnd);
      const isFoldable = isFolded && CHARACTER_CLASSES[codes[textStart]] !== WHITESPACE;
      if (isFoldable && wasFoldable) this.appendFoldedBreaks(blankLineCount + 1);
      else pool.appendLineFeeds(blankLineCount + (contentEnd > headerEnd ? 1 : 0));
      pool.appendCodeUnits(codes, textStart, lineEnd);
      if (skipWhitespace(codes, spaceEnd) < lineEnd) tokenEnd = lineEnd;
      contentEnd = lineEnd;
      blankLineCount = 0;
      wasFoldable = isFoldable;
    }
    if (chomping !== MINUS)
      pool.appendLineFeeds((contentEnd > headerEnd ? 1 : 0) + (chomping ? blankLineCount : 0));
    pool.appendQuote();
    this.blockEnd = chomping === PLUS ? lineEnd : contentEnd;
    scanner.previousEnd = tokenEnd;
    scanner.startLine(lineStart);
    const tabOffset = skipSpaces(codes, lineStart);
    if (codes[tabOffset] === TAB && scanner.indent !== DOCUMENT_BOUNDARY)
      scanner.reportViolation('A tab is used as indentation', tabOffset, TAB_HINT);
  }
}
