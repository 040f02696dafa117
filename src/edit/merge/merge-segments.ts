/** Assembles the merged text from the segments of the three versions. */
import { ARRAY } from '../../engine/kernels/tape.ts';
import {
  getIdentity,
  isContainer,
  type MergeNode,
  type Side,
  type Versions,
} from './merge-node.ts';
import { mergeOrder } from './merge-order.ts';
import { chooseVersion, mapVersions, mergeLines, mergeTokens, splitLines } from './merge-text.ts';
import type { ValueMerger } from './merge-values.ts';
import type { Segment, SegmentSyntax } from './text-segments.ts';

/** An attribute with the space before it, a tag's delimiter, or a line of text. */
const XML_TOKEN = /\s+[^\s<>=]+\s*=\s*(?:"[^"]*"|'[^']*')|<\/?[^\s<>/]*|\/?>|[^<>\n]*\n|[^<>]/g;

const COMMENT_START = /[#;]|\/[/*]|<!--/;

/** `base` is undefined if both sides added the node. */
type SegmentVersions = Versions<Segment | undefined> & Record<'ours' | 'theirs', Segment>;

/** The text of a child, to which its parent adds the comma. */
interface RenderedSegment {
  leadingTrivia: string;
  body: string;
  trailingTrivia: string;
}

function getIndentation(leadingTrivia: string): string {
  return /^[ \t]*/.exec(leadingTrivia.slice(leadingTrivia.lastIndexOf('\n') + 1))?.[0] ?? '';
}

function joinChildren(
  children: readonly RenderedSegment[],
  commas: Segment['commas'],
  isInlineFirst: boolean,
): string {
  const texts = children.map(({ leadingTrivia, body, trailingTrivia }, index) => {
    const hasComma = commas === 'trailing' || (commas && index < children.length - 1);
    const prefix =
      index === 0 && isInlineFirst ? leadingTrivia.replace(/^[ \t]+/, '') : leadingTrivia;
    return prefix + body + (hasComma ? ',' : '') + trailingTrivia;
  });
  return texts.join('');
}

/** Returns the segment's original text. */
export function renderSegment(segment: Segment): RenderedSegment {
  const { leadingTrivia, openingText, children, commas, closingText, trailingTrivia } = segment;
  const content = joinChildren(children.map(renderSegment), commas, children[0]?.isInlineFirst);
  return { leadingTrivia, body: openingText + content + closingText, trailingTrivia };
}

function reindentSegment(
  { leadingTrivia, body, trailingTrivia }: RenderedSegment,
  from: string,
  to: string,
): RenderedSegment {
  const replaceIndentation = (line: string): string =>
    line.startsWith(from) && line !== '\n' ? to + line.slice(from.length) : line;
  const [firstLine = '', ...lines] = splitLines(body);
  return {
    leadingTrivia:
      leadingTrivia
        .split(/(?<=\n)/)
        .map(replaceIndentation)
        .join('') + (from || !leadingTrivia.endsWith('\n') ? '' : to),
    body: firstLine + lines.map(replaceIndentation).join(''),
    trailingTrivia,
  };
}

/** Removes the comment lines that `leadingTrivia` and `previousTrivia` both start with. */
function removeRepeatedComments(leadingTrivia: string, previousTrivia: string): string {
  const previousLines = splitLines(previousTrivia);
  const lines = splitLines(leadingTrivia);
  let count = 0;
  while (lines[count]?.endsWith('\n') && lines[count] === previousLines[count]) count++;
  return /\S/.test(lines.slice(0, count).join('')) ? lines.slice(count).join('') : leadingTrivia;
}

/**
 * The delimiters of a container that one side emptied (`[]`, `<a/>`) do not fit the other side's
 * additions. Returns `versions` with those of the base instead, unless they include a comment.
 */
function revertEmptyDelimiters(versions: SegmentVersions): SegmentVersions {
  const { base } = versions;
  if (!base?.children.length) return versions;
  const revertSegment = (segment: Segment): Segment => {
    const { children, openingText, closingText, trailingTrivia, node } = segment;
    return children.length > 0 || COMMENT_START.test(openingText + closingText + trailingTrivia)
      ? segment
      : { ...base, node };
  };
  return { base, ours: revertSegment(versions.ours), theirs: revertSegment(versions.theirs) };
}

/** A YAML block without children would be null. */
function appendEmptyCollection(openingText: string, { type }: MergeNode): string {
  const index = openingText.search(/(?:[ \t]+#.*)?\s*$/);
  return `${openingText.slice(0, index)} ${type === ARRAY ? '[]' : '{}'}${openingText.slice(index).trimEnd()}\n`;
}

export class SegmentMerger {
  constructor(
    private readonly values: ValueMerger,
    private readonly syntax: SegmentSyntax,
  ) {}

  mergeRoot(versions: SegmentVersions): string {
    const { leadingTrivia, body, trailingTrivia } = this.mergeSegment(versions);
    return leadingTrivia + body + trailingTrivia;
  }

  private mergeSegment(versions: SegmentVersions): RenderedSegment {
    const { ours } = versions;
    const origin = this.values.origins.get(getIdentity(ours.node));
    const leadingTrivia = this.mergePart(versions, 'leadingTrivia');
    if (origin !== 'ours' && origin !== 'theirs')
      return { leadingTrivia, ...this.mergeContent(versions) };
    const { body, trailingTrivia } = renderSegment(versions[origin]);
    const { base, theirs } = versions;
    if (!base || [base, ours, theirs].some(({ node }) => isContainer(node)))
      return { leadingTrivia, body, trailingTrivia };
    const scalar = this.mergeScalarText({ base, ours, theirs }, origin);
    return {
      leadingTrivia,
      body: scalar,
      trailingTrivia: this.mergePart(versions, 'trailingTrivia'),
    };
  }

  /** Returns the literal of `origin` after the merged key text, which may have an anchor or `export`. */
  private mergeScalarText(versions: Versions<Segment>, origin: Side): string {
    const { openingText, valueIndex, node } = versions[origin];
    // The space after a key depends on whether a value follows.
    if (Object.values(versions).some((segment) => segment.valueIndex >= segment.openingText.length))
      return openingText;
    const keyTexts = mapVersions(versions, (segment) =>
      segment.openingText.slice(0, segment.valueIndex),
    );
    return (
      mergeLines(keyTexts, (region) => this.resolveConflict(node, region)) +
      openingText.slice(valueIndex)
    );
  }

  /** Different white space is not a conflict. */
  private resolveConflict(node: MergeNode, region: Versions<string>): string {
    if (!/\S/.test(region.ours + region.theirs)) return region.ours;
    const removeAlignment = (text: string): string => text.replace(/(?<! ) +=/g, ' =');
    const unaligned =
      this.syntax === 'blocks' && chooseVersion(mapVersions(region, removeAlignment));
    if (unaligned) return unaligned;
    this.values.addConflict(node, 'text');
    return region[this.values.preferredSide];
  }

  private mergePart(
    versions: SegmentVersions,
    part: 'leadingTrivia' | 'openingText' | 'closingText' | 'trailingTrivia',
  ): string {
    const { base, ours, theirs } = versions;
    const texts = { base: base?.[part] ?? '', ours: ours[part], theirs: theirs[part] };
    // Of two additions, the one with a comment is used.
    if (!base) texts.base = [texts.theirs, texts.ours].find((text) => !/\S/.test(text)) ?? '';
    const resolveConflict = (region: Versions<string>): string =>
      this.resolveConflict(ours.node, region);
    if (this.syntax !== 'xml' || part !== 'openingText') return mergeLines(texts, resolveConflict);
    return mergeTokens(
      texts,
      (text) => text.match(XML_TOKEN) ?? [],
      (region) => mergeAttributeRuns(region) ?? resolveConflict(region),
    );
  }

  private mergeContent(allVersions: SegmentVersions): Omit<RenderedSegment, 'leadingTrivia'> {
    const lists = mapVersions<Segment | undefined, Segment[]>(
      allVersions,
      (segment) => segment?.children ?? [],
    );
    const children = this.mergeChildren(allVersions.ours, lists);
    const versions = children.length > 0 ? revertEmptyDelimiters(allVersions) : allVersions;
    const { base, ours, theirs } = versions;
    const commas =
      chooseVersion({ base: base?.commas, ours: ours.commas, theirs: theirs.commas }) ??
      ours.commas;
    let openingText = this.mergePart(versions, 'openingText');
    const isEmptied =
      children.length === 0 && ours.children.length > 0 && theirs.children.length > 0;
    if (isEmptied && !commas && this.syntax === 'yaml')
      openingText = appendEmptyCollection(openingText, ours.node);
    const isInlineFirst =
      !openingText.endsWith('\n') &&
      [ours, theirs].some((segment) => segment.children[0]?.isInlineFirst);
    const content = joinChildren(children, commas, isInlineFirst);
    return {
      body: openingText + content + this.mergePart(versions, 'closingText'),
      trailingTrivia: this.mergePart(versions, 'trailingTrivia'),
    };
  }

  private orderChildren(parent: Segment, lists: Versions<Segment[]>): MergeNode[] {
    const { values } = this;
    const hasImpliedNodes =
      this.syntax === 'blocks'
        ? parent.node.type !== ARRAY
        : this.syntax === 'sections' && (!parent.node.parent || parent.isSection);
    if (!hasImpliedNodes) return values.childOrders.get(getIdentity(parent.node)) ?? [];
    const identities = mapVersions(lists, (segments) =>
      segments.map(({ node }) => getIdentity(node)),
    );
    const sections = new Set(
      Object.values(lists)
        .flat()
        .filter(({ isSection }) => isSection)
        .map(({ node }) => getIdentity(node)),
    );
    const order = mergeOrder(identities, {
      preferredSide: values.preferredSide,
      isSignificant: false,
      onConflict: () => values.addConflict(parent.node, 'order'),
    });
    return order
      .filter((identity) => values.origins.has(identity))
      .sort((left, right) => Number(sections.has(left)) - Number(sections.has(right)));
  }

  private mergeChildren(parent: Segment, lists: Versions<Segment[]>): RenderedSegment[] {
    if (lists.ours.length + lists.theirs.length === 0) return [];
    const segments = mapVersions(
      lists,
      (list) => new Map(list.map((segment) => [getIdentity(segment.node), segment])),
    );
    const indents = mapVersions(lists, ([first]) =>
      first && (!first.isInlineFirst || first.trailingTrivia.endsWith('\n'))
        ? getIndentation(first.leadingTrivia)
        : undefined,
    );
    const indent =
      this.syntax === 'sections' && !parent.node.parent
        ? undefined
        : (chooseVersion(indents) ?? indents.ours);
    const children: RenderedSegment[] = [];
    /** By side: the `leadingTrivia` of its first addition since the last common child. */
    let additionTriviaBySide: Partial<Record<Side, string>> = {};
    for (const identity of this.orderChildren(parent, lists)) {
      const { base, ours, theirs } = mapVersions(segments, (map) => map.get(identity));
      const segment = ours ?? theirs;
      if (!segment) continue;
      if (ours && theirs) {
        children.push(this.mergeSegment({ base, ours, theirs }));
        additionTriviaBySide = {};
        continue;
      }
      const [side, otherSide] = ours
        ? (['ours', 'theirs'] as const)
        : (['theirs', 'ours'] as const);
      let child = renderSegment(segment);
      const sideIndent = indents[side];
      if (indent !== undefined && sideIndent !== undefined && indent !== sideIndent)
        child = reindentSegment(child, sideIndent, indent);
      else if (
        indent !== undefined &&
        sideIndent === undefined &&
        parent.commas &&
        !/\S/.test(child.leadingTrivia + child.trailingTrivia)
      )
        child = { ...child, leadingTrivia: indent, trailingTrivia: '\n' };
      // A comment above the insertion point precedes the first addition of each side.
      const isFirstAddition = additionTriviaBySide[side] === undefined;
      additionTriviaBySide[side] ??= child.leadingTrivia;
      if (isFirstAddition && !this.isDocumentList(parent))
        child.leadingTrivia = removeRepeatedComments(
          child.leadingTrivia,
          additionTriviaBySide[otherSide] ?? '',
        );
      children.push(child);
    }
    return this.isDocumentList(parent) ? children.map(addDocumentMarker) : children;
  }

  private isDocumentList({ node }: Segment): boolean {
    return this.syntax === 'yaml' && !node.parent;
  }
}

/** Only the first YAML document may omit `---`. */
function addDocumentMarker(document: RenderedSegment, index: number): RenderedSegment {
  const hasMarker = index === 0 || /^---(?!\S)/m.test(document.leadingTrivia);
  return hasMarker ? document : { ...document, leadingTrivia: `---\n${document.leadingTrivia}` };
}

/** Merges runs of XML attributes by name. Returns undefined if they conflict or are other text. */
function mergeAttributeRuns(region: Versions<string>): string | undefined {
  const tokens = mapVersions(region, (text): string[] => text.match(XML_TOKEN) ?? []);
  if (
    !Object.values(tokens)
      .flat()
      .every((token) => /^\s.*=.*["']$/s.test(token))
  )
    return undefined;
  const attributes = mapVersions(
    tokens,
    (list) => new Map(list.map((token) => [token.split('=')[0].trim(), token])),
  );
  const names = new Set([...attributes.ours.keys(), ...attributes.theirs.keys()]);
  const merged = [...names].map((name) =>
    chooseVersion(mapVersions(attributes, (map) => map.get(name) ?? '')),
  );
  return merged.includes(undefined) ? undefined : merged.join('');
}
