/**
 * The prefilter for CSV and text. Transcoding a block to JSON and scanning it dominates the cost of
 * a search, so literals are searched for in the source bytes, where they are never escaped.
 */

import { createMemorySource } from '../../engine/byte-source.ts';
import { Block } from '../../engine/index/sparse-index.ts';
import { CELL_END, ROW_CELL_COUNT, ROW_END } from '../../engine/kernels/row-layout.ts';
import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import type { LoadedBlock } from '../../formats/shared/rows/row-transcoder.ts';
import type { OffsetRange } from '../offset-ranges.ts';
import { LiteralPrefilter, type RequiredLiterals } from './literal-prefilter.ts';
import type { NodeMatcher } from './node-matcher.ts';

export class RowPrefilter {
  private readonly prefilter: LiteralPrefilter;
  private readonly literals: RequiredLiterals;
  private readonly loadBlock: (block: number) => LoadedBlock;
  /** Cells beyond this count have generated keys, which the pattern may match. */
  private readonly namedColumnCount: number;
  /** The source range of the block being searched. */
  private blockStart = 0;
  private blockEnd = 0;

  constructor(
    private readonly reader: RowReader,
    private readonly matcher: NodeMatcher,
    { plain }: RequiredLiterals,
  ) {
    const columns = reader.dialect?.columns;
    this.literals = { plain, escaped: [] };
    this.prefilter = new LiteralPrefilter(reader.text, this.literals);
    this.loadBlock = reader.createBlockLoader();
    this.namedColumnCount =
      columns && matcher.canMatchKeys ? columns.length : Number.POSITIVE_INFINITY;
  }

  /** False if a cell can match by its key, which the bytes of a row do not contain. */
  get isApplicable(): boolean {
    const keys = (this.matcher.canMatchKeys && this.reader.dialect?.columns) || [];
    const keyBytes = Buffer.from(keys.join('\n'));
    const keyPrefilter = new LiteralPrefilter(createMemorySource(keyBytes), this.literals);
    return (
      this.namedColumnCount > 0 &&
      keyPrefilter.findNextCandidate(0, keyBytes.length) === keyBytes.length
    );
  }

  /**
   * Returns the start offsets of the matches in the blocks that start in a span of the JSON text.
   */
  searchSpan([from, to]: OffsetRange): number[] {
    const { blocks } = this.reader.tree.index;
    const matchOffsets: number[] = [];
    let block = from === 0 ? 0 : blocks.findLastAtMost(Block.TEXT, from - 1) + 1;
    for (; block + 1 < blocks.length && blocks.get(block, Block.TEXT) < to; block++) {
      this.blockStart = blocks.get(block, Block.SOURCE);
      this.blockEnd = blocks.get(block + 1, Block.SOURCE);
      let literalOffset = this.findNextLiteral(0);
      if (
        this.blockStart + literalOffset === this.blockEnd &&
        !Number.isFinite(this.namedColumnCount)
      )
        continue;
      const loadedBlock = this.loadBlock(block);
      const { scanner } = loadedBlock;
      for (let row = 0; row < scanner.rowCount; row++) {
        if (
          literalOffset < scanner.getRowField(row, ROW_END) ||
          scanner.getRowField(row, ROW_CELL_COUNT) > this.namedColumnCount
        ) {
          literalOffset = this.searchRow(loadedBlock, row, literalOffset, matchOffsets);
        }
      }
    }
    return matchOffsets;
  }

  /**
   * Tests the cells of `row` that contain a literal or have a generated key, and appends to
   * `matchOffsets`. Returns the offset of the first literal after those cells.
   */
  private searchRow(
    loadedBlock: LoadedBlock,
    row: number,
    firstLiteralOffset: number,
    matchOffsets: number[],
  ): number {
    const { scanner, template } = loadedBlock;
    let literalOffset = firstLiteralOffset;
    let memberOffsets: number[] | undefined;
    for (let column = 0; column < scanner.getRowField(row, ROW_CELL_COUNT); column++) {
      const end = scanner.cells[scanner.getCellIndex(row, column) + CELL_END];
      if (literalOffset < end) literalOffset = this.findNextLiteral(end);
      else if (column < this.namedColumnCount) continue;
      if (!this.matcher.testString(template.keys[column], scanner.getCellString(row, column)))
        continue;
      memberOffsets ??= Array.from(
        template.iterateMembers(scanner, row),
        (member) => member.keyOffset,
      );
      matchOffsets.push(loadedBlock.rowOffsets[row] + (memberOffsets[column] ?? 0));
    }
    return literalOffset;
  }

  private findNextLiteral(offset: number): number {
    return (
      this.prefilter.findNextCandidate(this.blockStart + offset, this.blockEnd) - this.blockStart
    );
  }
}
