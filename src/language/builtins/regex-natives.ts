/** Builtins for regular expressions. */

import type { Value } from '../../value/value.ts';
import type { Native } from '../compiler/term.ts';
import { addValues } from '../runtime/arithmetic.ts';
import {
  countCodePoints,
  getTypeName,
  hasSurrogates,
  rejectValue,
  unwrapValue,
} from '../runtime/coercion.ts';
import { assertCapacity, throwError } from '../runtime/runtime.ts';
import { rejectPattern, type TranslatedPattern, translatePattern } from './regex-translation.ts';

interface Matcher {
  regex: RegExp;
  /** Also reports the offsets of groups, which is slower. */
  indexedRegex: RegExp;
  groups: TranslatedPattern['groups'];
  isGlobal: boolean;
  skipsEmpty: boolean;
}

const MAX_CACHED_PATTERNS = 1000;
const matchersByPattern = new Map<string, Map<string, Matcher>>();

function compileMatcher(pattern: string, flags: string): Matcher {
  if (/[^gixnsmpl]/.test(flags)) throwError(`${flags} is not a valid modifier string`);
  const options = flags.replace(/[^ixmp]/g, '').replace(/[mp]/g, 's');
  const { source, ignoresCase, groups } = translatePattern(pattern, options);
  try {
    const regex = new RegExp(source, ignoresCase ? 'gui' : 'gu');
    return {
      regex,
      indexedRegex: new RegExp(source, `${regex.flags}d`),
      groups,
      isGlobal: flags.includes('g'),
      skipsEmpty: flags.includes('n'),
    };
  } catch (error) {
    return rejectPattern((error as Error).message.split(': ').pop() as string);
  }
}

function getMatcher(patternValue: Value, flagsValue: Value): Matcher {
  const pattern = unwrapValue(patternValue);
  const flags = unwrapValue(flagsValue) ?? '';
  if (typeof pattern !== 'string') rejectValue(pattern, 'is not a string');
  if (typeof flags !== 'string') rejectValue(flags, 'is not a string');
  const cached = matchersByPattern.get(pattern)?.get(flags);
  if (cached) return cached;
  if (matchersByPattern.size >= MAX_CACHED_PATTERNS) matchersByPattern.clear();
  const matcher = compileMatcher(pattern, flags);
  matchersByPattern.set(pattern, (matchersByPattern.get(pattern) ?? new Map()).set(flags, matcher));
  return matcher;
}

/** `call` receives the text and the matcher. Without `flags`, `pattern` may be `[pattern, flags]`. */
function defineRegexNative(
  call: (text: string, matcher: Matcher) => Value,
  outputs?: 'many',
): Native {
  return {
    outputs,
    call(input, patternValue, flags?: Value) {
      const pattern = unwrapValue(patternValue);
      const isPair = flags === undefined && typeof pattern !== 'string';
      if (isPair && !Array.isArray(pattern))
        throwError(`${getTypeName(pattern)} not a string or array`);
      const text = unwrapValue(input);
      if (typeof text !== 'string') rejectValue(input, 'cannot be matched, as it is not a string');
      return call(
        text,
        isPair && Array.isArray(pattern)
          ? getMatcher(pattern[0] ?? null, pattern[1] ?? null)
          : getMatcher(pattern, flags ?? null),
      );
    },
  };
}

function findMatches(
  text: string,
  matcher: Matcher,
  isGlobal = matcher.isGlobal,
  regex = matcher.regex,
): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  regex.lastIndex = 0;
  for (let match = regex.exec(text); match; match = regex.exec(text)) {
    if (match[0] === '') {
      regex.lastIndex += (text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1;
      if (matcher.skipsEmpty) continue;
    }
    if (matches.push(match) % 2 ** 18 === 0)
      assertCapacity('Regular expression matching', matches.length, 128);
    if (!isGlobal) break;
  }
  return matches;
}

function getGroupText(match: RegExpExecArray, index: number): string | null {
  return match.groups?.[`group${index}`] ?? null;
}

function describeMatches(text: string, matcher: Matcher): Value {
  const isBmpOnly = !hasSurrogates(text);
  let [unitOffset, codePointOffset] = [0, 0];
  const toCodePointOffset = (index: number): number => {
    if (isBmpOnly) return index;
    codePointOffset +=
      index < unitOffset
        ? -countCodePoints(text.slice(index, unitOffset))
        : countCodePoints(text.slice(unitOffset, index));
    unitOffset = index;
    return codePointOffset;
  };
  const describeRange = (index: number, part: string): Map<string, Value> =>
    new Map<string, Value>()
      .set('offset', toCodePointOffset(index))
      .set('length', countCodePoints(part))
      .set('string', part);
  return findMatches(text, matcher, matcher.isGlobal, matcher.indexedRegex).map((match) => {
    const captures = matcher.groups.map(({ index, name }) => {
      const range = match.indices?.groups?.[`group${index}`];
      const capture = range
        ? describeRange(range[0], text.slice(...range))
        : new Map<string, Value>().set('offset', -1).set('string', null).set('length', 0);
      return capture.set('name', name);
    });
    return describeRange(match.index, match[0]).set('captures', captures);
  });
}

function getNamedCaptures(match: RegExpExecArray, { groups }: Matcher): Value {
  const captures = new Map<string, Value>();
  for (const { index, name } of groups)
    if (name !== null) captures.set(name, getGroupText(match, index));
  return captures;
}

/** Returns the text before, between and after `matches`. */
function listUnmatchedSegments(text: string, matches: RegExpExecArray[]): string[] {
  let start = 0;
  const segments = matches.map((match) => {
    const segment = text.slice(start, match.index);
    start = match.index + match[0].length;
    return segment;
  });
  segments.push(text.slice(start));
  return segments;
}

/** Result `n` joins the segments with output `n` of each match's replacement, if it has one. */
function interleaveReplacements(
  input: Value,
  segmentsValue: Value,
  replacementsValue: Value,
): Value {
  const segments = segmentsValue as string[];
  const results: Value[] = [];
  for (const [index, outputs] of (replacementsValue as Value[][]).entries()) {
    for (let position = 0; position < outputs.length; position++)
      results[position] = addValues(
        results[position] ?? '',
        addValues(segments[index], outputs[position]),
      );
  }
  return results.length === 0
    ? [input]
    : results.map((result) => addValues(result, segments[segments.length - 1]));
}

const test = {
  ...defineRegexNative((text, matcher) => findMatches(text, matcher, false).length > 0),
  isScalar: true,
};
const match = defineRegexNative(describeMatches, 'many');
const capture = defineRegexNative(
  (text, matcher) => findMatches(text, matcher).map((found) => getNamedCaptures(found, matcher)),
  'many',
);
const scan = defineRegexNative(
  (text, matcher) =>
    findMatches(text, matcher, true).map((found) =>
      matcher.groups.length === 0
        ? found[0]
        : matcher.groups.map(({ index }) => getGroupText(found, index)),
    ),
  'many',
);

export const NATIVES: Record<string, Native> = {
  'test/1': test,
  'test/2': test,
  'match/1': match,
  'match/2': match,
  'capture/1': capture,
  'capture/2': capture,
  'scan/1': scan,
  'scan/2': scan,
  'split/2': defineRegexNative((text, matcher) =>
    listUnmatchedSegments(text, findMatches(text, matcher, true)),
  ),
  '_find_replacements/2': defineRegexNative((text, matcher) => {
    const matches = findMatches(text, matcher);
    return [
      listUnmatchedSegments(text, matches),
      matches.map((found) => getNamedCaptures(found, matcher)),
    ];
  }),
  '_interleave/2': { call: interleaveReplacements, outputs: 'many' },
};
