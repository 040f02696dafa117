import { Fault } from '../../errors.ts';
import { StringLexer } from '../shared/string-lexer.ts';

/** JSON5 whitespace is JavaScript whitespace, which `\s` matches. */
const WHITESPACE_OR_LINE_COMMENT = /\s+|\/\/.*/y;
const UNESCAPED_TEXT = { '"': /[^"\\\r\n]*/y, "'": /[^'\\\r\n]*/y };
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|0(?!\d)|\r\n|[^xu\d])/y;
const ESCAPE_VALUES: Readonly<Record<string, string>> = {
  ...{ b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', 0: '\0' },
  ...{ '\n': '', '\r': '', '\u2028': '', '\u2029': '' },
};

function decodeEscape(sequence: string): string {
  if (sequence.length > 3) return String.fromCharCode(Number.parseInt(sequence.slice(2), 16));
  return ESCAPE_VALUES[sequence[1]] ?? sequence[1];
}

const WORD = /[^\s,:[\]{}/"']*/y;
const UNICODE_ESCAPE = /\\u[\da-fA-F]{4}/g;
const ASCII_IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
/** Compiled on first use, which is rare because `ASCII_IDENTIFIER` is tested first. */
const IDENTIFIER = /^[$_\p{L}\p{Nl}][$\p{L}\p{Nl}\p{Mn}\p{Mc}\p{Nd}\p{Pc}\u200c\u200d]*$/u;

/** An offset in JSON5 source, with methods that consume tokens from it. */
export class Json5Lexer extends StringLexer {
  /** Skips whitespace and comments, and returns the next character without consuming it. */
  peek(): string | undefined {
    const { source } = this;
    for (;;) {
      const nextCharacter = source[this.offset];
      if (nextCharacter > ' ' && nextCharacter <= '~' && nextCharacter !== '/')
        return nextCharacter;
      if (source.startsWith('/*', this.offset)) {
        const commentEnd = source.indexOf('*/', this.offset + 2);
        if (commentEnd < 0) throw createEndOfInputError(source);
        this.offset = commentEnd + 2;
      } else if (!this.consumePattern(WHITESPACE_OR_LINE_COMMENT)) return nextCharacter;
    }
  }

  /** Skips whitespace and comments, then consumes `character` if it is next. */
  override consume(character: string): boolean {
    if (this.peek() !== character) return false;
    this.offset++;
    return true;
  }

  /** Consumes an unquoted token: a number, literal or identifier. */
  readWord(): string {
    return this.consumePattern(WORD);
  }

  readString(quote: '"' | "'"): string {
    const stringStart = this.offset++;
    let text = this.consumePattern(UNESCAPED_TEXT[quote]);
    while (this.source[this.offset] !== quote) {
      const sequence = this.consumePattern(ESCAPE);
      if (!sequence) throw this.createStringError(stringStart);
      text += decodeEscape(sequence) + this.consumePattern(UNESCAPED_TEXT[quote]);
    }
    this.offset++;
    return text;
  }

  readKey(): string {
    const nextCharacter = this.peek();
    if (nextCharacter === '"' || nextCharacter === "'") return this.readString(nextCharacter);
    const start = this.offset;
    const word = this.readWord();
    if (ASCII_IDENTIFIER.test(word)) return word;
    const name = word.replace(UNICODE_ESCAPE, decodeEscape);
    if (IDENTIFIER.test(name)) return name;
    throw this.createSyntaxError(
      'a key',
      start,
      'Quote a key that is not a JavaScript identifier.',
    );
  }

  /** Creates the error for input at `offset` that is not `expected`. */
  createSyntaxError(expected: string, offset = this.offset, hint?: string): Fault {
    if (offset >= this.source.length) return createEndOfInputError(this.source);
    this.offset = offset;
    const actual = this.readWord().slice(0, 40) || this.source[offset];
    const message = `Expected ${expected}, found ${JSON.stringify(actual)}`;
    return new Fault({ code: 'unexpected', message, hint, offset });
  }

  private createStringError(stringStart: number): Fault {
    const { source, offset } = this;
    if (source[offset] === '\\' && offset + 1 < source.length) {
      const hint = 'Write a literal backslash as \\\\.';
      return new Fault({ code: 'unexpected', message: 'Invalid escape sequence', hint, offset });
    }
    const message = 'This string is not closed before the end of the line';
    return new Fault({ code: 'unterminated', message, offset: stringStart });
  }
}

function createEndOfInputError(source: string): Fault {
  const message = 'The input ends before the value is complete';
  const hint = 'Check for a quote, bracket or comment that is never closed.';
  return new Fault({ code: 'unterminated', message, hint, offset: source.length });
}
