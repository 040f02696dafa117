/** Replaces one YAML value, preserving its anchor, custom tag and surrounding comments. */

import { createDeletion, createInsertion, createUnwritableFault, type Splice } from '../format.ts';
import {
  attachComments,
  findTrailingComments,
  NO_COMMENTS,
} from '../shared/editing/attached-comments.ts';
import type { SourceNode } from '../shared/editing/source-node.ts';
import {
  type EditCollection,
  type EditValue,
  isEditCollection,
  isNonEmptyCollection,
  SourceValue,
} from '../shared/editing/source-value.ts';
import type { TextLayout } from '../shared/editing/text-layout.ts';
import { indentLines, type YamlStyle } from './edit-style.ts';
import { COMMENTS, isProperty, type Token, type YamlSyntax } from './edit-syntax.ts';

export interface YamlEditContext {
  source: string;
  layout: TextLayout;
  syntax: YamlSyntax;
  style: YamlStyle;
}

/**
 * Whether a block scalar can end on the line of `offset`, in an entry at `column`, without
 * including the lines that follow.
 */
export function canUseBlockScalar(
  { source, layout }: YamlEditContext,
  offset: number,
  column: number,
): boolean {
  const end = layout.findLineEnd(offset);
  const followingWhitespace = source.slice(end, layout.findCharacter(/\S/, end));
  return (
    followingWhitespace !== '' &&
    followingWhitespace
      .split(/[\r\n]/)
      .every((indentation) => indentation.length <= column && !indentation.includes('\t'))
  );
}

function getValueKind(value: EditValue): string {
  if (!isEditCollection(value)) return typeof value === 'string' ? 'string' : 'other';
  return Array.isArray(value) ? 'array' : 'object';
}

export class ValueReplacement {
  private readonly leadingTokens: Token[];
  private readonly oldText: string;
  private readonly start: number;
  private readonly end: number;
  private readonly isDocument: boolean;

  constructor(
    private readonly context: YamlEditContext,
    private readonly node: SourceNode,
    private readonly value: EditValue,
  ) {
    ({ valueStart: this.start, valueEnd: this.end } = node.span);
    this.leadingTokens = context.syntax.getLeadingTokens(node);
    this.oldText = context.source.slice(this.start, this.end);
    this.isDocument = context.syntax.isDocument(node);
  }

  createSplices(): Splice[] {
    const { node, value } = this;
    if (!(value instanceof SourceValue)) return [...this.removeStaleTags(), ...this.replaceValue()];
    if (this.isDocument) return this.replaceDocument(value);
    if (!this.context.syntax.isInFlow(node)) return this.replaceBlockEntry(value);
    const tags = this.leadingTokens.filter(({ text }) => text[0] === '!');
    return [
      ...tags.map(({ start, end }) => createDeletion(start, end + 1)),
      ...this.replaceValue(),
    ];
  }

  private replaceDocument(value: SourceValue): Splice[] {
    const { layout, style, syntax } = this.context;
    const { node } = this;
    const valueStart = syntax.isBlockCollection(node)
      ? syntax.findCollectionStart(node)
      : this.start;
    const start = this.leadingTokens.find(isProperty)?.start ?? valueStart;
    const lines = [...(layout.isAtLineStart(start) ? [] : ['']), ...style.formatDocument(value)];
    const end = layout.findLineEnd(syntax.findValueEnd(node));
    return [{ start, end, text: lines.join(layout.lineBreak) }];
  }

  /** Replaces everything after the entry's `:` or `-`. */
  private replaceBlockEntry(value: SourceValue): Splice[] {
    const { layout, style, syntax } = this.context;
    const { node, column, leadingTokens } = this;
    const label = node.key === undefined ? '-' : ':';
    const anchor = leadingTokens.find(({ text }) => text[0] === '&')?.text;
    const { leadingComments, lines } = style.formatSourceEntry(label, value, anchor);
    const start = leadingTokens.find(({ text }) => text === label)?.start;
    if (start === undefined)
      throw createUnwritableFault('Cannot move a value to an explicit key (?) that has no value');
    const oldComment = findTrailingComments(
      layout,
      this.wasBlockCollection ? leadingTokens[leadingTokens.length - 1].end : this.end,
      COMMENTS,
    );
    const keepsCommentInline = lines.length === 1 && !lines[0].includes(' #');
    const comments =
      oldComment && !keepsCommentInline ? [oldComment.trim(), ...leadingComments] : leadingComments;
    const text = [
      lines[0] + (keepsCommentInline ? oldComment : ''),
      ...indentLines(lines.slice(1), column),
    ].join(layout.lineBreak);
    const entryStart = syntax.findEntryStart(node);
    return [
      ...attachComments(
        layout,
        { start: entryStart, end: entryStart },
        { ...NO_COMMENTS, leading: comments },
      ),
      { start, end: layout.findLineEnd(syntax.findValueEnd(node)), text },
    ];
  }

  /** The column of the node's key or dash. */
  private get column(): number {
    return this.isDocument
      ? 0
      : this.context.layout.getColumn(this.context.syntax.findEntryStart(this.node));
  }

  private get wasBlockCollection(): boolean {
    const { node, oldText } = this;
    const isContainer = node.kind === 'object' || node.kind === 'array';
    return (
      isContainer && oldText !== '' && !node.span.isAlias && !this.context.syntax.isBracketed(node)
    );
  }

  /**
   * Removes tags that conflict with the new value. A standard tag declares the old value's type,
   * and most parsers read a scalar with a custom tag as a string.
   */
  private removeStaleTags(): Splice[] {
    const kind = getValueKind(this.value);
    const { layout } = this.context;
    const isStaleTag = (tag: string): boolean =>
      /^!(?:!|$|<tag:yaml\.org)/.test(tag)
        ? kind !== this.node.kind
        : kind === 'other' && tag[0] === '!' && !['number', 'boolean'].includes(this.node.kind);
    return this.leadingTokens
      .filter(({ text }) => isStaleTag(text))
      .map(({ start, end }) =>
        layout.isAtLineStart(start)
          ? createDeletion(start, layout.skipSpacesForward(end))
          : createDeletion(layout.skipSpacesBackward(start), end),
      );
  }

  private replaceValue(): Splice[] {
    const { node, value, oldText, start, end } = this;
    const { syntax, style, layout } = this.context;
    const isFlow = syntax.isBracketed(node) && node.length > 0 && isEditCollection(value);
    if (isFlow || syntax.isInFlow(node)) {
      const colon = node.key !== undefined && this.leadingTokens.length === 0 ? ':' : '';
      const text = style.formatFlow(value, oldText);
      const indented = text.includes(layout.lineBreak)
        ? style.indentContinuationLines(text, this.column)
        : text;
      return [{ start, end, text: (oldText ? '' : `${colon} `) + indented }];
    }
    if (isNonEmptyCollection(value)) return this.replaceWithCollection(value);
    if (this.wasBlockCollection && layout.isAtLineStart(start) && !this.isDocument) {
      const lineDeletion = createDeletion(
        layout.findLineStart(start),
        layout.findNextLineStart(end),
      );
      return [
        createInsertion(
          this.leadingTokens[this.leadingTokens.length - 1].end,
          ` ${style.formatFlow(value, '', false)}`,
        ),
        lineDeletion,
      ];
    }
    const canUseBlock =
      canUseBlockScalar(this.context, end, this.column) &&
      (this.isDocument || !layout.isAtLineStart(start));
    const { head, body } = style.formatLeaf(value, oldText, canUseBlock);
    const oldColumn = /^[|>].*[\r\n]+( +)\S/.exec(oldText)?.[1].length;
    return this.writeLines(head, indentLines(body, oldColumn ?? this.column + style.indentWidth));
  }

  private replaceWithCollection(value: EditCollection): Splice[] {
    const { node, oldText, start, column } = this;
    const { style, layout } = this.context;
    const lines = style.formatBlock(value, canUseBlockScalar(this.context, this.end, column));
    const isAfterDash =
      node.key === undefined && !this.isDocument && !this.leadingTokens.some(isProperty);
    if (!isAfterDash && !(oldText && layout.isAtLineStart(start))) {
      return this.writeLines(
        '',
        indentLines(lines, this.isDocument ? 0 : column + style.getIndentWidth(value)),
      );
    }
    const startColumn = layout.getColumn(start) + (oldText ? 0 : 1);
    // A sequence may start in the column of its key, but a mapping must be indented.
    const extraIndent =
      startColumn === column && !this.isDocument && value instanceof Map ? style.indentWidth : 0;
    return this.writeLines(
      ' '.repeat(extraIndent) + lines[0],
      indentLines(lines.slice(1), startColumn + extraIndent),
    );
  }

  /** Writes `head` at the old value's start, and `body` below that line and its comment. */
  private writeLines(head: string, body: string[]): Splice[] {
    const { node, oldText, start, end } = this;
    const { layout, syntax } = this.context;
    const header = /^[|>][-+\d]*/.exec(oldText)?.[0];
    const lineEnd = layout.findLineEnd(
      syntax.endsWithKeptLines(node) ? syntax.findValueEnd(node) : end,
    );
    const oldEnd = this.wasBlockCollection && /[\r\n]/.test(oldText) ? lineEnd : end;
    const headEnd = header ? start + header.length : oldEnd;
    const bodySplice = { ...layout.insertLinesAfter(headEnd, body), end: lineEnd };
    if (oldText)
      return [
        { start: head ? start : layout.skipSpacesBackward(start), end: headEnd, text: head },
        bodySplice,
      ];
    const isColonMissing =
      node.key !== undefined && !this.isDocument && this.leadingTokens.length === 0;
    const colon = isColonMissing ? `${layout.lineBreak}${' '.repeat(this.column)}:` : '';
    return [createInsertion(start, colon + (head && ` ${head}`)), bodySplice];
  }
}
