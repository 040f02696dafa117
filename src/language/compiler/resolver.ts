/** Resolves the names in a syntax tree and lowers it to terms. Reports all non-grammar errors. */

import { NumberLiteral, parseNumberLiteral } from '../../value/decimal.ts';
import type { Value } from '../../value/value.ts';
import { findNative, listBuiltins } from '../builtins/native-registry.ts';
import { PRELUDE } from '../builtins/prelude.ts';
import { ARITHMETIC, negateValue } from '../runtime/arithmetic.ts';
import { describeValue, normalizeNumberText } from '../runtime/coercion.ts';
import { parseProgram } from '../syntax/parser.ts';
import type { Definition, Expression, Fold, Pattern, Span } from '../syntax/syntax-tree.ts';
import { createSyntaxFault, getLineNumber } from '../syntax/tokenizer.ts';
import {
  type Binding,
  bindTemporary,
  createConditional,
  createConstant,
  createPipe,
  EMPTY,
  type FunctionDefinition,
  IDENTITY,
  type Native,
  type Term,
} from './term.ts';

/** A linked list of declarations. A name is `$variable`, `*label` or `function/arity`. */
export type Scope =
  | {
      name: string;
      target: Binding | FunctionDefinition | { kind: 'constant'; value: Value };
      parent: Scope;
    }
  | undefined;

/** The state that the resolvers of a program, its modules and its builtins share. */
export interface Linkage {
  definitions: FunctionDefinition[];
  builtins: Map<string, FunctionDefinition>;
  /** The natives in use, by signature. A lazily loaded one is completed after resolution. */
  natives: Map<string, Native>;
}

type ExpressionOf<Type> = Extract<Expression, { type: Type }>;

const [NULL, TRUE, FALSE, ZERO, ONE] = [null, true, false, 0, 1].map(createConstant);
const INTRINSICS: Map<string, (args: Term[]) => Term> = new Map<string, (args: Term[]) => Term>([
  ['empty/0', () => EMPTY],
  ['recurse/0', () => ({ type: 'descend' })],
  ['path/1', ([body]) => ({ type: 'path', body })],
  ['first/1', ([body]) => ({ type: 'first', body })],
  ['del/1', ([body]) => ({ type: 'delete', body })],
  ['range/1', ([end]) => ({ type: 'range', items: [ZERO, end, ONE] })],
  ['range/2', (bounds) => ({ type: 'range', items: [...bounds, ONE] })],
  ['range/3', (items) => ({ type: 'range', items })],
  ['builtins/0', () => createConstant(listBuiltins([...INTRINSICS.keys(), ...PRELUDE.keys()]))],
]);

function findDeclaration(scope: Scope, name: string): NonNullable<Scope>['target'] | undefined {
  let entry = scope;
  while (entry && entry.name !== name) entry = entry.parent;
  return entry?.target;
}

function createIndex(target: Term, key: Term, isOptional = false): Term {
  return { type: 'index', target, key, isOptional };
}

function listVariables(pattern: Pattern): string[] {
  if (pattern.type === 'variable') return [pattern.name];
  const children =
    pattern.type === 'array' ? pattern.items : pattern.entries.map((entry) => entry.pattern);
  return children.flatMap(listVariables);
}

function hasOnlyLiteralKeys(pattern: Pattern): boolean {
  if (pattern.type === 'variable') return true;
  if (pattern.type === 'array') return pattern.items.every(hasOnlyLiteralKeys);
  return pattern.entries.every(
    (entry) => entry.key.type === 'literal' && hasOnlyLiteralKeys(entry.pattern),
  );
}

/** Returns the values of `terms` if all of them are constants. */
function getConstants(terms: Term[]): Value[] | undefined {
  return terms.every((term) => term.type === 'constant')
    ? terms.map((term) => term.value)
    : undefined;
}

function createObject(items: Term[]): Term {
  const values = getConstants(items);
  if (!values) return { type: 'object', items };
  const members = new Map<string, Value>();
  for (let index = 0; index < values.length; index += 2)
    members.set(values[index] as string, values[index + 1]);
  return createConstant(members);
}

export class Resolver {
  /** The functions whose bodies are being resolved. */
  private readonly openDefinitions = new Set<FunctionDefinition>();

  constructor(
    private readonly linkage: Linkage,
    private readonly text: string,
    private readonly file?: string,
  ) {}

  rejectNode(span: Span, reason: string): never {
    throw createSyntaxFault(this.text, span, reason, this.file);
  }

  /** Returns `scope` extended by the function. */
  declareFunction(
    node: Definition,
    scope: Scope,
    isGlobal: boolean,
  ): NonNullable<Scope> & { target: FunctionDefinition } {
    const definition: FunctionDefinition = {
      kind: 'function',
      parameters: [],
      body: EMPTY,
      isRecursive: false,
      isGlobal,
    };
    const outerScope = {
      name: `${node.name}/${node.parameters.length}`,
      target: definition,
      parent: scope,
    };
    let bodyScope: Scope = outerScope;
    const parameters = node.parameters.map((name) => {
      const filter: Binding = { kind: 'filter' };
      const value: Binding | undefined = name.startsWith('$') ? { kind: 'value' } : undefined;
      bodyScope = { name: `${value ? name.slice(1) : name}/0`, target: filter, parent: bodyScope };
      if (value) bodyScope = { name, target: value, parent: bodyScope };
      return { filter, value };
    });
    this.openDefinitions.add(definition);
    definition.body = this.resolve(node.body, bodyScope);
    this.openDefinitions.delete(definition);
    // `$name` also declares the filter `name`. Arguments are passed by value unless one is used so.
    const passesValues = !parameters.some(({ filter, value }) => value && filter.isUsed);
    definition.parameters = parameters.map(
      ({ filter, value }) => (passesValues && value) || filter,
    );
    for (const { filter, value } of passesValues ? [] : parameters.toReversed()) {
      const source: Term = { type: 'parameter', binding: filter };
      if (value) definition.body = { type: 'bind', source, binding: value, body: definition.body };
    }
    this.linkage.definitions.push(definition);
    return outerScope;
  }

  resolve(node: Expression, scope: Scope): Term {
    const resolveChild = (child: Expression | undefined, fallback = NULL): Term =>
      child ? this.resolve(child, scope) : fallback;
    switch (node.type) {
      case 'identity':
        return IDENTITY;
      case 'literal':
        return createConstant(node.value);
      case 'number':
        return createConstant(parseNumberLiteral(normalizeNumberText(node.text)));
      case 'format':
        return this.resolveFormat(node.name, node);
      case 'template':
        return node.parts
          .map((part) =>
            typeof part === 'string'
              ? createConstant(part)
              : createPipe(resolveChild(part), this.resolveFormat(node.format, node)),
          )
          .reduce((left, right) => ({ type: 'binary', operator: '+', left, right }));
      case 'index':
        return createIndex(resolveChild(node.target), resolveChild(node.key), node.isOptional);
      case 'slice': {
        const bounds = [
          createConstant('start'),
          resolveChild(node.from),
          createConstant('end'),
          resolveChild(node.to),
        ];
        return createIndex(resolveChild(node.target), createObject(bounds), node.isOptional);
      }
      case 'iterate':
        return { type: 'iterate', target: resolveChild(node.target), isOptional: node.isOptional };
      case 'array': {
        const body = resolveChild(node.body, EMPTY);
        const values = getConstants(body.type === 'comma' ? body.items : [body]);
        return values ? createConstant(values) : { type: 'array', body };
      }
      case 'object':
        return createObject(
          node.entries.flatMap((entry) => {
            const key = this.resolveKey(entry.key, scope);
            return [key, resolveChild(entry.value, createIndex(IDENTITY, key))];
          }),
        );
      case 'negate': {
        const operand = resolveChild(node.operand);
        if (node.operand.type === 'number' && operand.type === 'constant')
          return createConstant(negateValue(operand.value));
        return createPipe(operand, this.resolveBuiltin('_negate', [], node));
      }
      case 'binary':
        return lowerBinary(node.operator, resolveChild(node.left), resolveChild(node.right));
      case 'assign':
        return lowerAssignment(node.operator, resolveChild(node.left), resolveChild(node.right));
      case 'pipe':
        return createPipe(resolveChild(node.left), resolveChild(node.right));
      case 'comma':
        return { type: 'comma', items: node.items.map((item) => resolveChild(item)) };
      case 'if':
        return createConditional(
          resolveChild(node.condition),
          resolveChild(node.consequent),
          resolveChild(node.alternate, IDENTITY),
        );
      case 'try':
        return {
          type: 'try',
          body: resolveChild(node.body),
          handler: resolveChild(node.handler, EMPTY),
        };
      case 'reduce':
        return this.resolveFold(node, undefined, scope);
      case 'foreach':
        return this.resolveFold(
          node,
          node.extract ?? { type: 'identity', start: node.end, end: node.end },
          scope,
        );
      case 'bind':
        return this.bindPatterns(resolveChild(node.source), node.patterns, scope, (bodyScope) =>
          this.resolve(node.body, bodyScope),
        );
      case 'label': {
        const binding: Binding = { kind: 'label' };
        const body = this.resolve(node.body, {
          name: `*${node.name}`,
          target: binding,
          parent: scope,
        });
        return { type: 'label', binding, body };
      }
      case 'break': {
        const binding =
          findDeclaration(scope, `*${node.name}`) ??
          this.rejectNode(node, `The label $${node.name} is not defined`);
        return { type: 'break', binding: binding as Binding };
      }
      case 'variable':
        return this.resolveVariable(node, scope);
      case 'call':
        return this.resolveCall(node, scope);
      case 'define':
        return this.resolveDefinitions(node, scope);
    }
  }

  private resolveDefinitions(node: ExpressionOf<'define'>, outerScope: Scope): Term {
    let scope = outerScope;
    const definitions = node.definitions.map((definition) => {
      const declaration = this.declareFunction(definition, scope, false);
      scope = declaration;
      return declaration.target;
    });
    return definitions.reduceRight<Term>(
      (body, definition) => ({ type: 'define', definition, body }),
      this.resolve(node.body, scope),
    );
  }

  private resolveKey(node: Expression, scope: Scope): Term {
    const key = this.resolve(node, scope);
    if (key.type !== 'constant' || typeof key.value === 'string') return key;
    const binding: Binding = { kind: 'value' };
    // The value of a variable is not a property of the program text, so that error is catchable.
    if (node.type === 'variable')
      return { type: 'bind', source: key, binding, body: { type: 'variable', binding } };
    return this.rejectNode(node, `Cannot use ${describeValue(key.value)} as object key`);
  }

  private resolveFormat(name: string, span: Span): Term {
    if (name === 'text' || name === 'json')
      return this.resolveBuiltin(name === 'text' ? 'tostring' : 'tojson', [], span);
    return this.resolveBuiltin('format', [createConstant(name)], span);
  }

  private resolveVariable(node: Span & { name: string }, scope: Scope): Term {
    if (node.name === '__loc__') {
      const line = getLineNumber(this.text, node.start);
      return createConstant(
        new Map<string, Value>([
          ['file', this.file ?? '<top-level>'],
          ['line', line],
        ]),
      );
    }
    const target = findDeclaration(scope, `$${node.name}`);
    if (target?.kind === 'constant') return createConstant(target.value);
    if (target) return { type: 'variable', binding: target as Binding };
    return node.name === 'ENV'
      ? this.resolveBuiltin('_env', [], node)
      : this.rejectNode(node, `$${node.name} is not defined`);
  }

  private resolveCall(node: ExpressionOf<'call'>, scope: Scope): Term {
    const args = node.args.map((argument) => this.resolve(argument, scope));
    const target = findDeclaration(scope, `${node.name}/${args.length}`) as
      | Binding
      | FunctionDefinition
      | undefined;
    if (!target) return this.resolveBuiltin(node.name, args, node);
    if (target.kind !== 'function') {
      target.isUsed = true;
      return { type: 'parameter', binding: target };
    }
    target.isRecursive ||= this.openDefinitions.has(target);
    return { type: 'call', definition: target, args };
  }

  private resolveBuiltin(name: string, args: Term[], span: Span): Term {
    const signature = `${name}/${args.length}`;
    const intrinsic = INTRINSICS.get(signature);
    if (intrinsic) return intrinsic(args);
    const { builtins, natives } = this.linkage;
    const text = PRELUDE.get(signature);
    if (text) {
      const definition =
        builtins.get(signature) ??
        new Resolver(this.linkage, text).declareFunction(
          parseProgram(text).definitions[0],
          undefined,
          true,
        ).target;
      builtins.set(signature, definition);
      return { type: 'call', definition, args };
    }
    const native =
      natives.get(signature) ??
      findNative(signature) ??
      this.rejectNode(span, `${signature} is not defined`);
    natives.set(signature, native);
    return { type: 'native', name: signature, native, args };
  }

  private resolveFold(node: Fold & Span, extract: Expression | undefined, scope: Scope): Term {
    let { patterns } = node;
    let source = this.resolve(node.source, scope);
    if (patterns.length > 1 || !hasOnlyLiteralKeys(patterns[0])) {
      // Such patterns read the input and can generate several bindings, so they become the source.
      const names = patterns.flatMap(listVariables);
      source = this.bindPatterns(source, patterns, scope, (inner) => ({
        type: 'array',
        body: {
          type: 'comma',
          items: names.map((name) => this.resolveVariable({ ...node, name }, inner)),
        },
      }));
      patterns = [{ type: 'array', items: names.map((name) => ({ type: 'variable', name })) }];
    }
    const binding: Binding = { kind: 'value' };
    const resolveBody = (body: Expression): Term =>
      this.bindPattern({ type: 'variable', binding }, patterns[0], scope, (inner) =>
        this.resolve(body, inner),
      );
    const initial = this.resolve(node.initial, scope);
    return {
      type: 'fold',
      source,
      binding,
      initial,
      update: resolveBody(node.update),
      extract: extract && resolveBody(extract),
    };
  }

  /** With `?//`, every variable defaults to null, and an error selects the next pattern. */
  private bindPatterns(
    source: Term,
    patterns: Pattern[],
    scope: Scope,
    createBody: (scope: Scope) => Term,
  ): Term {
    if (patterns.length === 1) return this.bindPattern(source, patterns[0], scope, createBody);
    const defaults = patterns
      .flatMap(listVariables)
      .reduce<Scope>(
        (parent, name) => ({ name: `$${name}`, target: { kind: 'constant', value: null }, parent }),
        scope,
      );
    return bindTemporary(IDENTITY, (input) =>
      bindTemporary(source, (value) =>
        patterns
          .map((pattern) => this.bindPattern(value, pattern, defaults, createBody))
          .reduceRight((next, body) => ({ type: 'try', body, handler: createPipe(input, next) })),
      ),
    );
  }

  private bindPattern(
    source: Term,
    pattern: Pattern,
    scope: Scope,
    createBody: (scope: Scope) => Term,
  ): Term {
    if (pattern.type === 'variable') {
      const binding: Binding = source.type === 'variable' ? source.binding : { kind: 'value' };
      const body = createBody({ name: `$${pattern.name}`, target: binding, parent: scope });
      return source.type === 'variable' ? body : { type: 'bind', source, binding, body };
    }
    return bindTemporary(source, (container) => {
      const bindChild = (index: number, inner: Scope): Term => {
        const child =
          pattern.type === 'array' ? pattern.items[index] : pattern.entries[index]?.pattern;
        if (!child) return createBody(inner);
        const keyNode = pattern.type === 'object' ? pattern.entries[index].key : undefined;
        const key = keyNode ? this.resolveKey(keyNode, inner) : createConstant(index);
        const member = createIndex(
          container,
          key.type === 'constant' ? key : createPipe(container, key),
        );
        return this.bindPattern(member, child, inner, (next) => bindChild(index + 1, next));
      };
      return bindChild(0, scope);
    });
  }
}

function lowerBinary(operator: ExpressionOf<'binary'>['operator'], left: Term, right: Term): Term {
  if (operator === '//') return { type: 'alternative', left, right };
  if (operator === 'and')
    return createConditional(left, createConditional(right, TRUE, FALSE), FALSE);
  if (operator === 'or')
    return createConditional(left, TRUE, createConditional(right, TRUE, FALSE));
  if (operator in ARITHMETIC) return { type: 'binary', operator, left, right };
  return {
    type: 'binary',
    operator,
    left: simplifyComparand(left),
    right: simplifyComparand(right),
  };
}

/** Replaces a literal such as `1e6` with its double, which generated code compares inline. */
function simplifyComparand(term: Term): Term {
  const value =
    term.type === 'constant' && term.value instanceof NumberLiteral
      ? term.value.shortValue
      : Number.NaN;
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? createConstant(value) : term;
}

function lowerAssignment(
  operator: ExpressionOf<'assign'>['operator'],
  target: Term,
  right: Term,
): Term {
  if (operator === '|=') return { type: 'update', target, body: right };
  return bindTemporary(right, (value) => {
    const binaryOperator = operator.slice(0, -1) as ExpressionOf<'binary'>['operator'];
    return {
      type: 'update',
      target,
      body: operator === '=' ? value : lowerBinary(binaryOperator, IDENTITY, value),
    };
  });
}
