/** The comments that belong to an entry, and move with it. */

import { createDeletion, createInsertion, type Splice } from '../../format.ts';

import type { TextLayout } from './text-layout.ts';

type Range = Pick<Splice, 'start' | 'end'>;

export interface AttachedComments {
  /** The comments on the lines directly above the entry, without indentation. */
  leading: string[];
  /** The comments after the entry on its last line, with their preceding space, or ''. */
  trailing: string;
  /** The offset of the first leading comment, or of the entry if it has none. */
  start: number;
}

export const NO_COMMENTS: AttachedComments = { leading: [], trailing: '', start: -1 };

/**
 * `gapStart` is the end of the token before `entry`, and `pattern` is a global pattern that matches
 * a comment. Comments that start the file describe the file, and belong to no entry.
 */
export function findAttachedComments(
  layout: TextLayout,
  entry: Range,
  gapStart: number,
  pattern: RegExp,
): AttachedComments {
  const trailing = findTrailingComments(layout, entry.end, pattern);
  const leading: string[] = [];
  let { start } = entry;
  const matches = layout.isAtLineStart(start)
    ? layout.slice(gapStart, start).matchAll(pattern)
    : [];
  for (const { 0: comment, index } of [...matches].reverse()) {
    const commentStart = gapStart + index;
    const commentEnd = commentStart + comment.length;
    const isAdjacent = /^[ \t]*(?:\r\n?|\n)[ \t]*$/.test(layout.slice(commentEnd, start));
    if (!isAdjacent || !layout.isAtLineStart(commentStart)) break;
    if (commentStart === 0) return { leading: [], trailing, start: entry.start };
    leading.push(layout.readText(commentStart, commentEnd));
    start = commentStart;
  }
  return { leading: leading.reverse(), trailing, start };
}

export function findTrailingComments(layout: TextLayout, offset: number, pattern: RegExp): string {
  const start = layout.findCharacter(/[^ \t,]/, offset);
  if (!/^(?:#|\/[/*]|<!--)/.test(layout.slice(start, start + 4))) return '';
  const text = layout.readText(start, layout.findLineEnd(start));
  if (text.replace(pattern, '').trim()) return '';
  return (layout.slice(layout.skipSpacesBackward(start), start) || ' ') + text;
}

/** Deletes the leading `comments` of the entry at `entryStart`. */
export function deleteLeadingComments(
  layout: TextLayout,
  comments: AttachedComments,
  entryStart: number,
): Splice[] {
  if (comments.leading.length === 0) return [];
  return [createDeletion(layout.findLineStart(comments.start), layout.findLineStart(entryStart))];
}

/** Adds `comments` to an existing `entry`: on the lines above it, and at its end if a line ends. */
export function attachComments(
  layout: TextLayout,
  entry: Range,
  { leading, trailing }: AttachedComments,
): Splice[] {
  if (leading.length === 0 && !trailing) return [];
  const end = layout.findCharacter(/[^ \t,]/, entry.end);
  const isAtLineEnd = /^[\r\n]?$/.test(layout.slice(end, end + 1));
  const lines = isAtLineEnd || !trailing ? leading : [...leading, trailing.trim()];
  const indentation = layout.getIndentation(entry.start);
  return [
    layout.insertLinesBefore(
      entry.start,
      lines.map((line) => indentation + line),
    ),
    createInsertion(end, isAtLineEnd ? trailing : ''),
  ].filter(({ text }) => text);
}
