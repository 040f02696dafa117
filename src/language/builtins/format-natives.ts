/** The `@name` formats. */

import { ARRAY } from '../../engine/kernels/tape.ts';
import { getValueType, type Value } from '../../value/value.ts';
import type { Native } from '../compiler/term.ts';
import { rejectValue, requireArray, toJsonText, toText, unwrapValue } from '../runtime/coercion.ts';
import { getChildren } from '../runtime/indexing.ts';
import { throwError } from '../runtime/runtime.ts';

const HTML_ESCAPES: Record<string, string> = {
  '<': '&lt;',
  '>': '&gt;',
  '&': '&amp;',
  "'": '&apos;',
  '"': '&quot;',
};
const TSV_ESCAPES: Record<string, string> = {
  '\t': '\\t',
  '\r': '\\r',
  '\n': '\\n',
  '\\': '\\\\',
  '\0': '\\0',
};

function formatRow(
  input: Value,
  name: string,
  separator: string,
  quote: (text: string) => string,
): string {
  const cells = requireArray(input, `cannot be ${name}-formatted, only array`).map((item) => {
    const cell = unwrapValue(item);
    if (typeof cell === 'string') return quote(cell);
    if (cell === null || Number.isNaN(cell)) return '';
    return getValueType(cell) >= ARRAY
      ? rejectValue(cell, 'is not valid in a csv row')
      : toText(cell);
  });
  return cells.join(separator);
}

function quoteShellWord(value: Value): string {
  const word = unwrapValue(value);
  if (typeof word === 'string') return `'${word.replaceAll("'", "'\\''").replaceAll('\0', '\\0')}'`;
  return getValueType(word) >= ARRAY
    ? rejectValue(word, 'can not be escaped for shell')
    : toText(word);
}

function encodeUri(input: Value): string {
  const text = Buffer.from(toText(input)).toString();
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function decodeUri(input: Value): string {
  const text = toText(input);
  try {
    return decodeURIComponent(text);
  } catch {
    return rejectValue(text, 'is not a valid uri encoding');
  }
}

function decodeBase64(input: Value): string {
  const text = toText(input);
  const [digits] = text.split('=', 1);
  if (/[^A-Za-z0-9+/]/.test(digits)) rejectValue(text, 'is not valid base64 data');
  if (digits.length % 4 === 1) rejectValue(text, 'trailing base64 byte found');
  return Buffer.from(digits, 'base64').toString();
}

const FORMATS = new Map<Value, (input: Value) => string>([
  ['text', toText],
  ['json', (input) => toJsonText(input)],
  ['html', (input) => toText(input).replace(/[<>&'"]/g, (character) => HTML_ESCAPES[character])],
  ['uri', encodeUri],
  ['urid', decodeUri],
  [
    'csv',
    (input) =>
      formatRow(
        input,
        'csv',
        ',',
        (text) => `"${text.includes('"') ? text.replaceAll('"', '""') : text}"`,
      ),
  ],
  [
    'tsv',
    (input) =>
      formatRow(input, 'tsv', '\t', (text) =>
        text.replace(/[\t\r\n\\\0]/g, (character) => TSV_ESCAPES[character]),
      ),
  ],
  [
    'sh',
    (input) =>
      (getValueType(input) === ARRAY ? getChildren(input) : [input]).map(quoteShellWord).join(' '),
  ],
  ['base64', (input) => Buffer.from(toText(input)).toString('base64')],
  ['base64d', decodeBase64],
]);

export const NATIVES: Record<string, Native> = {
  'format/1': {
    isScalar: true,
    call: (input, name) =>
      (FORMATS.get(unwrapValue(name)) ?? throwError(`${toText(name)} is not a valid format`))(
        input,
      ),
  },
};
