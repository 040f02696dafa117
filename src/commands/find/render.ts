import type { ErrorObject, View } from 'bifocal/kit';
import { formatCount } from '../../format-count.ts';
import { compilePattern } from '../../query/find/compile-pattern.ts';
import type { FindInFilesResult, FindResult } from '../../query/find/find.ts';
import type { Match } from '../../query/find/match-collector.ts';
import type { MatchOptions } from '../../query/find/node-matcher.ts';
import { getDisplayWidth } from '../../viewer/text/display-width.ts';
import {
  type ListingRow,
  layOutRows,
  truncateStart,
  truncateText,
} from '../shared/listing-layout.ts';
import type { ListingPart } from '../shared/listing-stream.ts';
import type { NextPage } from '../shared/output-limit.ts';
import {
  createEntryRow,
  renderEntryValue,
  renderOmissions,
  renderScalar,
} from '../shared/render-listing.ts';

/** The file of the last printed match. A long listing is rendered in parts that share one view. */
const currentFiles = new WeakMap<View, string>();

/** Returns the heading of `file`, or nothing if the preceding match is in the same file. */
function renderHeading(file: string, view: View): string {
  const previousFile = currentFiles.get(view);
  if (file === previousFile) return '';
  currentFiles.set(view, file);
  return `${previousFile === undefined ? '' : '\n'}${view.paint.bold(view.escape(file))}\n`;
}

/** Renders the part of a string that contains the first match of `regex`, which is highlighted. */
function renderMatchedValue(
  match: Match,
  regex: RegExp | undefined,
  maxWidth: number,
  view: View,
): string {
  const value = match.excerpt ?? match.value;
  const result = typeof value === 'string' && !match.tag && regex?.exec(value);
  if (!result || result[0] === '') return renderEntryValue(match, view, maxWidth);
  const escapePart = (start: number, end?: number): string =>
    renderScalar(value.slice(start, end), view).slice(1, -1);
  const matchEnd = result.index + result[0].length;
  const matchedText = truncateText(escapePart(result.index, matchEnd), maxWidth - 2);
  const fullPrefix = (match.excerpt === undefined ? '"' : '…') + escapePart(0, result.index);
  const fullSuffix = escapePart(matchEnd) + (match.truncated ? '…' : '"');
  const contextWidth = maxWidth - getDisplayWidth(matchedText);
  const prefix = truncateStart(
    fullPrefix,
    Math.max(Math.floor(contextWidth / 2), contextWidth - getDisplayWidth(fullSuffix)),
  );
  const suffix = truncateText(fullSuffix, contextWidth - getDisplayWidth(prefix));
  const { green, red, bold } = view.paint;
  return green(prefix) + bold(red(matchedText)) + green(suffix);
}

function createMatchRow(match: Match, regex: RegExp | undefined, view: View): ListingRow {
  return createEntryRow(match, '  ', view, (maxWidth) =>
    renderMatchedValue(match, regex, maxWidth, view),
  );
}

export function renderFindResult(
  result: (FindResult | FindInFilesResult<ErrorObject>) & NextPage & ListingPart,
  view: View,
  options: MatchOptions,
): string {
  const { paint, escape: escapeText } = view;
  const notes = result.total === 0 ? [paint.dim('No match.')] : [];
  if ('errors' in result) {
    for (const { file, count } of result.skippedIn ?? []) {
      notes.push(paint.yellow(`Skipped ${formatCount(count, 'bad line')} in ${escapeText(file)}.`));
    }
    for (const { message, hint } of result.errors) {
      notes.push(
        paint.red(escapeText(message)) + (typeof hint === 'string' ? ` ${escapeText(hint)}` : ''),
      );
    }
    if (result.unread > 0)
      notes.push(paint.red(`${formatCount(result.unread, 'file')} not searched.`));
  }
  const regex = options.keys ? undefined : compilePattern(result.pattern, options);
  const { matches } = result;
  const files = matches.map(({ file }) => file ?? ('file' in result ? result.file : ''));
  const lines = layOutRows(
    matches.map((match) => createMatchRow(match, regex, view)),
    view,
  );
  const listing = lines
    .map((line, index) => `${renderHeading(files[index], view)}${line}\n`)
    .join('');
  return (
    listing +
    renderOmissions(result, matches.length, view) +
    notes.map((note) => `${note}\n`).join('')
  );
}
