/** Builtins for arrays and objects. */

import { ARRAY, BOOLEAN, NULL, OBJECT } from '../../engine/kernels/tape.ts';
import { getValueType, isTruthy, type Value } from '../../value/value.ts';
import type { Native } from '../compiler/term.ts';
import { areValuesEqual, orderValues } from '../runtime/arithmetic.ts';
import {
  MAX_VALUE_DEPTH,
  type ObjectValue,
  rejectOperands,
  rejectValue,
  requireArray,
  requireNumber,
  requireString,
  toObjectKey,
  unwrapValue,
} from '../runtime/coercion.ts';
import { type HeapFrame, runHeapFrames } from '../runtime/heap-frames.ts';
import {
  getChildren,
  getIndex,
  getKeys,
  hasMember,
  pushChildren,
  rejectIndex,
} from '../runtime/indexing.ts';
import { addInPlace, getPath, Owner, setPath } from '../runtime/mutation.ts';
import { assertCapacity, throwError } from '../runtime/runtime.ts';
import { defineScalar, getLength } from './core-natives.ts';
import { findExtreme, flattenKeys, groupItems, sortIndexes, sortValues } from './sorting.ts';

const NOT_SORTABLE = 'cannot be sorted, as it is not an array';
const NOT_BOTH_ARRAYS = 'cannot be sorted, as they are not both arrays';
const NOT_ITERABLE = 'cannot be iterated over';

function requireItems(input: Value, keys: Value, reason: string): Value[] {
  const items = unwrapValue(input);
  return Array.isArray(items) ? items : rejectOperands(input, keys, reason);
}

function defineExtreme(isMaximum: boolean): Native {
  return {
    call(input, keys?: Value) {
      const items = requireItems(input, keys ?? input, NOT_ITERABLE);
      return findExtreme(items, keys ? flattenKeys(keys) : items, isMaximum);
    },
  };
}

/** The size of a `Map` with two members. */
const BYTES_PER_ENTRY = 200;

function listEntries(input: Value): Value {
  const container = unwrapValue(input);
  const keys = getKeys(container);
  assertCapacity('to_entries', keys.length, BYTES_PER_ENTRY);
  return getChildren(container).map((value, index) =>
    new Map<string, Value>().set('key', keys[index]).set('value', value),
  );
}

function collectEntries(input: Value): Value {
  const members: ObjectValue = new Map();
  for (const entry of getChildren(input)) {
    let key = getIndex(entry, 'key');
    if (!isTruthy(key))
      key =
        ['Key', 'name'].map((name) => getIndex(entry, name)).find(isTruthy) ??
        getIndex(entry, 'Name');
    members.set(toObjectKey(key), getIndex(entry, hasMember(entry, 'value') ? 'value' : 'Value'));
  }
  return members;
}

function addChildren(input: Value): Value {
  const owner = new Owner();
  let sum: Value = null;
  for (const item of getChildren(input))
    sum =
      typeof sum === 'number' && typeof item === 'number'
        ? sum + item
        : addInPlace(sum, item, owner);
  return sum;
}

function flattenItems(input: Value, maxDepth: number): Value {
  if (maxDepth < 0) throwError('flatten depth must not be negative');
  const result: Value[] = [];
  const pending = getChildren(input).toReversed();
  /** The size of `pending` before each open array was expanded. */
  const openArrays: number[] = [];
  while (pending.length > 0) {
    while (pending.length <= (openArrays.at(-1) ?? -1)) openArrays.pop();
    const item = pending.pop() as Value;
    if (getValueType(item) === ARRAY && openArrays.length !== maxDepth) {
      openArrays.push(pending.length);
      pushChildren(pending, item);
    } else if (result.push(item) % 2 ** 18 === 0) assertCapacity('flatten', result.length);
  }
  return result;
}

/** Returns undefined if the result depends on children. */
function testShallowContainment(container: Value, part: Value): boolean | undefined {
  if (getValueType(container) !== getValueType(part)) return false;
  if (getValueType(container) >= ARRAY) return undefined;
  const text = unwrapValue(container);
  return typeof text === 'string'
    ? text.includes(unwrapValue(part) as string)
    : areValuesEqual(container, part);
}

function* testDeepContainment(
  containerValue: Value,
  partValue: Value,
  depth: number,
): HeapFrame<boolean> {
  if (depth > MAX_VALUE_DEPTH) throwError('Containment check too deep');
  const container = unwrapValue(containerValue) as Value[] | ObjectValue;
  for (const [key, part] of (unwrapValue(partValue) as Value[] | ObjectValue).entries()) {
    let isFound = false;
    for (const candidate of container instanceof Map ? [container.get(key as string)] : container) {
      isFound =
        candidate !== undefined &&
        (testShallowContainment(candidate, part) ??
          (yield testDeepContainment(candidate, part, depth + 1)));
      if (isFound) break;
    }
    if (!isFound) return false;
  }
  return true;
}

function testContainment(container: Value, part: Value): boolean {
  const type = getValueType(container);
  if (type !== getValueType(part) || (type === BOOLEAN && isTruthy(container) !== isTruthy(part))) {
    rejectOperands(container, part, 'cannot have their containment checked');
  }
  return (
    testShallowContainment(container, part) ??
    runHeapFrames(testDeepContainment(container, part, 0))
  );
}

function reverseItems(input: Value): Value {
  if (getValueType(input) === ARRAY) return getChildren(input).toReversed();
  const length = requireNumber(getLength(input));
  return length === 0 ? [] : rejectIndex(input, length - 1);
}

function transposeRows(input: Value): Value {
  const rows = getChildren(input).map(unwrapValue);
  const width = rows.reduce<number>(
    (maximum, row) => Math.max(maximum, requireNumber(getLength(row))),
    0,
  );
  assertCapacity('transpose', width * rows.length);
  return Array.from({ length: width }, (_, column) => rows.map((row) => getIndex(row, column)));
}

function searchSorted(input: Value, target: Value): number {
  const items = requireArray(input, 'cannot be searched from');
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const order = orderValues(items[middle], target);
    if (order === 0) return middle;
    if (order < 0) low = middle + 1;
    else high = middle;
  }
  return -1 - low;
}

function* generateCombinations(input: Value): Iterable<Value> {
  const choices =
    getLength(input) === 0 ? [] : getChildren(input).map((choice) => getChildren(choice));
  if (choices.some((choice) => choice.length === 0)) return;
  const indexes = choices.map(() => 0);
  for (;;) {
    yield choices.map((choice, position) => choice[indexes[position]]);
    let position = choices.length - 1;
    while (position >= 0 && ++indexes[position] === choices[position].length)
      indexes[position--] = 0;
    if (position < 0) return;
  }
}

function* generateStreamEvents(root: Value): Iterable<Value> {
  const stack: Array<{ keys: Value[]; children: Value[]; index: number }> = [];
  const getCurrentPath = (): Value => stack.map(({ keys, index }) => keys[index]);
  for (let value = root; ; ) {
    const container = getValueType(value) >= ARRAY ? unwrapValue(value) : null;
    const children = getChildren(container, true);
    if (children.length > 0) stack.push({ keys: getKeys(container), children, index: 0 });
    else {
      yield [getCurrentPath(), value];
      for (; ; stack.pop()) {
        const parent = stack.at(-1);
        if (!parent) return;
        if (parent.index + 1 < parent.children.length) break;
        yield [getCurrentPath()];
      }
      stack[stack.length - 1].index++;
    }
    const parent = stack[stack.length - 1];
    value = parent.children[parent.index];
  }
}

/** Returns the numbers among the children. Nulls, such as empty CSV cells, are skipped. */
function listNumbers(input: Value): number[] {
  return getChildren(input)
    .filter((item) => getValueType(item) !== NULL)
    .map(requireNumber);
}

function computeMean(input: Value): Value {
  const numbers = listNumbers(input);
  return numbers.length === 0
    ? null
    : numbers.reduce((sum, number) => sum + number) / numbers.length;
}

function computePercentile(input: Value, percentValue: Value): Value {
  const percent = requireNumber(percentValue);
  if (!(percent >= 0 && percent <= 100))
    rejectValue(percentValue, 'is not a percentile between 0 and 100');
  const numbers = new Float64Array(listNumbers(input)).sort();
  if (numbers.length === 0) return null;
  const rank = ((numbers.length - 1) * percent) / 100;
  const lower = numbers[Math.floor(rank)];
  return rank % 1 === 0 ? lower : lower + (numbers[Math.ceil(rank)] - lower) * (rank % 1);
}

function countValues(input: Value): Value {
  return groupItems(input as Value[], input as Value[])
    .sort((left, right) => right.length - left.length)
    .map((group) => new Map<string, Value>().set('value', group[0]).set('count', group.length));
}

function selectTop(input: Value, keys: Value, countValue: Value): Value {
  const count = requireNumber(countValue);
  if (!(count >= 0)) throwError("top doesn't support negative count");
  const items = getChildren(input);
  return sortIndexes(flattenKeys(keys), -1)
    .slice(0, count)
    .map((index) => items[index]);
}

/** Renames the members at `paths`, deepest first so that the remaining paths stay valid. */
function renameMembers(input: Value, paths: Value, nameValue: Value): Value {
  const name = requireString(nameValue, 'rename requires a string as the new name');
  const owner = new Owner();
  let result = input;
  for (const path of (paths as Value[][]).toSorted((left, right) => right.length - left.length)) {
    const key = requireString(path.at(-1) ?? null, 'rename requires the path of an object member');
    const parentPath = path.slice(0, -1);
    const parent = getPath(result, parentPath);
    if (key === name || getValueType(parent) !== OBJECT || !hasMember(parent, key)) continue;
    if (hasMember(parent, name))
      throwError(
        `Cannot rename ${JSON.stringify(key)} to ${JSON.stringify(name)}, which already exists`,
      );
    const entries = [...(unwrapValue(parent) as ObjectValue)];
    const renamed = new Map(
      entries.map(([other, member]) => [other === key ? name : other, member]),
    );
    result = setPath(result, parentPath, renamed, owner);
  }
  return result;
}

export const COLLECTION_NATIVES: Record<string, Native> = {
  'keys/0': { call: (input) => sortValues(getKeys(input)) },
  'keys_unsorted/0': { call: getKeys },
  'to_entries/0': { call: listEntries },
  'from_entries/0': { call: collectEntries },
  'add/0': { call: addChildren },
  'flatten/0': { call: (input) => flattenItems(input, Number.POSITIVE_INFINITY) },
  'flatten/1': { call: (input, depth) => flattenItems(input, requireNumber(depth)) },
  'contains/1': defineScalar(testContainment),
  'reverse/0': { call: reverseItems },
  'transpose/0': { call: transposeRows },
  'bsearch/1': defineScalar(searchSorted),
  'combinations/0': { call: generateCombinations, outputs: 'many' },
  'tostream/0': { call: generateStreamEvents, outputs: 'many' },
  'sort/0': { call: (input) => sortValues(requireArray(input, NOT_SORTABLE)) },
  'unique/0': {
    call(input) {
      const items = requireArray(input, NOT_SORTABLE);
      return groupItems(items, items).map((group) => group[0]);
    },
  },
  '_sort_by/1': {
    call(input, keys) {
      const items = requireItems(input, keys, NOT_BOTH_ARRAYS);
      return sortIndexes(flattenKeys(keys)).map((index) => items[index]);
    },
  },
  '_group_by/1': {
    call: (input, keys) =>
      groupItems(requireItems(input, keys, NOT_BOTH_ARRAYS), flattenKeys(keys)),
  },
  'min/0': defineExtreme(false),
  'max/0': defineExtreme(true),
  '_min_by/1': defineExtreme(false),
  '_max_by/1': defineExtreme(true),
  'mean/0': defineScalar(computeMean),
  'median/0': defineScalar((input) => computePercentile(input, 50)),
  'percentile/1': defineScalar(computePercentile),
  '_count_values/0': { call: countValues },
  '_top/2': { call: selectTop },
  '_rename/2': { call: renameMembers },
};
