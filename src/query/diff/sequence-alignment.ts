/** Aligns two sequences of numeric tokens. */

import { diffArrays } from 'diff';
import { findPartitionPoint } from '../../engine/binary-search.ts';

/** Myers' algorithm is quadratic in the edit distance. Above this distance a heuristic is used. */
const MAX_EDIT_DISTANCE = 1000;

/**
 * Index `a[n]` of the first sequence is paired with index `b[n]` of the second. Both arrays ascend.
 */
export interface Anchors {
  a: number[];
  b: number[];
}

/** Returns the indexes of the `tokens` that also occur in `otherTokens`. */
function findSharedIndexes(tokens: readonly number[], otherTokens: readonly number[]): number[] {
  const otherTokenSet = new Set(otherTokens);
  const indexes: number[] = [];
  for (let index = 0; index < tokens.length; index++)
    if (otherTokenSet.has(tokens[index])) indexes.push(index);
  return indexes;
}

function alignByMyers(a: number[], b: number[]): Anchors | undefined {
  const runs = diffArrays(a, b, { maxEditLength: MAX_EDIT_DISTANCE });
  if (!runs) return undefined;
  const anchors: Anchors = { a: [], b: [] };
  let [indexA, indexB] = [0, 0];
  for (const { added, removed, count } of runs) {
    for (let step = 0; step < count && !added && !removed; step++) {
      anchors.a.push(indexA + step);
      anchors.b.push(indexB + step);
    }
    if (!added) indexA += count;
    if (!removed) indexB += count;
  }
  return anchors;
}

/**
 * Maps the nth occurrence of each token in `a` to the index of its nth occurrence in `b`, or to -1.
 */
function matchOccurrences(a: readonly number[], b: readonly number[]): number[] {
  const firstIndexByToken = new Map<number, number>();
  const nextOccurrences = new Int32Array(b.length);
  for (let index = b.length - 1; index >= 0; index--) {
    nextOccurrences[index] = firstIndexByToken.get(b[index]) ?? -1;
    firstIndexByToken.set(b[index], index);
  }
  return a.map((token) => {
    const matchedIndex = firstIndexByToken.get(token) ?? -1;
    if (matchedIndex >= 0) firstIndexByToken.set(token, nextOccurrences[matchedIndex]);
    return matchedIndex;
  });
}

/**
 * Finds the longest increasing subsequence of `matchedIndexes` by patience sorting. The alignment
 * is optimal if all tokens are distinct.
 */
function findLongestIncreasingSubsequence(matchedIndexes: readonly number[]): Anchors {
  const tailIndexes: number[] = [];
  const predecessors = new Int32Array(matchedIndexes.length);
  for (let index = 0; index < matchedIndexes.length; index++) {
    if (matchedIndexes[index] < 0) continue;
    const low = findPartitionPoint(
      0,
      tailIndexes.length,
      (tail) => matchedIndexes[tailIndexes[tail]] < matchedIndexes[index],
    );
    predecessors[index] = low > 0 ? tailIndexes[low - 1] : -1;
    tailIndexes[low] = index;
  }
  const a: number[] = [];
  for (let index = tailIndexes.at(-1) ?? -1; index >= 0; index = predecessors[index]) a.push(index);
  a.reverse();
  return { a, b: a.map((index) => matchedIndexes[index]) };
}

/**
 * Returns a common subsequence, which is the longest if the edit distance is at most
 * `MAX_EDIT_DISTANCE`.
 */
export function findCommonSubsequence(a: readonly number[], b: readonly number[]): Anchors {
  const [sharedIndexesA, sharedIndexesB] = [findSharedIndexes(a, b), findSharedIndexes(b, a)];
  const [sharedTokensA, sharedTokensB] = [
    sharedIndexesA.map((index) => a[index]),
    sharedIndexesB.map((index) => b[index]),
  ];
  const anchors =
    alignByMyers(sharedTokensA, sharedTokensB) ??
    findLongestIncreasingSubsequence(matchOccurrences(sharedTokensA, sharedTokensB));
  return {
    a: anchors.a.map((index) => sharedIndexesA[index]),
    b: anchors.b.map((index) => sharedIndexesB[index]),
  };
}

/** Returns the change count if the items between consecutive anchors are paired in order. */
function countChanges(anchors: Anchors, lengthA: number, lengthB: number): number {
  let changeCount = 0;
  for (let index = 0; index <= anchors.a.length; index++) {
    const gapA = (anchors.a[index] ?? lengthA) - (index > 0 ? anchors.a[index - 1] + 1 : 0);
    const gapB = (anchors.b[index] ?? lengthB) - (index > 0 ? anchors.b[index - 1] + 1 : 0);
    changeCount += Math.max(gapA, gapB);
  }
  return changeCount;
}

/**
 * Returns the result of `findCommonSubsequence`, unless pairing by index produces no more changes.
 */
export function alignContents(a: readonly number[], b: readonly number[]): Anchors {
  const unchangedIndexes: number[] = [];
  for (let index = 0; index < a.length; index++)
    if (a[index] === b[index]) unchangedIndexes.push(index);
  const positional = { a: unchangedIndexes, b: unchangedIndexes };
  if (unchangedIndexes.length === Math.min(a.length, b.length)) return positional;
  const shifted = findCommonSubsequence(a, b);
  const computeCost = (anchors: Anchors): number => countChanges(anchors, a.length, b.length);
  return computeCost(positional) <= computeCost(shifted) ? positional : shifted;
}

/**
 * Returns the order-preserving pairs with the highest total score. Pairs that score 0 are excluded.
 */
export function findBestScoringPairs(
  lengthA: number,
  lengthB: number,
  computeScore: (a: number, b: number) => number,
): Anchors {
  const width = lengthB + 1;
  const bestScores = new Float64Array((lengthA + 1) * width);
  const isPaired = new Uint8Array(bestScores.length);
  for (let a = lengthA - 1; a >= 0; a--) {
    for (let b = lengthB - 1; b >= 0; b--) {
      const cell = a * width + b;
      const pairScore = computeScore(a, b);
      const unpairedScore = Math.max(bestScores[cell + width], bestScores[cell + 1]);
      isPaired[cell] =
        pairScore > 0 && pairScore + bestScores[cell + width + 1] >= unpairedScore ? 1 : 0;
      bestScores[cell] = isPaired[cell] ? pairScore + bestScores[cell + width + 1] : unpairedScore;
    }
  }
  const anchors: Anchors = { a: [], b: [] };
  for (let a = 0, b = 0; a < lengthA && b < lengthB; ) {
    const cell = a * width + b;
    if (isPaired[cell]) {
      anchors.a.push(a++);
      anchors.b.push(b++);
    } else if (bestScores[cell + width] >= bestScores[cell + 1]) a++;
    else b++;
  }
  return anchors;
}
