import type { View } from 'bifocal/kit';
import type { CountResult } from '../../query/count/count.ts';
import { truncateText } from '../shared/listing-layout.ts';
import type { NextPage } from '../shared/output-limit.ts';
import { renderOmissions, renderScalar } from '../shared/render-listing.ts';

export function renderCountResult(result: CountResult & NextPage, view: View): string {
  const total = result.count.toLocaleString('en');
  const unit = result.count === 1 ? result.unit.replace(/e?s$/, '') : result.unit;
  if (!('groups' in result)) return `${total} ${unit}\n${renderOmissions(result, 0, view)}`;
  const { groups } = result;
  const { paint } = view;
  const counts = groups.map(({ count }) => count.toLocaleString('en'));
  const width = Math.max(total.length, counts[0]?.length ?? 0);
  const rows = groups.map(({ value, count, truncated }, index) => [
    counts[index].padStart(width),
    paint.dim(`${((100 * count) / result.count).toFixed(1)}%`.padStart(6)),
    truncateText(renderScalar(value, view), view.width - width - 10, truncated),
  ]);
  const table = view.table([...rows, [paint.bold(total.padStart(width)), paint.dim('in all')]]);
  return `${table}\n${renderOmissions(result, groups.length, view)}`;
}
