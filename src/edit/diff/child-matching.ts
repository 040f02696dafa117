/** Determines which original child of a container each target child corresponds to. */
import { findPartitionPoint } from '../../engine/binary-search.ts';
import { NULL, NUMBER } from '../../engine/kernels/tape.ts';
import { getKeys } from '../../language/runtime/indexing.ts';
import { ArrayItemList } from '../../query/diff/child-pairing.ts';
import { ItemPairing } from '../../query/diff/item-pairing.ts';
import { areEqual } from '../../value/compare-values.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { countChildren, getValueType, type Value } from '../../value/value.ts';
import { createValueCursor, toCanonicalJson } from '../../value/value-json.ts';
import { findMostFrequent, type NodeLocator } from './node-locator.ts';

export const NO_MATCH = -1;
/** The number of values in a rebuilt container that are examined to find its original. */
const MAX_SAMPLED_VALUE_COUNT = 64;

/** The children of a container in source order, with duplicate keys. An array has no `keys`. */
export interface Children {
  keys: string[];
  values: Value[];
}

export interface MatchOptions {
  locator: NodeLocator;
  /** Keeps each existing member at its position, and appends new members. */
  ignoresKeyOrder: boolean;
  /** Pairs unidentified items in order, for text that has no comments to keep beside them. */
  pairsItemsInOrder: boolean;
}

/** Returns the values of a longest increasing subsequence of `values`, in O(n log n) time. */
function findIncreasingSubsequence(values: readonly number[]): Set<number> {
  /** The smallest last value of a subsequence of each length. */
  const lastValues: number[] = [];
  const predecessors = new Map<number, number | undefined>();
  for (const value of values) {
    const length = findPartitionPoint(0, lastValues.length, (index) => lastValues[index] < value);
    predecessors.set(value, length > 0 ? lastValues[length - 1] : undefined);
    lastValues[length] = value;
  }
  const subsequence = new Set<number>();
  for (let value = lastValues.at(-1); value !== undefined; value = predecessors.get(value))
    subsequence.add(value);
  return subsequence;
}

export class ChildMatching {
  /** For each target child: the index of its original, or `NO_MATCH`. */
  readonly originalIndexes: number[];
  /** For each original child: the index of its target, or `NO_MATCH`. */
  readonly targetIndexes: number[];
  /** The original indexes of the matched children that change position. */
  movedIndexes: Set<number> | undefined;
  /** The aligned items that differ, which are matched last. */
  private readonly changedPairs: Array<[originalIndex: number, targetIndex: number]> = [];

  constructor(
    private readonly originals: Children,
    private readonly targets: Children,
    private readonly options: MatchOptions,
  ) {
    this.originalIndexes = targets.values.map(() => NO_MATCH);
    this.targetIndexes = originals.values.map(() => NO_MATCH);
  }

  /** A member is matched by its key. A new key can match a member whose key was removed. */
  matchMembers(): this {
    const { originals, targets } = this;
    const indexByKey = new Map<string, number>();
    for (let index = 0; index < originals.keys.length; index++)
      indexByKey.set(originals.keys[index], index);
    let matchCount = 0;
    let lastMatchEnd = 0;
    for (let index = 0; index < targets.keys.length; index++) {
      const originalIndex = indexByKey.get(targets.keys[index]);
      if (originalIndex === undefined) continue;
      this.addMatch(originalIndex, index);
      matchCount++;
      lastMatchEnd = index + 1;
    }
    const hasDuplicateKeys = indexByKey.size < originals.keys.length;
    // A shadowed member stays unless its key is removed, which would make it visible.
    for (let index = 0; hasDuplicateKeys && index < originals.keys.length; index++)
      this.targetIndexes[index] =
        this.targetIndexes[indexByKey.get(originals.keys[index]) as number];
    if (matchCount < indexByKey.size && matchCount < targets.keys.length) {
      this.matchByOrigin();
      // Without identity, only an equal value shows a rename. Booleans are often equal by chance.
      if (this.options.ignoresKeyOrder) this.matchEqualValues(NUMBER);
      this.matchByPosition(lastMatchEnd);
    }
    // `.new = .old | del(.old)` appends the new key, which is still a rename in place.
    if (!this.options.ignoresKeyOrder && !hasDuplicateKeys)
      this.findMoves(lastMatchEnd || targets.keys.length);
    return this;
  }

  matchItems(): this {
    const { originalIndexes, targetIndexes } = this;
    this.matchByOrigin();
    this.findMoves(originalIndexes.length);
    let originalIndex = 0;
    let gapTargets: number[] = [];
    for (let index = 0; index <= originalIndexes.length; index++) {
      const anchor = index < originalIndexes.length ? originalIndexes[index] : targetIndexes.length;
      if (anchor === NO_MATCH) gapTargets.push(index);
      if (anchor === NO_MATCH || this.movedIndexes?.has(anchor)) continue;
      if (gapTargets.length > 0) {
        const gapOriginals: number[] = [];
        for (; originalIndex < anchor; originalIndex++)
          if (targetIndexes[originalIndex] === NO_MATCH) gapOriginals.push(originalIndex);
        this.alignGap(gapOriginals, gapTargets);
        gapTargets = [];
      }
      originalIndex = anchor + 1;
    }
    // An item that exists unchanged elsewhere has moved, even if another is aligned with it.
    this.matchEqualValues(NULL);
    for (const [original, target] of this.changedPairs)
      if (targetIndexes[original] === NO_MATCH && originalIndexes[target] === NO_MATCH)
        this.addMatch(original, target);
    this.findMoves(originalIndexes.length);
    return this;
  }

  private addMatch(originalIndex: number, targetIndex: number): void {
    this.originalIndexes[targetIndex] = originalIndex;
    this.targetIndexes[originalIndex] = targetIndex;
  }

  /** Matches the targets that are original children, and then those rebuilt from one. */
  private matchByOrigin(): void {
    const { locator } = this.options;
    const { values } = this.originals;
    const nodes = values.filter((value) => value instanceof NodeReference);
    if (nodes.length === 0) return;
    const starts = nodes.map((node) => locator.findStart(node) as number);
    const end = locator.getEnd(nodes[nodes.length - 1]);
    const findContainingChild = (offset: number | undefined): number =>
      offset === undefined || offset >= end
        ? NO_MATCH
        : findPartitionPoint(0, starts.length, (index) => starts[index] <= offset) - 1;
    this.matchRemaining((target) => {
      const offset = locator.findStart(target);
      const index = findContainingChild(offset);
      return index !== NO_MATCH && starts[index] === offset ? index : NO_MATCH;
    });
    this.matchRemaining((target) => {
      const indexes = sampleReferences(target).map((node) => {
        const offset = locator.findStart(node);
        const index = findContainingChild(offset);
        // A container that holds a whole child is a new wrapper of it.
        return starts[index] === offset ? NO_MATCH : index;
      });
      return findMostFrequent(indexes.filter((index) => index !== NO_MATCH))[0] ?? NO_MATCH;
    });
  }

  /** Matches a removed child with an added one of equal value, which is then a move or a rename. */
  private matchEqualValues(minType: number): void {
    if (!this.originalIndexes.includes(NO_MATCH) || !this.targetIndexes.includes(NO_MATCH)) return;
    // One changed item is common, and serializing it would find no move.
    if (this.changedPairs.length === 1 && this.isOnlyUnmatchedPair()) return;
    const indexesByJson = new Map<string, number[]>();
    for (let index = this.targetIndexes.length - 1; index >= 0; index--) {
      const original = this.originals.values[index];
      if (this.targetIndexes[index] !== NO_MATCH || getValueType(original) < minType) continue;
      const json = toCanonicalJson(original);
      const indexes = indexesByJson.get(json);
      if (indexes) indexes.push(index);
      else indexesByJson.set(json, [index]);
    }
    this.matchRemaining((target) => indexesByJson.get(toCanonicalJson(target))?.pop() ?? NO_MATCH);
  }

  /**
   * Matches a new key with a removed one at the same position, whose value has changed too. A key
   * from `appendedStart` on may only have been appended, so it needs a container of the same shape.
   */
  private matchByPosition(appendedStart: number): void {
    const { originalIndexes, targetIndexes, originals, targets, options } = this;
    for (let index = 0, position = 0; index < originalIndexes.length; index++) {
      if (originalIndexes[index] === NO_MATCH && targetIndexes[position] === NO_MATCH) {
        const target = targets.values[index];
        const isInPlace = index < appendedStart && !options.ignoresKeyOrder;
        const isOtherNode = options.locator.findStart(target) !== undefined;
        if (!isOtherNode && (isInPlace || haveSameKeys(originals.values[position], target)))
          this.addMatch(position, index);
      }
      if (originalIndexes[index] !== NO_MATCH) position = originalIndexes[index] + 1;
    }
  }

  private isOnlyUnmatchedPair(): boolean {
    return [this.originalIndexes, this.targetIndexes].every(
      (indexes) => indexes.indexOf(NO_MATCH) === indexes.lastIndexOf(NO_MATCH),
    );
  }

  private matchRemaining(findOriginal: (target: Value) => number): void {
    const { originalIndexes, targetIndexes, targets } = this;
    for (let index = 0; index < originalIndexes.length; index++) {
      if (originalIndexes[index] !== NO_MATCH) continue;
      const originalIndex = findOriginal(targets.values[index]);
      if (originalIndex !== NO_MATCH && targetIndexes[originalIndex] === NO_MATCH)
        this.addMatch(originalIndex, index);
    }
  }

  /** Finds the fewest moves that put the first `targetCount` targets in order. */
  private findMoves(targetCount: number): void {
    const order = this.originalIndexes.filter(
      (originalIndex, index) => originalIndex !== NO_MATCH && index < targetCount,
    );
    this.movedIndexes = undefined;
    if (order.every((originalIndex, index) => index === 0 || order[index - 1] < originalIndex))
      return;
    const unmovedIndexes = findIncreasingSubsequence(order);
    this.movedIndexes = new Set(order.filter((index) => !unmovedIndexes.has(index)));
  }

  /** Pairs the unmatched items between two unmoved ones, as `diff` does. */
  private alignGap(originalIndexes: number[], targetIndexes: number[]): void {
    const originals = originalIndexes.map((index) => this.originals.values[index]);
    const targets = targetIndexes.map((index) => this.targets.values[index]);
    const addPair = (original: number, target: number): void =>
      this.addMatch(originalIndexes[original], targetIndexes[target]);
    // The results of `map(. + 1)` can equal other items, which is not a shift.
    const isComputed =
      originals.length === targets.length &&
      targets.every((target) => typeof target === 'number') &&
      originals.every((original) => getValueType(original) === NUMBER);
    const isInOrder = this.options.pairsItemsInOrder || isComputed;
    let [start, originalEnd, targetEnd] = [0, originals.length, targets.length];
    const hasPairs = (): boolean => start < originalEnd && start < targetEnd;
    for (; hasPairs() && (isInOrder || areEqual(originals[start], targets[start])); start++)
      addPair(start, start);
    while (hasPairs() && areEqual(originals[originalEnd - 1], targets[targetEnd - 1]))
      addPair(--originalEnd, --targetEnd);
    const addAlignedPair = (original: number, target: number): void => {
      if (areEqual(originals[original], targets[target])) addPair(original, target);
      else this.changedPairs.push([originalIndexes[original], targetIndexes[target]]);
    };
    if (originalEnd === start + 1 && targetEnd === start + 1) addAlignedPair(start, start++);
    if (!hasPairs()) return;
    const [originalList, targetList] = [
      originals.slice(start, originalEnd),
      targets.slice(start, targetEnd),
    ].map((items) => new ArrayItemList(createValueCursor(items)));
    const pairing = new ItemPairing(originalList, targetList, {
      areIdentical: () => false,
      byteComparator: undefined,
      fields: [],
    });
    for (const step of pairing.generateSteps())
      if (step === 'pair')
        addAlignedPair(start + originalList.cursor.index, start + targetList.cursor.index);
  }
}

/** Whether both are non-empty containers with the same keys or, for arrays, the same length. */
function haveSameKeys(original: Value, target: Value): boolean {
  const type = getValueType(original);
  if (type !== getValueType(target) || countChildren(original) === 0) return false;
  return areEqual(getKeys(original), getKeys(target));
}

/** Returns the first references inside an in-memory container, breadth first. */
export function sampleReferences(container: Value): NodeReference[] {
  const values = [container];
  for (const value of values) {
    if (!(value instanceof Map) && !Array.isArray(value)) continue;
    for (const child of value.values()) {
      if (values.length === MAX_SAMPLED_VALUE_COUNT) break;
      values.push(child);
    }
  }
  return values.slice(1).filter((value) => value instanceof NodeReference);
}
