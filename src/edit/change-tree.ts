import type { Cursor } from '../engine/cursor/cursor.ts';
import type { Addition } from '../formats/format.ts';
import type { Value } from '../value/value.ts';

/**
 * An operation on the node at `indexPath`. A value may contain a `NodeReference` at any depth. One
 * to the edited file is written as its original source text: a move if the same batch removes or
 * replaces that node, and otherwise a copy.
 */
export type Change<Content = Value> = { indexPath: readonly number[] } & (
  | { op: 'replace'; value: Content }
  | { op: 'insert'; addition: Addition<Content> }
  | { op: 'rename'; key: string }
  | { op: 'remove' }
);

/** A trie of changes, keyed by child index. */
export interface ChangeTree<Content = Value> {
  isRemoved?: true;
  replacement?: { value: Content };
  newKey?: string;
  /** In output order. */
  additions?: Addition<Content>[];
  /** Keyed by child index, in ascending order. */
  children?: Map<number, ChangeTree<Content>>;
}

/** Among the changes to one node, those that can make others ineffective come first. */
const OPERATION_RANKS = { remove: 0, rename: 1, replace: 2, insert: 3 };

function isReplacedOrRemoved({ isRemoved, replacement }: ChangeTree): boolean {
  return isRemoved || replacement !== undefined;
}

/** Returns true if the changes under `root` delete the text of the node at `indexPath`. */
export function isMovedNode(root: ChangeTree, indexPath: readonly number[]): boolean {
  let subtree: ChangeTree | undefined = root;
  for (const index of indexPath) {
    if (!subtree || isReplacedOrRemoved(subtree)) break;
    subtree = subtree.children?.get(index);
  }
  return subtree !== undefined && isReplacedOrRemoved(subtree);
}

export function findSubtree(
  root: ChangeTree,
  indexPath: readonly number[],
): ChangeTree | undefined {
  return indexPath.reduce<ChangeTree | undefined>(
    (node, index) => node?.children?.get(index),
    root,
  );
}

function compareChanges(left: Change, right: Change): number {
  const order = compareSourceOrder(left, right);
  if (order !== 0) return order;
  if (left.op === 'insert' && right.op === 'insert')
    return left.addition.index - right.addition.index;
  return OPERATION_RANKS[left.op] - OPERATION_RANKS[right.op];
}

function compareSourceOrder({ indexPath: left }: Change, { indexPath: right }: Change): number {
  const mismatchDepth = left.findIndex((index, depth) => index !== right[depth]);
  return mismatchDepth < 0 || mismatchDepth >= right.length
    ? left.length - right.length
    : left[mismatchDepth] - right[mismatchDepth];
}

/**
 * Omits duplicate changes, and changes inside a node that is replaced or removed. Insertions at one
 * index keep their order.
 */
export function buildChangeTree<Content extends Value>(
  changes: readonly Change<Content>[],
): {
  root: ChangeTree<Content>;
  effectiveChanges: Change<Content>[];
} {
  const root: ChangeTree<Content> = {};
  const effectiveChanges = changes.toSorted(compareChanges).filter((change) => {
    let node = root;
    for (const index of change.indexPath) {
      if (isReplacedOrRemoved(node)) return false;
      const child = node.children?.get(index) ?? {};
      node.children ??= new Map();
      node.children.set(index, child);
      node = child;
    }
    if (isReplacedOrRemoved(node)) return false;
    if (change.op === 'remove') node.isRemoved = true;
    else if (change.op === 'rename') node.newKey = change.key;
    else if (change.op === 'replace') node.replacement = { value: change.value };
    else {
      node.additions ??= [];
      node.additions.push(change.addition);
    }
    return true;
  });
  return { root, effectiveChanges };
}

/**
 * For each removed or renamed member, also removes the earlier members with the same key, which would
 * otherwise become visible.
 */
export function addDuplicateKeyRemovals<Content>(
  changes: readonly Change<Content>[],
  cursor: Cursor,
): Change<Content>[] {
  const objects = new Map<
    number,
    { indexPath: number[]; removedIndexByKey: Map<string, number> }
  >();
  for (const { op, indexPath } of changes) {
    if (
      (op !== 'remove' && op !== 'rename') ||
      !cursor.seek(indexPath) ||
      !cursor.hasKey ||
      cursor.index === 0
    )
      continue;
    const object = objects.get(cursor.parentStart) ?? {
      indexPath: indexPath.slice(0, -1),
      removedIndexByKey: new Map(),
    };
    objects.set(cursor.parentStart, object);
    object.removedIndexByKey.set(cursor.getKey(), cursor.index);
  }
  const allChanges = [...changes];
  for (const { indexPath, removedIndexByKey } of objects.values()) {
    cursor.seek([...indexPath, 0]);
    do {
      if (cursor.index < (removedIndexByKey.get(cursor.getKey()) ?? 0))
        allChanges.push({ op: 'remove', indexPath: cursor.getIndexPath() });
    } while (cursor.gotoNextSibling());
  }
  return allChanges;
}
