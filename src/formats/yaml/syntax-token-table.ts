import { findPartitionPoint } from '../../engine/binary-search.ts';
import { growInt32Array } from '../shared/transcript/int-hash-table.ts';
import type { Node } from '../shared/transcript/node-table.ts';

/** A token whose meaning depends on text outside it. Its first character identifies its type. */
export interface SyntaxToken {
  start: number;
  end: number;
  /** The node of an anchor, tag or block scalar, or the target of an alias. */
  node: Node;
  /**
   * For a block scalar, the indentation of its content. For an alias, that of its parent
   * collection, or `INLINE_ONLY`.
   */
  indent: number;
}

/** The `indent` of an alias that is a key or is in a flow collection. */
export const INLINE_ONLY = -2;
const FIELD_COUNT = 4;

/** The anchors, aliases, tags and block scalars of a file in source order, stored off-heap. */
export class SyntaxTokenTable {
  count = 0;
  private fields: Int32Array = new Int32Array(0);

  /** Returns the index of the new token. */
  addToken(start: number, end: number, node: Node, indent: number): number {
    const row = this.count * FIELD_COUNT;
    if (row >= this.fields.length) this.fields = growInt32Array(this.fields, row + FIELD_COUNT);
    const { fields } = this;
    fields[row] = start;
    fields[row + 1] = end;
    fields[row + 2] = node;
    fields[row + 3] = indent;
    return this.count++;
  }

  setNode(index: number, node: Node): void {
    this.fields[index * FIELD_COUNT + 2] = node;
  }

  setIndent(index: number, indent: number): void {
    this.fields[index * FIELD_COUNT + 3] = indent;
  }

  getToken(index: number): SyntaxToken {
    const { fields } = this;
    const row = index * FIELD_COUNT;
    return {
      start: fields[row],
      end: fields[row + 1],
      node: fields[row + 2],
      indent: fields[row + 3],
    };
  }

  /** Returns the index of the first token that starts at or after `offset`, or `count`. */
  findIndex(offset: number): number {
    return findPartitionPoint(0, this.count, (index) => this.fields[index * FIELD_COUNT] < offset);
  }

  /** Returns the tokens that start from `start` up to `end`. */
  listTokens(start: number, end: number): SyntaxToken[] {
    const firstIndex = this.findIndex(start);
    const length = this.findIndex(end) - firstIndex;
    return Array.from({ length }, (_, index) => this.getToken(firstIndex + index));
  }
}
