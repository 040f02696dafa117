/** Detects the header row. Preceding rows are dropped, so skipping them requires an unambiguous match. */
import type { Fault } from '../../errors.ts';
import { createAmbiguousDialectFault, type DialectCandidate } from '../shared/ambiguous-dialect.ts';
import { needsQuotes } from './literals.ts';
import type { SampleRow } from './row-sample.ts';

/** Matches a number, a currency amount, a date or a time. */
const NUMERIC_CELL = /^[-+(]?\p{Sc}?\s?\.?\d[\d\s.,:/TZ+-]*(?:[eE][-+]?\d+)?[%)\p{Sc}]?$/u;

const MISSING_VALUE = /^(?:#.*|n\/?a|nan|null|none|-?inf)$/i;

/** More single-cell rows above a table may be a table of their own. */
const MAX_TITLE_ROW_COUNT = 8;

/** A column's name can occur once among its values, as in a table that describes columns. */
const MIN_RECURRENCE_COUNT = 2;

/** The types of value that are unlikely to name a column of the same type. The first match applies. */
const VALUE_TYPES: readonly RegExp[] = [
  /^\d{1,4}([-/.])(?:\d{1,2}|[a-z]{3})\1\d{1,4}(?:[T ]\d.*)?$|^\d{4}-\d\d$/i,
  /^\d{1,2} [a-z]{3,9}\.? \d{4}$|^[a-z]{3,9}\.? \d{1,2}, \d{4}$/i,
  /^\d{1,2}:\d\d(?::[\d.]+)?(?: ?[ap]m)?$/i,
  NUMERIC_CELL,
  /^[^\s@]+@[^\s@.]+\.[^\s@]+$/,
  /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i,
  /^(?:true|false)$/i,
  /^[a-z][a-z\d+]*:\/\/\S+$/i,
];
const YEAR = /^(?:19|20)\d\d$/;

/** Returns an index into `VALUE_TYPES`, or -1 for other text. */
function getValueType(cell: string): number {
  return cell.length < 80 ? VALUE_TYPES.findIndex((pattern) => pattern.test(cell)) : -1;
}

/** Returns the non-empty cells of `rows` in `column`. */
function getColumnCells(rows: SampleRow[], column: number): string[] {
  return rows.map(({ cells }) => cells[column] ?? '').filter((cell) => cell !== '');
}

function isNumeric(cell: string | undefined): boolean {
  return cell !== undefined && cell.length < 40 && NUMERIC_CELL.test(cell);
}

/** Returns the number of cells up to and including the last non-empty one. */
function getRowWidth({ cells }: SampleRow): number {
  return cells.findLastIndex((cell) => cell !== '') + 1;
}

function getNonEmptyCells({ cells }: SampleRow): string[] {
  return cells.filter((cell) => cell !== '');
}

/** Returns the row width that accounts for the most cells in `rows`. */
function getDominantWidth(rows: SampleRow[]): number {
  const cellCountByWidth = new Map<number, number>();
  for (const width of rows.map(getRowWidth))
    cellCountByWidth.set(width, (cellCountByWidth.get(width) ?? 0) + width);
  return [...cellCountByWidth].reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0];
}

/** Returns true if `row` has a non-numeric cell above a mostly numeric column of `dataRows`. */
function hasLabelAboveNumbers(row: SampleRow, dataRows: SampleRow[]): boolean {
  return row.cells.some((cell, column) => {
    if (cell === '' || isNumeric(cell)) return false;
    const cellsBelow = getColumnCells(dataRows, column);
    return cellsBelow.filter(isNumeric).length * 2 > cellsBelow.length;
  });
}

/**
 * Returns true if the second row also has labels above several numeric columns, or above one if the
 * first row has gaps, as merged cells leave.
 */
function hasSecondHeader([firstRow, secondRow, ...dataRows]: SampleRow[]): boolean {
  if (dataRows.length < 2 || secondRow.cells.some((cell) => !/\p{L}/u.test(cell))) return false;
  const labels = secondRow.cells.filter((_, column) =>
    dataRows.every(({ cells }) => isNumeric(cells[column])),
  );
  const hasGaps = firstRow.cells.slice(1, secondRow.cells.length).includes('');
  // The same word in every column, such as NA or unknown, denotes missing values.
  return (
    new Set(labels).size > (hasGaps ? 0 : 1) &&
    !labels.some((cell) => isNumeric(cell) || MISSING_VALUE.test(cell))
  );
}

function createAmbiguousHeaderError(
  message: string,
  candidates: SampleRow[],
  isLikelyData = false,
): Fault {
  const choices: DialectCandidate[] = candidates.map(({ line, rawText }) => ({
    name: `Line ${line} is the header: ${[...rawText.slice(0, 120)].slice(0, 60).join('')}`,
    settings: { headerRow: line },
  }));
  const noHeaderChoice = { name: 'There is no header', settings: { header: false } };
  return createAmbiguousDialectFault({
    code: 'ambiguous_header',
    message,
    hint: (formatOption) =>
      `Specify the header line with ${formatOption('headerRow')}, or ${formatOption('header', false)} if there is none.`,
    choices: isLikelyData ? [noHeaderChoice, ...choices] : [...choices, noHeaderChoice],
    offset: candidates[0].start,
  });
}

/** Quotes mark a cell of `row` as a name, unless the column's values are also needlessly quoted. */
function isQuotedName(row: SampleRow, dataRows: SampleRow[], column: number): boolean {
  return (
    row.quotedFlags[column] &&
    !dataRows.some(
      ({ cells, quotedFlags }) =>
        quotedFlags[column] && cells[column] !== '' && !needsQuotes(cells[column], ','),
    )
  );
}

/**
 * Returns true if a cell of `row` has the type of most cells below it, and no cell is a label above
 * a typed column. A year above other numbers is a label.
 */
function hasSameTypesAsData(row: SampleRow, dataRows: SampleRow[]): boolean {
  let hasMatchingColumn = false;
  for (const [column, cell] of row.cells.entries()) {
    if (cell === '' || MISSING_VALUE.test(cell)) continue;
    const cellsBelow = getColumnCells(dataRows, column).filter((text) => !MISSING_VALUE.test(text));
    const isMajority = (predicate: (text: string) => boolean): boolean =>
      cellsBelow.filter(predicate).length * 2 > cellsBelow.length;
    if (!isMajority((text) => getValueType(text) >= 0)) continue;
    const type = getValueType(cell);
    if (type < 0) return false;
    const isYearLabel = YEAR.test(cell) && !isMajority((text) => /^\d{4}$/.test(text));
    hasMatchingColumn ||=
      !isYearLabel &&
      !isQuotedName(row, dataRows, column) &&
      isMajority((text) => getValueType(text) === type);
  }
  return hasMatchingColumn;
}

/** Returns true if a cell of `row` recurs in its column, in rows that are not repeated headers. */
function hasRecurringValue(row: SampleRow, dataRows: SampleRow[]): boolean {
  if (row.cells.length < 2 || hasLabelAboveNumbers(row, dataRows)) return false;
  const distinctRows = dataRows.filter(({ cells }) =>
    cells.some((cell, column) => cell !== row.cells[column]),
  );
  return row.cells.some((cell, column) => {
    const cellsBelow = getColumnCells(distinctRows, column);
    const recurrenceCount = cellsBelow.filter((text) => text === cell).length;
    // The only value of a flag column is often its name.
    return recurrenceCount >= MIN_RECURRENCE_COUNT && recurrenceCount < cellsBelow.length;
  });
}

/** Returns the first of `rows`, or throws if it may be data like the others. */
function assertNotDataRow([row, ...dataRows]: SampleRow[]): SampleRow {
  const hasOnlyNumbers =
    getNonEmptyCells(row).length > 0 &&
    row.cells.every((cell, column) => cell === '' || (isNumeric(cell) && !row.quotedFlags[column]));
  let reason: string;
  if (hasOnlyNumbers) reason = 'contains only numbers';
  else if (hasSameTypesAsData(row, dataRows))
    reason = 'has the same types of values as the rows below it';
  else if (hasRecurringValue(row, dataRows))
    reason = 'has a value that recurs in the rows below it';
  else return row;
  throw createAmbiguousHeaderError(
    `Line ${row.line} ${reason}, so it may be a header or data`,
    [row],
    true,
  );
}

/** Returns true if `rows`, which precede a header, may be a table rather than a title or details. */
function isPossibleTable(rows: SampleRow[]): boolean {
  const [firstRow, ...dataRows] = rows;
  const width = getRowWidth(firstRow);
  if (rows.every((row) => getRowWidth(row) === 1))
    return (
      rows.length > MAX_TITLE_ROW_COUNT ||
      dataRows.filter(({ cells }) => /^[\d.]+$/.test(cells[0])).length > 1
    );
  const fullRows = dataRows.filter((row) => getNonEmptyCells(row).length === width);
  if (width < 2 || fullRows.length === 0 || rows.some(({ cells }) => cells[0].endsWith(':')))
    return false;
  return (
    (width > 2 && getNonEmptyCells(firstRow).length === width) ||
    fullRows.some(({ cells }) => isNumeric(cells[0])) ||
    (fullRows.length > 1 &&
      fullRows.every(({ cells }) => /^[\d.]+$/.test(cells[1])) &&
      !isNumeric(firstRow.cells[1]))
  );
}

/**
 * Returns the index of the first full-width row. If that row is metadata, returns the first row
 * after a blank row instead, provided that it has labels above numeric columns.
 */
function findTableStart(rows: SampleRow[]): number {
  const width = getDominantWidth(rows);
  const fullWidthIndex = rows.findIndex((row) => getRowWidth(row) >= width);
  const afterBlankIndex = rows.findIndex((row) => row.isAfterBlankRow);
  if (
    afterBlankIndex <= fullWidthIndex ||
    getRowWidth(rows[afterBlankIndex]) < width ||
    getNonEmptyCells(rows[afterBlankIndex]).some(isNumeric)
  )
    return fullWidthIndex;
  const startsWithMetadata = getNonEmptyCells(rows[fullWidthIndex]).some(
    (cell) => isNumeric(cell) || cell.endsWith(':'),
  );
  const isMetadata =
    (fullWidthIndex > 0 || startsWithMetadata) &&
    hasLabelAboveNumbers(rows[afterBlankIndex], rows.slice(afterBlankIndex + 1));
  return isMetadata ? afterBlankIndex : fullWidthIndex;
}

/** Drops leading `#` comment rows, except the last if it appears to be the header. */
function skipCommentRows(rows: SampleRow[]): SampleRow[] {
  const dataIndex = rows.findIndex(({ rawText }) => !rawText.startsWith('#'));
  if (dataIndex < 1) return rows;
  const [lastComment, firstDataRow] = [rows[dataIndex - 1], rows[dataIndex]];
  const isSentence =
    /^#+ /.test(lastComment.rawText) &&
    hasLabelAboveNumbers(firstDataRow, rows.slice(dataIndex + 1));
  const isHeader =
    !isSentence &&
    (lastComment.cells.length === firstDataRow.cells.length || !/^#[# ]/.test(lastComment.rawText));
  return rows.slice(isHeader ? dataIndex - 1 : dataIndex);
}

/**
 * Returns the rows from the first that is not a comment. Throws if a `#` row that would be skipped
 * is as wide as the table, unless all `#` rows are a header and its data.
 */
function resolveCommentRows(sample: SampleRow[]): SampleRow[] {
  const rows = skipCommentRows(sample);
  const skippedRows = sample.slice(0, sample.length - rows.length);
  const isProse = ({ rawText }: SampleRow): boolean => /^#(?:[# ]|$)/.test(rawText);
  const hasTableWidth = ({ cells }: SampleRow): boolean => cells.length === rows[0].cells.length;
  const isRowMarked = rows[0].rawText.startsWith('#') && !isProse(rows[0]);
  const firstIndex = skippedRows.findIndex(
    (row) =>
      hasTableWidth(row) &&
      (!isProse(row) ||
        (isRowMarked &&
          row.cells.length > 1 &&
          !row.rawText.includes(', ') &&
          !row.rawText.startsWith('##'))),
  );
  if (firstIndex < 0) return rows;
  const tableRows = sample.slice(firstIndex);
  const [firstUnmarkedRow, ...laterRows] = rows.slice(
    rows.findIndex(({ rawText }) => !rawText.startsWith('#')),
  );
  const hasLaterHeader = hasLabelAboveNumbers(firstUnmarkedRow, laterRows);
  const isTable =
    rows[0].cells.length > 1 &&
    !hasLaterHeader &&
    skippedRows.slice(firstIndex).every((row) => hasTableWidth(row) && !isProse(row));
  if (isTable) return tableRows;
  throw createAmbiguousHeaderError(
    `Line ${tableRows[0].line} starts with #, and may be the header or a comment`,
    hasLaterHeader
      ? [firstUnmarkedRow, tableRows[0]]
      : [...new Set([tableRows[0], rows[0], firstUnmarkedRow])],
  );
}

/** Returns the most likely header, even if `findHeader` would report an ambiguity. */
export function findLikelyHeader(sample: SampleRow[]): SampleRow {
  const rows = skipCommentRows(sample);
  const tableStart = findTableStart(rows);
  const hasTitle = rows.slice(0, tableStart).every((row) => getRowWidth(row) === 1);
  return rows[hasTitle || rows[tableStart].isAfterBlankRow ? tableStart : 0];
}

export function findHeader(sample: SampleRow[]): SampleRow {
  const rows = resolveCommentRows(sample);
  const start = findTableStart(rows);
  const [firstRow, candidate] = [rows[0], rows[start]];
  if (start === 0 && hasSecondHeader(rows)) {
    throw createAmbiguousHeaderError(
      `Lines ${firstRow.line} and ${rows[1].line} both look like a header`,
      [rows[1], firstRow],
    );
  }
  if (start === 0) return assertNotDataRow(rows);
  const precedingRows = rows.slice(0, start);
  const isTitle = precedingRows.every((row) => getNonEmptyCells(row).length === 1);
  const hasOnlyLabels = !getNonEmptyCells(candidate).some(isNumeric);
  const isLikelyHeader = hasOnlyLabels && hasLabelAboveNumbers(candidate, rows.slice(start + 1));
  const message = `Line ${firstRow.line} may be the header, or a title above one on line ${candidate.line}`;
  // A caption of single cells may be between the blank row and the header.
  const lastDetailIndex = precedingRows.findLastIndex((row) => getNonEmptyCells(row).length > 1);
  const isAfterBlankRow = isTitle
    ? candidate.isAfterBlankRow
    : rows.slice(lastDetailIndex + 1, start + 1).some((row) => row.isAfterBlankRow);
  if ((isTitle || isAfterBlankRow) && isPossibleTable(precedingRows))
    throw createAmbiguousHeaderError(message, [candidate, firstRow]);
  if (isTitle && isAfterBlankRow) return assertNotDataRow(rows.slice(start));
  if (
    isTitle &&
    hasOnlyLabels &&
    (isLikelyHeader || getRowWidth(candidate) > 2 || firstRow.cells.length > 1)
  ) {
    return candidate;
  }
  if (isLikelyHeader && isAfterBlankRow) return candidate;
  // A header narrower than some rows loses no data: the extra cells get generated names.
  if (!isTitle && !isLikelyHeader && !(hasOnlyLabels && isAfterBlankRow))
    return assertNotDataRow(rows);
  throw createAmbiguousHeaderError(message, [candidate, firstRow]);
}
