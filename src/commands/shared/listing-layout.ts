/** Fits the rows of a listing to the width of a terminal, measured in cells. */
import { stripVTControlCharacters } from 'node:util';
import type { View } from 'bifocal/kit';
import { getDisplayWidth, takePrefix, takeSuffix } from '../../viewer/text/display-width.ts';

const COLUMN_GAP = '  ';
const CONTINUATION_INDENT = '    ';
const MIN_VALUE_WIDTH = 24;

export interface ListingRow {
  /** Plain text before the path. */
  location?: string;
  /** Plain text. */
  path: string;
  /** Styled text between the path and the value. */
  suffix?: string;
  /** Returns styled text of at most `maxWidth` cells, unless the value cannot be truncated. */
  renderValue(maxWidth: number): string;
}

/** Returns the width of `text`, which may be styled. */
export function measureCell(text = ''): number {
  return getDisplayWidth(stripVTControlCharacters(text));
}

/** If `isTruncated`, the last character becomes `…` even when the text fits. */
export function truncateText(text: string, maxWidth: number, isTruncated = false): string {
  const width = getDisplayWidth(text);
  if (!isTruncated && width <= maxWidth) return text;
  return `${takePrefix(text, Math.min(maxWidth, width) - 1)}…`;
}

export function truncateStart(text: string, maxWidth: number): string {
  return getDisplayWidth(text) <= maxWidth ? text : `…${takeSuffix(text, maxWidth - 1)}`;
}

/** Returns the largest of `widths` that is at most `maxWidth`, so that an outlier widens no column. */
function getColumnWidth(widths: readonly number[], maxWidth: number): number {
  return widths.reduce((max, width) => (width <= maxWidth ? Math.max(max, width) : max), 0);
}

function padCell(text: string, width: number): string {
  return text && text + ' '.repeat(Math.max(0, width - measureCell(text))) + COLUMN_GAP;
}

/**
 * Returns the text of each row, with aligned columns. Values are truncated first. A path is used in
 * later commands, so a long one moves its value to a second line, and is itself truncated only if
 * it exceeds the terminal.
 */
export function layOutRows(rows: readonly ListingRow[], { width, paint }: View): string[] {
  const measureColumn = (column: 'location' | 'path' | 'suffix', maxWidth: number): number =>
    getColumnWidth(
      rows.map((row) => measureCell(row[column])),
      maxWidth,
    );
  const locationWidth = measureColumn('location', width / 2);
  const suffixWidth = measureColumn('suffix', width / 4);
  const pathWidth = measureColumn(
    'path',
    width - locationWidth - suffixWidth - MIN_VALUE_WIDTH - 2 * COLUMN_GAP.length,
  );
  return rows.map(({ location = '', path, suffix = '', renderValue }) => {
    const locationCell = padCell(paint.dim(truncateStart(location, width / 2)), locationWidth);
    const pathCell = paint.blue(truncateStart(path, width - measureCell(locationCell)));
    const suffixCell = padCell(suffix, suffixWidth);
    const cells = locationCell + padCell(pathCell, pathWidth) + suffixCell;
    const line = cells + renderValue(Math.max(MIN_VALUE_WIDTH, width - measureCell(cells)));
    if (measureCell(line) <= width) return line.trimEnd();
    const indent = CONTINUATION_INDENT + suffixCell;
    const continuation = indent + renderValue(width - measureCell(indent));
    return `${locationCell}${pathCell}\n${continuation.trimEnd()}`;
  });
}
