import { Fault } from '../../errors.ts';
import { StringLexer } from '../shared/string-lexer.ts';

const IDENTIFIER = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
export const COMMENTS = /(?:#|\/\/)[^\r\n]*(?:\r(?!\n)[^\r\n]*)*|\/\*[\s\S]*?\*\//g;
const REST_OF_LINE = /[^\n]*/y;

export function isIdentifier(text: string): boolean {
  return new HclLexer(text).consumePattern(IDENTIFIER).length === (text.length || -1);
}

/** An offset in HCL source, with methods that consume tokens from it. */
export class HclLexer extends StringLexer {
  /** Consumes the identifier `keyword`, but not a longer identifier that starts with it. */
  consumeKeyword(keyword: string): boolean {
    const start = this.offset;
    if (this.isAt(keyword) && this.consumePattern(IDENTIFIER) === keyword) return true;
    this.offset = start;
    return false;
  }

  expectToken(token: string, hint?: string): void {
    if (!this.consume(token)) throw this.createSyntaxError(token, hint);
  }

  /** `description` names the identifier's role in the error. */
  expectIdentifier(description: string, hint?: string): string {
    const name = this.consumePattern(IDENTIFIER);
    if (!name) throw this.createSyntaxError(description, hint);
    return name;
  }

  /** Skips whitespace and comments, and also line breaks if `isMultiline`. */
  skipTrivia(isMultiline: boolean): void {
    const { source } = this;
    for (;;) {
      const character = source[this.offset];
      if (character === ' ' || character === '\t') this.offset++;
      else if (character === '#' || (character === '/' && this.isAt('//')))
        this.consumePattern(REST_OF_LINE);
      else if (character === '/' && this.isAt('/*')) this.skipBlockComment();
      else if (!isMultiline || !this.consumeLineBreak()) return;
    }
  }

  /** Creates the error for input at `offset` that is not `expected`. */
  createSyntaxError(expected: string, hint?: string): Fault {
    return new Fault({
      code: this.isAtEnd ? 'unterminated' : 'unexpected',
      message: `Expected ${expected}, found ${this.describeNextCharacter()}`,
      hint: this.isAtEnd ? undefined : hint,
      offset: this.offset,
    });
  }

  private skipBlockComment(): void {
    const { source, offset } = this;
    const end = source.indexOf('*/', offset + 2);
    if (end < 0)
      throw new Fault({ code: 'unterminated', message: 'The comment has no closing */', offset });
    this.offset = end + 2;
  }

  private describeNextCharacter(): string {
    const codePoint = this.source.codePointAt(this.offset);
    if (codePoint === undefined) return 'the end of the text';
    if (this.isAt('\n') || this.isAt('\r\n')) return 'the end of the line';
    if (codePoint > 0x20 && codePoint < 0x7f) return `'${String.fromCharCode(codePoint)}'`;
    return `U+${codePoint.toString(16).toUpperCase().padStart(4, '0')}`;
  }
}
