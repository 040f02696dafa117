/** Partitions a file's text into nested segments, one for each node that is merged as a unit. */
import { ARRAY } from '../../engine/kernels/tape.ts';
import { isContainer, type MergeNode } from './merge-node.ts';

/** An XML start tag, whose attribute values may contain `>`. */
const START_TAG = /<(?:[^>"']+|"[^"]*"|'[^']*')*>/y;
const CLOSING_BRACKETS: Record<string, string> = { '[': ']', '{': '}' };

/** The text is `leadingTrivia + openingText + children + closingText`, then any comma, then `trailingTrivia`. */
export interface Segment {
  node: MergeNode;
  /** The comments above the node, its indentation, and a YAML list item's dash. */
  leadingTrivia: string;
  /** The text up to the first child, or all of a node without children. */
  openingText: string;
  /** The index in `openingText` at which the node's value starts. */
  valueIndex: number;
  children: Segment[];
  closingText: string;
  /** The rest of the node's last line. */
  trailingTrivia: string;
  /** True if the node follows its parent's `openingText` on one line. Its `leadingTrivia` is then synthesized. */
  isInlineFirst: boolean;
  /** For a bracketed list whose commas are not in its children's text. */
  commas: 'separating' | 'trailing' | undefined;
  /** True for a section with a header line, which must follow the keys outside of any section. */
  isSection: boolean;
}

/** A node's range, adjusted for the format's syntax. */
interface Extent {
  node: MergeNode;
  start: number;
  end: number;
  /** Set for a section, whose members are found by position. */
  members?: Extent[];
}

export type SegmentSyntax = 'nested' | 'yaml' | 'xml' | 'plist' | 'sections' | 'blocks' | 'table';

export class SegmentedText {
  readonly segments = new Map<MergeNode, Segment>();
  readonly root: Segment;

  constructor(
    readonly text: string,
    rootNode: MergeNode,
    private readonly syntax: SegmentSyntax,
    isSequence: boolean,
  ) {
    const isBracketed = !isSequence && syntax === 'nested' && this.isBracketed(rootNode);
    const extent: Extent =
      isBracketed || syntax === 'plist'
        ? { node: rootNode, start: rootNode.start, end: rootNode.end }
        : { node: rootNode, start: 0, end: text.length };
    if (syntax === 'sections') extent.members = this.findSections(rootNode);
    this.root = this.createSegment(extent, 0, text.length, isBracketed);
  }

  private isBracketed(node: MergeNode): boolean {
    const { text } = this;
    // In YAML, a block mapping can start with a bracketed key.
    if (!isContainer(node) || node.children[0]?.start === node.valueStart) return false;
    return CLOSING_BRACKETS[text[node.valueStart]] === text[node.end - 1];
  }

  private findLineStart(offset: number): number {
    return offset > 0 ? this.text.lastIndexOf('\n', offset - 1) + 1 : 0;
  }

  /** Returns the offset after the first line feed in `[start, end)`, or -1. */
  private findNextLine(start: number, end: number): number {
    const index = this.text.slice(start, end).indexOf('\n');
    return index < 0 ? -1 : start + index + 1;
  }

  /**
   * Returns the statements before the first header, then the sections. A table that is only implied
   * by a dotted key or by another header has no extent.
   */
  private findSections(root: MergeNode): Extent[] {
    const { text } = this;
    const extentsByStart = new Map<number, Extent>();
    const visitNode = (node: MergeNode): void => {
      const lineStart = this.findLineStart(node.start);
      const start = lineStart + text.slice(lineStart, node.start + 1).search(/\S|$/);
      const isHeader = isContainer(node) && text[start] === '[';
      if (!isHeader && (!isContainer(node) || this.isBracketed(node))) {
        extentsByStart.set(start, { node, start, end: node.end });
        return;
      }
      // The last node that starts on a header line is the innermost.
      if (isHeader) extentsByStart.set(start, { node, start, end: start + 1, members: [] });
      node.children.forEach(visitNode);
    };
    root.children.forEach(visitNode);
    const extents: Extent[] = [];
    for (const extent of [...extentsByStart.values()].sort((a, b) => a.start - b.start)) {
      if (extent.members) extent.end = this.findNextLine(extent.start, text.length);
      const section = extents.at(-1);
      if (extent.members || !section?.members) extents.push(extent);
      else {
        section.members.push(extent);
        section.end = extent.end;
      }
    }
    return extents;
  }

  /** Returns the HCL attributes and blocks in `node`. A type or label that groups blocks has no extent. */
  private findStatements({ children }: MergeNode): Extent[] {
    return children.flatMap((node) => {
      const { start, valueStart, end } = node;
      if (isContainer(node) && !this.isBracketed(node)) return this.findStatements(node);
      if (!this.isBlock(node)) return { node, start, end };
      const lineStart = this.findLineStart(start);
      return { node, start: lineStart + this.text.slice(lineStart, valueStart).search(/\S/), end };
    });
  }

  private isBlock(node: MergeNode): boolean {
    const keyText = this.text.slice(node.start, node.valueStart);
    return isContainer(node) && node.key !== undefined && !/[=:]\s*$/.test(keyText);
  }

  /** In HCL, line breaks separate the entries of a block, and of an object that has no commas. */
  private allowsCommas(node: MergeNode): boolean {
    const { text } = this;
    if (this.syntax !== 'blocks' || node.type === ARRAY) return true;
    const [first] = node.children;
    if (!first || this.isBlock(node)) return false;
    return text[first.end] === ',' || this.findNextLine(node.valueStart, first.start) < 0;
  }

  private getChildExtents({ node, start, members }: Extent, isBracketed: boolean): Extent[] {
    const { syntax, text } = this;
    if (members) return members;
    if (syntax === 'table' && node.parent) return [];
    if (syntax === 'blocks' && node.type !== ARRAY)
      return this.findStatements(node).sort((left, right) => left.start - right.start);
    if (syntax === 'xml') {
      if (node.children.some(({ key }) => key?.[0] === '#')) return [];
      const elements = node.children.filter(({ key }) => key?.[0] !== '@');
      return elements.map((child) => ({
        node: child,
        start: child.start,
        end: this.findElementEnd(child),
      }));
    }
    const hasDashes = syntax === 'yaml' && node.type === ARRAY && !isBracketed && node.parent;
    let previousEnd = Math.max(start, node.valueStart);
    return node.children.map((child) => {
      const gap = text.slice(previousEnd, child.start);
      const dashIndex = hasDashes
        ? gap.replace(/#.*/g, (comment) => ' '.repeat(comment.length)).indexOf('-')
        : -1;
      const childStart = dashIndex < 0 ? child.start : previousEnd + dashIndex;
      previousEnd = child.end;
      return { node: child, start: childStart, end: child.end };
    });
  }

  /** The range of an XML element that has only text excludes its end tag. */
  private findElementEnd({ start, valueStart, end }: MergeNode): number {
    return valueStart === start ? end : this.text.indexOf('>', end) + 1;
  }

  /** Returns the end of `openingText`: after the opening line, or after a file's separate first comments. */
  private findOpeningTextEnd({ node, start }: Extent, firstChildStart: number): number {
    const { text } = this;
    if (!node.parent && this.syntax === 'table') return firstChildStart;
    if (
      !node.parent &&
      start === 0 &&
      this.syntax !== 'plist' &&
      !/^[[{]/.test(text.slice(0, Math.min(1, firstChildStart)))
    ) {
      const blankLineIndex = text.slice(0, firstChildStart).lastIndexOf('\n\n');
      return blankLineIndex < 0 ? 0 : blankLineIndex + 2;
    }
    START_TAG.lastIndex = this.syntax === 'plist' ? node.valueStart : start;
    const isElement = (this.syntax === 'xml' || this.syntax === 'plist') && START_TAG.test(text);
    const lineEnd = this.findNextLine(isElement ? START_TAG.lastIndex : start, firstChildStart);
    return lineEnd < 0 ? firstChildStart : lineEnd;
  }

  /** Returns the segment for the text `[from, to)`, of which a comma at `extent.end` is omitted. */
  private createSegment(
    extent: Extent,
    from: number,
    to: number,
    isBracketed: boolean,
    hasComma = false,
  ): Segment {
    const { text } = this;
    const { node, start } = extent;
    let { end } = extent;
    while (end > start && text[end - 1] === '\n') end--;
    const segment: Segment = {
      node,
      leadingTrivia: text.slice(from, start),
      openingText: text.slice(start, end),
      valueIndex: node.valueStart - start,
      children: [],
      closingText: '',
      trailingTrivia: text.slice(hasComma ? end + 1 : end, to),
      isInlineFirst: false,
      commas: undefined,
      isSection: extent.members !== undefined && node.parent !== undefined,
    };
    this.segments.set(node, segment);
    const children = this.getChildExtents(extent, isBracketed);
    const isNested = children.every(
      (child, index) =>
        child.start >= (children[index - 1]?.end ?? start) &&
        child.end >= child.start &&
        child.end <= extent.end,
    );
    if (children.length > 0 && isNested) {
      // Without a closing delimiter, the rest of the last line belongs to the last child.
      const hasEndTag = this.syntax === 'plist' || (this.syntax === 'xml' && node.parent);
      const isOpen = !isBracketed && !hasComma && !hasEndTag;
      if (isOpen) segment.trailingTrivia = '';
      this.addChildren(segment, { ...extent, end: isOpen ? to : end }, children, isBracketed);
    } else if (children.length === 0 && isBracketed) {
      segment.openingText = text.slice(start, node.valueStart + 1);
      segment.closingText = text.slice(node.valueStart + 1, end);
      if (this.allowsCommas(node)) segment.commas = 'separating';
    } else if (
      children.length === 0 &&
      (segment.isSection || (!node.parent && isContainer(node) && this.syntax !== 'plist'))
    ) {
      segment.openingText = text.slice(start, to);
      segment.trailingTrivia = '';
    }
    return segment;
  }

  private addChildren(
    segment: Segment,
    extent: Extent,
    children: Extent[],
    isBracketed: boolean,
  ): void {
    const { text } = this;
    const isCommaAfter = ({ end }: Extent): boolean => text[end] === ',';
    if (isBracketed && this.allowsCommas(extent.node) && children.slice(0, -1).every(isCommaAfter))
      segment.commas = isCommaAfter(children[children.length - 1]) ? 'trailing' : 'separating';
    let from = this.findOpeningTextEnd(extent, children[0].start);
    segment.openingText = text.slice(extent.start, from);
    const isInline = from > 0 && text[from - 1] !== '\n';
    for (const [index, child] of children.entries()) {
      const hasComma = segment.commas !== undefined && isCommaAfter(child);
      const limit = children[index + 1]?.start ?? extent.end;
      const lineEnd = this.findNextLine(Math.max(child.start, child.end - 1), limit);
      const to = lineEnd < 0 ? child.end + Number(hasComma) : lineEnd;
      const isChildBracketed =
        !child.members &&
        this.syntax !== 'xml' &&
        this.syntax !== 'table' &&
        this.isBracketed(child.node);
      segment.children.push(this.createSegment(child, from, to, isChildBracketed, hasComma));
      from = to;
    }
    segment.closingText = text.slice(from, extent.end);
    if (isInline) this.synthesizeFirstTrivia(segment, children[0].start, isBracketed);
  }

  /** Gives the first child the `leadingTrivia` that it needs if another child is inserted before it. */
  private synthesizeFirstTrivia({ children }: Segment, start: number, isBracketed: boolean): void {
    const [first, second] = children;
    first.isInlineFirst = true;
    if (second) first.leadingTrivia = /[ \t]*$/.exec(second.leadingTrivia)?.[0] ?? '';
    else if (isBracketed) first.leadingTrivia = ' ';
    else if (this.syntax === 'yaml')
      first.leadingTrivia = ' '.repeat(start - this.findLineStart(start));
  }
}
