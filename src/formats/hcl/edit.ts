/**
 * One statement can define several nodes, and the alignment of a line depends on its neighbors. The
 * editor therefore records every change first, and `finish` computes the splices of each list.
 */

import type { Fault } from '../../errors.ts';
import type { DecodedValue } from '../../value/value.ts';
import {
  type Addition,
  type ChildChanges,
  createUnwritableFault,
  type EditorFactory,
  type EditRules,
  type SourceTextEditor,
  type Splice,
} from '../format.ts';
import { CommaList, groupByPreviousIndex, type Range } from '../shared/editing/bracketed-lists.ts';
import type { SourceNode } from '../shared/editing/source-node.ts';
import {
  type EditValue,
  isEditCollection,
  isNonEmptyCollection,
  SourceValue,
} from '../shared/editing/source-value.ts';
import { applySplices } from '../shared/editing/splice-lists.ts';
import type { InMemoryReader } from '../shared/in-memory-reader.ts';
import type { SourceMap } from '../shared/transcript/source-map.ts';
import { type EntryChanges, EntryLines } from './entry-lines.ts';
import {
  expandSource,
  type FormattedEntry,
  formatAttributeName,
  type Scope,
} from './hcl-formatter.ts';
import { COMMENTS, isIdentifier } from './hcl-lexer.ts';
import { HclSource } from './hcl-source.ts';
import { endsWithHeredoc, formatObjectKey, formatQuoted } from './literals.ts';
import type { HclTranscript } from './parse.ts';

/** The changes to a body or an object that has one entry on each line. */
interface ListPlan {
  list: SourceNode;
  scope: Scope;
  changesByEntry: Map<SourceNode, EntryChanges>;
  initialEntries: FormattedEntry[];
  spliceGroups: Splice[][];
}

function getEntryChanges({ changesByEntry }: ListPlan, entry: SourceNode): EntryChanges {
  const changes = changesByEntry.get(entry) ?? {};
  changesByEntry.set(entry, changes);
  return changes;
}

function createBlockShapeError(header: readonly string[], labelCount: number): Fault {
  const labels = labelCount === 1 ? 'the last label' : `${labelCount} more labels`;
  return createUnwritableFault(
    labelCount > 0
      ? `The blocks ${header.join(' ')} require a non-empty object, nested by ${labels}, whose values are objects`
      : `The block ${header.join(' ')} requires an object whose keys are valid attribute names`,
  );
}

/** One block equals an array of one, and an empty group of blocks has no text. */
function canonicalizeBlocks(value: DecodedValue): DecodedValue {
  if (!isEditCollection(value)) return value;
  if (Array.isArray(value)) {
    const items = value.map(canonicalizeBlocks).filter((item) => !isEmptyCollection(item));
    return items.length === 1 ? items[0] : items;
  }
  const members = [...value].map(([key, member]) => [key, canonicalizeBlocks(member)] as const);
  return new Map(members.filter(([, member]) => !isEmptyCollection(member)));
}

function isEmptyCollection(value: EditValue): boolean {
  return isEditCollection(value) && !isNonEmptyCollection(value);
}

class HclEditor extends HclSource implements SourceTextEditor<SourceNode> {
  private readonly newKeys = new Map<SourceNode, string>();
  private readonly newValues = new Map<SourceNode, EditValue>();
  private readonly childChanges = new Map<SourceNode, ChildChanges>();
  /** The children of each node that are changed, or have a changed descendant. */
  private readonly changedChildren = new Map<SourceNode, Set<SourceNode>>();
  private readonly movedNodes = new Set<SourceNode>();

  replace(node: SourceNode, value: EditValue): Splice[] {
    this.newValues.set(node, value);
    return this.recordChange(node, [value]);
  }

  rename(node: SourceNode, key: string): Splice[] {
    this.newKeys.set(node, key);
    return this.recordChange(node, []);
  }

  editChildren(container: SourceNode, changes: ChildChanges): Splice[] {
    this.childChanges.set(container, changes);
    return this.recordChange(
      container,
      changes.additions.map(({ value }) => value),
    );
  }

  finish(): Splice[] {
    return this.editLines(this.root);
  }

  canonicalize(root: DecodedValue): DecodedValue {
    return canonicalizeBlocks(root);
  }

  private recordChange(node: SourceNode, values: readonly EditValue[]): Splice[] {
    for (let child = node; child.parent; child = child.parent) {
      const siblings = this.changedChildren.get(child.parent) ?? new Set();
      this.changedChildren.set(child.parent, siblings.add(child));
    }
    for (const value of values) this.recordMoves(value);
    return [];
  }

  private recordMoves(value: EditValue): void {
    if (isEditCollection(value)) for (const child of value.values()) this.recordMoves(child);
    else if (value instanceof SourceValue && value.isMoved)
      for (const entry of this.listDefiningEntries(this.getNode(value.indexPath)))
        this.movedNodes.add(entry);
  }

  private getHeader(node: SourceNode): string[] {
    return this.listHeaderNodes(node).map((part) => this.newKeys.get(part) ?? part.key ?? '');
  }

  /** Whether the value that replaces `node` has attached comments. */
  private receivesComments(node: SourceNode): boolean {
    const value = this.newValues.get(node);
    return value instanceof SourceValue && value.isMoved && this.formatter.hasComments(value);
  }

  /** Returns the splices within the value of `entry`, which keeps its position. */
  private editValue(entry: SourceNode): Splice[] {
    const value = this.newValues.get(entry);
    if (value !== undefined) {
      const { valueStart: start, valueEnd: end } = entry.span;
      return [{ start, end, text: this.formatReplacement(entry, value) }];
    }
    if (!this.changedChildren.has(entry) && !this.childChanges.has(entry)) return [];
    return this.isCommaList(entry) ? this.editCommaList(entry) : this.editLines(entry);
  }

  private formatReplacement(entry: SourceNode, value: EditValue): string {
    const { layout } = this;
    const { start, end } = this.getEntryRange(entry);
    const indentation = layout.getIndentation(start);
    const list = this.findEnclosingList(entry);
    if (this.getNodeForm(entry) === 'block') {
      const scope = { enclosingTypes: this.listEnclosingTypes(list), indentation };
      return this.formatter.formatBlockBody(this.getHeader(entry)[0], value, scope);
    }
    const replacedText = this.getSourceText(entry);
    const hasOwnLine = layout.isAtLineStart(start);
    return this.formatter.formatValue(value, {
      indentation,
      replacedText,
      allowsHeredoc: /^\r?\n/.test(this.source.slice(end, end + 2)) && list.kind !== 'array',
      isInline: !hasOwnLine || /^\{.+\}$/.test(replacedText),
    });
  }

  /** Returns true for a tuple, and for an object on one line that can stay on it. */
  private isCommaList(list: SourceNode): boolean {
    if (list.kind === 'array') return true;
    if (this.getNodeForm(list) === 'block' || list.length === 0) return false;
    const { additions = [] } = this.childChanges.get(list) ?? {};
    return (
      !this.getSourceText(list).includes('\n') &&
      !additions.some(({ value }) => this.formatter.hasComments(value)) &&
      ![...(this.changedChildren.get(list) ?? [])].some((child) => this.receivesComments(child))
    );
  }

  private editCommaList(list: SourceNode): Splice[] {
    const changes = this.childChanges.get(list);
    const removedIndexes = [...(changes?.removedIndexes ?? [])];
    const additions = [...(changes?.additions ?? [])];
    const splices = [...(this.changedChildren.get(list) ?? [])].flatMap((child) => {
      if (!this.receivesComments(child)) return [...this.editKey(child), ...this.editValue(child)];
      removedIndexes.push(child.index);
      additions.push({
        index: child.index,
        key: undefined,
        value: this.newValues.get(child) ?? null,
      });
      return [];
    });
    if (removedIndexes.length + additions.length === 0) return splices;
    const { formatter, layout } = this;
    const { valueStart: start, valueEnd: end } = list.span;
    const insertions = additions
      .sort((left, right) => left.index - right.index)
      .map(({ index, key, value }) => ({
        index,
        comments: formatter.findComments(value),
        formatItem: (newline: string | undefined): string =>
          (key === undefined ? '' : `${formatObjectKey(key)} = `) +
          formatter.formatValue(value, {
            indentation: newline?.slice(layout.lineBreak.length) ?? layout.getIndentation(start),
            isInline: newline === undefined,
          }),
      }));
    const commaList = new CommaList(layout, {
      range: { start, end },
      length: list.length,
      getItemRange: (index) => this.getItemRange(list.getChild(index)),
      commentPattern: COMMENTS,
    });
    const listChanges = {
      removedIndexes: removedIndexes.sort((left, right) => left - right),
      movedIndexes: changes?.movedIndexes ?? new Set<number>(),
      insertions,
    };
    return [...splices, ...commaList.editItems(listChanges, { spaceAfterComma: ' ', padding: '' })];
  }

  /** Includes the line break after a heredoc, which nothing may precede. */
  private getItemRange(item: SourceNode): Range {
    const { start, end } = this.getEntryRange(item);
    const isHeredoc = item.kind === 'string' && endsWithHeredoc(this.getSourceText(item));
    return { start, end: isHeredoc ? this.layout.findNextLineStart(end) : end };
  }

  /** Returns the splices that give `entry` the new keys of its header. */
  private editKey(entry: SourceNode): Splice[] {
    const isBlock = this.getNodeForm(entry) === 'block';
    return this.listHeaderNodes(entry).flatMap((node, index) => {
      const key = this.newKeys.get(node);
      if (key === undefined) return [];
      const { keyStart, keyEnd } = entry.span;
      const { start, end } = isBlock
        ? this.readHeader(entry)[index]
        : { start: keyStart, end: keyEnd };
      const isInBody = this.getNodeForm(this.findEnclosingList(entry)) === 'block';
      if (isInBody && index === 0) return { start, end, text: formatAttributeName(key) };
      const staysQuoted = this.source[start] === '"';
      if (isInBody)
        return { start, end, text: staysQuoted || !isIdentifier(key) ? formatQuoted(key) : key };
      return { start, end, text: formatObjectKey(key, staysQuoted) };
    });
  }

  private editLines(list: SourceNode): Splice[] {
    const lines = new EntryLines(this, list);
    const isBody = this.getNodeForm(list) === 'block';
    const plan: ListPlan = {
      list,
      scope: {
        enclosingTypes: isBody ? this.listEnclosingTypes(list) : [],
        indentation: lines.indentation,
      },
      changesByEntry: new Map(),
      initialEntries: [],
      spliceGroups: [],
    };
    const newRoot = list.parent ? undefined : this.newValues.get(list);
    if (newRoot === undefined) this.planChildren(plan, list);
    else {
      const body = expandSource(newRoot);
      if (!(body instanceof Map))
        throw createUnwritableFault('The root of an HCL document must be an object');
      this.planRemoval(plan, this.listEntries(list), this.formatter.formatBody(body, plan.scope));
    }
    const { changesByEntry, initialEntries, spliceGroups } = plan;
    return [...spliceGroups.flat(), ...lines.computeSplices(changesByEntry, initialEntries)];
  }

  /** `container` is the plan's list, or a group of its statements. */
  private planChildren(plan: ListPlan, container: SourceNode): void {
    const { removedIndexes = [], additions = [] } = this.childChanges.get(container) ?? {};
    for (const index of removedIndexes)
      this.planRemoval(plan, this.listDefiningEntries(container.getChild(index)), []);
    const isRenamed = container !== plan.list && this.hasRenamedHeader(container);
    const removed = new Set(removedIndexes);
    for (const child of isRenamed
      ? container.children
      : (this.changedChildren.get(container) ?? []))
      if (!removed.has(child.index)) this.planChild(plan, child);
    for (const [previousIndex, group] of groupByPreviousIndex(additions, removed))
      this.planAdditions(plan, container, previousIndex, group);
  }

  private hasRenamedHeader(node: SourceNode): boolean {
    return this.listHeaderNodes(node).some((part) => this.newKeys.has(part));
  }

  private planChild(plan: ListPlan, node: SourceNode): void {
    const value = this.newValues.get(node);
    if (value !== undefined && !this.isReplacedInPlace(node, value)) {
      const replacements = this.formatRewrite(plan, node, value);
      this.planRemoval(plan, this.listDefiningEntries(node), replacements);
    } else if (this.isGroup(node)) this.planChildren(plan, node);
    else {
      const [keySplices, valueSplices] = [this.editKey(node), this.editValue(node)];
      plan.spliceGroups.push(keySplices, valueSplices);
      if (this.getNodeForm(node) === 'block') return;
      const changes = getEntryChanges(plan, node);
      if (keySplices.length > 0) changes.key = keySplices[0].text;
      changes.text = applySplices(this.getSourceText(node), node.span.valueStart, valueSplices);
    }
  }

  private isReplacedInPlace(node: SourceNode, value: EditValue): boolean {
    if (this.isGroup(node) || this.receivesComments(node)) return false;
    return this.getNodeForm(node) === 'value' || this.formatter.isBody(value);
  }

  /** Formats the entries that replace all those of `node`. */
  private formatRewrite({ scope }: ListPlan, node: SourceNode, value: EditValue): FormattedEntry[] {
    const { formatter } = this;
    const header = this.getHeader(node);
    if (this.getNodeForm(node) === 'value') {
      const { keyStart, keyEnd } = node.span;
      const key = this.editKey(node)[0]?.text ?? this.source.slice(keyStart, keyEnd);
      return [formatter.formatPair(key, value, scope.indentation)];
    }
    const labelCount = this.countLabelsBelow(node);
    if (isEmptyCollection(value) && (labelCount > 0 || Array.isArray(value))) return [];
    if (
      header.length === 1 &&
      node.key !== undefined &&
      !formatter.isBlockShaped(value, labelCount)
    )
      return [formatter.formatPair(formatAttributeName(header[0]), value, scope.indentation)];
    return this.formatBlocks(header, value, labelCount, scope);
  }

  /** Returns the number of labels that follow the key of `node` in its first block. */
  private countLabelsBelow(node: SourceNode): number {
    if (!this.isGroup(node)) return 0;
    return this.countLabelsBelow(node.getChild(0)) + Number(node.kind === 'object');
  }

  private formatBlocks(
    header: readonly string[],
    value: EditValue,
    labelCount: number,
    scope: Scope,
  ): FormattedEntry[] {
    if (!this.formatter.isBlockShaped(value, labelCount))
      throw createBlockShapeError(header, labelCount);
    return this.formatter.formatBlocks(header, value, labelCount, scope);
  }

  /** Removes `entries`, and writes `replacements` at the first. */
  private planRemoval(
    plan: ListPlan,
    entries: readonly SourceNode[],
    replacements: FormattedEntry[],
  ): void {
    if (entries.length === 0) plan.initialEntries = replacements;
    for (const [index, entry] of entries.entries()) {
      const changes = getEntryChanges(plan, entry);
      changes.replacements = index === 0 ? replacements : [];
      changes.isMoved = this.movedNodes.has(entry);
    }
  }

  private formatAddition(
    { list, scope }: ListPlan,
    container: SourceNode,
    { key, value }: Addition<EditValue>,
  ): FormattedEntry[] {
    const { formatter } = this;
    if (container !== list) {
      const header = this.getHeader(container);
      return key === undefined
        ? this.formatBlocks(header, value, 0, scope)
        : this.formatBlocks([...header, key], value, this.countLabelsBelow(container) - 1, scope);
    }
    if (this.getNodeForm(list) === 'block')
      return formatter.formatStatements(key ?? '', value, scope);
    const isQuoted =
      this.source[list.lastChild?.span.keyStart ?? -1] === '"' &&
      this.source[list.getChild(0).span.keyStart] === '"';
    return [formatter.formatPair(formatObjectKey(key ?? '', isQuoted), value, scope.indentation)];
  }

  /** Inserts `additions` after the child of `container` at `previousIndex`, or first if it is -1. */
  private planAdditions(
    plan: ListPlan,
    container: SourceNode,
    previousIndex: number,
    additions: ReadonlyArray<Addition<EditValue>>,
  ): void {
    const siblings = this.listEntries(container);
    const lastAttribute =
      additions.at(-1)?.index === container.length
        ? siblings.findLast((entry) => this.getNodeForm(entry) === 'value')
        : undefined;
    const previous = container.findChild(previousIndex);
    const lastOfPrevious =
      previous && (this.isGroup(previous) ? this.listEntries(previous).at(-1) : previous);
    for (const addition of additions) {
      const entries = this.formatAddition(plan, container, addition);
      const isAppended = addition.index === container.length;
      let anchor = isAppended ? siblings.at(-1) : lastOfPrevious;
      // By convention, attributes precede blocks.
      if (isAppended && entries[0]?.key !== undefined && !(addition.value instanceof SourceValue))
        anchor = lastAttribute;
      let target = plan.initialEntries;
      if (siblings.length > 0) {
        const changes = getEntryChanges(plan, anchor ?? siblings[0]);
        target = changes[anchor ? 'after' : 'before'] ??= [];
      }
      for (const entry of entries) target.push(entry);
    }
  }
}

/** A block can be appended to, as if it were an array of one. */
export const isRepeatable: EditRules['isRepeatable'] = (reader, cursor) => {
  const { positions, transcript } = reader as InMemoryReader;
  const { valueStart } = (positions as SourceMap).getSpan(cursor.nodeStartOffset);
  return cursor.hasKey && (transcript as HclTranscript).blockStarts.has(valueStart);
};

export const createEditor: EditorFactory = (reader) => new HclEditor(reader as InMemoryReader);
