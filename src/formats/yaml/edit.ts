import { OBJECT } from '../../engine/kernels/tape.ts';
import { type DecodedValue, getValueType, mapScalars } from '../../value/value.ts';
import {
  type Addition,
  type ChildChanges,
  createDeletion,
  createInsertion,
  createUnwritableFault,
  type EditorFactory,
  type SourceTextEditor,
  type Splice,
} from '../format.ts';
import { deleteLeadingComments, NO_COMMENTS } from '../shared/editing/attached-comments.ts';
import { CommaList, groupByPreviousIndex } from '../shared/editing/bracketed-lists.ts';
import { type SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import {
  type EditCollection,
  type EditValue,
  SourceValue,
} from '../shared/editing/source-value.ts';
import { mergeInsertions } from '../shared/editing/splice-lists.ts';
import { AnchorRelocator } from './edit-anchors.ts';
import { insertDocument, removeDocuments, replaceDocuments } from './edit-documents.ts';
import { canUseBlockScalar, ValueReplacement } from './edit-replace.ts';
import { indentLines, normalizeExponent, YamlStyle } from './edit-style.ts';
import { COMMENTS, YamlSyntax } from './edit-syntax.ts';
import { YamlSourceReader } from './edit-yaml-source.ts';
import { isPlain } from './literals.ts';

interface PendingChanges {
  removedNodes: Set<SourceNode>;
  movedNodes: Set<SourceNode>;
  additions: ChildChanges['additions'];
}

function collectAdditions(additions: ChildChanges['additions']): EditCollection {
  if (additions[0].key === undefined) return additions.map(({ value }) => value);
  return new Map(additions.map(({ key = '', value }) => [key, value]));
}

export class YamlEditor extends SourceNodeEditor implements SourceTextEditor<SourceNode> {
  readonly syntax = new YamlSyntax(this.source, this.root, this.layout);
  private readonly sourceReader = new YamlSourceReader(this, this.syntax);
  readonly style = new YamlStyle(this.layout.sample, this.sourceReader, this.layout.lineBreak);
  private readonly relocator = new AnchorRelocator(this, this.root);
  /** By original container, to which aliases and merges give many paths. */
  private readonly pendingChanges = new Map<SourceNode, PendingChanges>();
  warning: string | undefined;

  coerceValue(value: DecodedValue): DecodedValue {
    return mapScalars(value, normalizeExponent);
  }

  /** A stream with only one remaining document is equivalent to that document. */
  canonicalize(root: DecodedValue): DecodedValue {
    if (!this.syntax.isStream || !Array.isArray(root) || root.length > 1) return root;
    return root.length === 0 ? null : this.canonicalize(root[0]);
  }

  /** A plain `no` is a string here but a boolean in YAML 1.1, so setting that string must quote it. */
  isAmbiguousLiteral(node: SourceNode): boolean {
    return node.kind === 'string' && /^(?:yes|no|on|off)$/i.test(this.getSourceText(node));
  }

  replace(target: SourceNode, value: EditValue): Splice[] {
    const { root, syntax, source } = this;
    if (target === root && syntax.isStream) return [replaceDocuments(this, root, value)];
    if (target === root && root.span.valueEnd === 0) {
      return [this.layout.appendLines(source.length, this.style.formatDocument(value))];
    }
    const node = syntax.resolveOriginal(target);
    const splices = new ValueReplacement(this, node, value).createSplices();
    const anchor =
      getValueType(value) !== OBJECT &&
      this.relocator.isMergeSource(node) &&
      this.relocator.findAnchor(node);
    if (!anchor) {
      if (this.getSourceText(node).includes('&')) this.relocator.markRemoved(node.children);
      return splices;
    }
    this.relocator.markRemoved([node]);
    return [createDeletion(this.layout.skipSpacesBackward(anchor.start), anchor.end), ...splices];
  }

  rename(target: SourceNode, key: string): Splice[] {
    const node = this.resolveEntry(target);
    const { keyStart: start, keyEnd: end } = node.span;
    const styleSample = isPlain(node.key ?? '') ? this.source[start] : '';
    return [
      { start, end, text: this.style.formatString(key, styleSample, this.syntax.isInFlow(node)) },
    ];
  }

  /** Defers the splices to `finish`, when every change to each original container is known. */
  editChildren(
    target: SourceNode,
    { removedIndexes, movedIndexes, additions }: ChildChanges,
  ): Splice[] {
    const container = this.resolveAlias(target);
    if (container === this.root && this.syntax.isStream) {
      return [
        ...removeDocuments(this, container, removedIndexes),
        ...mergeInsertions(
          additions.map((addition, order) =>
            insertDocument(this, container, addition, order === 0 && addition.index === 0),
          ),
        ),
      ];
    }
    for (const index of removedIndexes) {
      const node = this.resolveEntry(container.getChild(index));
      const { removedNodes, movedNodes } = this.getPendingChanges(node.parent as SourceNode);
      removedNodes.add(node);
      if (movedIndexes.has(index)) movedNodes.add(node);
    }
    if (additions.length > 0) this.getPendingChanges(container).additions = additions;
    return [];
  }

  finish(): Splice[] {
    const splices = [...this.pendingChanges].flatMap(([container, changes]) =>
      this.applyChanges(container, changes),
    );
    const relocations = this.relocator.createRelocationSplices(this.sourceReader.movedNodes);
    if (relocations.length > 0) {
      this.warning =
        'An alias still references the old value, so its source text would move to that alias.';
    }
    return [...splices, ...relocations];
  }

  private getPendingChanges(container: SourceNode): PendingChanges {
    const changes = this.pendingChanges.get(container) ?? {
      removedNodes: new Set(),
      movedNodes: new Set(),
      additions: [],
    };
    this.pendingChanges.set(container, changes);
    return changes;
  }

  /** Returns the node whose text defines the entry `target`. */
  private resolveEntry(target: SourceNode): SourceNode {
    const node = this.syntax.resolveOriginal(target);
    if (node.parent && node.span.via === node.parent.span.via) return node;
    throw createUnwritableFault(
      'Cannot delete a key that comes from a merge (<<) whose source has no path',
    );
  }

  private applyChanges(container: SourceNode, changes: PendingChanges): Splice[] {
    const { syntax } = this;
    const { removedNodes, movedNodes, additions } = changes;
    const removed = [...removedNodes].sort((left, right) => left.index - right.index);
    this.relocator.markRemoved(removed);
    const isEmpty =
      container.length === 0 && /^(?:\{ *\}|\[ *\]|)$/.test(this.getSourceText(container));
    if (isEmpty) return this.replace(container, collectAdditions(additions));
    if (syntax.isBracketed(container)) return this.editFlowCollection(container, changes);
    if (syntax.isInFlow(container)) {
      // A single pair in a flow sequence has no braces, and needs them for any other member count.
      const members = container.children
        .filter((child) => !removedNodes.has(child))
        .map((child) => ({ index: 0, key: child.key ?? '', value: child.createMovedValue() }));
      const value =
        members.length + additions.length > 0
          ? collectAdditions([...members, ...additions])
          : new Map();
      return new ValueReplacement(this, container, value).createSplices();
    }
    const commentDeletions = [...movedNodes].flatMap((node) =>
      deleteLeadingComments(
        this.layout,
        this.sourceReader.findNodeComments(node),
        syntax.findEntryStart(node),
      ),
    );
    const hasMergeEntry = (): boolean => syntax.listEntries(container).length > removed.length;
    if (additions.length > 0 || removed.length < container.length || hasMergeEntry())
      return [...commentDeletions, ...this.editBlockCollection(container, removed, additions)];
    const emptyValue = container.kind === 'array' ? [] : new Map();
    const replacement = new ValueReplacement(this, container, emptyValue).createSplices();
    // The replacement covers the comments between the entries, but not those around them.
    const { valueStart, valueEnd } = container.span;
    const splices = [...commentDeletions.filter(({ end }) => end <= valueStart), ...replacement];
    if (
      movedNodes.has(removed[removed.length - 1]) &&
      !/[\r\n]/.test(this.getSourceText(container))
    )
      splices.push(createDeletion(valueEnd, this.layout.findLineEnd(valueEnd)));
    return splices;
  }

  private resolveAlias(node: SourceNode): SourceNode {
    const resolved = this.syntax.resolveAlias(node);
    if (!resolved)
      throw createUnwritableFault('Cannot edit through this alias: its anchored value has no path');
    return resolved;
  }

  private createCommaList(
    { span }: SourceNode,
    entries: ReturnType<YamlSyntax['listEntries']>,
  ): CommaList {
    const range = { start: span.valueStart, end: span.valueEnd };
    const getItem = (index: number): (typeof entries)[number] => entries[index];
    return new CommaList(this.layout, {
      range,
      length: entries.length,
      getItemRange: getItem,
      commentPattern: COMMENTS,
    });
  }

  /** Returns source text of the adjacent sibling's value and key, if it shows a quoting style. */
  private getStyleSamples(
    container: SourceNode,
    { index, key }: Addition<EditValue>,
  ): { styleSample: string; keyStyleSample: string } {
    const sibling = container.findChild(Math.max(0, index - 1));
    if (!sibling) return { styleSample: '', keyStyleSample: '' };
    const isQuotingOptional =
      sibling.kind === 'string' && (key === undefined || isPlain(String(sibling.getValue())));
    return {
      styleSample: isQuotingOptional ? this.getSourceText(sibling) : '',
      keyStyleSample: isPlain(sibling.key ?? '') ? this.source[sibling.span.keyStart] : '',
    };
  }

  private editFlowCollection(
    container: SourceNode,
    { removedNodes, movedNodes, additions }: PendingChanges,
  ): Splice[] {
    const { style, layout } = this;
    const entries = this.syntax.listEntries(container);
    const findIndexes = (nodes: ReadonlySet<SourceNode>): number[] =>
      entries.flatMap(({ node }, index) => (node && nodes.has(node) ? [index] : []));
    const insertions = additions.map((addition) => {
      const { index, key, value } = addition;
      const { styleSample, keyStyleSample } = this.getStyleSamples(container, addition);
      const label =
        key === undefined ? '' : `${style.formatKey(key, value, keyStyleSample, true)}: `;
      return {
        index: index === container.length ? entries.length : Math.min(index, entries.length),
        comments:
          value instanceof SourceValue ? this.sourceReader.findComments(value) : NO_COMMENTS,
        formatItem: (): string => {
          const text = label + style.formatFlow(value, styleSample);
          return text.includes(layout.lineBreak)
            ? style.indentContinuationLines(text, layout.getColumn(container.span.valueStart))
            : text;
        },
      };
    });
    return this.createCommaList(container, entries).editItems(
      {
        removedIndexes: findIndexes(removedNodes),
        movedIndexes: new Set(findIndexes(movedNodes)),
        insertions,
      },
      { spaceAfterComma: ' ', padding: '' },
    );
  }

  private editBlockCollection(
    container: SourceNode,
    removed: readonly SourceNode[],
    additions: ChildChanges['additions'],
  ): Splice[] {
    const { layout, syntax } = this;
    const start = syntax.findCollectionStart(container);
    const column = layout.getColumn(start);
    const removedIndexes = new Set(removed.map(({ index }) => index));
    const groups = groupByPreviousIndex(additions, removedIndexes);
    const splices: Splice[] = [];
    let replacesFirstEntry = false;
    for (const [previousIndex, group] of groups) {
      const previous = container.findChild(previousIndex);
      const isAppended =
        group[0].key !== undefined && group[0].index === container.length && removed.length === 0;
      if (previous || isAppended) {
        const end = syntax.findValueEnd(
          previous && !isAppended && previous.span.via === container.span.via
            ? previous
            : container,
        );
        const { value } = group[group.length - 1];
        const includesTrailingBlankLines =
          value instanceof SourceValue && syntax.endsWithKeptLines(this.getNode(value.indexPath));
        splices.push(
          layout.insertLinesAfter(
            includesTrailingBlankLines ? this.findLastBlankLine(end) : end,
            this.formatEntries(container, group, column, canUseBlockScalar(this, end, column)),
          ),
        );
        continue;
      }
      const first = syntax.findFirstOwnChild(container);
      const isFirstEntry = first !== undefined && syntax.findEntryStart(first) === start;
      replacesFirstEntry =
        isFirstEntry && removedIndexes.has(first.index) && !layout.isAtLineStart(start);
      const lines = this.formatEntries(container, group, column, removed.length === 0);
      const text = lines.join(layout.lineBreak).slice(column);
      if (first && replacesFirstEntry)
        splices.push({ start, end: layout.findLineEnd(syntax.findValueEnd(first)), text });
      else if (!layout.isAtLineStart(start))
        splices.push(createInsertion(start, text + layout.lineBreak + ' '.repeat(column)));
      else
        splices.push(
          layout.insertLinesBefore(
            isFirstEntry && !removedIndexes.has(first.index)
              ? this.sourceReader.findNodeComments(first).start
              : start,
            lines,
          ),
        );
    }
    return [
      ...this.removeFromBlock(replacesFirstEntry ? removed.slice(1) : removed),
      ...mergeInsertions(splices),
    ];
  }

  private formatEntries(
    container: SourceNode,
    additions: ChildChanges['additions'],
    column: number,
    canUseBlock: boolean,
  ): string[] {
    const { style } = this;
    const lines = additions.flatMap((addition) => {
      const { key, value } = addition;
      const { styleSample, keyStyleSample } = this.getStyleSamples(container, addition);
      const label =
        key === undefined ? undefined : style.formatKey(key, value, keyStyleSample, false);
      return style.formatEntry(label, value, styleSample, canUseBlock);
    });
    return indentLines(lines, column);
  }

  /** Returns an offset on the last of the blank lines after the line of `offset`, or else `offset`. */
  private findLastBlankLine(offset: number): number {
    const { layout } = this;
    const lineEnd = layout.findLineEnd(offset);
    const nextLineStart = layout.findLineStart(layout.findCharacter(/\S/, lineEnd));
    return Math.max(offset, nextLineStart - layout.lineBreak.length);
  }

  /** If a removed entry shares its line with a dash, the next entry moves up to that line. */
  private removeFromBlock(removed: readonly SourceNode[]): Splice[] {
    const { layout } = this;
    const removedNodes = new Set<SourceNode | undefined>(removed);
    let previousDeletionEnd = -1;
    let followsKeptLines = false;
    return removed.map((node) => {
      const start = this.syntax.findEntryStart(node);
      const end = this.syntax.findValueEnd(node);
      if (!removedNodes.has(node.previousSibling))
        followsKeptLines = this.syntax.endsWithKeptLines(node.previousSibling);
      if (layout.isAtLineStart(start) && start !== previousDeletionEnd)
        return layout.deleteLines(start, followsKeptLines ? this.findLastBlankLine(end) : end);
      previousDeletionEnd = layout.findCharacter(/\S/, layout.findLineEnd(end));
      return createDeletion(start, previousDeletionEnd);
    });
  }
}

export const createEditor: EditorFactory = (reader) => new YamlEditor(reader);
