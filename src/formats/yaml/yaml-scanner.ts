import { COLON, CR, LF, MINUS, SPACE, TAB } from '../../engine/kernels/ascii.ts';
import { type Diagnostic, Fault } from '../../errors.ts';
import {
  BLANK,
  BYTE_ORDER_MARK,
  CHARACTER_CLASSES,
  convertToCodeUnits,
  findCharacter,
  HASH,
  INDICATOR,
  isDocumentMarker,
  PERCENT,
  QUESTION,
  skipWhitespace,
  UNPRINTABLE,
} from './yaml-characters.ts';
import {
  COLON_HINT,
  COLUMN_HINT,
  createSyntaxDiagnostic,
  getUnclosedHint,
  TAB_HINT,
} from './yaml-errors.ts';

/** The `indent` of a token that is not the first on its line. Greater than any indentation. */
export const SAME_LINE = 0x3fffffff;
/** The `indent` of a document marker, a directive or the end of the text. */
export const DOCUMENT_BOUNDARY = -1;

/** The parser's position, which is always at the start of a token. */
export class YamlScanner {
  readonly codes: Uint16Array;
  offset = 0;
  /** The end of the previous token. */
  previousEnd = 0;
  lineStart = 0;
  /** The number of spaces that start the token's line, `SAME_LINE` or `DOCUMENT_BOUNDARY`. */
  indent = 0;
  /** The number of line breaks since the previous token. Negative if there is a comment too. */
  lineBreakCount = 0;
  /** The start of the innermost open flow collection, or -1. */
  flowStart = -1;
  /** The range of the last quoted scalar of several lines, which may lack its own closing quote. */
  multilineQuoteStart = -1;
  multilineQuoteEnd = -1;
  /** The first syntax that libyaml accepts but the specification forbids. */
  violation: Diagnostic | undefined = undefined;

  constructor(readonly source: string) {
    this.codes = convertToCodeUnits(source);
  }

  /** Moves to the first token at or after `lineStart`. */
  startLine(lineStart: number): void {
    this.skipLines(lineStart, 0);
  }

  /** Ends the current token at `tokenEnd`, and moves to the next. */
  advance(tokenEnd: number): void {
    const { codes } = this;
    let offset = tokenEnd;
    let code = codes[offset];
    while (code === SPACE || code === TAB) code = codes[++offset];
    this.previousEnd = tokenEnd;
    if (code === LF) this.skipLines(offset + 1, 1);
    else if (code > CR && code !== HASH) {
      this.offset = offset;
      this.indent = SAME_LINE;
    } else this.skipLineRemainder(offset);
  }

  private skipLineRemainder(offset: number): void {
    const { codes } = this;
    if (codes[offset] === HASH && offset === this.previousEnd)
      this.reportViolation('A comment must be preceded by a space', offset);
    if (CHARACTER_CLASSES[codes[offset]] & UNPRINTABLE) throw this.createCharacterError(offset);
    this.skipLines(offset, 0);
  }

  /** Skips blank lines and comments from `start`, where a line starts or has no more tokens. */
  private skipLines(start: number, initialBreakCount: number): void {
    const { codes } = this;
    let lineBreakCount = initialBreakCount;
    for (let lineStart = start; ; lineBreakCount++) {
      let offset = lineStart;
      let code = codes[offset];
      while (code === SPACE) code = codes[++offset];
      const indent = offset - lineStart;
      if (code <= HASH) {
        offset = skipWhitespace(codes, offset);
        if (codes[offset] === HASH) {
          offset = findCharacter(codes, offset, 0);
          lineBreakCount = -SAME_LINE;
        }
        code = codes[offset];
        if (code === LF || code === CR) {
          lineStart = offset + (code === CR && codes[offset + 1] === LF ? 2 : 1);
          continue;
        }
      }
      this.offset = offset;
      this.lineStart = lineStart;
      this.lineBreakCount = lineBreakCount;
      const isBoundary = code === 0 || (offset === lineStart && this.startsDocumentSyntax(offset));
      this.indent = isBoundary ? DOCUMENT_BOUNDARY : indent;
      return;
    }
  }

  private startsDocumentSyntax(lineStart: number): boolean {
    const { codes } = this;
    const offset = codes[lineStart] === BYTE_ORDER_MARK ? lineStart + 1 : lineStart;
    return codes[offset] === PERCENT || codes[offset] === HASH || isDocumentMarker(codes, offset);
  }

  /** Whether the token is `indicator` before a blank, or before a character of `flowClass`. */
  isAtIndicator(indicator: number, flowClass: number): boolean {
    const { codes, offset } = this;
    return (
      codes[offset] === indicator &&
      (CHARACTER_CLASSES[codes[offset + 1]] & (BLANK | flowClass)) !== 0
    );
  }

  isAtPlainScalar(flowClass: number): boolean {
    const { codes, offset } = this;
    const code = codes[offset];
    if ((CHARACTER_CLASSES[code] & (INDICATOR | UNPRINTABLE | BLANK)) === 0) return true;
    return (
      (code === MINUS || code === QUESTION || code === COLON) &&
      (CHARACTER_CLASSES[codes[offset + 1]] & (BLANK | flowClass)) === 0
    );
  }

  /** Throws if a tab is in the whitespace before `offset`, where a block collection's entry starts. */
  assertSpaceIndentation(offset: number): void {
    const { codes } = this;
    let tabOffset = -1;
    for (let index = offset - 1; index >= 0 && codes[index] <= SPACE; index--) {
      if (codes[index] === TAB) tabOffset = index;
      else if (codes[index] !== SPACE) break;
    }
    if (tabOffset >= 0) throw this.createError('A tab is used as indentation', tabOffset, TAB_HINT);
  }

  reportViolation(message: string, offset: number, hint?: string): void {
    this.violation ??= createSyntaxDiagnostic(this.source, message, offset, hint);
  }

  /** Reports a line of a quoted scalar or flow collection that is not inside its parent. */
  reportIndentation(offset: number, parentIndent: number): void {
    if (this.violation) return;
    this.reportViolation(
      'A continuation line must be indented more than the key or dash of its value',
      offset,
      `Indent this line to column ${parentIndent + 2} or further. Some parsers reject it as it is.`,
    );
  }

  createError(message: string, offset = this.offset, hint?: string): Fault {
    const { source } = this;
    const followsQuote = this.previousEnd === this.multilineQuoteEnd && this.indent === SAME_LINE;
    const openOffset = followsQuote ? this.multilineQuoteStart : this.flowStart;
    const defaultHint = hint ?? (openOffset < 0 ? undefined : getUnclosedHint(source, openOffset));
    return new Fault(createSyntaxDiagnostic(source, message, offset, defaultHint));
  }

  /** Creates the error for the current token, in place of which `expected` is required. */
  createTokenError(expected: string, hint?: string): Fault {
    const { offset } = this;
    const code = this.source.codePointAt(offset) ?? 0;
    if (code < SPACE || CHARACTER_CLASSES[code] & UNPRINTABLE)
      return this.createCharacterError(offset);
    const found = JSON.stringify(String.fromCodePoint(code));
    return this.createError(`Expected ${expected}, but found ${found}`, offset, hint);
  }

  /** Creates the error for a token that cannot start a value. */
  createValueError(): Fault {
    const character = this.source[this.offset];
    const isSeparator = this.flowStart >= 0 && ',]}-'.includes(character);
    const hint = isSeparator ? undefined : `Quote a value that starts with ${character}.`;
    return this.createTokenError('a value', hint);
  }

  createMultilineKeyError(): Fault {
    const hint =
      this.flowStart >= 0 || this.previousEnd === this.multilineQuoteEnd
        ? undefined
        : `This line continues the value above it. ${COLON_HINT} ${COLUMN_HINT}`;
    return this.createError('A key must be on one line with its colon', this.offset, hint);
  }

  /** Creates the error for a token after a complete node that starts no entry of an open collection. */
  createTrailingTokenError(): Fault {
    const { offset } = this;
    if (this.indent !== SAME_LINE) {
      this.assertSpaceIndentation(offset);
      const message = 'This line does not continue any mapping or sequence above it';
      return this.createError(message, offset, COLUMN_HINT);
    }

    const followsQuote = this.source[this.previousEnd - 1] === '"';
    if (!followsQuote && this.isAtIndicator(COLON, 0)) return this.createMultilineKeyError();
    const hint = this.previousEnd === this.multilineQuoteEnd ? undefined : 'Quote the whole value.';
    return this.createTokenError('the end of the line', hint);
  }

  createCharacterError(offset: number): Fault {
    const codePoint = this.codes[offset].toString(16).toUpperCase().padStart(4, '0');
    const hint = `Remove it, or write \\u${codePoint} inside double quotes.`;
    return this.createError(
      `The non-printable character U+${codePoint} is not allowed`,
      offset,
      hint,
    );
  }

  /** Creates the error for a document that ends at `offset`, inside the token at `openOffset`. */
  createUnterminatedError(subject: string, openOffset: number, offset: number): Fault {
    const { source, violation } = this;
    return new Fault({
      code: 'unterminated',
      message: `The document ends before ${subject} is closed`,
      // The first line that is not indented enough is probably the first after the value.
      offset: violation && violation.offset > openOffset ? violation.offset : offset,
      hint: getUnclosedHint(source, openOffset),
    });
  }
}
