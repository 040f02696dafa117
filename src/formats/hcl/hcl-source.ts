/** Relates the nodes of the tree to the statements of the source text. */

import {
  type AttachedComments,
  findAttachedComments,
  NO_COMMENTS,
} from '../shared/editing/attached-comments.ts';
import type { Range } from '../shared/editing/bracketed-lists.ts';
import { type SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import type { SourceValue } from '../shared/editing/source-value.ts';
import type { InMemoryReader } from '../shared/in-memory-reader.ts';
import { ExpressionParser } from './expression-parser.ts';
import { HclFormatter, type NodeForm, type SourceReader } from './hcl-formatter.ts';
import { COMMENTS, HclLexer } from './hcl-lexer.ts';
import { type HclTranscript, type HeaderPart, readHeader } from './parse.ts';
import { countTerraformLabels, type LabelCounter } from './terraform-blocks.ts';

/**
 * An *entry* is an attribute, a block, a member of an object, or an item of a tuple. A *list* is
 * what contains entries: the file, a block, an object or a tuple.
 */
export class HclSource extends SourceNodeEditor implements SourceReader {
  /** Formats new text in the style of the source. */
  readonly formatter: HclFormatter;
  private readonly transcript: HclTranscript;
  private readonly entriesByList = new Map<SourceNode, readonly SourceNode[]>();
  private readonly previousEnds = new Map<SourceNode, number>();
  /** By `enclosing type/name`. An attribute has no label count. */
  private labelCounts: Map<string, number | undefined> | undefined;

  constructor(reader: InMemoryReader) {
    super(reader);
    this.transcript = reader.transcript as HclTranscript;
    this.formatter = new HclFormatter({
      lineBreak: this.layout.lineBreak,
      indentUnit: this.layout.indentUnit ?? '  ',
      countLabels: this.countLabels,
      unwrapsSingleBlock: true,
      sourceReader: this,
    });
  }

  /** The root is a block without a header. */
  getNodeForm(node: SourceNode): NodeForm {
    const { valueStart } = node.span;
    if (!node.parent || this.transcript.blockStarts.has(valueStart)) return 'block';
    if (node.kind === 'object' && this.source[valueStart] !== '{') return 'labels';
    return node.kind === 'array' && this.source[valueStart] !== '[' ? 'repeated' : 'value';
  }

  /** Whether `node` has no text of its own, and only groups statements. */
  isGroup(node: SourceNode): boolean {
    const form = this.getNodeForm(node);
    return form === 'labels' || form === 'repeated';
  }

  /** Returns the list that contains the entries of `node`, which must not be the root. */
  findEnclosingList(node: SourceNode): SourceNode {
    let list = node.parent as SourceNode;
    while (this.isGroup(list)) list = list.parent as SourceNode;
    return list;
  }

  /** Returns the entries that define `node`, in the tree's order. */
  listDefiningEntries(node: SourceNode): SourceNode[] {
    if (!this.isGroup(node)) return [node];
    return node.children.flatMap((child) => this.listDefiningEntries(child));
  }

  /** Returns the entries of a list or a group, in source order. */
  listEntries(list: SourceNode): readonly SourceNode[] {
    let entries = this.entriesByList.get(list);
    if (entries) return entries;
    entries = list.children
      .flatMap((child) => this.listDefiningEntries(child))
      .sort((left, right) => left.span.valueStart - right.span.valueStart);
    this.entriesByList.set(list, entries);
    if (this.isGroup(list)) return entries;
    let previousEnd = this.getContentRange(list).start;
    for (const entry of entries) {
      this.previousEnds.set(entry, previousEnd);
      previousEnd = entry.span.valueEnd;
    }
    return entries;
  }

  /** Returns the nodes whose keys are the name and labels of `node`. */
  listHeaderNodes(node: SourceNode): SourceNode[] {
    const { parent } = node;
    const outerNodes = parent && this.isGroup(parent) ? this.listHeaderNodes(parent) : [];
    return node.key === undefined ? outerNodes : [...outerNodes, node];
  }

  readHeader(block: SourceNode): HeaderPart[] {
    const lexer = new HclLexer(this.source, this.getEntryRange(block).start);
    return readHeader(new ExpressionParser(lexer));
  }

  /** Returns the types of `block` and of the blocks around it, outermost first. */
  listEnclosingTypes(block: SourceNode): string[] {
    if (!block.parent) return [];
    const type = this.listHeaderNodes(block)[0].key ?? '';
    return [...this.listEnclosingTypes(this.findEnclosingList(block)), type];
  }

  getEntryRange({ span: { keyStart, valueStart, valueEnd } }: SourceNode): Range {
    const start = this.transcript.blockStarts.get(valueStart) ?? keyStart;
    return { start: start < 0 ? valueStart : start, end: valueEnd };
  }

  /** Returns the range inside the brackets of `list`. */
  getContentRange({ parent, span }: SourceNode): Range {
    const bracketLength = parent ? 1 : 0;
    return { start: span.valueStart + bracketLength, end: span.valueEnd - bracketLength };
  }

  findEntryComments(entry: SourceNode): AttachedComments {
    if (!entry.parent || this.isGroup(entry)) return NO_COMMENTS;
    this.listEntries(this.findEnclosingList(entry));
    const gapStart = this.previousEnds.get(entry) ?? 0;
    return findAttachedComments(this.layout, this.getEntryRange(entry), gapStart, COMMENTS);
  }

  /** The file's own use of a name takes precedence over the rules of Terraform. */
  private readonly countLabels: LabelCounter = (enclosingTypes, name) => {
    if (!this.transcript.allowsBlocks) return undefined;
    this.labelCounts ??= this.collectLabelCounts(this.root, '', new Map());
    const key = `${enclosingTypes.at(-1) ?? ''}/${name}`;
    return this.labelCounts.has(key)
      ? this.labelCounts.get(key)
      : countTerraformLabels(enclosingTypes, name);
  };

  getForm({ indexPath }: SourceValue): NodeForm {
    return this.getNodeForm(this.getNode(indexPath));
  }

  findComments({ indexPath }: SourceValue): AttachedComments {
    return this.findEntryComments(this.getNode(indexPath));
  }

  findHeaderText({ indexPath }: SourceValue, header: readonly string[]): string | undefined {
    const node = this.getNode(indexPath);
    if (!node.parent || this.getNodeForm(node) !== 'block') return undefined;
    const keys = this.listHeaderNodes(node).map(({ key }) => key);
    if (JSON.stringify(keys) !== JSON.stringify(header)) return undefined;
    return this.source.slice(this.getEntryRange(node).start, node.span.valueStart);
  }

  readText({ indexPath }: SourceValue, indentation: string): string | undefined {
    const node = this.getNode(indexPath);
    if (!node.parent) return undefined;
    const { valueStart: start, valueEnd: end } = node.span;
    const oldIndentation = this.layout.getIndentation(start);
    return this.readReindented(node, { start, end }, oldIndentation, indentation);
  }

  /**
   * Returns the text of `node` from `start` to `end`, with `indentation` for `oldIndentation`.
   * The lines of heredocs and expressions are part of their values, and are not shifted.
   */
  readReindented(
    node: SourceNode,
    { start, end }: Range,
    oldIndentation: string,
    indentation: string,
  ): string {
    const { source } = this;
    const text = source.slice(start, end);
    if (oldIndentation === indentation || !text.includes('\n')) return text;
    const pattern = new RegExp(`\\n[ \\t]{0,${oldIndentation.length}}(?![\\r\\n])`, 'g');
    let [result, offset] = ['', start];
    const fixedRanges = this.listScalarRanges(node).filter((range) => range.start >= start);
    fixedRanges.sort((left, right) => left.start - right.start).push({ start: end, end });
    for (const range of fixedRanges) {
      result += source.slice(offset, range.start).replace(pattern, `\n${indentation}`);
      result += source.slice(range.start, range.end);
      offset = range.end;
    }
    return result;
  }

  /** Returns the ranges of the scalars in `node`, and of the keys of its objects. */
  private listScalarRanges(node: SourceNode): Range[] {
    const { keyStart, keyEnd, valueStart, valueEnd } = node.span;
    const isContainer = node.kind === 'object' || node.kind === 'array';
    const ranges = isContainer
      ? node.children.flatMap((child) => this.listScalarRanges(child))
      : [{ start: valueStart, end: valueEnd }];
    if (this.source.slice(keyStart, keyEnd).includes('\n') && !this.isGroup(node))
      ranges.push({ start: keyStart, end: keyEnd });
    return ranges;
  }

  private collectLabelCounts(
    block: SourceNode,
    type: string,
    labelCounts: Map<string, number | undefined>,
  ): Map<string, number | undefined> {
    for (const entry of this.listEntries(block)) {
      const [{ key: name = '' }, ...labels] = this.listHeaderNodes(entry);
      const isBlock = this.getNodeForm(entry) === 'block';
      const key = `${type}/${name}`;
      if (isBlock) this.collectLabelCounts(entry, name, labelCounts);
      if (!labelCounts.has(key)) labelCounts.set(key, isBlock ? labels.length : undefined);
    }
    return labelCounts;
  }
}
