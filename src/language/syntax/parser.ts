/** A recursive-descent parser for jq 1.8, with precedence climbing for binary operators. */

import type {
  AssignmentOperator,
  BinaryOperator,
  Definition,
  Expression,
  ExpressionData,
  ImportDirective,
  ObjectEntry,
  Pattern,
  ProgramTree,
} from './syntax-tree.ts';
import { Tokenizer } from './tokenizer.ts';

const ALTERNATIVE = 1;
const ASSIGNMENT = 2;
const COMPARISON = 5;
const PRECEDENCES = new Map(
  ['//', '= |= += -= *= /= %= //=', 'or', 'and', '== != < <= > >=', '+ -', '* / %'].flatMap(
    (operators, index) => operators.split(' ').map((operator) => [operator, index + 1] as const),
  ),
);
const KEYWORDS = new Set(
  'as def if then elif else end and or reduce foreach try catch label break import include module'.split(
    ' ',
  ),
);
const LITERALS = new Map([
  ['null', null],
  ['true', true],
  ['false', false],
]);
/** The parser and the compiler are recursive. */
const MAX_NESTING_DEPTH = 1000;

/** Throws `syntax_error`. `file` names the module that contains `text`, for error messages. */
export function parseProgram(text: string, file?: string): ProgramTree {
  return new Parser(text, file).parseProgram();
}

export class Parser extends Tokenizer {
  private depth = 0;

  parseProgram(): ProgramTree {
    const program: ProgramTree = { text: this.text, imports: [], definitions: [] };
    if (this.accept('module')) {
      program.metadata = this.parsePipe();
      this.expect(';');
    }
    while (this.isAt('import') || this.isAt('include')) program.imports.push(this.parseImport());
    program.definitions = this.parseDefinitions();
    if (this.token.type !== 'end') program.body = this.parsePipe();
    if (this.token.type !== 'end') this.rejectToken('an operator or the end of the program');
    return program;
  }

  /** Parses a text that is one expression, without directives. */
  parseExpression(): Expression {
    const expression = this.parsePipe();
    if (this.token.type !== 'end') this.rejectToken('an operator or the end of the text');
    return expression;
  }

  private isAt(text: string): boolean {
    return this.token.text === text;
  }

  protected accept(text: string): boolean {
    const isMatch = this.isAt(text);
    if (isMatch) this.advance();
    return isMatch;
  }

  private expect(text: string): void {
    if (!this.accept(text)) this.rejectToken(`"${text}"`);
  }

  private rejectToken(expected: string): never {
    const { type, text } = this.token;
    const actual = type === 'end' ? 'the end of the text' : JSON.stringify(text);
    throw this.createFault(`Expected ${expected}, but found ${actual}`);
  }

  protected createNode(start: number, data: ExpressionData): Expression {
    return Object.assign(data, { start, end: this.previousEnd });
  }

  private parseNested<Result>(parse: () => Result): Result {
    if (++this.depth > MAX_NESTING_DEPTH)
      throw this.createFault('The program is nested too deeply');
    const result = parse();
    this.depth--;
    return result;
  }

  private parseList<Item>(separator: string, parseItem: () => Item): Item[] {
    const items = [parseItem()];
    while (this.accept(separator)) items.push(parseItem());
    return items;
  }

  private parseUntil(terminator: string): Expression {
    const expression = this.parsePipe();
    this.expect(terminator);
    return expression;
  }

  private parseName(): string {
    const { type, text } = this.token;
    if (type !== 'name' || KEYWORDS.has(text)) this.rejectToken('a name');
    return this.advance().text;
  }

  private parseVariableName(): string {
    if (this.token.type !== 'variable' || this.isAt('$__loc__')) this.rejectToken('a variable');
    return this.advance().text.slice(1);
  }

  private parseImport(): ImportDirective {
    const { start, text: keyword } = this.advance();
    const path = this.parseString();
    if (path.type !== 'literal') throw this.createFault('Import path must be constant', path);
    const directive: ImportDirective = {
      start,
      end: path.end,
      path: path.value as string,
      isData: false,
    };
    if (keyword === 'import') {
      this.expect('as');
      directive.isData = this.token.type === 'variable';
      directive.alias = directive.isData ? this.parseVariableName() : this.parseName();
    }
    if (!this.accept(';')) directive.metadata = this.parseUntil(';');
    return directive;
  }

  private parseDefinitions(): Definition[] {
    const definitions: Definition[] = [];
    while (this.isAt('def')) {
      const { start } = this.advance();
      const name = this.parseName();
      let parameters: string[] = [];
      if (this.accept('(')) {
        parameters = this.parseList(';', () =>
          this.token.type === 'variable' ? `$${this.parseVariableName()}` : this.parseName(),
        );
        this.expect(')');
      }
      this.expect(':');
      const body = this.parseUntil(';');
      definitions.push({ name, parameters, body, start, end: this.previousEnd });
    }
    return definitions;
  }

  private parsePipe(): Expression {
    return this.parsePipeOf(() => {
      const { start } = this.token;
      const items = this.parseList(',', () => this.parseBinding());
      return items.length === 1 ? items[0] : this.createNode(start, { type: 'comma', items });
    });
  }

  private parsePipeOf(parseStage: () => Expression): Expression {
    return this.parseNested(() => this.parseList('|', parseStage)).reduceRight((right, left) =>
      this.createNode(left.start, { type: 'pipe', left, right }),
    );
  }

  /** The body of a definition, label or binding extends as far to the right as possible. */
  private parseBinding(): Expression {
    const { start } = this.token;
    if (this.isAt('def')) {
      const definitions = this.parseDefinitions();
      return this.createNode(start, { type: 'define', definitions, body: this.parsePipe() });
    }
    if (this.accept('label')) {
      const name = this.parseVariableName();
      this.expect('|');
      return this.createNode(start, { type: 'label', name, body: this.parsePipe() });
    }
    const source = this.parseBinary();
    if (!this.isAt('as')) return source;
    const patterns = this.parsePatterns();
    this.expect('|');
    return this.createNode(start, { type: 'bind', source, patterns, body: this.parsePipe() });
  }

  private parseBinary(minPrecedence = ALTERNATIVE): Expression {
    const { start } = this.token;
    let left = this.parseTerm();
    for (;;) {
      const precedence = PRECEDENCES.get(this.token.text) ?? 0;
      if (precedence < minPrecedence) return left;
      const operator = this.advance().text;
      const right = this.parseNested(() =>
        this.parseBinary(precedence === ALTERNATIVE ? precedence : precedence + 1),
      );
      left = this.createNode(
        start,
        precedence === ASSIGNMENT
          ? { type: 'assign', operator: operator as AssignmentOperator, left, right }
          : { type: 'binary', operator: operator as BinaryOperator, left, right },
      );
      const isAssociative = precedence !== ASSIGNMENT && precedence !== COMPARISON;
      if (!isAssociative && PRECEDENCES.get(this.token.text) === precedence) {
        throw this.createFault(
          `"${this.token.text}" cannot follow "${operator}" without parentheses`,
        );
      }
    }
  }

  private parseTerm(): Expression {
    const { start } = this.token;
    let term = this.parseNested(() => this.parsePrimary());
    for (;;) {
      if (this.acceptQuestionMark()) term = this.createNode(start, { type: 'try', body: term });
      else if (this.token.type === 'field' || this.isAt('[') || this.accept('.')) {
        term = this.parseSuffix(start, term);
      } else return term;
    }
  }

  /** After a term, `?//` is `?` followed by `//`. */
  private acceptQuestionMark(): boolean {
    if (!this.isAt('?//')) return this.accept('?');
    this.advance(this.token.start + 1);
    return true;
  }

  protected parseSuffix(start: number, target: Expression): Expression {
    let key: Expression | undefined;
    if (this.token.type === 'field') key = this.parseLiteralKey(1);
    else if (!this.accept('[')) key = this.parseString();
    else if (this.accept(']')) {
      return this.createNode(start, {
        type: 'iterate',
        target,
        isOptional: this.acceptQuestionMark(),
      });
    } else {
      key = this.isAt(':') ? undefined : this.parsePipe();
      if (this.accept(':') || !key) {
        const to = key && this.accept(']') ? undefined : this.parseUntil(']');
        const isOptional = this.acceptQuestionMark();
        return this.createNode(start, { type: 'slice', target, from: key, to, isOptional });
      }
      this.expect(']');
    }
    return this.createNode(start, {
      type: 'index',
      target,
      key,
      isOptional: this.acceptQuestionMark(),
    });
  }

  /** Converts the current token to a string literal, without `prefixLength` characters. */
  private parseLiteralKey(prefixLength: number): Expression {
    const { start, text } = this.advance();
    return this.createNode(start, { type: 'literal', value: text.slice(prefixLength) });
  }

  private parsePrimary(): Expression {
    const { type, text, start } = this.token;
    if (type === 'field') return { type: 'identity', start, end: start };
    if (text === '"' || type === 'format') return this.parseStringOrFormat();
    if (this.accept('(')) return this.parseUntil(')');
    if (this.accept('.')) {
      const identity = this.createNode(start, { type: 'identity' });
      return this.isAt('"') ? this.parseSuffix(start, identity) : identity;
    }
    return this.createNode(start, this.parsePrimaryData());
  }

  private parsePrimaryData(): ExpressionData {
    const { type, text } = this.token;
    if (type === 'number') return { type: 'number', text: this.advance().text };
    if (type === 'variable') return { type: 'variable', name: this.advance().text.slice(1) };
    if (type === 'name' && !KEYWORDS.has(text)) return this.parseCall();
    if (this.accept('..')) return { type: 'call', name: 'recurse', args: [] };
    if (this.accept('-')) return { type: 'negate', operand: this.parseTerm() };
    if (this.accept('['))
      return this.accept(']') ? { type: 'array' } : { type: 'array', body: this.parseUntil(']') };
    if (this.accept('{')) return { type: 'object', entries: this.parseObjectEntries() };
    if (this.accept('if')) return this.parseConditional();
    if (this.accept('break')) return { type: 'break', name: this.parseVariableName() };
    if (this.accept('try')) {
      const body = this.parseTerm();
      return this.accept('catch')
        ? { type: 'try', body, handler: this.parseTerm() }
        : { type: 'try', body };
    }
    if (this.accept('reduce') || this.accept('foreach')) return this.parseFold(text === 'reduce');
    return this.rejectToken('an expression');
  }

  private parseCall(): ExpressionData {
    const name = this.advance().text;
    if (this.accept('(')) {
      const args = this.parseList(';', () => this.parsePipe());
      this.expect(')');
      return { type: 'call', name, args };
    }
    const value = LITERALS.get(name);
    return value === undefined ? { type: 'call', name, args: [] } : { type: 'literal', value };
  }

  private parseConditional(): ExpressionData {
    const condition = this.parseUntil('then');
    const consequent = this.parsePipe();
    const { start } = this.token;
    let alternate: Expression | undefined;
    if (this.accept('elif'))
      alternate = this.createNode(
        start,
        this.parseNested(() => this.parseConditional()),
      );
    else if (this.accept('else')) alternate = this.parseUntil('end');
    else this.expect('end');
    return { type: 'if', condition, consequent, alternate };
  }

  private parseFold(isReduce: boolean): ExpressionData {
    const source = this.parseBinary();
    const patterns = this.parsePatterns();
    this.expect('(');
    const fold = { source, patterns, initial: this.parseUntil(';'), update: this.parsePipe() };
    const extract = !isReduce && this.accept(';') ? this.parsePipe() : undefined;
    this.expect(')');
    return isReduce ? { type: 'reduce', ...fold } : { type: 'foreach', ...fold, extract };
  }

  private parseStringOrFormat(): Expression {
    const { type, start } = this.token;
    const format = type === 'format' ? this.advance().text.slice(1) : 'text';
    if (!this.isAt('"')) return this.createNode(start, { type: 'format', name: format });
    const parts: Array<string | Expression> = [];
    for (;;) {
      const { value, isLast } = this.readStringSegment();
      if (isLast && parts.length === 0) return this.createNode(start, { type: 'literal', value });
      if (value !== '') parts.push(value);
      if (isLast) return this.createNode(start, { type: 'template', format, parts });
      parts.push(this.parsePipe());
      if (!this.isAt(')')) this.rejectToken('")"');
    }
  }

  private parseString(): Expression {
    if (!this.isAt('"') && this.token.type !== 'format') this.rejectToken('a string');
    const string = this.parseStringOrFormat();
    return string.type === 'format' ? this.rejectToken('a string') : string;
  }

  private parseKey(): Expression {
    if (this.token.type === 'name') return this.parseLiteralKey(0);
    if (this.accept('(')) return this.parseUntil(')');
    return this.isAt('"') || this.token.type === 'format'
      ? this.parseString()
      : this.rejectToken('an object key');
  }

  private parseObjectEntries(): ObjectEntry[] {
    const entries: ObjectEntry[] = [];
    while (!this.accept('}')) {
      entries.push(this.parseObjectEntry());
      if (!this.accept(',') && !this.isAt('}')) this.rejectToken('"," or "}"');
    }
    return entries;
  }

  protected parseObjectEntry(): ObjectEntry {
    const { type, text, start } = this.token;
    const key = type === 'variable' ? this.parsePrimary() : this.parseKey();
    if (this.accept(':')) return { key, value: this.parsePipeOf(() => this.parseBinary()) };
    if (text === '(') this.rejectToken('":"');
    if (type !== 'variable') return { key };
    return { key: this.createNode(start, { type: 'literal', value: text.slice(1) }), value: key };
  }

  private parsePatterns(): Pattern[] {
    this.expect('as');
    return this.parseList('?//', () => this.parsePattern());
  }

  private parsePattern(): Pattern {
    if (this.accept('[')) {
      const items = this.parseNested(() => this.parseList(',', () => this.parsePattern()));
      this.expect(']');
      return { type: 'array', items };
    }
    if (!this.accept('{')) return { type: 'variable', name: this.parseVariableName() };
    const entries = this.parseNested(() =>
      this.parseList(',', () => this.parsePatternEntries()),
    ).flat();
    this.expect('}');
    return { type: 'object', entries };
  }

  /** `$name: pattern` binds the member twice, so it has two entries. */
  private parsePatternEntries(): Array<{ key: Expression; pattern: Pattern }> {
    if (this.token.type !== 'variable') {
      const key = this.parseKey();
      this.expect(':');
      return [{ key, pattern: this.parsePattern() }];
    }
    const { start } = this.token;
    const name = this.parseVariableName();
    const key = this.createNode(start, { type: 'literal', value: name });
    const patterns: Pattern[] = [{ type: 'variable', name }];
    if (this.accept(':')) patterns.push(this.parsePattern());
    return patterns.map((pattern) => ({ key, pattern }));
  }
}
