/** A value that consists of source nodes and computed parts, and the source of its collections. */
import { CELLS_PER_NODE, FIRST, NEXT, type Node } from '../shared/transcript/node-table.ts';
import type { YamlStream } from './yaml-stream.ts';

/** A node of another file than the one that is being copied. */
export interface ForeignNode {
  stream: YamlStream;
  node: Node;
}

export type CopyCollection = CopyTree[] | Map<string, CopyTree>;
/** A source node, the JSON text of a computed scalar, or a new sequence or mapping of those. */
export type CopyTree = Node | ForeignNode | string | CopyCollection;

const parentTables = new WeakMap<YamlStream, Int32Array>();

export function isCopyCollection(tree: CopyTree): tree is CopyCollection {
  return tree instanceof Map || Array.isArray(tree);
}

/** Returns the collection whose child is `node`, or 0 for the root of a document. */
function findParent(stream: YamlStream, node: Node): Node {
  let parents = parentTables.get(stream);
  if (!parents) {
    const { nodes } = stream.builder;
    parents = new Int32Array(nodes.length / CELLS_PER_NODE);
    for (let parent = CELLS_PER_NODE; parent < nodes.length; parent += CELLS_PER_NODE) {
      if (nodes.resolveAlias(parent) !== parent || stream.builder.getKind(parent) === 'scalar')
        continue;
      for (let child = nodes.cells[parent + FIRST]; child; child = nodes.cells[child + NEXT])
        parents[child / CELLS_PER_NODE] = parent;
    }
    for (const { root } of stream.documents) parents[root / CELLS_PER_NODE] = 0;
    parentTables.set(stream, parents);
  }
  return parents[node / CELLS_PER_NODE];
}

/** Infers from its unchanged descendants which source collection a new one was derived from. */
export class OriginalFinder {
  private readonly childCounts = new Map<CopyCollection, Map<Node, number>>();

  constructor(private readonly stream: YamlStream) {}

  /** Returns 0 if there is no original. `replaced` is the node that `tree` replaces, or 0. */
  findOriginal(tree: CopyTree, replaced: Node = 0): Node {
    if (!isCopyCollection(tree)) return typeof tree === 'number' ? tree : 0;
    const counts = this.countChildrenByParent(tree);
    const target = replaced && this.stream.builder.nodes.resolveAlias(replaced);
    if (target && (counts.has(target) || (counts.size === 0 && this.hasSameKind(tree, target))))
      return target;
    let [original, maxCount] = [0, 0];
    for (const [parent, count] of counts)
      if (count > maxCount) [original, maxCount] = [parent, count];
    return original;
  }

  private hasSameKind(tree: CopyCollection, node: Node): boolean {
    return this.stream.builder.getKind(node) === (tree instanceof Map ? 'object' : 'array');
  }

  private countChildrenByParent(tree: CopyCollection): Map<Node, number> {
    const counts = this.childCounts.get(tree) ?? new Map<Node, number>();
    if (this.childCounts.has(tree)) return counts;
    for (const [key, child] of tree.entries()) {
      const node = this.findOriginal(child);
      const parent = node && findParent(this.stream, node);
      if (!parent || !this.hasSameKind(tree, parent)) continue;
      if (typeof key === 'number' || this.stream.builder.getKey(node) === key)
        counts.set(parent, (counts.get(parent) ?? 0) + 1);
    }
    this.childCounts.set(tree, counts);
    return counts;
  }

  /** Returns for each child of `tree` the child of `original` that it is or replaces, or 0. */
  matchChildren(tree: CopyCollection, original: Node): Node[] {
    const { builder } = this.stream;
    const children = builder.getChildren(original);
    if (tree instanceof Map) {
      const members = new Map(children.map((child) => [builder.getKey(child), child]));
      return [...tree.keys()].map((key) => members.get(key) ?? 0);
    }
    const unmatched = new Set(children);
    const matches = tree
      .map((item) => this.findOriginal(item))
      .map((node) => (unmatched.delete(node) ? node : 0));
    if (tree.length !== children.length) return matches;
    return matches.map(
      (node, index) => node || (unmatched.has(children[index]) ? children[index] : 0),
    );
  }
}
