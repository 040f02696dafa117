import { growInt32Array } from '../shared/transcript/int-hash-table.ts';
import { JsonPool, KeyPool } from '../shared/transcript/json-pool.ts';
import type { Node } from '../shared/transcript/node-table.ts';

// Fields of the record for an anchor name, which describes the latest definition of that name.
const OFFSET = 0;
/** 0 while the anchored value is being parsed. */
const NODE = 1;
/** The id in `texts` of a scalar's content. 0 for a collection. */
const TEXT = 2;
/** The source range of a collection. */
const START = 3;
const END = 4;
const FIELD_COUNT = 5;

/**
 * The anchors parsed so far, stored off-heap. An anchor is the index of its record's first field.
 */
export class AnchorTable {
  /** Anchors defined before this offset belong to earlier documents. */
  documentStart = 0;
  private readonly names = new KeyPool(new JsonPool(256));
  private readonly texts = new KeyPool(new JsonPool(256));
  private records: Int32Array = new Int32Array(0);

  constructor(private readonly source: string) {}

  /** Returns the anchor for the name at `start` to `end` in the source, even if it is undefined. */
  getOrCreate(start: number, end: number): number {
    const anchor = (this.names.internKey(this.source.slice(start, end)) >> 1) * FIELD_COUNT;
    if (anchor >= this.records.length)
      this.records = growInt32Array(this.records, anchor + FIELD_COUNT);
    return anchor;
  }

  define(start: number, end: number): number {
    const anchor = this.getOrCreate(start, end);
    this.records[anchor + OFFSET] = start;
    this.records[anchor + NODE] = 0;
    return anchor;
  }

  setScalar(anchor: number, node: Node, text: string): void {
    this.records[anchor + NODE] = node;
    this.records[anchor + TEXT] = this.texts.internKey(text);
  }

  setCollection(anchor: number, node: Node, start: number, end: number): void {
    const { records } = this;
    // An anchor inside the collection redefined the name.
    if (records[anchor + NODE]) return;
    records[anchor + NODE] = node;
    records[anchor + TEXT] = 0;
    records[anchor + START] = start;
    records[anchor + END] = end;
  }

  isDefined(anchor: number): boolean {
    return this.records[anchor + OFFSET] > this.documentStart;
  }

  getNode(anchor: number): Node {
    return this.records[anchor + NODE];
  }

  /**
   * Returns the key for an alias of `anchor`: a scalar's content, or a collection's source text.
   */
  getKeyText(anchor: number): string {
    const { records } = this;
    const textId = records[anchor + TEXT];
    return textId
      ? this.texts.getKey(textId)
      : this.source.slice(records[anchor + START], records[anchor + END]);
  }
}
