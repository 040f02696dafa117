/** Converts TOML to TOML from the source text, which keeps literals, comments and order. */

import type { SourceNode } from '../shared/editing/source-node.ts';
import { TextLayout } from '../shared/editing/text-layout.ts';
import { TomlSyntax } from './edit-syntax.ts';
import { formatKey } from './literals.ts';
import { readString, TomlLexer } from './toml-lexer.ts';

/** Matches the comment after a value, a pair of an inline table, or the key of a header. */
const TRAILING_COMMENT = /[ \t]*(?:,|\]\]?)?[ \t]*(#[^\r\n]*)/y;

/** Returns the offset of each comment. A `#` in a string does not start one. */
function findCommentOffsets(source: string): Set<number> {
  const offsets = new Set<number>();
  const token = /["']|#[^\n]*/g;
  const lexer = new TomlLexer(source, 0);
  for (let match = token.exec(source); match; match = token.exec(source)) {
    if (match[0].startsWith('#')) {
      offsets.add(match.index);
      continue;
    }
    lexer.offset = match.index;
    readString(lexer, 'value');
    token.lastIndex = lexer.offset;
  }
  return offsets;
}

export class TableCopier {
  private readonly syntax: TomlSyntax;
  private readonly commentOffsets: Set<number>;

  constructor(
    private readonly source: string,
    private readonly root: SourceNode,
  ) {
    this.syntax = new TomlSyntax({ root, source, layout: TextLayout.createFromString(source) });
    this.commentOffsets = findCommentOffsets(source);
  }

  /** Yields a document whose root is `table`. */
  *copyTable(table: SourceNode): Generator<string> {
    if (this.syntax.getForm(table) !== 'prefix' && table !== this.root) {
      const comment = this.getTrailingComment(this.getLineContentEnd(table)).trimStart();
      yield this.getLeadingComments(table) + (comment && `${comment}\n`);
    }
    yield* this.copyPairs(table);
    for (const section of this.syntax.listChildSections(table))
      yield* this.copySection(section, this.syntax.getKeyPath(section, table));
  }

  /**
   * Yields a document with the given members. A header ends the root's pairs, so a table that
   * precedes another value is written inline.
   */
  *copyMembers(members: ReadonlyArray<[name: string, node: SourceNode]>): Generator<string> {
    const { syntax } = this;
    const lastPairIndex = members.findLastIndex(([, node]) => syntax.getForm(node) === 'value');
    for (const [index, [name, node]] of members.entries()) {
      if (index <= lastPairIndex) {
        yield this.formatPair(node, formatKey(name));
        continue;
      }
      if (node.kind === 'object') yield* this.copySection(node, [name], false);
      for (const section of syntax.listChildSections(node))
        yield* this.copySection(section, [name, ...syntax.getKeyPath(section, node)]);
    }
  }

  private *copySection(
    section: SourceNode,
    keyPath: string[],
    isArrayItem = section.key === undefined,
  ): Generator<string> {
    const key = keyPath.map(formatKey).join('.');
    const header = isArrayItem ? `[[${key}]]` : `[${key}]`;
    const hasHeader = section !== this.root && this.syntax.getForm(section) === 'section';
    yield hasHeader
      ? `\n${this.getLeadingComments(section)}${header}${this.getTrailingComment(section.span.keyEnd)}\n`
      : `\n${header}\n`;
    yield* this.copyPairs(section);
  }

  private *copyPairs(table: SourceNode): Generator<string> {
    for (const pair of this.syntax.listChildPairs(table)) {
      const parentKeys = this.syntax.getKeyPath(pair, table).slice(0, -1).map(formatKey);
      const key = this.source.slice(pair.span.keyStart, pair.span.keyEnd);
      yield this.formatPair(pair, [...parentKeys, key].join('.'));
    }
  }

  private formatPair(node: SourceNode, key: string): string {
    const pair = `${key} = ${this.formatInlineValue(node)}`;
    if (this.syntax.getForm(node) !== 'value' || node.key === undefined) return `${pair}\n`;
    return `${this.getLeadingComments(node)}${pair}${this.getTrailingComment(node.span.valueEnd)}\n`;
  }

  private formatInlineValue(node: SourceNode): string {
    if (this.syntax.getForm(node) === 'value')
      return this.source.slice(node.span.valueStart, node.span.valueEnd);
    const items = node.children.map(
      (child) =>
        (child.key === undefined ? '' : `${formatKey(child.key)} = `) +
        this.formatInlineValue(child),
    );
    return node.kind === 'array' ? `[${items.join(', ')}]` : `{ ${items.join(', ')} }`;
  }

  /** Returns the end of an inline table, or of the key in a table's header. */
  private getLineContentEnd(table: SourceNode): number {
    return this.syntax.getForm(table) === 'value' ? table.span.valueEnd : table.span.keyEnd;
  }

  private getTrailingComment(offset: number): string {
    TRAILING_COMMENT.lastIndex = offset;
    const comment = TRAILING_COMMENT.exec(this.source)?.[1];
    return comment ? ` ${comment}` : '';
  }

  /**
   * Returns the comment lines above the node's key, with the blank lines between and after them. A
   * pair in an inline table has none unless it starts a line.
   */
  private getLeadingComments(node: SourceNode): string {
    const { source } = this;
    const { keyStart } = node.span;
    if (keyStart < 0) return '';
    let lineStart = keyStart;
    const isInInlineTable = this.isInInlineTable(node);
    for (; lineStart > 0 && source[lineStart - 1] !== '\n'; lineStart--)
      if (isInInlineTable && /[{,]/.test(source[lineStart - 1])) return '';
    let commentsStart = lineStart;
    for (let lineEnd = lineStart - 1; lineEnd > 0; ) {
      const start = source.lastIndexOf('\n', lineEnd - 1) + 1;
      const indentWidth = source.slice(start, lineEnd).search(/\S/);
      if (indentWidth >= 0 && !this.commentOffsets.has(start + indentWidth)) break;
      if (indentWidth >= 0) commentsStart = start;
      lineEnd = start - 1;
    }
    return source.slice(commentsStart, lineStart);
  }

  private isInInlineTable({ parent }: SourceNode): boolean {
    return !!parent && this.syntax.getForm(this.syntax.findEnclosingTable(parent)) === 'value';
  }
}
