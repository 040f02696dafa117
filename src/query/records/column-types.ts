/** Infers which columns of a table are numeric. */
import {
  DECIMAL_COMMA_COLUMN,
  NUMBER_COLUMN,
  ROW_CELL_COUNT,
  ROWS_COMPLETE,
  TEXT_COLUMN,
} from '../../engine/kernels/row-layout.ts';
import { ColumnTable } from '../../formats/shared/rows/column-table.ts';
import type { RowDialect, RowReader } from '../../formats/shared/rows/row-reader.ts';
import type { RowScanner } from '../../formats/shared/rows/row-scanner.ts';

export const SAMPLE_ROW_COUNT = 10_000;
const WINDOW_BYTES = 64 * 1024;
/** A comma that cannot be a thousands separator, as the one in `1,234` can. */
const DECIMAL_COMMA = /^-?(?:0|\d{4,}),|,(?!\d{3}$)/;

interface ColumnInference {
  cellIndex: number;
  /** The types that every cell so far matches, in order of preference. */
  types: number[];
  hasValue: boolean;
  hasDecimalComma: boolean;
}

function matchesType(
  scanner: RowScanner,
  rowCount: number,
  cellIndex: number,
  type: number,
): boolean {
  const table = new ColumnTable([{ cellIndex, key: undefined, type }]);
  for (let row = 0; row < rowCount; ) {
    const { nextRow, status } = table.transcodeBatch(scanner, row, false);
    if (status !== ROWS_COMPLETE) return nextRow >= rowCount;
    row = nextRow;
  }
  return true;
}

function updateInference(column: ColumnInference, scanner: RowScanner, rowCount: number): void {
  const { cellIndex } = column;
  // Numbers without a point match both types, so the second is tested on every window too.
  column.types = column.types.filter((type) => matchesType(scanner, rowCount, cellIndex, type));
  const needsComma = (): boolean =>
    column.types[0] === DECIMAL_COMMA_COLUMN && !column.hasDecimalComma;
  for (
    let row = 0;
    row < rowCount && column.types.length > 0 && (!column.hasValue || needsComma());
    row++
  ) {
    if (cellIndex >= scanner.getRowField(row, ROW_CELL_COUNT)) continue;
    const text = scanner.getCellString(row, cellIndex);
    column.hasValue ||= text !== '';
    column.hasDecimalComma ||= DECIMAL_COMMA.test(text);
  }
}

/**
 * Returns a `*_COLUMN` constant for each named column. One is numeric if `isCandidate` accepts its
 * name, and its non-empty cells in the first 10,000 rows exist and are all JSON numbers, or all
 * numbers with an unambiguous decimal comma.
 */
export function inferColumnTypes(
  reader: RowReader,
  isCandidate: (name: string) => boolean,
): number[] {
  const { columns: names = [], start } = reader.dialect as RowDialect;
  const columns = names.map(
    (name, cellIndex): ColumnInference => ({
      cellIndex,
      types: isCandidate(name) ? [NUMBER_COLUMN, DECIMAL_COMMA_COLUMN] : [],
      hasValue: false,
      hasDecimalComma: false,
    }),
  );
  const scanner = reader.createScanner();
  let candidateColumns = columns.filter(({ types }) => types.length > 0);
  for (
    let offset = start, remainingCount = SAMPLE_ROW_COUNT;
    remainingCount > 0 && candidateColumns.length > 0;
  ) {
    scanner.loadFrom(offset, WINDOW_BYTES);
    if (scanner.scannedByteCount === 0) break;
    for (const column of candidateColumns)
      updateInference(column, scanner, Math.min(scanner.rowCount, remainingCount));
    candidateColumns = candidateColumns.filter(({ types }) => types.length > 0);
    offset += scanner.scannedByteCount;
    remainingCount -= scanner.rowCount;
  }
  return columns.map(({ types: [type = TEXT_COLUMN], hasValue, hasDecimalComma }) =>
    hasValue && (type !== DECIMAL_COMMA_COLUMN || hasDecimalComma) ? type : TEXT_COLUMN,
  );
}
