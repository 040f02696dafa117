/** Sorts and groups items by precomputed keys. */

import { ARRAY } from '../../engine/kernels/tape.ts';
import { NumberLiteral } from '../../value/decimal.ts';
import { NodeReference } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import { areValuesEqual, orderValues } from '../runtime/arithmetic.ts';
import { hasSurrogates } from '../runtime/coercion.ts';
import { assertCapacity, reserveMemory } from '../runtime/runtime.ts';

/** The simplified key, the index, the merge buffer and the result. */
const BYTES_PER_SORTED_ITEM = 48;
/** An array and its entry in a `Map`. */
const BYTES_PER_GROUP = 128;

/** Returns an equal value that compares faster: decoded, and a double if that is exact. */
function simplifyKey(key: Value): Value {
  if (typeof key !== 'object') return key;
  const value = key instanceof NodeReference && key.type <= ARRAY ? key.decodeShallow() : key;
  return value instanceof NumberLiteral && !Number.isNaN(value.shortValue)
    ? value.shortValue
    : value;
}

/** Converts the results of `map([f])` to keys in the same order, unwrapping single-item arrays. */
export function flattenKeys(keysValue: Value): Value[] {
  const keys = keysValue as Value[][];
  return keys.every((key) => key.length === 1)
    ? keys.map((key) => simplifyKey(key[0]))
    : keys.map((key) => key.map(simplifyKey));
}

/** Returns the indexes of `keys` in stable sorted order. `direction` is -1 for descending. */
export function sortIndexes(rawKeys: Value[], direction = 1): number[] {
  assertCapacity('Sorting', rawKeys.length, BYTES_PER_SORTED_ITEM);
  const keys = rawKeys.map(simplifyKey);
  const indexes = keys.map((_, index) => index);
  if (keys.every((key) => Number.isFinite(key))) {
    const numbers = Float64Array.from(keys as number[]);
    return indexes.sort((left, right) => (numbers[left] - numbers[right]) * direction);
  }
  if (keys.every((key) => typeof key === 'string' && !hasSurrogates(key))) {
    const texts = keys as string[];
    return indexes.sort((left, right) =>
      texts[left] < texts[right] ? -direction : texts[left] === texts[right] ? 0 : direction,
    );
  }
  return indexes.sort((left, right) => orderValues(keys[left], keys[right]) * direction);
}

export function sortValues(items: Value[]): Value[] {
  assertCapacity('Sorting', items.length);
  // A typed array orders -0 before 0, which are equal and must keep their order.
  if (items.every((item) => Number.isFinite(item) && !Object.is(item, -0)))
    return Array.from(new Float64Array(items as number[]).sort());
  if (items.every((item) => typeof item === 'string' && !hasSurrogates(item)))
    return items.toSorted();
  return sortIndexes(items).map((index) => items[index]);
}

/** Returns the groups of items with equal keys, ordered by key. */
export function groupItems(items: Value[], rawKeys: Value[]): Value[][] {
  const keys = rawKeys.map(simplifyKey);
  if (keys.every((key) => key === null || (typeof key !== 'object' && !Number.isNaN(key)))) {
    const groupByKey = new Map<Value, Value[]>();
    for (let index = 0; index < keys.length; index++) {
      const group = groupByKey.get(keys[index]);
      if (group) group.push(items[index]);
      else {
        reserveMemory('Grouping', BYTES_PER_GROUP);
        groupByKey.set(keys[index], [items[index]]);
      }
    }
    return sortValues([...groupByKey.keys()]).map((key) => groupByKey.get(key) as Value[]);
  }
  const groups: Value[][] = [];
  let previous = -1;
  for (const index of sortIndexes(keys)) {
    if (previous < 0 || !areValuesEqual(keys[previous], keys[index])) groups.push([]);
    groups[groups.length - 1].push(items[index]);
    previous = index;
  }
  return groups;
}

/** Returns the first item with the least key, or the last with the greatest, or null. */
export function findExtreme(items: Value[], keys: Value[], isMaximum: boolean): Value {
  let extremeIndex = 0;
  for (let index = 1; index < items.length; index++) {
    if (orderValues(keys[index], keys[extremeIndex]) >= 0 === isMaximum) extremeIndex = index;
  }
  return items[extremeIndex] ?? null;
}
