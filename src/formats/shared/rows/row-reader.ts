import type { ByteSource } from '../../../engine/byte-source.ts';
import { Tree } from '../../../engine/cursor/tree.ts';
import type { ScanStatus } from '../../../engine/index/indexer.ts';
import { TextPositionMap } from '../../../engine/index/positions.ts';
import { Block, Extent, type IndexData, SparseIndex } from '../../../engine/index/sparse-index.ts';
import type { Diagnostic } from '../../../errors.ts';
import type { DocumentReader, ReadSettings } from '../../format.ts';
import { addBlock, createEmptyRowIndex, indexRows } from './row-index.ts';
import { RowPositionMap } from './row-position-map.ts';
import { RowScanner, type RowSyntax } from './row-scanner.ts';
import { RowTemplate } from './row-template.ts';
import { LoadedBlock, TranscodedRowSource } from './row-transcoder.ts';

/** The syntax and header of a file of rows. */
export interface RowDialect extends RowSyntax {
  /** The offset of the first row, after any title and header. */
  start: number;
  /** The unique keys of a row. If absent, each row is a string. */
  columns?: readonly string[];
  warnings?: readonly Diagnostic[];
}

/** Returns undefined if `text` is still growing and is too short for detection. */
export type DialectDetector = (text: ByteSource, settings: ReadSettings) => RowDialect | undefined;

/** Reads a file of rows, and presents it to the engine as JSON Lines. */
export class RowReader implements DocumentReader {
  readonly tree: Tree;
  readonly positions: RowPositionMap;
  readonly sourcePositions: TextPositionMap;
  private detectedDialect: RowDialect | undefined;
  private template: RowTemplate | undefined;
  private scanner: RowScanner | undefined;

  constructor(
    private readonly detectDialect: DialectDetector,
    readonly text: ByteSource,
    private readonly settings: ReadSettings,
    cachedIndex: IndexData | undefined,
  ) {
    const index = cachedIndex ? new SparseIndex(cachedIndex) : createEmptyRowIndex();
    this.tree = new Tree(new TranscodedRowSource(index, this.createBlockLoader()), index, {
      isLineDelimited: true,
    });
    this.sourcePositions = new TextPositionMap(text, index.lines);
    this.positions = new RowPositionMap(
      index.blocks,
      this.createBlockLoader(),
      this.sourcePositions,
    );
  }

  get dialect(): RowDialect | undefined {
    this.detectedDialect ??= this.detectDialect(this.text, this.settings);
    return this.detectedDialect;
  }

  get warnings(): readonly Diagnostic[] {
    return this.dialect?.warnings ?? [];
  }

  get scannedByteCount(): number {
    const { blocks } = this.tree.index;
    return blocks.length > 0 ? blocks.get(blocks.length - 1, Block.SOURCE) : 0;
  }

  readNextBlock(): ScanStatus {
    const { index } = this.tree;
    if (Number.isFinite(index.size)) return 'done';
    if (!this.dialect) return 'needsInput';
    if (index.blocks.length === 0) {
      const { start } = this.dialect;
      addBlock(index, [start, 0, 0, 0], this.sourcePositions.getPosition(start).line - 1);
    }
    const status = this.extendIndex(index);
    if (status === 'done') {
      const [, size, rowCount, cellCount] = index.blocks.getRow(index.blocks.length - 1);
      index.extents.set(0, Extent.END, size);
      index.nodeCountsByDepth = this.dialect.columns ? [rowCount, cellCount] : [rowCount];
    }
    return status;
  }

  /** Indexes the next rows after the last block of `index` that start before `maxOffset`. */
  extendIndex(index: SparseIndex, maxOffset = Number.POSITIVE_INFINITY): ScanStatus {
    const { blockSize } = this.settings;
    const offset = index.blocks.get(index.blocks.length - 1, Block.SOURCE);
    if (offset >= maxOffset) return 'needsInput';
    this.scanner ??= this.createScanner();
    const scanner = this.scanner;
    scanner.loadFrom(offset, Math.min(blockSize, maxOffset - offset));
    if (scanner.scannedByteCount === 0 && scanner.fault) throw scanner.fault;
    if (scanner.scannedByteCount === 0) return scanner.isAtEndOfInput ? 'done' : 'needsInput';
    indexRows(scanner, this.getTemplate(), index, blockSize);
    return 'continue';
  }

  /** Each consumer gets its own loader, because consumers rarely read the same block. */
  createBlockLoader(): (blockIndex: number) => LoadedBlock {
    let loadedBlock: LoadedBlock | undefined;
    return (blockIndex) => {
      loadedBlock ??= new LoadedBlock(
        this.createScanner(),
        this.getTemplate(),
        this.tree.index.blocks,
      );
      loadedBlock.load(blockIndex);
      return loadedBlock;
    };
  }

  createScanner(): RowScanner {
    return new RowScanner(this.text, this.dialect as RowDialect);
  }

  getTemplate(): RowTemplate {
    this.template ??= new RowTemplate(this.dialect?.columns);
    return this.template;
  }
}
