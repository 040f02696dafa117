import type { ByteSource } from '../byte-source.ts';
import { InvalidLine, type SparseIndex } from '../index/sparse-index.ts';
import { SPACE, ZERO } from '../kernels/ascii.ts';
import { Cursor, type CursorTree } from './cursor.ts';

export interface TreeOptions {
  /** True for JSON Lines, whose root is the array of the lines' values. */
  isLineDelimited: boolean;
  /** The value of `IndexerOptions.invalidLines`. */
  invalidLines?: 'skip' | 'keep';
}

/** JSON text with its index. */
export class Tree implements CursorTree {
  readonly source: ByteSource;
  readonly isLineDelimited: boolean;

  constructor(
    source: ByteSource,
    readonly index: SparseIndex,
    options: TreeOptions,
  ) {
    this.source = options.invalidLines
      ? maskInvalidLines(source, index, options.invalidLines === 'keep')
      : source;
    this.isLineDelimited = options.isLineDelimited;
  }

  /** True if the root is an implicit array: JSON Lines, or concatenated values. */
  get isSequence(): boolean {
    return this.isLineDelimited || this.index.topLevelCount !== 1;
  }

  /**
   * Returns a new cursor on the root. During indexing a cursor reads only what was indexed at its
   * creation, so create another after each step.
   */
  createCursor(rootOffset?: number): Cursor {
    return new Cursor(this, rootOffset);
  }
}

/** Replaces each invalid line with spaces, preceded by `0` if `keepsPlaceholders`. */
function maskInvalidLines(
  source: ByteSource,
  { invalidLines }: SparseIndex,
  keepsPlaceholders: boolean,
): ByteSource {
  return {
    get isGrowing() {
      return source.isGrowing;
    },
    read(target, position) {
      const length = source.read(target, position);
      const lastRow = invalidLines.findLastAtMost(InvalidLine.START, position + length - 1);
      for (
        let row = lastRow;
        row >= 0 && invalidLines.get(row, InvalidLine.END) > position;
        row--
      ) {
        const start = invalidLines.get(row, InvalidLine.START) - position;
        const end = Math.min(length, invalidLines.get(row, InvalidLine.END) - position);
        target.fill(SPACE, Math.max(0, start), end);
        if (keepsPlaceholders && start >= 0) target[start] = ZERO;
      }
      return length;
    },
  };
}
