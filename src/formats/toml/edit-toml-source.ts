/** Extracts the source text of a TOML node, to write it at another position. */

import {
  type AttachedComments,
  findAttachedComments,
  NO_COMMENTS,
} from '../shared/editing/attached-comments.ts';
import type { SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import type { SourceValue } from '../shared/editing/source-value.ts';
import { COMMENTS, type TomlSyntax } from './edit-syntax.ts';

export class TomlSourceReader {
  constructor(
    private readonly editor: SourceNodeEditor,
    private readonly syntax: TomlSyntax,
  ) {}

  /** Returns undefined unless `value` is written after `=` or in an inline array. */
  findLiteral(value: SourceValue, newline?: string): string | undefined {
    const node = this.editor.getNode(value.indexPath);
    if (!this.syntax.containsNode(node) || this.syntax.getForm(node) !== 'value') return undefined;
    const text = this.editor.getSourceText(node);
    // The indentation inside a multi-line string is content.
    if (/"""|'''/.test(text)) return text;
    return this.editor.layout.readReindented(node.span.valueStart, node.span.valueEnd, newline);
  }

  /** Returns the literal of the key of `value`, if that key is `key`. */
  findKeyLiteral(value: SourceValue, key: string): string | undefined {
    if (value.key !== key || this.findLiteral(value) === undefined) return undefined;
    const { keyStart, keyEnd } = this.editor.getNode(value.indexPath).span;
    return this.editor.source.slice(keyStart, keyEnd);
  }

  /** Whether `value` is a table or an array of tables that is defined by headers or dotted keys. */
  isSectionLike(value: SourceValue): boolean {
    const node = this.editor.getNode(value.indexPath);
    return this.syntax.containsNode(node) && this.syntax.getForm(node) !== 'value';
  }

  findComments(value: SourceValue): AttachedComments {
    return this.findNodeComments(this.editor.getNode(value.indexPath));
  }

  /** Returns the comments of a pair, an array item or a section's header. */
  findNodeComments(node: SourceNode): AttachedComments {
    const { syntax } = this;
    const { layout, root } = this.editor;
    const form = syntax.getForm(node);
    if (node === root || !syntax.containsNode(node) || form === 'prefix' || form === 'sections')
      return NO_COMMENTS;
    const start = syntax.findEntryStart(node);
    const end = form === 'value' ? node.span.valueEnd : syntax.findHeaderEnd(node);
    return findAttachedComments(
      layout,
      { start, end },
      syntax.findCommentBlockStart(start),
      COMMENTS,
    );
  }

  /**
   * Returns the lines that define `value` under the dotted key `header`, each section after a blank
   * line. `isItem` is true to write a table as an item of an array of tables.
   */
  readSections(value: SourceValue, header: string, isItem: boolean): string[] {
    const { syntax } = this;
    const { layout, source, root } = this.editor;
    const node = this.editor.getNode(value.indexPath);
    const sections = syntax.listDefiningSections(node).filter((section) => section !== root);
    const ownHeader = isItem ? `[[${header}]]` : `[${header}]`;
    const lines: string[] = [];
    if (node.kind === 'object' && !sections.includes(node)) {
      const pairs = syntax.listChildPairs(node);
      if (isItem || pairs.length > 0 || sections.length === 0) lines.push('', ownHeader);
      for (const pair of pairs) {
        const { leading, trailing } = this.findNodeComments(pair);
        const { start } = syntax
          .listKeySegments(pair)
          .at(-syntax.getKeyPath(pair, node).length) ?? { start: pair.span.keyStart };
        lines.push(...leading, source.slice(start, pair.span.valueEnd) + trailing);
      }
    }
    // An item's header must precede the headers of its subtables.
    for (const section of isItem
      ? new Set([...sections.filter((part) => part === node), ...sections])
      : sections) {
      const segments = syntax.listKeySegments(section);
      const suffix = source.slice(
        segments[syntax.getKeyPath(node).length - 1]?.end ?? segments[0].start,
        segments[segments.length - 1].end,
      );
      const name = header + (node === root ? '.' : '') + suffix;
      const headerText =
        section === node ? ownHeader : section.key === undefined ? `[[${name}]]` : `[${name}]`;
      const body = source.slice(
        syntax.findHeaderEnd(section),
        layout.findLineEnd(section.span.valueEnd),
      );
      lines.push('', ...this.findNodeComments(section).leading, headerText + body);
    }
    return lines;
  }
}
