import { type ByteSource, readChunks, readRange } from '../byte-source.ts';
import { Extent, type SparseIndex } from '../index/sparse-index.ts';
import { hashBytes, type Key } from '../kernels/key.ts';
import {
  ARRAY,
  COUNT,
  END,
  INFO,
  KEY_END,
  KEY_ESCAPED,
  KEY_START,
  NON_COMPACT_BYTES,
  START,
  STRING,
  TYPE_MASK,
  UNQUOTED,
  VALUE_ESCAPED,
} from '../kernels/tape.ts';
import type { TapeSnapshot } from '../scanner/tape-snapshot.ts';
import { decodeEscapedKey, findLastKey } from './key-lookup.ts';
import { KINDS, type Kind } from './node-kind.ts';
import { TapeWindow } from './window.ts';

/** Accessors for the node that a cursor is positioned on. */
export class NodeReader {
  /**
   * The window's tape and bytes, and the node's slot. Public for hot loops; valid until the cursor
   * moves.
   */
  tape: Int32Array;
  bytes: Buffer;
  view: DataView;
  slot = 0;
  protected readonly window: TapeWindow;

  constructor(
    readonly source: ByteSource,
    protected readonly sparseIndex: SparseIndex,
    isLineDelimited: boolean,
  ) {
    this.window = new TapeWindow(source, sparseIndex, isLineDelimited);
    ({ tape: this.tape, bytes: this.bytes, view: this.view } = this.window.snapshot);
  }

  /** The window that contains the node. Its content changes when the cursor loads another. */
  get snapshot(): TapeSnapshot {
    return this.window.snapshot;
  }

  /** One of the type constants in `tape.ts`. */
  get type(): number {
    return this.tape[this.slot + INFO] & TYPE_MASK;
  }

  get kind(): Kind {
    return KINDS[this.type];
  }

  get isContainer(): boolean {
    return this.type >= ARRAY;
  }

  /** True for a container or string that is not entirely within `bytes`. */
  get isLarge(): boolean {
    return this.tape[this.slot + END] < 0;
  }

  /** The row of a large node in the index's `extents`, or -1 for other nodes. */
  get extent(): number {
    return this.isLarge ? this.window.extent : -1;
  }

  /** The value's range in `bytes`. Invalid for a large node. */
  get from(): number {
    return this.tape[this.slot + START];
  }

  get to(): number {
    return this.tape[this.slot + END];
  }

  /** The key's range in `bytes`, including the quotes. */
  get keyFrom(): number {
    return this.tape[this.slot + KEY_START];
  }

  get keyTo(): number {
    return this.tape[this.slot + KEY_END];
  }

  get hasKey(): boolean {
    return this.keyFrom >= 0;
  }

  /** The absolute offset of the key, or of the value if the node has no key. */
  get nodeStartOffset(): number {
    return this.window.snapshot.origin + (this.hasKey ? this.keyFrom : this.from);
  }

  get start(): number {
    return this.window.snapshot.origin + this.from;
  }

  /** The absolute offset after the value. Infinite for a container whose end is not indexed yet. */
  get end(): number {
    return this.isLarge ? this.getExtentField(Extent.END) : this.window.snapshot.origin + this.to;
  }

  /** The child count of a container. During indexing, the count so far. */
  get length(): number {
    if (!this.isContainer) return 0;
    return this.isLarge ? this.getExtentField(Extent.COUNT) : this.tape[this.slot + COUNT];
  }

  /** The number of bytes in the value that compact JSON output cannot copy unchanged. */
  get nonCompactByteCount(): number {
    if (!this.isContainer) return this.isUnquoted ? this.to - this.from : 0;
    return this.isLarge
      ? this.getExtentField(Extent.NON_COMPACT_BYTES)
      : this.tape[this.slot + NON_COMPACT_BYTES];
  }

  /** True for `NaN`, `Infinity` and `-Infinity`, which are read as strings. */
  get isUnquoted(): boolean {
    return (this.tape[this.slot + INFO] & UNQUOTED) !== 0;
  }

  /** True for a string without escapes, whose content is `bytes[from + 1, to - 1)`. */
  get isPlainString(): boolean {
    const info = this.tape[this.slot + INFO];
    return (info & (TYPE_MASK | VALUE_ESCAPED | UNQUOTED)) === STRING && !this.isLarge;
  }

  get isKeyEscaped(): boolean {
    return (this.tape[this.slot + INFO] & KEY_ESCAPED) !== 0;
  }

  getKey(): string {
    if (this.isKeyEscaped) return decodeEscapedKey(this, this.slot);
    return this.bytes.toString('utf8', this.keyFrom + 1, this.keyTo - 1);
  }

  matchesKey(key: Key): boolean {
    return findLastKey(this, this.slot, 1, key) === 0;
  }

  /** Returns the hash of the key's `Key.bytes`, regardless of how the source escapes it. */
  hashKey(seed = 0): number {
    if (!this.isKeyEscaped) return hashBytes(this.bytes, this.keyFrom, this.keyTo, seed);
    const normalizedKey = Buffer.from(JSON.stringify(this.getKey()));
    return hashBytes(normalizedKey, 0, normalizedKey.length, seed);
  }

  /** Returns a scalar's JSON literal. A large string is read into memory. */
  getJson(): string {
    if (this.isLarge) return readRange(this.source, this.start, this.end).toString();
    const text = this.bytes.toString('utf8', this.from, this.to);
    return this.isUnquoted ? `"${text}"` : text;
  }

  /**
   * Returns a string's content. A large string is read into memory; `readStringChunks` uses bounded
   * memory.
   */
  getString(): string {
    if (this.isPlainString) return this.bytes.toString('utf8', this.from + 1, this.to - 1);
    return JSON.parse(this.getJson());
  }

  /** Returns the value's source bytes in chunks, each valid until the next iteration. */
  readChunks(): Iterable<Buffer> {
    if (this.isLarge) return readChunks(this.source, this.start, this.end);
    return [this.bytes.subarray(this.from, this.to)];
  }

  private getExtentField(column: number): number {
    return this.sparseIndex.extents.get(this.window.extent, column);
  }
}
