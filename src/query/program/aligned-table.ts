import getStringWidth from 'fast-string-width';
import { escapeInvisible } from '../../engine/cursor/path.ts';
import { ROW_CELL_COUNT } from '../../engine/kernels/row-layout.ts';
import { RowScanner } from '../../formats/shared/rows/row-scanner.ts';
import { type Input, spoolChunks } from '../../io/input.ts';

const WINDOW_BYTES = 64 * 1024;
/** A wider cell is printed whole, but does not widen the other rows. */
const MAX_COLUMN_WIDTH = 80;
const NUMBER_OR_EMPTY = /^(?:-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)?$/i;

function escapeCell(text: string): string {
  return escapeInvisible(
    text.replace(/\p{Cc}/gu, (control) => JSON.stringify(control).slice(1, -1)),
  );
}

/** Yields the rows of each window. */
function* readRowBatches({ bytes, size }: Input): Generator<string[][]> {
  const scanner = new RowScanner(bytes, { separator: ',', quoting: 'standard' });
  for (let offset = 0; offset < size; offset += scanner.scannedByteCount) {
    scanner.loadFrom(offset, WINDOW_BYTES);
    if (scanner.fault) throw scanner.fault;
    yield Array.from({ length: scanner.rowCount }, (_, row) =>
      Array.from({ length: scanner.getRowField(row, ROW_CELL_COUNT) }, (_, column) =>
        escapeCell(scanner.getCellString(row, column)),
      ),
    );
  }
}

/** Yields CSV with a header as aligned text, in which numeric columns are right-aligned. */
export async function* alignTable(csv: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const input = await spoolChunks(csv, { maxBytes: Number.POSITIVE_INFINITY });
  const columns: Array<{ width: number; isNumeric: boolean }> = [];
  const measureCell = (cell: string, index: number): void => {
    const width = Math.min(getStringWidth(cell), MAX_COLUMN_WIDTH);
    const column = columns[index];
    columns[index] = column
      ? {
          width: Math.max(width, column.width),
          isNumeric: column.isNumeric && NUMBER_OR_EMPTY.test(cell),
        }
      : { width, isNumeric: true };
  };
  const padCell = (cell: string, index: number): string => {
    const { width, isNumeric } = columns[index];
    const padding = ' '.repeat(Math.max(0, width - getStringWidth(cell)));
    return isNumeric ? padding + cell : cell + padding;
  };
  try {
    for (const rows of readRowBatches(input)) for (const row of rows) row.forEach(measureCell);
    for (const rows of readRowBatches(input))
      yield Buffer.from(rows.map((row) => `${row.map(padCell).join('  ').trimEnd()}\n`).join(''));
  } finally {
    input.close();
  }
}
