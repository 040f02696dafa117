/** Inserts, removes and realigns the entries of a body or an object, one on each line. */

import type { Splice } from '../format.ts';
import type { Range } from '../shared/editing/bracketed-lists.ts';
import type { SourceNode } from '../shared/editing/source-node.ts';
import {
  type AlignedEntry,
  getAlignedColumn,
  getKeyWidth,
  getPadding,
  groupAlignedRuns,
} from './entry-alignment.ts';
import type { FormattedEntry } from './hcl-formatter.ts';
import { COMMENTS } from './hcl-lexer.ts';
import type { HclSource } from './hcl-source.ts';
import { endsWithHeredoc } from './literals.ts';

const COMMENT_OR_LINE_BREAK = new RegExp(`${COMMENTS.source}|(\\r?\\n)`, 'g');
const PADDING = / *(?==)/y;
const LEADING_COMMA = /^[ \t]*,/;

/** The changes at one original entry. */
export interface EntryChanges {
  /** The entry's new key and value, if it is kept. The caller computes their splices. */
  key?: string;
  text?: string;
  /** Set if the entry is removed: the entries that take its position. */
  replacements?: FormattedEntry[];
  /** True if the comments above the entry are removed with it. */
  isMoved?: boolean;
  before?: FormattedEntry[];
  after?: FormattedEntry[];
}

/** An entry of the result. */
interface OutputEntry extends AlignedEntry {
  /** True if the previous entry ends on the line above. */
  isAdjacent: boolean;
  original?: OriginalEntry;
  inserted?: FormattedEntry;
  /** The new whitespace between the key and `=`. */
  padding?: string;
}

interface OriginalEntry extends AlignedEntry {
  node: SourceNode;
  range: Range;
  /** The lines from the previous entry to this one. The first and last are partial. */
  gapLines: string[];
  /** Undefined unless only spaces separate the key from `=`. */
  padding: string | undefined;
  /** True if its run has the alignment of `terraform fmt`. */
  isAligned: boolean;
}

/** Requests a blank line between two non-blank lines. */
const SEPARATOR = Symbol('separator');
/** Marks a removal, around which two blank lines become one. */
const REMOVAL = Symbol('removal');
type Line = string | OutputEntry;
type LineOrMarker = Line | typeof SEPARATOR | typeof REMOVAL;

/** The changed text between two kept entries, or between one and a bracket. */
interface Gap extends Range {
  previous: OutputEntry | undefined;
  next: OriginalEntry | undefined;
  /** The rest of the line of `previous`. */
  suffix: string;
  lines: Line[];
  /** The start of the line of `next`, if it had its own line. */
  prefix: string | undefined;
}

/** Splits `text` at the line breaks that are outside comments. */
function splitGap(text: string): string[] {
  const lines: string[] = [];
  let start = 0;
  for (const { 1: lineBreak, index } of text.matchAll(COMMENT_OR_LINE_BREAK)) {
    if (!lineBreak) continue;
    lines.push(text.slice(start, index));
    start = index + lineBreak.length;
  }
  lines.push(text.slice(start));
  return lines;
}

function isBlank(line: Line | undefined): boolean {
  return typeof line === 'string' && line.trim() === '';
}

function resolveMarkers(items: readonly LineOrMarker[], isFirst: boolean, isLast: boolean): Line[] {
  const lines: Line[] = [];
  let [needsSeparator, followsRemoval] = [false, false];
  const followsText = (): boolean => (lines.length > 0 ? !isBlank(lines.at(-1)) : !isFirst);
  for (const item of items) {
    if (item === SEPARATOR) needsSeparator = true;
    else if (item === REMOVAL) followsRemoval = true;
    else {
      if (needsSeparator && !isBlank(item) && followsText()) lines.push('');
      if (!followsRemoval || !isBlank(item) || followsText()) lines.push(item);
      [needsSeparator, followsRemoval] = [false, false];
    }
  }
  if (needsSeparator && !isLast && followsText()) lines.push('');
  if (followsRemoval && isLast && isBlank(lines.at(-1))) lines.pop();
  return lines;
}

/** Appends `entries` to `items`. If `isStandalone`, a block is also separated from its neighbors. */
function appendEntries(
  items: LineOrMarker[],
  entries: readonly FormattedEntry[],
  isStandalone: boolean,
): void {
  for (const [index, inserted] of entries.entries()) {
    const { key, text } = inserted;
    if (key === undefined && (isStandalone || index > 0)) items.push(SEPARATOR);
    items.push({ key, text, inserted, isAdjacent: false });
    if (key === undefined && (isStandalone || index < entries.length - 1)) items.push(SEPARATOR);
  }
}

function getColumn({ key = '', padding = '' }: OriginalEntry): number {
  return getKeyWidth(key) + padding.length;
}

/** Sets `padding`. Entries that `terraform fmt` had not aligned are not moved for their neighbors. */
function alignRun(run: readonly OutputEntry[]): void {
  const originals = run.flatMap(({ original }) => original ?? []);
  const isAligned = originals.every((original) => original.isAligned);
  const paddedEntry = originals.find(({ padding = '' }) => padding.length > 1);
  const column = isAligned ? getAlignedColumn(run) : paddedEntry && getColumn(paddedEntry);
  for (const entry of run) {
    const { key, original } = entry;
    if (key !== undefined && column && (isAligned || key !== original?.key))
      entry.padding = getPadding(key, column);
  }
}

export class EntryLines {
  /** The indentation of a new entry. */
  readonly indentation: string;
  private readonly entries: OriginalEntry[] = [];
  private readonly closingLines: string[];
  private readonly content: Range;
  private readonly isRoot: boolean;
  /** True if the list has no line break between its entries, so that each is given a line. */
  private readonly isInline: boolean;

  constructor(
    private readonly hcl: HclSource,
    private readonly list: SourceNode,
  ) {
    const { source, layout } = hcl;
    const { indentUnit } = hcl.formatter.settings;
    this.isRoot = !list.parent;
    this.content = hcl.getContentRange(list);
    let gapStart = this.content.start;
    // The file is treated as if a line break preceded it.
    const readGap = (end: number): string[] =>
      splitGap((gapStart === 0 ? '\n' : '') + source.slice(gapStart, end));
    for (const node of hcl.listEntries(list)) {
      const range = hcl.getEntryRange(node);
      const { keyEnd } = node.span;
      const isBlock = hcl.getNodeForm(node) === 'block';
      PADDING.lastIndex = keyEnd;
      this.entries.push({
        node,
        range,
        key: isBlock ? undefined : source.slice(range.start, keyEnd),
        text: hcl.getSourceText(node),
        gapLines: readGap(range.start),
        padding: PADDING.exec(source)?.[0],
        isAligned: false,
      });
      gapStart = range.end;
    }
    this.closingLines = readGap(this.content.end);
    if (this.isRoot && !this.endsWithLineBreak()) this.closingLines.push('');
    const firstOnOwnLine = this.entries.find(({ gapLines }) => gapLines.length > 1);
    this.isInline = !firstOnOwnLine && this.closingLines.length === 1;
    this.indentation = firstOnOwnLine
      ? layout.getIndentation(firstOnOwnLine.range.start)
      : this.getClosingIndentation() + (this.isRoot ? '' : indentUnit);
    this.detectAlignment();
  }

  /** `initialEntries` are inserted into a list that has no entry. */
  computeSplices(
    changesByEntry: ReadonlyMap<SourceNode, EntryChanges>,
    initialEntries: readonly FormattedEntry[],
  ): Splice[] {
    const { gaps, outputEntries } = this.layOutEntries(changesByEntry, initialEntries);
    if (!this.isInline || gaps.length > 0)
      groupAlignedRuns(outputEntries, ({ isAdjacent }) => isAdjacent).forEach(alignRun);
    const paddingSplices = outputEntries.flatMap(({ original, padding }) => {
      if (original?.padding === undefined || !padding || padding === original.padding) return [];
      const start = original.node.span.keyEnd;
      return { start, end: start + original.padding.length, text: padding };
    });
    const gapSplices = gaps.map((gap) => ({
      start: gap.start,
      end: gap.end,
      text: this.formatGap(gap),
    }));
    return [...paddingSplices, ...gapSplices.filter(({ start, end, text }) => text || start < end)];
  }

  /** Also aligns the runs that were not aligned. */
  alignAllRuns(): Splice[] {
    for (const entry of this.entries) entry.isAligned = true;
    return this.computeSplices(new Map(), []);
  }

  private endsWithLineBreak(): boolean {
    return this.hcl.source === '' || this.hcl.source.endsWith('\n');
  }

  private getClosingIndentation(): string {
    return this.isRoot ? '' : this.hcl.layout.getIndentation(this.list.span.valueStart);
  }

  private detectAlignment(): void {
    for (const run of groupAlignedRuns(this.entries, ({ gapLines }) => gapLines.length === 2)) {
      const column = getAlignedColumn(run);
      const isAligned = run.every((entry) => getColumn(entry) === column);
      for (const entry of run) entry.isAligned = isAligned;
    }
  }

  private layOutEntries(
    changesByEntry: ReadonlyMap<SourceNode, EntryChanges>,
    initialEntries: readonly FormattedEntry[],
  ): { gaps: Gap[]; outputEntries: OutputEntry[] } {
    const gaps: Gap[] = [];
    const outputEntries: OutputEntry[] = [];
    const isExpanded =
      this.isInline &&
      [...changesByEntry.values()].some(
        ({ before, after, replacements }) => before ?? after ?? replacements,
      );
    let previous: OutputEntry | undefined;
    let items: LineOrMarker[] = [];
    let suffix: string | undefined;
    for (const next of [...this.entries, undefined]) {
      const changes = (next && changesByEntry.get(next.node)) ?? {};
      const gapLines = next?.gapLines ?? this.closingLines;
      suffix ??= gapLines[0];
      this.appendGapLines(items, gapLines, next, changes);
      if (!next) appendEntries(items, initialEntries, true);
      if (changes.replacements) {
        if (changes.replacements.length === 0) items.push(REMOVAL);
        appendEntries(items, changes.replacements, false);
      } else {
        const lines = resolveMarkers(items, !previous, !next);
        if (isExpanded || items.some((item) => typeof item !== 'string')) {
          const start = previous?.original?.range.end ?? this.content.start;
          const end = next?.range.start ?? this.content.end;
          const prefix = gapLines.length > 1 ? gapLines.at(-1) : undefined;
          gaps.push({ start, end, previous, next, suffix, lines, prefix });
        }
        for (const [index, line] of lines.entries()) {
          if (typeof line === 'string') continue;
          line.isAdjacent =
            typeof lines[index - 1] !== 'string' && !line.inserted?.comments.leading.length;
          outputEntries.push(line);
        }
        if (!next) break;
        const { key = next.key, text = next.text } = changes;
        const isAdjacent = typeof lines.at(-1) !== 'string' && (isExpanded || gapLines.length > 1);
        previous = { key, text, isAdjacent, original: next };
        outputEntries.push(previous);
        [items, suffix] = [[], undefined];
      }
      if (changes.after && next?.key === undefined) items.push(SEPARATOR);
      appendEntries(items, changes.after ?? [], true);
    }
    return { gaps, outputEntries };
  }

  /** Appends the whole lines before `entry`, with its `before` above its comments. */
  private appendGapLines(
    items: LineOrMarker[],
    gapLines: readonly string[],
    entry: OriginalEntry | undefined,
    { before, isMoved }: EntryChanges,
  ): void {
    const commentCount =
      entry && (before || isMoved) ? this.hcl.findEntryComments(entry.node).leading.length : 0;
    const commentIndex = gapLines.length - 1 - commentCount;
    for (const line of gapLines.slice(1, commentIndex)) items.push(line);
    appendEntries(items, before ?? [], true);
    if (before && entry?.key === undefined) items.push(SEPARATOR);
    if (!isMoved) for (const line of gapLines.slice(commentIndex, -1)) items.push(line);
  }

  private formatGap({ previous, next, suffix, lines, prefix }: Gap): string {
    const { lineBreak } = this.hcl.layout;
    if (!previous && !next && lines.every(isBlank) && isBlank(suffix)) return '';
    const hasCommas =
      !this.isInline && LEADING_COMMA.test((this.entries[1]?.gapLines ?? this.closingLines)[0]);
    const hasFinalComma = LEADING_COMMA.test(this.closingLines[0]);
    const lastIndex = lines.findLastIndex((line) => typeof line !== 'string');
    const getComma = ({ text }: OutputEntry, index: number): string =>
      hasCommas && (next || hasFinalComma || index < lastIndex) && !endsWithHeredoc(text)
        ? ','
        : '';
    const firstLine =
      previous && (hasCommas || this.isInline)
        ? getComma(previous, -1) + suffix.replace(LEADING_COMMA, '')
        : suffix;
    const text = [
      firstLine.trimEnd(),
      ...lines.map((line, index) =>
        typeof line === 'string' ? line : this.formatEntry(line, getComma(line, index)),
      ),
      prefix ?? (next ? this.indentation : this.getClosingIndentation()),
    ].join(lineBreak);
    if (!this.isRoot) return text;
    const lastLine = lines.at(-1) ?? previous;
    const omitsFinalLineBreak =
      !next &&
      !this.endsWithLineBreak() &&
      !(typeof lastLine === 'object' && endsWithHeredoc(lastLine.text));
    return text.slice(
      previous ? 0 : lineBreak.length,
      omitsFinalLineBreak ? -lineBreak.length : undefined,
    );
  }

  private formatEntry({ key, text, padding = ' ', inserted }: OutputEntry, comma: string): string {
    const { leading = [], trailing = '' } = inserted?.comments ?? {};
    const line = key === undefined ? text : `${key}${padding}= ${text}`;
    return [...leading, line + comma + trailing]
      .map((content) => this.indentation + content)
      .join(this.hcl.layout.lineBreak);
  }
}
