/** Reads the children of values. A reference is not decoded beyond the children that are read. */

import type { Key } from '../../engine/kernels/key.ts';
import { ARRAY, NULL, NUMBER, OBJECT, STRING } from '../../engine/kernels/tape.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import { areValuesEqual } from './arithmetic.ts';
import {
  describeValue,
  getTypeName,
  hasSurrogates,
  type ObjectValue,
  rejectValue,
  toPrimitive,
  unwrapValue,
} from './coercion.ts';
import { assertCapacity, type Runtime, throwError, trackResult } from './runtime.ts';

const NO_CHILDREN: Value[] = [];

export function rejectIndex(target: Value, key: Value): never {
  return throwError(`Cannot index ${getTypeName(target)} with ${describeValue(key)}`);
}

/** `.key` for a constant key. */
export function getMember(target: Value, key: Key): Value {
  if (target instanceof Map) return target.get(key.text) ?? null;
  if (target instanceof NodeReference && target.type === OBJECT)
    return target.getMember(key) ?? null;
  return getValueType(target) === NULL ? null : rejectIndex(target, key.text);
}

export function hasMember(object: Value, key: string): boolean {
  return object instanceof NodeReference
    ? object.getMember(key) !== undefined
    : (object as ObjectValue).has(key);
}

export function reportMissingKey(target: Value, key: Value, runtime: Runtime): void {
  if (typeof key === 'string' && getValueType(target) === OBJECT && !hasMember(target, key))
    runtime.onMissingKey?.(key, target);
}

/** `.[key]`. An object key is a slice, and an array key finds a subsequence. */
export function getIndex(target: Value, key: Value): Value {
  if (typeof key === 'string') {
    if (target instanceof Map) return target.get(key) ?? null;
  } else if (typeof key === 'number' && Array.isArray(target) && key >= 0) {
    return target[Math.trunc(key)] ?? null;
  }
  return getIndexSlowPath(target, key);
}

function getIndexSlowPath(target: Value, keyValue: Value): Value {
  const key = toPrimitive(keyValue);
  const type = getValueType(target);
  if (type === OBJECT && typeof key === 'string') {
    return (
      (target instanceof NodeReference
        ? target.getMember(key)
        : (target as ObjectValue).get(key)) ?? null
    );
  }
  if (type === ARRAY && typeof key === 'number') {
    const array = target as Value[] | NodeReference;
    const index = key <= -1 ? Math.trunc(key) + array.length : Math.trunc(key);
    if (!(index >= 0)) return null;
    return (Array.isArray(array) ? array[index] : array.getItem(index)) ?? null;
  }
  if (type === ARRAY && Array.isArray(key))
    return findSubsequences(unwrapValue(target) as Value[], key);
  if ((type === ARRAY || type === STRING) && key instanceof Map) {
    const sequence = unwrapValue(target) as Value[] | string;
    if (typeof sequence !== 'string' || !hasSurrogates(sequence))
      return trackResult('Slicing', sequence.slice(...resolveSlice(key, sequence.length)));
    assertCapacity('Slicing', sequence.length);
    const characters = [...sequence];
    return characters.slice(...resolveSlice(key, characters.length)).join('');
  }
  return type === NULL && canIndex(target, key) ? null : rejectIndex(target, keyValue);
}

/** Returns true if `getIndex` succeeds. */
export function canIndex(target: Value, key: Value): boolean {
  const type = getValueType(target);
  const keyType = getValueType(key);
  if (type === NULL) return keyType === STRING || keyType === NUMBER || keyType === OBJECT;
  if (keyType === OBJECT)
    return (type === ARRAY || type === STRING) && isValidSlice(unwrapValue(key) as ObjectValue);
  return keyType === STRING
    ? type === OBJECT
    : type === ARRAY && (keyType === NUMBER || keyType === ARRAY);
}

function isValidSlice(slice: ObjectValue): boolean {
  return isValidBound(slice.get('start')) && isValidBound(slice.get('end'));
}

function isValidBound(bound: Value | undefined): boolean {
  return bound !== undefined && (getValueType(bound) === NUMBER || getValueType(bound) === NULL);
}

/** Returns the range of indexes that `slice` selects in a sequence of `length` items. */
export function resolveSlice(slice: ObjectValue, length: number): [start: number, end: number] {
  if (!isValidSlice(slice)) throwError('Array/string slice indices must be integers');
  const resolveBound = (name: string, fallback: number): number => {
    const bound = toPrimitive(slice.get(name) as Value) as number | null;
    if (bound === null || Number.isNaN(bound)) return fallback;
    return Math.min(length, Math.max(0, bound < 0 ? bound + length : bound));
  };
  const start = Math.floor(resolveBound('start', 0));
  return [start, Math.max(start, Math.ceil(resolveBound('end', length)))];
}

function findSubsequences(items: Value[], part: Value[]): number[] {
  const indexes: number[] = [];
  for (let start = 0; part.length > 0 && start + part.length <= items.length; start++) {
    if (part.every((item, offset) => areValuesEqual(items[start + offset], item)))
      indexes.push(start);
  }
  return indexes;
}

/** Returns the outputs of `.[]`, or of `.[]?` if `isOptional`. The caller must not mutate them. */
export function getChildren(value: Value, isOptional = false): Value[] {
  if (Array.isArray(value)) return value;
  if (getValueType(value) < ARRAY)
    return isOptional ? NO_CHILDREN : throwError(`Cannot iterate over ${describeValue(value)}`);
  const container = unwrapValue(value) as Value[] | ObjectValue;
  return container instanceof Map ? [...container.values()] : container;
}

/** Like `getChildren`, but reads the items of a large source array on demand. */
export function iterateChildren(value: Value, isOptional = false): Iterable<Value> {
  if (Array.isArray(value)) return value;
  return value instanceof NodeReference && value.type === ARRAY
    ? value.getChildren()
    : getChildren(value, isOptional);
}

/** Returns the keys of an object in their order, or the indexes of an array. */
export function getKeys(value: Value): Array<string | number> {
  const container = unwrapValue(value);
  return container instanceof Map || Array.isArray(container)
    ? [...container.keys()]
    : rejectValue(value, 'has no keys');
}

/** The remaining items of a large array. It is never on top of a traversal's stack. */
class PendingItems {
  constructor(readonly items: Iterator<Value>) {}
}

/** Pushes the children in reverse, so that popping `stack` is a preorder traversal. */
export function pushChildren(stack: Array<Value | PendingItems>, value: Value): void {
  if (typeof value === 'object') {
    const children = iterateChildren(value, true);
    if (!Array.isArray(children)) stack.push(new PendingItems(children[Symbol.iterator]()));
    else for (let index = children.length - 1; index >= 0; index--) stack.push(children[index]);
  }
  while (stack.length > 0) {
    const top = stack[stack.length - 1];
    if (!(top instanceof PendingItems)) return;
    const { done, value: item } = top.items.next();
    if (done) stack.pop();
    else stack.push(item);
  }
}
