/**
 * Applies changes whose new values include rebuilt containers. An editor moves only unchanged text,
 * so a container that is both moved and changed is moved in one batch and changed in the next. It
 * then keeps its own tag, anchor and comments.
 */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import type { Path } from '../../engine/cursor/path.ts';
import { createUnwritableFault } from '../../formats/format.ts';
import type { Source } from '../../source/source.ts';
import { keepScalarReferences, NodeReference, referenceNode } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import { stringifyValue } from '../../value/value-json.ts';
import {
  buildChangeTree,
  type Change,
  type ChangeTree,
  findSubtree,
  isMovedNode,
} from '../change-tree.ts';
import type { EditTransaction } from '../transaction.ts';
import { findMostFrequent, gotoPath, mapReferences, type NodeLocator } from './node-locator.ts';
import { getNewValue, mapChangeValue, type TreeDiff } from './tree-diff.ts';

/** A container that is first written unchanged at `targetPath`, and then changed to `value`. */
interface DeferredTarget {
  indexPath: readonly number[];
  targetPath: Path;
  value: Value;
}

function isRebuilt(value: Value | undefined): value is Value[] | Map<string, Value> {
  return value instanceof Map || Array.isArray(value);
}

function getIndexPath(node: NodeReference): number[] {
  return node.toOffsetReference().withCursor((cursor) => cursor.getIndexPath());
}

/** Calls `visit` with each new value under `tree`, and its path after the changes. */
function forEachNewValue(
  tree: ChangeTree,
  cursor: Cursor,
  [indexPath, path]: readonly [readonly number[], Path],
  visit: (value: Value, path: Path) => void,
): void {
  const { replacement, additions = [], children = new Map<number, ChangeTree>() } = tree;
  if (replacement) visit(replacement.value, path);
  let additionCount = 0;
  let shift = 0;
  const visitAdditions = (lastIndex: number): void => {
    for (; additions[additionCount]?.index <= lastIndex; additionCount++, shift++) {
      const { index, key, value } = additions[additionCount];
      visit(value, [...path, key ?? index + shift]);
    }
  };
  for (const [index, child] of children) {
    visitAdditions(index);
    if (child.isRemoved) {
      shift--;
      continue;
    }
    const childPath = [...indexPath, index];
    cursor.seek(childPath);
    const step = cursor.hasKey ? (child.newKey ?? cursor.getKey()) : index + shift;
    forEachNewValue(child, cursor, [childPath, [...path, step]], visit);
  }
  visitAdditions(Number.POSITIVE_INFINITY);
}

export class ChangedMoves {
  private readonly cursor: Cursor;
  private deferredTargets: DeferredTarget[] = [];

  /** `knownOriginals` has the node from which a container was rebuilt, if the caller has it. */
  constructor(
    private readonly transaction: EditTransaction,
    private readonly source: Source,
    private readonly locator: NodeLocator,
    private readonly treeDiff: TreeDiff,
    private readonly knownOriginals?: WeakMap<object, NodeReference>,
  ) {
    this.cursor = source.createCursor();
  }

  /** `changes` refer to `source`. If this throws, some of them may have been applied. */
  async applyChanges(changes: readonly Change[]): Promise<void> {
    const { transaction, source } = this;
    // A row has no text of its own besides its cells.
    const firstBatch = source.hasRows ? changes : this.deferContainers(changes, [], []);
    await transaction.apply(
      firstBatch.map((change) => this.translateNodes(change, (node) => node.toOffsetReference())),
    );
    while (this.deferredTargets.length > 0) {
      keepScalarReferences(source.reader.tree);
      const cursor = (await transaction.getSource()).createCursor();
      const targets = this.deferredTargets.splice(0);
      await transaction.apply(targets.flatMap((target) => this.diffMovedNode(target, cursor)));
    }
  }

  /** A moved node has the same children, so its changes are those of the original at a new path. */
  private diffMovedNode(
    { indexPath, value, targetPath }: DeferredTarget,
    cursor: Cursor,
  ): Change[] {
    this.cursor.seek(indexPath);
    const original = referenceNode(this.cursor);
    if (!gotoPath(cursor, targetPath) || stringifyValue(cursor) !== stringifyValue(original))
      throw createUnwritableFault('In this format, one edit cannot both move and change a node');
    const movedPath = cursor.getIndexPath();
    const toMovedPath = (path: readonly number[]): number[] => [
      ...movedPath,
      ...path.slice(indexPath.length),
    ];
    const findMovedNode = (node: NodeReference): Value => {
      const path = getIndexPath(node);
      if (indexPath.some((index, depth) => path[depth] !== index)) return node;
      cursor.seek(toMovedPath(path));
      return referenceNode(cursor);
    };
    const changes = this.treeDiff.computeChanges(original, value, indexPath);
    return this.deferContainers(changes, indexPath, targetPath, value).map((change) => ({
      ...this.translateNodes(change, findMovedNode),
      indexPath: toMovedPath(change.indexPath),
    }));
  }

  private translateNodes(change: Change, translate: (node: NodeReference) => Value): Change {
    return mapChangeValue(change, (value) =>
      mapReferences(value, (node) =>
        this.locator.findStart(node) === undefined ? node : translate(node),
      ),
    );
  }

  /**
   * Replaces each rebuilt container that is moved with its original. `changes` are under the node at
   * `basePath`, which has `baseTargetPath` in the result. `baseValue` has been deferred already: one
   * that contains its own original would otherwise be deferred forever.
   */
  private deferContainers(
    changes: readonly Change[],
    basePath: readonly number[],
    baseTargetPath: Path,
    baseValue?: Value,
  ): readonly Change[] {
    if (!changes.some((change) => isRebuilt(getNewValue(change)))) return changes;
    const { root } = buildChangeTree(changes);
    const hasMoves = changes.some(({ op }) => op === 'remove' || op === 'replace');
    const deferValue = (value: Value, targetPath: Path): Value => {
      if (!isRebuilt(value)) return value;
      const known = this.knownOriginals?.get(value);
      const canInfer = hasMoves && !this.knownOriginals;
      const indexPath = known ? getIndexPath(known) : canInfer && this.inferOriginalPath(value);
      const isMoved = value !== baseValue && indexPath && (known || isMovedNode(root, indexPath));
      if (isMoved && this.cursor.seek(indexPath)) {
        this.deferredTargets.push({ indexPath, value, targetPath });
        return referenceNode(this.cursor);
      }
      if (Array.isArray(value))
        return value.map((item, index) => deferValue(item, [...targetPath, index]));
      return new Map(
        [...value].map(([key, member]) => [key, deferValue(member, [...targetPath, key])]),
      );
    };
    const firstValues = new Map<Value, Value>();
    const subtree = findSubtree(root, basePath) as ChangeTree;
    forEachNewValue(subtree, this.cursor, [basePath, baseTargetPath], (value, path) => {
      if (isRebuilt(value)) firstValues.set(value, deferValue(value, path));
    });
    return changes.map((change) =>
      mapChangeValue(change, (value) => firstValues.get(value) ?? value),
    );
  }

  /** Returns the index path of the node that `value` is, or that has half of its children in it. */
  private inferOriginalPath(value: Value): number[] | undefined {
    const { cursor } = this;
    if (value instanceof NodeReference)
      return this.locator.findStart(value) === undefined ? undefined : getIndexPath(value);
    if (!isRebuilt(value)) return undefined;
    const parentPaths = [...value.entries()].flatMap(([key, child]) => {
      const path = this.inferOriginalPath(child);
      if (!path?.length || !cursor.seek(path)) return [];
      const hasSameKey = cursor.hasKey ? cursor.getKey() === key : typeof key === 'number';
      return hasSameKey ? [JSON.stringify(path.slice(0, -1))] : [];
    });
    const [parentPath, count] = findMostFrequent(parentPaths);
    if (parentPath === undefined) return undefined;
    const path: number[] = JSON.parse(parentPath);
    return cursor.seek(path) && 2 * count >= cursor.length ? path : undefined;
  }
}
