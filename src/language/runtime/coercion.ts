/** Reads a `Value` as the type that an operation requires, or throws jq's error for it. */

import { KINDS } from '../../engine/cursor/node-kind.ts';
import { ARRAY } from '../../engine/kernels/tape.ts';
import { formatNumber, NumberLiteral } from '../../value/decimal.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import { assertCapacity, reserveString, throwError } from './runtime.ts';

export type ObjectValue = Map<string, Value>;
/** A value whose top level is in memory. */
export type ShallowValue = Exclude<Value, NodeReference>;

/** jq's limit on the nesting depth of comparisons, merges, paths and JSON text. */
export const MAX_VALUE_DEPTH = 10_000;
const MAX_EXCERPT_BYTES = 29;
/** A `NodeReference` and its item in a growing array. */
const BYTES_PER_REFERENCE = 80;
/** A rope takes 32 bytes for each token, so JSON text is flattened in chunks of this length. */
const JSON_CHUNK_LENGTH = 2 ** 16;

export function unwrapValue(value: Value): ShallowValue {
  if (!(value instanceof NodeReference)) return value;
  if (!value.isOnTape && value.type >= ARRAY)
    assertCapacity('Loading a container of the input', value.length, BYTES_PER_REFERENCE);
  return value.decodeShallow();
}

/** Like `unwrapValue`, but a number is a double. */
export function toPrimitive(value: Value): Exclude<ShallowValue, NumberLiteral> {
  if (typeof value !== 'object') return value;
  const shallow = unwrapValue(value);
  return shallow instanceof NumberLiteral ? shallow.shortValue || Number(shallow.json) : shallow;
}

export function getTypeName(value: Value): string {
  return KINDS[getValueType(value)];
}

/** Quotes as jq does, which also escapes DEL. */
export function quoteString(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes control characters
  return /["\\\x00-\x1f\x7f\ud800-\udfff]/.test(text)
    ? JSON.stringify(text).replaceAll('\x7f', '\\u007f')
    : `"${text}"`;
}

export function formatScalar(value: Exclude<ShallowValue, Value[] | ObjectValue>): string {
  if (typeof value === 'string') return quoteString(value);
  if (typeof value === 'number') return formatNumber(value);
  return value instanceof NumberLiteral ? value.json : String(value);
}

/** Returns compact JSON with normalized escapes and numbers. It may stop after `maxLength` characters. */
export function toJsonText(root: Value, maxLength = Number.POSITIVE_INFINITY): string {
  const stack: Array<{ items: Value[]; keys: string[] | undefined; index: number }> = [];
  let json = '';
  const chunks: string[] = [];
  let chunkedLength = 0;
  for (let value = unwrapValue(root); chunkedLength + json.length <= maxLength; ) {
    if (json.length >= JSON_CHUNK_LENGTH) {
      chunkedLength += json.length;
      reserveString('JSON serialization', chunkedLength);
      // Slicing flattens the rope.
      chunks.push(json.slice(0, -1), json.slice(-1));
      json = '';
    }
    if (stack.length > MAX_VALUE_DEPTH) json += '<skipped: too deep>';
    else if (Array.isArray(value)) {
      json += '[';
      stack.push({ items: value, keys: undefined, index: 0 });
    } else if (value instanceof Map) {
      json += '{';
      stack.push({ items: [...value.values()], keys: [...value.keys()], index: 0 });
    } else
      json +=
        value instanceof NumberLiteral ? normalizeNumberText(value.json) : formatScalar(value);
    let parent = stack.length > 0 ? stack[stack.length - 1] : undefined;
    while (parent && parent.index === parent.items.length) {
      json += parent.keys ? '}' : ']';
      stack.pop();
      parent = stack.length > 0 ? stack[stack.length - 1] : undefined;
    }
    if (!parent) break;
    if (parent.index > 0) json += ',';
    if (parent.keys) json += `${quoteString(parent.keys[parent.index])}:`;
    value = unwrapValue(parent.items[parent.index++]);
  }
  return chunks.length === 0 ? json : chunks.join('') + json;
}

export function toText(value: Value): string {
  const shallow = unwrapValue(value);
  if (typeof shallow === 'number') return formatNumber(shallow);
  return typeof shallow === 'string' ? shallow : toJsonText(shallow);
}

/** Returns the JSON of `value`, truncated for an error message. */
export function formatExcerpt(value: Value): string {
  const json = toJsonText(value, MAX_EXCERPT_BYTES).slice(0, MAX_EXCERPT_BYTES + 1);
  if (Buffer.byteLength(json) <= MAX_EXCERPT_BYTES) return json;
  const closingDelimiter = { '"': '"', '[': ']', '{': '}' }[json[0]] ?? '';
  const bytes = Buffer.from(json);
  let end = MAX_EXCERPT_BYTES - '...'.length - closingDelimiter.length;
  while ((bytes[end] & 0xc0) === 0x80) end--;
  return `${bytes.toString('utf8', 0, end)}...${closingDelimiter}`;
}

export function describeValue(value: Value): string {
  return `${getTypeName(value)} (${formatExcerpt(value)})`;
}

export function rejectValue(value: Value, reason: string): never {
  return throwError(`${describeValue(value)} ${reason}`);
}

export function rejectOperands(left: Value, right: Value, reason: string): never {
  return throwError(`${describeValue(left)} and ${describeValue(right)} ${reason}`);
}

export function requireNumber(value: Value): number {
  const number = toPrimitive(value);
  return typeof number === 'number' ? number : rejectValue(value, 'number required');
}

export function requireString(value: Value, message: string): string {
  const text = unwrapValue(value);
  return typeof text === 'string' ? text : throwError(message);
}

/** `reason` follows the description of the value in the error message. */
export function requireArray(value: Value, reason: string): Value[] {
  const items = unwrapValue(value);
  return Array.isArray(items) ? items : rejectValue(value, reason);
}

export function toObjectKey(value: Value): string {
  const key = unwrapValue(value);
  return typeof key === 'string'
    ? key
    : throwError(`Cannot use ${describeValue(value)} as object key`);
}

/** Converts a decimal such as `+01.` to the scientific string of IEEE 754, which is valid JSON. */
export function normalizeNumberText(text: string): string {
  if (/^[1-9]\d*$/.test(text)) return text;
  const [, sign, integer, fraction, power] = /^([+-]?)(\d*)\.?(\d*)(?:[eE](.+))?$/.exec(
    text,
  ) as string[];
  const minus = sign === '-' ? '-' : '';
  const digits = (integer + fraction).replace(/^0+(?=\d)/, '');
  const exponent = BigInt(power ?? 0) - BigInt(fraction.length);
  const magnitude = exponent + BigInt(digits.length - 1);
  if (exponent === 0n) return minus + digits;
  if (exponent > 0 || magnitude < -6) {
    return `${minus}${digits[0]}${digits.length > 1 ? '.' : ''}${digits.slice(1)}E${magnitude < 0 ? '' : '+'}${magnitude}`;
  }
  const padded = digits.padStart(1 - Number(exponent), '0');
  return `${minus}${padded.slice(0, Number(exponent))}.${padded.slice(Number(exponent))}`;
}

export function hasSurrogates(text: string): boolean {
  return /[\ud800-\udfff]/.test(text);
}

export function countCodePoints(text: string): number {
  return hasSurrogates(text)
    ? text.length - (text.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0)
    : text.length;
}
