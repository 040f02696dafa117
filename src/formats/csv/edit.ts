import { type ByteSource, readRange } from '../../engine/byte-source.ts';
import type { Cursor } from '../../engine/cursor/cursor.ts';
import {
  convertScalarsToStrings,
  type DecodedObject,
  type DecodedValue,
  mapScalars,
} from '../../value/value.ts';
import { decodeValue } from '../../value/value-json.ts';
import {
  type Addition,
  type ChildChanges,
  createDeletion,
  createInsertion,
  createUnwritableFault,
  type EditorFactory,
  type EditSettings,
  type Elision,
  type SourceTextEditor,
  type Splice,
} from '../format.ts';
import type { Range } from '../shared/editing/bracketed-lists.ts';
import {
  decodeEditValue,
  type EditValue,
  isEditCollection,
  SourceValue,
} from '../shared/editing/source-value.ts';
import { mergeInsertions } from '../shared/editing/splice-lists.ts';
import { TextLayout } from '../shared/editing/text-layout.ts';
import type { RowDialect, RowReader } from '../shared/rows/row-reader.ts';
import { getDefaultColumnName } from '../shared/unique-names.ts';
import { isFormula, needsQuotes, quoteCell } from './literals.ts';
import { readSample } from './row-sample.ts';

/** More rows than dialect detection samples, so that the elided text has the same dialect. */
const MIN_UNELIDED_ROW_COUNT = 80;

type IndexPath = readonly number[];

export function createRowTypeError(): Error {
  return createUnwritableFault('A row must be an object whose keys are column names');
}

export function createCellTypeError(): Error {
  return createUnwritableFault(
    'A cell value must be a string, not an array or an object',
    (formatOption) => `Use ${formatOption('string')}.`,
  );
}

export function createWideRowError(): Error {
  return createUnwritableFault('A row has more cells than the header, so no column can be added');
}

export function createPartialColumnError(): Error {
  return createUnwritableFault(
    'A column must be added to or deleted from all rows at once',
    'Select it in every row, as in .[].name, or set a cell to "" to empty it. The same applies to renaming or moving a column.',
  );
}

export class TableEditor implements SourceTextEditor<IndexPath> {
  private readonly cursor: Cursor;
  private readonly layout: TextLayout;
  private readonly dialect: RowDialect;
  readonly columns: readonly string[];
  readonly separator: string;
  private readonly columnByKey: ReadonlyMap<string, number>;
  /** The keys after columns are added, deleted or moved, and the number of rows that agree. */
  private columnLayout: { keys: string[]; rowCount: number } | undefined;
  private readonly renamesByColumn = new Map<number, { key: string; count: number }>();
  private unchangedRowCount = 0;
  guardedCellCount = 0;

  constructor(
    private readonly reader: RowReader,
    private readonly settings: EditSettings,
  ) {
    this.cursor = reader.tree.createCursor();
    this.layout = TextLayout.createFromBytes(reader.text);
    this.dialect = reader.dialect as RowDialect;
    const { columns = [], namedColumnCount = 0, separator, isPadded } = this.dialect;
    this.columns = Array.from(
      { length: namedColumnCount },
      (_, column) => columns[column] ?? getDefaultColumnName(column),
    );
    this.columnByKey = new Map(this.columns.map((key, column) => [key, column]));
    this.separator = `${separator}${isPadded ? ' ' : ''}`;
  }

  getNode(indexPath: IndexPath): IndexPath {
    return indexPath;
  }

  coerceValue(value: DecodedValue): DecodedValue {
    return mapScalars(convertScalarsToStrings(value), (cell) => {
      const text = String(cell ?? '');
      if (this.settings.verbatim || !isFormula(text)) return text;
      this.guardedCellCount++;
      return `'${text}`;
    });
  }

  /** Removes empty cells, because a cell that a row omits is written as empty. */
  canonicalize(root: DecodedValue): DecodedValue {
    if (!Array.isArray(root)) return root;
    return root.map((row) =>
      row instanceof Map ? new Map([...row].filter(([, cell]) => cell !== '')) : row,
    );
  }

  replace(indexPath: IndexPath, value: EditValue): Splice[] {
    if (indexPath.length === 0) {
      if (!Array.isArray(value))
        throw createUnwritableFault('The root value of a table must be an array of rows');
      const end = this.layout.findNextLineStart(this.getLastRowEnd());
      const rows = value.map((row) => this.formatRow(row, undefined));
      return [{ ...this.layout.appendLines(this.dialect.start, rows), end }];
    }
    const range = this.getRange(indexPath);
    if (indexPath.length === 1) return [{ ...range, text: this.formatRow(value, indexPath[0]) }];
    // A row of only unquoted empty cells would be skipped as blank.
    const isRowEmpty =
      decodeEditValue(value) === '' &&
      [...(this.getValue([indexPath[0]]) as DecodedObject).values()].every(
        (cell, column) => column === indexPath[1] || cell === '',
      );
    return [
      {
        ...range,
        text: this.formatCell(
          value,
          isRowEmpty || (!(value instanceof SourceValue) && this.isQuoted(indexPath)),
        ),
      },
    ];
  }

  /** The header changes in `finish`, once the key is known to be renamed in every row. */
  rename([, column]: IndexPath, key: string): Splice[] {
    const rename = this.renamesByColumn.get(column) ?? { key, count: 0 };
    if (rename.key === key) rename.count++;
    this.renamesByColumn.set(column, rename);
    return [];
  }

  editChildren(indexPath: IndexPath, { removedIndexes, additions }: ChildChanges): Splice[] {
    if (indexPath.length === 1) return this.editCells(indexPath, removedIndexes, additions);
    return [
      ...this.removeRows(removedIndexes),
      ...mergeInsertions(additions.map((addition) => this.insertRow(addition))),
    ];
  }

  finish(): Splice[] {
    const { columnLayout, renamesByColumn } = this;
    if (!columnLayout && renamesByColumn.size === 0) return [];
    const isInEveryRow =
      (!columnLayout || columnLayout.rowCount === this.rowCount) &&
      [...renamesByColumn].every(
        ([column, { count }]) => count === this.countRowsWithColumn(column),
      );
    if (!isInEveryRow) throw createPartialColumnError();
    return this.editHeader(columnLayout?.keys, (column) => renamesByColumn.get(column)?.key);
  }

  /** `keys` are the columns in their new order, under their names before `findNewKey` renames them. */
  editHeader(
    keys: readonly string[] | undefined,
    findNewKey: (column: number) => string | undefined,
  ): Splice[] {
    const cells = findHeaderCellRanges(this.reader.text, this.dialect);
    if (cells.length === 0) return [];
    const formatName = (key: string, { start, end }: Range): string =>
      this.formatCell(this.coerceValue(key), this.layout.slice(start, end).endsWith('"'));
    const names = new Map(
      cells.map((cell, column) => {
        const text = this.layout.readText(cell.start, cell.end);
        const key = findNewKey(column);
        const padding = this.dialect.isPadded && text.startsWith(' ') ? ' ' : '';
        return [this.columns[column], key === undefined ? text : padding + formatName(key, cell)];
      }),
    );
    const lastCell = cells[cells.length - 1];
    const text = (keys ?? [...names.keys()])
      .map((key, column) => {
        const name = names.get(key) ?? formatName(key, lastCell);
        return this.dialect.isPadded ? (column > 0 ? ' ' : '') + name.trimStart() : name;
      })
      .join(this.dialect.separator ?? ',');
    return [{ start: cells[0].start, end: lastCell.end, text }];
  }

  private countRowsWithColumn(column: number): number {
    let count = 0;
    for (let row = 0; row < this.rowCount; row++) if (this.cursor.seek([row, column])) count++;
    return count;
  }

  private insertRow({ index, value }: Addition<EditValue>): Splice {
    const { layout } = this;
    if (index > 0)
      return layout.insertLinesAfter(this.getRange([index - 1]).end, [
        this.formatRow(value, index - 1),
      ]);
    return layout.appendLines(this.dialect.start, [
      this.formatRow(value, this.rowCount > 0 ? 0 : undefined),
    ]);
  }

  private removeRows(indexes: readonly number[]): Splice[] {
    return indexes
      .map((row) => this.getRange([row]))
      .map(({ start, end }) => createDeletion(start, this.layout.findNextLineStart(end)));
  }

  /** Rewrites one row whose cells are added, removed or reordered. */
  private editCells(
    rowPath: IndexPath,
    removedIndexes: readonly number[],
    additions: ChildChanges['additions'],
  ): Splice[] {
    this.cursor.seek(rowPath);
    const cells = Array.from({ length: this.cursor.length }, (_, column) =>
      this.getRange([...rowPath, column]),
    );
    const removed = new Set(removedIndexes);
    const { keys, appendedKeys } = this.registerColumnLayout(cells.length, removed, additions);
    const lastCellPath = [...rowPath, cells.length - 1];
    const isQuoted = additions.length > 0 && this.isQuoted(lastCellPath);
    const textByKey = new Map(
      additions.map(({ key = '', value }) => [
        key,
        this.formatCell(value, isQuoted && !(value instanceof SourceValue)),
      ]),
    );
    if (appendedKeys.length > 0 && cells.length > this.columns.length) throw createWideRowError();
    const deletions =
      removed.size === cells.length
        ? [createDeletion(cells[0].start, cells[cells.length - 1].end)]
        : deleteCells(cells, removedIndexes);
    const insertions: Splice[] = [];
    let previousCell: Range | undefined;
    let omittedCellCount = 0;
    for (const key of keys) {
      const text = textByKey.get(key);
      const cell = cells[this.columnByKey.get(key) ?? -1];
      if (text === undefined && cell) previousCell = cell;
      else if (text === undefined) omittedCellCount++;
      else {
        const isFirst = !previousCell && insertions.length === 0;
        const separators = this.separator.repeat(omittedCellCount + (isFirst ? 0 : 1));
        insertions.push(createInsertion(previousCell?.end ?? cells[0].start, separators + text));
        omittedCellCount = 0;
      }
    }
    const hasKeptCell = removed.size < cells.length;
    if (hasKeptCell && insertions[0]?.start === cells[0].start && textByKey.has(keys[0]))
      insertions.splice(
        keys.findIndex((key) => !textByKey.has(key)),
        0,
        createInsertion(cells[0].start, this.separator),
      );
    return [...deletions, ...mergeInsertions(insertions)];
  }

  /** Returns the table's keys after the changes to one row, and checks that all rows agree. */
  private registerColumnLayout(
    cellCount: number,
    removed: ReadonlySet<number>,
    additions: ChildChanges['additions'],
  ): { keys: string[]; appendedKeys: string[] } {
    // An addition to a column that a short row omits only fills that cell.
    const added = additions.filter(({ key = '' }) => (this.columnByKey.get(key) ?? -1) < cellCount);
    const getKeysAt = (column: number): string[] =>
      added.filter(({ index }) => Math.min(index, cellCount) === column).map(({ key = '' }) => key);
    const appendedKeys = getKeysAt(cellCount);
    const keys = this.columns
      .flatMap((key, column) => [
        ...(column < cellCount ? getKeysAt(column) : []),
        ...(removed.has(column) ? [] : [key]),
      ])
      .concat(appendedKeys);
    if (removed.size + added.length === 0) return { keys, appendedKeys };
    this.columnLayout ??= { keys, rowCount: 0 };
    if (JSON.stringify(keys) !== JSON.stringify(this.columnLayout.keys))
      throw createPartialColumnError();
    this.columnLayout.rowCount++;
    return { keys, appendedKeys };
  }

  /** Keeps the last row of the range, to preserve its line break. */
  elideSiblings({ depth, index: firstIndex }: Cursor, lastIndex: number): Elision | undefined {
    const firstElidedIndex =
      firstIndex + Math.max(0, MIN_UNELIDED_ROW_COUNT - this.unchangedRowCount);
    if (depth > 1) return undefined;
    this.unchangedRowCount += lastIndex - firstIndex + 1;
    if (firstElidedIndex >= lastIndex) return undefined;
    const keptIndexes = [
      ...Array.from({ length: firstElidedIndex - firstIndex }, (_, offset) => firstIndex + offset),
      lastIndex,
    ];
    return {
      splice: createDeletion(
        this.getRange([firstElidedIndex]).start,
        this.getRange([lastIndex]).start,
      ),
      placeholders: keptIndexes.map((row) => ['', this.getValue([row])]),
    };
  }

  private get rowCount(): number {
    return this.reader.tree.index.topLevelCount;
  }

  private getLastRowEnd(): number {
    return this.rowCount > 0 ? this.getRange([this.rowCount - 1]).end : this.dialect.start;
  }

  private getRange(indexPath: IndexPath): Range {
    this.cursor.seek(indexPath);
    const { start, end } = this.reader.positions.getSpan(this.cursor.nodeStartOffset) as Range;
    return { start, end };
  }

  private getValue(indexPath: IndexPath): DecodedValue {
    this.cursor.seek(indexPath);
    return decodeValue(this.cursor);
  }

  private isQuoted(cellPath: IndexPath): boolean {
    if (!this.cursor.seek(cellPath)) return false;
    const { start } = this.getRange(cellPath);
    return this.layout.slice(start, start + 1) === '"';
  }

  formatCell(value: EditValue, isQuoted: boolean): string {
    if (value instanceof SourceValue && value.indexPath.length === 2) {
      const { start, end } = this.getRange(value.indexPath);
      const literal = this.layout.readText(start, end);
      return isQuoted && !literal ? '""' : literal;
    }
    if (value instanceof SourceValue || isEditCollection(value)) throw createCellTypeError();
    const text = String(value);
    return isQuoted || needsQuotes(text, this.dialect.separator ?? ',')
      ? quoteCell(text, this.dialect.quoting)
      : text;
  }

  /** Also quotes each cell whose column is quoted in `templateRow` without needing to be. */
  private formatRow(value: EditValue, templateRow: number | undefined): string {
    if (value instanceof SourceValue && value.indexPath.length === 1) {
      const { start, end } = this.getRange(value.indexPath);
      return this.layout.readText(start, end);
    }
    if (!(value instanceof Map)) throw createRowTypeError();
    const row = value;
    const unknownKey = [...row.keys()].find((key) => !this.columnByKey.has(key));
    if (unknownKey !== undefined)
      throw createUnwritableFault(`The table has no column ${JSON.stringify(unknownKey)}`);
    const isEmpty = [...row.values()].every((cell) => decodeEditValue(cell) === '');
    const isQuotedInTemplate = (column: number): boolean =>
      templateRow !== undefined &&
      this.isQuoted([templateRow, column]) &&
      this.formatCell(this.getValue([templateRow, column]), false)[0] !== '"';
    return this.columns
      .map((key, column) =>
        this.formatCell(
          row.get(key) ?? '',
          (isEmpty && column === 0) || isQuotedInTemplate(column),
        ),
      )
      .join(this.separator);
  }
}

/** Returns the source ranges of the header's cells, or an empty array if there is no header. */
function findHeaderCellRanges(
  text: ByteSource,
  { start, separator = ',', columns }: RowDialect,
): Range[] {
  const { rows } = readSample(text, { offset: 0, line: 1 }, separator);
  const header = columns?.length
    ? rows.find(({ nextRowStart }) => nextRowStart === start)
    : undefined;
  if (!header) return [];
  const rawText = readRange(
    text,
    header.start,
    header.start + Buffer.byteLength(header.rawText),
  ).toString('latin1');
  const maskedText = rawText.replace(/"[^"]*"/g, (content) => '"'.repeat(content.length));
  let offset = header.start;
  return maskedText
    .split(separator)
    .slice(0, columns?.length)
    .map(({ length }) => {
      offset += length + 1;
      return { start: offset - length - 1, end: offset - 1 };
    });
}

/** Deletes each cell with its preceding separator, or its following one at the start of a row. */
function deleteCells(cells: readonly Range[], indexes: readonly number[]): Splice[] {
  const removed = new Set(indexes);
  const firstKeptIndex = cells.findIndex((_, column) => !removed.has(column));
  return indexes.map((column) =>
    column < firstKeptIndex
      ? createDeletion(cells[column].start, cells[column + 1].start)
      : createDeletion(cells[column - 1]?.end ?? cells[column].start, cells[column].end),
  );
}

export const createEditor: EditorFactory = (reader, settings) =>
  new TableEditor(reader as RowReader, settings);
