/** Moves the source text of a removed anchored value to the first remaining alias of it. */

import type { Splice } from '../format.ts';
import { createDeletion } from '../format.ts';
import type { Range } from '../shared/editing/bracketed-lists.ts';
import type { SourceNode } from '../shared/editing/source-node.ts';
import { normalizeSplices } from '../shared/editing/splice-lists.ts';
import { countUpTo } from '../shared/transcript/string-scanning.ts';
import type { YamlEditContext } from './edit-replace.ts';
import { isProperty, type Token } from './edit-syntax.ts';

export class AnchorRelocator {
  /** The aliases of each anchor, by the anchor's offset. */
  private aliasesByAnchor: Map<number, Token[]> | undefined;
  /** The roots of the subtrees that the edit removes. */
  private readonly removedNodes: SourceNode[] = [];

  constructor(
    private readonly context: YamlEditContext,
    private readonly root: SourceNode,
  ) {}

  markRemoved(nodes: readonly SourceNode[]): void {
    for (const node of nodes) if (!node.span.via) this.removedNodes.push(node);
  }

  findAnchor(node: SourceNode): Token | undefined {
    return node.span.isShared
      ? this.context.syntax.getLeadingTokens(node).find(({ text }) => text[0] === '&')
      : undefined;
  }

  /** Whether a `<<` entry references `node`, which must then remain a mapping. */
  isMergeSource(node: SourceNode): boolean {
    const { source, layout } = this.context;
    return this.findAliases(node).some(({ start }) =>
      source.slice(layout.findLineStart(start), start).includes('<<'),
    );
  }

  /** `movedNodes` keep their anchors, so their aliases need no new definition. */
  createRelocationSplices(movedNodes: ReadonlySet<SourceNode>): Splice[] {
    const removedRanges = normalizeSplices(
      this.removedNodes.map(({ span }) => createDeletion(span.valueStart, span.valueEnd)),
    );
    const rangeStarts = Int32Array.from(removedRanges, ({ start }) => start);
    const isRetained = ({ start }: Range): boolean =>
      start >= (removedRanges[countUpTo(rangeStarts, start, rangeStarts.length) - 1]?.end ?? 0);
    const relocateSubtree = (node: SourceNode): Splice[] => {
      if (movedNodes.has(node)) return [];
      const { via, isAlias, valueStart, valueEnd } = node.span;
      const alias = via ? undefined : this.findAliases(node).find(isRetained);
      if (alias) return this.moveToAlias(node, alias);
      const canContainAnchor =
        !via && !isAlias && this.context.source.slice(valueStart, valueEnd).includes('&');
      return canContainAnchor ? node.children.flatMap(relocateSubtree) : [];
    };
    const isInMovedNode = ({ parent }: SourceNode): boolean =>
      parent !== undefined && (movedNodes.has(parent) || isInMovedNode(parent));
    return this.removedNodes.filter((node) => !isInMovedNode(node)).flatMap(relocateSubtree);
  }

  private findAliases(node: SourceNode): Token[] {
    const anchor = this.findAnchor(node);
    if (!anchor) return [];
    this.aliasesByAnchor ??= this.indexAliases();
    return this.aliasesByAnchor.get(anchor.start) ?? [];
  }

  /** An alias after `<<` has no node, so this reads tokens. */
  private indexAliases(): Map<number, Token[]> {
    const aliasesByAnchor = new Map<number, Token[]>();
    const aliasesByName = new Map<string, Token[]>();
    for (const token of this.context.syntax.listAnchorTokens(
      this.root,
      0,
      this.root.span.valueEnd,
    )) {
      const name = token.text.slice(1);
      if (token.text[0] === '*') aliasesByName.get(name)?.push(token);
      else {
        const aliases: Token[] = [];
        aliasesByName.set(name, aliases);
        aliasesByAnchor.set(token.start, aliases);
      }
    }
    return aliasesByAnchor;
  }

  private moveToAlias(node: SourceNode, alias: Range): Splice[] {
    const { source, layout, syntax, style } = this.context;
    const { valueStart, valueEnd } = node.span;
    const properties = syntax
      .getLeadingTokens(node)
      .filter(isProperty)
      .map(({ text }) => text);
    const isBlock = node.length > 0 && !syntax.isBracketed(node);
    const lines = source
      .slice(valueStart, isBlock ? layout.findLineEnd(valueEnd) : valueEnd)
      .split(/\r\n?|\n/);
    const inlineParts = isBlock ? [] : lines.splice(0, 1);
    if (isBlock) lines[0] = ' '.repeat(layout.getColumn(valueStart)) + lines[0];
    const indentWidths = lines
      .filter((line) => /^\s*[^\s#]/.test(line))
      .map((line) => line.search(/\S/));
    const indentPattern = new RegExp(
      `^ {0,${indentWidths.reduce((minimum, width) => Math.min(minimum, width), valueEnd)}}`,
    );
    const keyPrefix =
      /^[ -]*/.exec(source.slice(layout.findLineStart(alias.start), alias.start))?.[0] ?? '';
    const bodyLines = lines.map((line) =>
      line.replace(indentPattern, line && ' '.repeat(keyPrefix.length + style.indentWidth)),
    );
    return [
      { ...alias, text: [...properties, ...inlineParts].join(' ') },
      layout.insertLinesAfter(alias.end, bodyLines),
    ];
  }
}
