/** Scans the rows of an indexed table without transcoding them to JSON. */

import { Block } from '../../engine/index/sparse-index.ts';
import type { DocumentReader } from '../format.ts';
import type { RowReader } from '../shared/rows/row-reader.ts';
import { RowScanner } from '../shared/rows/row-scanner.ts';
import type { CsvDialect } from './csv-dialect.ts';

/** `reader` must be that of an indexed CSV or TSV file. */
export function getCsvDialect(reader: DocumentReader): CsvDialect {
  return (reader as RowReader).dialect as CsvDialect;
}

/** Yields the same scanner for each block, loaded with that block's rows. */
export function* scanBlocks(reader: DocumentReader): Generator<RowScanner> {
  const { blocks } = reader.tree.index;
  const scanner = new RowScanner((reader as RowReader).text, getCsvDialect(reader));
  for (let block = 0; block + 1 < blocks.length; block++) {
    scanner.loadRange(blocks.get(block, Block.SOURCE), blocks.get(block + 1, Block.SOURCE));
    yield scanner;
  }
}
