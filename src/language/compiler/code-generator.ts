// biome-ignore-all lint/correctness/noVoidTypeReturn: in continuation-passing style, each case ends in a tail call
/**
 * Generates JavaScript for terms. `generate` writes the code of a term and calls the continuation
 * at compile time where an output is available, so a pipeline becomes nested loops. A term with at
 * most one output stores it in a variable instead, and `undefined` means no output.
 */

import { Key } from '../../engine/kernels/key.ts';
import { NUMBER } from '../../engine/kernels/tape.ts';
import { getValueType, isTruthy } from '../../value/value.ts';
import { ARITHMETIC, compareOperands, testEquality, toRangeBound } from '../runtime/arithmetic.ts';
import { toObjectKey } from '../runtime/coercion.ts';
import { DEPTH_SIGNAL, MAX_NATIVE_DEPTH, TailCall } from '../runtime/heap-frames.ts';
import {
  canIndex,
  getIndex,
  getMember,
  iterateChildren,
  pushChildren,
  reportMissingKey,
} from '../runtime/indexing.ts';
import {
  createRootNode,
  getChildNodes,
  getDescendantNode,
  getIndexNode,
  pushChildNodes,
  replaceNodeValue,
  toPathArray,
} from '../runtime/path-node.ts';
import { assertCapacity, ProgramError, reserveInput, trackResult } from '../runtime/runtime.ts';
import { AT_MOST_ONE, EXACTLY_ONE, MANY } from './cardinality.ts';
import {
  type Block,
  bindVariable,
  CodeWriter,
  type Context,
  type Continuation,
  type Environment,
  extendContext,
  type Frame,
  type FunctionInstance,
  findResolution,
  markDuplicable,
  type Resolution,
  removeTailPosition,
  toValueContext,
} from './code-writer.ts';
import type { Binding, FunctionDefinition, Term, TermOf } from './term.ts';

export interface GeneratorOptions {
  /** Compiles functions to generators for `runHeapFrames`, whose depth the call stack does not bound. */
  usesHeapFrames: boolean;
  reportsMissingKeys: boolean;
}

/** Nested inlining can grow exponentially, so later calls are compiled as calls. */
const MAX_INLINED_CALLS = 2000;
const CAPACITY_CHECK_MASK = 2 ** 18 - 1;

export abstract class CodeGenerator extends CodeWriter {
  /** True if the code has a recursive call other than a loop. */
  hasRecursion = false;
  private inlinedCallCount = 0;
  private readonly globalFunctions = new Map<FunctionDefinition, Resolution>();

  constructor(
    definitions: readonly FunctionDefinition[],
    private readonly options: GeneratorOptions,
  ) {
    super(definitions);
  }

  protected abstract generateModification(
    term: TermOf<'update' | 'delete'>,
    input: string,
    context: Context,
  ): string;
  protected abstract generateFold(
    term: TermOf<'fold'>,
    input: string,
    context: Context,
    next: Continuation,
  ): void;

  /** Returns the body of a function `(constants, runtime, checkLimits)` that returns the entry point. */
  generateProgram(term: Term): string {
    this.write('let stepsUntilCheck = 0;');
    const main = this.writeFunction(['input', 'emit'], {}, () => {
      this.generate(
        term,
        'input',
        { environment: undefined },
        markDuplicable((output) => this.write(`emit(${output});`)),
      );
    });
    this.write(`return ${main};`);
    return this.getSource();
  }

  /** Calls `next` once at compile time, or any number of times if it is duplicable. */
  protected generate(term: Term, input: string, context: Context, next: Continuation): void {
    const cardinality = this.getCardinality(term, context.environment);
    if (cardinality === MANY || next.isDuplicable) this.generateTerm(term, input, context, next);
    else if (cardinality === EXACTLY_ONE) next(this.evaluate(term, input, context));
    else this.writeIfDefined(this.evaluate(term, input, context), next);
  }

  /** Returns a variable with the last output of `term`, or undefined if it has none. */
  protected evaluate(term: Term, input: string, context: Context): string {
    if (term.type === 'identity') return input;
    if (!context.isPath && term.type === 'constant') return this.addConstant(term.value);
    if (!context.isPath && term.type === 'variable') return this.getVariable(term.binding, context);
    const result = this.declareVariable();
    this.generateTerm(term, input, context, this.assignTo(result));
    return result;
  }

  /** Generates `term` in value mode, whatever the mode of `context`. */
  protected generateValue(term: Term, input: string, context: Context, next: Continuation): void {
    this.generate(
      term,
      context.isPath ? this.declareConstant(`${input}.value`) : input,
      toValueContext(context),
      next,
    );
  }

  /** Generates each combination of the values of `terms`. The first term varies slowest. */
  private generateValues(
    terms: Term[],
    input: string,
    context: Context,
    next: (values: string[]) => void,
  ): void {
    const values: string[] = [];
    const value = context.isPath ? this.declareConstant(`${input}.value`) : input;
    const generateRest = (): void => {
      while (values.length < terms.length && this.isSingle(terms[values.length], context)) {
        values.push(this.evaluate(terms[values.length], value, toValueContext(context)));
      }
      if (values.length === terms.length) next(values);
      else {
        this.generate(terms[values.length], value, toValueContext(context), (output) => {
          values.push(output);
          generateRest();
        });
      }
    };
    generateRest();
  }

  protected isSingle(term: Term, context: Context): boolean {
    return this.getCardinality(term, context.environment) === EXACTLY_ONE;
  }

  protected writeIfDefined(variable: string, next: Continuation): void {
    this.writeBlock(`if (${variable} !== undefined)`, () => next(variable));
  }

  protected formatTest(value: string): string {
    return `(${value} === true || ${value} !== false && ${this.formatCall(isTruthy, value)})`;
  }

  /** Passes a computed value to `next`. In path mode, it is paired with the path of `input`. */
  protected yieldValue(
    expression: string,
    input: string,
    context: Context,
    next: Continuation,
  ): void {
    next(
      this.declareConstant(
        context.isPath ? this.formatCall(replaceNodeValue, input, expression) : expression,
      ),
    );
  }

  private getVariable(binding: Binding, context: Context): string {
    return (findResolution(context.environment, binding) as { name: string }).name;
  }

  /** A continuation is in tail position only if the terms that precede it cannot be resumed. */
  private restrictTail(next: Continuation, preceding: Term[], context: Context): Continuation {
    const isResumable = preceding.some(
      (term) => this.getCardinality(term, context.environment) > AT_MOST_ONE,
    );
    return isResumable ? removeTailPosition(next) : next;
  }

  private generateTerm(term: Term, input: string, context: Context, next: Continuation): void {
    const yieldValue = (expression: string): void =>
      this.yieldValue(expression, input, context, next);
    const getInputValue = (): string =>
      context.isPath ? this.declareConstant(`${input}.value`) : input;
    switch (term.type) {
      case 'identity':
        return next(input);
      case 'constant':
        return yieldValue(this.addConstant(term.value));
      case 'variable':
        return yieldValue(this.getVariable(term.binding, context));
      case 'pipe': {
        const rest = this.restrictTail(next, [term.left], context);
        return this.generate(term.left, input, context, (output) =>
          this.generate(term.right, output, context, rest),
        );
      }
      case 'comma':
        return this.generateComma(term.items, input, context, next);
      case 'index':
        return this.generateIndex(term, input, context, next);
      case 'iterate':
        return this.generate(term.target, input, context, (target) => {
          const children = this.formatCall(
            context.isPath ? getChildNodes : iterateChildren,
            target,
            String(term.isOptional),
          );
          const child = this.createName();
          this.writeLoop(`for (const ${child} of ${children})`, () => next(child));
        });
      case 'descend': {
        const stack = this.declareConstant(`[${input}]`);
        return this.writeLoop(`while (${stack}.length > 0)`, () => {
          const node = this.declareConstant(`${stack}.pop()`);
          next(node);
          this.write(
            `${this.formatCall(context.isPath ? pushChildNodes : pushChildren, stack, node)};`,
          );
        });
      }
      case 'array':
        return yieldValue(this.collectOutputs(term.body, getInputValue(), toValueContext(context)));
      case 'object':
        return this.generateValues(term.items, input, context, (values) => {
          const object = this.declareConstant('new Map()');
          for (let index = 0; index < values.length; index += 2) {
            const key =
              term.items[index].type === 'constant'
                ? values[index]
                : this.formatCall(toObjectKey, values[index]);
            this.write(`${object}.set(${key}, ${values[index + 1]});`);
          }
          yieldValue(object);
        });
      case 'binary':
        return this.generateValues([term.right, term.left], input, context, ([right, left]) =>
          yieldValue(this.formatOperator(term, left, right)),
        );
      case 'range':
        return this.generateValues(term.items, input, context, (bounds) => {
          const [start, end, step] = bounds.map((bound) =>
            this.declareConstant(this.formatCall(toRangeBound, bound)),
          );
          const value = this.createName();
          const condition = `${step} > 0 ? ${value} < ${end} : ${step} < 0 && ${value} > ${end}`;
          this.writeLoop(`for (let ${value} = ${start}; ${condition}; ${value} += ${step})`, () =>
            yieldValue(value),
          );
        });
      case 'native':
        return this.generateNative(term, input, context, next);
      case 'if':
        return this.generateConditional(term, input, context, next);
      case 'alternative':
        return this.generateAlternative(term, input, context, next);
      case 'try':
        return this.generateTry(term, input, context, next);
      case 'bind': {
        const rest = this.restrictTail(next, [term.source], context);
        return this.generateValue(term.source, input, context, (value) =>
          this.generate(term.body, input, bindVariable(context, term.binding, value), rest),
        );
      }
      case 'label':
        return this.writeLabel((label) =>
          this.generate(
            term.body,
            input,
            extendContext(context, term.binding, label),
            removeTailPosition(next),
          ),
        );
      case 'break':
        return this.writeBreak(findResolution(context.environment, term.binding) as Resolution);
      case 'first':
        return this.writeIfDefined(this.evaluateFirst(term.body, input, context), next);
      case 'path':
        return this.generate(
          term.body,
          this.declareConstant(this.formatCall(createRootNode, getInputValue())),
          { ...context, isPath: true },
          (node) => yieldValue(this.formatCall(toPathArray, node)),
        );
      case 'release':
        return this.generate(term.body, input, context, (output) => {
          this.write(`if (typeof ${output} === 'object') ${context.owner}.release(${output});`);
          next(output);
        });
      case 'update':
      case 'delete':
        return yieldValue(
          this.generateModification(term, getInputValue(), toValueContext(context)),
        );
      case 'fold':
        return this.generateFold(term, input, context, removeTailPosition(next));
      case 'define':
        return this.generate(term.body, input, this.defineFunction(term.definition, context), next);
      case 'call':
        return this.generateCall(term, input, context, next);
      case 'parameter': {
        const resolution = findResolution(context.environment, term.binding) as Resolution;
        if (resolution.kind === 'inlined')
          return this.generate(
            resolution.term,
            input,
            { ...context, environment: resolution.environment },
            next,
          );
        const closure = `${this.getVariable(term.binding, context)}[${context.isPath ? 1 : 0}]`;
        return this.write(`${this.formatInvocation(closure, [input, this.createCallback(next)])};`);
      }
    }
  }

  protected collectOutputs(term: Term, input: string, context: Context): string {
    const items = term.type === 'comma' ? term.items : [term];
    if (items.every((item) => this.isSingle(item, context))) {
      return this.declareConstant(
        `[${items.map((item) => this.evaluate(item, input, context)).join(', ')}]`,
      );
    }
    const array = this.declareConstant('[]');
    const check = this.formatCall(assertCapacity, "'Array construction'", `${array}.length`);
    this.generate(
      term,
      input,
      context,
      markDuplicable((item) =>
        this.write(`if ((${array}.push(${item}) & ${CAPACITY_CHECK_MASK}) === 0) ${check};`),
      ),
    );
    return array;
  }

  protected formatOperator(term: TermOf<'binary'>, left: string, right: string): string {
    const { operator } = term;
    const areNumbers = `typeof ${left} === 'number' && typeof ${right} === 'number'`;
    if (operator === '==' || operator === '!=') {
      const areSameType = `typeof ${left} === typeof ${right} && typeof ${left} !== 'object'`;
      const hasConstantNumber = [term.left, term.right].some(
        (operand) => operand.type === 'constant' && getValueType(operand.value) === NUMBER,
      );
      const general = this.formatCall(
        testEquality,
        left,
        right,
        'runtime',
        String(hasConstantNumber),
      );
      return `${operator === '!=' ? '!' : ''}(${areSameType} ? ${left} === ${right} : ${general})`;
    }
    if (!(operator in ARITHMETIC)) {
      // NaN takes the general path, because it is less than every number.
      const general = `${this.formatCall(compareOperands, left, right, 'runtime')} ${operator} 0`;
      return `(${areNumbers} && ${left} === ${left} && ${right} === ${right} ? ${left} ${operator} ${right} : ${general})`;
    }
    const general = this.formatCall(ARITHMETIC[operator as keyof typeof ARITHMETIC], left, right);
    let guard = areNumbers;
    if (operator === '/') guard += ` && ${right} !== 0`;
    if (operator === '%')
      guard += ` && (${left} | 0) === ${left} && ${left} > 0 && (${right} | 0) === ${right} && ${right} > 0`;
    return `(${guard} ? ${left} ${operator} ${right} : ${general})`;
  }

  /** Returns the code that reads the child of `target` at `key`, which is the value of `keyTerm`. */
  protected formatIndex(target: string, key: string, keyTerm: Term): string {
    if (keyTerm.type !== 'constant' || typeof keyTerm.value !== 'string')
      return this.formatCall(getIndex, target, key);
    return this.formatCall(getMember, target, this.addConstant(new Key(keyTerm.value)));
  }

  private generateIndex(
    term: TermOf<'index'>,
    input: string,
    context: Context,
    next: Continuation,
  ): void {
    this.generateValue(term.key, input, context, (key) =>
      this.generate(term.target, input, context, (target) => {
        const yieldChild = (): void => {
          if (context.owner && !context.isPath)
            this.write(`${context.owner}.releaseIfSliced(${target}, ${key});`);
          const child = this.declareConstant(
            context.isPath
              ? this.formatCall(getIndexNode, target, key)
              : this.formatIndex(target, key, term.key),
          );
          if (
            this.options.reportsMissingKeys &&
            !context.isPath &&
            !term.isOptional &&
            term.key.type === 'constant'
          ) {
            this.write(
              `if (${child} === null) ${this.formatCall(reportMissingKey, target, key, 'runtime')};`,
            );
          }
          next(child);
        };
        if (!term.isOptional) yieldChild();
        else
          this.writeBlock(
            `if (${this.formatCall(canIndex, context.isPath ? `${target}.value` : target, key)})`,
            yieldChild,
          );
      }),
    );
  }

  private generateNative(
    term: TermOf<'native'>,
    input: string,
    context: Context,
    next: Continuation,
  ): void {
    const { call, outputs, ignoresInput } = term.native;
    this.generateValues(term.args.toReversed(), input, context, (values) => {
      if (context.isPath && term.name === 'getpath/1')
        return next(this.declareConstant(this.formatCall(getDescendantNode, input, values[0])));
      const operation = this.addConstant(`The builtin ${term.name.replace(/^_/, '')}`);
      const inputValue = context.isPath ? `${input}.value` : input;
      const checkedInput = ignoresInput
        ? inputValue
        : this.formatCall(reserveInput, operation, inputValue);
      const args = ['runtime', checkedInput, ...values.toReversed()];
      const expression = `${this.addConstant(call)}.call(${args.join(', ')})`;
      const yieldValue = (value: string): void => this.yieldValue(value, input, context, next);
      if (outputs === 'optional')
        return this.writeIfDefined(this.declareConstant(expression), yieldValue);
      if (outputs !== 'many')
        return yieldValue(this.formatCall(trackResult, operation, expression));
      const item = this.createName();
      return this.writeLoop(`for (const ${item} of ${expression})`, () => yieldValue(item));
    });
  }

  /** Calls `generateBranches` with a continuation that it may use more than once. */
  private shareContinuation(
    next: Continuation,
    generateBranches: (shared: Continuation) => void,
  ): void {
    generateBranches(next.isDuplicable ? next : this.callCallback(this.createCallback(next)));
  }

  private generateComma(items: Term[], input: string, context: Context, next: Continuation): void {
    if (
      items.length > 1 &&
      !next.isDuplicable &&
      items.every((item) => this.getCardinality(item, context.environment) !== MANY)
    ) {
      const index = this.createName();
      this.writeBlock(`for (let ${index} = 0; ${index} < ${items.length}; ${index}++)`, () => {
        const output = this.declareVariable();
        this.writeBlock(`switch (${index})`, () => {
          for (const [position, item] of items.entries()) {
            this.writeBlock(`case ${position}:`, () =>
              this.generate(item, input, context, this.assignTo(output)),
            );
            this.write('break;');
          }
        });
        this.writeIfDefined(output, next);
      });
    } else if (items.length > 0) {
      this.shareContinuation(next, (shared) => {
        for (const [position, item] of items.entries()) {
          this.generate(
            item,
            input,
            context,
            position === items.length - 1 ? shared : removeTailPosition(shared),
          );
        }
      });
    }
  }

  private generateConditional(
    term: TermOf<'if'>,
    input: string,
    context: Context,
    next: Continuation,
  ): void {
    const { condition, consequent, alternate } = term;
    const rest = this.restrictTail(next, [condition], context);
    this.generateValue(condition, input, context, (value) => {
      const writeBranches = (shared: Continuation): void => {
        this.writeBlock(`if ${this.formatTest(value)}`, () =>
          this.generate(consequent, input, context, shared),
        );
        this.writeBlock('else', () => this.generate(alternate, input, context, shared));
      };
      if (
        rest.isDuplicable ||
        [consequent, alternate].some(
          (branch) => this.getCardinality(branch, context.environment) === MANY,
        )
      ) {
        this.shareContinuation(rest, writeBranches);
      } else {
        const result = this.declareVariable();
        writeBranches(this.assignTo(result));
        this.writeIfDefined(result, rest);
      }
    });
  }

  private generateAlternative(
    { left, right }: TermOf<'alternative'>,
    input: string,
    context: Context,
    next: Continuation,
  ): void {
    this.shareContinuation(next, (shared) => {
      const hasOutput = this.declareVariable('false');
      this.generate(left, input, context, (output) =>
        this.writeBlock(
          `if ${this.formatTest(context.isPath ? `${output}.value` : output)}`,
          () => {
            this.write(`${hasOutput} = true;`);
            shared(output);
          },
        ),
      );
      this.writeBlock(`if (!${hasOutput})`, () => this.generate(right, input, context, shared));
    });
  }

  /** The continuation runs inside the `try` block, so a flag excludes its errors from the handler. */
  private generateTry(
    { body, handler }: TermOf<'try'>,
    input: string,
    context: Context,
    next: Continuation,
  ): void {
    const hasHandler = handler.type !== 'comma' || handler.items.length > 0;
    const writeStatement = (shared: Continuation): void => {
      const isDownstream = this.declareVariable('false');
      this.writeBlock('try', () =>
        this.generate(body, input, context, (output) => {
          this.write(`${isDownstream} = true;`);
          shared(output);
          this.write(`${isDownstream} = false;`);
        }),
      );
      const error = this.createName();
      this.writeBlock(`catch (${error})`, () => {
        this.write(
          `if (${isDownstream} || !(${error} instanceof ${this.addConstant(ProgramError)})) throw ${error};`,
        );
        if (!hasHandler) return;
        this.yieldValue(`${error}.value`, input, context, (value) =>
          this.generate(handler, value, context, shared),
        );
      });
    };
    if (hasHandler) this.shareContinuation(next, writeStatement);
    else writeStatement(next);
  }

  protected evaluateFirst(term: Term, input: string, context: Context): string {
    if (this.getCardinality(term, context.environment) !== MANY)
      return this.evaluate(term, input, context);
    const result = this.declareVariable();
    this.writeLabel((label) =>
      this.generate(
        term,
        input,
        context,
        markDuplicable((output) => {
          this.write(`${result} = ${output};`);
          this.writeBreak(label);
        }),
      ),
    );
    return result;
  }

  /** A `break` is a jump within its label's frame, and otherwise throws a token. */
  private writeLabel(writeBody: (label: Resolution) => void): void {
    const label = {
      kind: 'label' as const,
      name: this.createName('label'),
      frame: this.frame,
      isThrown: false,
    };
    const opening = this.reserveBlock();
    this.writeBlock(`${label.name}:`, () => writeBody(label));
    if (!label.isThrown) return;
    opening.push(`const ${label.name} = {};`, 'try {');
    this.write(`} catch (error) { if (error !== ${label.name}) throw error; }`);
  }

  private writeBreak(label: Resolution): void {
    if (label.kind !== 'label') throw new Error('The target of a break is not a label');
    label.isThrown ||= label.frame !== this.frame;
    this.write(`${label.frame === this.frame ? 'break' : 'throw'} ${label.name};`);
  }

  private writeFunction(
    parameters: string[],
    frame: Frame,
    writeBody: () => void,
    name = this.createName('f'),
    block: Block = this.block,
  ): string {
    const outer = { block: this.block, frame: this.frame };
    this.block = [];
    this.frame = frame;
    block.push(this.block);
    this.writeBlock(
      `function${this.options.usesHeapFrames ? '*' : ''} ${name}(${['depth', ...parameters].join(', ')})`,
      writeBody,
    );
    Object.assign(this, outer);
    return name;
  }

  private formatInvocation(callee: string, args: string[]): string {
    const list = args.join(', ');
    return this.options.usesHeapFrames
      ? `(yield ${callee}(0, ${list}))`
      : `${callee}(depth + 1, ${list})`;
  }

  private createCallback(next: Continuation): string {
    const output = this.createName();
    return next.callback ?? this.writeFunction([output], {}, () => next(output));
  }

  private callCallback(callback: string): Continuation {
    return Object.assign(
      markDuplicable((output) => this.write(`${this.formatInvocation(callback, [output])};`)),
      { callback },
    );
  }

  protected defineFunction(definition: FunctionDefinition, context: Context): Context {
    const resolution: Resolution = {
      kind: 'function',
      block: this.reserveBlock(),
      environment: undefined,
      instances: [],
    };
    const inner = extendContext(context, definition, resolution);
    resolution.environment = inner.environment;
    return inner;
  }

  private getFunction(
    definition: FunctionDefinition,
    environment: Environment,
  ): Resolution & { kind: 'function' } {
    if (definition.isGlobal && !this.globalFunctions.has(definition)) {
      this.globalFunctions.set(definition, {
        kind: 'function',
        block: this.globalBlock,
        environment: undefined,
        instances: [],
      });
    }
    return (this.globalFunctions.get(definition) ??
      findResolution(environment, definition)) as Resolution & { kind: 'function' };
  }

  /** Returns true, and counts the call, if the body of `definition` may replace a call of it. */
  protected reserveInlining(definition: FunctionDefinition): boolean {
    return !definition.isRecursive && this.inlinedCallCount++ < MAX_INLINED_CALLS;
  }

  protected getValueArguments({ definition, args }: TermOf<'call'>): Term[] {
    return args.filter((_, index) => definition.parameters[index].kind === 'value');
  }

  /** Returns the context of an inlined body. `values` correspond to `getValueArguments`. */
  protected bindArguments(
    { definition, args }: TermOf<'call'>,
    values: string[],
    context: Context,
  ): Context {
    let inner: Context = {
      ...context,
      environment: this.getFunction(definition, context.environment).environment,
    };
    let valueIndex = 0;
    for (const [index, parameter] of definition.parameters.entries()) {
      inner =
        parameter.kind === 'value'
          ? bindVariable(inner, parameter, values[valueIndex++])
          : extendContext(inner, parameter, {
              kind: 'inlined',
              term: args[index],
              environment: context.environment,
            });
    }
    return inner;
  }

  private generateCall(
    term: TermOf<'call'>,
    input: string,
    context: Context,
    outerNext: Continuation,
  ): void {
    const { definition } = term;
    const valueArguments = this.getValueArguments(term);
    const next = this.restrictTail(outerNext, valueArguments, context);
    this.generateValues(valueArguments, input, context, (values) => {
      if (this.reserveInlining(definition))
        return this.generate(
          definition.body,
          input,
          this.bindArguments(term, values, context),
          next,
        );
      const instance = this.instantiateFunction(definition, context);
      const args = [
        input,
        ...term.args.map((argument, index) =>
          definition.parameters[index].kind === 'value'
            ? (values.shift() as string)
            : this.createClosures(argument, context),
        ),
      ];
      const caller = next.tailOf === this.frame ? this.frame.instance : undefined;
      if (caller === instance) {
        return this.write(
          `${args.map((argument, index) => `${instance.parameters[index]} = ${argument};`).join(' ')} continue start;`,
        );
      }
      this.hasRecursion ||= definition.isRecursive && !instance.isComplete;
      if (instance.usesCallback) args.push(this.createCallback(next));
      if (this.options.usesHeapFrames && caller?.usesCallback === instance.usesCallback) {
        return this.write(
          `return new ${this.addConstant(TailCall)}(${instance.name}(0, ${args.join(', ')}));`,
        );
      }
      const invocation = this.formatInvocation(instance.name, args);
      return instance.usesCallback
        ? this.write(`${invocation};`)
        : this.writeIfDefined(this.declareConstant(invocation), next);
    });
  }

  /** Compiles a filter argument in value mode and in path mode. */
  private createClosures(argument: Term, context: Context): string {
    const resolution =
      argument.type === 'parameter'
        ? findResolution(context.environment, argument.binding)
        : undefined;
    if (resolution?.kind === 'variable') return resolution.name;
    const closures = [false, true].map((isPath) => {
      const [input, callback] = [this.createName(), this.createName()];
      return this.writeFunction([input, callback], {}, () =>
        this.generate(argument, input, { ...context, isPath }, this.callCallback(callback)),
      );
    });
    return this.declareConstant(`[${closures.join(', ')}]`);
  }

  /** Compiles `definition` in the mode of `context`, once. The body is a loop, for self tail calls. */
  private instantiateFunction(
    definition: FunctionDefinition,
    { isPath, environment: callerEnvironment }: Context,
  ): FunctionInstance {
    const { block, environment, instances } = this.getFunction(definition, callerEnvironment);
    const mode = isPath ? 1 : 0;
    if (instances[mode]) return instances[mode];
    const parameters = [undefined, ...definition.parameters].map(() => this.createName('p'));
    const usesCallback = this.getCardinality(definition.body, environment) === MANY;
    const instance = { name: this.createName('f'), parameters, usesCallback, isComplete: false };
    instances[mode] = instance;
    const [frame, callback] = [{ instance }, this.createName()];
    const writeBody = (): void => {
      this.write(`if (depth > ${MAX_NATIVE_DEPTH}) throw ${this.addConstant(DEPTH_SIGNAL)};`);
      const result = this.declareVariable();
      this.writeLoop('start: for (;;)', () => {
        // Closures capture these copies, which a tail call does not overwrite.
        const [input, ...args] = parameters.map((parameter) => this.declareConstant(parameter));
        const context = definition.parameters.reduce<Context>(
          (outer, parameter, index) => bindVariable(outer, parameter, args[index]),
          { environment, isPath },
        );
        const next = usesCallback ? this.callCallback(callback) : this.assignTo(result);
        this.generate(definition.body, input, context, Object.assign(next, { tailOf: frame }));
        this.write(`return ${result};`);
      });
    };
    this.writeFunction(
      usesCallback ? [...parameters, callback] : parameters,
      frame,
      writeBody,
      instance.name,
      block,
    );
    instance.isComplete = true;
    return instance;
  }
}
