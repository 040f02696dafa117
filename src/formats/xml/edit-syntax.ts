/** Locates the syntax that XML node spans omit: tags and the whitespace around them. */

import { createDeletion, type Splice } from '../format.ts';
import type { Range } from '../shared/editing/bracketed-lists.ts';
import type { SourceNode } from '../shared/editing/source-node.ts';

export const COMMENT_OR_INSTRUCTION = /<!--[\s\S]*?-->|<\?[\s\S]*?\?>/g;

export function isAttribute({ key }: SourceNode): boolean {
  return key?.startsWith('@') ?? false;
}

/** Whether `node` is an attribute that is not written, and has its value from the DTD. */
export function isDefaultAttribute(node: SourceNode): boolean {
  return isAttribute(node) && node.span.valueStart === node.span.valueEnd;
}

/** Whether `node` is an item of mixed content: a string, or the object that wraps one element. */
export function isContentItem(node: SourceNode): boolean {
  return node.parent?.key === '#content';
}

/** Returns the last written attribute of `element`. Attributes precede its other children. */
export function findLastAttribute(element: SourceNode): SourceNode | undefined {
  let attribute: SourceNode | undefined;
  for (
    let child = element.firstChild;
    child && isAttribute(child) && !isDefaultAttribute(child);
    child = element.findChild(child.index + 1)
  )
    attribute = child;
  return attribute;
}

export function listElements(node: SourceNode): readonly SourceNode[] {
  return node.kind === 'array' ? node.children : [node];
}

export class XmlSyntax {
  constructor(private readonly source: string) {}

  getElementRange({ kind, span }: SourceNode): Range {
    const end = kind === 'object' ? span.valueEnd : this.source.indexOf('>', span.valueEnd) + 1;
    return { start: span.keyStart, end };
  }

  /** Returns the range between the tags of `element`. For `<a/>`, the empty range before `/>`. */
  getContentRange(element: SourceNode): Range {
    const { source } = this;
    const { end } = this.getElementRange(element);
    if (source[end - 2] === '/') return { start: end - 2, end: end - 2 };
    const attributesEnd = findLastAttribute(element)?.span.valueEnd ?? element.span.keyStart;
    return { start: source.indexOf('>', attributesEnd) + 1, end: source.lastIndexOf('<', end - 1) };
  }

  /** Deletes the whitespace around `elements`, which would parse as text once they are removed. */
  deleteWhitespaceBetween(parent: SourceNode, elements: readonly SourceNode[]): Splice[] {
    const contentRange = this.getContentRange(parent);
    const ranges = elements
      .map((element) => this.getElementRange(element))
      .sort((left, right) => left.start - right.start);
    return [...ranges, { start: contentRange.end }].flatMap(({ start }, rangeIndex) => {
      const gapStart = ranges[rangeIndex - 1]?.end ?? contentRange.start;
      const gap = this.source
        .slice(gapStart, start)
        .replace(COMMENT_OR_INSTRUCTION, (markup) => '-'.repeat(markup.length));
      return [...gap.matchAll(/\s+/g)].map(({ 0: whitespace, index }) =>
        createDeletion(gapStart + index, gapStart + index + whitespace.length),
      );
    });
  }

  findWhitespaceStart(offset: number): number {
    let start = offset;
    while (/\s/.test(this.source[start - 1])) start--;
    return start;
  }
}
