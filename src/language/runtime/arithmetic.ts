/** The general cases of the operators. Generated code handles two plain numbers inline. */

import { NULL, NUMBER, OBJECT, STRING } from '../../engine/kernels/tape.ts';
import { Fault } from '../../errors.ts';
import { areEqual, compareValues, type DepthLimit } from '../../value/compare-values.ts';
import { NumberLiteral, parseNumberLiteral } from '../../value/decimal.ts';
import { getValueType, type Value } from '../../value/value.ts';
import {
  describeValue,
  MAX_VALUE_DEPTH,
  type ObjectValue,
  rejectOperands,
  rejectValue,
  toPrimitive,
  unwrapValue,
} from './coercion.ts';
import {
  assertCapacity,
  BYTES_PER_MEMBER,
  MAX_STRING_LENGTH,
  type Runtime,
  reserveString,
  throwError,
} from './runtime.ts';

/** The parts of a string of at least this length are counted before they are allocated. */
const MIN_COUNTED_SPLIT_LENGTH = 2 ** 16;
const BYTES_PER_SUBSTRING = 40;
const INT64_LIMIT = 2 ** 63;
const ORDER_LIMIT: DepthLimit = {
  maxDepth: MAX_VALUE_DEPTH,
  throwError: () => throwError('Comparison too deep'),
};
const EQUALITY_LIMIT: DepthLimit = {
  maxDepth: MAX_VALUE_DEPTH,
  throwError: () => throwError('Equality check too deep'),
};

export function orderValues(left: Value, right: Value): number {
  return compareValues(left, right, ORDER_LIMIT);
}

export function areValuesEqual(left: Value, right: Value): boolean {
  if (left === right) return true;
  if (typeof left !== 'object' && typeof right !== 'object') return false;
  return areEqual(left, right, EQUALITY_LIMIT);
}

function rejectMixedTypes(left: Value, right: Value): void {
  const types = [getValueType(left), getValueType(right)];
  if (!types.includes(NUMBER) || !types.includes(STRING)) return;
  throw new Fault({
    kind: 'usage',
    code: 'mixed_types',
    message: `Cannot compare ${describeValue(left)} with ${describeValue(right)}: this format stores numbers as text`,
    hint: 'Convert the text with `tonumber`, or compare it with a string',
  });
}

export function compareOperands(left: Value, right: Value, runtime: Runtime): number {
  if (runtime.isUntypedText) rejectMixedTypes(left, right);
  return orderValues(left, right);
}

function isTextWithoutDigits(value: Value): boolean {
  return getValueType(value) === STRING && /^\D+$/.test(toPrimitive(value) as string);
}

/** A string comparison, as in `.. | select(. == "open")`, may visit the numbers of typed columns. */
export function testEquality(
  left: Value,
  right: Value,
  runtime: Runtime,
  hasConstantNumber: boolean,
): boolean {
  if (runtime.isUntypedText && (hasConstantNumber || ![left, right].some(isTextWithoutDigits)))
    rejectMixedTypes(left, right);
  return areValuesEqual(left, right);
}

export function toRangeBound(value: Value): number {
  const bound = toPrimitive(value);
  return typeof bound === 'number' ? bound : throwError('Range bounds must be numeric');
}

/** Preserves the digits of a literal. */
export function negateValue(value: Value): Value {
  const number = unwrapValue(value);
  if (typeof number === 'number') return 0 - number;
  if (!(number instanceof NumberLiteral)) return rejectValue(value, 'cannot be negated');
  return parseNumberLiteral(number.json.startsWith('-') ? number.json.slice(1) : `-${number.json}`);
}

/** The result is a rope, so memory is reserved only when its length passes a multiple of 1 MiB. */
function concatenateStrings(left: string, right: string): string {
  const length = left.length + right.length;
  if (length >>> 20 > Math.max(left.length, right.length) >>> 20)
    reserveString('String concatenation', length);
  return left + right;
}

export function addValues(leftValue: Value, rightValue: Value): Value {
  if (typeof leftValue === 'string' && typeof rightValue === 'string')
    return concatenateStrings(leftValue, rightValue);
  if (getValueType(leftValue) === NULL) return rightValue;
  if (getValueType(rightValue) === NULL) return leftValue;
  const left = toPrimitive(leftValue);
  const right = toPrimitive(rightValue);
  if (typeof left === 'number' && typeof right === 'number') return left + right;
  if (typeof left === 'string' && typeof right === 'string') return concatenateStrings(left, right);
  if (Array.isArray(left) && Array.isArray(right)) {
    assertCapacity('Array concatenation', left.length + right.length);
    return left.concat(right);
  }
  if (left instanceof Map && right instanceof Map)
    return assignMembers(assignMembers(new Map(), left), right);
  return rejectOperands(leftValue, rightValue, 'cannot be added');
}

export function assignMembers(target: ObjectValue, source: ObjectValue): ObjectValue {
  assertCapacity('Object merging', source.size, BYTES_PER_MEMBER);
  for (const [key, member] of source) target.set(key, member);
  return target;
}

function subtractValues(leftValue: Value, rightValue: Value): Value {
  const left = toPrimitive(leftValue);
  const right = toPrimitive(rightValue);
  if (typeof left === 'number' && typeof right === 'number') return left - right;
  if (!Array.isArray(left) || !Array.isArray(right))
    return rejectOperands(leftValue, rightValue, 'cannot be subtracted');
  const primitives = new Set<Value>(
    right.filter((item) => typeof item !== 'object' && !Number.isNaN(item)),
  );
  const others = right.filter((item) => typeof item === 'object');
  assertCapacity('Array subtraction', left.length);
  return left.filter(
    (item) =>
      !primitives.has(item) &&
      !(typeof item === 'object' ? right : others).some((other) => areValuesEqual(item, other)),
  );
}

export function multiplyValues(leftValue: Value, rightValue: Value): Value {
  const left = toPrimitive(leftValue);
  const right = toPrimitive(rightValue);
  if (typeof left === 'number' && typeof right === 'number') return left * right;
  if (typeof left === 'string' && typeof right === 'number') return repeatString(left, right);
  if (typeof left === 'number' && typeof right === 'string') return repeatString(right, left);
  if (left instanceof Map && right instanceof Map) return mergeObjects(left, right);
  return rejectOperands(leftValue, rightValue, 'cannot be multiplied');
}

function repeatString(text: string, count: number): Value {
  if (!(count >= 0)) return null;
  if (text === '') return text;
  if (text.length * count > MAX_STRING_LENGTH) throwError('Repeat string result too long');
  reserveString('String repetition', text.length * count);
  return text.repeat(count);
}

function copyObject(object: Value): ObjectValue {
  return assignMembers(new Map(), unwrapValue(object) as ObjectValue);
}

/** `toWritable` returns the object to mutate for `left`, and for each of its merged descendants. */
export function mergeObjects(left: Value, right: ObjectValue, toWritable = copyObject): Value {
  const result = toWritable(left);
  const pending = [{ target: result, source: right, depth: 0 }];
  for (const { target, source, depth } of pending) {
    if (depth > MAX_VALUE_DEPTH) throwError('Object merge too deep');
    for (const [key, member] of source) {
      const previous = target.get(key) ?? null;
      if (getValueType(previous) === OBJECT && getValueType(member) === OBJECT) {
        const merged = toWritable(previous);
        pending.push({
          target: merged,
          source: unwrapValue(member) as ObjectValue,
          depth: depth + 1,
        });
        target.set(key, merged);
      } else target.set(key, member);
    }
  }
  return result;
}

function countParts(text: string, separator: string): number {
  if (separator === '') return text.length;
  let count = 1;
  for (let index = text.indexOf(separator); index >= 0; count++)
    index = text.indexOf(separator, index + separator.length);
  return count;
}

export function splitString(text: string, separator: string): string[] {
  if (text.length < MIN_COUNTED_SPLIT_LENGTH) reserveString('split', text.length);
  else assertCapacity('split', countParts(text, separator), BYTES_PER_SUBSTRING);
  if (text === '') return [];
  return separator === '' ? [...text] : text.split(separator);
}

function divideValues(leftValue: Value, rightValue: Value): Value {
  const left = toPrimitive(leftValue);
  const right = toPrimitive(rightValue);
  if (typeof left === 'string' && typeof right === 'string') return splitString(left, right);
  if (typeof left !== 'number' || typeof right !== 'number')
    return rejectOperands(leftValue, rightValue, 'cannot be divided');
  return right === 0
    ? rejectOperands(leftValue, rightValue, 'cannot be divided because the divisor is zero')
    : left / right;
}

/** The operands are truncated and clamped to 64-bit integers. */
function computeRemainder(leftValue: Value, rightValue: Value): Value {
  const left = toPrimitive(leftValue);
  const right = toPrimitive(rightValue);
  if (typeof left !== 'number' || typeof right !== 'number')
    return rejectOperands(leftValue, rightValue, 'cannot be divided (remainder)');
  if (Number.isNaN(left) || Number.isNaN(right)) return Number.NaN;
  if (Math.abs(right) < 1)
    rejectOperands(
      leftValue,
      rightValue,
      'cannot be divided (remainder) because the divisor is zero',
    );
  if (Math.abs(left) < INT64_LIMIT && Math.abs(right) < INT64_LIMIT)
    return (Math.trunc(left) % Math.trunc(right)) + 0;
  return Number(clampToInt64(left) % clampToInt64(right));
}

function clampToInt64(number: number): bigint {
  return number >= INT64_LIMIT
    ? BigInt(INT64_LIMIT) - 1n
    : BigInt(Math.trunc(Math.max(number, -INT64_LIMIT)));
}

export const ARITHMETIC = {
  '+': addValues,
  '-': subtractValues,
  '*': multiplyValues,
  '/': divideValues,
  '%': computeRemainder,
};
