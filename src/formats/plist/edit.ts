import type { Path } from '../../engine/cursor/path.ts';
import { NumberLiteral } from '../../value/decimal.ts';
import type { ScalarValue } from '../../value/value.ts';
import {
  type Addition,
  type ChildChanges,
  createDeletion,
  createInsertion,
  createUnwritableFault,
  type DocumentReader,
  type EditorFactory,
  type SourceTextEditor,
  type Splice,
} from '../format.ts';
import {
  type AttachedComments,
  attachComments,
  findAttachedComments,
  NO_COMMENTS,
} from '../shared/editing/attached-comments.ts';
import { type SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import { type EditValue, isEditCollection, SourceValue } from '../shared/editing/source-value.ts';
import { mergeInsertions } from '../shared/editing/splice-lists.ts';
import { copyElement } from './copy-source.ts';
import {
  EXPECTED_CONTENT,
  formatKeyElement,
  formatScalarElement,
  isValidForTag,
} from './scalar-elements.ts';
import { findTag, type TagTable } from './tag-table.ts';

const COMMENT = /<!--[\s\S]*?-->/g;
/** The line length of Base64 text that MIME, Apple's writers and `plistlib` never exceed. */
const MAX_DATA_LINE_LENGTH = 76;

function getEntryStart({ span }: SourceNode): number {
  return span.keyStart < 0 ? span.valueStart : span.keyStart;
}

function getNodePath({ parent, key, index }: SourceNode): Path {
  return parent ? [...getNodePath(parent), key ?? index] : [];
}

/**
 * A `newline` is a line break with the indentation that follows it, or '' where the file has its
 * elements on one line.
 */
class PlistEditor extends SourceNodeEditor implements SourceTextEditor<SourceNode> {
  private readonly indentUnit = this.detectIndentUnit();
  /** True if a value follows its key on the same line. */
  private readonly hasInlineValues = /<\/key>[ \t]*<(?!!)/.test(this.layout.sample);

  /** `requiredTags` replaces the default, by which a new value keeps the type of the old one. */
  constructor(
    reader: DocumentReader,
    private readonly requiredTags: TagTable | undefined,
  ) {
    super(reader);
  }

  replace(node: SourceNode, value: EditValue): Splice[] {
    const { valueStart: start, valueEnd: end } = node.span;
    const entry = { start: getEntryStart(node), end };
    const isScalar = !isEditCollection(value) && !(value instanceof SourceValue);
    if (isScalar && !this.requiredTags) this.assertKeepsType(node, value);
    return [
      ...attachComments(this.layout, entry, this.getValueComments(value)),
      { start, end, text: this.formatValue(value, this.getNewline(node), node) },
    ];
  }

  rename({ span }: SourceNode, key: string): Splice[] {
    return [{ start: span.keyStart, end: span.keyEnd, text: formatKeyElement(key) }];
  }

  isAmbiguousLiteral(node: SourceNode): boolean {
    return this.getRequiredTag(node) !== this.getElementTag(node);
  }

  editChildren(container: SourceNode, changes: ChildChanges): Splice[] {
    const { removedIndexes, movedIndexes, additions } = changes;
    if (container.length === 0) return [this.fillContainer(container, additions)];
    const deletions = removedIndexes.flatMap((index) =>
      this.deleteEntry(container.getChild(index), movedIndexes.has(index)),
    );
    const insertions = additions.map((addition) => {
      const previous = container.findChild(addition.index - 1);
      const offset = previous ? this.findEntryEnd(previous) : this.findFirstEntryOffset(container);
      const newline = this.getNewline(previous ?? container.getChild(0));
      return createInsertion(offset, this.formatEntry(addition.key, addition.value, newline));
    });
    return [...deletions, ...mergeInsertions(insertions)];
  }

  private detectIndentUnit(): string {
    const { layout, root } = this;
    const start = root.firstChild && getEntryStart(root.firstChild);
    if (start === undefined || !layout.isAtLineStart(start)) return layout.indentUnit ?? '\t';
    return layout.getIndentation(start).slice(layout.getIndentation(root.span.valueStart).length);
  }

  private getNewline(node: SourceNode): string {
    const { layout } = this;
    const isOnOwnLine = [getEntryStart(node), node.span.valueStart].some((offset) =>
      layout.isAtLineStart(offset),
    );
    return isOnOwnLine ? layout.getIndentedNewline(node.span.valueStart) : '';
  }

  private getElementTag({ span }: SourceNode): string | undefined {
    return /^<(date|data|real)/.exec(this.source.slice(span.valueStart, span.valueStart + 5))?.[1];
  }

  private getRequiredTag(node: SourceNode): string | undefined {
    const { requiredTags } = this;
    return requiredTags ? findTag(requiredTags, getNodePath(node)) : this.getElementTag(node);
  }

  /** A program that expects a date or data would ignore a string value. */
  private assertKeepsType(node: SourceNode, value: ScalarValue): void {
    const tag = this.getElementTag(node);
    if (typeof value !== 'string' || !tag || tag === 'real' || isValidForTag(value, tag)) return;
    throw createUnwritableFault(
      `The content of <${tag}> must be ${EXPECTED_CONTENT[tag]}`,
      'To store a string instead, delete the value first.',
    );
  }

  /** The scalars of `value` keep the types that they have at the same paths in `original`. */
  private formatValue(value: EditValue, newline: string, original?: SourceNode): string {
    if (value instanceof SourceValue)
      return copyElement(this.layout, this.getNode(value.indexPath).span, newline);
    if (!isEditCollection(value))
      return original ? this.formatReplacement(value, original) : formatScalarElement(value);
    const name = Array.isArray(value) ? 'array' : 'dict';
    const originals = new Map(original?.children.map((child) => [child.key ?? child.index, child]));
    const childNewline = newline && newline + this.indentUnit;
    const entries = [...value.entries()].map(([step, child]) => {
      const key = typeof step === 'string' ? step : undefined;
      return this.formatEntry(key, child, childNewline, originals.get(step));
    });
    return entries.length > 0 ? `<${name}>${entries.join('')}${newline}</${name}>` : `<${name}/>`;
  }

  private formatReplacement(value: ScalarValue, original: SourceNode): string {
    const tag = this.getRequiredTag(original);
    if (tag !== this.getElementTag(original)) return formatScalarElement(value, tag);
    const oldValue = tag && original.getValue();
    const isSameReal =
      oldValue instanceof NumberLiteral &&
      value instanceof NumberLiteral &&
      oldValue.shortValue === value.shortValue;
    if (isSameReal) return this.getSourceText(original);
    if (tag !== 'data' || !isValidForTag(value, tag)) return formatScalarElement(value, tag);
    return this.formatWrappedData(value as string, this.getSourceText(original));
  }

  /** Wraps `base64` like `originalText`, so that its unchanged lines are not in the diff. */
  private formatWrappedData(base64: string, originalText: string): string {
    const gaps = originalText.match(/\r?\n[ \t]*/g);
    if (!gaps) return `<data>${base64}</data>`;
    const firstLine = /^<data>\s*([^\s<]+)\s+[^\s<]/.exec(originalText)?.[1];
    const lines = base64.match(
      new RegExp(`.{1,${firstLine?.length ?? MAX_DATA_LINE_LENGTH}}`, 'g'),
    );
    return `<data>${(lines ?? []).map((line) => gaps[0] + line).join('')}${gaps.at(-1)}</data>`;
  }

  /** The result starts with `newline`. */
  private formatEntry(
    key: string | undefined,
    value: EditValue,
    newline: string,
    original?: SourceNode,
  ): string {
    const { leading, trailing } = this.getValueComments(value);
    const separator = this.hasInlineValues ? '' : newline;
    const keyText = key === undefined ? '' : formatKeyElement(key) + separator;
    const lines = [...leading, keyText + this.formatValue(value, newline, original) + trailing];
    return newline + lines.join(newline);
  }

  private fillContainer(container: SourceNode, additions: ChildChanges['additions']): Splice {
    const newline = this.getNewline(container);
    const formatAddition = ({ key, value }: Addition<EditValue>): string =>
      this.formatEntry(key, value, newline && newline + this.indentUnit);
    const entries = additions.map(formatAddition).join('') + newline;
    const { valueEnd: end } = container.span;
    if (this.source[end - 2] === '/') {
      const name = container.kind === 'array' ? 'array' : 'dict';
      return { start: this.skipWhitespaceBackward(end - 2), end, text: `>${entries}</${name}>` };
    }
    const endTagStart = this.source.lastIndexOf('<', end - 1);
    return { start: this.skipWhitespaceBackward(endTagStart), end: endTagStart, text: entries };
  }

  /** The comments above an entry are deleted only if they move with it. */
  private deleteEntry(node: SourceNode, isMoved: boolean): Splice[] {
    const { layout } = this;
    const start = isMoved ? this.findComments(node).start : getEntryStart(node);
    const end = this.findEntryEnd(node);
    const isOnOwnLines =
      layout.isAtLineStart(start) && /[\r\n]/.test(this.source[layout.skipSpacesForward(end)]);
    if (!isOnOwnLines) return [createDeletion(start, end)];
    const lineBreakEnd = layout.findLineStart(start);
    const lineBreakLength = this.source.startsWith('\r\n', lineBreakEnd - 2) ? 2 : 1;
    return [createDeletion(lineBreakEnd - lineBreakLength, layout.skipSpacesForward(end))];
  }

  private getValueComments(value: EditValue): AttachedComments {
    return value instanceof SourceValue && value.isMoved
      ? this.findComments(this.getNode(value.indexPath))
      : NO_COMMENTS;
  }

  private findComments(node: SourceNode): AttachedComments {
    if (!node.parent) return NO_COMMENTS;
    const gapStart = node.previousSibling?.span.valueEnd ?? node.parent.span.valueStart;
    const entry = { start: getEntryStart(node), end: node.span.valueEnd };
    return findAttachedComments(this.layout, entry, gapStart, COMMENT);
  }

  /** Includes the comments on the rest of the line. */
  private findEntryEnd(node: SourceNode): number {
    const { valueEnd } = node.span;
    return this.findComments(node).trailing ? this.layout.findLineEnd(valueEnd) : valueEnd;
  }

  /** Returns the end of the token before the first child and its comments. */
  private findFirstEntryOffset(container: SourceNode): number {
    return this.skipWhitespaceBackward(this.findComments(container.getChild(0)).start);
  }

  private skipWhitespaceBackward(offset: number): number {
    let start = offset;
    while (/\s/.test(this.source[start - 1])) start--;
    return start;
  }
}

export const createEditor: EditorFactory = (reader, { tags }) => new PlistEditor(reader, tags);
