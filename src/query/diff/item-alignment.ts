/** Determines which items of two array ranges correspond, whether or not they changed. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { followSteps, type PathStep } from '../../engine/cursor/parse-path.ts';
import { Key } from '../../engine/kernels/key.ts';
import { BOOLEAN, OBJECT } from '../../engine/kernels/tape.ts';
import type { NodeList } from '../match-lists.ts';
import { computeFingerprint } from './fingerprint.ts';
import { type Anchors, alignContents, findCommonSubsequence } from './sequence-alignment.ts';

/** The path from an item to its identifying field. */
export type KeyField = readonly PathStep[];

/** The items of `list` with indexes in `[from, to)`. */
export interface ItemRange {
  list: NodeList;
  from: number;
  to: number;
}

export interface Alignment extends Anchors {
  /** What was compared: an inferred key field, or the entire item. */
  method: 'inferredKey' | 'content';
}

/**
 * Patterns of identifying keys, in order of priority. The last applies only to an item's first key.
 */
const IDENTIFIER_KEY_PATTERNS = [
  /^[@_]?(?:id|uuid|guid)$/i,
  /^@?(?:name|key)$/i,
  /^@?(?:sku|slug)$/i,
  /[ _-][iI][dD]$|[a-z]I[dD]$/,
];
const MAX_CANDIDATE_KEY_INDEX = 64;
const KUBERNETES_NAME: KeyField = [{ key: new Key('metadata') }, { key: new Key('name') }];
/** Less than 1, because a large set of distinct values has a few hash collisions. */
const MIN_DISTINCT_RATIO = 0.999;

/** Returns the priority of member `index` as its item's identifier (0 is the highest), or -1. */
export function rankIdentifierKey(key: string, index: number): number {
  const rank = IDENTIFIER_KEY_PATTERNS.findIndex((pattern) => pattern.test(key));
  return rank < IDENTIFIER_KEY_PATTERNS.length - 1 || index === 0 ? rank : -1;
}

function inferKeyFields(item: Cursor): KeyField[] {
  if (item.type !== OBJECT || !item.gotoFirstChild()) return [];
  const candidates: Array<[rank: number, field: KeyField]> = [];
  do {
    const key = item.getKey();
    const rank = rankIdentifierKey(key, item.index);
    if (rank >= 0) candidates.push([rank, [{ key: new Key(key) }]]);
    if (key === 'metadata') candidates.push([IDENTIFIER_KEY_PATTERNS.length, KUBERNETES_NAME]);
  } while (item.index < MAX_CANDIDATE_KEY_INDEX && item.gotoNextSibling());
  item.gotoParent();
  return candidates.sort((a, b) => a[0] - b[0]).map(([, field]) => field);
}

function hashScalarField(item: Cursor, field: KeyField): number | undefined {
  const { depth } = item;
  const hasField = followSteps(item, field) === field.length;
  const keyHash =
    hasField && item.type > BOOLEAN && !item.isContainer ? computeFingerprint(item) : undefined;
  item.gotoDepth(depth);
  return keyHash;
}

/**
 * Returns the token of each item, or undefined if `computeToken` returns undefined for any item.
 */
function computeTokens(
  { list, from, to }: ItemRange,
  computeToken: (item: Cursor) => number | undefined,
): number[] | undefined {
  const tokens: number[] = [];
  for (let index = from; index < to; index++) {
    const token = computeToken(list.gotoNode(index));
    if (token === undefined) return undefined;
    tokens.push(token);
  }
  return tokens;
}

/**
 * Returns undefined unless every item has `field` and its values are distinct within each range.
 */
function alignByInferredKey(a: ItemRange, b: ItemRange, field: KeyField): Alignment | undefined {
  const computeKeyHashes = (range: ItemRange): number[] | undefined => {
    const tokens = computeTokens(range, (item) => hashScalarField(item, field));
    return tokens && new Set(tokens).size >= tokens.length * MIN_DISTINCT_RATIO
      ? tokens
      : undefined;
  };
  const tokensA = computeKeyHashes(a);
  const tokensB = tokensA && computeKeyHashes(b);
  return (
    tokensA && tokensB && { ...findCommonSubsequence(tokensA, tokensB), method: 'inferredKey' }
  );
}

/** Aligns two non-empty ranges. The anchors are relative to the start of each range. */
export function alignItems(a: ItemRange, b: ItemRange): Alignment {
  if (a.to - a.from === 1 && b.to - b.from === 1) return { a: [], b: [], method: 'content' };
  let disjointAlignment: Alignment | undefined;
  for (const field of inferKeyFields(a.list.gotoNode(a.from))) {
    const alignment = alignByInferredKey(a, b, field);
    if (alignment?.a.length) return alignment;
    disjointAlignment ??= alignment;
  }
  const computeContentHashes = (range: ItemRange): number[] =>
    computeTokens(range, computeFingerprint) as number[];
  return (
    disjointAlignment ?? {
      ...alignContents(computeContentHashes(a), computeContentHashes(b)),
      method: 'content',
    }
  );
}
