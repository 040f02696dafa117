/** Locates the lines that define a TOML node. A table's definition need not be contiguous. */
import type { Range } from '../shared/editing/bracketed-lists.ts';
import type { SourceNode, SourceNodeEditor } from '../shared/editing/source-node.ts';
import { skipMatches } from '../shared/transcript/string-scanning.ts';

/**
 * How a node is defined.
 * - `value`: after `=`, or as an item of an inline array.
 * - `section`: under its own header, or as the root.
 * - `sections`: as an array of `[[tables]]`.
 * - `prefix`: implicitly, as a prefix of dotted keys or headers.
 */
type DefinitionForm = 'value' | 'section' | 'sections' | 'prefix';

export const COMMENTS = /#[^\r\n]*/g;
const ITEM_SEPARATOR = /[\s,]+|#[^\r\n]*/y;
const KEY_SEGMENT = /[ \t]*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s.=\]]+)[ \t]*(\.?)/dy;

export class TomlSyntax {
  private readonly root: SourceNode;
  // Cached, because each change to a child of one table needs them.
  private readonly pairsByTable = new Map<SourceNode, SourceNode[]>();
  private readonly sectionsByTable = new Map<SourceNode, SourceNode[]>();
  private readonly itemRangesByTable = new Map<SourceNode, Map<SourceNode, Range>>();

  constructor(private readonly editor: Pick<SourceNodeEditor, 'root' | 'source' | 'layout'>) {
    this.root = editor.root;
  }

  /** False for a node of a Markdown file that is outside its front matter. */
  containsNode(node: SourceNode): boolean {
    return node.isWithin(this.root);
  }

  /** Returns the range of each item of an inline table or array, including its dotted key. */
  getItemRanges(container: SourceNode): Map<SourceNode, Range> {
    return getOrCompute(this.itemRangesByTable, container, () => {
      let end = container.span.valueStart + 1;
      return new Map(
        this.listChildPairs(container).map((item) => {
          const start = skipMatches(this.editor.source, ITEM_SEPARATOR, end);
          end = item.span.valueEnd;
          return [item, { start, end }];
        }),
      );
    });
  }

  /** Returns the offset of a pair's dotted key, of an array item, or of a section's header. */
  findEntryStart(node: SourceNode): number {
    const { layout } = this.editor;
    if (this.getForm(node) !== 'value' || node.key === undefined) return node.span.valueStart;
    const enclosingTable = this.findEnclosingTable(node.parent as SourceNode);
    const range =
      this.getForm(enclosingTable) === 'value'
        ? this.getItemRanges(enclosingTable).get(node)
        : undefined;
    return range?.start ?? layout.skipSpacesForward(layout.findLineStart(node.span.keyStart));
  }

  /** Returns the segments of the dotted key of a pair or of a section's header. */
  listKeySegments(node: SourceNode): Range[] {
    const { source, layout } = this.editor;
    const segments: Range[] = [];
    KEY_SEGMENT.lastIndex = layout.findCharacter(/[^[]/, this.findEntryStart(node));
    for (
      let match = KEY_SEGMENT.exec(source);
      match?.indices;
      match = match[2] ? KEY_SEGMENT.exec(source) : null
    )
      segments.push({ start: match.indices[1]?.[0] ?? 0, end: match.indices[1]?.[1] ?? 0 });
    return segments;
  }

  findHeaderEnd(section: SourceNode): number {
    const keyEnd = this.listKeySegments(section).at(-1)?.end;
    return this.editor.source.indexOf(']', keyEnd) + (section.key === undefined ? 2 : 1);
  }

  /** Returns the start of the comment lines directly above the line that contains `offset`. */
  findCommentBlockStart(offset: number): number {
    const { layout, source } = this.editor;
    let start = layout.findLineStart(offset);
    while (start > 0) {
      const previousStart = layout.findLineStart(start - (source[start - 2] === '\r' ? 2 : 1));
      const line = source.slice(previousStart, start);
      // A line with a closing delimiter may be the end of a multi-line string.
      if (!/^[ \t]*#/.test(line) || /"""|'''/.test(line)) break;
      start = previousStart;
    }
    return start;
  }

  getForm(node: SourceNode): DefinitionForm {
    const { keyStart, valueStart } = node.span;
    if (node === this.root) return 'section';
    if (valueStart === keyStart) return 'prefix';
    if (valueStart > keyStart) return 'value';
    return node.kind === 'array' ? 'sections' : 'section';
  }

  /** Returns the `key = value` pairs in `table`, including dotted keys, in source order. */
  listChildPairs(table: SourceNode): SourceNode[] {
    return getOrCompute(this.pairsByTable, table, () =>
      sortByOffset(table.children.flatMap((child) => this.listDefiningPairs(child))),
    );
  }

  /** Returns the pairs that define `node` in its enclosing section or inline table. */
  listDefiningPairs(node: SourceNode): SourceNode[] {
    const form = this.getForm(node);
    if (form === 'value') return [node];
    return form === 'prefix' ? this.listChildPairs(node) : [];
  }

  /** Returns the sections of the descendants of `node`, in source order. */
  listChildSections(node: SourceNode): SourceNode[] {
    return getOrCompute(this.sectionsByTable, node, () =>
      sortByOffset(node.children.flatMap((child) => this.listDefiningSections(child))),
    );
  }

  /** Same as `listChildSections`, but includes the section of `node` itself. */
  listDefiningSections(node: SourceNode): SourceNode[] {
    const form = this.getForm(node);
    if (form === 'value') return [];
    return form === 'section'
      ? sortByOffset([node, ...this.listChildSections(node)])
      : this.listChildSections(node);
  }

  /** Returns the end offset of the last line that belongs to `table`, or -1 for an empty root. */
  findTableEnd(table: SourceNode): number {
    const ownSection = table !== this.root && this.getForm(table) === 'section' ? table : undefined;
    const lastParts = [
      this.listChildPairs(table).at(-1),
      this.listChildSections(table).at(-1),
      ownSection,
    ];
    return Math.max(...lastParts.map((part) => part?.span.valueEnd ?? -1));
  }

  /** Returns the section or inline table that contains the pairs of `table`. */
  findEnclosingTable(table: SourceNode): SourceNode {
    return table.parent && this.getForm(table) === 'prefix'
      ? this.findEnclosingTable(table.parent)
      : table;
  }

  /** Returns the keys on the path from `ancestor` to `node`. */
  getKeyPath(node: SourceNode, ancestor = this.root): string[] {
    if (node === ancestor || !node.parent) return [];
    return [
      ...this.getKeyPath(node.parent, ancestor),
      ...(node.key === undefined ? [] : [node.key]),
    ];
  }
}

function getOrCompute<Result>(
  cache: Map<SourceNode, Result>,
  node: SourceNode,
  compute: () => Result,
): Result {
  const result = cache.get(node) ?? compute();
  cache.set(node, result);
  return result;
}

function sortByOffset(nodes: SourceNode[]): SourceNode[] {
  return nodes.sort((left, right) => left.span.valueStart - right.span.valueStart);
}
