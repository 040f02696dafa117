/** Normalizes the output of different tools, so that equal values compare equal. */
import { createHash } from 'node:crypto';
import type { OutputNormalizer } from './measure-target.ts';

function sortKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(sortKeys);
  const entries = Object.entries(value).sort(([left], [right]) => (left < right ? -1 : 1));
  return Object.fromEntries(entries.map(([key, member]) => [key, sortKeys(member)]));
}

/** Parses JSON Lines, or one JSON value that spans several lines. */
function* parseJsonValues(output: Buffer): Generator<unknown> {
  for (let start = 0; start < output.length; ) {
    const newlineOffset = output.indexOf('\n', start);
    const end = newlineOffset < 0 ? output.length : newlineOffset;
    const line = output.toString('utf8', start, end);
    if (start === 0 && /^[[{]$/.test(line)) return yield JSON.parse(String(output));
    yield JSON.parse(line);
    start = end + 1;
  }
}

/**
 * Hashes a sequence of values, and describes it by its length and first value. Only whitespace,
 * key order and the serialization of strings and numbers are ignored.
 */
export function hashValues(values: Iterable<unknown>): string {
  const hash = createHash('sha1');
  let [count, excerpt] = [0, ''];
  for (const value of values) {
    const json = JSON.stringify(sortKeys(value));
    hash.update(`${json}\n`);
    if (count++ === 0) excerpt = json.slice(0, 200);
  }
  return `${count} values, ${hash.digest('hex')}, first ${excerpt}`;
}

export function hashJsonValues(output: Buffer): string {
  return hashValues(parseJsonValues(output));
}

/** Parses the values that a tool printed, and unwraps those that are one-field records. */
export function parseScalars(output: Buffer): unknown[] {
  return [...parseJsonValues(output)].flatMap((value) =>
    typeof value === 'object' && value !== null ? Object.values(value) : [value],
  );
}

/** Returns a normalizer that yields one field of bifocal's result, as `parseScalars` would. */
export function createFieldParser(name: string): OutputNormalizer {
  return (output) => [JSON.parse(String(output))[name]];
}

/**
 * Parses pairs of a group key and an aggregate, ignoring their order. Sums are rounded to cents,
 * because a parallel sum of floats depends on the order of addition.
 */
export function parseGroups(output: Buffer): string[] {
  return ([...parseJsonValues(output)] as Array<{ groups?: object[] }>)
    .flatMap((value) => value.groups ?? [value])
    .map((group) => Object.values(group))
    .map(([key, aggregate]) => `${key} ${aggregate.toFixed(2)}`)
    .sort();
}
