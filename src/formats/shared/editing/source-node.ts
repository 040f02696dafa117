import type { Cursor } from '../../../engine/cursor/cursor.ts';
import type { Kind } from '../../../engine/cursor/node-kind.ts';
import type { DecodedValue } from '../../../value/value.ts';
import { decodeValue } from '../../../value/value-json.ts';
import type { DocumentReader } from '../../format.ts';
import type { InMemoryReader } from '../in-memory-reader.ts';
import type { SourceMap, Span } from '../transcript/source-map.ts';
import { SourceValue } from './source-value.ts';
import { TextLayout } from './text-layout.ts';

/** A node of a format that is parsed in memory, with its source range. Created on demand. */
export class SourceNode {
  readonly kind: Kind;
  readonly key: string | undefined;
  readonly index: number;
  readonly span: Span;
  /** The number of children. */
  readonly length: number;
  private childCache: SourceNode[] | undefined;
  private allChildren: SourceNode[] | undefined;

  constructor(
    private readonly cursor: Cursor,
    private readonly sourceMap: SourceMap,
    readonly parent?: SourceNode,
  ) {
    this.kind = cursor.kind;
    this.key = parent?.kind === 'object' ? cursor.getKey() : undefined;
    this.index = cursor.index;
    this.length = cursor.length;
    this.span = sourceMap.getSpan(cursor.nodeStartOffset);
  }

  /** Like `getChild`, but returns undefined if `index` is out of range. */
  findChild(index: number): SourceNode | undefined {
    return index >= 0 && index < this.length ? this.getChild(index) : undefined;
  }

  /** Editors compare nodes by identity, so each child is created once and cached. */
  getChild(index: number): SourceNode {
    this.childCache ??= new Array(this.length);
    if (!this.childCache[index]) {
      this.cursor.seek([...this.getIndexPath(), index]);
      this.childCache[index] = new SourceNode(this.cursor, this.sourceMap, this);
    }
    return this.childCache[index];
  }

  /** Creates a `SourceNode` for every child, which is slow for millions of children. */
  get children(): readonly SourceNode[] {
    this.allChildren ??= Array.from({ length: this.length }, (_, index) => this.getChild(index));
    return this.allChildren;
  }

  get firstChild(): SourceNode | undefined {
    return this.findChild(0);
  }

  get lastChild(): SourceNode | undefined {
    return this.findChild(this.length - 1);
  }

  get previousSibling(): SourceNode | undefined {
    return this.parent?.findChild(this.index - 1);
  }

  isWithin(ancestor: SourceNode): boolean {
    return this === ancestor || (this.parent?.isWithin(ancestor) ?? false);
  }

  getValue(): DecodedValue {
    this.cursor.seek(this.getIndexPath());
    return decodeValue(this.cursor);
  }

  /** Returns a reference to this node, for an edit that deletes its original text. */
  createMovedValue(): SourceValue {
    this.cursor.seek(this.getIndexPath());
    return new SourceValue(this.cursor, true);
  }

  private getIndexPath(): number[] {
    const indexPath: number[] = [];
    for (let node: SourceNode = this; node.parent; node = node.parent) indexPath.push(node.index);
    return indexPath.reverse();
  }
}

/** The base class of editors for formats that are parsed in memory. */
export class SourceNodeEditor {
  readonly source: string;
  readonly layout: TextLayout;
  readonly root: SourceNode;

  /** Pass `root` for an embedded document, such as front matter. */
  constructor(reader: DocumentReader, root?: SourceNode) {
    this.source = (reader as InMemoryReader).source;
    this.layout = TextLayout.createFromString(this.source);
    this.root = root ?? new SourceNode(reader.tree.createCursor(), reader.positions as SourceMap);
  }

  getNode(indexPath: readonly number[]): SourceNode {
    let treeRoot = this.root;
    while (treeRoot.parent) treeRoot = treeRoot.parent;
    return indexPath.reduce((node, index) => node.getChild(index), treeRoot);
  }

  /** Returns the source text of the node's value. */
  getSourceText({ span }: SourceNode): string {
    return this.source.slice(span.valueStart, span.valueEnd);
  }
}
