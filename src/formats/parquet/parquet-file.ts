/** The footer of a Parquet file: its schema, its row groups and their statistics. */
import type { ColumnMetaData, FileMetaData } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { findPartitionPoint } from '../../engine/binary-search.ts';
import { Fault } from '../../errors.ts';
import type { ColumnValue } from './logical-types.ts';
import { type Leaf, PageDecoder, type ParquetInput, readExactly } from './page-decoder.ts';
import {
  createCorruptParquetFault,
  createUnsupportedParquetFault,
  translateDecoderError,
} from './parquet-errors.ts';
import { type Member, resolveColumns } from './parquet-schema.ts';
import { RowAssembler } from './row-assembler.ts';

const MAGIC = 'PAR1';
/** The footer's size, and the magic number. */
const TRAILER_BYTES = 8;
/** Covers the rounding of a decimal bound, which the library reports as a double. */
const DECIMAL_TOLERANCE = 1e-12;

/** Every value of a column chunk is in `range`, in jq's order, or is one of `outliers`. */
export interface ColumnBounds {
  /** Undefined if there are only outliers. */
  range: [min: ColumnValue, max: ColumnValue] | undefined;
  outliers: ColumnValue[];
}

const returnUnchanged = (value: unknown): unknown => value;
/** These leave the statistics as physical values. */
const PHYSICAL_PARSERS = {
  timestampFromMilliseconds: returnUnchanged,
  timestampFromMicroseconds: returnUnchanged,
  timestampFromNanoseconds: returnUnchanged,
  dateFromDays: returnUnchanged,
  stringFromBytes: returnUnchanged,
};

function readFooter(input: ParquetInput): FileMetaData {
  const { size } = input;
  if (size === 0) throw new Fault({ code: 'empty', message: 'The file is empty' });
  const trailer = readExactly(
    input,
    Math.max(0, size - TRAILER_BYTES),
    Math.min(size, TRAILER_BYTES),
  );
  if (trailer.toString('latin1', 4) !== MAGIC)
    throw createCorruptParquetFault(`it does not end with the magic number ${MAGIC}`);
  const length = trailer.readUInt32LE(0) + TRAILER_BYTES;
  const footer = readExactly(input, size - length, length);
  return parquetMetadata(footer, { parsers: PHYSICAL_PARSERS, geoparquet: false });
}

/** Returns undefined if the bounds do not have the order of the column's JSON values. */
function convertRange({ type }: Leaf, min: unknown, max: unknown): ColumnBounds['range'] {
  if (type.category === 'other' || min === undefined || max === undefined) return undefined;
  if (type.category === 'decimal') {
    const [lower, upper] = [min as number, max as number];
    const margin = Math.max(Math.abs(lower), Math.abs(upper)) * DECIMAL_TOLERANCE;
    return margin > 0 && margin < Infinity ? [lower - margin, upper + margin] : undefined;
  }
  const range = [type.convert(min as never), type.convert(max as never)] as const;
  if (type.category === 'exact') return [...range];
  if (type.category === 'float')
    return range.some((bound) => typeof bound === 'string') ? undefined : [...range];
  const [lower, upper] = range as readonly [string, string];
  if (!/^\d{4}-/.test(lower) || !/^\d{4}-/.test(upper)) return undefined;
  // The text of timestamps is ordered only up to the seconds, after which it has `.`, `Z` or nothing.
  return type.category === 'date' ? [lower, upper] : [lower.slice(0, 19), `${upper.slice(0, 19)}~`];
}

export class ParquetFile {
  readonly columns: readonly Member[];
  /** The first row of each row group, followed by the row count. */
  readonly groupStarts = [0];
  private readonly metadata: FileMetaData;

  constructor(private readonly input: ParquetInput) {
    try {
      this.metadata = readFooter(input);
      this.columns = resolveColumns(parquetSchema(this.metadata));
      for (const group of this.metadata.row_groups) {
        const end = this.rowCount + Number(group.num_rows);
        if (!Number.isSafeInteger(end) || end < this.rowCount)
          throw new RangeError('a row group has an invalid row count');
        this.groupStarts.push(end);
      }
      // Some writers leave the total at 0.
      if (this.metadata.num_rows > 0 && Number(this.metadata.num_rows) !== this.rowCount)
        throw new RangeError('the row counts of the file and its row groups differ');
    } catch (error) {
      throw translateDecoderError(error, 'the footer');
    }
  }

  get rowCount(): number {
    return this.groupStarts[this.groupStarts.length - 1];
  }

  get columnNames(): string[] {
    return this.columns.map(({ name }) => name);
  }

  /** Whether every row has the same fields, none of which is a container. */
  get isFlat(): boolean {
    return this.columns.every(({ field }) => field.type === 'leaf');
  }

  /** Whether a column or a member of a struct has the name. */
  hasField(name: string): boolean {
    return this.metadata.schema.some((element, index) => index > 0 && element.name === name);
  }

  /** Returns the stored size of the top-level columns in `names`, or of all columns. */
  getColumnByteCount(names: readonly string[] | undefined): number {
    let byteCount = 0;
    for (const { meta_data: chunk } of this.metadata.row_groups.flatMap(({ columns }) => columns))
      if (names?.includes(chunk?.path_in_schema?.[0] ?? '') ?? true)
        byteCount += Number(chunk?.total_compressed_size ?? 0);
    return byteCount;
  }

  findRowGroup(row: number): number {
    const { groupStarts } = this;
    return findPartitionPoint(0, groupStarts.length, (index) => groupStarts[index] <= row) - 1;
  }

  /** Reads only the columns in `names`, if it is given. */
  createAssembler(names?: readonly string[]): RowAssembler {
    return new RowAssembler(
      this,
      this.columns.filter(({ name }) => names?.includes(name) ?? true),
    );
  }

  openChunk(groupIndex: number, leaf: Leaf): PageDecoder {
    return new PageDecoder(this.input, leaf, this.getChunk(groupIndex, leaf));
  }

  /** Returns undefined unless `name` is a primitive column with usable statistics. */
  getColumnBounds(groupIndex: number, name: string): ColumnBounds | undefined {
    const field = this.columns.find((column) => column.name === name)?.field;
    if (field?.type !== 'leaf') return undefined;
    const { leaf } = field;
    const { statistics, num_values: entryCount } = this.getChunk(groupIndex, leaf);
    if (!statistics) return undefined;
    if (statistics.null_count === entryCount) return { range: undefined, outliers: [null] };
    const hasNulls = leaf.maxDefinitionLevel > 0 && statistics.null_count !== 0n;
    // Statistics exclude NaN.
    const outliers = [
      ...(hasNulls ? [null] : []),
      ...(leaf.type.category === 'float' ? ['NaN'] : []),
    ];
    try {
      // The deprecated `min` and `max` have an unreliable sort order.
      const range = convertRange(leaf, statistics.min_value, statistics.max_value);
      return range && { range, outliers };
    } catch {
      // A bound may be truncated inside a character.
      return undefined;
    }
  }

  private getChunk(groupIndex: number, { index, name, element }: Leaf): ColumnMetaData {
    const chunk = this.metadata.row_groups[groupIndex].columns[index];
    if (chunk?.crypto_metadata) {
      const message = `The Parquet column ${JSON.stringify(name)} is encrypted`;
      const facts = { detectedFormat: 'encrypted_parquet' };
      throw new Fault({ code: 'binary', message, facts, offset: 0 });
    }
    if (chunk?.file_path) throw createUnsupportedParquetFault('columns in other files');
    if (!chunk?.meta_data || chunk.meta_data.type !== element.type)
      throw createCorruptParquetFault(`a row group lacks the column ${JSON.stringify(name)}`);
    return chunk.meta_data;
  }
}
