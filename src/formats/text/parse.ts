import type { BlockReaderFactory } from '../format.ts';
import { RowReader } from '../shared/rows/row-reader.ts';

export const readBlocks: BlockReaderFactory = (text, settings, cachedIndex) =>
  new RowReader(() => ({ start: 0 }), text, settings, cachedIndex);
