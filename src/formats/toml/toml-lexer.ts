// biome-ignore-all lint/suspicious/noControlCharactersInRegex: TOML forbids them in strings and comments
import { Fault } from '../../errors.ts';
import { StringLexer } from '../shared/string-lexer.ts';
import type { Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';

const COMMENT = /#[^\x00-\x08\x0a-\x1f\x7f]*/y;

/** An offset in TOML source, with methods that consume tokens from it. */
export class TomlLexer extends StringLexer {
  skipWhitespace(): void {
    while (this.source[this.offset] === ' ' || this.source[this.offset] === '\t') this.offset++;
  }

  /**
   * Consumes optional whitespace, comment and line break. Returns whether there was a line break.
   */
  consumeLineEnd(): boolean {
    this.skipWhitespace();
    if (this.source[this.offset] === '#') this.consumePattern(COMMENT);
    return this.consumeLineBreak();
  }

  skipTrivia(): void {
    while (this.consumeLineEnd());
  }

  /** Creates the error for input at `offset` that is not `expected`. */
  createSyntaxError(expected: string, hint?: string): Fault {
    const { source, offset } = this;
    const code = this.isAtEnd ? 'unterminated' : 'unexpected';
    if (source[offset] === '\r' && source[offset + 1] !== '\n') {
      const message = 'A carriage return is not followed by a line feed';
      return new Fault({ code, message, hint: 'Lines in TOML end with LF or CRLF.', offset });
    }
    return new Fault({
      code,
      message: `Expected ${expected}, found ${this.describeNextCharacter()}`,
      hint,
      offset,
    });
  }

  private describeNextCharacter(): string {
    const codePoint = this.source.codePointAt(this.offset);
    if (codePoint === undefined) return 'the end of the text';
    if (codePoint === 0x0a || codePoint === 0x0d) return 'the end of the line';
    if (codePoint > 0x20 && codePoint < 0x7f) return `'${String.fromCharCode(codePoint)}'`;
    return `U+${codePoint.toString(16).toUpperCase().padStart(4, '0')}`;
  }
}

const BASIC_STRING_TEXT = /[^"\\\x00-\x08\x0a-\x1f\x7f]*/y;
const LITERAL_STRING_TEXT = /[^'\x00-\x08\x0a-\x1f\x7f]*/y;
/** Up to two quotes of content may directly precede the closing triple quote. */
const QUOTES = /"{1,5}|'{1,5}/y;
const ESCAPE = /\\(?:[btnfre"\\]|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;
const LINE_CONTINUATION = /\\[ \t]*(?=\r?\n)/y;
const CONTROL_ESCAPES: Record<string, string> = {
  b: '\b',
  t: '\t',
  n: '\n',
  f: '\f',
  r: '\r',
  e: '\x1b',
};

/** Parses a string of any of the four kinds at `lexer.offset`. A key cannot be multiline. */
export function readString(lexer: TomlLexer, role: 'key' | 'value'): string {
  const start = lexer.offset;
  const quote = lexer.source[start];
  const isMultiline = role === 'value' && lexer.consume(quote === '"' ? '"""' : "'''");
  if (isMultiline) lexer.consumeLineBreak();
  else lexer.offset++;
  for (let text = ''; ; ) {
    text += lexer.consumePattern(quote === '"' ? BASIC_STRING_TEXT : LITERAL_STRING_TEXT);
    const nextCharacter = lexer.source[lexer.offset];
    if (!isMultiline && lexer.consume(quote)) return text;
    if (nextCharacter === quote) {
      const quotes = lexer.consumePattern(QUOTES);
      if (quotes.length >= 3) return text + quotes.slice(3);
      text += quotes;
    } else if (nextCharacter === '\\') {
      text += readEscape(lexer, isMultiline);
    } else if (isMultiline && lexer.consumeLineBreak()) {
      text += '\n';
    } else {
      throw createStringError(lexer, start);
    }
  }
}

function readEscape(lexer: TomlLexer, isMultiline: boolean): string {
  const { offset } = lexer;
  if (isMultiline && lexer.consumePattern(LINE_CONTINUATION)) {
    while (lexer.consumeLineBreak()) lexer.skipWhitespace();
    return '';
  }
  const sequence = lexer.consumePattern(ESCAPE);
  if (sequence.length === 2) return CONTROL_ESCAPES[sequence[1]] ?? sequence[1];
  const codePoint = Number.parseInt(sequence.slice(2), 16);
  if (codePoint < 0xd800 || (codePoint > 0xdfff && codePoint <= 0x10ffff))
    return String.fromCodePoint(codePoint);
  throw new Fault({
    code: 'invalid_escape',
    message: sequence ? `${sequence} is not a Unicode scalar value` : 'Invalid escape sequence',
    hint: 'For a literal backslash, use single quotes, or write \\\\.',
    offset,
  });
}

function createStringError(lexer: TomlLexer, start: number): Fault {
  if (!lexer.isAtEnd && !lexer.consumeLineBreak()) {
    return lexer.createSyntaxError(
      'text',
      'Write a control character as an escape sequence in a double-quoted string.',
    );
  }
  return new Fault({
    code: 'unterminated',
    message: 'This string is never closed',
    hint: 'Add the closing quote, or use triple quotes for a multiline string.',
    offset: start,
  });
}

/** A space may separate a date from its time. */
const BARE_VALUE = /(?:\d{4}-\d\d-\d\d (?=\d\d:))?[\w.:+-]+/y;
const DECIMAL = /^[+-]?(?:inf|nan|(?:0|[1-9][\d_]*)(?:\.[\d_]+)?(?:[eE][+-]?[\d_]+)?)$/;
const INVALID_UNDERSCORE = /(?<!\d)_|_(?!\d)/;
const NON_DECIMAL_INTEGER = /^0(?!._|.*__|.*_$)(?:x[\da-fA-F_]+|o[0-7_]+|b[01_]+)$/;
const HOUR_MINUTE = '(?:[01]\\d|2[0-3]):[0-5]\\d';
const TIME = `${HOUR_MINUTE}(?::(?:[0-5]\\d|60)(?:\\.\\d+)?)?`;
const DATE_TIME = new RegExp(
  `^(?:${TIME}|(\\d{4}-\\d\\d-(\\d\\d))(?:[T ]${TIME}(?:Z|[+-]${HOUR_MINUTE})?)?)$`,
  'i',
);
const UNQUOTED_STRING_HINT = 'A string value needs quotes.';

/** Parses a number, a boolean, or a date-time, which becomes a string of its source text. */
export function readBareValue(builder: TranscriptBuilder, lexer: TomlLexer): Node {
  const start = lexer.offset;
  const text = lexer.consumePattern(BARE_VALUE);
  const end = lexer.offset;
  if (!text) throw lexer.createSyntaxError('a value', UNQUOTED_STRING_HINT);
  if (text === 'true' || text === 'false') return builder.literal(text === 'true', start, end);
  if (isNumber(text)) return builder.number(text, start, end);
  if (isDateTime(text)) return builder.string(text, start, end);
  throw new Fault({
    code: 'invalid_value',
    message: `${text.slice(0, 80)} is not a valid number, date, time or boolean`,
    hint: /^[+-]?0\d+$/.test(text)
      ? 'A number has no leading zero: quote it, or write octal as 0o755.'
      : UNQUOTED_STRING_HINT,
    offset: start,
  });
}

function isNumber(text: string): boolean {
  return DECIMAL.test(text)
    ? !(text.includes('_') && INVALID_UNDERSCORE.test(text))
    : NON_DECIMAL_INTEGER.test(text);
}

export function isDateTime(text: string): boolean {
  const parts = DATE_TIME.exec(text);
  if (!parts) return false;
  const [, date, day] = parts;
  // `Date` overflows an out-of-range day into the next month.
  return date === undefined || new Date(date).getUTCDate() === Number(day);
}
