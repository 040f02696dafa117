import type { View } from 'bifocal/kit';
import { formatCount } from '../../format-count.ts';
import type { ConvertResult } from '../../query/convert/convert-to-file.ts';

function formatOptionalCount(count: number | undefined, noun: string): string[] {
  return count === undefined ? [] : [formatCount(count, noun)];
}

export function renderConvertResult(result: ConvertResult, view: View): string {
  const { output, to, replaced, rows, columns, bytes, skipped } = result;
  const sizes = [
    ...formatOptionalCount(rows, 'row'),
    ...formatOptionalCount(columns, 'column'),
    ...formatOptionalCount(bytes, 'byte'),
    ...formatOptionalCount(skipped?.count, 'skipped line'),
  ];
  const name = view.paint.bold(view.escape(output));
  return `${replaced ? 'Replaced' : 'Wrote'} ${name} as ${to}: ${sizes.join(', ')}.`;
}
