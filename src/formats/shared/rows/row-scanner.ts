import type { ByteSource } from '../../../engine/byte-source.ts';
import { KernelInstance } from '../../../engine/kernel-instance.ts';
import { PADDING_BYTES } from '../../../engine/kernels/layout.ts';
import {
  BACKSLASH_QUOTING,
  CELL_END,
  CELL_INFO,
  CELL_START,
  CELL_STRIDE,
  CELLS_ADDRESS_FIELD,
  DEFAULT_QUOTING,
  ERROR_OFFSET_FIELD,
  ESCAPE_OVERHEAD_SHIFT,
  IS_AT_END_FIELD,
  IS_PADDED_FIELD,
  LIMIT_FIELD,
  LINE_COUNT_FIELD,
  MAX_CELL_COUNT_FIELD,
  MAX_ROW_CELL_COUNT,
  NAMED_COLUMN_COUNT_FIELD,
  NO_QUOTING,
  QUOTED,
  QUOTING_FIELD,
  ROW_CELL_COUNT,
  ROW_COUNT_FIELD,
  ROW_END,
  ROW_FIRST_CELL,
  ROW_LINE,
  ROW_START,
  ROW_STRIDE,
  ROWS_ADDRESS_FIELD,
  ROWS_COMPLETE,
  SCANNED_BYTES_FIELD,
  SEPARATOR_FIELD,
  STANDARD_QUOTING,
} from '../../../engine/kernels/row-layout.ts';
import {
  describeInvalidUtf8,
  NUL_BYTE_DIAGNOSTIC,
} from '../../../engine/scanner/json-syntax-error.ts';
import { alignToCharacterBoundary, findInvalidBytes } from '../../../engine/utf8.ts';
import { Fault } from '../../../errors.ts';
import type { SyntaxOptions } from '../../syntax-options.ts';
import {
  createAmbiguousQuotingFault,
  describeRowError,
  describeRowTooLong,
  MAX_DETECTION_BYTES,
  MAX_ROW_BYTES,
} from './row-errors.ts';

/** Extra bytes read after a block, so that its last row is rarely truncated. */
const READ_AHEAD_BYTES = 2048;
/** Some DOS programs end a file with this byte. */
const END_OF_FILE_MARKER = 0x1a;
/** A transcoded cell is at most this many times its size: a control character is `\u0000`. */
const MAX_ESCAPE_RATIO = 6;
/** The space for the column table and a batch of output, unless a caller needs more. */
const DEFAULT_OUTPUT_AREA_BYTES = 1024 * 1024;

const QUOTING_MODES = {
  standard: STANDARD_QUOTING,
  backslash: BACKSLASH_QUOTING,
  none: NO_QUOTING,
};

/** Separate from the JSON scanner's instance, because that reads its window from this one. */
let rowKernels: KernelInstance | undefined;
/** The scanner whose rows are in `rowKernels`. */
let residentScanner: RowScanner | undefined;

/** How a text is split into rows and cells. */
export interface RowSyntax extends Pick<SyntaxOptions, 'quoting'> {
  /** One ASCII character. If absent, each line is one literal cell, including empty lines. */
  separator?: string;
  /** True if spaces after a separator are not part of the next cell. */
  isPadded?: boolean;
  /** Trailing empty cells beyond this count are dropped. */
  namedColumnCount?: number;
}

/**
 * Scans a window of a text into consecutive rows and cells; see `kernels/row-layout.ts`. The
 * scanners of a thread share one memory, and a scanner's arrays become copies when another uses it.
 */
export class RowScanner {
  bytes: Buffer = Buffer.alloc(0);
  cells: Int32Array = new Int32Array(0);
  records: Int32Array = new Int32Array(0);
  origin = 0;
  /** True if a row may end at the end of the window without a line break. */
  isAtEndOfInput = false;
  /** The totals of the last scan. The byte and line counts include blank rows. */
  rowCount = 0;
  scannedByteCount = 0;
  lineCount = 0;
  /** An upper bound of the scanned rows' cell counts. */
  maxCellCount = 0;
  /** The error in the row after the scanned rows, if any. */
  fault: Fault | undefined = undefined;
  /** The address after the row and cell tables. */
  private outputAreaAddress = 0;
  private readonly quoting: number;

  constructor(
    private readonly text: ByteSource,
    private readonly syntax: RowSyntax,
  ) {
    const { separator, quoting } = syntax;
    this.quoting =
      separator === undefined ? NO_QUOTING : quoting ? QUOTING_MODES[quoting] : DEFAULT_QUOTING;
  }

  /**
   * Scans rows that start within `scanLength` bytes of `origin`. Scans at least one row, unless
   * that row is still incomplete in the text or sets `fault`.
   */
  loadFrom(origin: number, scanLength: number): void {
    for (
      let size = scanLength + READ_AHEAD_BYTES;
      ;
      size = Math.min(size * 4, MAX_ROW_BYTES + READ_AHEAD_BYTES)
    ) {
      const { isGrowing } = this.text;
      const kernels = this.acquireKernels(size, scanLength, DEFAULT_OUTPUT_AREA_BYTES);
      const length = this.text.read(kernels.bytes.subarray(0, size), origin);
      const isAtEnd = length < size && !isGrowing;
      const hasMarker =
        isAtEnd &&
        this.syntax.separator !== undefined &&
        kernels.bytes[length - 1] === END_OF_FILE_MARKER;
      this.scanWindow(kernels, origin, hasMarker ? length - 1 : length, isAtEnd, scanLength);
      this.stopAtJoinedRows();
      if (this.scannedByteCount > 0 || this.fault || length < size) return;
      if (size > MAX_ROW_BYTES) {
        const quoteOffset = kernels.words[ERROR_OFFSET_FIELD >> 2];
        this.fault = new Fault(describeRowTooLong(origin, size, quoteOffset));
        return;
      }
    }
  }

  /** Scans a byte range that must contain only complete rows. */
  loadRange(start: number, end: number, outputAreaBytes = DEFAULT_OUTPUT_AREA_BYTES): void {
    const size = end - start;
    const kernels = this.acquireKernels(size, size, outputAreaBytes);
    this.scanWindow(
      kernels,
      start,
      this.text.read(kernels.bytes.subarray(0, size), start),
      true,
      size,
    );
  }

  /**
   * Returns the instance that holds the scanned rows, and an address in it with space for
   * `outputAreaBytes` plus the escaped text of the rows. Scans them again if necessary.
   */
  prepareOutput(outputAreaBytes: number): { kernels: KernelInstance; address: number } {
    const { origin, scannedByteCount, fault, isAtEndOfInput } = this;
    if (residentScanner !== this || outputAreaBytes > DEFAULT_OUTPUT_AREA_BYTES) {
      this.loadRange(origin, origin + scannedByteCount, outputAreaBytes);
      Object.assign(this, { fault, isAtEndOfInput });
    }
    return { kernels: rowKernels as KernelInstance, address: this.outputAreaAddress };
  }

  /** `field` is a row field of `row-layout.ts`. */
  getRowField(row: number, field: number): number {
    return this.records[row * ROW_STRIDE + field];
  }

  /** Returns the index in `cells` of the cell's first field. */
  getCellIndex(row: number, column: number): number {
    return this.getRowField(row, ROW_FIRST_CELL) + column * CELL_STRIDE;
  }

  isQuoted(row: number, column: number): boolean {
    return (this.cells[this.getCellIndex(row, column) + CELL_INFO] & QUOTED) !== 0;
  }

  /** Returns the size in bytes of the cell's JSON string, excluding its quotes. */
  getCellContentSize(row: number, column: number): number {
    const cell = this.getCellIndex(row, column);
    const info = this.cells[cell + CELL_INFO];
    const sourceSize = this.cells[cell + CELL_END] - this.cells[cell + CELL_START];
    return sourceSize - 2 * (info & QUOTED) + (info >> ESCAPE_OVERHEAD_SHIFT);
  }

  /** Returns the unquoted content of each cell of `row`. */
  getCellStrings(row: number): string[] {
    const length = this.getRowField(row, ROW_CELL_COUNT);
    return Array.from({ length }, (_, column) => this.getCellString(row, column));
  }

  getCellString(row: number, column: number): string {
    const cell = this.getCellIndex(row, column);
    const rawText = this.bytes.toString(
      'utf8',
      this.cells[cell + CELL_START],
      this.cells[cell + CELL_END],
    );
    if (!this.isQuoted(row, column)) return rawText;
    const content = rawText.slice(1, -1);
    return this.quoting === BACKSLASH_QUOTING
      ? content.replace(/"(")|\\(["\\])/g, '$1$2')
      : content.replaceAll('""', '"');
  }

  private acquireKernels(
    size: number,
    scanLength: number,
    outputAreaBytes: number,
  ): KernelInstance {
    // A row or cell is at least one byte. A block has at most one row that is longer than a block.
    const rowFieldCount = (Math.min(scanLength, MAX_ROW_CELL_COUNT) + 1) * ROW_STRIDE;
    const cellFieldCount = (Math.min(size, 2 * MAX_ROW_CELL_COUNT) + 2) * CELL_STRIDE;
    const tableBytes = (rowFieldCount + cellFieldCount) * 4;
    const workAreaBytes = tableBytes + outputAreaBytes + size * MAX_ESCAPE_RATIO;
    if (residentScanner !== this) residentScanner?.detachFromKernels();
    if (
      !rowKernels ||
      rowKernels.windowCapacity < size ||
      rowKernels.workAreaBytes < workAreaBytes
    ) {
      const windowCapacity = Math.max(size + READ_AHEAD_BYTES, rowKernels?.windowCapacity ?? 0);
      rowKernels = new KernelInstance(windowCapacity, Math.ceil(workAreaBytes * 1.25));
    }
    const { words, workAddress } = rowKernels;
    const cellsAddress = workAddress + rowFieldCount * 4;
    rowKernels.generation++;
    residentScanner = this;
    words[ROWS_ADDRESS_FIELD >> 2] = workAddress;
    words[CELLS_ADDRESS_FIELD >> 2] = cellsAddress;
    this.outputAreaAddress = workAddress + tableBytes;
    this.bytes = rowKernels.bytes;
    this.records = words.subarray(workAddress >> 2, cellsAddress >> 2);
    this.cells = words.subarray(cellsAddress >> 2, this.outputAreaAddress >> 2);
    return rowKernels;
  }

  /**
   * Beyond the prefix that quote detection reads, ends the scan before a TSV row whose quoted cells
   * enclose the separators of a complete row: with literal quotes, it would be several rows.
   */
  private stopAtJoinedRows(): void {
    const { separator, namedColumnCount } = this.syntax;
    const isUndetected =
      separator === '\t' &&
      this.quoting === DEFAULT_QUOTING &&
      namedColumnCount !== undefined &&
      namedColumnCount > 1;
    if (!isUndetected || this.lineCount === this.rowCount) return;
    for (let row = 0; row < this.rowCount; row++) {
      const [start, end] = [this.getRowField(row, ROW_START), this.getRowField(row, ROW_END)];
      const lines =
        this.origin + start < MAX_DETECTION_BYTES
          ? []
          : this.bytes.toString('latin1', start, end).split('\n');
      if (lines.length < 2 || lines.some((line) => line.split('\t').length !== namedColumnCount))
        continue;
      this.fault = createAmbiguousQuotingFault(this.origin + start);
      this.lineCount = this.getRowField(row, ROW_LINE);
      this.scannedByteCount = start;
      this.rowCount = row;
    }
  }

  private detachFromKernels(): void {
    const lastRow = this.rowCount - 1;
    const cellsEnd =
      lastRow < 0 ? 0 : this.getCellIndex(lastRow, this.getRowField(lastRow, ROW_CELL_COUNT));
    this.bytes = Buffer.from(this.bytes.subarray(0, this.scannedByteCount));
    this.cells = this.cells.slice(0, cellsEnd);
    this.records = this.records.slice(0, this.rowCount * ROW_STRIDE);
  }

  /** Truncates the window at the first NUL or invalid UTF-8 byte, which becomes `fault`. */
  private scanWindow(
    kernels: KernelInstance,
    origin: number,
    length: number,
    isAtEnd: boolean,
    scanLength: number,
  ): void {
    const { bytes, words } = kernels;
    const { separator, isPadded = false, namedColumnCount = MAX_ROW_CELL_COUNT } = this.syntax;
    const window = bytes.subarray(0, isAtEnd ? length : alignToCharacterBoundary(bytes, length));
    const nulOffset = window.indexOf(0);
    const [invalidOffset = nulOffset] = findInvalidBytes(
      nulOffset < 0 ? window : window.subarray(0, nulOffset),
    );
    this.fault = undefined;
    if (invalidOffset >= 0) {
      const cause =
        invalidOffset === nulOffset
          ? NUL_BYTE_DIAGNOSTIC
          : describeInvalidUtf8(bytes[invalidOffset]);
      this.fault = new Fault({ ...cause, offset: origin + invalidOffset });
    }
    const limit = invalidOffset < 0 ? window.length : invalidOffset;
    bytes.fill(0, limit, limit + PADDING_BYTES);
    this.origin = origin;
    this.isAtEndOfInput = isAtEnd && invalidOffset < 0;
    words[LIMIT_FIELD >> 2] = limit;
    words[IS_AT_END_FIELD >> 2] = Number(this.isAtEndOfInput);
    words[SEPARATOR_FIELD >> 2] = separator?.charCodeAt(0) ?? -1;
    words[QUOTING_FIELD >> 2] = this.quoting;
    words[IS_PADDED_FIELD >> 2] = Number(isPadded);
    words[NAMED_COLUMN_COUNT_FIELD >> 2] = namedColumnCount;
    const status = kernels.functions.scanRows(scanLength);
    this.rowCount = words[ROW_COUNT_FIELD >> 2];
    this.scannedByteCount = words[SCANNED_BYTES_FIELD >> 2];
    this.lineCount = words[LINE_COUNT_FIELD >> 2];
    this.maxCellCount = words[MAX_CELL_COUNT_FIELD >> 2];
    if (status === ROWS_COMPLETE) return;
    this.fault = new Fault(describeRowError(status, origin + words[ERROR_OFFSET_FIELD >> 2]));
  }
}
