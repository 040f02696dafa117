/** Writes a `CopyTree`. A collection that has an original takes its layout and comments from it. */
import {
  KEY_END,
  KEY_START,
  type Node,
  VALUE_END,
  VALUE_START,
} from '../shared/transcript/node-table.ts';
import { type BlockEntry, findTextEnd, getColumn, listBlockEntries } from './block-entries.ts';
import {
  type CopyCollection,
  type CopyTree,
  type ForeignNode,
  isCopyCollection,
  OriginalFinder,
} from './copy-tree.ts';
import { findLineEnd, indentLines, LINE_BREAK, unindentLines } from './line-indentation.ts';
import {
  formatDoubleQuoted,
  formatStringLiteral,
  isBlockScalarSafe,
  isFloatTagRequired,
  isPrintableLine,
} from './literals.ts';
import { getMergeSources } from './merge-keys.ts';
import { type Fragment, INDENT_WIDTH, joinWithSpaces, NodeCopier } from './node-copier.ts';
import { getTrailingComment } from './source-comments.ts';
import type { YamlDocument, YamlStream } from './yaml-stream.ts';

export interface TreeOptions {
  /** Whether a new collection is written as an edit of the source collection of its children. */
  findsOriginals?: boolean;
  /** Whether merged members are written in place of their `<<` key, to keep their order. */
  expandsMerges?: boolean;
  /** The indentation of a new collection in a mapping. */
  indent?: number;
}

interface IndentedFragment extends Fragment {
  /** The indentation of `body`, if it is not the default. */
  indent?: number;
}

const KEY_COLON = /[ \t]*:/y;
const FIRST_COMMENT = /[ \t]+#.*/;

function createLineFragment(head: string): Fragment {
  return { head, body: [], isCollection: false };
}

export class TreeFormatter {
  /** The directive versions of the documents from which text has been copied. */
  readonly versions = new Set<YamlDocument['version']>();
  private readonly source: string;
  private readonly cells: Int32Array;
  private readonly finder: OriginalFinder;
  private readonly copier: NodeCopier;
  private readonly copiers = new Map<YamlStream, NodeCopier>();
  private readonly anchorNameCounts = new Map<string, number>();
  /** The chomping of the block scalar at the end of the output, which could include later lines. */
  private finalChomping: 'keep' | 'clip' | undefined;

  constructor(
    private readonly stream: YamlStream,
    private readonly options: TreeOptions,
  ) {
    this.source = stream.builder.source;
    this.cells = stream.builder.nodes.cells;
    this.finder = new OriginalFinder(stream);
    this.copier = this.getCopier(stream);
  }

  get hasMixedVersions(): boolean {
    return this.versions.has('1.1') && this.versions.size > 1;
  }

  /** Returns the document whose root, a block collection, is the original of `tree`. */
  findEditedDocument(tree: CopyTree): YamlDocument | undefined {
    const original = isCopyCollection(tree) && this.findOriginal(tree, 0);
    const document = original ? this.stream.findDocument(original) : undefined;
    return original && document?.root === original && this.stream.isBlockCollection(original)
      ? document
      : undefined;
  }

  /** Returns the content of `document`, with `tree` in place of its root. */
  formatEditedDocument({ root, contentStart, end }: YamlDocument, tree: CopyTree): string {
    const column = getColumn(this.stream, root);
    const header = this.copier.copyRange(contentStart, this.cells[root + VALUE_START] - column);
    const footer = this.source
      .slice(findTextEnd(this.stream, root), end)
      .split(LINE_BREAK)
      .slice(1);
    if (footer.at(-1) === '') footer.pop();
    const lines = indentLines(this.formatEditedBlock(tree as CopyCollection, root), column);
    return `${header}${lines.concat(this.separateLines(footer)).join('\n')}\n`;
  }

  formatRoot(tree: CopyTree): string[] {
    return this.formatEntry('', tree);
  }

  private getCopier(stream: YamlStream): NodeCopier {
    const copier = this.copiers.get(stream) ?? new NodeCopier(stream, this.anchorNameCounts);
    this.copiers.set(stream, copier);
    return copier;
  }

  private locateNode(tree: Node | ForeignNode): ForeignNode {
    return typeof tree === 'number' ? { stream: this.stream, node: tree } : tree;
  }

  private findOriginal(tree: CopyCollection, replaced: Node): Node {
    const isEmpty = (tree instanceof Map ? tree.size : tree.length) === 0;
    return this.options.findsOriginals && !isEmpty ? this.finder.findOriginal(tree, replaced) : 0;
  }

  /** Records that the output now ends with the text of `node`. */
  private trackCopy(stream: YamlStream, node: Node): void {
    this.versions.add(stream.findDocument(node)?.version);
    const scalar = stream.findFinalBlockScalar(node);
    this.finalChomping = scalar && (stream.hasKeepIndicator(scalar) ? 'keep' : 'clip');
  }

  /** Adjusts blank and comment `lines` so that they are not part of a preceding block scalar. */
  private separateLines(lines: string[]): string[] {
    const { finalChomping } = this;
    if (!finalChomping) return lines;
    const commentIndex = lines.findIndex((line) => line.trim());
    if (commentIndex >= 0) this.finalChomping = undefined;
    return lines
      .map((line, index) => (commentIndex < 0 || index <= commentIndex ? line.trimStart() : line))
      .filter(
        (_, index) => finalChomping === 'clip' || (commentIndex >= 0 && index >= commentIndex),
      );
  }

  /** Returns the lines of `tree` after `indicator`: a dash, a key with its colon, or nothing. */
  private formatEntry(indicator: string, tree: CopyTree, replaced: Node = 0): string[] {
    const located =
      typeof tree === 'string' || isCopyCollection(tree) ? undefined : this.locateNode(tree);
    const comments = located ? this.getCopier(located.stream).listComments(located.node) : [];
    return comments.concat(
      this.joinFragment(indicator, this.createFragment(tree, indicator === '', replaced)),
    );
  }

  private joinFragment(indicator: string, fragment: IndentedFragment, comment = ''): string[] {
    const { head, body, isCollection } = fragment;
    if (isCollection && indicator === '') return head ? [head].concat(body) : body;
    const isItem = indicator === '-';
    const defaultIndent = (isCollection && !isItem && this.options.indent) || INDENT_WIDTH;
    const indent = Math.max(fragment.indent ?? defaultIndent, isItem ? INDENT_WIDTH : 0);
    const lines = indentLines(body, indent);
    if (isCollection && isItem && !head && !comment) lines[0] = `-${lines[0].slice(1)}`;
    else lines.unshift(joinWithSpaces(indicator, head));
    lines[isCollection || this.finalChomping ? 0 : lines.length - 1] += comment;
    return lines;
  }

  private createFragment(tree: CopyTree, isRoot: boolean, replaced: Node): IndentedFragment {
    this.finalChomping = undefined;
    if (typeof tree === 'string') return this.createScalarFragment(tree, replaced, false);
    if (!isCopyCollection(tree)) return this.copyFragment(this.locateNode(tree), isRoot);
    const original = this.findOriginal(tree, replaced);
    const head = original ? this.copier.getTag(original) : '';
    if (original && this.stream.isBlockCollection(original)) {
      const body = this.formatEditedBlock(tree, original);
      return { head, body, isCollection: true };
    }
    if (original && /^.{3,}$/.test(this.stream.getLiteral(original)))
      return createLineFragment(this.formatFlow(tree, original));
    const matches = original ? this.finder.matchChildren(tree, original) : [];
    const body = [...tree.entries()].flatMap(([key, child], index) =>
      this.formatEntry(this.formatIndicator(key), child, matches[index]),
    );
    if (body.length > 0) return { head, body, isCollection: true };
    return createLineFragment(tree instanceof Map ? '{}' : '[]');
  }

  private formatIndicator(key: string | number): string {
    return typeof key === 'number' ? '-' : `${formatStringLiteral(key)}:`;
  }

  private copyFragment({ stream, node }: ForeignNode, isRoot: boolean): Fragment {
    const { builder, documents } = stream;
    if (node === stream.root && documents.length > 1)
      return this.createFragment(
        documents.map(({ root }) => ({ stream, node: root })),
        isRoot,
        0,
      );
    const copier = this.getCopier(stream);
    const target = builder.nodes.resolveAlias(node);
    const isAlias = stream.getLiteral(node).startsWith('*') && target !== node;
    const alias = isAlias && copier.findAlias(target);
    if (alias) return createLineFragment(alias);
    const tag = copier.getTag(target);
    const { head, ...fragment } = copier.copyNode(target, isRoot, true);
    this.trackCopy(stream, target);
    return { ...fragment, head: joinWithSpaces(tag, head) };
  }

  /** A string keeps the quotes and the local tag of the string that it replaces. */
  private createScalarFragment(json: string, replaced: Node, isInFlow: boolean): Fragment {
    if (json[0] !== '"') {
      const needsTag = /^[-\d]/.test(json) && isFloatTagRequired(Buffer.from(json), 0, json.length);
      return createLineFragment(needsTag ? `!!float ${json}` : json);
    }
    const text: string = JSON.parse(json);
    const isScalar = replaced > 0 && this.stream.builder.getKind(replaced) === 'scalar';
    const tag = isScalar ? this.copier.getTag(replaced).replace(/^!!.*/, '') : '';
    if (!isInFlow && isBlockScalarSafe(text)) {
      this.finalChomping = 'clip';
      const head = joinWithSpaces(tag, text.endsWith('\n') ? '|' : '|-');
      return { head, body: text.replace(/\n$/, '').split('\n'), isCollection: false };
    }
    const quote = isScalar ? this.stream.getLiteral(replaced)[0] : '';
    let literal = quote === '"' ? formatDoubleQuoted(text) : formatStringLiteral(text, isInFlow);
    if (quote === "'" && isPrintableLine(text)) literal = `'${text.replaceAll("'", "''")}'`;
    return createLineFragment(joinWithSpaces(tag, literal));
  }

  /** Formats `tree` on one line. */
  private formatFlow(tree: CopyTree, replaced: Node): string {
    if (typeof tree === 'string') return this.createScalarFragment(tree, replaced, true).head;
    if (!isCopyCollection(tree)) {
      const { stream, node } = this.locateNode(tree);
      this.versions.add(stream.findDocument(node)?.version);
      const copier = this.getCopier(stream);
      return (tree === replaced && copier.copyFlowNode(node)) || copier.formatFlow(node);
    }
    const original = this.findOriginal(tree, replaced);
    const matches = original ? this.finder.matchChildren(tree, original) : [];
    const entries = [...tree.entries()].map(([key, child], index) =>
      joinWithSpaces(
        typeof key === 'number' ? '' : `${formatStringLiteral(key, true)}:`,
        this.formatFlow(child, matches[index] ?? 0),
      ),
    );
    const padding = original && /^[[{] /.test(this.stream.getLiteral(original)) ? ' ' : '';
    const text = padding + entries.join(', ') + padding;
    return joinWithSpaces(
      original ? this.copier.getTag(original) : '',
      tree instanceof Map ? `{${text}}` : `[${text}]`,
    );
  }

  /** Returns the `<<` values of `original`, unless they would add a key that `tree` lacks. */
  private listValidMerges(tree: CopyCollection, original: Node): Node[] {
    const { builder, mergeValues } = this.stream;
    const values = mergeValues.get(original);
    if (!values || !(tree instanceof Map) || this.options.expandsMerges) return [];
    const members = values
      .flatMap((value) => getMergeSources(builder, value) ?? [])
      .flatMap((mapping) => builder.getChildren(mapping));
    return members.every((member) => tree.has(builder.getKey(member))) ? values : [];
  }

  private formatEditedBlock(tree: CopyCollection, original: Node): string[] {
    const { stream } = this;
    this.versions.add(stream.findDocument(original)?.version);
    const matches = this.finder.matchChildren(tree, original);
    const merges = this.listValidMerges(tree, original);
    const entries = indexEntries(
      listBlockEntries(stream, original),
      new Set(matches.concat(merges)),
    );
    const column = getColumn(stream, original);
    const parts: string[][] = [];
    const addEntry = (entry: BlockEntry, key: string | number, child: CopyTree): void => {
      parts.push(this.separateLines(entry.detachedLines.concat(entry.commentsAbove)));
      parts.push(
        child === entry.node
          ? this.copyEntry(entry, column)
          : this.replaceEntry(entry, column, key, child),
      );
      parts.push(this.separateLines(entry.closingLines));
    };
    const pendingMerges = merges.map((value) => entries.get(value) as BlockEntry);
    const addMerges = (offset: number): void => {
      while (pendingMerges.length > 0 && pendingMerges[0].start < offset) {
        const entry = pendingMerges.shift() as BlockEntry;
        addEntry(entry, '<<', entry.node);
      }
    };
    for (const [index, [key, child]] of [...tree.entries()].entries()) {
      const entry = entries.get(matches[index]);
      addMerges(entry?.start ?? Number.POSITIVE_INFINITY);
      if (entry) addEntry(entry, key, child);
      else if (child !== matches[index] || merges.length === 0)
        parts.push(this.formatEntry(this.formatIndicator(key), child, matches[index]));
    }
    addMerges(Number.POSITIVE_INFINITY);
    const lines = parts.flat();
    return lines.slice(lines.findIndex((line) => line.trim()));
  }

  private copyEntry({ node, start, end }: BlockEntry, column: number): string[] {
    const [firstLine, ...lines] = this.copier.copyRange(start, end).split(LINE_BREAK);
    this.trackCopy(this.stream, node);
    return [firstLine].concat(unindentLines(lines, column));
  }

  /** Writes `child` with the key, indentation and line comment of `entry`. */
  private replaceEntry(
    { node, start }: BlockEntry,
    column: number,
    key: string | number,
    child: CopyTree,
  ): string[] {
    const { source, cells, stream } = this;
    const keyEnd = cells[node + KEY_END];
    const lineEnd = findLineEnd(source, start);
    KEY_COLON.lastIndex = keyEnd;
    const hasImplicitKey =
      cells[node + KEY_START] >= 0 &&
      keyEnd < lineEnd &&
      KEY_COLON.test(source) &&
      !/^\?\s/.test(source.slice(start, start + 2));
    const indicatorEnd = hasImplicitKey ? KEY_COLON.lastIndex : start;
    const indicator = hasImplicitKey
      ? this.copier.copyRange(start, indicatorEnd)
      : this.formatIndicator(key);
    const valueStart = cells[node + VALUE_START];
    const isBlock =
      stream.builder.nodes.resolveAlias(node) === node && stream.isBlockCollection(node);
    const hasHeaderOnly = isBlock || '|>'.includes(source[valueStart]);
    const header = source.slice(
      indicatorEnd,
      isBlock || valueStart > lineEnd
        ? Math.min(valueStart, lineEnd)
        : hasHeaderOnly
          ? lineEnd
          : indicatorEnd,
    );
    const comment =
      (FIRST_COMMENT.exec(header)?.[0] ?? '') +
      (hasHeaderOnly ? '' : getTrailingComment(source, cells[node + VALUE_END]));
    const fragment = this.createFragment(child, false, node);
    const keepsIndent =
      isBlock &&
      fragment.isCollection &&
      isCopyCollection(child) &&
      Array.isArray(child) === (stream.builder.getKind(node) === 'array');
    return this.joinFragment(
      indicator,
      keepsIndent ? { ...fragment, indent: getColumn(stream, node) - column } : fragment,
      comment,
    );
  }
}

/** Returns the entries of `keptNodes`. The detached lines of another entry move to the next one. */
function indexEntries(entries: BlockEntry[], keptNodes: Set<Node>): Map<Node, BlockEntry> {
  const keptEntries = new Map<Node, BlockEntry>();
  let pendingLines: string[] = [];
  for (const entry of entries) {
    if (entry.detachedLines.length > 0) {
      while (pendingLines.at(-1)?.trim() === '' && !entry.detachedLines[0].trim())
        pendingLines.pop();
      for (const line of entry.detachedLines) pendingLines.push(line);
    }
    if (!keptNodes.has(entry.node)) continue;
    keptEntries.set(entry.node, { ...entry, detachedLines: pendingLines });
    pendingLines = [];
  }
  return keptEntries;
}
