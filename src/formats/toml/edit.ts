import type { Fault } from '../../errors.ts';
import {
  type Addition,
  type ChildChanges,
  createUnwritableFault,
  type EditorFactory,
  type SourceTextEditor,
  type Splice,
} from '../format.ts';
import {
  attachComments,
  deleteLeadingComments,
  NO_COMMENTS,
} from '../shared/editing/attached-comments.ts';
import { CommaList, type ListInsertion } from '../shared/editing/bracketed-lists.ts';
import { type SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import {
  type EditValue,
  isNonEmptyCollection,
  SourceValue,
} from '../shared/editing/source-value.ts';
import { mergeInsertions } from '../shared/editing/splice-lists.ts';
import { formatDottedKey, TomlStyle } from './edit-style.ts';
import { COMMENTS, TomlSyntax } from './edit-syntax.ts';
import { TomlSourceReader } from './edit-toml-source.ts';
import { formatKey } from './literals.ts';

function createNonTableItemError(): Fault {
  return createUnwritableFault(
    'An array of [[tables]] can contain only tables',
    'Set the whole array instead.',
  );
}

export class TomlEditor extends SourceNodeEditor implements SourceTextEditor<SourceNode> {
  private readonly syntax = new TomlSyntax(this);
  private readonly sourceReader = new TomlSourceReader(this, this.syntax);
  private readonly style = new TomlStyle(
    this.layout.sample,
    this.layout.lineBreak,
    this.sourceReader,
  );
  private readonly tablesWithNewHeader = new Set<SourceNode>();

  replace(node: SourceNode, value: EditValue): Splice[] {
    return [...this.replaceNode(node, value), ...this.writeDisplacedComments(node)];
  }

  /** Replaces the key's segment in every header and dotted key that defines `node`. */
  rename(node: SourceNode, key: string): Splice[] {
    const { syntax } = this;
    return [...syntax.listDefiningPairs(node), ...syntax.listDefiningSections(node)].map(
      (definition) => {
        const segments = syntax.listKeySegments(definition);
        const segment = segments[segments.length - 1 - syntax.getKeyPath(definition, node).length];
        return { ...segment, text: formatKey(key) };
      },
    );
  }

  editChildren(container: SourceNode, changes: ChildChanges): Splice[] {
    const { syntax } = this;
    const { removedIndexes, movedIndexes, additions } = changes;
    const form = syntax.getForm(container);
    const isInline = syntax.getForm(syntax.findEnclosingTable(container)) === 'value';
    const moved = isInline ? [] : [...movedIndexes].map((index) => container.getChild(index));
    const commentDeletions = moved.flatMap((node) => this.deleteComments(node));
    // An implicitly defined table or array would disappear with its last child.
    if (
      removedIndexes.length === container.length &&
      additions.length === 0 &&
      (form === 'prefix' || form === 'sections')
    )
      return [
        ...commentDeletions,
        ...this.rewriteMember(container, form === 'prefix' ? new Map() : []),
      ];
    if (isInline)
      return [...this.editInline(container, changes), ...this.writeDisplacedComments(container)];
    const removed = removedIndexes.map((index) => container.getChild(index));
    const deletions = this.deleteDefinitions(
      removed.flatMap((node) => syntax.listDefiningPairs(node)),
      removed.flatMap((node) => syntax.listDefiningSections(node)),
    );
    const paragraphDeletions = moved
      .flatMap((node) => syntax.listDefiningSections(node))
      .map((section) =>
        this.layout.deleteParagraph(
          this.sourceReader.findNodeComments(section).start,
          section.span.valueEnd,
        ),
      );
    // Pairs must precede the sections that are inserted at the same offset.
    const insertions = additions.map((addition) => this.insertChild(container, addition));
    const orderedInsertions = insertions.toSorted(
      (left, right) => Number(left.isSection) - Number(right.isSection),
    );
    return [
      ...commentDeletions,
      ...paragraphDeletions,
      ...deletions,
      ...mergeInsertions(orderedInsertions.map(({ splice }) => splice)),
    ];
  }

  /** Deletes the comments above each pair and header that defines `node`. */
  private deleteComments(node: SourceNode): Splice[] {
    const { syntax, layout, sourceReader } = this;
    return [...syntax.listDefiningPairs(node), ...syntax.listDefiningSections(node)].flatMap(
      (definition) =>
        deleteLeadingComments(
          layout,
          sourceReader.findNodeComments(definition),
          syntax.findEntryStart(definition),
        ),
    );
  }

  /** Writes the comments that an inline value could not contain above the pair that contains `node`. */
  private writeDisplacedComments(node: SourceNode): Splice[] {
    const { syntax } = this;
    const leading = this.style.displacedComments.splice(0);
    if (leading.length === 0) return [];
    let pair = node;
    for (let ancestor = node.parent; ancestor && ancestor !== this.root; ancestor = ancestor.parent)
      if (syntax.getForm(ancestor) === 'value') pair = ancestor;
    const start = syntax.findEntryStart(pair);
    return attachComments(this.layout, { start, end: start }, { ...NO_COMMENTS, leading });
  }

  private replaceNode(node: SourceNode, value: EditValue): Splice[] {
    const { syntax, layout, style } = this;
    const form = syntax.getForm(node);
    const { valueStart: start, valueEnd: end } = node.span;
    if (form === 'value') {
      const comments = style.findComments(value);
      const entry =
        comments === NO_COMMENTS ? undefined : { start: syntax.findEntryStart(node), end };
      return [
        ...(entry ? attachComments(layout, entry, comments) : []),
        { start, end, text: this.formatReplacement(node, value) },
      ];
    }
    if (form === 'section' && style.isTable(value)) {
      style.displaceComments(value);
      const body = style.formatTableBody(syntax.getKeyPath(node), value);
      const deletions = this.deleteDefinitions(
        syntax.listChildPairs(node),
        syntax.listChildSections(node),
      );
      if (node !== this.root) return [layout.insertLinesAfter(start, body), ...deletions];
      const insertOffset = deletions.reduce(
        (minimum, splice) => Math.min(minimum, splice.start),
        end,
      );
      return [layout.appendLines(insertOffset, body.slice(body[0] === '' ? 1 : 0)), ...deletions];
    }
    if (node === this.root)
      throw createUnwritableFault('The root of a TOML document must be an object');
    if (node.key === undefined) throw createNonTableItemError();
    return this.rewriteMember(node, value);
  }

  private insertChild(
    container: SourceNode,
    { index, key = '', value }: Addition<EditValue>,
  ): { splice: Splice; isSection: boolean } {
    const { syntax, style } = this;
    const isItem = syntax.getForm(container) === 'sections';
    if (isItem && !style.isTable(value)) throw createNonTableItemError();
    const hasSections =
      container === this.root ||
      value instanceof SourceValue ||
      syntax.listChildSections(container).length > 0;
    if (!isItem && !(hasSections && style.isSectionLike(value)))
      return { splice: this.addPair(container, key, value, [], index), isSection: false };
    const lines = style.formatSections(
      [...syntax.getKeyPath(container), ...(isItem ? [] : [key])],
      value,
      isItem,
    );
    return { splice: this.addSections(container, index, lines), isSection: true };
  }

  /** `lines` start with a blank line. */
  private addSections(container: SourceNode, index: number, lines: string[]): Splice {
    const { syntax, layout } = this;
    const previous = container.findChild(index - 1);
    const next = container.findChild(index);
    if (
      previous &&
      (container.kind === 'array' || (next && syntax.listDefiningSections(previous).length > 0))
    )
      return layout.insertLinesAfter(syntax.findTableEnd(previous), lines);
    const nextSection = next && syntax.listChildSections(container)[0];
    if (nextSection)
      return layout.insertLinesBefore(this.sourceReader.findNodeComments(nextSection).start, [
        ...lines.slice(1),
        '',
      ]);
    const enclosingPairs = syntax.listChildPairs(syntax.findEnclosingTable(container));
    const end = Math.max(
      syntax.findTableEnd(container),
      enclosingPairs.at(-1)?.span.valueEnd ?? -1,
    );
    return end < 0
      ? layout.appendLines(this.root.span.valueEnd, lines.slice(1))
      : layout.insertLinesAfter(end, lines);
  }

  private formatReplacement(node: SourceNode, value: EditValue): string {
    const { layout } = this;
    const firstItem = node.kind === 'array' ? node.firstChild : undefined;
    const newline = layout.getIndentedNewline(node.span.valueStart);
    const isMultiline = firstItem && layout.isAtLineStart(firstItem.span.valueStart);
    const indentUnit = isMultiline
      ? layout.getIndentedNewline(firstItem.span.valueStart).slice(newline.length)
      : '';
    return this.style.formatValue(
      value,
      this.getSourceText(firstItem ?? node),
      isMultiline ? { newline, indentUnit } : undefined,
    );
  }

  private deleteDefinitions(
    pairs: readonly SourceNode[],
    sections: readonly SourceNode[],
  ): Splice[] {
    const { layout } = this;
    return [
      ...pairs.map(({ span }) => layout.deleteLines(span.keyStart, span.valueEnd)),
      ...sections.map(({ span }) => layout.deleteParagraph(span.valueStart, span.valueEnd)),
    ];
  }

  /** Replaces a member that is not a single value, at its first line if possible. */
  private rewriteMember(node: SourceNode, value: EditValue): Splice[] {
    const { syntax, layout, style } = this;
    const parent = node.parent as SourceNode;
    const enclosingTable = syntax.findEnclosingTable(parent);
    const [pair, ...pairs] = syntax.listDefiningPairs(node);
    const sections = syntax.listDefiningSections(node);
    if (pair) {
      const text = style.formatPair(syntax.getKeyPath(node, enclosingTable), value);
      const end = pair.span.valueEnd;
      if (syntax.getForm(enclosingTable) === 'value') {
        const removals =
          pairs.length > 0 ? this.editInlineItems(enclosingTable, pairs, [], []) : [];
        return [{ start: syntax.findEntryStart(pair), end, text }, ...removals];
      }
      const start = layout.skipSpacesForward(layout.findLineStart(pair.span.keyStart));
      return [{ start, end, text }, ...this.deleteDefinitions(pairs, sections)];
    }
    if (!style.isSectionLike(value)) {
      return [
        this.addPair(parent, node.key ?? '', value, sections),
        ...this.deleteDefinitions([], sections),
      ];
    }
    const [{ span }, ...otherSections] = sections;
    const text = style
      .formatSections(syntax.getKeyPath(node), value)
      .slice(1)
      .join(layout.lineBreak);
    return [
      { start: span.valueStart, end: layout.findLineEnd(span.valueEnd), text },
      ...this.deleteDefinitions([], otherSections),
    ];
  }

  /** Adds a pair to a non-inline `table`. The same edit removes `deletedSections`. */
  private addPair(
    table: SourceNode,
    key: string,
    value: EditValue,
    deletedSections: readonly SourceNode[],
    index = table.length,
  ): Splice {
    const { syntax, layout, style } = this;
    const pairs = syntax.listChildPairs(table);
    if (pairs.length > 0) {
      const keys = [...syntax.getKeyPath(table, syntax.findEnclosingTable(table)), key];
      const previous = index < table.length ? table.findChild(index - 1) : undefined;
      const adjacentPair =
        (previous && syntax.listDefiningPairs(previous).at(-1)) ??
        pairs[index === 0 ? 0 : pairs.length - 1];
      const indentation = layout.getIndentation(adjacentPair.span.keyStart);
      const lines = style.formatPairLines(keys, value).map((line) => indentation + line);
      return index === 0
        ? layout.insertLinesBefore(this.sourceReader.findNodeComments(adjacentPair).start, lines)
        : layout.insertLinesAfter(adjacentPair.span.valueEnd, lines);
    }
    const pairLines = style.formatPairLines([key], value);
    if (table !== this.root && syntax.getForm(table) === 'section')
      return layout.insertLinesAfter(table.span.valueStart, pairLines);
    // An implicit table is given its header once, with its first pair.
    const needsHeader = table !== this.root && !this.tablesWithNewHeader.has(table);
    this.tablesWithNewHeader.add(table);
    const lines = needsHeader
      ? [`[${formatDottedKey(syntax.getKeyPath(table))}]`, ...pairLines]
      : pairLines;
    const [firstSection] = syntax.listChildSections(table);
    if (!firstSection) return layout.appendLines(table.span.valueEnd, lines);
    if (!deletedSections.includes(firstSection))
      return layout.insertLinesBefore(this.sourceReader.findNodeComments(firstSection).start, [
        ...lines,
        '',
      ]);
    return layout.insertLinesBefore(this.deleteDefinitions([], [firstSection])[0].start, lines);
  }

  private editInline(
    container: SourceNode,
    { removedIndexes, movedIndexes, additions }: ChildChanges,
  ): Splice[] {
    const { syntax, style } = this;
    const enclosingTable = syntax.findEnclosingTable(container);
    const items = syntax.listChildPairs(enclosingTable);
    const listPairs = (indexes: Iterable<number>): SourceNode[] =>
      [...indexes].flatMap((index) => syntax.listDefiningPairs(container.getChild(index)));
    const hasItemPerChild = container === enclosingTable && items.length === container.length;
    const insertions = additions.map(({ index, key, value }) => {
      const styleSample =
        items.length > 0 && !isNonEmptyCollection(value)
          ? this.getSourceText(items[items.length - 1])
          : '';
      return {
        index: hasItemPerChild ? index : items.length,
        comments: key === undefined ? style.findComments(value) : style.displaceComments(value),
        formatItem: (): string =>
          key === undefined
            ? style.formatValue(value, styleSample)
            : style.formatPair([...syntax.getKeyPath(container, enclosingTable), key], value),
      };
    });
    return this.editInlineItems(
      enclosingTable,
      listPairs(removedIndexes),
      listPairs(movedIndexes),
      insertions,
    );
  }

  private editInlineItems(
    enclosingTable: SourceNode,
    removedPairs: readonly SourceNode[],
    movedPairs: readonly SourceNode[],
    insertions: readonly ListInsertion[],
  ): Splice[] {
    const itemRanges = this.syntax.getItemRanges(enclosingTable);
    const ranges = [...itemRanges.values()];
    const findIndexes = (pairs: readonly SourceNode[]): number[] => {
      const pairSet = new Set(pairs);
      return [...itemRanges.keys()].flatMap((item, index) => (pairSet.has(item) ? [index] : []));
    };
    const list = new CommaList(this.layout, {
      range: { start: enclosingTable.span.valueStart, end: enclosingTable.span.valueEnd },
      length: ranges.length,
      getItemRange: (index) => ranges[index],
      commentPattern: COMMENTS,
    });
    return list.editItems(
      {
        removedIndexes: findIndexes(removedPairs),
        movedIndexes: new Set(findIndexes(movedPairs)),
        insertions,
      },
      { spaceAfterComma: ' ', padding: enclosingTable.kind === 'array' ? '' : ' ' },
    );
  }
}

export const createEditor: EditorFactory = (reader) => new TomlEditor(reader);
