/**
 * The only comparator. It implements jq's total order: null, false, true, numbers, strings, arrays,
 * objects. Numbers compare as exact decimals, strings by code point, arrays lexicographically, and
 * objects by their sorted keys and then by their values. The last duplicate of a key takes
 * precedence. Two cursor operands must be different cursors.
 */

import type { Cursor } from '../engine/cursor/cursor.ts';
import { readStringChunks } from '../engine/cursor/string-content.ts';
import { ARRAY, NUMBER, STRING } from '../engine/kernels/tape.ts';
import { compareNumbers, NumberLiteral, parseShortNumber } from './decimal.ts';
import { NodeReference } from './node-reference.ts';
import {
  countChildren,
  getValueType,
  isCursor,
  isTruthy,
  type Operand,
  type Value,
} from './value.ts';

/** `areEqual` compares wider source objects in several passes, each over one hash partition. */
const MAX_KEYS_PER_PASS = 250_000;
/** Up to this length, a loop is faster than `Buffer.compare`. */
const MAX_LOOP_COMPARE_BYTES = 64;

/**
 * Yields the pairs of children that must be compared, in order, and returns the result that applies
 * if all of them are equal. It restores its cursors when it finishes or is closed.
 */
type ChildPairs = Generator<readonly [Operand, Operand], number>;

/** Bounds the nesting depth of a comparison. */
export interface DepthLimit {
  maxDepth: number;
  throwError(): never;
}

/** Returns a negative number, zero or a positive number if `left` is less, equal or greater. */
export function compareValues(left: Operand, right: Operand, limit?: DepthLimit): number {
  return compareOperands(left, right, true, limit);
}

/** Equivalent to `compareValues(left, right) === 0`, in bounded memory for any container size. */
export function areEqual(left: Operand, right: Operand, limit?: DepthLimit): boolean {
  return compareOperands(left, right, false, limit) === 0;
}

/** Unless `isOrdered`, the sign of a nonzero result is unspecified. */
function compareOperands(
  left: Operand,
  right: Operand,
  isOrdered: boolean,
  limit?: DepthLimit,
): number {
  if (typeof left === 'number' && typeof right === 'number') return compareDoubles(left, right);
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
  // The common case in a filter: a source scalar and a constant of the same type.
  if (isCursor(left)) {
    if (typeof right === 'string' && left.isPlainString) {
      return compareUtf8ToText(left.bytes, left.from + 1, left.to - 1, right);
    }
    if (right instanceof NumberLiteral && left.type === NUMBER)
      return compareNumberOperands(left, right);
  }
  const result = compareShallow(left, right, isOrdered);
  return typeof result === 'number' ? result : compareDescendants(result, isOrdered, limit);
}

/** Uses an explicit stack, because source nodes can be nested deeper than the call stack allows. */
function compareDescendants(rootPairs: ChildPairs, isOrdered: boolean, limit?: DepthLimit): number {
  const stack = [rootPairs];
  let order = 0;
  while (order === 0 && stack.length > 0) {
    const { done, value } = stack[stack.length - 1].next();
    if (done) stack.pop();
    const result = done ? value : compareShallow(value[0], value[1], isOrdered);
    if (typeof result === 'number') order = result;
    else stack.push(result);
    if (limit && stack.length > limit.maxDepth) limit.throwError();
  }
  while (stack.length > 0) stack.pop()?.return(0);
  return order;
}

/** Returns the order, or the pairs of children that determine it. */
function compareShallow(left: Operand, right: Operand, isOrdered: boolean): number | ChildPairs {
  const type = getValueType(left);
  const typeOrder = type - getValueType(right);
  if (typeOrder !== 0) return typeOrder;
  if (left instanceof NodeReference || right instanceof NodeReference) {
    return resolveReferences(left, right);
  }
  if (type === STRING) return compareStrings(left as string | Cursor, right as string | Cursor);
  if (type === NUMBER) {
    return compareNumberOperands(left as NumberOperand, right as NumberOperand);
  }
  if (type < ARRAY) return Number(isTruthy(left)) - Number(isTruthy(right));
  const leftCount = countChildren(left);
  const rightCount = countChildren(right);
  if (leftCount === 0 || rightCount === 0) return leftCount - rightCount;
  if (isCursor(left) && isCursor(right) && haveIdenticalBytes(left, right)) return 0;
  if (type === ARRAY) {
    if (!isOrdered && leftCount !== rightCount) return leftCount - rightCount;
    if (Array.isArray(left) && Array.isArray(right)) return compareArrays(left, right, isOrdered);
    return pairItems(left as Value[] | Cursor, right as Value[] | Cursor);
  }
  return pairMembers(left as ObjectOperand, right as ObjectOperand, isOrdered);
}

/** Compares leading scalars without a generator, which suffices for most sort keys. */
function compareArrays(left: Value[], right: Value[], isOrdered: boolean): number | ChildPairs {
  for (let index = 0; index < left.length && index < right.length; index++) {
    if (getValueType(left[index]) >= ARRAY) return pairItems(left, right);
    const order = compareOperands(left[index], right[index], isOrdered);
    if (order !== 0) return order;
  }
  return left.length - right.length;
}

function* resolveReferences(left: Operand, right: Operand): ChildPairs {
  const leftNode = left instanceof NodeReference ? left.acquireCursor() : left;
  const rightNode = right instanceof NodeReference ? right.acquireCursor() : right;
  try {
    yield [leftNode, rightNode];
    return 0;
  } finally {
    if (right instanceof NodeReference) right.releaseCursor(rightNode as Cursor);
    if (left instanceof NodeReference) left.releaseCursor(leftNode as Cursor);
  }
}

function* pairItems(left: Value[] | Cursor, right: Value[] | Cursor): ChildPairs {
  const [leftCount, rightCount] = [left.length, right.length];
  enterContainer(left);
  enterContainer(right);
  try {
    for (let index = 0; index < leftCount && index < rightCount; index++) {
      yield [getItem(left, index), getItem(right, index)];
    }
    return leftCount - rightCount;
  } finally {
    leaveContainer(left);
    leaveContainer(right);
  }
}

/** Moves a cursor on a non-empty container to its children, for `getItem` and `getMember`. */
function enterContainer(container: Operand): void {
  if (isCursor(container)) container.gotoFirstChild();
}

function leaveContainer(container: Operand): void {
  if (isCursor(container)) container.gotoParent();
}

function getItem(array: Value[] | Cursor, index: number): Operand {
  if (!isCursor(array)) return array[index];
  array.gotoSibling(index);
  return array;
}

type ObjectOperand = Map<string, Value> | Cursor;
type MemberPosition = readonly [index: number, siblingOffset: number];
/** The members of an in-memory object, or the positions of the members of a source object. */
type MemberTable = Map<string, Value> | Map<string, MemberPosition>;

function* pairMembers(left: ObjectOperand, right: ObjectOperand, isOrdered: boolean): ChildPairs {
  const isPartitioned = !isOrdered && isCursor(left) && isCursor(right);
  const passCount = isPartitioned
    ? Math.ceil(Math.max(left.length, right.length) / MAX_KEYS_PER_PASS)
    : 1;
  // A source object with more keys than an in-memory one is unequal to it, and is not read further.
  const memoryObject = isOrdered ? undefined : [left, right].find((side) => side instanceof Map);
  const maxKeyCount = memoryObject ? memoryObject.size + 1 : Number.POSITIVE_INFINITY;
  enterContainer(left);
  enterContainer(right);
  try {
    for (let pass = 0; pass < passCount; pass++) {
      const leftTable = buildMemberTable(left, pass, passCount, maxKeyCount);
      const rightTable = buildMemberTable(right, pass, passCount, maxKeyCount);
      const keys = [...leftTable.keys()];
      if (isOrdered) {
        const rightKeys = [...rightTable.keys()].sort(compareText);
        const keyOrder = compareValues(keys.sort(compareText), rightKeys);
        if (keyOrder !== 0) return keyOrder;
      } else if (keys.length !== rightTable.size || !keys.every((key) => rightTable.has(key))) {
        return 1;
      }
      for (const key of keys) {
        yield [getMember(left, leftTable, key), getMember(right, rightTable, key)];
      }
    }
    return 0;
  } finally {
    leaveContainer(left);
    leaveContainer(right);
  }
}

/** For a source object, includes at most `maxKeyCount` keys, from the hash partition `pass`. */
function buildMemberTable(
  object: ObjectOperand,
  pass: number,
  passCount: number,
  maxKeyCount: number,
): MemberTable {
  if (!isCursor(object)) return object;
  const positions = new Map<string, MemberPosition>();
  object.gotoSibling(0);
  do {
    if (passCount > 1 && (object.hashKey() >>> 0) % passCount !== pass) continue;
    positions.set(object.getKey(), [object.index, object.siblingOffset]);
  } while (positions.size < maxKeyCount && object.gotoNextSibling());
  return positions;
}

function getMember(object: ObjectOperand, table: MemberTable, key: string): Operand {
  if (!isCursor(object)) return object.get(key) as Value;
  object.restorePosition(...(table.get(key) as MemberPosition));
  return object;
}

type NumberOperand = number | NumberLiteral | Cursor;

/** NaN is less than every number, including itself. */
function compareDoubles(left: number, right: number): number {
  if (left === right) return 0;
  return left < right || Number.isNaN(left) ? -1 : 1;
}

function compareNumberOperands(left: NumberOperand, right: NumberOperand): number {
  const difference = getShortValue(left) - getShortValue(right);
  if (!Number.isNaN(difference)) return difference;
  const [leftLiteral, rightLiteral] = [getLiteral(left), getLiteral(right)];
  return isInexactDouble(left) || isInexactDouble(right)
    ? compareDoubles(Number(leftLiteral), Number(rightLiteral))
    : compareNumbers(leftLiteral, rightLiteral);
}

/** Such a number is always computed. As in jq, a literal is rounded to be compared with it. */
function isInexactDouble(number: NumberOperand): boolean {
  return typeof number === 'number' && !(Math.abs(number) <= Number.MAX_SAFE_INTEGER);
}

function getShortValue(number: NumberOperand): number {
  if (typeof number === 'number') return number;
  return isCursor(number)
    ? parseShortNumber(number.bytes, number.from, number.to)
    : number.shortValue;
}

function getLiteral(number: NumberOperand): string {
  if (typeof number === 'number') return String(number);
  return isCursor(number) ? number.getJson() : number.json;
}

function compareStrings(left: string | Cursor, right: string | Cursor): number {
  if (typeof left === 'string') {
    return typeof right === 'string' ? compareText(left, right) : 0 - compareStrings(right, left);
  }
  if (typeof right === 'string') {
    if (left.isPlainString) return compareUtf8ToText(left.bytes, left.from + 1, left.to - 1, right);
    if (!left.isLarge) return compareText(left.getString(), right);
    return compareTextChunks(readStringChunks(left), [right].values());
  }
  if (left.isPlainString && right.isPlainString) {
    // The byte order of UTF-8 is code point order.
    return compareBytes(
      left.bytes,
      left.from + 1,
      left.to - 1,
      right.bytes,
      right.from + 1,
      right.to - 1,
    );
  }
  if (!left.isLarge && !right.isLarge) return compareText(left.getString(), right.getString());
  return compareTextChunks(readStringChunks(left), readStringChunks(right));
}

/** Compares by code point. JavaScript's `<` compares UTF-16 code units, which differs above U+D7FF. */
export function compareText(left: string, right: string): number {
  if (left === right) return 0;
  const commonLength = Math.min(left.length, right.length);
  let index = 0;
  while (index < commonLength && left.charCodeAt(index) === right.charCodeAt(index)) index++;
  if (index === commonLength) return left.length - right.length;
  // The differing code unit may be the second half of a surrogate pair.
  return (
    (left.codePointAt(index - 1) ?? 0) - (right.codePointAt(index - 1) ?? 0) ||
    (left.codePointAt(index) ?? 0) - (right.codePointAt(index) ?? 0)
  );
}

/** Compares the valid UTF-8 in `bytes[from, to)` with `text`, without allocating a string. */
function compareUtf8ToText(bytes: Buffer, from: number, to: number, text: string): number {
  let offset = from;
  let index = 0;
  while (offset < to && index < text.length) {
    let codePoint = bytes[offset++];
    let expectedCodePoint = text.charCodeAt(index++);
    if (codePoint >= 0x80) {
      const continuationCount = codePoint >= 0xf0 ? 3 : codePoint >= 0xe0 ? 2 : 1;
      codePoint &= 0x3f >> continuationCount;
      for (const end = offset + continuationCount; offset < end; offset++) {
        codePoint = (codePoint << 6) | (bytes[offset] & 0x3f);
      }
      expectedCodePoint = text.codePointAt(index - 1) as number;
      if (expectedCodePoint > 0xffff) index++;
    }
    if (codePoint !== expectedCodePoint) return codePoint - expectedCodePoint;
  }
  return to - offset - (text.length - index);
}

/** Compares two strings in bounded memory. No chunk may end inside a code point. */
function compareTextChunks(leftChunks: Iterator<string>, rightChunks: Iterator<string>): number {
  let left = '';
  let right = '';
  for (;;) {
    left ||= readNonEmptyChunk(leftChunks);
    right ||= readNonEmptyChunk(rightChunks);
    const commonLength = Math.min(left.length, right.length);
    if (commonLength === 0 || left.slice(0, commonLength) !== right.slice(0, commonLength)) {
      return compareText(left, right);
    }
    left = left.slice(commonLength);
    right = right.slice(commonLength);
  }
}

/** Returns the empty string after the last chunk. */
function readNonEmptyChunk(chunks: Iterator<string>): string {
  for (;;) {
    const { done, value } = chunks.next();
    if (done || value !== '') return value ?? '';
  }
}

/** Compares `left[leftFrom, leftTo)` with `right[rightFrom, rightTo)` lexicographically. */
export function compareBytes(
  left: Buffer,
  leftFrom: number,
  leftTo: number,
  right: Buffer,
  rightFrom: number,
  rightTo: number,
): number {
  const commonLength = Math.min(leftTo - leftFrom, rightTo - rightFrom);
  if (commonLength > MAX_LOOP_COMPARE_BYTES) {
    return left.compare(right, rightFrom, rightTo, leftFrom, leftTo);
  }
  for (let index = 0; index < commonLength; index++) {
    const difference = left[leftFrom + index] - right[rightFrom + index];
    if (difference !== 0) return difference;
  }
  return leftTo - leftFrom - (rightTo - rightFrom);
}

/** Returns true if both nodes are small and have the same bytes, which implies equality. */
export function haveIdenticalBytes(left: Cursor, right: Cursor): boolean {
  if (left.isLarge || right.isLarge || left.to - left.from !== right.to - right.from) return false;
  return compareBytes(left.bytes, left.from, left.to, right.bytes, right.from, right.to) === 0;
}

/** Compares the keys of two object members, regardless of how the sources escape them. */
export function areKeysEqual(left: Cursor, right: Cursor): boolean {
  if (left.isKeyEscaped || right.isKeyEscaped) return left.getKey() === right.getKey();
  return (
    compareBytes(left.bytes, left.keyFrom, left.keyTo, right.bytes, right.keyFrom, right.keyTo) ===
    0
  );
}
