import { stripVTControlCharacters } from 'node:util';
import type { View } from 'bifocal/kit';
import { formatCount } from '../../format-count.ts';
import type { Diff, DiffChange, DiffEntry } from '../../query/diff/diff-query.ts';
import type { ResultMetadata } from '../../source/source.ts';
import type { ListingPart } from '../shared/listing-stream.ts';
import type { NextPage } from '../shared/output-limit.ts';
import { renderEntryValue, renderOmissions } from '../shared/render-listing.ts';

const SIGNS = { red: '-', green: '+' } as const;

function renderSide(
  { file }: ResultMetadata,
  side: DiffEntry | null,
  color: 'red' | 'green',
  view: View,
): string[] {
  if (!side) return [];
  const { paint, escape: escapeText } = view;
  const location = escapeText(`${file}:${side.line}:${side.col}`);
  // The whole value has its side's color. It is not truncated, because that could hide the change.
  const plainText = stripVTControlCharacters(
    renderEntryValue(side, view, Number.POSITIVE_INFINITY),
  );
  const tagPrefix = side.tag ? `${side.tag} ` : '';
  const value = side.json === undefined ? plainText : escapeText(tagPrefix + side.json);
  const annotation = side.annotation === undefined ? '' : ` (${escapeText(side.annotation)})`;
  return [`  ${paint[color](`${SIGNS[color]} ${value}${annotation}`)}  ${paint.dim(location)}`];
}

export function renderDiffResult(diff: Diff & NextPage & ListingPart, view: View): string {
  const { a, b, changes, total } = diff;
  const renderChange = ({ path, before, after }: DiffChange): string[] => [
    view.paint.bold(view.escape(path)),
    ...renderSide(a, before, 'red', view),
    ...renderSide(b, after, 'green', view),
  ];
  const changeLines = changes.flatMap(renderChange);
  if (diff.isPartial) return `${changeLines.join('\n')}\n`;
  const summary = diff.equal ? 'No differences.' : `${formatCount(total, 'change')}.`;
  const lines = [...changeLines, view.paint.dim(summary)];
  const omissions = [a, b, diff].map((listing) => renderOmissions(listing, changes.length, view));
  return `${lines.join('\n')}\n${omissions.join('')}`;
}
