/** Detects the changes to one input that are probably a mistake in the program. */
import { distance } from 'fastest-levenshtein';
import { ARRAY, SLOT_SIZE } from '../../engine/kernels/tape.ts';
import { getNextSlot } from '../../engine/scanner/tape-snapshot.ts';
import { getTypeName } from '../../language/runtime/coercion.ts';
import { findSimilarKeys } from '../../query/not-found.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import type { NodeLocator } from './node-locator.ts';
import { getNewValue, type TreeChange } from './tree-diff.ts';

/** Shorter keys that differ in two letters, such as `host` and `port`, are unrelated. */
const MIN_LENGTH_FOR_TWO_TYPOS = 8;
/** Bounds the time for an object that has many keys and gains many. */
const MAX_KEY_COMPARISON_COUNT = 2_000_000;
const MAX_CACHED_KEY_COUNT = 4096;

/** Returns the node count of `value`, or any number above `limit` if it has more. */
function countNodes(value: Value, limit = Number.POSITIVE_INFINITY): number {
  if (getValueType(value) < ARRAY) return 1;
  let count = 1;
  if (!(value instanceof NodeReference)) {
    for (const child of (value as Value[] | Map<string, Value>).values())
      if (count <= limit) count += countNodes(child, limit);
    return count;
  }
  if (value.isOnTape)
    return (getNextSlot(value.snapshot.tape, value.slot) - value.slot) / SLOT_SIZE;
  return value.withCursor((cursor) => {
    const { depth } = cursor;
    while (count <= limit && cursor.gotoNextNode(depth)) count++;
    cursor.gotoDepth(depth);
    return count;
  });
}

function isProbableTypo(key: string, sibling: string): boolean {
  const [left, right] = [key, sibling].map((text) => text.toLowerCase().replace(/[-_ ]/g, ''));
  // Numbered keys, such as `server1` and `server2`, are meant to be similar.
  if (left !== right && left.replace(/\d/g, '') === right.replace(/\d/g, '')) return false;
  const isTransposition = [...left].sort().join() === [...right].sort().join();
  return isTransposition || distance(left, right) <= 1 || left.length >= MIN_LENGTH_FOR_TWO_TYPOS;
}

export class ChangeReview {
  /** The reason why the changes reviewed so far need approval. */
  reason: string | undefined;
  /** For each new key: the keys with which it was last compared. Records usually share them. */
  private readonly comparedKeys = new Map<string, readonly string[]>();

  constructor(private readonly locator: NodeLocator) {}

  reviewChanges(original: Value, target: Value, changes: readonly TreeChange[]): void {
    this.reason ??=
      describeTypeChange(original, target) ??
      this.describeRemoval(original, changes) ??
      this.describeTypo(changes);
  }

  private describeRemoval(original: Value, changes: readonly TreeChange[]): string | undefined {
    let removedCount = 0;
    for (const { op, node } of changes)
      if (op === 'remove' || (op === 'replace' && getValueType(node) >= ARRAY))
        removedCount += countNodes(node);
    if (removedCount === 0) return undefined;
    for (const change of changes) {
      const keptCount = this.countKeptNodes(getNewValue(change) ?? null);
      // A container that is given a new value is itself kept.
      const isContainerReplaced = change.op === 'replace' && getValueType(change.node) >= ARRAY;
      removedCount -= Math.max(keptCount, isContainerReplaced ? 1 : 0);
    }
    if (removedCount <= 0 || countNodes(original, 2 * removedCount) >= 2 * removedCount)
      return undefined;
    return `The edit removes ${removedCount} of the ${countNodes(original)} nodes of a document.`;
  }

  /** Counts the original nodes in `value`, and the rebuilt containers that hold them. */
  private countKeptNodes(value: Value): number {
    if (this.locator.findStart(value) !== undefined) return countNodes(value);
    if (!(value instanceof Map) && !Array.isArray(value)) return 0;
    let count = 0;
    for (const child of value.values()) count += this.countKeptNodes(child);
    return count > 0 ? Math.max(count + 1, countNodes(value) - 1) : 0;
  }

  private describeTypo(changes: readonly TreeChange[]): string | undefined {
    let comparisonCount = 0;
    for (const change of changes) {
      const key = change.op === 'insert' ? change.addition.key : undefined;
      const keys = change.siblings?.keys;
      if (key === undefined || !keys?.length) continue;
      comparisonCount += keys.length;
      if (comparisonCount > MAX_KEY_COMPARISON_COUNT) break;
      const compared = this.comparedKeys.get(key);
      if (compared?.length === keys.length && compared.every((name, index) => name === keys[index]))
        continue;
      if (this.comparedKeys.size === MAX_CACHED_KEY_COUNT) this.comparedKeys.clear();
      this.comparedKeys.set(key, keys);
      if (keys.includes(key)) continue;
      const sibling = findSimilarKeys(key, keys).find(
        (name) => isProbableTypo(key, name) && !isRemoved(name, change, changes),
      );
      if (sibling !== undefined)
        return `The new key ${JSON.stringify(key)} is similar to the existing key ${JSON.stringify(sibling)}.`;
    }
    return undefined;
  }
}

function isRemoved(key: string, { siblings }: TreeChange, changes: readonly TreeChange[]): boolean {
  const node = siblings?.values[siblings.keys.lastIndexOf(key)];
  return changes.some(
    (change) => change.node === node && (change.op === 'remove' || change.op === 'rename'),
  );
}

/** An empty document is `null`, and can become anything. */
function describeTypeChange(original: Value, target: Value): string | undefined {
  if (getValueType(original) === getValueType(target)) return undefined;
  const [before, after] = [getTypeName(original), getTypeName(target)];
  return before === 'null'
    ? undefined
    : `The edit changes the type of a document from ${before} to ${after}.`;
}
