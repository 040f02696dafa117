import { Fault } from '../../errors.ts';
import type { DecodedObject, DecodedValue } from '../../value/value.ts';
import {
  type Addition,
  type ChildChanges,
  createDeletion,
  createInsertion,
  createUnwritableFault,
  type DocumentReader,
  type EditorFactory,
  type Splice,
} from '../format.ts';
import { expandCollection, KeyValueEditor } from '../shared/editing/key-value-editor.ts';
import type { SourceNode } from '../shared/editing/source-node.ts';
import { type EditObject, type EditValue, SourceValue } from '../shared/editing/source-value.ts';
import type { InMemoryReader } from '../shared/in-memory-reader.ts';
import { countUpTo } from '../shared/transcript/string-scanning.ts';
import { detectDialectBySections } from './dialect-detection.ts';
import { DIALECT_RULES, type DialectRules, INCLUDE_DIRECTIVE } from './dialect-rules.ts';
import type { IniTranscript, SectionHeader } from './parse.ts';

/** A header, and the offset of the next header or of the end of the file. */
interface SectionOccurrence {
  header: SectionHeader;
  end: number;
}

function isSection(value: EditValue): boolean {
  return expandCollection(value) instanceof Map;
}

function hasBarePercent(text: string): boolean {
  return text.replace(/%%|%\([^()%]+\)s/g, '').includes('%');
}

class IniEditor extends KeyValueEditor {
  protected readonly defaultSeparator: string;
  protected readonly commentLine = /^[ \t]*[;#]/;
  private readonly transcript: IniTranscript;
  private readonly rules: DialectRules;
  /** Keyed by `SectionHeader.sectionStart`. */
  private occurrencesBySection: Map<number, SectionOccurrence[]> | undefined;
  /** The results of `replace`, `rename` and `editChildren` so far. */
  private readonly spliceGroups: Splice[][] = [];

  constructor(reader: DocumentReader) {
    super(reader);
    this.transcript = (reader as InMemoryReader).transcript as IniTranscript;
    this.rules = DIALECT_RULES[this.transcript.dialect];
    this.defaultSeparator =
      this.rules.defaultSeparator ?? (/^[ \t]*[\w.-]+=/m.test(this.layout.sample) ? '=' : ' = ');
  }

  /** An empty array has no lines, and a repeatable key that occurs once is its only item. */
  canonicalize(root: DecodedValue): DecodedValue {
    if (!(root instanceof Map)) return root;
    const members: DecodedObject = new Map();
    for (const [key, value] of root) {
      if (!Array.isArray(value)) members.set(key, this.canonicalize(value));
      else if (value.length === 1 && this.isRepeatable(key)) members.set(key, value[0]);
      else if (value.length > 0) members.set(key, value);
    }
    return members;
  }

  override replace(node: SourceNode, value: EditValue): Splice[] {
    return this.recordSplices(this.replaceNode(node, value));
  }

  override rename(node: SourceNode, key: string): Splice[] {
    return this.recordSplices(this.renameNode(node, key));
  }

  override editChildren(container: SourceNode, changes: ChildChanges): Splice[] {
    const splices = super.editChildren(container, changes);
    return this.recordSplices([...this.restoreHeader(container, changes, splices), ...splices]);
  }

  /**
   * Rejects an edit that changes the dialect detected from the sections, unless the file has no
   * section before or after it.
   */
  finish(): Splice[] {
    const { dialect, isDialectFromSections, listHeaders } = this.transcript;
    if (!isDialectFromSections || listHeaders().length === 0) return [];
    let editedText = '';
    let offset = 0;
    const splices = this.spliceGroups.flat().sort((left, right) => left.start - right.start);
    for (const { start, end, text } of splices) {
      editedText += this.source.slice(offset, start) + text;
      offset = Math.max(offset, end);
    }
    editedText += this.source.slice(offset);
    const editedDialect = detectDialectBySections(editedText);
    if (editedDialect === dialect || !/^[ \t]*\[/m.test(editedText)) return [];
    throw createUnwritableFault(
      `The edit would change the detected INI dialect from ${dialect} to ${editedDialect}`,
      (formatOption) =>
        `Specify ${formatOption('dialect', dialect)}, here and whenever the file is read.`,
    );
  }

  private recordSplices(splices: Splice[]): Splice[] {
    this.spliceGroups.push(splices);
    return splices;
  }

  private replaceNode(node: SourceNode, value: EditValue): Splice[] {
    const { parent, key, span } = node;
    const isScalar = node.kind === 'string' || node.kind === 'null';
    const collection = expandCollection(value);
    if (!parent || key === undefined || (isScalar && !collection))
      return super.replace(node, value);
    if (node.kind === 'object' && collection instanceof Map)
      return this.replaceSection(node, collection);
    if (node.kind === 'object' || collection instanceof Map) {
      const addition = { index: parent.length, key, value };
      return [
        ...this.deleteEntry(node),
        ...this.addChildren(parent, [addition], new Set([node.index])),
      ];
    }
    const entries = isScalar ? [node] : node.children;
    if (this.isRepeatable(key) || (!isScalar && collection))
      return this.replaceEntries(key, entries, collection ?? [value]);
    return [
      this.layout.insertLinesBefore(span.keyStart, this.formatEntryLines(key, value, entries[0])),
      ...this.deleteEntry(node),
    ];
  }

  private renameNode(node: SourceNode, key: string): Splice[] {
    if (node.kind === 'array') {
      const itemKey = this.formatItemKey(key);
      return node.children.flatMap((item) => super.rename(item, itemKey));
    }
    if (node.kind !== 'object') return super.rename(node, key);
    const depth = node.parent === this.root ? 0 : 1;
    const name = this.formatSectionName(key, depth);
    return [node, ...node.children.filter(({ kind }) => kind === 'object')]
      .flatMap((section) => this.listOccurrences(section))
      .map(({ header: { nameRanges } }) => ({
        start: depth === 0 ? nameRanges[0].start : nameRanges[0].end,
        end: nameRanges[depth].end,
        text: depth === 0 ? name : ` ${name}`,
      }));
  }

  /** A section that only its subsections implied needs a header when `deletions` empty it. */
  private restoreHeader(section: SourceNode, changes: ChildChanges, deletions: Splice[]): Splice[] {
    const isEmptied =
      changes.additions.length === 0 && changes.removedIndexes.length === section.length;
    if (!isEmptied || section.kind !== 'object' || !section.parent || this.hasHeader(section))
      return [];
    const start = deletions.reduce((offset, splice) => Math.min(offset, splice.start), Infinity);
    return [this.insertSectionLines(start, ['', this.formatHeader(this.getSectionPath(section))])];
  }

  protected override addChildren(
    container: SourceNode,
    additions: ReadonlyArray<Addition<EditValue>>,
    removedIndexes: ReadonlySet<number>,
  ): Splice[] {
    const { layout, source, root } = this;
    if (container.kind === 'array') return super.addChildren(container, additions, removedIndexes);
    const needsHeader = container !== root && !this.hasHeader(container);
    const entryAdditions: Addition<EditValue>[] = [];
    const membersByOffset = new Map<number, EditObject>();
    for (const addition of additions) {
      const { index, key = '', value } = addition;
      if (container === root) this.assertRootMemberAllowed(key, value);
      if (!needsHeader && !isSection(value)) {
        entryAdditions.push(addition);
        continue;
      }
      const offset = this.findSectionOffset(container, index, removedIndexes);
      membersByOffset.set(offset, (membersByOffset.get(offset) ?? new Map()).set(key, value));
    }
    const sectionSplices = [...membersByOffset].map(([offset, members]) => {
      const path = this.getSectionPath(container);
      const lines = this.formatSectionLines(path, members, this.findFinalEntry(root));
      if (offset === source.length) return layout.appendLines(offset, lines.slice(source ? 0 : 1));
      return layout.insertLinesBefore(offset, [...lines.slice(1), '']);
    });
    return [...super.addChildren(container, entryAdditions, removedIndexes), ...sectionSplices];
  }

  protected override insertFirstLines(container: SourceNode, lines: readonly string[]): Splice {
    const { layout } = this;
    if (container.kind === 'array') return this.insertBeforeEntry(container.getChild(0), lines);
    if (container !== this.root) return layout.insertLinesAfter(container.span.valueStart, lines);
    if (container.firstChild?.kind !== 'object') return super.insertFirstLines(container, lines);
    return layout.insertLinesBefore(0, [...lines, '']);
  }

  protected override assertBareKeyAllowed(): void {
    if (!this.rules.hasBareKeys) super.assertBareKeyAllowed();
  }

  protected formatValue(text: string, replacedNode: SourceNode | undefined): string {
    const { layout, rules } = this;
    const sourceText = replacedNode ? this.getSourceText(replacedNode) : '';
    // A value that is already invalid for interpolation is read by a program that disables it.
    if (this.transcript.hasInterpolation && hasBarePercent(text) && !hasBarePercent(sourceText))
      throw this.createDialectFault(
        'interpolates % in this file, so configparser would reject this string',
        'Write a literal percent sign as %%.',
      );
    // Quotes that are part of the value are not a style to preserve.
    const hasLiteralQuotes = /^["']/.test(sourceText) && sourceText === replacedNode?.getValue();
    const end = replacedNode?.span.valueEnd ?? 0;
    const trailingText = replacedNode ? this.source.slice(end, layout.findLineEnd(end)) : '';
    const literal = rules
      .listLiterals(text, hasLiteralQuotes ? '' : sourceText)
      .map((candidate) => this.indentContinuationLines(candidate, replacedNode))
      .find((candidate) => this.decodeLiteral(candidate + trailingText) === text);
    if (literal !== undefined) return literal;
    throw this.createDialectFault(
      'cannot represent this string: it would read back as a different value',
      'Check it for line breaks, a final backslash, and leading, trailing or repeated spaces.',
    );
  }

  protected formatKey(key: string): string {
    const name = this.rules.hasBracketArrays ? key.replace(/\[\]$/, '') : key;
    if (this.rules.validKey.test(name)) return key;
    throw this.createDialectFault(`does not allow the key ${JSON.stringify(key)}`);
  }

  protected override formatLinePrefix(templateNode: SourceNode | undefined): string {
    if (templateNode) return super.formatLinePrefix(templateNode);
    return this.rules.defaultIndentation ?? '';
  }

  protected override detectSeparator(node: SourceNode): string {
    const isDirective = INCLUDE_DIRECTIVE.test(node.key ?? node.parent?.key ?? '');
    return isDirective ? this.defaultSeparator : super.detectSeparator(node);
  }

  protected override formatEntryLines(
    key: string,
    value: EditValue,
    templateNode: SourceNode | undefined,
  ): string[] {
    const items = expandCollection(value);
    const itemKey = Array.isArray(items) ? this.formatItemKey(key) : key;
    return (Array.isArray(items) ? items : [value]).flatMap((item) =>
      INCLUDE_DIRECTIVE.test(itemKey) && typeof item === 'string'
        ? [`${itemKey} ${item}`]
        : super.formatEntryLines(itemKey, item, templateNode),
    );
  }

  protected override formatDocumentLines(members: EditObject): string[] {
    return this.formatSectionLines([], members, undefined);
  }

  protected override deleteEntry(node: SourceNode, isMoved = false): Splice[] {
    if (node.kind !== 'object' && node.kind !== 'array') {
      const { keyStart, valueEnd } = node.span;
      if (this.layout.isAtLineStart(keyStart)) return super.deleteEntry(node, isMoved);
      // The entry follows a section header on the same line.
      const start = this.layout.skipSpacesBackward(keyStart);
      return [createDeletion(start, this.layout.findLineEnd(valueEnd))];
    }
    const childDeletions = node.children.flatMap((child) => this.deleteEntry(child, isMoved));
    return node.kind === 'array'
      ? childDeletions
      : [...childDeletions, ...this.deleteSectionHeaders(node, isMoved)];
  }

  private replaceSection(section: SourceNode, members: EditObject): Splice[] {
    const { layout } = this;
    const lines = this.formatSectionLines(
      this.getSectionPath(section),
      members,
      this.listEntries(section).at(-1),
    );
    const deletions = section.children.flatMap((child) => this.deleteEntry(child));
    if (this.hasHeader(section)) {
      const hasOwnHeader = members.size === 0 || ![...members.values()].every(isSection);
      return [
        layout.insertLinesAfter(section.span.valueStart, lines.slice(hasOwnHeader ? 2 : 0)),
        ...deletions,
      ];
    }
    const { start } = deletions.reduce((left, right) => (left.start <= right.start ? left : right));
    return [this.insertSectionLines(start, lines), ...deletions];
  }

  /** Inserts `lines`, which start with a blank line, where a deleted section started. */
  private insertSectionLines(offset: number, lines: readonly string[]): Splice {
    return this.layout.insertLinesBefore(offset, offset === 0 ? [...lines.slice(1), ''] : lines);
  }

  /** Returns the offset for a new section that precedes the child of `container` at `index`. */
  private findSectionOffset(
    container: SourceNode,
    index: number,
    removedIndexes: ReadonlySet<number>,
  ): number {
    for (let nextIndex = index; nextIndex < container.length; nextIndex++) {
      const sibling = container.getChild(nextIndex);
      if (sibling.kind === 'object' && !removedIndexes.has(nextIndex))
        return this.findCommentStart(sibling.span.keyStart);
    }
    return this.source.length;
  }

  /** Replaces the lines of an array with `items`. Lines at either end that match are unchanged. */
  private replaceEntries(
    key: string,
    entries: readonly SourceNode[],
    items: readonly EditValue[],
  ): Splice[] {
    const sharedCount = Math.min(entries.length, items.length);
    let prefixCount = 0;
    let suffixCount = 0;
    const isUnchanged = (index: number): boolean =>
      entries.at(index)?.getValue() === items.at(index);
    while (prefixCount < sharedCount && isUnchanged(prefixCount)) prefixCount++;
    while (prefixCount + suffixCount < sharedCount && isUnchanged(-1 - suffixCount)) suffixCount++;
    const pairedEnd = sharedCount - suffixCount;
    const addedItems = items.slice(pairedEnd, items.length - suffixCount);
    return [
      ...entries
        .slice(0, pairedEnd)
        .flatMap((entry, index) => (isUnchanged(index) ? [] : super.replace(entry, items[index]))),
      ...entries
        .slice(pairedEnd, entries.length - suffixCount)
        .flatMap((entry) => this.deleteEntry(entry)),
      ...(addedItems.length > 0 ? [this.insertEntries(key, entries, pairedEnd, addedItems)] : []),
    ];
  }

  /** Inserts `items` at `index` among `entries`, which are the lines of an array. */
  private insertEntries(
    key: string,
    entries: readonly SourceNode[],
    index: number,
    items: EditValue[],
  ): Splice {
    const templateNode = entries[Math.max(0, index - 1)];
    const lines = this.formatEntryLines(key, items, templateNode);
    if (index === 0) return this.insertBeforeEntry(templateNode, lines);
    return this.layout.insertLinesAfter(templateNode.span.valueEnd, lines);
  }

  private insertBeforeEntry({ span: { keyStart } }: SourceNode, lines: readonly string[]): Splice {
    const { layout } = this;
    if (layout.isAtLineStart(keyStart))
      return layout.insertLinesBefore(this.findCommentStart(keyStart), lines);
    // The entry follows a section header on the same line.
    const text = lines.join(layout.lineBreak).trimStart() + layout.getIndentedNewline(keyStart);
    return createInsertion(keyStart, text);
  }

  private indentContinuationLines(literal: string, replacedNode: SourceNode | undefined): string {
    const { layout } = this;
    if (!this.rules.indentsContinuationLines || !literal.includes('\n')) return literal;
    const end = replacedNode?.span.valueEnd ?? 0;
    const isMultiline = replacedNode && layout.findLineStart(end) > replacedNode.span.keyStart;
    const indentation = isMultiline
      ? layout.getIndentation(end)
      : `${replacedNode ? layout.getIndentation(end) : (layout.indentUnit ?? '')}    `;
    return literal.replace(/\n(?=(.?))/g, (_, next) => layout.lineBreak + (next && indentation));
  }

  /** Returns the value that the parser produces for `literal`, or undefined if it is invalid. */
  private decodeLiteral(literal: string): string | undefined {
    try {
      return this.rules.scanValue(` ${literal}\nkey = value`, 0, 0).text;
    } catch (error) {
      if (error instanceof Fault) return undefined;
      throw error;
    }
  }

  private isRepeatable(key: string): boolean {
    return this.rules.repeatableKey?.test(key) ?? false;
  }

  private createDialectFault(problem: string, hint?: string): Fault {
    return createUnwritableFault(`The ${this.transcript.dialect} INI dialect ${problem}`, hint);
  }

  /** Returns the key of each line of the array at `key`. */
  private formatItemKey(key: string): string {
    if (this.isRepeatable(key)) return key;
    if (this.rules.hasBracketArrays) return `${key}[]`;
    throw this.createDialectFault(
      `cannot represent an array at key ${JSON.stringify(key)}`,
      'Set one string that lists the items.',
    );
  }

  private assertRootMemberAllowed(key: string, value: EditValue): void {
    if (!this.rules.requiresSection || isSection(value) || INCLUDE_DIRECTIVE.test(key)) return;
    throw this.createDialectFault(`requires a section for the key ${JSON.stringify(key)}`);
  }

  /** Returns the text of a section name, or of a subsection name if `depth` is 1. */
  private formatSectionName(name: string, depth: number): string {
    if (depth > (this.rules.hasSubsections ? 1 : 0))
      throw this.createDialectFault(`cannot nest a section at key ${JSON.stringify(name)}`);
    if (depth > 0) return `"${name.replace(/["\\]/g, '\\$&')}"`;
    if (this.rules.validSectionName?.test(name) ?? name !== '') return name;
    throw this.createDialectFault(`does not allow the section name ${JSON.stringify(name)}`);
  }

  private listOccurrences(section: SourceNode): SectionOccurrence[] {
    if (!this.occurrencesBySection) {
      const headers = this.transcript.listHeaders();
      this.occurrencesBySection = new Map();
      for (const [index, header] of headers.entries()) {
        const occurrences = this.occurrencesBySection.get(header.sectionStart) ?? [];
        occurrences.push({ header, end: headers[index + 1]?.start ?? this.source.length });
        this.occurrencesBySection.set(header.sectionStart, occurrences);
      }
    }
    return this.occurrencesBySection.get(section.span.valueStart) ?? [];
  }

  private hasHeader({ span }: SourceNode): boolean {
    return span.valueStart !== span.keyStart;
  }

  private getSectionPath(node: SourceNode): string[] {
    return node.parent ? [...this.getSectionPath(node.parent), node.key ?? ''] : [];
  }

  /** Returns the entries of a section or a list, in source order. */
  private listEntries(node: SourceNode): SourceNode[] {
    return node.children
      .flatMap((child) =>
        child.kind === 'array' ? child.children : child.kind === 'object' ? [] : [child],
      )
      .sort((left, right) => left.span.keyStart - right.span.keyStart);
  }

  /** Returns each header of `section`, with the end of the last entry under that header. */
  private listSectionBodies(section: SourceNode): Array<[header: SectionHeader, end: number]> {
    const entryEnds = this.listEntries(section).map(({ span }) => span.valueEnd);
    return this.listOccurrences(section).map(({ header, end }) => [
      header,
      Math.max(header.end, entryEnds[countUpTo(entryEnds, end) - 1] ?? 0),
    ]);
  }

  /** Deletes each occurrence of `section`, from its header through its last entry. */
  private deleteSectionHeaders(section: SourceNode, isMoved: boolean): Splice[] {
    return this.listSectionBodies(section).map(([{ start }, end]) =>
      this.layout.deleteParagraph(isMoved ? this.findCommentStart(start) : start, end),
    );
  }

  private formatHeader(names: readonly string[]): string {
    return `[${names.map((name, depth) => this.formatSectionName(name, depth)).join(' ')}]`;
  }

  /** `names` is the section path. A header is preceded by a blank line; the root has no header. */
  private formatSectionLines(
    names: string[],
    members: EditObject,
    templateNode: SourceNode | undefined,
  ): string[] {
    if (names.length === 0) {
      for (const [key, value] of members) this.assertRootMemberAllowed(key, value);
    }
    const ownEntries = [...members].filter(([, value]) => !isSection(value));
    const isHeaderImplicit = names.length === 0 || (ownEntries.length === 0 && members.size > 0);
    return [
      ...(isHeaderImplicit ? [] : ['', this.formatHeader(names)]),
      ...ownEntries.flatMap(([key, value]) => this.formatEntryLines(key, value, templateNode)),
      ...[...members].flatMap(([key, value]) => {
        const children = expandCollection(value);
        if (!(children instanceof Map)) return [];
        const origin = value instanceof SourceValue ? this.getNode(value.indexPath) : undefined;
        if (origin?.parent) return this.copySectionLines([...names, key], origin);
        return this.formatSectionLines([...names, key], children, templateNode);
      }),
    ];
  }

  /** Returns the source text of `section` and its subsections, under headers for `names`. */
  private copySectionLines(names: string[], section: SourceNode): string[] {
    return [
      ...this.listSectionBodies(section).flatMap(([header, end]) => [
        '',
        ...this.getCommentLines(header.start),
        this.formatHeader(names) + this.source.slice(header.end, this.layout.findLineEnd(end)),
      ]),
      ...section.children.flatMap((child) =>
        child.kind === 'object' ? this.copySectionLines([...names, child.key ?? ''], child) : [],
      ),
    ];
  }

  /** Returns the last entry in `node` at any depth. */
  private findFinalEntry({ lastChild }: SourceNode): SourceNode | undefined {
    return lastChild?.kind === 'object' || lastChild?.kind === 'array'
      ? this.findFinalEntry(lastChild)
      : lastChild;
  }
}

export const createEditor: EditorFactory = (reader) => new IniEditor(reader);
