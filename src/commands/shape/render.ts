import type { View } from 'bifocal/kit';
import type { ShapeField } from '../../query/shape/list-fields.ts';
import type { ShapeResult } from '../../query/shape/shape.ts';
import { getDisplayWidth } from '../../viewer/text/display-width.ts';
import { type ListingRow, layOutRows, truncateText } from '../shared/listing-layout.ts';
import type { NextPage } from '../shared/output-limit.ts';
import { renderOmissions, renderScalar } from '../shared/render-listing.ts';

function renderKinds({ kinds, columnType }: ShapeField, { paint }: View): string {
  if (columnType) return 'numeric text';
  const kindCounts = Object.entries(kinds);
  if (kindCounts.length === 1) return kindCounts[0][0];
  return paint.yellow(
    kindCounts.map(([kind, count]) => `${kind} ${count.toLocaleString('en')}`).join(', '),
  );
}

function renderValues(
  { examples, columnType, min, max, keys, truncated }: ShapeField,
  view: View,
): string {
  const hasRange = min !== undefined && `${min}` !== `${max}`;
  const listedExamples = examples.filter(
    (example) => !hasRange || (!columnType && /string|boolean/.test(typeof example)),
  );
  const parts = listedExamples.map((example) => renderScalar(example, view));
  if (hasRange) parts.unshift(`${min} to ${max}`);
  if (keys) parts.push(`keys such as ${keys.map((key) => renderScalar(key, view)).join(', ')}`);
  if (truncated) parts.push('more below');
  return parts.join(', ');
}

export function renderShapeResult(shape: ShapeResult & NextPage, view: View): string {
  const { fields } = shape;
  const getColumnWidth = (getCell: (field: ShapeField) => string): number =>
    fields.reduce((width, field) => Math.max(width, getDisplayWidth(getCell(field))), 0);
  const countWidth = getColumnWidth(({ count }) => count.toLocaleString('en'));
  const rows = fields.map(
    (field): ListingRow => ({
      path: view.escape(field.path),
      suffix: `${field.count.toLocaleString('en').padStart(countWidth)}  ${renderKinds(field, view)}`,
      renderValue: (maxWidth) => view.paint.dim(truncateText(renderValues(field, view), maxWidth)),
    }),
  );
  const table = rows.length > 0 ? layOutRows(rows, view).join('\n') : 'No matches.';
  return `${table}\n${renderOmissions(shape, fields.length, view)}`;
}
