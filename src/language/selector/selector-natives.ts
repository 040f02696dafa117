/** The path segments, comparisons and functions of selectors, whose semantics differ from jq's. */
import { KINDS } from '../../engine/cursor/node-kind.ts';
import { getStringLength } from '../../engine/cursor/string-content.ts';
import { Key } from '../../engine/kernels/key.ts';
import { ARRAY, BOOLEAN, NULL, NUMBER, STRING } from '../../engine/kernels/tape.ts';
import { Fault } from '../../errors.ts';
import { areEqual, compareValues } from '../../value/compare-values.ts';
import { parseNumberLiteral, toCanonicalNumber } from '../../value/decimal.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { countChildren, getValueType, type Value } from '../../value/value.ts';
import { stringifyValue } from '../../value/value-json.ts';
import type { Native } from '../compiler/term.ts';
import { countCodePoints, getTypeName, unwrapValue } from '../runtime/coercion.ts';
import { type IterateStage, type PathSegment, resolveSliceBounds } from './selector-stages.ts';

const MAX_OPERAND_BYTES = 16 * 1024 * 1024;
const NUMERIC_TEXT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const NO_VALUES: readonly Value[] = [];

/**
 * An operation is undefined for `operands`. The caller puts the path of the first source node among
 * them before the message.
 */
export class OperandFault extends Fault {
  constructor(
    code: 'mixed_types' | 'value_too_large' | 'wrong_type',
    message: string,
    readonly operands: readonly Value[],
  ) {
    super({ kind: 'usage', code, message });
  }
}

export function assertOperandSize(operand: Value): void {
  const isTooLarge =
    operand instanceof NodeReference &&
    !operand.isOnTape &&
    operand.withCursor(({ start, end }) => end - start > MAX_OPERAND_BYTES);
  if (!isTooLarge) return;
  const message = 'exceeds the 16 MB limit for comparison and grouping.';
  throw new OperandFault('value_too_large', message, [operand]);
}

function iterateChildren(input: Value, slice?: IterateStage['slice']): Iterable<Value> {
  if (input instanceof Map) return slice ? NO_VALUES : input.values();
  if (Array.isArray(input))
    return slice ? input.slice(...resolveSliceBounds(slice, input.length)) : input;
  if (!(input instanceof NodeReference) || (slice && input.type !== ARRAY)) return NO_VALUES;
  return slice
    ? input.getChildren(...resolveSliceBounds(slice, input.length))
    : input.getChildren();
}

function* iterateDescendants(input: Value): Generator<Value> {
  const stack: Iterator<Value>[] = [[input].values()];
  while (stack.length > 0) {
    const { done, value } = stack[stack.length - 1].next();
    if (done) stack.pop();
    else {
      yield value;
      stack.push(iterateChildren(value)[Symbol.iterator]());
    }
  }
}

/** A missing child is null, whatever the type of the input. */
export function createSegmentNative(segment: PathSegment): Native {
  if (segment.type === 'descend') return { call: iterateDescendants, outputs: 'many' };
  if (segment.type === 'iterate')
    return { call: (input) => iterateChildren(input, segment.slice), outputs: 'many' };
  const { index } = segment;
  const key = segment.key === undefined ? undefined : new Key(segment.key);
  return {
    call(input) {
      if (!(input instanceof NodeReference)) {
        if (input instanceof Map) return (key && input.get(segment.key as string)) ?? null;
        return Array.isArray(input) && index !== undefined ? (input.at(index) ?? null) : null;
      }
      if (input.type !== ARRAY) return (key && input.getMember(key)) ?? null;
      if (index === undefined) return null;
      return input.getItem(index < 0 ? input.length + index : index) ?? null;
    },
  };
}

function testEquality(left: Value, right: Value): boolean {
  if (typeof left !== 'object' && typeof right !== 'object') return left === right;
  const type = getValueType(left);
  // `== []` and `== {}` do not read the node, so they have no size limit.
  if (type >= ARRAY && type === getValueType(right)) {
    if (countChildren(right) > 0) assertOperandSize(left);
    if (countChildren(left) > 0) assertOperandSize(right);
  }
  return areEqual(left, right);
}

/**
 * Like `compareValues`, but returns NaN for null and another type, which makes every inequality
 * false. Throws for a number and a string, and for two containers of one type.
 */
function orderOperands(left: Value, right: Value): number {
  if (typeof left === 'number' && typeof right === 'number') return left - right;
  const leftType = getValueType(left);
  const rightType = getValueType(right);
  if (leftType === rightType) {
    if (leftType < ARRAY) return compareValues(left, right);
    const message = `yields an ${KINDS[leftType]}, which a selector cannot order.`;
    throw new OperandFault('mixed_types', message, [left, right]);
  }
  if (leftType === NULL || rightType === NULL) return Number.NaN;
  if (Math.min(leftType, rightType) !== NUMBER || Math.max(leftType, rightType) !== STRING)
    return compareValues(left, right);
  const isReversed = right instanceof NodeReference && !(left instanceof NodeReference);
  const [operand, other] = isReversed ? [right, left] : [left, right];
  const message =
    `yields a ${getTypeName(operand)}, which cannot be ordered against a ${getTypeName(other)}. ` +
    'Convert with (.field | tonumber), or test (.field | type) first.';
  throw new OperandFault('mixed_types', message, [operand]);
}

const COMPARISONS = new Map<string, Native['call']>([
  ['==', (_, left, right) => testEquality(left, right)],
  ['!=', (_, left, right) => !testEquality(left, right)],
  ['<', (_, left, right) => orderOperands(left, right) < 0],
  ['<=', (_, left, right) => orderOperands(left, right) <= 0],
  ['>', (_, left, right) => orderOperands(left, right) > 0],
  ['>=', (_, left, right) => orderOperands(left, right) >= 0],
]);

/** Returns undefined unless `operator` is a comparison. */
export function createComparison(operator: string): Native | undefined {
  const call = COMPARISONS.get(operator);
  return call && { call };
}

function computeLength(input: Value): Value | undefined {
  const type = getValueType(input);
  if (type === BOOLEAN) return undefined;
  if (type === NUMBER) return parseNumberLiteral(stringifyValue(input).replace(/^-/, ''));
  if (type !== STRING) return input instanceof NodeReference ? input.length : countChildren(input);
  return input instanceof NodeReference
    ? input.withCursor(getStringLength)
    : countCodePoints(input as string);
}

/** A blank string, such as an empty cell, converts to null. */
function convertToNumber(input: Value): Value | undefined {
  const type = getValueType(input);
  if (type === NUMBER || type === NULL) return input;
  if (type !== STRING) return undefined;
  const text = (unwrapValue(input) as string).trim();
  if (text === '') return null;
  if (!NUMERIC_TEXT.test(text)) return undefined;
  return parseNumberLiteral(toCanonicalNumber(text.replace(/^\+/, '')));
}

/** Where `apply` returns undefined, the native has no output if `isOptional`, and else throws. */
function createPartialNative(
  name: string,
  apply: (input: Value) => Value | undefined,
  isOptional: boolean,
): Native {
  if (isOptional) return { call: apply, outputs: 'optional' };
  return {
    call(input) {
      const result = apply(input);
      if (result !== undefined) return result;
      const description =
        getValueType(input) === STRING
          ? 'a non-numeric string'
          : `a value of type ${getTypeName(input)}`;
      const optionalCall = name === 'test' ? 'test(…)?' : `${name}?`;
      const message = `yields ${description}, which ${name} does not accept. Use ${optionalCall} to skip such values.`;
      throw new OperandFault('wrong_type', message, [input]);
    },
  };
}

export function createHasNative(keyOrIndex: string | number): Native {
  if (typeof keyOrIndex === 'number') {
    return {
      call: (input) =>
        getValueType(input) === ARRAY && keyOrIndex >= 0 && keyOrIndex < countChildren(input),
    };
  }
  const key = new Key(keyOrIndex);
  return {
    call: (input) =>
      input instanceof NodeReference
        ? input.getMember(key) !== undefined
        : input instanceof Map && input.has(keyOrIndex),
  };
}

export function createTestNative(pattern: RegExp, isOptional: boolean): Native {
  const testValue = (input: Value): Value | undefined => {
    const type = getValueType(input);
    if (type === STRING) return pattern.test(unwrapValue(input) as string);
    return type === NULL ? false : undefined;
  };
  return createPartialNative('test', testValue, isOptional);
}

/** The functions without arguments, by signature. */
export const SELECTOR_NATIVES = new Map<string, (isOptional: boolean) => Native>([
  ['type/0', () => ({ call: getTypeName })],
  ['length/0', (isOptional) => createPartialNative('length', computeLength, isOptional)],
  ['tonumber/0', (isOptional) => createPartialNative('tonumber', convertToNumber, isOptional)],
]);
