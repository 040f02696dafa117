import {
  ROW_CELL_COUNT,
  ROW_CONTENT_SIZE,
  TEXT_COLUMN,
} from '../../../engine/kernels/row-layout.ts';
import { getDefaultColumnName, UniqueNameGenerator } from '../unique-names.ts';
import { ColumnTable } from './column-table.ts';
import type { RowScanner } from './row-scanner.ts';

/**
 * The keys of a row's JSON text, and the size of the syntax around its cells' content. With
 * `columns`, a row is an object: `{"name":"` precedes the first cell's content, and `","name":"`
 * each later one. Without `columns`, a row is one string.
 */
export class RowTemplate {
  readonly isObject: boolean;
  /** If rows are objects, the key of each column that has occurred in a scanned row. */
  readonly keys: string[] = [];
  /** By cell count: the total size of the syntax before those cells. */
  private readonly prefixSizes = [0];
  private readonly suffixSize: number;
  private readonly nameGenerator: UniqueNameGenerator;
  private table: ColumnTable | undefined;

  /** `columns` must be unique. */
  constructor(private readonly columns: readonly string[] | undefined) {
    this.isObject = columns !== undefined;
    this.suffixSize = (columns ? '"}\n' : '"\n').length;
    this.nameGenerator = new UniqueNameGenerator(columns);
  }

  /** The columns that have occurred so far, as text. */
  get columnTable(): ColumnTable {
    this.table ??= new ColumnTable(
      Array.from({ length: this.prefixSizes.length - 1 }, (_, cellIndex) => ({
        cellIndex,
        key: this.keys[cellIndex],
        type: TEXT_COLUMN,
      })),
    );
    return this.table;
  }

  /** Returns the size of the row's JSON with its newline. Adds a key for any extra cell. */
  getRowSize(scanner: RowScanner, row: number): number {
    const cellCount = scanner.getRowField(row, ROW_CELL_COUNT);
    if (cellCount >= this.prefixSizes.length) this.addColumns(cellCount);
    return (
      this.prefixSizes[cellCount] + scanner.getRowField(row, ROW_CONTENT_SIZE) + this.suffixSize
    );
  }

  /** For an object row, yields the row-relative offsets of each cell's key and string literal. */
  *iterateMembers(
    scanner: RowScanner,
    row: number,
  ): Generator<{ keyOffset: number; start: number; end: number }> {
    const { prefixSizes } = this;
    const memberCount = this.isObject ? scanner.getRowField(row, ROW_CELL_COUNT) : 0;
    let contentOffset = 0;
    for (let column = 0; column < memberCount; column++) {
      const keyOffset = prefixSizes[column] + contentOffset + (column === 0 ? 1 : 2);
      const start = prefixSizes[column + 1] + contentOffset - 1;
      contentOffset += scanner.getCellContentSize(row, column);
      yield { keyOffset, start, end: prefixSizes[column + 1] + contentOffset + 1 };
    }
  }

  /** Extends the template to `cellCount` columns. */
  addColumns(cellCount: number): void {
    const { prefixSizes, columns } = this;
    for (let index = prefixSizes.length - 1; index < cellCount; index++) {
      const key =
        columns && (columns[index] ?? this.nameGenerator.allocateName(getDefaultColumnName(index)));
      if (key !== undefined) this.keys.push(key);
      const prefix = columns ? `${index === 0 ? '{' : '",'}${JSON.stringify(key)}:"` : '"';
      prefixSizes.push(prefixSizes[index] + Buffer.byteLength(prefix));
      this.table = undefined;
    }
  }
}
