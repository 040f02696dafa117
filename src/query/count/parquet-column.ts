import type { Source } from '../../source/source.ts';

/** Whether `expression` is `.name`, which the footer shows to be in every row of `source`. */
export function isParquetColumn({ parquetFile }: Source, expression = ''): boolean {
  const name = /^\.([A-Za-z_]\w*)$/.exec(expression)?.[1];
  return name !== undefined && parquetFile?.columnNames.includes(name) === true;
}
