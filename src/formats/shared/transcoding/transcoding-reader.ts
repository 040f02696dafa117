/** Presents a file of records as JSON Lines, which is generated a block at a time and not stored. */
import type { ByteSource } from '../../../engine/byte-source.ts';
import type { Tree } from '../../../engine/cursor/tree.ts';
import type { ScanStatus } from '../../../engine/index/indexer.ts';
import type { PositionMap } from '../../../engine/index/positions.ts';
import { Block, type IndexData } from '../../../engine/index/sparse-index.ts';
import { Fault } from '../../../errors.ts';
import type { DocumentReader, ReadSettings } from '../../format.ts';
import { readLines } from '../../json/parse.ts';

/** A smaller text is transcoded only once. */
const MAX_CACHED_BYTES = 16 * 1024 * 1024;

export interface TranscodedBlock {
  /** Complete lines, in memory that the transcoder does not reuse. */
  json: Uint8Array;
  lineCount: number;
  /** The source position of the next block. */
  end: number;
}

/**
 * Transcodes the records from the source position `start`, which is 0 for the first block. `end` is
 * given if the block was transcoded before. The format defines the unit of a position.
 */
export type BlockTranscoder = (
  start: number,
  end?: number,
) => TranscodedBlock | Exclude<ScanStatus, 'continue'>;

/** Its state is the `blocks` table of the index, whose last row is the end of the text so far. */
export class TranscodingReader implements ByteSource, Pick<DocumentReader, 'readNextBlock'> {
  readonly tree: Tree;
  /** The positions in the JSON text. */
  readonly jsonPositions: PositionMap;
  isGrowing: boolean;
  private readonly jsonReader: DocumentReader;
  private readonly cachedBlocks = new Map<number, Uint8Array>();
  private cachedByteCount = 0;

  constructor(
    private readonly transcodeBlock: BlockTranscoder,
    private readonly settings: ReadSettings,
    cachedIndex: IndexData | undefined,
  ) {
    this.isGrowing = !cachedIndex;
    this.jsonReader = readLines(this, settings, cachedIndex);
    this.tree = this.jsonReader.tree;
    this.jsonPositions = this.jsonReader.positions;
    if (!cachedIndex) this.tree.index.blocks.push(0, 0, 0, 0);
  }

  /** The source position up to which the file has been transcoded. */
  get sourcePosition(): number {
    return this.getEnd(Block.SOURCE);
  }

  readNextBlock(): ScanStatus {
    if (Number.isFinite(this.tree.index.size)) return 'done';
    const isAhead =
      this.getEnd(Block.TEXT) > this.jsonReader.scannedByteCount + this.settings.blockSize;
    const isExtended = !isAhead && this.appendBlock();
    const status = this.jsonReader.readNextBlock();
    if (status !== 'needsInput') return status;
    return isExtended || this.appendBlock() ? 'continue' : status;
  }

  read(target: Uint8Array, position: number): number {
    const { blocks } = this.tree.index;
    let length = 0;
    while (length < target.length && position + length < this.getEnd(Block.TEXT)) {
      const blockIndex = blocks.findLastAtMost(Block.TEXT, position + length);
      const start = position + length - blocks.get(blockIndex, Block.TEXT);
      const part = this.loadBlock(blockIndex).subarray(start, start + target.length - length);
      target.set(part, length);
      length += part.length;
    }
    return length;
  }

  private getEnd(column: number): number {
    const { blocks } = this.tree.index;
    return blocks.get(blocks.length - 1, column);
  }

  /** Returns true if the text grew or ended. */
  private appendBlock(): boolean {
    if (!this.isGrowing) return false;
    const block = this.transcodeBlock(this.sourcePosition);
    if (block === 'needsInput') return false;
    if (block === 'done') this.isGrowing = false;
    else {
      const size = this.getEnd(Block.TEXT) + block.json.length;
      const lineCount = this.getEnd(Block.ROW) + block.lineCount;
      this.cacheBlock(this.tree.index.blocks.push(block.end, size, lineCount, 0) - 1, block.json);
    }
    return true;
  }

  private loadBlock(blockIndex: number): Uint8Array {
    const cached = this.cachedBlocks.get(blockIndex);
    if (cached) return cached;
    const { blocks } = this.tree.index;
    const [start, jsonStart] = blocks.getRow(blockIndex);
    const [end, jsonEnd] = blocks.getRow(blockIndex + 1);
    const block = this.transcodeBlock(start, end);
    if (typeof block === 'string' || block.json.length !== jsonEnd - jsonStart) {
      const message = 'The records do not match the index: the file has changed';
      throw new Fault({ kind: 'conflict', code: 'changed', message, offset: 0 });
    }
    this.cacheBlock(blockIndex, block.json);
    return block.json;
  }

  /** Evicts the oldest blocks, but keeps two, because a window may span both. */
  private cacheBlock(blockIndex: number, json: Uint8Array): void {
    const { cachedBlocks } = this;
    cachedBlocks.set(blockIndex, json);
    this.cachedByteCount += json.length;
    for (const [oldIndex, oldJson] of cachedBlocks) {
      if (this.cachedByteCount <= MAX_CACHED_BYTES || cachedBlocks.size <= 2) break;
      cachedBlocks.delete(oldIndex);
      this.cachedByteCount -= oldJson.length;
    }
  }
}
