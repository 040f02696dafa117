import { type ByteSource, readRange } from '../../engine/byte-source.ts';
import { TextPositionMap } from '../../engine/index/positions.ts';
import { type Diagnostic, Fault, type MessageTemplate } from '../../errors.ts';
import type { ReadSettings } from '../format.ts';
import type { DialectDetector, RowDialect } from '../shared/rows/row-reader.ts';
import { getDefaultColumnName, UniqueNameGenerator } from '../shared/unique-names.ts';
import { findHeader, findLikelyHeader } from './header-detection.ts';
import { findFirstQuote, hasLiteralQuotes } from './quoting-detection.ts';
import { type RowSample, readSample, type SampleOrigin, type SampleRow } from './row-sample.ts';
import { detectSeparator, parseSeparatorOption } from './separator-detection.ts';

/** Excel's `sep=;` first line, which declares the separator. */
const SEPARATOR_DIRECTIVE = /^("?)sep=([^"\r\n\0\x80-\xff])\1[,;\t ]*(?:\r\n?|\n|$)/i;

export interface CsvDialect extends RowDialect {
  /** Undefined if the table has no header. */
  header?: SampleRow;
  /** The number of rows above a detected header, and the text of those that are `#` comments. */
  skippedRowCount?: number;
  commentLines?: readonly string[];
}

function createHeaderRowError(line: number): Fault {
  const message: MessageTemplate = (formatOption) =>
    `${formatOption('headerRow')} is ${line}, but that line is empty or past the end of the file.`;
  return new Fault({ kind: 'usage', code: 'bad_header_row', message });
}

function readInitialSample(
  text: ByteSource,
  settings: ReadSettings,
  defaultSeparator: string,
): RowSample {
  const { headerRow, separator, quoting } = settings;
  const prefix = readRange(text, 0, 256).toString('latin1');
  const [directive = '', , declaredSeparator] = SEPARATOR_DIRECTIVE.exec(prefix) ?? [];
  let origin: SampleOrigin = { offset: directive.length, line: directive ? 2 : 1, quoting };
  if (headerRow !== undefined) {
    const offset = new TextPositionMap(text).getOffset(headerRow);
    if (offset === undefined) return { separator: defaultSeparator, rows: [], fault: undefined };
    origin = { offset, line: headerRow, quoting };
  }
  const explicitSeparator =
    separator === undefined ? declaredSeparator : parseSeparatorOption(separator);
  if (explicitSeparator !== undefined) return readSample(text, origin, explicitSeparator);
  return detectSeparator(text, origin, defaultSeparator, headerRow !== undefined);
}

/** Returns unique column names. A generated name never equals a name in the header. */
export function getColumnNames({ cells, quotedFlags }: SampleRow): string[] {
  const width = cells.findLastIndex((cell, column) => cell !== '' || quotedFlags[column]) + 1;
  const nameGenerator = new UniqueNameGenerator(cells);
  const seenNames = new Set<string>();
  return cells.slice(0, Math.max(1, width)).map((cell, column) => {
    if (cell === '') return nameGenerator.allocateName(getDefaultColumnName(column));
    const isDuplicate = seenNames.has(cell);
    seenNames.add(cell);
    return isDuplicate ? nameGenerator.allocateName(cell) : cell;
  });
}

/** Returns true if every separator in the row is followed by a space. */
function hasSpaceAfterSeparators({ rawText, cells }: SampleRow, separator: string): boolean {
  const parts = rawText
    .replace(/"[^"]*"/g, '"')
    .split(separator)
    .slice(1);
  if (cells.at(-1) === '') parts.pop();
  return parts.length > 0 && parts.every((part) => part.startsWith(' '));
}

function createSkippedTitleWarning(firstRow: SampleRow, header: SampleRow): Diagnostic {
  return {
    code: 'skipped_title',
    message: `The lines before the header on line ${header.line} are skipped`,
    hint: (formatOption) =>
      `To use this line as the header, pass ${formatOption('headerRow', firstRow.line)}.`,
    offset: firstRow.start,
  };
}

function inferDialect({ separator, rows }: RowSample, settings: ReadSettings): CsvDialect {
  const [firstRow] = rows;
  const { quoting } = settings;
  if (settings.header === false) {
    const isPadded = hasSpaceAfterSeparators(firstRow, separator);
    return {
      separator,
      quoting,
      isPadded,
      namedColumnCount: firstRow.cells.length,
      start: firstRow.start,
      columns: [],
    };
  }
  const header = settings.headerRow === undefined ? findHeader(rows) : firstRow;
  const columns = getColumnNames(header);
  const skippedRows = rows.slice(0, rows.indexOf(header));
  return {
    separator,
    quoting,
    header,
    skippedRowCount: skippedRows.length,
    commentLines: skippedRows.map(({ rawText }) => rawText).filter((line) => line.startsWith('#')),
    isPadded: hasSpaceAfterSeparators(header, separator),
    namedColumnCount: columns.length,
    start: header.nextRowStart,
    columns,
    warnings: header === firstRow ? [] : [createSkippedTitleWarning(firstRow, header)],
  };
}

/** Returns `settings.quoting`, or else `none` for a tab-separated table with literal quotes. */
function resolveQuoting(
  text: ByteSource,
  settings: ReadSettings,
  defaultSeparator: string,
): ReadSettings['quoting'] {
  const separator =
    settings.separator === undefined ? defaultSeparator : parseSeparatorOption(settings.separator);
  if (settings.quoting || separator !== '\t' || findFirstQuote(text) < 0) return settings.quoting;
  const { rows } = readInitialSample(text, { ...settings, separator, quoting: 'none' }, separator);
  if (rows.length === 0) return undefined;
  const isFirstRow = settings.header === false || settings.headerRow !== undefined;
  return hasLiteralQuotes(text, (isFirstRow ? rows[0] : findLikelyHeader(rows)).start)
    ? 'none'
    : undefined;
}

/** Returns a function that detects the dialect from the first rows and the explicit settings. */
export function createDialectDetector(defaultSeparator: string): DialectDetector {
  return (text, explicitSettings) => {
    const { isGrowing } = text;
    const quoting = resolveQuoting(text, explicitSettings, defaultSeparator);
    const settings = { ...explicitSettings, quoting };
    const sample = readInitialSample(text, settings, defaultSeparator);
    const { rows, fault } = sample;
    const { headerRow } = settings;
    // A syntax error in the first rows takes precedence over an ambiguity that it may cause.
    if (fault && rows.length < 3) throw fault;
    if (isGrowing && rows.length < 2) return undefined;
    if (headerRow !== undefined && rows[0]?.line !== headerRow)
      throw createHeaderRowError(headerRow);
    if (rows.length > 0) return inferDialect(sample, settings);
    const message = readRange(text, 0, 1).length > 0 ? 'The file has no rows' : 'The file is empty';
    throw new Fault({ code: 'empty', message, offset: 0 });
  };
}
