import { convertScalarsToStrings, type DecodedValue } from '../../../value/value.ts';
import {
  type Addition,
  type ChildChanges,
  createDeletion,
  createInsertion,
  createUnwritableFault,
  type SourceTextEditor,
  type Splice,
} from '../../format.ts';
import { countUpTo } from '../transcript/string-scanning.ts';
import { type SourceNode, SourceNodeEditor } from './source-node.ts';
import {
  type EditCollection,
  type EditObject,
  type EditValue,
  isEditCollection,
  SourceValue,
} from './source-value.ts';

/** Edits a file of `key = value` lines. A key without a separator has the value null. */
export abstract class KeyValueEditor
  extends SourceNodeEditor
  implements SourceTextEditor<SourceNode>
{
  /** Matches a line that is a comment. */
  protected abstract readonly commentLine: RegExp;

  /** The key-value separator to use if there is no entry to copy it from. */
  protected abstract readonly defaultSeparator: string;

  /** The end offsets of all values, in ascending order. */
  private valueEnds: number[] | undefined;

  /** Returns the literal for `text`. `replacedNode` is undefined for a new entry. */
  protected abstract formatValue(text: string, replacedNode: SourceNode | undefined): string;

  /** Returns the source text of `key`, or throws an `unwritable` fault. */
  protected abstract formatKey(key: string): string;

  /** Returns the text of a new line before its key, in the style of `templateNode`. */
  protected formatLinePrefix(templateNode: SourceNode | undefined): string {
    return templateNode ? this.layout.getIndentation(templateNode.span.keyStart) : '';
  }

  /** Throws an `unwritable` fault unless the format can write a key without a value. */
  protected assertBareKeyAllowed(): void {
    throw createUnwritableFault(
      'The program that reads this file has no null value',
      'Set an empty string, or delete the key.',
    );
  }

  coerceValue(value: DecodedValue): DecodedValue {
    return convertScalarsToStrings(value);
  }

  replace(node: SourceNode, value: EditValue): Splice[] {
    const { keyEnd, valueStart, valueEnd: end } = node.span;
    if (node === this.root) return this.replaceDocument(value);
    const origin = this.findOriginEntry(value);
    if (origin) return this.copyEntry(origin, node);
    const text = this.convertToText(value);
    if (text === null) return [{ start: keyEnd, end, text: '' }];
    const literal = this.formatValue(text, node);
    // At the start of a line, `#` or `;` would begin a comment.
    const canReplaceInPlace =
      !(/^[#;]/.test(literal) && this.layout.isAtLineStart(valueStart)) &&
      !startsOnNextLine(literal) &&
      !startsOnNextLine(this.getSourceText(node));
    if (text && valueStart < end && canReplaceInPlace)
      return [{ start: valueStart, end, text: literal }];
    const spaceBeforeComment =
      valueStart === end && /[#;]/.test(this.source.charAt(end)) ? ' ' : '';
    return [
      { start: keyEnd, end, text: this.formatAssignment(literal, node) + spaceBeforeComment },
    ];
  }

  rename({ span }: SourceNode, key: string): Splice[] {
    return [{ start: span.keyStart, end: span.keyEnd, text: this.formatKey(key) }];
  }

  editChildren(container: SourceNode, changes: ChildChanges): Splice[] {
    const { additions, removedIndexes, movedIndexes } = changes;
    return [
      ...this.addChildren(container, additions, new Set(removedIndexes)),
      ...removedIndexes.flatMap((index) =>
        this.deleteEntry(container.getChild(index), movedIndexes.has(index)),
      ),
    ];
  }

  /** Inserts each addition after the nearest preceding child that is not in `removedIndexes`. */
  protected addChildren(
    container: SourceNode,
    additions: ReadonlyArray<Addition<EditValue>>,
    removedIndexes: ReadonlySet<number>,
  ): Splice[] {
    const additionsByAnchor = new Map<SourceNode | undefined, Addition<EditValue>[]>();
    let anchor: SourceNode | undefined;
    let searchedCount = 0;
    for (const addition of additions) {
      let candidate: SourceNode | undefined;
      for (let index = addition.index - 1; index >= searchedCount && !candidate; index--) {
        if (!removedIndexes.has(index)) candidate = this.findLastEntry(container.getChild(index));
      }
      anchor = candidate ?? anchor;
      searchedCount = addition.index;
      if (!additionsByAnchor.get(anchor)?.push(addition)) additionsByAnchor.set(anchor, [addition]);
    }
    return [...additionsByAnchor].map(([previousEntry, group]) => {
      const { firstChild } = container;
      const templateNode = previousEntry ?? (firstChild && this.findLastEntry(firstChild));
      const lines = group.flatMap(({ key, value }) =>
        key === undefined
          ? this.formatEntryLines(container.key ?? '', [value], templateNode)
          : this.formatEntryLines(key, value, templateNode),
      );
      if (!previousEntry) return this.insertFirstLines(container, lines);
      return this.layout.insertLinesAfter(previousEntry.span.valueEnd, lines);
    });
  }

  /** Inserts `lines` before all entries of `container`. */
  protected insertFirstLines({ firstChild }: SourceNode, lines: readonly string[]): Splice {
    if (!firstChild) return this.layout.appendLines(this.source.length, lines);
    return this.layout.insertLinesBefore(this.findCommentStart(firstChild.span.keyStart), lines);
  }

  /** Returns the entry that a sibling of `node` is inserted after. A section has none. */
  protected findLastEntry(node: SourceNode): SourceNode | undefined {
    if (node.kind === 'object') return undefined;
    return node.kind === 'array' ? node.lastChild : node;
  }

  /** If `isMoved`, also deletes the comment lines above the entry. */
  protected deleteEntry({ span }: SourceNode, isMoved = false): Splice[] {
    const { start, end } = this.layout.deleteLines(span.keyStart, span.valueEnd);
    return [createDeletion(isMoved ? this.findCommentStart(start) : start, end)];
  }

  /** Returns the lines of a new entry, in the style of `templateNode`. */
  protected formatEntryLines(
    key: string,
    value: EditValue,
    templateNode: SourceNode | undefined,
  ): string[] {
    const origin = this.findOriginEntry(value);
    const prefix = this.formatLinePrefix(origin ?? templateNode) + this.formatKey(key);
    if (origin) {
      const { keyStart, keyEnd, valueEnd } = origin.span;
      const textAfterKey = this.source.slice(keyEnd, this.layout.findLineEnd(valueEnd));
      return [...this.getCommentLines(keyStart), prefix + textAfterKey];
    }
    const text = this.convertToText(value);
    if (text === null) return [prefix];
    return [prefix + this.formatAssignment(this.formatValue(text, undefined), templateNode)];
  }

  protected formatDocumentLines(members: EditObject): string[] {
    return [...members].flatMap(([key, member]) => this.formatEntryLines(key, member, undefined));
  }

  /**
   * Returns the start of the comment lines directly above the line at `offset`, or of that line.
   * Comments that start the file describe the file, and belong to no entry.
   */
  protected findCommentStart(offset: number): number {
    const { layout, source } = this;
    let start = layout.findLineStart(offset);
    while (start > 0) {
      const lineStart = layout.findLineStart(start - (source.endsWith('\r\n', start) ? 2 : 1));
      const line = source.slice(lineStart, start);
      if (!this.commentLine.test(line)) break;
      // The last line of a multiline value may look like a comment.
      this.valueEnds ??= listValueEnds(this.root).sort((left, right) => left - right);
      if (countUpTo(this.valueEnds, start - 1) > countUpTo(this.valueEnds, lineStart)) break;
      start = lineStart;
    }
    return start === 0 ? layout.findLineStart(offset) : start;
  }

  /** Returns the comment lines directly above the line at `offset`. */
  protected getCommentLines(offset: number): string[] {
    const text = this.source.slice(
      this.findCommentStart(offset),
      this.layout.findLineStart(offset),
    );
    return text.split(/\r\n?|\n/).slice(0, -1);
  }

  /** Returns the entry of this file that `value` refers to, if it is a scalar `SourceValue`. */
  private findOriginEntry(value: EditValue): SourceNode | undefined {
    const origin = value instanceof SourceValue ? this.getNode(value.indexPath) : undefined;
    return origin?.kind === 'object' || origin?.kind === 'array' ? undefined : origin;
  }

  /** Gives `target` the literal of `origin`, and adds the comments of `origin` to its own. */
  private copyEntry(origin: SourceNode, target: SourceNode): Splice[] {
    if (origin === target) return [];
    const { layout, source } = this;
    const { keyStart, keyEnd, valueEnd } = origin.span;
    const { span } = target;
    const comment = source.slice(valueEnd, layout.findLineEnd(valueEnd)).trimEnd();
    return [
      layout.insertLinesBefore(span.keyStart, this.getCommentLines(keyStart)),
      { start: span.keyEnd, end: span.valueEnd, text: source.slice(keyEnd, valueEnd) },
      createInsertion(layout.findLineEnd(span.valueEnd), comment),
    ].filter(({ start, end, text }) => text || start < end);
  }

  /** Returns a separator in the style of `templateNode`, followed by `literal`. */
  private formatAssignment(literal: string, templateNode: SourceNode | undefined): string {
    const separator =
      templateNode && templateNode.kind !== 'null'
        ? this.detectSeparator(templateNode)
        : this.defaultSeparator;
    if (literal && !startsOnNextLine(literal)) return separator + literal;
    return (separator.trimEnd() || separator) + literal;
  }

  protected detectSeparator(node: SourceNode): string {
    const { span } = node;
    const textAfterKey = this.source.slice(span.keyEnd, span.valueStart);
    const [separatorText, leadingSpace, operator] = /^([ \t]*)([=:]?)[ \t]*/.exec(textAfterKey) ?? [
      '',
    ];
    // If the line has no value, the space after the operator is inferred from the space before it.
    const hasValue =
      separatorText === textAfterKey &&
      span.valueStart < span.valueEnd &&
      !startsOnNextLine(this.getSourceText(node));
    if (hasValue || !operator) return separatorText || this.defaultSeparator;
    return leadingSpace + operator + (leadingSpace || operator === ':' ? ' ' : '');
  }

  private replaceDocument(value: EditValue): Splice[] {
    const members = expandCollection(value);
    if (!(members instanceof Map))
      throw createUnwritableFault('The root value of this format must be an object');
    const deletions = this.root.children.flatMap((child) => this.deleteEntry(child));
    return [
      ...deletions,
      this.layout.appendLines(this.source.length, this.formatDocumentLines(members)),
    ];
  }

  private convertToText(value: EditValue): string | null {
    if (value === null) this.assertBareKeyAllowed();
    if (!expandCollection(value)) return value === null ? null : String(value);
    throw createUnwritableFault(
      'This format allows only text at this path, not an array or an object',
      (formatOption) => `Use ${formatOption('string')}.`,
    );
  }
}

/** Returns the children of `value`, or undefined if it is a scalar. */
export function expandCollection(value: EditValue): EditCollection | undefined {
  const expanded = value instanceof SourceValue ? value.expand() : value;
  return isEditCollection(expanded) ? expanded : undefined;
}

function listValueEnds(node: SourceNode): number[] {
  const isContainer = node.kind === 'object' || node.kind === 'array';
  return isContainer ? node.children.flatMap(listValueEnds) : [node.span.valueEnd];
}

function startsOnNextLine(literal: string): boolean {
  return /^[ \t]*[\r\n]/.test(literal);
}
