import { findPartitionPoint } from '../binary-search.ts';

const EMPTY_CELLS = new Float64Array(0);

/**
 * Rows of numbers in one typed array, so that a table can be cached or sent to a worker without
 * serialization.
 */
export class Float64Table {
  length: number;

  constructor(
    readonly columnCount: number,
    private cells: Float64Array = EMPTY_CELLS,
  ) {
    this.length = cells.length / columnCount;
  }

  get usedCells(): Float64Array {
    return this.cells.subarray(0, this.length * this.columnCount);
  }

  /**
   * Cells are integers. `trunc` makes V8 return a small integer instead of a heap-allocated number.
   */
  get(row: number, column: number): number {
    return Math.trunc(this.cells[row * this.columnCount + column]);
  }

  getRow(row: number): number[] {
    return Array.from({ length: this.columnCount }, (_, column) => this.get(row, column));
  }

  set(row: number, column: number, value: number): void {
    this.cells[row * this.columnCount + column] = value;
  }

  add(row: number, column: number, amount: number): void {
    this.cells[row * this.columnCount + column] += amount;
  }

  /** Appends a row and returns its index. */
  push(...row: number[]): number {
    const cellIndex = this.reserve(this.columnCount);
    for (let column = 0; column < this.columnCount; column++)
      this.cells[cellIndex + column] = row[column];
    return this.length++;
  }

  /** Appends the rows of `other` from `firstRow` on, and returns the new index of the first. */
  append(other: Float64Table, firstRow = 0): number {
    const cells = other.usedCells.subarray(firstRow * this.columnCount);
    const cellIndex = this.reserve(cells.length);
    this.cells.set(cells, cellIndex);
    this.length += other.length - firstRow;
    return cellIndex / this.columnCount;
  }

  /** Returns the last row whose `column` is at most `value`, or -1. The column must be sorted. */
  findLastAtMost(column: number, value: number): number {
    return findPartitionPoint(0, this.length, (row) => this.get(row, column) <= value) - 1;
  }

  /** Ensures capacity for `cellCount` more cells and returns the index of the first. */
  private reserve(cellCount: number): number {
    const cellIndex = this.length * this.columnCount;
    if (cellIndex + cellCount > this.cells.length) {
      const resized = new Float64Array((cellIndex + cellCount) * 2);
      resized.set(this.cells);
      this.cells = resized;
    }
    return cellIndex;
  }
}
