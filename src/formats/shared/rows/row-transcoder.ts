import type { ByteSource } from '../../../engine/byte-source.ts';
import type { Float64Table } from '../../../engine/index/float64-table.ts';
import { Block, type SparseIndex } from '../../../engine/index/sparse-index.ts';
import { Fault } from '../../../errors.ts';
import type { RowScanner } from './row-scanner.ts';
import type { RowTemplate } from './row-template.ts';

/** An indexed block whose rows have been scanned again. */
export class LoadedBlock {
  /** The start offset of each row in the JSON text, followed by the end offset of the block. */
  readonly rowOffsets: number[] = [];
  private loadedBlockIndex = -1;

  constructor(
    readonly scanner: RowScanner,
    readonly template: RowTemplate,
    private readonly blocks: Float64Table,
  ) {}

  load(blockIndex: number): void {
    if (blockIndex === this.loadedBlockIndex) return;
    const { scanner, template, blocks, rowOffsets } = this;
    this.loadedBlockIndex = -1;
    scanner.loadRange(
      blocks.get(blockIndex, Block.SOURCE),
      blocks.get(blockIndex + 1, Block.SOURCE),
    );
    let jsonOffset = blocks.get(blockIndex, Block.TEXT);
    for (let row = 0; row < scanner.rowCount; row++) {
      rowOffsets[row] = jsonOffset;
      jsonOffset += template.getRowSize(scanner, row);
    }
    rowOffsets[scanner.rowCount] = jsonOffset;
    if (scanner.fault || jsonOffset !== blocks.get(blockIndex + 1, Block.TEXT)) {
      const message = 'The rows do not match the index: the file has changed';
      throw new Fault({ kind: 'conflict', code: 'changed', message, offset: scanner.origin });
    }
    this.loadedBlockIndex = blockIndex;
  }
}

/** The JSON Lines text of the indexed rows. It is generated on each read, and not stored. */
export class TranscodedRowSource implements ByteSource {
  /** The last block of which only a part was requested. */
  private cachedBlockIndex = -1;
  private cachedBytes = new Uint8Array(0);

  constructor(
    private readonly index: SparseIndex,
    private readonly loadBlock: (blockIndex: number) => LoadedBlock,
  ) {}

  get isGrowing(): boolean {
    return !Number.isFinite(this.index.size);
  }

  read(target: Uint8Array, position: number): number {
    const { blocks } = this.index;
    let length = 0;
    while (length < target.length) {
      const blockIndex = blocks.findLastAtMost(Block.TEXT, position + length);
      if (blockIndex + 1 >= blocks.length) break;
      const start = blocks.get(blockIndex, Block.TEXT);
      const size = blocks.get(blockIndex + 1, Block.TEXT) - start;
      const offsetInBlock = position + length - start;
      const remainingBytes = target.length - length;
      if (offsetInBlock === 0 && size <= remainingBytes && blockIndex !== this.cachedBlockIndex) {
        this.transcodeBlock(blockIndex, target.subarray(length));
      } else {
        target.set(
          this.cacheBlock(blockIndex, size).subarray(
            offsetInBlock,
            Math.min(size, offsetInBlock + remainingBytes),
          ),
          length,
        );
      }
      length += Math.min(size - offsetInBlock, remainingBytes);
    }
    return length;
  }

  private cacheBlock(blockIndex: number, size: number): Uint8Array {
    if (blockIndex === this.cachedBlockIndex) return this.cachedBytes;
    if (this.cachedBytes.length < size) this.cachedBytes = new Uint8Array(size * 2);
    this.transcodeBlock(blockIndex, this.cachedBytes);
    this.cachedBlockIndex = blockIndex;
    return this.cachedBytes;
  }

  private transcodeBlock(blockIndex: number, target: Uint8Array): void {
    const { scanner, template } = this.loadBlock(blockIndex);
    for (let row = 0, offset = 0; row < scanner.rowCount; ) {
      const { bytes, nextRow } = template.columnTable.transcodeBatch(scanner, row, false);
      target.set(bytes, offset);
      offset += bytes.length;
      row = nextRow;
    }
  }
}
