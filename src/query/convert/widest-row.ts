/** In CSV, the keys of every row are a prefix of one list, so the widest row has every column. */
import { Block } from '../../engine/index/sparse-index.ts';
import { ROW_CELL_COUNT } from '../../engine/kernels/row-layout.ts';
import type { RowDialect, RowReader } from '../../formats/shared/rows/row-reader.ts';
import { RowScanner } from '../../formats/shared/rows/row-scanner.ts';
import type { Job } from '../../parallel/run-job.ts';
import type { Source } from '../../source/source.ts';

const BLOCKS_PER_TASK = 32;

interface RowWidth {
  row: number;
  width: number;
}

/** A task is the index of its first block. Rows are split into cells but not transcoded to JSON. */
export const widestRowJob: Job<undefined, number, RowWidth> = {
  name: 'widest-row',
  prepare({ bytes, reader }) {
    const { blocks } = reader.tree.index;
    const rows = new RowScanner(bytes, (reader as RowReader).dialect as RowDialect);
    return (firstBlock) => {
      let widest = { row: 0, width: 0 };
      const endBlock = Math.min(firstBlock + BLOCKS_PER_TASK, blocks.length - 1);
      for (let block = firstBlock; block < endBlock; block++) {
        rows.loadRange(blocks.get(block, Block.SOURCE), blocks.get(block + 1, Block.SOURCE));
        for (let row = 0; row < rows.rowCount; row++) {
          const width = rows.getRowField(row, ROW_CELL_COUNT);
          if (width > widest.width) widest = { row: blocks.get(block, Block.ROW) + row, width };
        }
      }
      return widest;
    };
  },
};

/** Returns the index of the row with the most cells. `source` must have a row-based format. */
export async function findWidestRow(source: Source, operation: string): Promise<number> {
  const length = Math.ceil(source.reader.tree.index.blocks.length / BLOCKS_PER_TASK);
  const tasks = Array.from({ length }, (_, task) => task * BLOCKS_PER_TASK);
  let widest: RowWidth = { row: 0, width: 0 };
  for await (const taskResult of source.runJob(operation, widestRowJob, undefined, tasks)) {
    if (taskResult.width > widest.width) widest = taskResult;
  }
  return widest.row;
}
