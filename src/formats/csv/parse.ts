import type { BlockReaderFactory } from '../format.ts';
import { RowReader } from '../shared/rows/row-reader.ts';
import { createDialectDetector } from './csv-dialect.ts';

function createReaderFactory(defaultSeparator: string): BlockReaderFactory {
  return (text, settings, cachedIndex) =>
    new RowReader(createDialectDetector(defaultSeparator), text, settings, cachedIndex);
}

export const readBlocks = createReaderFactory(',');
export const readTsvBlocks = createReaderFactory('\t');
