/** The compiler's intermediate representation: names are resolved and shorthand is expanded. */

import type { Value } from '../../value/value.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { ArithmeticOperator, ComparisonOperator } from '../syntax/syntax-tree.ts';

/** A variable, label or parameter. Bindings are compared by identity. */
export interface Binding {
  kind: 'value' | 'filter' | 'label';
  isUsed?: boolean;
}

export interface FunctionDefinition {
  kind: 'function';
  parameters: Binding[];
  body: Term;
  isRecursive: boolean;
  /** True for a builtin or a module's function, which has no enclosing `define` term. */
  isGlobal: boolean;
}

export type NativeFunction = (
  this: Runtime,
  input: Value,
  ...args: Value[]
) => Value | undefined | Iterable<Value>;

/** A builtin written in TypeScript. Its arguments are values; the last one varies slowest. */
export interface Native {
  call: NativeFunction;
  /** `optional` returns undefined for no output, and `many` returns an iterable. */
  outputs?: 'optional' | 'many';
  /** True if the result is always a scalar. */
  isScalar?: boolean;
  ignoresInput?: boolean;
}

export type Term =
  | { type: 'identity' | 'descend' }
  | { type: 'constant'; value: Value }
  | { type: 'variable' | 'parameter' | 'break'; binding: Binding }
  | { type: 'native'; name: string; native: Native; args: Term[] }
  | { type: 'call'; definition: FunctionDefinition; args: Term[] }
  | { type: 'define'; definition: FunctionDefinition; body: Term }
  | { type: 'index'; target: Term; key: Term; isOptional: boolean }
  | { type: 'iterate'; target: Term; isOptional: boolean }
  | { type: 'array' | 'path' | 'first' | 'release'; body: Term }
  | { type: 'delete'; body: Term }
  /** `items` alternates keys and values. */
  | { type: 'object' | 'comma'; items: Term[] }
  /** `items` is the start, the end and the step. */
  | { type: 'range'; items: Term[] }
  | { type: 'binary'; operator: ArithmeticOperator | ComparisonOperator; left: Term; right: Term }
  | { type: 'pipe'; left: Term; right: Term }
  | { type: 'alternative'; left: Term; right: Term }
  /** `target |= body`, to which all assignment operators are reduced. */
  | { type: 'update'; target: Term; body: Term }
  | { type: 'if'; condition: Term; consequent: Term; alternate: Term }
  | { type: 'try'; body: Term; handler: Term }
  | { type: 'bind'; source: Term; binding: Binding; body: Term }
  | { type: 'label'; binding: Binding; body: Term }
  /** `reduce`, or `foreach` if `extract` is present. */
  | { type: 'fold'; source: Term; binding: Binding; initial: Term; update: Term; extract?: Term };

export type TermOf<Type extends Term['type']> = Term & { type: Type };

export const IDENTITY: Term = { type: 'identity' };
export const EMPTY: Term = { type: 'comma', items: [] };

export function createConstant(value: Value): Term {
  return { type: 'constant', value };
}

export function createPipe(left: Term, right: Term): Term {
  if (left.type === 'identity') return right;
  return right.type === 'identity' ? left : { type: 'pipe', left, right };
}

export function createConditional(condition: Term, consequent: Term, alternate: Term): Term {
  return { type: 'if', condition, consequent, alternate };
}

/** Returns `source as $value | createBody($value)`. */
export function bindTemporary(source: Term, createBody: (value: Term) => Term): Term {
  if (source.type === 'constant' || source.type === 'variable') return createBody(source);
  const binding: Binding = { kind: 'value' };
  return { type: 'bind', source, binding, body: createBody({ type: 'variable', binding }) };
}
