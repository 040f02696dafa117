import { type ByteSource, readChunks, readRange } from '../byte-source.ts';
import { countCharacters, findLineStarts, isContinuationByte, isLineEnd } from '../utf8.ts';
import { Float64Table } from './float64-table.ts';
import { Line } from './sparse-index.ts';

/** 1-based. `col` counts code points. A line ends at LF, CRLF or a lone CR. */
export interface Position {
  line: number;
  col: number;
}

/**
 * Maps between offsets in the JSON text that the engine reads and positions in the source file. A
 * node is identified by its `nodeStartOffset`.
 */
export interface PositionMap {
  getPosition(nodeStartOffset: number): Position;
  /**
   * Converts a position to an offset, or returns undefined if the file has no such line.
   *
   * With `col`, the last node that starts at or before the offset is the last node that starts at
   * or before the position (the innermost on a tie). Without `col`, the first node that starts at
   * or after the offset is the first node on that line or a later one (the outermost on a tie,
   * excluding the root); if there is none, the offset follows every node.
   */
  getOffset(line: number, col?: number): number | undefined;
  /** Returns the node's custom YAML tag. */
  getTag?(nodeStartOffset: number): string | undefined;
  /**
   * Describes what the node means to the format's consumer beyond its JSON value, such as a tag or
   * the order of interleaved children. `diff` compares it between files of the same format.
   */
  getAnnotation?(nodeStartOffset: number): string | undefined;
}

const MAX_READ_BYTES = 256 * 1024;
const READ_AHEAD_BYTES = 16 * 1024;

/** 0-based. */
interface OffsetPosition {
  offset: number;
  line: number;
  column: number;
}

/** Computes positions in UTF-8 text by counting from the nearest preceding row of `lines`. */
export class TextPositionMap implements PositionMap {
  /** The previous result, cached because listings request ascending offsets. */
  private lastPosition: OffsetPosition = { offset: 0, line: 0, column: 0 };
  private buffer: Buffer = Buffer.alloc(0);
  private bufferOffset = 0;

  constructor(
    private readonly source: ByteSource,
    private readonly lines: Float64Table = new Float64Table(3),
  ) {}

  getPosition(offset: number): Position {
    let position = this.getRowPosition(this.lines.findLastAtMost(Line.OFFSET, offset));
    if (this.lastPosition.offset <= offset && this.lastPosition.offset > position.offset)
      position = this.lastPosition;
    while (position.offset < offset) {
      position = this.advancePosition(position, Math.min(offset, position.offset + MAX_READ_BYTES));
    }
    this.lastPosition = position;
    return { line: position.line + 1, col: position.column + 1 };
  }

  getOffset(line: number, col = 1): number | undefined {
    let {
      offset,
      line: currentLine,
      column,
    } = this.getRowPosition(this.findPrecedingRow(line - 1, col - 1));
    for (const chunk of readChunks(this.source, offset, undefined, 16 * 1024)) {
      for (let index = 0; index < chunk.length; index++, offset++) {
        if (isContinuationByte(chunk[index])) continue;
        const isTerminator =
          index + 1 < chunk.length ? isLineEnd(chunk, index) : this.isLineEndAt(offset);
        if (currentLine === line - 1 && (isTerminator || column === col - 1)) return offset;
        currentLine += isTerminator ? 1 : 0;
        column = isTerminator ? 0 : column + 1;
      }
    }
    return currentLine === line - 1 && column > 0 ? offset : undefined;
  }

  private isLineEndAt(offset: number): boolean {
    return isLineEnd(readRange(this.source, offset, offset + 2), 0);
  }

  private findPrecedingRow(line: number, column: number): number {
    const { lines } = this;
    let row = lines.findLastAtMost(Line.LINE, line);
    while (row >= 0 && lines.get(row, Line.LINE) === line && lines.get(row, Line.COLUMN) > column) {
      row--;
    }
    return row;
  }

  private getRowPosition(row: number): OffsetPosition {
    if (row < 0) return { offset: 0, line: 0, column: 0 };
    const { lines } = this;
    return {
      offset: lines.get(row, Line.OFFSET),
      line: lines.get(row, Line.LINE),
      column: lines.get(row, Line.COLUMN),
    };
  }

  /** Reads ahead, so that a listing does not make a system call for each entry. */
  private readBuffered(from: number, to: number): Buffer {
    if (from < this.bufferOffset || to > this.bufferOffset + this.buffer.length) {
      this.buffer = readRange(this.source, from, to + READ_AHEAD_BYTES);
      this.bufferOffset = from;
    }
    return this.buffer.subarray(from - this.bufferOffset, to - this.bufferOffset);
  }

  private advancePosition(from: OffsetPosition, offset: number): OffsetPosition {
    // One extra byte distinguishes a lone CR from CRLF.
    const bytes = this.readBuffered(from.offset, offset + 1);
    const length = Math.min(bytes.length, offset - from.offset);
    let { line, column } = from;
    let lineStart = 0;
    for (lineStart of findLineStarts(bytes, 0, length)) {
      line++;
      column = 0;
    }
    return { offset, line, column: column + countCharacters(bytes.subarray(lineStart, length)) };
  }
}
