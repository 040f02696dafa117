/** The one representation of JSON values, shared by the format editors, selectors and edits. */

import { Cursor } from '../engine/cursor/cursor.ts';
import { ARRAY, BOOLEAN, NULL, NUMBER, OBJECT, STRING } from '../engine/kernels/tape.ts';
import { NumberLiteral } from './decimal.ts';
import { NodeReference } from './node-reference.ts';

const LOWER_F = 0x66;

export type ScalarValue = null | boolean | string | NumberLiteral;

/**
 * An object is a `Map`, which preserves the order of all keys, including integer keys. A plain
 * number is computed, or has a literal that `formatNumber` reproduces.
 */
export type Value = ScalarValue | number | Value[] | Map<string, Value> | NodeReference;

/** A `Value` that is entirely in memory. */
export type DecodedValue = ScalarValue | DecodedValue[] | DecodedObject;
export type DecodedObject = Map<string, DecodedValue>;

/**
 * A value, or a borrowed cursor that denotes its current node without an allocation. A function
 * that takes an operand restores the cursor's position and does not retain the cursor. To keep the
 * node, use `decodeValue` or a `NodeReference`.
 */
export type Operand = Value | Cursor;

/** Returns one of the type constants in `tape.ts`, which ascend in jq's order of types. */
export function getValueType(operand: Operand): number {
  if (typeof operand === 'string') return STRING;
  if (typeof operand === 'number') return NUMBER;
  if (typeof operand === 'boolean') return BOOLEAN;
  if (operand === null) return NULL;
  if (isCursor(operand) || operand instanceof NodeReference) return operand.type;
  if (operand instanceof NumberLiteral) return NUMBER;
  return Array.isArray(operand) ? ARRAY : OBJECT;
}

export function isCursor(operand: Operand): operand is Cursor {
  return operand instanceof Cursor;
}

/** Returns false only for `null` and `false`, as in jq. */
export function isTruthy(operand: Operand): boolean {
  if (typeof operand !== 'object') return operand !== false;
  const type = getValueType(operand);
  if (type !== BOOLEAN) return type !== NULL;
  if (operand instanceof NodeReference) return operand.withCursor(isTruthy);
  const { bytes, from } = operand as Cursor;
  return bytes[from] !== LOWER_F;
}

/** Returns the child count of a container, including duplicate keys of a source node, or 0. */
export function countChildren(operand: Operand): number {
  if (isCursor(operand) || Array.isArray(operand)) return operand.length;
  if (operand instanceof NodeReference) return operand.withCursor(countChildren);
  return operand instanceof Map ? operand.size : 0;
}

export function hasChildren(value: DecodedValue): value is DecodedValue[] | DecodedObject {
  return countChildren(value) > 0;
}

/** Returns `{key: value}`, or `[value]` if `key` is undefined. */
export function wrapInCollection(key: string | undefined, value: DecodedValue): DecodedValue {
  return key === undefined ? [value] : new Map([[key, value]]);
}

export function mapScalars(
  value: DecodedValue,
  transformScalar: (scalar: ScalarValue) => ScalarValue,
): DecodedValue {
  if (Array.isArray(value)) return value.map((item) => mapScalars(item, transformScalar));
  if (!(value instanceof Map)) return transformScalar(value);
  return new Map([...value].map(([key, member]) => [key, mapScalars(member, transformScalar)]));
}

/** Replaces numbers and booleans with their literals, for a format that has only strings. */
export function convertScalarsToStrings(value: DecodedValue): DecodedValue {
  return mapScalars(value, (scalar) =>
    scalar instanceof NumberLiteral ? scalar.json : scalar === null ? null : String(scalar),
  );
}
