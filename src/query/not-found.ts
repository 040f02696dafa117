import { distance } from 'fastest-levenshtein';
import type { Cursor } from '../engine/cursor/cursor.ts';
import { followSteps, type PathStep } from '../engine/cursor/parse-path.ts';
import { formatPath, formatStep } from '../engine/cursor/path.ts';
import { Key } from '../engine/kernels/key.ts';
import { ARRAY, OBJECT } from '../engine/kernels/tape.ts';
import { Fault } from '../errors.ts';
import { formatCount } from '../format-count.ts';
import type { Source } from '../source/source.ts';
import { createEntry, type Entry } from './entry.ts';

const MAX_LISTED_KEY_COUNT = 20;
const MAX_COMPARED_KEY_COUNT = 100_000;
const MAX_KEY_LENGTH = 200;
const MAX_SUGGESTION_COUNT = 3;

export function* iterateKeys(cursor: Cursor, maxCount: number): Generator<string> {
  if (cursor.type !== OBJECT || !cursor.gotoFirstChild()) return;
  do yield cursor.getKey();
  while (cursor.index + 1 < maxCount && cursor.gotoNextSibling());
  cursor.gotoParent();
}

/** Describes the deepest node that a lookup reached, with its first keys. */
export function getNearestNodeInfo(
  source: Source,
  cursor: Cursor,
): { nearest: Entry; keys: string[] } {
  const keys = [...new Set(iterateKeys(cursor, MAX_LISTED_KEY_COUNT))].map((key) =>
    key.slice(0, MAX_KEY_LENGTH),
  );
  return { nearest: createEntry(cursor, source.reader.positions), keys };
}

function normalizeKey(key: string): string {
  return key
    .normalize()
    .toLowerCase()
    .replace(/[\s_@#-]/g, '');
}

/** Returns the keys with the smallest edit distance to `requestedKey`, within a threshold. */
export function findSimilarKeys(requestedKey: string, keys: Iterable<string>): string[] {
  const normalizedKey = normalizeKey(requestedKey);
  let minDistance = normalizedKey.length < 3 ? 0 : normalizedKey.length < 4 ? 1 : 2;
  let closestKeys = new Set<string>();
  for (const key of keys) {
    // `.n+1` is attempted arithmetic, so `.n` is not a correction of it.
    if (requestedKey.startsWith(key) && /^[-+/%]/.test(requestedKey.slice(key.length))) continue;
    const candidate = normalizeKey(key);
    if (Math.abs(candidate.length - normalizedKey.length) > minDistance) continue;
    const editDistance = distance(normalizedKey, candidate);
    if (editDistance < minDistance) closestKeys = new Set();
    minDistance = Math.min(minDistance, editDistance);
    if (editDistance === minDistance && closestKeys.size < MAX_SUGGESTION_COUNT)
      closestKeys.add(key);
  }
  return [...closestKeys];
}

/**
 * Yields alternatives to `steps`: through the first item, as a key with dots, or with a similar
 * key.
 */
function* generateAlternatives(cursor: Cursor, steps: readonly PathStep[]): Generator<PathStep[]> {
  const [{ key }, ...rest] = steps;
  if (key === undefined) return;
  if (cursor.type === ARRAY) yield [{ index: 0 }, ...steps];
  let dotted = key.text;
  for (const [stepIndex, step] of rest.entries()) {
    dotted += `.${step.key?.text ?? step.index}`;
    yield [{ key: new Key(dotted) }, ...rest.slice(stepIndex + 1)];
  }
  for (const similar of findSimilarKeys(key.text, iterateKeys(cursor, MAX_COMPARED_KEY_COUNT))) {
    yield [{ key: new Key(similar) }, ...rest];
  }
}

function suggestPaths(cursor: Cursor, steps: readonly PathStep[]): string[] {
  const { depth } = cursor;
  const paths: string[] = [];
  for (const alternative of generateAlternatives(cursor, steps)) {
    if (followSteps(cursor, alternative) === alternative.length)
      paths.push(formatPath(cursor.getPath()));
    cursor.gotoDepth(depth);
  }
  return paths.slice(0, MAX_SUGGESTION_COUNT);
}

function describeMissingStep({ path, kind, length = 0 }: Entry, { key, index }: PathStep): string {
  if (kind === 'object') {
    return key
      ? `${path} has no key ${JSON.stringify(key.text)}`
      : `${path} is an object, not an array`;
  }
  if (kind === 'array' && index !== undefined) {
    return `${path} has ${formatCount(length, 'item')}, so no [${index}]`;
  }
  const typeDescription = kind === 'null' ? 'null' : `${kind === 'array' ? 'an' : 'a'} ${kind}`;
  return `${path} is ${typeDescription}, so it has no ${formatStep(key?.text ?? index ?? 0)}`;
}

/**
 * Creates the error for `missingSteps`, which cannot be followed from the cursor's node. `suffix`
 * is appended to each suggestion.
 */
export function createPathNotFoundFault(
  source: Source,
  cursor: Cursor,
  path: string,
  missingSteps: readonly PathStep[],
  suffix = '',
): Fault {
  const nearestInfo = getNearestNodeInfo(source, cursor);
  const suggestions = suggestPaths(cursor, missingSteps).map((suggestion) => suggestion + suffix);
  // The first of several items is not necessarily the intended one.
  const isUnambiguous = suggestions.length === 1 && (cursor.type !== ARRAY || cursor.length === 1);
  const suggestionText = suggestions.length > 0 ? ` Did you mean ${suggestions.join(' or ')}?` : '';
  return new Fault({
    kind: 'not_found',
    code: 'not_found',
    message: `${source.file}: ${describeMissingStep(nearestInfo.nearest, missingSteps[0])}.${suggestionText}`,
    facts: { ...source.metadata, path, ...nearestInfo, suggestions },
    correction: isUnambiguous ? { path: suggestions[0] } : undefined,
  });
}
