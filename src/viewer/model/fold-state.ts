import type { Path } from '../../engine/cursor/path.ts';

/** The explicit fold settings of one node. An undefined setting is inherited from the ancestors. */
interface FoldRule {
  isOpen?: boolean | undefined;
  areChildrenOpen?: boolean | undefined;
  areDescendantsOpen?: boolean | undefined;
  members: Map<string | number, FoldRule>;
}

/**
 * Tracks which containers are open. It stores one rule per user action, not per node, so its size
 * is independent of the document's. Rules are keyed by path, so they persist across reloads.
 */
export class FoldState {
  private readonly root: FoldRule = { members: new Map() };

  /** Returns the depth of the outermost folded container on `path`, or Infinity if all are open. */
  findFoldedDepth(path: Path): number {
    let rule: FoldRule | undefined = this.root;
    let isInheritedOpen = true;
    let isOpen = rule.isOpen ?? true;
    for (let depth = 0; isOpen; depth++) {
      if (depth === path.length || (!rule && isInheritedOpen)) return Number.POSITIVE_INFINITY;
      isInheritedOpen = rule?.areDescendantsOpen ?? isInheritedOpen;
      const isOpenByDefault: boolean = rule?.areChildrenOpen ?? isInheritedOpen;
      rule = rule?.members.get(path[depth]);
      isOpen = rule?.isOpen ?? isOpenByDefault;
      if (!isOpen) return depth + 1;
    }
    return 0;
  }

  /** Whether the container at `path` and all its ancestors are open. */
  isOpen(path: Path): boolean {
    return this.findFoldedDepth(path) > path.length;
  }

  setOpen(path: Path, isOpen: boolean): void {
    this.getOrCreateRule(path).isOpen = isOpen;
  }

  /** Sets the non-root node at `path` and its siblings, and their descendants if `isRecursive`. */
  setSiblingsOpen(path: Path, isOpen: boolean, isRecursive: boolean): void {
    const parent = this.getOrCreateRule(path.slice(0, -1));
    parent.areChildrenOpen = isOpen;
    if (isRecursive) {
      parent.areDescendantsOpen = isOpen;
      parent.members.clear();
    }
    for (const member of parent.members.values()) member.isOpen = undefined;
  }

  openAncestors(path: Path): void {
    for (
      let depth = this.findFoldedDepth(path);
      depth < path.length;
      depth = this.findFoldedDepth(path)
    ) {
      this.setOpen(path.slice(0, depth), true);
    }
  }

  private getOrCreateRule(path: Path): FoldRule {
    let rule = this.root;
    for (const step of path) {
      const member = rule.members.get(step) ?? { members: new Map() };
      rule.members.set(step, member);
      rule = member;
    }
    return rule;
  }
}
