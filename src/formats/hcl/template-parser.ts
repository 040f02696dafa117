/** Parses quoted strings and heredocs, with their interpolations and directives. */

import { Fault } from '../../errors.ts';
import type { HclLexer } from './hcl-lexer.ts';

export type Template =
  | { type: 'string'; text: string }
  /** A quoted string whose whole content is one interpolation. */
  | { type: 'interpolation' }
  | { type: 'expression' };

/** Parses the expressions that a template contains. */
export interface EmbeddedParser {
  skipExpression(): void;
  /** Skips `key, value in collection`. */
  skipForClause(): void;
}

type Directive = 'if' | 'else' | 'for';

const QUOTED_TEXT = /[^"\\$%\r\n]*/y;
const HEREDOC_TEXT = /[^$%\n]*/y;
const LINE = /[^\n]*\n/y;
const ESCAPE = /\\(?:[nrt"\\]|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;
const ESCAPED_CHARACTERS: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

/** Removes the indentation that the non-blank `lines` share. Blank lines are unchanged. */
function removeCommonIndentation(lines: readonly string[]): string[] {
  const widths = lines.map((line) => line.search(/\P{White_Space}/u));
  const commonWidth = widths.reduce(
    (minimum, width) => (width < 0 ? minimum : Math.min(minimum, width)),
    Number.POSITIVE_INFINITY,
  );
  return lines.map((line, index) => (widths[index] < 0 ? line : line.slice(commonWidth)));
}

/** Parses one template that starts at `lexer.offset`. */
export class TemplateParser {
  private readonly openDirectives: Directive[] = [];
  /** The number of interpolations and directives. */
  private sequenceCount = 0;

  constructor(
    private readonly lexer: HclLexer,
    private readonly embeddedParser: EmbeddedParser,
  ) {}

  parseQuoted(): Template {
    const { lexer } = this;
    lexer.offset++;
    let text = lexer.consumePattern(QUOTED_TEXT);
    while (!lexer.isAt('"')) {
      if (lexer.isAt('\\')) text += this.readEscape();
      else if (lexer.isAt('$') || lexer.isAt('%')) text += this.readSequence();
      else
        throw lexer.createSyntaxError(
          'a closing quote',
          'Write a line break as \\n, or use a heredoc.',
        );
      text += lexer.consumePattern(QUOTED_TEXT);
    }
    this.assertDirectivesClosed();
    lexer.offset++;
    if (this.sequenceCount === 0) return { type: 'string', text };
    return { type: this.sequenceCount === 1 && text === '' ? 'interpolation' : 'expression' };
  }

  /** Stops before the line break that follows the closing delimiter. */
  parseHeredoc(): Template {
    const { lexer } = this;
    const start = lexer.offset;
    const isIndented = lexer.consume('<<-') || !lexer.consume('<<');
    const delimiter = lexer.expectIdentifier('a heredoc delimiter');
    if (!lexer.consumeLineBreak())
      throw lexer.createSyntaxError('a line break after the heredoc delimiter');
    const lines: string[] = [];
    while (!this.consumeDelimiter(delimiter)) {
      let line = lexer.consumePattern(HEREDOC_TEXT);
      while (!lexer.isAtEnd && !lexer.isAt('\n'))
        line += this.readSequence() + lexer.consumePattern(HEREDOC_TEXT);
      if (!lexer.consume('\n')) {
        throw new Fault({
          code: 'unterminated',
          message: `The heredoc has no closing line ${delimiter.slice(0, 80)}`,
          hint: 'The closing delimiter must be alone on a line that ends with a line break.',
          offset: start,
        });
      }
      lines.push(`${line}\n`);
    }
    this.assertDirectivesClosed();
    if (this.sequenceCount > 0) return { type: 'expression' };
    return { type: 'string', text: (isIndented ? removeCommonIndentation(lines) : lines).join('') };
  }

  private consumeDelimiter(delimiter: string): boolean {
    const { lexer } = this;
    const start = lexer.offset;
    const line = lexer.consumePattern(LINE);
    const isDelimiter = line.trim() === delimiter;
    lexer.offset = isDelimiter ? lexer.offset - (line.endsWith('\r\n') ? 2 : 1) : start;
    return isDelimiter;
  }

  private readEscape(): string {
    const { lexer } = this;
    const { offset } = lexer;
    const sequence = lexer.consumePattern(ESCAPE);
    if (sequence.length === 2) return ESCAPED_CHARACTERS[sequence[1]] ?? sequence[1];
    const codePoint = Number.parseInt(sequence.slice(2), 16);
    if (codePoint < 0xd800 || (codePoint > 0xdfff && codePoint <= 0x10ffff))
      return String.fromCodePoint(codePoint);
    throw new Fault({
      code: 'invalid_escape',
      message: `Invalid escape sequence ${sequence || lexer.source.slice(offset, offset + 2).trim()}`,
      hint: 'HCL has \\n, \\r, \\t, \\", \\\\, \\uXXXX and \\UXXXXXXXX, without surrogates.',
      offset,
    });
  }

  /** Reads what starts with `$` or `%`, and returns its literal text, if it has any. */
  private readSequence(): string {
    const { lexer } = this;
    const sign = lexer.source[lexer.offset++];
    if (lexer.consume(`${sign}{`)) return `${sign}{`;
    if (!lexer.consume('{')) return sign;
    this.sequenceCount++;
    lexer.consume('~');
    lexer.skipTrivia(true);
    if (sign === '$') this.embeddedParser.skipExpression();
    else this.skipDirective();
    lexer.skipTrivia(true);
    if (!lexer.consume('~}'))
      lexer.expectToken('}', `Write a literal ${sign}{ as ${sign}${sign}{.`);
    return '';
  }

  private skipDirective(): void {
    const { lexer, openDirectives, embeddedParser } = this;
    const current = openDirectives.at(-1);
    if (lexer.consumeKeyword('if')) {
      openDirectives.push('if');
      embeddedParser.skipExpression();
    } else if (lexer.consumeKeyword('for')) {
      openDirectives.push('for');
      embeddedParser.skipForClause();
    } else if (current === 'if' && lexer.consumeKeyword('else'))
      openDirectives.splice(-1, 1, 'else');
    else if (current && lexer.consumeKeyword(current === 'for' ? 'endfor' : 'endif'))
      openDirectives.pop();
    else
      throw lexer.createSyntaxError(
        'if, for, or the end of an open directive',
        'Write a literal %{ as %%{.',
      );
  }

  private assertDirectivesClosed(): void {
    const current = this.openDirectives.at(-1);
    if (current) throw this.lexer.createSyntaxError(current === 'for' ? '%{endfor}' : '%{endif}');
  }
}
