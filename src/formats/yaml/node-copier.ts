/**
 * Writes source nodes as YAML by copying their text, which keeps literals, tags, comments and child
 * order. The first alias of an anchor outside the copied text is replaced by the anchored node.
 */
import {
  FIRST,
  KEY_END,
  KEY_START,
  KIND,
  LAST,
  MERGED,
  VALUE_END,
  VALUE_START,
} from '../shared/transcript/node-table.ts';
import type { Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';
import {
  countLeadingSpaces,
  findLineEnd,
  findLineStart,
  indentLines,
  LINE_BREAK,
  unindentLines,
} from './line-indentation.ts';
import { formatDoubleQuoted } from './literals.ts';
import {
  getTrailingComment,
  listCommentsAbove,
  listGapComments,
  skipClosingComments,
} from './source-comments.ts';
import { INLINE_ONLY, type SyntaxToken } from './syntax-token-table.ts';
import { IS_SINGLE_PAIR, type YamlStream } from './yaml-stream.ts';

/** A value in block context, independent of its position. */
export interface Fragment {
  /** The text on the line of the key or dash. For a block collection, only its properties. */
  head: string;
  /** The later lines, from column 0. */
  body: string[];
  isCollection: boolean;
}

/** The indentation of a scalar's later lines, and of the items after `- `. */
export const INDENT_WIDTH = 2;
/** Aliases that are nested deeper are replaced in flow style, to bound the recursion. */
const MAX_EXPANSION_DEPTH = 100;
/** Plain scalars that are valid only as a key or in a flow collection. */
const CONTEXT_DEPENDENT_PLAIN = /^[-?]$|:$/;
const FLOW_LITERAL = /^(?:["'][^\r\n]*|(?![|>*:]|<<$|-$)[^,[\]{}?\r\n]*[^,[\]{}?\r\n:])$/;
/** The lines that would not become part of a preceding block scalar, by its chomping. */
const AFTER_KEPT_SCALAR = /(?:\r\n?|\n) *[^\s#]|(?:\r\n?|\n)?$/y;
const AFTER_CLIPPED_SCALAR = /[\r\n]+ *[^\s#]|[\r\n]*$/y;

export function joinWithSpaces(...words: string[]): string {
  return words.filter(Boolean).join(' ');
}

/** Copies nodes into one document. Calls must be in output order, because they define anchors. */
export class NodeCopier {
  private readonly builder: TranscriptBuilder;
  private readonly source: string;
  private readonly cells: Int32Array;
  private readonly anchorNames = new Map<Node, string>();
  private expansionDepth = 0;

  /** `nameCounts` has the anchor names of the output document, which may have several sources. */
  constructor(
    private readonly stream: YamlStream,
    private readonly nameCounts = new Map<string, number>(),
  ) {
    this.builder = stream.builder;
    this.source = stream.builder.source;
    this.cells = stream.builder.nodes.cells;
  }

  /** Returns an alias of `node`, if the output defines its anchor. */
  findAlias(node: Node): string | undefined {
    const name = this.anchorNames.get(node);
    return name && `*${name}`;
  }

  /** Copies a child of a single-line flow collection with its properties. Returns '' if it is merged or empty. */
  copyFlowNode(node: Node): string {
    const { cells } = this;
    const [start, end] = [cells[node + VALUE_START], cells[node + VALUE_END]];
    if (cells[node + KIND] & MERGED || start === end) return '';
    return this.copyRange(this.listProperties(node)[0]?.start ?? start, end);
  }

  listComments(node: Node): string[] {
    const { source, cells } = this;
    const valueStart = cells[node + VALUE_START];
    if (cells[node + KEY_START] < 0 || node === this.stream.root)
      return listCommentsAbove(source, this.listProperties(node)[0]?.start ?? valueStart, true);
    return listCommentsAbove(source, cells[node + KEY_START], false).concat(
      listGapComments(source, cells[node + KEY_END], valueStart),
    );
  }

  private listProperties(node: Node): SyntaxToken[] {
    const { tokens } = this.stream;
    const index = tokens.findIndex(this.cells[node + VALUE_START]);
    return [index - 2, index - 1]
      .filter((tokenIndex) => tokenIndex >= 0)
      .map((tokenIndex) => tokens.getToken(tokenIndex))
      .filter((token) => token.node === node);
  }

  getTag(node: Node): string {
    const token = this.listProperties(node).find(({ start }) => this.source[start] === '!');
    return token ? this.copyTag(token) : '';
  }

  private copyTag({ node, start, end }: SyntaxToken): string {
    return this.stream.resolvedTags.get(node) ?? this.source.slice(start, end);
  }

  /** Copies `node` without its properties. */
  copyNode(node: Node, isRoot: boolean, keepsClosingComments: boolean): Fragment {
    const { source, cells } = this;
    const [start, end] = [cells[node + VALUE_START], cells[node + VALUE_END]];
    const comment = getTrailingComment(source, source[end] === ',' ? end + 1 : end);
    const flags = this.builder.getUserFlags(node);
    const isScalar = this.builder.getKind(node) === 'scalar';
    const blockScalar = this.stream.findFinalBlockScalar(node);
    if (isScalar && blockScalar) return this.copyBlockScalar(blockScalar, isRoot);
    if (this.stream.isBlockCollection(node)) {
      const column = start - findLineStart(source, start);
      let textEnd = blockScalar?.end ?? end + comment.length;
      if (keepsClosingComments) textEnd = skipClosingComments(source, textEnd, column);
      const lines = this.copyRange(start, textEnd).split(LINE_BREAK);
      return { head: '', body: unindentLines(lines, column), isCollection: true };
    }
    let text = this.copyRange(start, end);
    if (flags & IS_SINGLE_PAIR) text = `{${text}}`;
    if (text === '' && !this.getTag(node)) text = 'null';
    if (isScalar && CONTEXT_DEPENDENT_PLAIN.test(text)) text = this.formatQuoted(node);
    const [head, ...lines] = (text + comment).trimStart().split(LINE_BREAK);
    const width = lines.reduce(
      (minimum, line) => (line.trim() ? Math.min(minimum, countLeadingSpaces(line)) : minimum),
      text.length,
    );
    return { head, body: unindentLines(lines, width), isCollection: false };
  }

  private copyBlockScalar({ node, start, end, indent }: SyntaxToken, isRoot: boolean): Fragment {
    const [header, ...lines] = this.source.slice(start, end).split(LINE_BREAK);
    const indentIndicator = /(?<=^[|>][-+]?)\d/;
    // Parsers disagree on the meaning of an indentation indicator at the root.
    if (isRoot && indentIndicator.test(header))
      return { head: this.formatQuoted(node), body: [], isCollection: false };
    const head = header.replace(indentIndicator, String(INDENT_WIDTH));
    return { head, body: unindentLines(lines, indent), isCollection: false };
  }

  /** Returns the source text from `start` to `end`, made independent of the text outside it. */
  copyRange(start: number, end: number): string {
    const { source } = this;
    let text = '';
    let offset = start;
    for (const token of this.stream.tokens.listTokens(start, end)) {
      const indicator = source[token.start];
      if (indicator === '|' || indicator === '>') continue;
      text += source.slice(offset, token.start);
      offset = token.end;
      if (indicator === '!') text += this.copyTag(token);
      else if (indicator === '&') text += this.defineAnchor(token);
      else if (this.anchorNames.has(token.node)) text += `*${this.anchorNames.get(token.node)}`;
      else if (this.canExpandAsBlock(token)) {
        const comment = getTrailingComment(source, token.end);
        text += this.expandAlias(token, comment);
        offset = findLineEnd(source, offset);
      } else text += `${this.defineAnchor(token)} ${this.formatFlow(token.node)}`;
    }
    return text + source.slice(offset, end);
  }

  /** Each anchor gets a unique name, because libyaml-based parsers reject a repeated one. */
  private defineAnchor({ start, end, node }: SyntaxToken): string {
    let name = this.source.slice(start + 1, end);
    for (let count = this.nameCounts.get(name); count; count = this.nameCounts.get(name)) {
      this.nameCounts.set(name, count + 1);
      name = `${name}_${count + 1}`;
    }
    this.nameCounts.set(name, 1);
    this.anchorNames.set(node, name);
    return `&${name}`;
  }

  private canExpandAsBlock({ node, end, indent }: SyntaxToken): boolean {
    if (indent === INLINE_ONLY || this.expansionDepth >= MAX_EXPANSION_DEPTH) return false;
    const scalar = this.stream.findFinalBlockScalar(node);
    if (!scalar) return true;
    const pattern = this.stream.hasKeepIndicator(scalar) ? AFTER_KEPT_SCALAR : AFTER_CLIPPED_SCALAR;
    pattern.lastIndex = findLineEnd(this.source, end);
    return pattern.test(this.source);
  }

  /** Returns the text that replaces `alias` and its trailing `comment`. */
  private expandAlias(alias: SyntaxToken, comment: string): string {
    const anchor = this.defineAnchor(alias);
    this.expansionDepth++;
    const { head, body, isCollection } = this.copyNode(alias.node, false, false);
    this.expansionDepth--;
    const lines = indentLines(body, alias.indent + INDENT_WIDTH);
    lines.unshift(joinWithSpaces(anchor, this.getTag(alias.node), head));
    lines[isCollection || /^[|>]/.test(head) ? 0 : lines.length - 1] += comment;
    return lines.join('\n');
  }

  /** Formats `node` on one line, with its tags and literals but without comments. */
  formatFlow(node: Node): string {
    const { builder, cells } = this;
    const target = builder.nodes.resolveAlias(node);
    const tag = this.getTag(target);
    const kind = builder.getKind(target);
    if (kind === 'scalar') {
      const literal = this.stream.getLiteral(target);
      if (literal === '') return tag ? `${tag} ` : 'null';
      return joinWithSpaces(tag, FLOW_LITERAL.test(literal) ? literal : this.formatQuoted(target));
    }
    const entries = builder.getChildren(target).map((child) => {
      if (kind === 'array') return this.formatFlow(child);
      const literal = this.source.slice(cells[child + KEY_START], cells[child + KEY_END]);
      const key = builder.getKey(child);
      const isReusable = literal === key && FLOW_LITERAL.test(literal) && !/^["']/.test(literal);
      return `${isReusable ? literal : formatDoubleQuoted(key)}: ${this.formatFlow(child)}`;
    });
    return joinWithSpaces(
      tag,
      kind === 'array' ? `[${entries.join(', ')}]` : `{${entries.join(', ')}}`,
    );
  }

  private formatQuoted(scalar: Node): string {
    const { cells } = this;
    const json = this.builder.nodes.pool.getJson(cells[scalar + FIRST], cells[scalar + LAST]);
    return json[0] === '"' ? formatDoubleQuoted(JSON.parse(json)) : json;
  }
}
