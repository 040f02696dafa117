/** Converts between JSON text and `Value`. No function here is recursive. */

import { createMemorySource } from '../engine/byte-source.ts';
import type { Cursor } from '../engine/cursor/cursor.ts';
import { Tree } from '../engine/cursor/tree.ts';
import { Indexer } from '../engine/index/indexer.ts';
import { ZERO } from '../engine/kernels/ascii.ts';
import { ARRAY, BOOLEAN, NULL, NUMBER, STRING } from '../engine/kernels/tape.ts';
import { stringifyNode } from '../engine/printer/printer.ts';
import { Fault } from '../errors.ts';
import { compareText } from './compare-values.ts';
import { formatNumber, NumberLiteral, parseShortNumber, toCanonicalNumber } from './decimal.ts';
import { NodeReference } from './node-reference.ts';
import {
  type DecodedObject,
  type DecodedValue,
  isCursor,
  isTruthy,
  type Operand,
  type ScalarValue,
  type Value,
} from './value.ts';

/** The default nesting limit of `decodeValue`, because the format editors are recursive. */
const MAX_DECODED_DEPTH = 1000;
const INDEX_BLOCK_BYTES = 64 * 1024;

/** Indexes `json`, which may use the scanner's extensions. Throws a `Fault` if it is invalid. */
export function parseJsonTree(json: string): Tree {
  const source = createMemorySource(Buffer.from(json));
  const options = { blockSize: INDEX_BLOCK_BYTES, isLineDelimited: false };
  const indexer = new Indexer(source, options);
  while (indexer.scanBlock() === 'continue');
  if (indexer.index.topLevelCount === 0) {
    throw new Fault({ code: 'empty', message: 'The text contains no value', offset: 0 });
  }
  return new Tree(source, indexer.index, options);
}

/** Returns a cursor on a new tree that contains `value`. */
export function createValueCursor(value: Value): Cursor {
  return parseJsonTree(stringifyValue(value)).createCursor();
}

/**
 * Reads the cursor's node into memory and restores the cursor. The last duplicate of a key takes
 * precedence. Throws `too_deep` if containers are nested deeper than `maxDepth`.
 */
export function decodeValue(cursor: Cursor, maxDepth = MAX_DECODED_DEPTH): DecodedValue {
  const root = decodeShallow(cursor);
  if (!cursor.isContainer) return root;
  const baseDepth = cursor.depth;
  /** The containers on the path to the cursor's node, by depth relative to `baseDepth`. */
  const ancestors = [root as DecodedValue[] | DecodedObject];
  while (cursor.gotoNextNode(baseDepth)) {
    const depth = cursor.depth - baseDepth;
    const value = decodeShallow(cursor);
    const parent = ancestors[depth - 1];
    if (Array.isArray(parent)) parent.push(value);
    else parent.set(cursor.getKey(), value);
    if (!cursor.isContainer) continue;
    if (depth >= maxDepth) throw createTooDeepError(maxDepth);
    ancestors[depth] = value as DecodedValue[] | DecodedObject;
  }
  return root;
}

/** Decodes a scalar, or returns an empty container of the node's type. */
function decodeShallow(cursor: Cursor): DecodedValue {
  switch (cursor.type) {
    case NULL:
      return null;
    case BOOLEAN:
      return isTruthy(cursor);
    case NUMBER:
      return new NumberLiteral(cursor.getJson());
    case STRING:
      return cursor.getString();
    default:
      return cursor.type === ARRAY ? [] : new Map();
  }
}

function createTooDeepError(limit: number): Fault {
  const message = `The nesting depth exceeds the limit of ${limit} levels`;
  return new Fault({
    kind: 'too_large',
    code: 'too_deep',
    message,
    offset: 0,
    size: limit + 1,
    limit,
  });
}

export function stringifyScalar(value: ScalarValue): string {
  return value instanceof NumberLiteral ? value.json : JSON.stringify(value);
}

/** Returns compact JSON that preserves key order, number literals and the text of source nodes. */
export function stringifyValue(operand: Operand): string {
  return serializeOperand(operand, false);
}

/**
 * Returns JSON that is identical for exactly the operands that are equal: keys are sorted, and
 * escapes and numbers are normalized. The caller must bound the size of a source node.
 */
export function toCanonicalJson(operand: Operand): string {
  return serializeOperand(operand, true);
}

/** Returns true only if `toCanonicalJson(cursor)` equals the node's `bytes[from, to)`. */
export function hasCanonicalBytes(cursor: Cursor): boolean {
  const { type, bytes, from, to } = cursor;
  if (type !== NUMBER) return type === STRING ? cursor.isPlainString : type < NUMBER;
  const number = parseShortNumber(bytes, from, to);
  if (bytes[to - 1] !== ZERO) return Math.abs(number) >= 1e-6;
  // A trailing zero is redundant after a decimal point, and so is the sign of zero.
  for (let offset = from; offset < to; offset++) if (bytes[offset] < ZERO) return false;
  return !Number.isNaN(number);
}

/** A container whose children before `index` have been serialized. `keys` is absent for an array. */
interface OpenContainer {
  container: Value[] | Map<string, Value>;
  keys: string[] | undefined;
  index: number;
}

function serializeOperand(root: Operand, isCanonical: boolean): string {
  const stack: OpenContainer[] = [];
  let json = serializeShallow(root, isCanonical, stack);
  while (stack.length > 0) {
    const parent = stack[stack.length - 1];
    const { container, keys } = parent;
    const index = parent.index++;
    if (index === (keys ?? (container as Value[])).length) {
      json += keys ? '}' : ']';
      stack.pop();
      continue;
    }
    if (index > 0) json += ',';
    if (keys) json += `${JSON.stringify(keys[index])}:`;
    const child = keys
      ? (container as Map<string, Value>).get(keys[index])
      : (container as Value[])[index];
    json += serializeShallow(child as Value, isCanonical, stack);
  }
  return json;
}

/** Returns the complete JSON of `operand`, or its opening bracket after pushing it on `stack`. */
function serializeShallow(operand: Operand, isCanonical: boolean, stack: OpenContainer[]): string {
  if (typeof operand === 'number') {
    const json = formatNumber(operand);
    return isCanonical && !Number.isNaN(operand) ? toCanonicalNumber(json) : json;
  }
  if (operand === null || typeof operand !== 'object') return JSON.stringify(operand);
  if (operand instanceof NumberLiteral) {
    return isCanonical ? toCanonicalNumber(operand.json) : operand.json;
  }
  if (operand instanceof NodeReference) {
    return operand.withCursor((cursor) => serializeShallow(cursor, isCanonical, stack));
  }
  if (isCursor(operand)) {
    if (!isCanonical) return stringifyNode(operand);
    return serializeShallow(decodeValue(operand, Number.POSITIVE_INFINITY), true, stack);
  }
  const keys = operand instanceof Map ? [...operand.keys()] : undefined;
  if (isCanonical) keys?.sort(compareText);
  stack.push({ container: operand, keys, index: 0 });
  return keys ? '{' : '[';
}
