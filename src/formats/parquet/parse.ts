import { TextPositionMap } from '../../engine/index/positions.ts';
import { LF } from '../../engine/kernels/ascii.ts';
import { OutputBuffer } from '../../engine/printer/output-buffer.ts';
import type { BlockReaderFactory, DocumentReader } from '../format.ts';
import { type RecordLayout, RecordPositionMap } from '../shared/transcoding/record-position-map.ts';
import {
  type BlockTranscoder,
  TranscodingReader,
} from '../shared/transcoding/transcoding-reader.ts';
import { loadCodecs } from './page-codecs.ts';
import { ParquetFile } from './parquet-file.ts';

const BLOCK_BYTES = 128 * 1024;

/** `line` is the row number, and `col` the number of the top-level column. */
const TABLE_LAYOUT: RecordLayout = {
  recordDepth: 1,
  getPosition: (line, memberIndex) => ({ line, col: Math.max(0, memberIndex) + 1 }),
  findJsonLine: (line) => line,
  findMemberIndex: (_, col) => col - 1,
};

export interface ParquetReader extends DocumentReader {
  /** Gives access to the footer and to single columns, without an index. */
  readonly parquetFile: ParquetFile;
}

/** A source position is a row index. */
function createTranscoder(file: ParquetFile): BlockTranscoder {
  const assembler = file.createAssembler();
  const output = new OutputBuffer();
  return (start) => {
    let row = start;
    output.length = 0;
    for (; row < file.rowCount && output.length < BLOCK_BYTES; row++) {
      assembler.writeRecord(output, row);
      output.writeByte(LF);
    }
    if (row === start) return 'done';
    return { json: Buffer.from(output.flush()), lineCount: row - start, end: row };
  };
}

const readBlocks: BlockReaderFactory = (bytes, settings, cachedIndex): ParquetReader => {
  const { inputSize: size = 0, hasExplicitLimit } = settings;
  const parquetFile = new ParquetFile({ bytes, size, hasExplicitLimit });
  const reader = new TranscodingReader(createTranscoder(parquetFile), settings, cachedIndex);
  return {
    parquetFile,
    tree: reader.tree,
    positions: new RecordPositionMap(reader.tree, reader.jsonPositions, TABLE_LAYOUT),
    sourcePositions: new TextPositionMap(bytes),
    warnings: [],
    get scannedByteCount() {
      return Math.floor((size * reader.sourcePosition) / Math.max(1, parquetFile.rowCount));
    },
    readNextBlock: () => reader.readNextBlock(),
  };
};

export async function loadReader(): Promise<{ readBlocks: BlockReaderFactory }> {
  await loadCodecs();
  return { readBlocks };
}
