import { parser } from '@lezer/markdown';
import type { ParseOptions } from '../format.ts';
import { linesOf } from '../shared/transcript/string-scanning.ts';
import { type Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';
import { UniqueNameGenerator } from '../shared/unique-names.ts';
import { composeToml } from '../toml/parse.ts';
import { parseYaml } from '../yaml/parse.ts';
import type { YamlStream, YamlTranscript } from '../yaml/yaml-stream.ts';
import { MarkdownBlockBuilder, trimRange } from './markdown-block-builder.ts';
import { filterChildren, parseBlocks, type SyntaxNode } from './markdown-block-parser.ts';

const MARKUP_NODE_NAME = /Mark$|^LinkTitle$|^LinkLabel$/;
/** Some inline markup takes quadratic time to parse, so a longer heading keeps its markup. */
const MAX_PARSED_TITLE_LENGTH = 500;

type InlineNode = ReturnType<typeof parser.parse>['topNode'];

interface Section {
  level: number;
  node: Node;
  /** The array of the section's own blocks, or 0. */
  content: Node;
  /** Tracks only the titles that are duplicated or reserved. */
  names: UniqueNameGenerator | undefined;
}

export function read(source: string, options?: ParseOptions, chunkSize?: number): YamlTranscript {
  const builder = new TranscriptBuilder(source);
  const root = builder.object(0);
  const { bodyStart, yaml } = addFrontMatter(builder, root, options) ?? { bodyStart: 0 };
  const blockBuilder = new MarkdownBlockBuilder(builder);
  const openSections: Section[] = [{ level: 0, node: root, content: 0, names: undefined }];
  for (const block of parseBlocks(source, bodyStart, chunkSize)) {
    const level = block.name.includes('Heading') ? Number(block.name.at(-1)) : 0;
    const end = trimRange(source, block.from, block.to)[1];
    if (level) {
      while (openSections[openSections.length - 1].level >= level) openSections.pop();
      openSections.push({
        level,
        node: addSection(builder, openSections[openSections.length - 1], block),
        content: 0,
        names: undefined,
      });
    } else {
      const section = openSections[openSections.length - 1];
      section.content ||= builder.arrayAt(section.node, 'content', block.from, block.from);
      blockBuilder.appendBlock(builder.setValueEnd(section.content, end), block);
    }
    for (const { node } of openSections) builder.setValueEnd(node, end);
  }
  const completeRoot = builder.setValueEnd(root, source.length);
  return yaml ? yaml.createTranscript(completeRoot) : builder.finish(completeRoot);
}

function addSection(builder: TranscriptBuilder, parent: Section, heading: SyntaxNode): Node {
  const headerMarks = filterChildren(heading, 'HeaderMark');
  const from = heading.name.startsWith('ATX')
    ? (headerMarks.shift() as SyntaxNode).to
    : heading.from;
  const [start, end] = trimRange(builder.source, from, headerMarks[0]?.from ?? heading.to);
  const title = stripInlineMarkup(builder.source.slice(start, end)).replace(/\s+/g, ' ').trim();
  const name = allocateSectionKey(builder, parent, title);
  return builder.set(parent.node, name, builder.object(heading.from), heading.from, end);
}

function allocateSectionKey(builder: TranscriptBuilder, section: Section, title: string): string {
  const isReserved = title === 'content' || (title === 'frontmatter' && section.level === 0);
  let name = title;
  while ((isReserved && name === title) || builder.findMember(section.node, name)) {
    section.names ??= new UniqueNameGenerator();
    name = section.names.allocateName(title);
  }
  return name;
}

/** The parser treats any bracketed text as a link, as in `open([options])`. */
function hasTarget(link: InlineNode | null): boolean {
  return Boolean(link?.getChild('URL') ?? link?.getChild('LinkLabel'));
}

/** Returns `title` as rendered: without emphasis markers, backticks or link targets. */
function stripInlineMarkup(title: string): string {
  if (title.length > MAX_PARSED_TITLE_LENGTH || !/[*_`[\\]/.test(title)) return title;
  let text = '';
  let copyStart = 0;
  const cursor = parser.parse(`# ${title}`).cursor();
  while (cursor.next()) {
    if (cursor.name === 'LinkMark' && !hasTarget(cursor.node.parent)) continue;
    const isTarget = cursor.name === 'URL' && cursor.node.parent?.name !== 'Autolink';
    const isEscape = cursor.name === 'Escape';
    if (
      cursor.name === 'HeaderMark' ||
      !(isTarget || isEscape || MARKUP_NODE_NAME.test(cursor.name))
    )
      continue;
    const from = cursor.from - '# '.length;
    text += title.slice(copyStart, from);
    copyStart = from + (isEscape ? 1 : cursor.to - cursor.from);
  }
  return text + title.slice(copyStart);
}

const OPENING_FENCE = /^(---|\+\+\+)[ \t]*(?:\r\n?|\n)/;
const YAML_MAPPING = /^(?:\{|(?:"[^"]*"|'[^']*'|[^\s:]+(?: [^\s:]+){0,3}) *:(?!\S))/;

/** Adds the front matter, if any, to `root`. */
function addFrontMatter(
  builder: TranscriptBuilder,
  root: Node,
  options: ParseOptions | undefined,
): { bodyStart: number; yaml?: YamlStream | undefined } | undefined {
  const openingMatch = OPENING_FENCE.exec(builder.source);
  if (!openingMatch) return undefined;
  const [{ length: start }, fence] = openingMatch;
  const isYaml = fence === '---';
  let isEmpty = true;
  for (const line of linesOf(builder.source)) {
    if (line.start < start || !line.text || line.text.startsWith('#')) continue;
    if (line.indent === 0 && (line.text === fence || (isYaml && line.text === '...'))) {
      // A block with no key is front matter only if blank: a `#` line could be a heading.
      if (isEmpty && builder.source.slice(start, line.start).trim()) return undefined;
      const yaml = isYaml && !isEmpty ? parseYaml(builder, start, line.start, options) : undefined;
      const value = isEmpty
        ? builder.object(start)
        : (yaml?.root ?? composeToml(builder, start, line.start));
      builder.set(root, 'frontmatter', value, 0, fence.length);
      return { bodyStart: line.end, yaml };
    }
    // `---` is also a horizontal rule.
    if (isEmpty && isYaml && !YAML_MAPPING.test(line.text)) return undefined;
    isEmpty = false;
  }
  return undefined;
}
