/** Computes the changes that turn a node of the edited text into a target value. */
import { ARRAY, OBJECT } from '../../engine/kernels/tape.ts';
import type { Addition } from '../../formats/format.ts';
import { areEqual } from '../../value/compare-values.ts';
import { NumberLiteral } from '../../value/decimal.ts';
import { NodeReference } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import { stringifyValue } from '../../value/value-json.ts';
import { assertEditableDepth } from '../change-builders.ts';
import type { Change } from '../change-tree.ts';
import {
  ChildMatching,
  type Children,
  type MatchOptions,
  NO_MATCH,
  sampleReferences,
} from './child-matching.ts';

export interface TreeDiffOptions extends MatchOptions {
  /** Returns true if two equal nodes of the text have different meanings, such as by their tags. */
  areDistinct?(original: NodeReference, target: NodeReference): boolean;
}

/** The removals and insertions in one container are consecutive, in that order. */
export type TreeChange = Change & {
  /** The original node at `indexPath`, which for an insertion is the container. */
  node: Value;
  /** For a removal or insertion: the children of the container. */
  siblings?: Children;
};

export function listChildren(container: Value): Children {
  if (Array.isArray(container)) return { keys: [], values: container };
  if (container instanceof Map)
    return { keys: [...container.keys()], values: [...container.values()] };
  const keys: string[] = [];
  const values: Value[] = [];
  (container as NodeReference).forEachChild((value, key) => {
    if (typeof key === 'string') keys.push(key);
    values.push(value);
  });
  return { keys, values };
}

/** Returns `change` with its new value, if it has one, replaced by `transformValue`. */
export function mapChangeValue<Operation extends Change>(
  change: Operation,
  transformValue: (value: Value) => Value,
): Operation {
  if (change.op === 'replace') return { ...change, value: transformValue(change.value) };
  if (change.op !== 'insert') return change;
  return {
    ...change,
    addition: { ...change.addition, value: transformValue(change.addition.value) },
  };
}

export function getNewValue(change: Change): Value | undefined {
  if (change.op === 'insert') return change.addition.value;
  return change.op === 'replace' ? change.value : undefined;
}

/** A target that is still a reference to its original is skipped in constant time. */
export class TreeDiff {
  private changes: TreeChange[] = [];
  private indexPath: number[] = [];

  constructor(private readonly options: TreeDiffOptions) {}

  /** `indexPath` addresses `original` in the edited tree. */
  computeChanges(original: Value, target: Value, indexPath: readonly number[] = []): TreeChange[] {
    if (this.isSameNode(original, target)) return [];
    if (!this.isRebuiltContainer(original, target)) {
      return this.isUnchanged(original, target)
        ? []
        : [{ op: 'replace', indexPath, value: target, node: original }];
    }
    this.changes = [];
    this.indexPath = indexPath.slice();
    this.compareContainers(original, target);
    return this.changes;
  }

  private isSameNode(original: Value, target: Value): boolean {
    if (!(target instanceof NodeReference && original instanceof NodeReference))
      return target === original;
    if (target.snapshot === original.snapshot)
      return target.slot === original.slot && target.origin === original.origin;
    const { locator } = this.options;
    return locator.findStart(target) === locator.findStart(original);
  }

  private isRebuiltContainer(original: Value, target: Value): boolean {
    const type = getValueType(target);
    return (
      type >= ARRAY &&
      type === getValueType(original) &&
      this.options.locator.findStart(target) === undefined
    );
  }

  /** `target` is a scalar, a container of another type, or another node of the text. */
  private isUnchanged(original: Value, target: Value): boolean {
    if (getValueType(original) !== getValueType(target)) return false;
    if (this.options.locator.findStart(target) === undefined)
      return isEqualScalar(original, target);
    return (
      areEqual(original, target) &&
      !(
        original instanceof NodeReference &&
        this.options.areDistinct?.(original, target as NodeReference)
      )
    );
  }

  private compareChild(originalIndex: number, original: Value, target: Value): void {
    if (this.isSameNode(original, target)) return;
    assertEditableDepth(this.indexPath.push(originalIndex));
    if (this.isRebuiltContainer(original, target)) this.compareContainers(original, target);
    else if (!this.isUnchanged(original, target)) {
      const indexPath = this.indexPath.slice();
      this.changes.push({ op: 'replace', indexPath, value: target, node: original });
    }
    this.indexPath.pop();
  }

  private compareContainers(original: Value, target: Value): void {
    const isObject = getValueType(original) === OBJECT;
    const originals = listChildren(original);
    const targets = listChildren(target instanceof NodeReference ? target.decodeShallow() : target);
    const { length } = originals.values;
    if (isObject && hasKeyPrefix(targets.keys, originals.keys)) {
      for (let index = 0; index < length; index++)
        this.compareChild(index, originals.values[index], targets.values[index]);
      for (let index = length; index < targets.keys.length; index++)
        this.addInsertion(original, originals, {
          index: length,
          key: targets.keys[index],
          value: targets.values[index],
        });
      return;
    }
    // A container that is wrapped in a new one moves as a whole.
    if (sampleReferences(target).some((node) => this.isSameNode(original, node))) {
      this.changes.push({
        op: 'replace',
        indexPath: this.indexPath.slice(),
        value: target,
        node: original,
      });
      return;
    }
    const matching = new ChildMatching(originals, targets, this.options);
    if (isObject) matching.matchMembers();
    else matching.matchItems();
    this.compareUnmovedChildren(originals, targets, matching);
    this.addRemovals(originals, matching);
    this.addInsertions(original, originals, targets, matching);
  }

  private compareUnmovedChildren(
    originals: Children,
    targets: Children,
    { originalIndexes, movedIndexes }: ChildMatching,
  ): void {
    for (let index = 0; index < originalIndexes.length; index++) {
      const originalIndex = originalIndexes[index];
      if (originalIndex === NO_MATCH || movedIndexes?.has(originalIndex)) continue;
      if (targets.keys.length > 0 && targets.keys[index] !== originals.keys[originalIndex]) {
        this.changes.push({
          op: 'rename',
          indexPath: [...this.indexPath, originalIndex],
          key: targets.keys[index],
          node: originals.values[originalIndex],
        });
      }
      this.compareChild(originalIndex, originals.values[originalIndex], targets.values[index]);
    }
  }

  private addRemovals(siblings: Children, { targetIndexes, movedIndexes }: ChildMatching): void {
    for (let index = 0; index < targetIndexes.length; index++) {
      if (targetIndexes[index] !== NO_MATCH && !movedIndexes?.has(index)) continue;
      const node = siblings.values[index];
      this.changes.push({ op: 'remove', indexPath: [...this.indexPath, index], node, siblings });
    }
  }

  private addInsertions(
    container: Value,
    originals: Children,
    targets: Children,
    { originalIndexes, movedIndexes }: ChildMatching,
  ): void {
    const { length } = originals.values;
    const appendsMembers = this.options.ignoresKeyOrder && targets.keys.length > 0;
    let position = appendsMembers ? length : 0;
    for (let index = 0; index < originalIndexes.length; index++) {
      const originalIndex = originalIndexes[index];
      let value = targets.values[index];
      if (originalIndex !== NO_MATCH) {
        if (!movedIndexes?.has(originalIndex)) {
          position = Math.max(position, originalIndex + 1);
          continue;
        }
        const original = originals.values[originalIndex];
        // A target that is equal, but not a node of the text, moves the original's text.
        const isExternalValue = this.options.locator.findStart(value) === undefined;
        if (isExternalValue && stringifyValue(original) === stringifyValue(value)) value = original;
      }
      this.addInsertion(container, originals, {
        index: position,
        key: targets.keys.at(index),
        value,
      });
    }
  }

  private addInsertion(node: Value, siblings: Children, addition: Addition<Value>): void {
    this.changes.push({
      op: 'insert',
      indexPath: this.indexPath.slice(),
      addition,
      node,
      siblings,
    });
  }
}

function hasKeyPrefix(keys: readonly string[], prefix: readonly string[]): boolean {
  if (keys.length < prefix.length) return false;
  for (let index = 0; index < prefix.length; index++)
    if (keys[index] !== prefix[index]) return false;
  return true;
}

/** A number literal in a program, such as `1.0`, is written even if its value is unchanged. */
function isEqualScalar(original: Value, target: Value): boolean {
  const scalar = original instanceof NodeReference ? original.decodeShallow() : original;
  if (target instanceof NumberLiteral) return stringifyValue(scalar) === target.json;
  return areEqual(scalar, target);
}
