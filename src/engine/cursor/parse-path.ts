import { Key } from '../kernels/key.ts';
import { ARRAY } from '../kernels/tape.ts';
import type { Cursor } from './cursor.ts';

/** A parsed path step. Digits in a JSON Pointer or after a dot set both `key` and `index`. */
export interface PathStep {
  key?: Key;
  /** A negative index counts from the end. */
  index?: number;
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const SINGLE_QUOTED = String.raw`'(?:[^'\\]|\\.)*'`;
const UNQUOTED_KEY = String.raw`[^\s.\[\]"'|,(){}<>=!?*;\\]+`;
const STEP_PATTERN = new RegExp(
  String.raw`\.(${UNQUOTED_KEY})|\.(${QUOTED})|\.?\[\s*(-?\d+|${QUOTED}|${SINGLE_QUOTED})\s*\]`,
  'sy',
);

function parseUnquotedStep(word: string): PathStep {
  return { key: new Key(word), index: /^(?:0|[1-9]\d*)$/.test(word) ? Number(word) : undefined };
}

function unquoteKey(quoted: string): string | undefined {
  const json = quoted.startsWith('"')
    ? quoted
    : `"${quoted.slice(1, -1).replace(/\\.|"/gs, (part) => ({ '"': '\\"', "\\'": "'" })[part] ?? part)}"`;
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Parses the step at `offset`. Returns it with its end offset, or undefined if there is none. */
export function parseStep(
  text: string,
  offset: number,
): { step: PathStep; end: number } | undefined {
  STEP_PATTERN.lastIndex = offset;
  const [match, word, quoted, bracketed] = STEP_PATTERN.exec(text) ?? [];
  if (match === undefined) return undefined;
  const end = offset + match.length;
  if (word !== undefined) return { step: parseUnquotedStep(word), end };
  const inner = quoted ?? bracketed;
  if (!/^["']/.test(inner)) return { step: { index: Number(inner) }, end };
  const key = unquoteKey(inner);
  return key === undefined ? undefined : { step: { key: new Key(key) }, end };
}

/** Removes JSONPath's `$` prefix and adds the leading dot of jq syntax if it is missing. */
export function normalizePathPrefix(text: string): string {
  const trimmed = text.trim().replace(/^\$(?=$|[.[])/, '');
  return trimmed.startsWith('.') ? trimmed : `.${trimmed}`;
}

export function parsePointer(pointer: string): PathStep[] {
  const tokens = pointer.split('/').slice(1);
  return tokens.map((token) =>
    parseUnquotedStep(token.replaceAll('~1', '/').replaceAll('~0', '~')),
  );
}

/**
 * Parses a single-node path in jq syntax, JSON Pointer or simple JSONPath. Returns undefined for
 * any other text.
 */
export function parsePath(path: string): PathStep[] | undefined {
  if (path.startsWith('/')) return parsePointer(path);
  const text = normalizePathPrefix(path);
  const steps: PathStep[] = [];
  for (let offset = text === '.' ? 1 : 0; offset < text.length; ) {
    const parsed = parseStep(text, offset);
    if (!parsed) return undefined;
    steps.push(parsed.step);
    offset = parsed.end;
  }
  return steps;
}

/** Moves the cursor to the child that the step selects. Returns false if it does not exist. */
export function followStep(cursor: Cursor, { key, index }: PathStep): boolean {
  if (cursor.type !== ARRAY) return key !== undefined && cursor.gotoMember(key);
  return index !== undefined && cursor.gotoChild(index < 0 ? cursor.length + index : index);
}

/** Follows `steps` until one fails, and returns the number of steps followed. */
export function followSteps(cursor: Cursor, steps: readonly PathStep[]): number {
  let followedCount = 0;
  while (followedCount < steps.length && followStep(cursor, steps[followedCount])) followedCount++;
  return followedCount;
}
