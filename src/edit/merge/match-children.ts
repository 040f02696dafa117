/** Determines which children of a container's three versions are the same node. */
import { OBJECT } from '../../engine/kernels/tape.ts';
import { rankIdentifierKey } from '../../query/diff/item-alignment.ts';
import {
  findBestScoringPairs,
  findCommonSubsequence,
} from '../../query/diff/sequence-alignment.ts';
import {
  collapseNode,
  getIdentity,
  isContainer,
  type MergeNode,
  type Versions,
} from './merge-node.ts';

/** A gap with more candidate pairs is paired by position. */
const MAX_SCORED_PAIR_COUNT = 16_384;
const MAX_COMPARED_LEAF_COUNT = 64;

type GetLabel = (node: MergeNode) => string | undefined;

function findMember(node: MergeNode | undefined, key: string): MergeNode | undefined {
  return node?.children.find((child) => child.key === key);
}

/** Describes the identifying field of a record, such as its `id` or its Kubernetes name. */
function getRecordLabel(node: MergeNode): string | undefined {
  if (node.type !== OBJECT) return undefined;
  let best: { rank: number; field: MergeNode } | undefined;
  for (const [index, field] of node.children.entries()) {
    const isScalar = !isContainer(field) || field.children[0]?.key === '#text';
    const rank = isScalar ? rankIdentifierKey(field.key ?? '', index) : -1;
    if (rank >= 0 && (!best || rank < best.rank)) best = { rank, field };
  }
  if (best) return `item ${node.key} ${best.field.key} ${best.field.signature}`;
  const name = findMember(findMember(node, 'metadata'), 'name');
  return name && `resource ${findMember(node, 'kind')?.signature} ${name.signature}`;
}

/** Labels the nodes that have no label yet, except where one version has a label twice. */
function addUniqueLabels(
  lists: readonly MergeNode[][],
  labels: Map<MergeNode, string>,
  getLabel: GetLabel,
): void {
  const repeatedLabels = new Set<string>();
  const candidates: Array<[MergeNode, string]> = [];
  for (const list of lists) {
    const seenLabels = new Set<string>();
    for (const node of list) {
      const label = labels.has(node) ? undefined : getLabel(node);
      if (label === undefined) continue;
      (seenLabels.has(label) ? repeatedLabels : seenLabels).add(label);
      candidates.push([node, label]);
    }
  }
  for (const [node, label] of candidates) if (!repeatedLabels.has(label)) labels.set(node, label);
}

/** Pairs the nth node of `nodes` that has a label with the nth such node of `originals`. */
function linkByLabel(originals: MergeNode[], nodes: MergeNode[], getLabel: GetLabel): void {
  const stacks = new Map<string, MergeNode[]>();
  for (const original of originals.toReversed()) {
    const label = getLabel(original);
    if (label !== undefined && !stacks.get(label)?.push(original)) stacks.set(label, [original]);
  }
  for (const node of nodes) {
    const label = getLabel(node);
    if (label !== undefined) node.identity = stacks.get(label)?.pop();
  }
}

function getContentLabel({ key, signature }: MergeNode): string {
  return `content ${signature} ${key}`;
}

function collectLeaves(node: MergeNode, leaves = new Set<string>(), path = ''): Set<string> {
  if (node.children.length === 0) leaves.add(`${path} ${node.signature}`);
  for (const child of node.children) {
    if (leaves.size >= MAX_COMPARED_LEAF_COUNT) break;
    collectLeaves(child, leaves, `${path}.${child.key ?? ''}`);
  }
  return leaves;
}

class ChildMatcher {
  private readonly labels = new Map<MergeNode, string>();
  private readonly leafSets = new Map<MergeNode, Set<string>>();

  constructor(private readonly lists: Versions<MergeNode[]>) {
    const allLists = Object.values(lists);
    addUniqueLabels(allLists, this.labels, ({ key }) => (key === undefined ? key : `key ${key}`));
    addUniqueLabels(allLists, this.labels, getRecordLabel);
  }

  linkAll(): void {
    const { ours, theirs } = this.lists;
    this.linkToBase(ours, theirs);
    this.linkToBase(theirs, ours);
    const [ourAdditions, theirAdditions] = [ours, theirs].map((nodes) =>
      nodes.filter((node) => !node.identity),
    );
    linkByLabel(
      ourAdditions,
      theirAdditions,
      (node) => this.labels.get(node) ?? getContentLabel(node),
    );
  }

  private linkToBase(nodes: MergeNode[], otherNodes: MergeNode[]): void {
    const { labels } = this;
    const { base } = this.lists;
    linkByLabel(base, nodes, (node) => labels.get(node));
    const otherLabels = new Set(otherNodes.map((node) => labels.get(node)));
    const isInOtherSide = (node: MergeNode): boolean =>
      labels.has(node) && otherLabels.has(labels.get(node));
    this.linkRenamedMembers(nodes, isInOtherSide);
    if (nodes.every((node) => node.identity || labels.get(node)?.startsWith('key '))) return;
    const tokens = new Map<string, number>();
    const getToken = (node: MergeNode): number => {
      const label = labels.get(node) ?? getContentLabel(node);
      return tokens.get(label) ?? tokens.set(label, tokens.size).size - 1;
    };
    const anchors = findCommonSubsequence(base.map(getToken), nodes.map(getToken));
    for (const [anchor, index] of anchors.b.entries())
      nodes[index].identity = base[anchors.a[anchor]];
    let linkedNodes = new Set(nodes.map((node) => node.identity));
    const isUnlinked = (node: MergeNode): boolean => !node.identity && !linkedNodes.has(node);
    // An unchanged item that is not an anchor has moved.
    linkByLabel(base.filter(isUnlinked), nodes.filter(isUnlinked), getContentLabel);
    linkedNodes = new Set(nodes.map((node) => node.identity));
    const isCandidate = (node: MergeNode): boolean => isUnlinked(node) && !isInOtherSide(node);
    for (let gap = 0; gap <= anchors.a.length; gap++) {
      this.linkSimilarNodes(
        base.slice((anchors.a[gap - 1] ?? -1) + 1, anchors.a[gap]).filter(isUnlinked),
        nodes.slice((anchors.b[gap - 1] ?? -1) + 1, anchors.b[gap]).filter(isCandidate),
      );
    }
  }

  /**
   * A member is renamed if a new key has exactly its children. An equal scalar does not imply
   * that, and neither does content that several members have.
   */
  private linkRenamedMembers(
    nodes: MergeNode[],
    isInOtherSide: (node: MergeNode) => boolean,
  ): void {
    const linkedNodes = new Set(nodes.map((node) => node.identity));
    const isCandidate = (node: MergeNode): boolean =>
      this.labels.get(node)?.startsWith('key ') === true &&
      node.children.some(({ key }) => key !== '#text');
    const additions = nodes.filter(
      (node) => !node.identity && isCandidate(node) && !isInOtherSide(node),
    );
    if (additions.length === 0) return;
    const removals = this.lists.base.filter((node) => !linkedNodes.has(node) && isCandidate(node));
    const contents = new Map<MergeNode, string>();
    addUniqueLabels([removals, additions], contents, ({ signature }) => `${signature}`);
    linkByLabel(removals, additions, (node) => contents.get(node));
  }

  private linkSimilarNodes(originals: MergeNode[], nodes: MergeNode[]): void {
    if (originals.length === 0 || nodes.length === 0) return;
    if (originals.length * nodes.length > MAX_SCORED_PAIR_COUNT) {
      for (const [index, node] of nodes.slice(0, originals.length).entries())
        if (this.scoreSimilarity(originals[index], node) > 1.5) node.identity = originals[index];
      return;
    }
    const pairs = findBestScoringPairs(originals.length, nodes.length, (baseIndex, index) =>
      this.scoreSimilarity(originals[baseIndex], nodes[index]),
    );
    for (const [pair, index] of pairs.b.entries()) nodes[index].identity = originals[pairs.a[pair]];
  }

  /**
   * Returns 1 plus the fraction of common leaves if `node` is probably an edited `original`, or 0.
   * A false match would apply the other side's changes to an unrelated record.
   */
  private scoreSimilarity(original: MergeNode, node: MergeNode): number {
    if (original.key !== node.key || isContainer(original) !== isContainer(node)) return 0;
    const [originalLeaves, leaves] = [original, node].map((item) => {
      const leafSet = this.leafSets.get(item) ?? collectLeaves(item);
      this.leafSets.set(item, leafSet);
      return leafSet;
    });
    let commonCount = 0;
    for (const leaf of leaves) if (originalLeaves.has(leaf)) commonCount++;
    const minCount = Math.min(originalLeaves.size, leaves.size);
    const maxCount = Math.max(originalLeaves.size, leaves.size);
    const isSimilar =
      this.labels.has(original) && this.labels.has(node)
        ? commonCount >= Math.max(2, maxCount - 1)
        : minCount === 1 || commonCount * 2 >= minCount;
    return isSimilar ? 1 + commonCount / maxCount : 0;
  }
}

export function indexByIdentity(nodes: readonly MergeNode[]): Map<MergeNode, MergeNode> {
  return new Map(nodes.map((node) => [getIdentity(node), node]));
}

/** Returns true if the three versions of a container are equal, so that it needs no merge. */
function isUnchanged(nodes: Versions<MergeNode>, texts: Versions<string>): boolean {
  const { base } = nodes;
  const getText = (version: keyof typeof nodes): string =>
    texts[version].slice(nodes[version].start, nodes[version].end);
  return (['ours', 'theirs'] as const).every(
    (side) => nodes[side].signature === base.signature && getText(side) === getText('base'),
  );
}

/**
 * Sets `identity` throughout two versions of a node. `base` is absent if both sides added it. With
 * `texts`, in which each node must be one range, unchanged containers are collapsed.
 */
export function matchDescendants(
  base: MergeNode | undefined,
  ours: MergeNode,
  theirs: MergeNode,
  texts: Versions<string> | undefined,
): void {
  if (ours.type !== theirs.type || !isContainer(ours)) return;
  if (texts && base?.parent && isUnchanged({ base, ours, theirs }, texts)) {
    for (const node of [base, ours, theirs]) collapseNode(node);
    return;
  }
  const lists = {
    base: base?.type === ours.type ? base.children : [],
    ours: ours.children,
    theirs: theirs.children,
  };
  // The only document of a YAML file is the same document, however much it has changed.
  if (
    !ours.parent &&
    Object.values(lists).every((list) => list.length === 1 && list[0].steps.length === 0)
  )
    ours.children[0].identity = theirs.children[0].identity = lists.base[0];
  else new ChildMatcher(lists).linkAll();
  const theirChildren = indexByIdentity(theirs.children);
  for (const child of ours.children) {
    const theirChild = theirChildren.get(getIdentity(child));
    if (theirChild) matchDescendants(child.identity, child, theirChild, texts);
  }
}
