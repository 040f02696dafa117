import type { Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';

/** Returns the mappings in the `value` of a `<<` key, or undefined if it contains another type. */
export function getMergeSources(builder: TranscriptBuilder, value: Node): Node[] | undefined {
  const sources = builder.getKind(value) === 'array' ? builder.getChildren(value) : [value];
  return sources.every((source) => builder.getKind(source) === 'object') ? sources : undefined;
}

/** Merges into one mapping. Its own keys take precedence in any position, then earlier sources. */
export class MappingMerger {
  /** Maps each key seen so far to its merged member, or to 0 for the mapping's own key. */
  private readonly members = new Map<string, Node>();
  private lastMergedNode: Node = 0;

  constructor(
    private readonly builder: TranscriptBuilder,
    readonly mapping: Node,
  ) {
    for (const member of builder.getChildren(mapping)) this.members.set(builder.getKey(member), 0);
  }

  /** Merges the members of `source` into the mapping. Returns the member count of `source`. */
  mergeSource(source: Node): number {
    const { builder, members } = this;
    const sourceMembers = builder.getChildren(source);
    const { lastMergedNode } = this;
    for (const member of sourceMembers) {
      const key = builder.getKey(member);
      const existing = members.get(key);
      // Node ids increase, so a greater id is a duplicate key within `source`, which is replaced.
      if (existing !== undefined && existing <= lastMergedNode) continue;
      if (existing) builder.remove(existing);
      this.lastMergedNode = builder.mergeMember(this.mapping, member);
      members.set(key, this.lastMergedNode);
    }
    return sourceMembers.length;
  }

  overrideKey(key: string): void {
    const merged = this.members.get(key);
    if (merged) this.builder.remove(merged);
    this.members.set(key, 0);
  }
}
