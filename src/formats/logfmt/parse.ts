import { type ByteSource, readRange } from '../../engine/byte-source.ts';
import type { Float64Table } from '../../engine/index/float64-table.ts';
import { type Position, TextPositionMap } from '../../engine/index/positions.ts';
import { Block } from '../../engine/index/sparse-index.ts';
import { countCharacters } from '../../engine/utf8.ts';
import type { BlockReaderFactory } from '../format.ts';
import { type RecordLayout, RecordPositionMap } from '../shared/transcoding/record-position-map.ts';
import { TranscodingReader } from '../shared/transcoding/transcoding-reader.ts';
import { iterateLines } from './line-blocks.ts';
import { LogfmtLine } from './logfmt-line.ts';
import { LogfmtTranscoder } from './logfmt-transcoder.ts';

/** Finds the columns of a line's keys by scanning that line again. */
class LogfmtLayout implements RecordLayout {
  readonly recordDepth = 1;
  /** The most recent block and line, cached because listings request consecutive members. */
  private block: { index: number; bytes: Buffer; lines: Array<[number, number]> } | undefined;
  private cachedLine = 0;
  private keyColumns: number[] = [];

  constructor(
    private readonly text: ByteSource,
    private readonly blocks: Float64Table,
  ) {}

  getPosition(line: number, memberIndex: number): Position {
    return { line, col: memberIndex < 0 ? 1 : this.getKeyColumns(line)[memberIndex] };
  }

  findJsonLine(line: number): number {
    return line;
  }

  findMemberIndex(line: number, col: number): number {
    return this.getKeyColumns(line).findLastIndex((keyColumn) => keyColumn <= col);
  }

  private getKeyColumns(line: number): number[] {
    if (line === this.cachedLine) return this.keyColumns;
    const { blocks } = this;
    const index = blocks.findLastAtMost(Block.ROW, line - 1);
    if (index !== this.block?.index) {
      const end = blocks.get(index + 1, Block.SOURCE);
      const bytes = readRange(this.text, blocks.get(index, Block.SOURCE), end);
      this.block = { index, bytes, lines: [...iterateLines(bytes)] };
    }
    const { bytes, lines } = this.block;
    const [start, end] = lines[line - 1 - blocks.get(index, Block.ROW)];
    const scannedLine = new LogfmtLine();
    scannedLine.scan(bytes, start, end);
    let [offset, col] = [start, 1];
    this.cachedLine = line;
    this.keyColumns = scannedLine.pairs.map(({ keyStart }) => {
      col += countCharacters(bytes.subarray(offset, keyStart));
      offset = keyStart;
      return col;
    });
    return this.keyColumns;
  }
}

export const readBlocks: BlockReaderFactory = (text, settings, cachedIndex) => {
  const { transcodeBlock } = new LogfmtTranscoder(text, settings);
  const reader = new TranscodingReader(transcodeBlock, settings, cachedIndex);
  const { tree, jsonPositions } = reader;
  return {
    tree,
    positions: new RecordPositionMap(
      tree,
      jsonPositions,
      new LogfmtLayout(text, tree.index.blocks),
    ),
    sourcePositions: new TextPositionMap(text),
    warnings: [],
    get scannedByteCount() {
      return reader.sourcePosition;
    },
    readNextBlock: () => reader.readNextBlock(),
  };
};
