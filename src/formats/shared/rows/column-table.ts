import type { KernelInstance } from '../../../engine/kernel-instance.ts';
import { PADDING_BYTES } from '../../../engine/kernels/layout.ts';
import {
  COLUMN_CELL,
  COLUMN_KEY_FLAGS,
  COLUMN_PREFIX_END,
  COLUMN_PREFIX_START,
  COLUMN_STRIDE,
  COLUMN_TYPE,
  NEXT_ROW_FIELD,
  OUTPUT_BYTES_FIELD,
} from '../../../engine/kernels/row-layout.ts';
import { KEY_ESCAPED, MAX_DEPTH } from '../../../engine/kernels/tape.ts';
import type { RowScanner } from './row-scanner.ts';

/** The kernel pauses after this much output, because keys can make it much larger than the input. */
const BATCH_BYTES = 512 * 1024;

export interface OutputColumn {
  cellIndex: number;
  /** Undefined if a row is the value of its only cell. */
  key: string | undefined;
  /** A `*_COLUMN` constant of `row-layout.ts`. */
  type: number;
}

/** JSON Lines in the kernels' memory, valid until a row scanner is used again. */
export interface RowBatch {
  kernels: KernelInstance;
  /** The text, without padding. */
  bytes: Buffer;
  nextRow: number;
  /** A result of the `transcodeRows` kernel, which concerns `nextRow`. */
  status: number;
}

/** The columns that the `transcodeRows` kernel writes, in the layout that it reads. */
export class ColumnTable {
  private readonly table: Buffer;
  private readonly isObject: boolean;

  /** `columns` must be in ascending order of `cellIndex`. */
  constructor(readonly columns: readonly OutputColumn[]) {
    const words = new Int32Array(columns.length * COLUMN_STRIDE);
    const prefixes = columns.map(({ key }) =>
      key === undefined ? '' : `,${JSON.stringify(key)}:`,
    );
    let offset = words.byteLength;
    for (const [index, { cellIndex, type }] of columns.entries()) {
      const column = index * COLUMN_STRIDE;
      words[column + COLUMN_CELL] = cellIndex;
      words[column + COLUMN_TYPE] = type;
      words[column + COLUMN_KEY_FLAGS] = prefixes[index].includes('\\') ? KEY_ESCAPED : 0;
      words[column + COLUMN_PREFIX_START] = offset;
      offset += Buffer.byteLength(prefixes[index]);
      words[column + COLUMN_PREFIX_END] = offset;
    }
    this.table = Buffer.concat([new Uint8Array(words.buffer), Buffer.from(prefixes.join(''))]);
    this.isObject = columns.every(({ key }) => key !== undefined);
  }

  /** Transcodes the scanner's rows from `firstRow`. With `isRecording`, also writes their tape. */
  transcodeBatch(scanner: RowScanner, firstRow: number, isRecording: boolean): RowBatch {
    const { table, columns, isObject } = this;
    // The last row of a batch can add the size of all keys, and of `null` for each cell.
    const { kernels, address } = scanner.prepareOutput(
      BATCH_BYTES + 2 * (table.length + PADDING_BYTES),
    );
    const { memory, words, functions } = kernels;
    const target = address + table.length;
    memory.set(table, address);
    kernels.generation++;
    // The tape has spare capacity for one row of up to `MAX_DEPTH` cells.
    const maxBytes = columns.length < MAX_DEPTH ? BATCH_BYTES : 1;
    const status = functions.transcodeRows(
      firstRow,
      address,
      columns.length,
      isObject,
      isRecording,
      target,
      maxBytes,
    );
    const bytes = memory.subarray(target, target + words[OUTPUT_BYTES_FIELD >> 2]);
    return { kernels, bytes, nextRow: words[NEXT_ROW_FIELD >> 2], status };
  }
}
