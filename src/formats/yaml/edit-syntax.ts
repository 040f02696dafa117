/** Locates the syntax that YAML node spans omit: indicators, properties and entry starts. */

import type { Range } from '../shared/editing/bracketed-lists.ts';
import type { SourceNode } from '../shared/editing/source-node.ts';
import type { TextLayout } from '../shared/editing/text-layout.ts';

const TOKEN = /#[^\r\n]*|(?<![^\r\n])%[^\r\n]*|!<[^>]*>|,|[^\s,]+/g;

export const COMMENTS = /#[^\r\n]*/g;
/** Matches an anchor or alias, and also each comment, quoted scalar and tag, to skip it. */
const ANCHOR_OR_SKIPPED =
  /(?<![^\s[{,:])(?:#.*|"(?:[^"\\]|\\[\s\S])*"|'[^']*'|!\S*|[&*][^\s,[\]{}]+)/g;

export interface Token extends Range {
  text: string;
}

export function isProperty({ text }: Token): boolean {
  return text[0] === '&' || text[0] === '!';
}

export class YamlSyntax {
  /** Whether the root is an array of documents. */
  readonly isStream: boolean;
  private anchorIndex: AnchorIndex | undefined;

  constructor(
    private readonly source: string,
    private readonly root: SourceNode,
    private readonly layout: TextLayout,
  ) {
    const secondChild = root.kind === 'array' ? root.findChild(1) : undefined;
    const separatorTokens = secondChild
      ? this.tokenize(root.getChild(0).span.valueEnd, secondChild.span.valueStart)
      : [];
    this.isStream = separatorTokens.some(({ text }) => text === '---' || text === '...');
  }

  /**
   * Returns the tokens from `start` to `end`, a gap between nodes, except comments and directives.
   */
  tokenize(start: number, end: number): Token[] {
    return [...this.source.slice(start, end).matchAll(TOKEN)]
      .filter(([text]) => text[0] !== '#' && text[0] !== '%')
      .map(({ 0: text, index }) => ({
        text,
        start: start + index,
        end: start + index + text.length,
      }));
  }

  isDocument(node: SourceNode): boolean {
    return node === this.root || (this.isStream && node.parent === this.root);
  }

  isBracketed(node: SourceNode): boolean {
    const { kind, span } = node;
    if (this.isStream && node === this.root) return false;
    if (kind === 'array') return this.source[span.valueStart] === '[';
    const hasOpeningBrace = kind === 'object' && this.source[span.valueStart] === '{';
    return hasOpeningBrace && node.firstChild?.span.keyStart !== span.valueStart;
  }

  isInFlow(node: SourceNode): boolean {
    const { parent } = node;
    return (
      !!parent && !this.isDocument(node) && (this.isBracketed(parent) || this.isInFlow(parent))
    );
  }

  /** Returns the children of `container`, excluding merged ones. */
  getOwnChildren(container: SourceNode): SourceNode[] {
    return container.children.filter((child) => child.span.via === container.span.via);
  }

  findFirstOwnChild(container: SourceNode): SourceNode | undefined {
    let child = container.firstChild;
    while (child && child.span.via !== container.span.via)
      child = container.findChild(child.index + 1);
    return child;
  }

  /** Returns the tokens before the value of `node`: `:`, `-` or `---`, an anchor and a tag. */
  getLeadingTokens(node: SourceNode): Token[] {
    const { keyEnd, valueStart } = node.span;
    const isMember = node.key !== undefined && !this.isDocument(node);
    return this.tokenize(isMember ? keyEnd : this.findPreviousEnd(node), valueStart);
  }

  /** Returns the start offset of a member or item, including its `?`, `-` and properties. */
  findEntryStart(node: SourceNode): number {
    const { keyStart, valueStart } = node.span;
    if (node.key === undefined)
      return this.getLeadingTokens(node).find(({ text }) => text !== ',')?.start ?? valueStart;
    const precedingTokens = this.tokenize(this.findPreviousEnd(node), keyStart);
    const boundaryIndex = precedingTokens.findLastIndex(
      (token) => !isProperty(token) && token.text !== '?',
    );
    return precedingTokens[boundaryIndex + 1]?.start ?? keyStart;
  }

  /**
   * Returns the end offset of `node`, including the trailing blank lines that belong to a block
   * scalar: all of them for `|+`, otherwise those longer than its indentation.
   */
  findValueEnd(node: SourceNode): number {
    const { layout } = this;
    const { valueEnd, isAlias } = node.span;
    const lastChild = isAlias ? undefined : node.lastChild;
    if (lastChild?.span.valueEnd === valueEnd) return this.findValueEnd(lastChild);
    const sourceText = this.source.slice(node.span.valueStart, valueEnd);
    if (!/^[|>]/.test(sourceText)) return valueEnd;
    const indentWidth = /^.\d?\+/.test(sourceText)
      ? -1
      : (/[\r\n]( *)\S/.exec(sourceText)?.[1].length ?? valueEnd);
    const trailingWhitespace = this.source.slice(valueEnd, layout.findCharacter(/\S/, valueEnd));
    const lastIncludedLine = [...trailingWhitespace.matchAll(/\n( *)(?=[\r\n])/g)].findLast(
      ([, line]) => line.length > indentWidth,
    );
    return lastIncludedLine ? valueEnd + lastIncludedLine.index + 1 : valueEnd;
  }

  /** Whether `node` ends with a `|+` or `>+` scalar, whose value includes the blank lines after it. */
  endsWithKeptLines(node: SourceNode | undefined): boolean {
    if (!node || node.span.isAlias) return false;
    const { valueStart } = node.span;
    if (node.lastChild) return this.endsWithKeptLines(node.lastChild);
    return /^[|>]\d?\+/.test(this.source.slice(valueStart, valueStart + 3));
  }

  /** False for a node of a Markdown file that is outside its front matter. */
  containsNode(node: SourceNode): boolean {
    return node.isWithin(this.root);
  }

  isBlockCollection(node: SourceNode): boolean {
    const { length, span } = node;
    return length > 0 && !span.isAlias && !this.isBracketed(node) && !this.isInFlow(node);
  }

  /** Returns the offset of the first entry of a block collection. */
  findCollectionStart(container: SourceNode): number {
    const firstChild = this.findFirstOwnChild(container);
    return Math.min(
      container.span.valueStart,
      firstChild ? this.findEntryStart(firstChild) : Number.POSITIVE_INFINITY,
    );
  }

  /** Returns an offset before the entry `node`, at `entryStart`, from which no scalar precedes it. */
  findGapStart(node: SourceNode, entryStart: number): number {
    const previousEnd = this.findPreviousEnd(node);
    if (previousEnd < entryStart || !node.parent) return previousEnd;
    const { parent } = node;
    if (this.isDocument(parent)) return this.findPreviousEnd(parent);
    return this.getLeadingTokens(parent).at(-1)?.end ?? entryStart;
  }

  /** Lists each `&name` and `*name` from `start` to `end`, a range that contains `container`. */
  listAnchorTokens(container: SourceNode, start: number, end: number): Token[] {
    const { source } = this;
    const scalarRanges: Range[] = [];
    const visitNode = (node: SourceNode): void => {
      const { keyStart, keyEnd, valueStart, valueEnd, isAlias, via } = node.span;
      if (via !== container.span.via) return;
      if (keyStart >= start && !/[*[{]/.test(source[keyStart]))
        scalarRanges.push({ start: keyStart, end: keyEnd });
      if (isAlias) return;
      const mayHaveToken = /[&*]/.test(source.slice(valueStart, valueEnd));
      if (node.length > 0 && mayHaveToken) node.children.forEach(visitNode);
      else if (node.kind !== 'object' || !mayHaveToken)
        scalarRanges.push({ start: valueStart, end: valueEnd });
    };
    visitNode(container);
    const tokens: Token[] = [];
    let gapStart = start;
    for (const range of [
      ...scalarRanges.sort((left, right) => left.start - right.start),
      { start: end, end },
    ]) {
      for (const { 0: text, index } of source
        .slice(gapStart, range.start)
        .matchAll(ANCHOR_OR_SKIPPED))
        if (/^[&*]/.test(text))
          tokens.push({ text, start: gapStart + index, end: gapStart + index + text.length });
      gapStart = Math.max(gapStart, range.end);
    }
    return tokens;
  }

  /** Lists the entries in the source text of `container`. A `<<` entry has no `node`. */
  listEntries(container: SourceNode): Array<Range & { node?: SourceNode }> {
    const bracketLength = this.isBracketed(container) ? 1 : 0;
    const entries: Array<Range & { node?: SourceNode }> = [];
    const addMergeEntry = (end: number): void => {
      const start = entries.at(-1)?.end ?? container.span.valueStart + bracketLength;
      const tokens = this.tokenize(start, end).filter(({ text }) => text !== ',');
      if (tokens.length > 0)
        entries.push({ start: tokens[0].start, end: tokens[tokens.length - 1].end });
    };
    for (const node of this.getOwnChildren(container)) {
      const start = this.findEntryStart(node);
      addMergeEntry(start);
      entries.push({ start, end: node.span.valueEnd, node });
    }
    addMergeEntry(container.span.valueEnd - bracketLength);
    return entries;
  }

  /** Returns the node that `node` is a copy of through an alias or merge, or else `node` itself. */
  resolveOriginal(node: SourceNode): SourceNode {
    return node.span.via ? (this.getAnchorIndex().nodesBySpan.get(getSpanKey(node)) ?? node) : node;
  }

  /** Same as `resolveOriginal`, but also resolves an alias to its anchored node. */
  resolveAlias(reference: SourceNode): SourceNode | undefined {
    const node = this.resolveOriginal(reference);
    const { isAlias, valueStart, valueEnd } = node.span;
    if (!isAlias) return node;
    const anchor = `&${this.source.slice(valueStart + 1, valueEnd)}`;
    return this.getAnchorIndex()
      .nodesByAnchor.get(anchor)
      ?.findLast(({ span }) => span.valueStart < valueStart);
  }

  private findPreviousEnd(node: SourceNode): number {
    const { parent } = node;
    if (!parent || node === this.root) return 0;
    let { previousSibling } = node;
    while (previousSibling && previousSibling.span.via !== node.span.via)
      previousSibling = previousSibling.previousSibling;
    return (
      previousSibling?.span.valueEnd ?? parent.span.valueStart + (this.isBracketed(parent) ? 1 : 0)
    );
  }

  private getAnchorIndex(): AnchorIndex {
    if (this.anchorIndex) return this.anchorIndex;
    const anchorIndex: AnchorIndex = { nodesBySpan: new Map(), nodesByAnchor: new Map() };
    const visitNode = (node: SourceNode): void => {
      const { via, isShared, isAlias, valueStart, valueEnd } = node.span;
      if (via) return;
      if (isShared) anchorIndex.nodesBySpan.set(getSpanKey(node), node);
      for (const { text } of isShared ? this.getLeadingTokens(node).filter(isProperty) : []) {
        const nodes = anchorIndex.nodesByAnchor.get(text) ?? [];
        nodes.push(node);
        anchorIndex.nodesByAnchor.set(text, nodes);
      }
      const canContainAnchor = isShared || this.source.slice(valueStart, valueEnd).includes('&');
      if (!isAlias && canContainAnchor) node.children.forEach(visitNode);
    };
    visitNode(this.root);
    this.anchorIndex = anchorIndex;
    return anchorIndex;
  }
}

interface AnchorIndex {
  nodesBySpan: Map<string, SourceNode>;
  nodesByAnchor: Map<string, SourceNode[]>;
}

function getSpanKey({ span, kind }: SourceNode): string {
  return `${span.keyStart} ${span.valueStart} ${kind}`;
}
