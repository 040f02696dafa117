/** The source layout of a document's elements, including what the JSON tree does not represent. */

import { findPartitionPoint } from '../../engine/binary-search.ts';
import { growInt32Array } from '../shared/transcript/int-hash-table.ts';

// The fields of an element. Offsets are into the source string.
export const START = 0;
/** The offset after the start tag. For `<a/>`, this and `CONTENT_END` equal `END`. */
export const CONTENT_START = 1;
export const CONTENT_END = 2;
export const END = 3;
/** The index of the first element that is not a descendant. */
export const SUBTREE_END = 4;
/** -1 for the root element. */
export const PARENT = 5;
const FLAGS = 6;
const FIELD_COUNT = 7;

// The bits of `FLAGS`.
/** The element contains both text and elements. */
export const MIXED = 1;
/** `xml:space="preserve"` is set on the element or inherited. */
export const PRESERVES_SPACE = 2;
/** Children with the same name are not adjacent, so the tree does not represent their order. */
export const INTERLEAVED = 4;
/** The tree omits significant whitespace between the element's children. */
export const SIGNIFICANT_SPACE = 8;

export const COMMENT_OR_INSTRUCTION = /<!--[\s\S]*?-->|<\?[\s\S]*?\?>/g;
const ELEMENT_NAME = /[^\s/>]+/y;

/** Elements are indexed in document order, from 0 for the root. Records are stored off-heap. */
export class ElementTable {
  length = 0;
  /** The union of all flags passed to `addFlags`. */
  usedFlags = 0;
  private records: Int32Array = new Int32Array(64 * FIELD_COUNT);

  constructor(readonly source: string) {}

  /** Adds an element whose start tag spans `start` to `contentStart`, and returns its index. */
  openElement(parent: number, start: number, contentStart: number, flags: number): number {
    const recordStart = this.length * FIELD_COUNT;
    if (recordStart === this.records.length)
      this.records = growInt32Array(this.records, recordStart);
    this.records[recordStart + PARENT] = parent;
    this.records[recordStart + START] = start;
    this.records[recordStart + CONTENT_START] = contentStart;
    this.records[recordStart + FLAGS] = flags;
    return this.length++;
  }

  closeElement(index: number, contentEnd: number, end: number): void {
    const recordStart = index * FIELD_COUNT;
    this.records[recordStart + CONTENT_END] = contentEnd;
    this.records[recordStart + END] = end;
    this.records[recordStart + SUBTREE_END] = this.length;
  }

  addFlags(index: number, flags: number): void {
    this.records[index * FIELD_COUNT + FLAGS] |= flags;
    this.usedFlags |= flags;
  }

  getField(index: number, field: number): number {
    return this.records[index * FIELD_COUNT + field];
  }

  hasAnyFlag(index: number, flags: number): boolean {
    return (this.getField(index, FLAGS) & flags) !== 0;
  }

  getName(index: number): string {
    ELEMENT_NAME.lastIndex = this.getField(index, START) + 1;
    return ELEMENT_NAME.exec(this.source)?.[0] ?? '';
  }

  /** Returns the index of the element whose start tag begins at `offset`, or -1. */
  findElementAt(offset: number): number {
    const index = this.countElementsBefore(offset);
    return index < this.length && this.getField(index, START) === offset ? index : -1;
  }

  /** Returns the innermost element that starts before `offset` and ends after it, or -1. */
  findEnclosingElement(offset: number): number {
    let index = this.countElementsBefore(offset) - 1;
    while (index >= 0 && this.getField(index, END) <= offset) index = this.getField(index, PARENT);
    return index;
  }

  private countElementsBefore(offset: number): number {
    return findPartitionPoint(0, this.length, (index) => this.getField(index, START) < offset);
  }

  *iterateChildren(index: number): Generator<number> {
    const subtreeEnd = this.getField(index, SUBTREE_END);
    for (let child = index + 1; child < subtreeEnd; child = this.getField(child, SUBTREE_END))
      yield child;
  }

  /**
   * Returns the significant whitespace from `start` to `end`, a range without text or elements in
   * the content of the element `index`. It is significant under `xml:space="preserve"`, and between
   * two elements on one line.
   */
  getSignificantSpace(index: number, start: number, end: number): string {
    const { source } = this;
    if (start === end) return '';
    if (!this.hasAnyFlag(index, PRESERVES_SPACE)) {
      const isAtTag =
        start === this.getField(index, CONTENT_START) || end === this.getField(index, CONTENT_END);
      if (isAtTag || source[start] === '\n' || /[\r\n]/.test(source.slice(start, end))) return '';
    }
    return source.slice(start, end).replace(COMMENT_OR_INSTRUCTION, '').replace(/\r\n?/g, '\n');
  }
}
