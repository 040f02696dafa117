import { ROW_CELL_COUNT, ROW_START } from '../../engine/kernels/row-layout.ts';
import type { Diagnostic } from '../../errors.ts';
import { formatCount } from '../../format-count.ts';
import type { TaskContext } from '../../task-context.ts';
import type { DocumentReader } from '../format.ts';
import { getCsvDialect, scanBlocks } from './table-blocks.ts';

/** Returns a warning for each of the first `maxCount` rows that is not as wide as the header. */
export async function findRaggedRows(
  reader: DocumentReader,
  context: TaskContext,
  maxCount: number,
): Promise<Diagnostic[]> {
  const { namedColumnCount, header } = getCsvDialect(reader);
  const warnings: Diagnostic[] = [];
  for (const scanner of scanBlocks(reader)) {
    for (let row = 0; row < scanner.rowCount; row++) {
      const cellCount = scanner.getRowField(row, ROW_CELL_COUNT);
      if (cellCount === namedColumnCount) continue;
      warnings.push({
        code: 'ragged_row',
        message: `This row has ${formatCount(cellCount, 'cell')}, but the ${header ? 'header' : 'first row'} has ${namedColumnCount}`,
        offset: scanner.origin + scanner.getRowField(row, ROW_START),
      });
      if (warnings.length === maxCount) return warnings;
    }
    await context.yieldIfDue('Checking rows', scanner.origin, reader.scannedByteCount);
  }
  return warnings;
}
