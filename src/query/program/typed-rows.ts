import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import { inferColumnTypes } from '../records/column-types.ts';
import type { RecordReader } from '../records/record-set.ts';
import { RowRecordReader } from '../records/row-records.ts';

/** The column types of a table, and a factory of readers that apply them. */
export interface TypedRows {
  columnTypes: readonly number[];
  createReader(reader: RowReader): RecordReader;
}

/** `textColumns` names the columns that stay text even if they are numeric. */
export function inferTypedRows(reader: RowReader, textColumns: readonly string[]): TypedRows {
  const columnTypes = inferColumnTypes(reader, (name) => !textColumns.includes(name));
  const spec = { type: 'rows', columnTypes, fields: undefined } as const;
  return { columnTypes, createReader: (rowReader) => new RowRecordReader(rowReader, spec, false) };
}
