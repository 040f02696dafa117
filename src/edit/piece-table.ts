import type { ByteSource } from '../engine/byte-source.ts';
import { Float64Table } from '../engine/index/float64-table.ts';
import { OutputBuffer } from '../engine/printer/output-buffer.ts';
import type { Splice } from '../formats/format.ts';

// The columns of a piece: its offset in the edited text, and the offset of its bytes in their
// source.
const OFFSET = 0;
const SOURCE_OFFSET = 1;
const STORAGE = 2;

// The values of `STORAGE`.
const IN_ORIGINAL = 0;
const IN_ADD_BUFFER = 1;
const IN_STORE = 2;

/** Original pieces of at most this length are copied from one read of this size. */
const READ_AHEAD_BYTES = 16 * 1024;

/** Up to this length, a loop is faster than `Buffer.copy`. */
const MAX_LOOP_COPY_BYTES = 64;

function copyBytes(
  bytes: Buffer,
  from: number,
  to: number,
  target: Uint8Array,
  targetOffset: number,
): void {
  if (to - from > MAX_LOOP_COPY_BYTES) bytes.copy(target, targetOffset, from, to);
  else
    for (let index = from; index < to; index++) target[targetOffset + index - from] = bytes[index];
}

/** A range of the original text, and the range of the edited text that replaced it. */
export interface ReplacedRange {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** Holds new text outside the heap. */
export interface TextStore extends ByteSource {
  /** Stores the text that replaces the original's bytes from `start` to `end`, and returns its offset. */
  storeText(bytes: Uint8Array, start: number, end: number): number;
  close(): void;
}

/** Splices in a form that a worker thread can send. */
export interface ByteSplices {
  /** For each splice: its start and end offsets, and the end of its new text in `bytes`. */
  ranges: number[];
  bytes: Uint8Array;
}

/**
 * An edited text that stores only the added bytes, and reads the rest from the original on demand.
 */
export class PieceTable implements ByteSource {
  size = 0;
  private readonly pieces = new Float64Table(3);
  private readonly addBuffer = new OutputBuffer();
  /** The offset in `base` up to which text has been copied or replaced. */
  private baseOffset = 0;

  private constructor(
    private readonly original: ByteSource,
    private readonly originalSize: number,
    private base?: PieceTable,
    private store?: TextStore,
  ) {}

  static createFromSource(original: ByteSource, size: number): PieceTable {
    const table = new PieceTable(original, size);
    table.appendPiece(0, size, IN_ORIGINAL);
    return table;
  }

  /** Returns a table based on this one. Call `splice` on it any number of times, then `finish`. */
  derive(): PieceTable {
    return new PieceTable(this.original, this.originalSize, this, this.store);
  }

  /** The offsets of `splices` are byte offsets in `base`, and must ascend across calls. */
  splice(splices: readonly Splice[]): this {
    const { addBuffer } = this;
    for (const { start, end, text } of splices) {
      if (start < this.baseOffset)
        throw new Error(`Splice start ${start} precedes the previous end ${this.baseOffset}`);
      this.copyFromBase(start);
      const from = addBuffer.length;
      addBuffer.writeText(text);
      this.appendPiece(from, addBuffer.length, IN_ADD_BUFFER);
      this.baseOffset = end;
    }
    return this;
  }

  /** Like `splice`, but keeps the new bytes in `store`, which must be the same in each call. */
  spliceBytes({ ranges, bytes }: ByteSplices, store: TextStore): void {
    this.store = store;
    for (let index = 0, from = 0; index < ranges.length; index += 3) {
      const [start, end, to] = ranges.slice(index, index + 3);
      const offset = store.storeText(bytes.subarray(from, to), start, end);
      this.copyFromBase(start);
      this.appendPiece(offset, offset + to - from, IN_STORE);
      this.baseOffset = end;
      from = to;
    }
  }

  finish(): this {
    this.copyFromBase(this.base?.size ?? 0);
    this.base = undefined;
    return this;
  }

  read(target: Uint8Array, position: number): number {
    const readAheadBuffer = Buffer.allocUnsafe(READ_AHEAD_BYTES);
    let readAheadStart = Number.NEGATIVE_INFINITY;
    let length = 0;
    this.visitPieces(position, position + target.length, (from, to, storage) => {
      if (storage === IN_ADD_BUFFER) copyBytes(this.addBuffer.bytes, from, to, target, length);
      else if (storage === IN_STORE)
        this.store?.read(target.subarray(length, length + to - from), from);
      else if (to - from > READ_AHEAD_BYTES)
        this.original.read(target.subarray(length, length + to - from), from);
      else {
        if (to > readAheadStart + READ_AHEAD_BYTES) {
          readAheadStart = from;
          this.original.read(readAheadBuffer, from);
        }
        copyBytes(readAheadBuffer, from - readAheadStart, to - readAheadStart, target, length);
      }
      length += to - from;
    });
    return length;
  }

  *getReplacedRanges(): Generator<ReplacedRange> {
    const { pieces } = this;
    let oldStart = 0;
    let newStart = 0;
    for (let row = 0; row <= pieces.length; row++) {
      const isEnd = row === pieces.length;
      if (!isEnd && pieces.get(row, STORAGE) !== IN_ORIGINAL) continue;
      const oldEnd = isEnd ? this.originalSize : pieces.get(row, SOURCE_OFFSET);
      const newEnd = this.getPieceOffset(row);
      if (oldEnd > oldStart || newEnd > newStart) yield { oldStart, oldEnd, newStart, newEnd };
      newStart = this.getPieceOffset(row + 1);
      oldStart = oldEnd + newStart - newEnd;
    }
  }

  private getPieceOffset(row: number): number {
    return row < this.pieces.length ? this.pieces.get(row, OFFSET) : this.size;
  }

  private appendPiece(from: number, to: number, storage: number): void {
    if (from === to) return;
    this.pieces.push(this.size, from, storage);
    this.size += to - from;
  }

  private copyFromBase(end: number): void {
    const { base, addBuffer } = this;
    base?.visitPieces(this.baseOffset, end, (from, to, storage) => {
      const isAdded = storage === IN_ADD_BUFFER;
      if (isAdded) addBuffer.writeBytes(base.addBuffer.bytes.subarray(from, to));
      const shift = isAdded ? addBuffer.length - to : 0;
      this.appendPiece(from + shift, to + shift, storage);
    });
  }

  /** Calls `onPiece` with the source range of each piece in `[start, end)`. */
  private visitPieces(
    start: number,
    end: number,
    onPiece: (from: number, to: number, storage: number) => void,
  ): void {
    const { pieces } = this;
    const rangeEnd = Math.min(end, this.size);
    for (let offset = start, row = pieces.findLastAtMost(OFFSET, start); offset < rangeEnd; row++) {
      const pieceEnd = Math.min(rangeEnd, this.getPieceOffset(row + 1));
      const from = pieces.get(row, SOURCE_OFFSET) + offset - pieces.get(row, OFFSET);
      onPiece(from, from + pieceEnd - offset, pieces.get(row, STORAGE));
      offset = pieceEnd;
    }
  }
}
