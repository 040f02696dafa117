import type { ByteSource } from '../../engine/byte-source.ts';
import { DECIMAL_COMMA_COLUMN, TEXT_COLUMN } from '../../engine/kernels/row-layout.ts';
import { NumericKeyInferrer } from '../../formats/logfmt/numeric-keys.ts';
import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import { inferColumnTypes } from '../records/column-types.ts';

/** Returns the decimal separator of each column that `query` reads as numbers, by column name. */
export function findNumericColumns(reader: RowReader): Map<string, string> {
  const names = reader.dialect?.columns ?? [];
  return new Map(
    inferColumnTypes(reader, () => true).flatMap((type, index) =>
      type === TEXT_COLUMN
        ? []
        : [[names[index], type === DECIMAL_COMMA_COLUMN ? ',' : '.'] as const],
    ),
  );
}

/** The equivalent of `findNumericColumns` for logfmt. */
export function findNumericKeys(text: ByteSource): Map<string, string> {
  return new Map(new NumericKeyInferrer().inferKeys(text).map((key) => [key, '.']));
}
