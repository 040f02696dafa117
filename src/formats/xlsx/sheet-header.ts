/** Applies the header rules of CSV to the first rows of a sheet. */
import { Fault } from '../../errors.ts';
import { getColumnNames } from '../csv/csv-dialect.ts';
import { findHeader } from '../csv/header-detection.ts';
import type { SampleRow } from '../csv/row-sample.ts';
import type { ReadSettings } from '../format.ts';
import type { SheetRow } from './sheet-rows.ts';

export interface SheetHeader {
  /** The header's row number. Only later rows are records. */
  rowNumber: number;
  /** The 0-based column of the first name. */
  firstColumn: number;
  columns: string[];
}

function getCellText(json = '""'): string {
  return json.startsWith('"') ? JSON.parse(json) : json;
}

function createSample(rows: readonly SheetRow[], firstColumn: number): SampleRow[] {
  // A spreadsheet program exports every row at the same width.
  const length = Math.max(...rows.map(({ cells }) => cells.length)) - firstColumn;
  return rows.map(({ number, cells: values }, index) => {
    const cells = Array.from({ length }, (_, column) =>
      getCellText(values[firstColumn + column]).trim(),
    );
    return {
      cells,
      quotedFlags: cells.map(() => false),
      // A sheet has no comment lines, so this must not start with `#`.
      rawText: cells.join(', ').replace(/^#/, '"#"'),
      start: 0,
      nextRowStart: 0,
      line: number,
      isAfterBlankRow: index > 0 && rows[index - 1].number < number - 1,
    };
  });
}

/**
 * `rows` are the first non-empty rows at or after `settings.headerRow`. `firstColumn` is the first
 * column that has a value. Throws `ambiguous_header` as for CSV.
 */
export function resolveHeader(
  rows: readonly SheetRow[],
  firstColumn: number,
  { header, headerRow }: Pick<ReadSettings, 'header' | 'headerRow'>,
): SheetHeader {
  if (header === false || rows.length === 0) return { rowNumber: 0, firstColumn, columns: [] };
  if (headerRow !== undefined && rows[0].number !== headerRow)
    throw createHeaderRowFault(headerRow);
  const sample = createSample(rows, firstColumn);
  const row = headerRow === undefined ? findHeader(sample) : sample[0];
  return { rowNumber: row.line, firstColumn, columns: getColumnNames(row) };
}

export function createHeaderRowFault(headerRow: number): Fault {
  return new Fault({
    kind: 'usage',
    code: 'bad_header_row',
    message: (formatOption) =>
      `${formatOption('headerRow')} is ${headerRow}, but that row is empty or past the end of the sheet.`,
  });
}
