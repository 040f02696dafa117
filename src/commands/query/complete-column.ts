import { statSync } from 'node:fs';
import type { Context, Inputs } from 'bifocal/kit';
import type { RowReader } from '../../formats/shared/rows/row-reader.ts';
import { openUnindexedSource } from '../../source/open.ts';

/** Returns the column names of the first file in `inputs`, if it is a table. */
export async function completeColumn(
  inputs: Inputs,
  { cwd, resolve }: Context,
): Promise<readonly string[]> {
  const [file] = [inputs.files ?? inputs.file].flat();
  if (typeof file !== 'string' || !/\.[ctp]sv$/i.test(file) || !statSync(resolve(file)).isFile())
    return [];
  const source = await openUnindexedSource(file, { cwd });
  try {
    return (source.reader as RowReader).dialect?.columns ?? [];
  } finally {
    source.close();
  }
}
