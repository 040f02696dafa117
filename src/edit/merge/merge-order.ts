/** Merges three orders of a container's children. */
import { compareText } from '../../value/compare-values.ts';
import type { MergeNode, Side, Versions } from './merge-node.ts';

/** Consecutive children that one side added, by the base child that precedes them. */
type Runs = Map<MergeNode | 'start' | 'end', MergeNode[]>;

export interface OrderOptions {
  /** The side that decides a conflict. */
  preferredSide: Side;
  /** True if the order is part of the value, so that incompatible positions are a conflict. */
  isSignificant: boolean;
  onConflict(): void;
}

function areSameLists(left: readonly MergeNode[], right: readonly MergeNode[]): boolean {
  return left.length === right.length && left.every((node, index) => node === right[index]);
}

function isSubsequence(part: readonly MergeNode[], whole: readonly MergeNode[]): boolean {
  let count = 0;
  for (const node of whole) if (node === part[count]) count++;
  return count === part.length;
}

/** Groups the nodes of `list` that `anchors` lacks. */
function collectRuns(list: readonly MergeNode[], anchors: Set<MergeNode>, usesEnd: boolean): Runs {
  const runs: Runs = new Map();
  let anchor: MergeNode | 'start' = 'start';
  let run: MergeNode[] = [];
  for (const node of list) {
    if (anchors.has(node)) {
      if (run.length > 0) runs.set(anchor, run);
      [anchor, run] = [node, []];
    } else run.push(node);
  }
  return runs.set(usesEnd ? 'end' : anchor, run);
}

/** Returns all of `base`, including removed nodes, in the order of the side that reordered it. */
function mergeBaseOrder(lists: Versions<MergeNode[]>, options: OrderOptions): MergeNode[] {
  const { base } = lists;
  const baseSet = new Set(base);
  const [ours, theirs] = [lists.ours, lists.theirs].map((list) =>
    list.filter((node) => baseSet.has(node)),
  );
  const [isOursReordered, isTheirsReordered] = [ours, theirs].map(
    (list) => !isSubsequence(list, base),
  );
  if (!isOursReordered && !isTheirsReordered) return base;
  let order = isOursReordered ? ours : theirs;
  if (isOursReordered && isTheirsReordered) {
    const ourSet = new Set(ours);
    const commonNodes = theirs.filter((node) => ourSet.has(node));
    if (!isSubsequence(commonNodes, ours)) {
      options.onConflict();
      order = { ours, theirs }[options.preferredSide];
    }
  }
  const removedRuns = collectRuns(base, new Set(order), false);
  return [
    ...(removedRuns.get('start') ?? []),
    ...order.flatMap((node) => [node, ...(removedRuns.get(node) ?? [])]),
  ];
}

function hasSortedKeys(list: readonly MergeNode[]): boolean {
  return list.every(({ key }, index) => index === 0 || (list[index - 1].key ?? '') < (key ?? ''));
}

/** The children between two consecutive nodes that all versions have. */
interface Gap {
  /** The additions of each side. */
  ours: MergeNode[];
  theirs: MergeNode[];
  /** The additions and the removed base nodes, in order. */
  entries: Array<[node: MergeNode, version: Side | 'base']>;
  hasCommonRemoval: boolean;
}

function createGap(): Gap {
  return { ours: [], theirs: [], entries: [], hasCommonRemoval: false };
}

/** Returns the side whose additions are used, or undefined if those of both sides are. */
function chooseAdditions(
  { ours, theirs, hasCommonRemoval }: Gap,
  isShared: (node: MergeNode) => boolean,
  options: OrderOptions,
): Side | undefined {
  if (!options.isSignificant || areSameLists(ours, theirs)) return undefined;
  // Two different replacements of one item must not become two items.
  if (!hasCommonRemoval) {
    const [ourShared, theirShared] = [ours.filter(isShared), theirs.filter(isShared)];
    if (areSameLists(ourShared, theirShared)) {
      if (ourShared.length === 0) return undefined;
      if (theirShared.length === theirs.length) return 'ours';
      if (ourShared.length === ours.length) return 'theirs';
    }
  }
  options.onConflict();
  return options.preferredSide;
}

/**
 * Returns the nodes of all three `lists` in merged order, including those that a side removed and
 * excluding the conflicting additions of the non-preferred side. Additions at one position follow
 * each other, ours first, or in key order if both sides have sorted keys.
 */
export function mergeOrder(lists: Versions<MergeNode[]>, options: OrderOptions): MergeNode[] {
  const { base, ours, theirs } = lists;
  if (areSameLists(base, ours) && areSameLists(base, theirs)) return base;
  const [baseSet, ourSet, theirSet] = [base, ours, theirs].map((list) => new Set(list));
  const isShared = (node: MergeNode): boolean => ourSet.has(node) && theirSet.has(node);
  const runs = {
    ours: collectRuns(ours, baseSet, true),
    theirs: collectRuns(theirs, baseSet, true),
  };
  const isSorted = !options.isSignificant && [ours, theirs].every(hasSortedKeys);
  const result = new Set<MergeNode>();
  let gap = createGap();
  const addRuns = (anchor: MergeNode | 'start' | 'end'): void => {
    for (const side of ['ours', 'theirs'] as const) {
      for (const node of runs[side].get(anchor) ?? []) {
        gap[side].push(node);
        gap.entries.push([node, side]);
      }
    }
  };
  const closeGap = (): void => {
    const side = chooseAdditions(gap, isShared, options);
    if (isSorted) gap.entries.sort(([a], [b]) => compareText(a.key ?? '', b.key ?? ''));
    for (const [node, version] of gap.entries)
      if (!side || version === side || version === 'base') result.add(node);
    gap = createGap();
  };
  addRuns('start');
  for (const node of mergeBaseOrder(lists, options)) {
    if (isShared(node)) {
      closeGap();
      result.add(node);
    } else {
      gap.entries.push([node, 'base']);
      gap.hasCommonRemoval ||= !ourSet.has(node) && !theirSet.has(node);
    }
    addRuns(node);
  }
  addRuns('end');
  closeGap();
  return [...result];
}
