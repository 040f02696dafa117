/** Builtins for strings. Offsets count code points. */

import { ARRAY, STRING } from '../../engine/kernels/tape.ts';
import { getValueType, type Value } from '../../value/value.ts';
import type { Native } from '../compiler/term.ts';
import { addValues, splitString } from '../runtime/arithmetic.ts';
import {
  countCodePoints,
  rejectValue,
  requireString,
  toPrimitive,
  toText,
  unwrapValue,
} from '../runtime/coercion.ts';
import { getChildren, getIndex } from '../runtime/indexing.ts';
import { assertCapacity, throwError } from '../runtime/runtime.ts';
import { defineScalar } from './core-natives.ts';

const REPLACEMENT_CHARACTER = 0xfffd;
const WHITESPACE = /\p{White_Space}/u;

function defineBinary(message: string, call: (text: string, argument: string) => Value): Native {
  return {
    call: (input, argument) =>
      call(requireString(input, message), requireString(argument, message)),
  };
}

function trimPrefix(text: string, prefix: string): string {
  return text.startsWith(prefix) ? text.slice(prefix.length) : text;
}

function trimSuffix(text: string, suffix: string): string {
  return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
}

function defineTrim(trimsStart: boolean, trimsEnd: boolean): Native {
  return defineScalar((input) => {
    const text = requireString(input, 'trim input must be a string');
    let [start, end] = [0, text.length];
    while (trimsStart && start < end && WHITESPACE.test(text[start])) start++;
    while (trimsEnd && start < end && WHITESPACE.test(text[end - 1])) end--;
    return text.slice(start, end);
  });
}

function defineCaseConversion(letters: RegExp, convert: (text: string) => string): Native {
  return defineScalar((input) => {
    const text = requireString(input, 'explode input must be a string');
    return /[\x80-\uffff]/.test(text) ? text.replace(letters, convert) : convert(text);
  });
}

function explodeString(input: Value): Value {
  const text = requireString(input, 'explode input must be a string');
  assertCapacity('explode', text.length);
  const codePoints: number[] = [];
  for (let index = 0; index < text.length; index++) {
    const codePoint = text.codePointAt(index) as number;
    codePoints.push(codePoint);
    if (codePoint > 0xffff) index++;
  }
  return codePoints;
}

function implodeString(input: Value): Value {
  if (getValueType(input) !== ARRAY) throwError('implode input must be an array');
  let text = '';
  for (const item of getChildren(input)) {
    const number = toPrimitive(item);
    if (typeof number !== 'number' || Number.isNaN(number))
      rejectValue(item, "can't be imploded, unicode codepoint needs to be numeric");
    const codePoint = Math.trunc(number);
    const isValid =
      codePoint >= 0 && codePoint <= 0x10ffff && (codePoint < 0xd800 || codePoint > 0xdfff);
    text += String.fromCodePoint(isValid ? codePoint : REPLACEMENT_CHARACTER);
  }
  return text;
}

function joinItems(input: Value, separator: Value): Value {
  let text: Value = '';
  let isFirst = true;
  for (const item of getChildren(input)) {
    const value = unwrapValue(item);
    text = addValues(
      isFirst ? text : addValues(text, separator),
      value === null || getValueType(value) >= STRING ? value : toText(value),
    );
    isFirst = false;
  }
  return text;
}

function findSubstrings(input: Value, partValue: Value): number[] {
  const [text, part] = [unwrapValue(input), unwrapValue(partValue)];
  if (typeof text !== 'string') rejectValue(input, 'cannot be searched, as it is not a string');
  if (typeof part !== 'string') rejectValue(partValue, 'is not a string');
  const offsets: number[] = [];
  let previous = 0;
  for (
    let index = text.indexOf(part);
    index >= 0 && part !== '';
    index = text.indexOf(part, index + 1)
  ) {
    offsets.push((offsets.at(-1) ?? 0) + countCodePoints(text.slice(previous, index)));
    previous = index;
  }
  return offsets;
}

function findIndices(input: Value, part: Value): Value {
  const [type, partType] = [getValueType(input), getValueType(part)];
  if (type === STRING && partType === STRING) return findSubstrings(input, part);
  return getIndex(input, type === ARRAY && partType !== ARRAY ? [part] : part);
}

const PREFIX_ERROR = 'startswith() requires string inputs';
const SUFFIX_ERROR = 'endswith() requires string inputs';

export const STRING_NATIVES: Record<string, Native> = {
  'utf8bytelength/0': defineScalar((input) => {
    const text = unwrapValue(input);
    return typeof text === 'string'
      ? Buffer.byteLength(text)
      : rejectValue(input, 'only strings have UTF-8 byte length');
  }),
  'startswith/1': defineBinary(PREFIX_ERROR, (text, prefix) => text.startsWith(prefix)),
  'endswith/1': defineBinary(SUFFIX_ERROR, (text, suffix) => text.endsWith(suffix)),
  'ltrimstr/1': defineBinary(PREFIX_ERROR, trimPrefix),
  'rtrimstr/1': defineBinary(SUFFIX_ERROR, trimSuffix),
  'trimstr/1': defineBinary(PREFIX_ERROR, (text, affix) =>
    trimSuffix(trimPrefix(text, affix), affix),
  ),
  'split/1': defineBinary('split input and separator must be strings', splitString),
  'trim/0': defineTrim(true, true),
  'ltrim/0': defineTrim(true, false),
  'rtrim/0': defineTrim(false, true),
  'ascii_downcase/0': defineCaseConversion(/[A-Z]+/g, (text) => text.toLowerCase()),
  'ascii_upcase/0': defineCaseConversion(/[a-z]+/g, (text) => text.toUpperCase()),
  'explode/0': { call: explodeString },
  'implode/0': defineScalar(implodeString),
  'join/1': defineScalar(joinItems),
  '_strindices/1': { call: findSubstrings },
  'indices/1': { call: findIndices },
  'index/1': { call: (input, part) => getIndex(findIndices(input, part), 0) },
  'rindex/1': { call: (input, part) => getIndex(findIndices(input, part), -1) },
};
