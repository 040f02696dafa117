/** Replaces, appends and deletes children. A container is copied unless an `Owner` holds it. */

import { ARRAY, NULL, OBJECT, STRING } from '../../engine/kernels/tape.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import { addValues, assignMembers, mergeObjects, multiplyValues } from './arithmetic.ts';
import {
  getTypeName,
  MAX_VALUE_DEPTH,
  type ObjectValue,
  toPrimitive,
  unwrapValue,
} from './coercion.ts';
import { getIndex, rejectIndex, resolveSlice } from './indexing.ts';
import { assertCapacity, throwError, trackResult } from './runtime.ts';

type Container = Value[] | ObjectValue;

/** The replacement of a child that is to be removed. It never reaches a program. */
export const DELETED: Value = Object.freeze([]) as unknown as Value[];
const MAX_ARRAY_INDEX = 2 ** 29 - 1;

function copyContainer(value: Value): Container {
  if (value instanceof NodeReference) return unwrapValue(value) as Container;
  if (Array.isArray(value)) return trackResult('Assignment', value.slice());
  const copy: ObjectValue = new Map();
  for (const [key, member] of value as ObjectValue) copy.set(key, member);
  return trackResult('Assignment', copy);
}

/**
 * The containers that were copied for one accumulator, and that nothing else refers to. Invariant:
 * the parent of an owned container is owned too, unless that container is the accumulator.
 */
export class Owner {
  /** The first container is usually the only one, and is kept out of the slower set. */
  private primary: Value | undefined = undefined;
  private others: WeakSet<object> | undefined = undefined;

  owns(value: Value): value is Container {
    return value === this.primary || this.others?.has(value as object) === true;
  }

  /** Returns `container` if it is owned, and otherwise an owned shallow copy. */
  acquire(container: Value): Container {
    if (this.owns(container)) return container;
    const copy = copyContainer(container);
    if (this.primary === undefined) this.primary = copy;
    else {
      this.others ??= new WeakSet();
      this.others.add(copy);
    }
    return copy;
  }

  /** A slice is a new array that shares the items of `container`. */
  releaseIfSliced(container: Value, key: Value): void {
    if (typeof key === 'object' && getValueType(key) === OBJECT) this.release(container);
  }

  /** Releases ownership of `value` and its descendants, because another reference to them is being created. */
  release(value: Value, visit?: (container: Container) => void): void {
    if (!this.owns(value)) return;
    const pending = [value];
    for (const container of pending) {
      if (container === this.primary) this.primary = undefined;
      else this.others?.delete(container);
      for (const child of container.values())
        if (typeof child === 'object' && this.owns(child)) pending.push(child);
      visit?.(container);
    }
  }
}

function toWritable(container: Value, owner: Owner | undefined): Container {
  return owner ? owner.acquire(container) : copyContainer(container);
}

/** `.[key] = child` */
function setChild(target: Value, keyValue: Value, child: Value, owner: Owner | undefined): Value {
  const key = toPrimitive(keyValue);
  const type = getValueType(target);
  if (typeof key === 'string' && (type === OBJECT || type === NULL)) {
    return (toWritable(type === NULL ? new Map() : target, owner) as ObjectValue).set(key, child);
  }
  if (key instanceof Map && type === STRING) throwError('Cannot update string slices');
  if (type !== ARRAY && type !== NULL) rejectIndex(target, key);
  const items = toWritable(type === NULL ? [] : target, owner) as Value[];
  if (key instanceof Map) {
    const [start, end] = resolveSlice(key, items.length);
    const replacement = unwrapValue(child);
    if (!Array.isArray(replacement))
      throwError('A slice of an array can only be assigned another array');
    for (const item of replacement.concat(items.splice(start).slice(end - start))) items.push(item);
    return items;
  }
  if (typeof key !== 'number')
    throwError(`Cannot update field at ${getTypeName(key)} index of ${getTypeName(target)}`);
  if (Number.isNaN(key)) throwError('Cannot set array element at NaN index');
  const index = key <= -1 ? Math.trunc(key) + items.length : Math.trunc(key);
  if (index < 0) throwError('Out of bounds negative array index');
  if (index > MAX_ARRAY_INDEX) throwError('Array index too large');
  if (index > items.length) assertCapacity('Array assignment', index);
  while (items.length < index) items.push(null);
  items[index] = child;
  return items;
}

/** Replaces the selected children with `DELETED`. Returns undefined if `key` selects none. */
function markDeleted(
  target: Value,
  keyValue: Value,
  owner: Owner | undefined,
): Container | undefined {
  const key = toPrimitive(keyValue);
  const type = getValueType(target);
  if (type === NULL) return undefined;
  if (type < ARRAY) throwError(`Cannot delete fields from ${getTypeName(target)}`);
  if (type === OBJECT) {
    if (typeof key !== 'string') throwError(`Cannot delete ${getTypeName(key)} field of object`);
    return (toWritable(target, owner) as ObjectValue).set(key, DELETED);
  }
  const items = toWritable(target, owner) as Value[];
  if (key instanceof Map) return items.fill(DELETED, ...resolveSlice(key, items.length));
  if (typeof key !== 'number') throwError(`Cannot delete ${getTypeName(key)} element of array`);
  const index = Math.trunc(key) + (key < 0 ? items.length : 0);
  if (index >= 0 && index < items.length) items[index] = DELETED;
  return items;
}

function removeMarkedChildren(container: Container): void {
  if (container instanceof Map) {
    for (const [key, member] of container) if (member === DELETED) container.delete(key);
    return;
  }
  let length = 0;
  for (const item of container) if (item !== DELETED) container[length++] = item;
  container.length = length;
}

/** Sets or deletes a child. An undefined `child` or result means that nothing changed. */
export function replaceChild(
  target: Value,
  key: Value,
  child: Value | undefined,
  owner: Owner | undefined,
): Value | undefined {
  if (child === undefined) return undefined;
  if (child !== DELETED) return setChild(target, key, child, owner);
  const container = markDeleted(target, key, owner);
  if (container instanceof Map) container.delete(unwrapValue(key) as string);
  else if (container) removeMarkedChildren(container);
  return container;
}

/** Applies one replacement per child, as `replaceChild` does. */
export function replaceChildren(
  target: Value,
  children: Value[],
  replacements: Array<Value | undefined>,
): Value | undefined {
  if (replacements.every((replacement) => replacement === undefined)) return undefined;
  const items = replacements.map((replacement, index) =>
    replacement === undefined ? children[index] : replacement,
  );
  if (getValueType(target) === ARRAY) {
    removeMarkedChildren(items);
    return trackResult('Assignment', items);
  }
  const members: ObjectValue = new Map();
  let index = 0;
  for (const key of (unwrapValue(target) as ObjectValue).keys()) {
    const member = items[index++];
    if (member !== DELETED) members.set(key, member);
  }
  return trackResult('Assignment', members);
}

export function requirePath(value: Value): Value[] {
  const path = unwrapValue(value);
  if (!Array.isArray(path)) throwError('Path must be specified as an array');
  return path.length > MAX_VALUE_DEPTH ? throwError('Path too deep') : path;
}

export function getPath(root: Value, path: Value, owner?: Owner): Value {
  let value = root;
  for (const key of requirePath(path)) {
    owner?.releaseIfSliced(value, key);
    value = getIndex(value, key);
  }
  return value;
}

export function setPath(root: Value, pathValue: Value, value: Value, owner?: Owner): Value {
  const path = requirePath(pathValue);
  const ancestors = [root];
  for (const key of path) ancestors.push(getIndex(ancestors[ancestors.length - 1], key));
  return path.reduceRight<Value>(
    (child, key, depth) => setChild(ancestors[depth], key, child, owner),
    value,
  );
}

/** Marks all paths before it removes any, so each index refers to the original array. */
export function deletePaths(root: Value, pathsValue: Value): Value {
  const paths = unwrapValue(pathsValue);
  if (!Array.isArray(paths)) throwError('Paths must be specified as an array');
  if (paths.length === 0) return root;
  const owner = new Owner();
  let result = root;
  // A path under a deleted one is skipped, so shorter paths come first.
  for (const path of paths.map(requirePath).sort((left, right) => left.length - right.length)) {
    if (path.length === 0) return null;
    const parentPath = path.slice(0, -1);
    const parent = parentPath.reduce<Value>(
      (value, key) => (value === DELETED ? value : getIndex(value, key)),
      result,
    );
    const marked =
      parent === DELETED ? undefined : markDeleted(parent, path[path.length - 1], owner);
    if (marked && marked !== parent) result = setPath(result, parentPath, marked, owner);
  }
  owner.release(result, removeMarkedChildren);
  return result;
}

/** Like `+`, but mutates `left` if it belongs to `owner`. `right` must not belong to it. */
export function addInPlace(left: Value, right: Value, owner: Owner): Value {
  const type = getValueType(left);
  if (type <= STRING || type !== getValueType(right)) return addValues(left, right);
  const target = owner.acquire(left);
  if (target instanceof Map) return assignMembers(target, unwrapValue(right) as ObjectValue);
  const items = unwrapValue(right) as Value[];
  if (target.length >>> 16 !== (target.length + items.length) >>> 16)
    assertCapacity('Array concatenation', target.length + items.length);
  for (const item of items) target.push(item);
  return target;
}

/** Like `*`, but mutates the parts of `left` that belong to `owner`. `right` must not belong to it. */
export function multiplyInPlace(left: Value, right: Value, owner: Owner): Value {
  if (getValueType(left) !== OBJECT || getValueType(right) !== OBJECT)
    return multiplyValues(left, right);
  return mergeObjects(
    left,
    unwrapValue(right) as ObjectValue,
    (object) => owner.acquire(object) as ObjectValue,
  );
}
