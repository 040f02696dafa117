/** The output and the lexical environment of the code generator. */

import { CardinalityAnalysis, MANY } from './cardinality.ts';
import type { Binding, FunctionDefinition, Term } from './term.ts';

/** Statements. A nested block can be filled after the statements that follow it. */
export type Block = Array<string | Block>;

/** The JavaScript function that is being generated. */
export interface Frame {
  /** Set if the frame is a jq function. */
  instance?: FunctionInstance;
}

/** A jq function compiled in one mode. It returns its output, or passes each to `callback`. */
export interface FunctionInstance {
  name: string;
  parameters: string[];
  usesCallback: boolean;
  /** False while the body is being generated, when a call of it is recursive. */
  isComplete: boolean;
}

export type Resolution =
  /** A JavaScript variable that holds a value, or the two closures of a filter argument. */
  | { kind: 'variable'; name: string }
  | { kind: 'inlined'; term: Term; environment: Environment }
  | { kind: 'label'; name: string; frame: Frame; isThrown: boolean }
  | { kind: 'function'; block: Block; environment: Environment; instances: FunctionInstance[] };

export type Environment =
  { key: Binding | FunctionDefinition; resolution: Resolution; parent: Environment } | undefined;

export interface Context {
  environment: Environment;
  /** In path mode, the input and the outputs are `PathNode`s instead of values. */
  isPath?: boolean;
  /** The variable that holds the `Owner` of the accumulator, for `release` terms. */
  owner?: string;
}

/** Generates the code that consumes one output, given the name of the variable that holds it. */
export interface Continuation {
  (output: string): void;
  /** True if the code is small and may be generated more than once. */
  isDuplicable?: boolean;
  /** Set if nothing runs in this frame after the code, so a call can be a tail call. */
  tailOf?: Frame;
  /** The name of a callback that is equivalent to the code. */
  callback?: string;
}

export function findResolution(
  environment: Environment,
  key: Binding | FunctionDefinition,
): Resolution | undefined {
  let entry = environment;
  while (entry && entry.key !== key) entry = entry.parent;
  return entry?.resolution;
}

export function extendContext(
  context: Context,
  key: Binding | FunctionDefinition,
  resolution: Resolution,
): Context {
  return { ...context, environment: { key, resolution, parent: context.environment } };
}

export function bindVariable(context: Context, binding: Binding, name: string): Context {
  return extendContext(context, binding, { kind: 'variable', name });
}

export function toValueContext(context: Context): Context {
  return context.isPath ? { ...context, isPath: false } : context;
}

export function markDuplicable(generate: (output: string) => void): Continuation {
  return Object.assign(generate, { isDuplicable: true });
}

export function removeTailPosition(next: Continuation): Continuation {
  return next.tailOf
    ? Object.assign((output: string) => next(output), next, { tailOf: undefined })
    : next;
}

export class CodeWriter {
  /** Everything that derives from the program text reaches the code only through this array. */
  readonly constants: unknown[] = [];
  protected readonly globalBlock: Block = [];
  protected block: Block = this.globalBlock;
  protected frame: Frame = {};
  private readonly constantNames = new Map<unknown, string>();
  private readonly analysis: CardinalityAnalysis;
  private nameCount = 0;

  constructor(definitions: readonly FunctionDefinition[]) {
    this.analysis = new CardinalityAnalysis(definitions);
  }

  /** Returns the body of a function with the parameter `constants`. */
  protected getSource(): string {
    const declarations = this.constants.map((_, index) => `const c${index} = constants[${index}];`);
    const statements = (this.globalBlock as unknown[]).flat(Number.POSITIVE_INFINITY);
    return ["'use strict';", ...declarations, ...statements].join('\n');
  }

  protected getCardinality(term: Term, environment: Environment): number {
    const { level, parameters } = this.analysis.analyzeTerm(term);
    return parameters.reduce((maximum, parameter) => {
      const resolution = findResolution(environment, parameter);
      return Math.max(
        maximum,
        resolution?.kind === 'inlined'
          ? this.getCardinality(resolution.term, resolution.environment)
          : MANY,
      );
    }, level);
  }

  protected createName(prefix = 'v'): string {
    return prefix + this.nameCount++;
  }

  /** Returns the name of a variable that holds `value`. */
  protected addConstant(value: unknown): string {
    // A `Map` does not distinguish -0 from 0.
    const key = Object.is(value, -0) ? this : value;
    const name = this.constantNames.get(key) ?? `c${this.constants.push(value) - 1}`;
    this.constantNames.set(key, name);
    return name;
  }

  /** Returns the code of a call of `operation`. An undefined argument is passed as such. */
  protected formatCall(
    operation: (...args: never[]) => unknown,
    ...args: Array<string | undefined>
  ): string {
    return `${this.addConstant(operation)}(${args.map(String).join(', ')})`;
  }

  protected write(statement: string): void {
    this.block.push(statement);
  }

  protected writeBlock(header: string, writeBody: () => void): void {
    this.write(`${header} {`);
    writeBody();
    this.write('}');
  }

  protected writeLoop(header: string, writeBody: () => void): void {
    this.writeBlock(header, () => {
      this.writeLimitCheck();
      writeBody();
    });
  }

  protected writeLimitCheck(): void {
    this.write('if (--stepsUntilCheck < 0) stepsUntilCheck = checkLimits();');
  }

  protected declareConstant(expression: string): string {
    const name = this.createName();
    this.write(`const ${name} = ${expression};`);
    return name;
  }

  protected declareVariable(expression = 'undefined'): string {
    const name = this.createName();
    this.write(`let ${name} = ${expression};`);
    return name;
  }

  protected assignTo(variable: string): Continuation {
    return markDuplicable((output) => this.write(`${variable} = ${output};`));
  }

  /** Appends an empty block to be filled later. */
  protected reserveBlock(): Block {
    const block: Block = [];
    this.block.push(block);
    return block;
  }
}
