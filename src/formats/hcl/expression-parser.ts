/**
 * Parses expressions. A literal, tuple or object becomes a value. Any other expression is only
 * validated, and becomes a string in *expression form*: its source text between `${` and `}`.
 */

import { Fault } from '../../errors.ts';
import { createDepthLimitError, MAX_DEPTH } from '../shared/transcript/resource-limits.ts';
import type { Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';
import { HclLexer } from './hcl-lexer.ts';
import { type EmbeddedParser, type Template, TemplateParser } from './template-parser.ts';

type Term =
  | Template
  | { type: 'number' | 'identifier' }
  | { type: 'keyword'; value: boolean | null }
  /** `node` is 0 if the collection was only validated. */
  | { type: 'collection'; node: Node };

const EXPRESSION: Term = { type: 'expression' };
const KEYWORDS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);
const NUMBER = /-?\d+(?:\.\d+|\.(?=[eE][+-]?\d))?(?:[eE][+-]?\d+)?/y;
const UNARY_OPERATOR = /!|-(?!\d)/y;
const BINARY_OPERATOR = /[=!<>]=|&&|\|\||[-+*/%<>]/y;
const TRAVERSAL_STEP = /\d+|\*/y;

export class ExpressionParser implements EmbeddedParser {
  /** The nesting depth of blocks and expressions. */
  private depth = 0;
  /** The end offset of the last heredoc. */
  heredocEnd = -1;

  constructor(readonly lexer: HclLexer) {}

  /** Parses the expression at `lexer.offset`. Unless `isMultiline`, a line break ends it. */
  parseValue(builder: TranscriptBuilder, isMultiline: boolean): Node {
    const { lexer } = this;
    const start = lexer.offset;
    const term = this.parseExpression(isMultiline, builder);
    const end = lexer.offset;
    if (term.type === 'collection') return term.node;
    if (term.type === 'keyword') return builder.literal(term.value, start, end);
    if (term.type === 'number') return builder.number(lexer.source.slice(start, end), start, end);
    return builder.string(this.convertToString(term, start), start, end);
  }

  /** Like `parseValue`, but returns undefined unless the value is a string. */
  parseString(): string | undefined {
    const start = this.lexer.offset;
    const term = this.parseExpression(false);
    if (term.type === 'collection' || term.type === 'keyword' || term.type === 'number')
      return undefined;
    return this.convertToString(term, start);
  }

  parseQuoted(): Template {
    return new TemplateParser(this.lexer, this).parseQuoted();
  }

  skipExpression(isMultiline = true): void {
    this.lexer.skipTrivia(isMultiline);
    this.parseExpression(isMultiline);
  }

  skipForClause(): void {
    const { lexer } = this;
    lexer.skipTrivia(true);
    lexer.expectIdentifier('a variable name after for', 'Quote an object key that is named for.');
    if (this.consumeNext(',')) {
      lexer.skipTrivia(true);
      lexer.expectIdentifier('a variable name');
    }
    lexer.skipTrivia(true);
    if (!lexer.consumeKeyword('in')) throw lexer.createSyntaxError('in');
    this.skipExpression();
  }

  enterNesting(): void {
    if (++this.depth > MAX_DEPTH) throw createDepthLimitError(this.lexer.offset);
  }

  leaveNesting(): void {
    this.depth--;
  }

  /**
   * Returns the tree's string for the `term` from `start` to `lexer.offset`. Literal text that
   * resembles an expression is itself given as an expression, so that the two never coincide.
   */
  private convertToString(term: Term, start: number): string {
    if (term.type === 'string' && !isExpressionForm(term.text)) return term.text;
    const { source, offset } = this.lexer;
    const text = source.slice(start, offset).replaceAll('\r\n', '\n');
    if (term.type === 'interpolation') return text.slice(1, -1);
    return `\${${text}${offset === this.heredocEnd ? '\n' : ''}}`;
  }

  /** Stops at the end of the last token. Precedence does not affect validity, so it is ignored. */
  private parseExpression(isMultiline: boolean, builder?: TranscriptBuilder): Term {
    const { lexer } = this;
    this.enterNesting();
    let term = this.parseOperand(isMultiline, builder);
    for (; ; term = EXPRESSION) {
      const end = lexer.offset;
      lexer.skipTrivia(isMultiline);
      if (!lexer.isAt('...') && lexer.consume('.')) {
        lexer.skipTrivia(isMultiline);
        if (!lexer.consumePattern(TRAVERSAL_STEP)) lexer.expectIdentifier('an attribute name');
        continue;
      }
      if (lexer.consume('[')) {
        if (!this.consumeNext('*')) this.skipExpression();
        this.expectNext(']');
        continue;
      }
      if (lexer.consume('?')) {
        this.skipExpression(isMultiline);
        lexer.skipTrivia(isMultiline);
        lexer.expectToken(':', 'Enclose an expression of several lines in parentheses.');
      } else if (!lexer.consumePattern(BINARY_OPERATOR)) {
        lexer.offset = end;
        this.leaveNesting();
        return term;
      }
      lexer.skipTrivia(isMultiline);
      this.parseOperand(isMultiline);
    }
  }

  private parseOperand(isMultiline: boolean, builder?: TranscriptBuilder): Term {
    const { lexer } = this;
    if (lexer.isAt('"')) return this.parseQuoted();
    if (lexer.isAt('[') || lexer.isAt('{')) return this.parseCollection(builder);
    if (lexer.consumePattern(NUMBER)) return { type: 'number' };
    if (lexer.isAt('<<')) {
      const template = new TemplateParser(lexer, this).parseHeredoc();
      this.heredocEnd = lexer.offset;
      return template;
    }
    if (lexer.consume('(')) {
      this.skipExpression();
      this.expectNext(')');
      return EXPRESSION;
    }
    if (!lexer.consumePattern(UNARY_OPERATOR)) return this.parseName(isMultiline);
    do lexer.skipTrivia(isMultiline);
    while (lexer.consumePattern(UNARY_OPERATOR));
    this.parseOperand(isMultiline);
    return EXPRESSION;
  }

  /** Parses a keyword, a variable or a function call. */
  private parseName(isMultiline: boolean): Term {
    const { lexer } = this;
    const hint = lexer.isAt("'") ? 'Strings in HCL have double quotes.' : undefined;
    const value = KEYWORDS.get(lexer.expectIdentifier('an expression', hint));
    const end = lexer.offset;
    lexer.skipTrivia(isMultiline);
    if (!lexer.isAt('(') && !lexer.isAt('::')) {
      lexer.offset = end;
      return value === undefined ? { type: 'identifier' } : { type: 'keyword', value };
    }
    while (lexer.consume('::')) {
      lexer.skipTrivia(isMultiline);
      lexer.expectIdentifier('a function name');
      lexer.skipTrivia(isMultiline);
    }
    lexer.expectToken('(');
    while (!this.consumeNext(')')) {
      this.parseExpression(true);
      if (this.consumeNext('...')) {
        this.expectNext(')');
        break;
      }
      if (!lexer.consume(',') && !lexer.isAt(')')) throw lexer.createSyntaxError('a comma or )');
    }
    return EXPRESSION;
  }

  private parseCollection(builder?: TranscriptBuilder): Term {
    const { lexer } = this;
    const isObject = lexer.isAt('{');
    const start = lexer.offset++;
    const closingBracket = isObject ? '}' : ']';
    lexer.skipTrivia(true);
    if (lexer.consumeKeyword('for')) return this.skipForExpression(closingBracket);
    const node = (isObject ? builder?.object(start) : builder?.array(start)) ?? 0;
    while (!this.consumeNext(closingBracket)) {
      if (lexer.isAtEnd) throw lexer.createSyntaxError(closingBracket);
      if (isObject) this.parseMember(node, builder);
      else if (builder) builder.push(node, this.parseValue(builder, true));
      else this.parseExpression(true);
      lexer.skipTrivia(!isObject);
      if (!lexer.consume(',') && !lexer.consumeLineBreak() && !lexer.isAt(closingBracket))
        throw lexer.createSyntaxError(`a comma or ${closingBracket}`);
    }
    builder?.setValueEnd(node, lexer.offset);
    return { type: 'collection', node };
  }

  private parseMember(object: Node, builder?: TranscriptBuilder): void {
    const { lexer } = this;
    const keyStart = lexer.offset;
    const term = this.parseExpression(false);
    const keyEnd = lexer.offset;
    const key = builder ? this.convertToKey(term, keyStart) : '';
    lexer.skipTrivia(false);
    if (!lexer.consume(':')) lexer.expectToken('=', 'An object contains only `key = value` pairs.');
    lexer.skipTrivia(false);
    if (builder) builder.set(object, key, this.parseValue(builder, false), keyStart, keyEnd);
    else this.parseExpression(false);
  }

  private convertToKey(term: Term, start: number): string {
    const text = this.lexer.source.slice(start, this.lexer.offset);
    if (term.type === 'identifier' || term.type === 'keyword') return text;
    if (term.type !== 'number') return this.convertToString(term, start);
    // HCL converts a number to its shortest decimal form. A double holds 15 digits exactly.
    return text.length <= 15 && /^[^e]+$/i.test(`${Number(text)}`) ? `${Number(text)}` : text;
  }

  private skipForExpression(closingBracket: string): Term {
    const { lexer } = this;
    this.skipForClause();
    this.expectNext(':');
    this.skipExpression();
    if (closingBracket === '}') {
      this.expectNext('=>');
      this.skipExpression();
      this.consumeNext('...');
    }
    lexer.skipTrivia(true);
    if (lexer.consumeKeyword('if')) this.skipExpression();
    this.expectNext(closingBracket);
    return EXPRESSION;
  }

  /** Skips to the next token, on any line, and consumes it if it is `token`. */
  private consumeNext(token: string): boolean {
    this.lexer.skipTrivia(true);
    return this.lexer.consume(token);
  }

  private expectNext(token: string): void {
    this.lexer.skipTrivia(true);
    this.lexer.expectToken(token);
  }
}

/** Returns the result of `parse` if it consumes all of `source`, and otherwise undefined. */
export function tryParse<Result>(
  source: string,
  parse: (parser: ExpressionParser) => Result,
): Result | undefined {
  const parser = new ExpressionParser(new HclLexer(source));
  try {
    const result = parse(parser);
    return parser.lexer.isAtEnd ? result : undefined;
  } catch (error) {
    if (error instanceof Fault) return undefined;
    throw error;
  }
}

/** Whether all of `text` is one valid interpolation, which denotes an expression in the tree. */
export function isExpressionForm(text: string): boolean {
  if (!text.startsWith('${') || !text.endsWith('}') || /\r\n|\0/.test(text)) return false;
  return tryParse(`"${text}"`, (parser) => parser.parseQuoted().type) === 'interpolation';
}
