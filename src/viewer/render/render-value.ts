/** Renders keys and values as spans, in time independent of their size. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import { readStringChunks } from '../../engine/cursor/string-content.ts';
import { OBJECT, STRING } from '../../engine/kernels/tape.ts';
import { formatCount } from '../../format-count.ts';
import { createSpan, measureSpans, type Span, truncateSpans } from '../text/styled-line.ts';
import type { Glyphs, Style } from '../text/theme.ts';

/**
 * In a preview, each member but the last is limited to this width or a third of the preview,
 * whichever is larger.
 */
const BASE_MEMBER_WIDTH = 40;
const MIN_MEMBER_WIDTH = 4;
/** Matches keys whose boundaries or content would be ambiguous without quotes. */
const NEEDS_QUOTES = /^$|^[\s"]|^\[\d+\]$|\s$|: |[\p{C}\\]/u;

/** Returns the first `maxLength` code units of the string at `cursor`. */
export function readStringPrefix(cursor: Cursor, maxLength: number): string {
  let content = '';
  for (const chunk of readStringChunks(cursor)) {
    content += chunk;
    if (content.length >= maxLength) break;
  }
  return content.slice(0, maxLength);
}

/**
 * Returns enough of a scalar's JSON to fill `width` cells, with only the escapes that JSON
 * requires.
 */
export function formatScalar(cursor: Cursor, width: number): string {
  const maxLength = width * 4 + 4;
  if (cursor.type !== STRING) return cursor.getJson().slice(0, maxLength);
  return JSON.stringify(readStringPrefix(cursor, maxLength));
}

export function getValueStyle(cursor: Cursor): Style {
  return cursor.isContainer ? 'muted' : (cursor.kind as Style);
}

export function formatKey(key: string, shouldQuote = false): string {
  const prefix = key.slice(0, 1024);
  return shouldQuote || NEEDS_QUOTES.test(prefix) ? JSON.stringify(prefix) : prefix;
}

export function getBrackets(cursor: Cursor): string {
  return cursor.type === OBJECT ? '{}' : '[]';
}

/** Returns `3 keys`, or `1,200+ items` if the container is not fully indexed. */
export function formatChildCount(cursor: Cursor): string {
  const text = formatCount(cursor.length, cursor.type === OBJECT ? 'key' : 'item');
  return Number.isFinite(cursor.end) ? text : text.replace(' ', '+ ');
}

function renderMemberPreview(cursor: Cursor, width: number, glyphs: Glyphs, level: number): Span[] {
  const label = cursor.hasKey ? [createSpan(`${formatKey(cursor.getKey())}: `, 'muted')] : [];
  const remainingWidth = width - measureSpans(label);
  return remainingWidth < MIN_MEMBER_WIDTH
    ? []
    : [...label, ...renderPreview(cursor, remainingWidth, glyphs, level)];
}

/** Renders the value at `cursor` in at most `width` cells. Preserves the cursor's position. */
export function renderPreview(cursor: Cursor, width: number, glyphs: Glyphs, level = 0): Span[] {
  const { ellipsis } = glyphs;
  if (!cursor.isContainer) {
    return truncateSpans(
      [createSpan(formatScalar(cursor, width), getValueStyle(cursor))],
      width,
      ellipsis,
    );
  }
  const [open, close] = getBrackets(cursor);
  // An unclosed container with no children yet is not known to be empty.
  if (cursor.length === 0 && Number.isFinite(cursor.end))
    return [createSpan(open + close, 'muted')];
  if (cursor.length === 0 || level > 1 || (level > 0 && cursor.isLarge)) {
    return [createSpan(open + ellipsis + close, 'muted')];
  }
  const spans = [createSpan(open, 'muted')];
  const maxMemberWidth = Math.max(BASE_MEMBER_WIDTH, Math.floor(width / 3));
  let remainingWidth = width - 2;
  cursor.gotoFirstChild();
  do {
    const isLast = cursor.index + 1 === cursor.siblingCount;
    const memberWidth = isLast
      ? remainingWidth
      : Math.min(remainingWidth - ellipsis.length - 2, maxMemberWidth);
    const member = renderMemberPreview(cursor, memberWidth, glyphs, level + 1);
    if (member.length === 0) {
      spans.push(createSpan(ellipsis, 'muted'));
      break;
    }
    spans.push(...member, createSpan(isLast ? '' : ', ', 'muted'));
    remainingWidth -= measureSpans(member) + 2;
  } while (cursor.gotoNextSibling());
  cursor.gotoParent();
  return truncateSpans([...spans, createSpan(close, 'muted')], width, ellipsis);
}
