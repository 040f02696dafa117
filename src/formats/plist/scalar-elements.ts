/** Converts between the scalar elements of a property list and JSON scalars. */

import { NumberLiteral } from '../../value/decimal.ts';
import type { ScalarValue } from '../../value/value.ts';
import { createUnwritableFault } from '../format.ts';
import { normalizeNumberLiteral } from '../shared/transcript/transcript-builder.ts';
import { escapeText } from '../xml/literals.ts';

const INTEGER = /^[+-]?(?:\d+|0x[\da-f]+)$/i;
const REAL = /^[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)$/i;
const JSON_INTEGER = /^-?\d+$/;
/** Apple's DTD allows omitting the smaller units. */
const ABBREVIATED_DATE = /^\d{4}(?:-\d\d(?:-\d\d(?:T\d\d(?::\d\d(?::\d\d)?)?)?)?)?Z$/;
const MIN_INTEGER = -(2n ** 63n);
const MAX_INTEGER = 2n ** 64n - 1n;

/** Describes the valid content of an element, for an error message. */
export const EXPECTED_CONTENT: Readonly<Record<string, string>> = {
  integer: 'a decimal or hexadecimal integer',
  real: 'a number',
  date: 'a UTC time such as 2024-01-31T12:00:00Z',
  data: 'Base64 text',
};

/** Returns the JSON for the trimmed `text` of an `<integer>`, or undefined if it is invalid. */
export function parseInteger(text: string): string | undefined {
  return INTEGER.test(text) ? normalizeNumberLiteral(text) : undefined;
}

/**
 * Like `parseInteger`, for a `<real>`. A finite value always has a fraction or an exponent, so that
 * it is still a real after a conversion to JSON and back.
 */
export function parseReal(text: string): string | undefined {
  const json = REAL.test(text) ? normalizeNumberLiteral(text) : undefined;
  return json !== undefined && JSON_INTEGER.test(json) ? `${json}.0` : json;
}

export function isDateText(text: string): boolean {
  if (!ABBREVIATED_DATE.test(text)) return false;
  const isoText = text.slice(0, -1) + '0000-01-01T00:00:00.000Z'.slice(text.length - 1);
  // `Date` accepts February 30 as a day in March.
  return new Date(isoText).toJSON() === isoText;
}

export function isBase64Text(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text);
}

/** Whether `value` reads back unchanged from the element that `tag` names. */
export function isValidForTag(value: ScalarValue, tag: string | undefined): boolean {
  if (value instanceof NumberLiteral) return tag === 'real';
  if (typeof value !== 'string') return false;
  if (tag === 'real') return /^(?:NaN|-?Infinity)$/.test(value);
  return tag === 'date' ? isDateText(value) : tag === 'data' && isBase64Text(value);
}

function formatNumberElement({ json }: NumberLiteral): string {
  if (!JSON_INTEGER.test(json)) return `<real>${json}</real>`;
  if (json.length < 19 || (BigInt(json) >= MIN_INTEGER && BigInt(json) <= MAX_INTEGER))
    return `<integer>${json}</integer>`;
  throw createUnwritableFault(
    `A property list cannot represent the integer ${json.slice(0, 80)}, which exceeds 64 bits`,
    'Write it as a string, or with a fraction to store it as a real.',
  );
}

/** Returns the element for `value`. It is named `tag` if `value` is valid for that type. */
export function formatScalarElement(value: ScalarValue, tag?: string): string {
  if (value === null)
    throw createUnwritableFault(
      'A property list cannot represent null',
      'Omit the key or item, or give it another value.',
    );
  if (typeof value === 'boolean') return `<${value}/>`;
  if (isValidForTag(value, tag))
    return `<${tag}>${typeof value === 'string' ? value : value.json}</${tag}>`;
  return typeof value === 'string'
    ? `<string>${escapeText(value)}</string>`
    : formatNumberElement(value);
}

export function formatKeyElement(key: string): string {
  return `<key>${escapeText(key)}</key>`;
}
