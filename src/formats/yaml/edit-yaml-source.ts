/** Extracts the source text of a YAML node, to write it at another position. */

import { STRING } from '../../engine/kernels/tape.ts';
import { createDeletion } from '../format.ts';
import {
  type AttachedComments,
  findAttachedComments,
  findTrailingComments,
  NO_COMMENTS,
} from '../shared/editing/attached-comments.ts';
import type { SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import type { SourceValue } from '../shared/editing/source-value.ts';
import { applySplices } from '../shared/editing/splice-lists.ts';
import { COMMENTS, isProperty, type YamlSyntax } from './edit-syntax.ts';

const LINE_BREAK = /\r\n?|\n/;
/** The indentation of the lines of a scalar or flow collection that was a whole document. */
const DOCUMENT_CONTINUATION_INDENT = 2;

/** A node in block context. No line is indented for the node's position. */
export interface BlockFragment {
  /** The anchor and tag. */
  properties: string[];
  /** The text on the line of the key or dash, after the properties. */
  head: string;
  /** The comment on that line, with its preceding space. */
  comment: string;
  /** The later lines: relative to the collection if `isCollection`, otherwise to the key or dash. */
  body: string[];
  /** True for a block collection. */
  isCollection: boolean;
  /** The indentation of a block collection relative to its key, if it had one. */
  indentWidth: number | undefined;
  leadingComments: string[];
}

/** A line with less than `width` spaces of indentation is given `minWidth`. */
function dedentLines(lines: readonly string[], width: number, minWidth: number): string[] {
  return lines.map((line) => {
    const lineWidth = /^ */.exec(line)?.[0].length ?? 0;
    return (
      line &&
      ' '.repeat(Math.max(line.trim() ? minWidth : 0, lineWidth - width)) + line.slice(lineWidth)
    );
  });
}

export class YamlSourceReader {
  /** The nodes whose anchors have been written at a new position. */
  readonly movedNodes = new Set<SourceNode>();

  constructor(
    private readonly editor: SourceNodeEditor,
    private readonly syntax: YamlSyntax,
  ) {}

  /** Returns false if `value` has no text of its own that is valid in the given context. */
  hasLiteral(value: SourceValue, isInFlow: boolean): boolean {
    const { syntax } = this;
    const node = this.getNode(value);
    if (!syntax.containsNode(node) || (syntax.isStream && node === this.editor.root)) return false;
    const text = this.editor.getSourceText(node);
    if (syntax.isBlockCollection(node)) return !isInFlow;
    return !isInFlow || syntax.isInFlow(node) || /^["'[{*]|^(?![|>?:])[^,[\]{}\r\n]*$/.test(text);
  }

  readProperties(value: SourceValue): string[] {
    const node = this.getNode(value);
    if (!this.syntax.containsNode(node)) return [];
    const keepsAnchors = this.registerMove(value);
    return this.syntax
      .getLeadingTokens(node)
      .filter((token) => isProperty(token) && (keepsAnchors || token.text[0] !== '&'))
      .map(({ text }) => text);
  }

  /** Returns the literal of the key of `value`, if that key is `key`. */
  findKeyLiteral(value: SourceValue, key: string, isInFlow: boolean): string | undefined {
    const node = this.getNode(value);
    if (
      value.key !== key ||
      node.key !== key ||
      this.syntax.isDocument(node) ||
      !this.syntax.containsNode(node)
    )
      return undefined;
    const literal = this.editor.source.slice(node.span.keyStart, node.span.keyEnd);
    const isValid =
      /^[^*|>[{\r\n][^\r\n]*$/.test(literal) && !(isInFlow && /^[^"'].*[,[\]{}]/.test(literal));
    return isValid ? literal : undefined;
  }

  /** The comment at the end of a block collection or block scalar is part of its text. */
  findComments(value: SourceValue): AttachedComments {
    return this.findNodeComments(this.getNode(value));
  }

  findNodeComments(node: SourceNode): AttachedComments {
    const { syntax } = this;
    const { layout } = this.editor;
    if (!syntax.containsNode(node) || syntax.isDocument(node)) return NO_COMMENTS;
    const entry = { start: syntax.findEntryStart(node), end: node.span.valueEnd };
    const comments = findAttachedComments(
      layout,
      entry,
      syntax.findGapStart(node, entry.start),
      COMMENTS,
    );
    if (!syntax.isBlockCollection(node)) return comments;
    const indicatorEnd = syntax.getLeadingTokens(node).at(-1)?.end ?? entry.start;
    return { ...comments, trailing: findTrailingComments(layout, indicatorEnd, COMMENTS) };
  }

  /** Requires `hasLiteral(value, true)`. Continuation lines are relative to the enclosing entry. */
  readFlowLines(value: SourceValue): string[] {
    const { head, body } = this.readInline(value);
    // An empty value is a string if it has a tag such as `!!str`.
    return [head || (value.type === STRING ? '""' : 'null'), ...body];
  }

  /** Requires `hasLiteral(value, false)`. */
  readBlock(value: SourceValue): BlockFragment {
    const { syntax } = this;
    const { layout, source } = this.editor;
    const node = this.getNode(value);
    const { valueStart, valueEnd } = node.span;
    const { leading, trailing } = this.findNodeComments(node);
    const properties = this.readProperties(value);
    const indicatorEnd = syntax.getLeadingTokens(node).at(-1)?.end ?? valueStart;
    const isCollection = syntax.isBlockCollection(node);
    const fragment = { properties, isCollection, indentWidth: undefined, leadingComments: leading };
    if (!isCollection) {
      const innerComments = source.slice(indicatorEnd, valueStart).match(COMMENTS) ?? [];
      const { head, body } = this.readInline(value);
      const isSingleLine = body.length === 0;
      if (!isSingleLine) body[body.length - 1] += trailing;
      return {
        ...fragment,
        head,
        body,
        comment: isSingleLine ? trailing : '',
        leadingComments: [...leading, ...innerComments],
      };
    }
    const start = syntax.findCollectionStart(node);
    const column = layout.getColumn(start);
    const isBelowIndicator = layout.isAtLineStart(start);
    const textStart =
      isBelowIndicator && indicatorEnd < start ? layout.findNextLineStart(indicatorEnd) : start;
    const text = this.readText(
      value,
      textStart,
      layout.findLineEnd(Math.max(valueEnd, syntax.findValueEnd(node))),
    );
    const lines = ((textStart === start ? ' '.repeat(column) : '') + text).split(LINE_BREAK);
    const hasKey = node.key !== undefined && !syntax.isDocument(node);
    return {
      ...fragment,
      head: '',
      comment: trailing,
      body: dedentLines(lines, column, 0),
      indentWidth: hasKey ? column - layout.getColumn(syntax.findEntryStart(node)) : undefined,
    };
  }

  private readInline(value: SourceValue): { head: string; body: string[] } {
    const { syntax } = this;
    const { layout } = this.editor;
    const node = this.getNode(value);
    const { valueStart, valueEnd, isAlias } = node.span;
    const valueTextEnd = syntax.findValueEnd(node);
    const text = this.readText(
      value,
      valueStart,
      valueTextEnd > valueEnd ? layout.findLineEnd(valueTextEnd) : valueEnd,
    );
    const isSinglePair =
      node.kind === 'object' && !isAlias && text !== '' && !syntax.isBracketed(node);
    const [head, ...lines] = (isSinglePair ? `{${text}}` : text).split(LINE_BREAK);
    if (lines.length === 0) return { head, body: [] };
    const column = syntax.isDocument(node)
      ? -DOCUMENT_CONTINUATION_INDENT
      : layout.getColumn(syntax.findEntryStart(node));
    return { head, body: dedentLines(lines, column, 1) };
  }

  /** A copy omits anchors, because libyaml-based parsers reject a duplicate anchor. */
  private readText(value: SourceValue, start: number, end: number): string {
    const { source, layout } = this.editor;
    const text = source.slice(start, end);
    if (this.registerMove(value) || !text.includes('&')) return text;
    const deletions = this.syntax
      .listAnchorTokens(this.getNode(value), start, end)
      .filter((token) => token.text[0] === '&')
      .map((token) => {
        const spaceEnd = layout.skipSpacesForward(token.end);
        return spaceEnd > token.end
          ? createDeletion(token.start, spaceEnd)
          : createDeletion(Math.max(start, layout.skipSpacesBackward(token.start)), token.end);
      });
    return applySplices(text, start, deletions);
  }

  /** Returns true if the node's own text is moved, so that it keeps its anchors. */
  private registerMove({ isMoved, indexPath }: SourceValue): boolean {
    const node = this.editor.getNode(indexPath);
    if (!isMoved || node.span.via) return false;
    this.movedNodes.add(node);
    return true;
  }

  private getNode({ indexPath }: SourceValue): SourceNode {
    return this.syntax.resolveOriginal(this.editor.getNode(indexPath));
  }
}
