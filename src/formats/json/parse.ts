import type { ByteSource } from '../../engine/byte-source.ts';
import { Tree } from '../../engine/cursor/tree.ts';
import { Indexer, type ScanStatus } from '../../engine/index/indexer.ts';
import { TextPositionMap } from '../../engine/index/positions.ts';
import { type IndexData, SparseIndex } from '../../engine/index/sparse-index.ts';
import { Fault } from '../../errors.ts';
import type { BlockReaderFactory, DocumentReader, ReadSettings } from '../format.ts';

/** Reads JSON and JSON Lines, which the engine indexes without transcoding. */
class JsonReader implements DocumentReader {
  readonly tree: Tree;
  readonly positions: TextPositionMap;
  readonly sourcePositions: TextPositionMap;
  readonly warnings = [];
  readonly indexer: Indexer | undefined;

  constructor(
    text: ByteSource,
    settings: ReadSettings,
    cachedIndex: IndexData | undefined,
    isLineDelimited: boolean,
  ) {
    const { blockSize, checksKeys } = settings;
    const options = {
      blockSize,
      checksKeys,
      isLineDelimited,
      invalidLines: isLineDelimited ? settings.invalid : undefined,
    };
    this.indexer = cachedIndex ? undefined : new Indexer(text, options);
    this.tree = new Tree(text, this.indexer?.index ?? new SparseIndex(cachedIndex), options);
    this.positions = new TextPositionMap(text, this.tree.index.lines);
    this.sourcePositions = this.positions;
  }

  get scannedByteCount(): number {
    return this.indexer?.offset ?? this.tree.index.size;
  }

  readNextBlock(): ScanStatus {
    const status = this.indexer?.scanBlock() ?? 'done';
    if (status === 'done' && !this.tree.isLineDelimited && this.tree.index.topLevelCount === 0) {
      const message =
        this.scannedByteCount === 0 ? 'The file is empty' : 'The file contains no value';
      throw new Fault({ code: 'empty', message, offset: 0 });
    }
    return status;
  }
}

export const readBlocks: BlockReaderFactory = (text, settings, cachedIndex) =>
  new JsonReader(text, settings, cachedIndex, false);

export const readLines: BlockReaderFactory = (text, settings, cachedIndex) =>
  new JsonReader(text, settings, cachedIndex, true);
