/** Renders entries and listings for a terminal. */
import type { TextStyles, View } from 'bifocal/kit';
import { formatCount } from '../../format-count.ts';
import type { Entry, Scalar } from '../../query/entry.ts';
import type { PageInfo } from '../../query/page.ts';
import type { ResultMetadata } from '../../source/source.ts';
import { type ListingRow, layOutRows, measureCell, truncateText } from './listing-layout.ts';
import type { ListingPart } from './listing-stream.ts';
import type { NextPage } from './output-limit.ts';

const COLORS = { string: 'green', number: 'magenta', boolean: 'yellow', null: 'gray' } as const;
const UNITS = ['B', 'KB', 'MB', 'GB', 'TB'];

export function formatByteSize(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const size = bytes / 1024 ** power;
  return `${size.toFixed(power > 0 && size < 10 ? 1 : 0)} ${UNITS[power]}`;
}

export function renderScalar(value: Scalar, view: View): string {
  return view.escape(typeof value === 'string' ? JSON.stringify(value) : String(value));
}

/** Renders a container's size, or a scalar's value in at most `maxWidth` terminal cells. */
export function renderEntryValue(entry: Entry, view: View, maxWidth = view.width): string {
  const { paint } = view;
  const tag = entry.tag ? `${paint.cyan(view.escape(entry.tag))} ` : '';
  if (entry.kind === 'object' || entry.kind === 'array') return tag + renderContainer(entry, paint);
  const text = truncateText(
    renderScalar(entry.value ?? null, view),
    maxWidth - measureCell(tag),
    entry.truncated,
  );
  return tag + paint[COLORS[entry.kind]](text);
}

function renderContainer({ kind, length = 0, bytes = 0 }: Entry, paint: TextStyles): string {
  const content =
    kind === 'array' ? `[${formatCount(length, 'item')}]` : `{${formatCount(length, 'key')}}`;
  return bytes < 1024 ? content : `${content} ${paint.dim(formatByteSize(bytes))}`;
}

/** Renders notes on what a listing omits: skipped lines and later pages. */
export function renderOmissions(
  listing: Partial<ResultMetadata & PageInfo & NextPage & ListingPart>,
  listedCount: number,
  { paint, escape: escapeText }: View,
): string {
  const { skipped, truncated, total = 0, next, isPartial, precedingCount = 0 } = listing;
  if (isPartial) return '';
  const notes: string[] = [];
  if (skipped?.count) {
    const lines = skipped.lines.join(', ') + (skipped.count > skipped.lines.length ? ', …' : '');
    notes.push(paint.yellow(`Skipped ${formatCount(skipped.count, 'bad line')}: ${lines}`));
  }
  if (truncated) {
    const nextCommand = next ? ` Next: ${escapeText(next)}` : '';
    const shownCount = precedingCount + listedCount;
    notes.push(paint.dim(`${shownCount} of ${total.toLocaleString('en')} shown.${nextCommand}`));
  }
  return notes.map((note) => `${note}\n`).join('');
}

/** `filePrefix` precedes the entry's line and column. */
export function createEntryRow(
  entry: Entry,
  filePrefix: string,
  view: View,
  renderValue = (maxWidth: number): string => renderEntryValue(entry, view, maxWidth),
): ListingRow {
  const note = entry.shadowed ? ' (repeated later)' : '';
  return {
    location: view.escape(`${filePrefix}${entry.line}:${entry.col}`),
    path: view.escape(entry.path),
    renderValue: (maxWidth) => renderValue(maxWidth - note.length) + view.paint.yellow(note),
  };
}

/**
 * Renders one entry per line: `file:line:col`, which editors and terminals can open, then path and
 * value.
 */
export function renderListing(
  listing: Partial<ResultMetadata & PageInfo & NextPage & ListingPart>,
  entries: ReadonlyArray<Entry & { file?: string }>,
  view: View,
): string {
  const rows = entries.map((entry) =>
    createEntryRow(entry, `${entry.file ?? listing.file}:`, view),
  );
  return (
    layOutRows(rows, view)
      .map((line) => `${line}\n`)
      .join('') + renderOmissions(listing, entries.length, view)
  );
}
