/** Splits jq program text into tokens, on demand, because interpolations nest in strings. */

import { Fault } from '../../errors.ts';
import type { Span } from './syntax-tree.ts';

export interface Token extends Span {
  type: 'number' | 'field' | 'variable' | 'format' | 'name' | 'symbol' | 'end';
  /** Includes the prefix of a field, variable or format. */
  text: string;
}

/** A backslash before a line feed continues a comment. */
const TRIVIA = /(?:[ \t\r\n]+|#(?:\\\r?\n|\\\\|[^\n])*)*/y;
const TOKEN =
  /((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|(\.[A-Za-z_]\w*)|(\$[A-Za-z_]\w*(?:::[A-Za-z_]\w*)*)|(@\w+)|([A-Za-z_]\w*(?:::[A-Za-z_]\w*)*)|(\?\/\/|\/\/=?|\.\.|[=!<>|+*/%-]=|[-+*/%=<>|.,:;?"()[\]{}])/y;
/** In the order of the groups of `TOKEN`. */
const TOKEN_TYPES = ['number', 'field', 'variable', 'format', 'name', 'symbol'] as const;
const STRING_CONTENT = /[^"\\]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4}/y;
const EXCERPT_RADIUS = 60;

/** Returns the 1-based line of the UTF-16 index `offset`. */
export function getLineNumber(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

/** `file` is the module that contains `text`, if it is not the main program. */
export function createSyntaxFault(text: string, span: Span, reason: string, file?: string): Fault {
  const line = getLineNumber(text, span.start);
  const prefix = text.slice(0, span.start).split('\n').pop() as string;
  const column = [...prefix].length + 1;
  const before = prefix.slice(-EXCERPT_RADIUS);
  const [after] = text.slice(span.start, span.start + EXCERPT_RADIUS).split(/\r?\n/);
  const width = Math.max(1, Math.min(span.end - span.start, after.length));
  const caret = before.replace(/[^\t]/gu, ' ') + '^'.repeat(width);
  const position = `line ${line}, column ${column} of ${file ?? 'the program'}`;
  return new Fault({
    kind: 'usage',
    code: 'syntax_error',
    message: `${reason} at ${position}\n  ${before}${after}\n  ${caret}`,
    details: { line, column },
  });
}

export class Tokenizer {
  token: Token = { type: 'end', text: '', start: 0, end: 0 };
  /** The offset after the last consumed token. */
  previousEnd = 0;

  constructor(
    readonly text: string,
    private readonly file?: string,
  ) {
    this.advance();
  }

  /** Consumes the current token and returns it. The next token is read from `offset`. */
  advance(offset = this.token.end): Token {
    const { text, token } = this;
    this.previousEnd = offset;
    TRIVIA.lastIndex = offset;
    TRIVIA.test(text);
    this.token = this.readToken(TRIVIA.lastIndex);
    return token;
  }

  protected readToken(start: number): Token {
    const { text } = this;
    TOKEN.lastIndex = start;
    const match = TOKEN.exec(text);
    if (match) {
      const type = TOKEN_TYPES[match.indexOf(match[0], 1) - 1];
      return { type, text: match[0], start, end: TOKEN.lastIndex };
    }
    if (start === text.length) return { type: 'end', text: '', start, end: start };
    const character = String.fromCodePoint(text.codePointAt(start) as number);
    throw this.createFault(`Unexpected character ${JSON.stringify(character)}`, {
      start,
      end: start + 1,
    });
  }

  /**
   * Consumes the current token, which is an opening quote or the end of an interpolation, and the
   * string content after it, including the next `\(` or the closing quote.
   */
  readStringSegment(): { value: string; isLast: boolean } {
    const { text, token } = this;
    let end = token.end;
    STRING_CONTENT.lastIndex = end;
    while (STRING_CONTENT.test(text)) end = STRING_CONTENT.lastIndex;
    if (end === text.length) throw this.createFault('Unterminated string');
    const isLast = text[end] === '"';
    if (!isLast && text[end + 1] !== '(') {
      throw this.createFault('Invalid escape sequence', { start: end, end: end + 2 });
    }
    const value = text
      .slice(token.end, end)
      .replace(/(?:\\u.{4}|\\.)+/g, (escapes) => JSON.parse(`"${escapes}"`))
      .replace(/[\ud800-\udfff]/gu, '\ufffd');
    this.advance(end + (isLast ? 1 : 2));
    return { value, isLast };
  }

  createFault(reason: string, span: Span = this.token): Fault {
    return createSyntaxFault(this.text, span, reason, this.file);
  }
}
