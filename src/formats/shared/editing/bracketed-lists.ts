import type { ScalarValue } from '../../../value/value.ts';
import type { ChildChanges } from '../../format.ts';
import { createDeletion, createInsertion, type Splice } from '../../format.ts';
import {
  type AttachedComments,
  deleteLeadingComments,
  findAttachedComments,
  NO_COMMENTS,
} from './attached-comments.ts';
import { type EditValue, isEditCollection, SourceValue } from './source-value.ts';
import type { TextLayout } from './text-layout.ts';

/** The syntax of values in brackets and braces: JSON, JSON5, YAML flow style and TOML. */

export interface BracketStyle {
  formatScalar(value: ScalarValue): string;
  /** Returns the key literal and the separator between it and the value. */
  formatKeyPrefix(key: string, value: EditValue): string;
  /** Returns the source text of `value`. `newline` is as for `ItemFormatter`. */
  formatSource(value: SourceValue, newline: string | undefined): string;
  /** Returns the comments to write with `value`. */
  findComments(value: SourceValue): AttachedComments;
  /** Ends a comment in a single-line collection. */
  lineBreak: string;
  /** The whitespace after a comma in a single-line collection. */
  spaceAfterComma: string;
  /** The whitespace inside the braces of a single-line object. */
  padding: string;
}

/** The indentation of a collection that has one child per line. */
export interface MultilineStyle {
  /** A line break, followed by the indentation of the collection's first line. */
  newline: string;
  indentUnit: string;
}

/** A serialized child, including its key. */
interface ItemText {
  text: string;
  comments: AttachedComments;
}

export function getComments(value: EditValue, style: BracketStyle): AttachedComments {
  return value instanceof SourceValue ? style.findComments(value) : NO_COMMENTS;
}

/** Joins `items` with one on each line. Each starts with `newline`. */
export function joinLines(
  items: readonly ItemText[],
  newline: string,
  hasFinalComma: boolean,
): string {
  return items
    .map(({ text, comments }, index) => {
      const comma = hasFinalComma || index < items.length - 1 ? ',' : '';
      return newline + [...comments.leading, text].join(newline) + comma + comments.trailing;
    })
    .join('');
}

/** Joins `items` on one line, except that `newline` follows each comment. */
function joinInline(items: readonly ItemText[], space: string, newline: string): string {
  return items
    .map(
      ({ text, comments: { leading, trailing } }) =>
        [...leading, text].join(newline) + (trailing && trailing + newline),
    )
    .join(`,${space}`);
}

export function formatBracketed(
  value: EditValue,
  style: BracketStyle,
  multiline?: MultilineStyle,
): string {
  if (value instanceof SourceValue) return style.formatSource(value, multiline?.newline);
  if (!isEditCollection(value)) return style.formatScalar(value);
  const childMultiline = multiline && {
    ...multiline,
    newline: multiline.newline + multiline.indentUnit,
  };
  const [open, close, padding] = Array.isArray(value) ? ['[', ']', ''] : ['{', '}', style.padding];
  const items = [...value.entries()].map(([key, child]) => ({
    text:
      (typeof key === 'string' ? style.formatKeyPrefix(key, child) : '') +
      formatBracketed(child, style, childMultiline),
    comments: getComments(child, style),
  }));
  if (items.length === 0) return open + close;
  if (!multiline || !childMultiline)
    return (
      open + padding + joinInline(items, style.spaceAfterComma, style.lineBreak) + padding + close
    );
  return open + joinLines(items, childMultiline.newline, false) + multiline.newline + close;
}

/** A source range. For a list item, it includes the key, if any, and the value. */
export interface Range {
  start: number;
  end: number;
}

export interface ListSyntax {
  /** Includes both brackets. */
  range: Range;
  length: number;
  getItemRange(index: number): Range;
  /** A global pattern that matches the format's comments. */
  commentPattern: RegExp;
}

/** The text between two items, or between an item and a bracket. */
interface Gap extends Range {
  /** -1 if the gap has no comma. */
  commaOffset: number;
  /** The offset of the first line break outside a comment, or -1. */
  lineEnd: number;
}

/**
 * Serializes an item. If it starts a line, `newline` is the preceding line break and indentation.
 */
export type ItemFormatter = (newline: string | undefined) => string;

/** An item to insert before the original item at `index`. */
export interface ListInsertion {
  index: number;
  formatItem: ItemFormatter;
  comments: AttachedComments;
}

export interface ListChanges extends Omit<ChildChanges, 'additions'> {
  /** In output order. */
  insertions: readonly ListInsertion[];
}

/** The whitespace to use where the list has none to copy. */
export interface ListDefaults {
  spaceAfterComma: string;
  /** If set, the items of an empty list are put on their own lines. */
  indentUnit?: string | undefined;
  padding: string;
}

/** Groups `insertions` by the index of the preceding child that is kept, or -1 if there is none. */
export function groupByPreviousIndex<Insertion extends { index: number }>(
  insertions: readonly Insertion[],
  removedIndexes: ReadonlySet<number>,
): Map<number, Insertion[]> {
  const groups = new Map<number, Insertion[]>();
  let previousIndex = -1;
  let scannedCount = 0;
  for (const insertion of insertions) {
    let index = insertion.index - 1;
    while (index >= scannedCount && removedIndexes.has(index)) index--;
    if (index >= scannedCount) previousIndex = index;
    scannedCount = insertion.index;
    const group = groups.get(previousIndex) ?? [];
    group.push(insertion);
    groups.set(previousIndex, group);
  }
  return groups;
}

function formatItems(
  insertions: readonly ListInsertion[],
  newline: string | undefined,
): ItemText[] {
  return insertions.map(({ formatItem, comments }) => ({ text: formatItem(newline), comments }));
}

/** Inserts and removes items between a pair of brackets, preserving commas and comments. */
export class CommaList {
  constructor(
    private readonly layout: TextLayout,
    private readonly syntax: ListSyntax,
  ) {}

  findComments(index: number): AttachedComments {
    const { getItemRange, commentPattern, range } = this.syntax;
    const gapStart = index === 0 ? range.start + 1 : getItemRange(index - 1).end;
    return findAttachedComments(this.layout, getItemRange(index), gapStart, commentPattern);
  }

  /** An item on its own lines is removed with those lines, including a trailing comment. */
  editItems(
    { removedIndexes, movedIndexes, insertions }: ListChanges,
    defaults: ListDefaults,
  ): Splice[] {
    const { length, range } = this.syntax;
    if (length === 0) return this.insertIntoEmpty(insertions, defaults);
    if (removedIndexes.length === length && insertions.length === 0 && this.hasNoComments())
      return [createDeletion(range.start + 1, range.end - 1)];
    const removed = new Set(removedIndexes);
    let lastKeptIndex = length - 1;
    while (removed.has(lastKeptIndex)) lastKeptIndex--;
    const spliceGroups = removedIndexes.map((index) =>
      this.removeItem(index, index > lastKeptIndex, movedIndexes.has(index)),
    );
    const groups = groupByPreviousIndex(insertions, removed);
    const space = groups.size > 0 ? (this.detectSpaceAfterComma() ?? defaults.spaceAfterComma) : '';
    const hasFinalComma = this.getGapBefore(length).commaOffset >= 0;
    for (const [previousIndex, group] of groups) {
      if (previousIndex >= 0)
        spliceGroups.push(
          this.insertAfter(
            previousIndex,
            group,
            space,
            hasFinalComma || previousIndex < lastKeptIndex,
          ),
        );
      else if (lastKeptIndex < 0)
        spliceGroups.push([this.replaceAllItems(group, space, hasFinalComma)]);
      else spliceGroups.push([this.insertFirst(removed, group, space)]);
    }
    if (lastKeptIndex >= 0 && lastKeptIndex < length - 1 && !hasFinalComma) {
      const { commaOffset } = this.getGapBefore(lastKeptIndex + 1);
      if (!groups.has(lastKeptIndex) || !this.hasOwnLines(lastKeptIndex))
        spliceGroups.push([createDeletion(commaOffset, commaOffset + 1)]);
    }
    return spliceGroups.flat();
  }

  /** Returns the line break and indentation before the item, if it starts a line. */
  private findNewline(index: number): string | undefined {
    const { start } = this.syntax.getItemRange(index);
    return this.layout.isAtLineStart(start) ? this.layout.getIndentedNewline(start) : undefined;
  }

  private hasOwnLines(index: number): boolean {
    const { commaOffset, lineEnd } = this.getGapBefore(index + 1);
    return this.findNewline(index) !== undefined && lineEnd >= 0 && lineEnd > commaOffset;
  }

  private formatInline(index: number, insertions: readonly ListInsertion[], space: string): string {
    const newline = this.findNewline(index);
    const commentNewline =
      newline ?? `${this.layout.getIndentedNewline(this.syntax.getItemRange(index).start)}  `;
    return joinInline(formatItems(insertions, newline), newline ?? space, commentNewline);
  }

  private insertAfter(
    index: number,
    insertions: readonly ListInsertion[],
    space: string,
    hasFinalComma: boolean,
  ): Splice[] {
    const { end } = this.syntax.getItemRange(index);
    const newline = this.findNewline(index);
    if (newline === undefined || !this.hasOwnLines(index))
      return [
        createInsertion(end, `,${newline ?? space}${this.formatInline(index, insertions, space)}`),
      ];
    const { commaOffset, lineEnd } = this.getGapBefore(index + 1);
    const lines = createInsertion(
      lineEnd,
      joinLines(formatItems(insertions, newline), newline, hasFinalComma),
    );
    return commaOffset >= 0 ? [lines] : [createInsertion(end, ','), lines];
  }

  private insertFirst(
    removed: ReadonlySet<number>,
    insertions: readonly ListInsertion[],
    space: string,
  ): Splice {
    let index = 0;
    while (removed.has(index)) index++;
    const newline = this.findNewline(index);
    const { start } = this.findComments(index);
    if (newline === undefined)
      return createInsertion(start, `${this.formatInline(index, insertions, space)},${space}`);
    const lines = joinLines(formatItems(insertions, newline), newline, true);
    return createInsertion(start, lines.slice(newline.length) + newline);
  }

  /** Inserts items into a list whose original items are all removed. */
  private replaceAllItems(
    insertions: readonly ListInsertion[],
    space: string,
    hasFinalComma: boolean,
  ): Splice {
    const { layout } = this;
    const { start } = this.syntax.getItemRange(0);
    const newline = this.findNewline(0);
    if (newline === undefined)
      return createInsertion(
        layout.skipSpacesBackward(start),
        layout.slice(layout.skipSpacesBackward(start), start) +
          this.formatInline(0, insertions, space),
      );
    const lines = joinLines(formatItems(insertions, newline), newline, hasFinalComma);
    return createInsertion(
      layout.findLineStart(start),
      lines.slice(layout.lineBreak.length) + layout.lineBreak,
    );
  }

  private insertIntoEmpty(
    insertions: readonly ListInsertion[],
    { indentUnit, padding, spaceAfterComma }: ListDefaults,
  ): Splice[] {
    const { layout, syntax } = this;
    const { start, end } = this.getGapBefore(0);
    const outerNewline = layout.getIndentedNewline(syntax.range.start);
    const innerNewline = outerNewline + (indentUnit ?? layout.indentUnit ?? '  ');
    const formatLines = (): string =>
      joinLines(formatItems(insertions, innerNewline), innerNewline, false);
    if (layout.isAtLineStart(end))
      return [
        createInsertion(
          layout.findLineStart(end),
          formatLines().slice(layout.lineBreak.length) + layout.lineBreak,
        ),
      ];
    const text = indentUnit
      ? formatLines() + outerNewline
      : padding +
        joinInline(formatItems(insertions, undefined), spaceAfterComma, innerNewline) +
        padding;
    return [{ start: Math.max(start, layout.skipSpacesBackward(end)), end, text }];
  }

  private removeItem(index: number, isAtEnd: boolean, isMoved: boolean): Splice[] {
    const splices = this.deleteItemText(index, isAtEnd);
    if (!isMoved) return splices;
    const { layout } = this;
    const { start, end } = this.syntax.getItemRange(index);
    const comments = this.findComments(index);
    if (comments.trailing) splices.push(createDeletion(end, layout.findLineEnd(end)));
    return [...splices, ...deleteLeadingComments(layout, comments, start)];
  }

  private deleteItemText(index: number, isAtEnd: boolean): Splice[] {
    const { layout } = this;
    const { start, end } = this.syntax.getItemRange(index);
    const { commaOffset, lineEnd } = this.getGapBefore(index + 1);
    const isAtLineStart = layout.isAtLineStart(start);
    const commaDeletions = commaOffset < 0 ? [] : [createDeletion(commaOffset, commaOffset + 1)];
    if (isAtLineStart && lineEnd >= 0)
      return [layout.deleteLines(start, lineEnd), ...commaDeletions];
    const deletionEnd = commaOffset === layout.skipSpacesForward(end) ? commaOffset + 1 : end;
    return isAtEnd || lineEnd >= 0
      ? [createDeletion(layout.skipSpacesBackward(start), deletionEnd), ...commaDeletions]
      : [createDeletion(start, layout.skipSpacesForward(deletionEnd)), ...commaDeletions];
  }

  private hasNoComments(): boolean {
    for (let index = 0; index <= this.syntax.length; index++) {
      const { start, end } = this.getGapBefore(index);
      if (/[^\s,]/.test(this.layout.slice(start, end))) return false;
    }
    return true;
  }

  private detectSpaceAfterComma(): string | undefined {
    if (this.syntax.length < 2) return undefined;
    const { commaOffset, lineEnd } = this.getGapBefore(1);
    if (lineEnd >= 0) return undefined;
    return this.layout.slice(commaOffset + 1, this.layout.skipSpacesForward(commaOffset + 1));
  }

  private getGapBefore(index: number): Gap {
    const { range, length, getItemRange, commentPattern } = this.syntax;
    const start = index === 0 ? range.start + 1 : getItemRange(index - 1).end;
    const end = index === length ? range.end - 1 : getItemRange(index).start;
    const uncommented = this.layout
      .slice(start, end)
      .replace(commentPattern, (comment) => ' '.repeat(comment.length));
    const findOffset = (pattern: RegExp): number => {
      const matchIndex = uncommented.search(pattern);
      return matchIndex < 0 ? -1 : start + matchIndex;
    };
    return { start, end, commaOffset: findOffset(/,/), lineEnd: findOffset(/[\r\n]/) };
  }
}
