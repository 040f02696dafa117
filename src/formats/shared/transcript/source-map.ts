import type { Position, PositionMap } from '../../../engine/index/positions.ts';
import {
  ALIAS,
  KEY_END,
  KEY_START,
  KIND,
  KIND_MASK,
  MERGED,
  type Node,
  type NodeTable,
  VALUE_END,
  VALUE_START,
} from './node-table.ts';
import { countUpTo, StringLineIndex } from './string-scanning.ts';
import { type NodeMappings, SHARED, VIA_ALIAS, VIA_MERGE } from './tree-serializer.ts';

/** The source range of a node, as offsets into the source string. Ranges include quotes. */
export interface Span {
  /** Both are -1 if the node has no key in the source. */
  keyStart: number;
  keyEnd: number;
  /** For an omitted value, both are the offset at which it would be inserted. */
  valueStart: number;
  valueEnd: number;
  /** True if the value's text is an alias (`*name`). */
  isAlias: boolean;
  /** Set if the node is reached through an alias or merge, so its text belongs to another path. */
  via: 'alias' | 'merge' | undefined;
  /** True if an alias or a merge references this text. */
  isShared: boolean;
}

const VIA_MASK = VIA_ALIAS | VIA_MERGE;

/** Maps node start offsets in a transcript's JSON to source positions, and back. */
export class SourceMap implements PositionMap {
  private readonly lineIndex: StringLineIndex;

  constructor(
    source: string,
    private readonly nodes: NodeTable,
    private readonly mappings: NodeMappings,
  ) {
    this.lineIndex = new StringLineIndex(source);
  }

  getPosition(nodeStartOffset: number): Position {
    return this.lineIndex.getPosition(
      this.nodes.getStartOffset(this.findNode(nodeStartOffset).node),
    );
  }

  getOffset(line: number, col?: number): number | undefined {
    const offset = this.lineIndex.getOffset(line, col ?? 1);
    if (offset === undefined) return undefined;
    return col === undefined ? this.findFirstAtOrAfter(offset) : this.findLastAtOrBefore(offset);
  }

  getTag(nodeStartOffset: number): string | undefined {
    return this.nodes.tags.get(this.nodes.resolveAlias(this.getNode(nodeStartOffset)));
  }

  /** Returns the builder's node, which may be an alias. @internal */
  getNode(nodeStartOffset: number): Node {
    return this.findNode(nodeStartOffset).node;
  }

  getSpan(nodeStartOffset: number): Span {
    const { node, flags } = this.findNode(nodeStartOffset);
    const { cells } = this.nodes;
    const indirection = flags & VIA_MERGE ? 'merge' : 'alias';
    return {
      keyStart: cells[node + KEY_START],
      keyEnd: cells[node + KEY_END],
      valueStart: cells[node + VALUE_START],
      valueEnd: cells[node + VALUE_END],
      isAlias: (cells[node + KIND] & (KIND_MASK | MERGED)) === ALIAS,
      via: flags & VIA_MASK ? indirection : undefined,
      isShared: (flags & (SHARED | VIA_MASK)) !== 0,
    };
  }

  /** Resolves an offset inside a copied container to the corresponding node of the original. */
  private findNode(nodeStartOffset: number): { node: Node; flags: number } {
    const { mappings } = this;
    let flags = 0;
    for (let offset = nodeStartOffset; ; ) {
      const row = countUpTo(mappings.jsonOffsets, offset, mappings.count) - 1;
      const distance = offset === mappings.jsonOffsets[row] ? 0 : mappings.copyDistances[row];
      flags |= mappings.flags[row];
      if (distance === 0) return { node: mappings.nodes[row], flags };
      flags |= VIA_ALIAS;
      offset -= distance;
    }
  }

  // The JSON need not be in source order, so the next two methods scan every row. Among rows with
  // the same source offset, ancestors come first, and an original precedes its merged copies.

  private findFirstAtOrAfter(offset: number): number {
    const { mappings } = this;
    if (mappings.count === 1 && this.nodes.getStartOffset(mappings.nodes[0]) >= offset) return 0;
    let nodeStartOffset = Number.MAX_SAFE_INTEGER;
    let nearestStart = Number.POSITIVE_INFINITY;
    for (let row = 1; row < mappings.count; row++) {
      const start = this.nodes.getStartOffset(mappings.nodes[row]);
      if (start < offset || start >= nearestStart) continue;
      nearestStart = start;
      nodeStartOffset = mappings.jsonOffsets[row];
    }
    return nodeStartOffset;
  }

  private findLastAtOrBefore(offset: number): number {
    const { mappings } = this;
    let nodeStartOffset = 0;
    let nearestStart = -1;
    for (let row = 0; row < mappings.count; row++) {
      const start = this.nodes.getStartOffset(mappings.nodes[row]);
      if (start > offset || start < nearestStart) continue;
      if (start === nearestStart && mappings.flags[row] & VIA_MASK) continue;
      nearestStart = start;
      nodeStartOffset = mappings.jsonOffsets[row];
    }
    return nodeStartOffset;
  }
}
