/** Finds the comments around a node, for copying it. */
import { findLineStart } from './line-indentation.ts';

const TRAILING_COMMENT = /[ \t]+#[^\r\n]*/y;
const NEXT_LINE = /[ \t]*(?:\r\n?|\n)( *)([^\r\n]*)/y;
const GAP_COMMENT = /(?<=\s)#[^\r\n]*/g;

/** Returns the comment directly after `offset`, with its preceding space, or the empty string. */
export function getTrailingComment(source: string, offset: number): string {
  TRAILING_COMMENT.lastIndex = offset;
  return TRAILING_COMMENT.exec(source)?.[0] ?? '';
}

/** Returns the comments from `start` to `end`, a range without scalars. */
export function listGapComments(source: string, start: number, end: number): string[] {
  return source.slice(start, end).match(GAP_COMMENT) ?? [];
}

/**
 * Returns the comment lines directly above the key or item at `start`, if it starts its line. A
 * line that is indented further may be the content of the previous entry's scalar.
 */
export function listCommentsAbove(source: string, start: number, isItem: boolean): string[] {
  let lineStart = start;
  while (source[lineStart - 1] === ' ' || (isItem && source[lineStart - 1] === '-')) lineStart--;
  let column = source.slice(lineStart, start).search(/-|$/);
  let isBelowDash = isItem && lineStart + column === start;
  const comments: string[] = [];
  while (source[lineStart - 1] === '\n' || source[lineStart - 1] === '\r') {
    const lineEnd = lineStart - (source.startsWith('\r\n', lineStart - 2) ? 2 : 1);
    lineStart = findLineStart(source, lineEnd);
    const match = /^( *)(- *)?((?<!-)#.*)?$/.exec(source.slice(lineStart, lineEnd));
    if (!match || match[1].length > column || (match[2] ? !isBelowDash : !match[3])) break;
    if (match[3]) comments.push(match[3]);
    if (match[2]) [column, isBelowDash] = [match[1].length, false];
  }
  return comments.reverse();
}

/**
 * Extends `end`, the end of the last line of a block collection in `column`, over the following
 * comments that are indented as its entries, and so do not describe the next node.
 */
export function skipClosingComments(source: string, end: number, column: number): number {
  let commentEnd = end;
  let isInside = true;
  NEXT_LINE.lastIndex = end;
  for (let match = NEXT_LINE.exec(source); match; match = NEXT_LINE.exec(source)) {
    const [, { length: indent }, text] = match;
    if (text.trim() === '') continue;
    if (text[0] !== '#') return indent < column ? commentEnd : end;
    isInside &&= indent >= column;
    if (isInside) commentEnd = NEXT_LINE.lastIndex;
  }
  return commentEnd;
}
