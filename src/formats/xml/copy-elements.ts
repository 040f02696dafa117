/** Converts XML to XML from the source text. Only insignificant whitespace is changed. */

import type { Cursor } from '../../engine/cursor/cursor.ts';
import { ARRAY, OBJECT } from '../../engine/kernels/tape.ts';
import type { XmlTranscript } from './element-annotations.ts';
import {
  COMMENT_OR_INSTRUCTION,
  CONTENT_END,
  CONTENT_START,
  type ElementTable,
  END,
  MIXED,
  PARENT,
  PRESERVES_SPACE,
  SIGNIFICANT_SPACE,
  START,
  SUBTREE_END,
} from './element-table.ts';
import { hasSingleRootElement, MAX_INDENT_LEVEL } from './stringify.ts';

const XML_DECLARATION = /^<\?xml\s[^>]*>/;
const ATTRIBUTE = /\s([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')/g;
const CUSTOM_ENTITY_REFERENCE = /&(?!#|(?:lt|gt|amp|quot|apos);)/;

/** Maps the name of each namespace attribute to its source text, with a leading space. */
type NamespaceScope = ReadonlyMap<string, string>;

/** An element's index, and the namespace declarations of its ancestors that it does not override. */
interface SelectedElement {
  index: number;
  namespaces: string;
}

/** An array is written as an element with an `<item>` for each of its items. */
export type SelectedNode = SelectedElement | SelectedNode[];

/** Returns the element of the cursor's node, the first of an array, or -1 for any other node. */
function findElement({ elements, positions }: XmlTranscript, cursor: Cursor): number {
  return elements.findElementAt(positions.getSpan(cursor.nodeStartOffset).keyStart);
}

export class ElementCopier {
  private readonly elements: ElementTable;
  private readonly source: string;
  /** The cached results of `getNamespacesInScope` for one element and its ancestors, outermost first. */
  private readonly scopeStack: Array<{ index: number; namespaces: NamespaceScope }> = [];
  /** True if the output depends on the DTD, for an entity or an attribute's default value. */
  private requiresDoctype: boolean;

  /** An empty `indentUnit` omits line breaks. */
  constructor(
    private readonly transcript: XmlTranscript,
    private readonly indentUnit: string,
  ) {
    this.elements = transcript.elements;
    this.source = this.elements.source;
    this.requiresDoctype = this.source
      .slice(0, this.elements.getField(0, START))
      .includes('<!ATTLIST');
  }

  /** Returns undefined if the cursor's node is not an element or an array of elements. */
  selectNode(cursor: Cursor): SelectedNode | undefined {
    const index = findElement(this.transcript, cursor);
    if (index < 0) return undefined;
    const inherited = this.getNamespacesInScope(this.elements.getField(index, PARENT));
    if (cursor.type !== ARRAY) return this.selectElement(index, inherited);
    const items: SelectedNode[] = [];
    cursor.gotoFirstChild();
    do items.push(this.selectElement(findElement(this.transcript, cursor), inherited));
    while (cursor.gotoNextSibling());
    cursor.gotoParent();
    return items;
  }

  /**
   * Returns a function that yields a document whose content is the cursor's node, or undefined if
   * that node is not an element.
   */
  prepareDocument(cursor: Cursor): (() => Iterable<string>) | undefined {
    if (cursor.depth === 0) return () => this.writeWholeDocument();
    if (cursor.type !== OBJECT || !hasSingleRootElement(cursor)) {
      const node = this.selectNode(cursor);
      return node && (() => this.writeSelection(node));
    }
    const parent = findElement(this.transcript, cursor);
    cursor.gotoFirstChild();
    const child = this.selectNode(cursor) as SelectedElement;
    cursor.gotoParent();
    return () => this.writeOnlyChild(parent, child);
  }

  /** Yields a document whose root element, `<root>`, is `node`. */
  *writeSelection(node: SelectedNode): Generator<string> {
    yield this.formatProlog(this.requiresDoctype);
    yield* this.writeNode(node, 'root', 0);
    yield '\n';
  }

  private *writeWholeDocument(): Generator<string> {
    yield this.formatProlog(true);
    yield* this.writeElement({ index: 0, namespaces: '' }, undefined, 0);
    const epilog = this.source.slice(this.elements.getField(0, END)).trim();
    yield epilog ? `\n${epilog}\n` : '\n';
  }

  /** Yields `child` as the root element. `parent` is -1 for an item of mixed content. */
  private *writeOnlyChild(parent: number, child: SelectedElement): Generator<string> {
    const { elements } = this;
    const formatComments = (start: number, end: number): string =>
      parent < 0
        ? ''
        : (this.source.slice(start, end).match(COMMENT_OR_INSTRUCTION) ?? [])
            .map((comment) => `${comment}\n`)
            .join('');
    yield this.formatProlog(this.requiresDoctype);
    yield formatComments(
      elements.getField(parent, CONTENT_START),
      elements.getField(child.index, START),
    );
    yield* this.writeElement(child, undefined, 0);
    yield '\n';
    yield formatComments(
      elements.getField(child.index, END),
      elements.getField(parent, CONTENT_END),
    );
  }

  private selectElement(index: number, inherited: NamespaceScope): SelectedElement {
    const declarations = new Map(inherited);
    if (inherited.size > 0)
      for (const [name] of this.parseDeclarations(index)) declarations.delete(name);
    const namespaces = [...declarations.values()].join('');
    this.requiresDoctype ||=
      CUSTOM_ENTITY_REFERENCE.test(namespaces) ||
      CUSTOM_ENTITY_REFERENCE.test(this.getText(index, START, END));
    return { index, namespaces };
  }

  /** Returns the declarations of the elements that enclose the cursor's node. */
  getInheritedNamespaces(cursor: Cursor): NamespaceScope {
    const { keyStart, valueStart } = this.transcript.positions.getSpan(cursor.nodeStartOffset);
    return this.getNamespacesInScope(
      this.elements.findEnclosingElement(keyStart < 0 ? valueStart : keyStart),
    );
  }

  /** Returns the declarations of the element `index` and its ancestors. `index` may be -1. */
  private getNamespacesInScope(index: number): NamespaceScope {
    if (index < 0) return new Map();
    const { scopeStack, elements } = this;
    const isAncestorOrSelf = (candidate: number): boolean =>
      candidate <= index && index < elements.getField(candidate, SUBTREE_END);
    scopeStack.length = scopeStack.findLastIndex((scope) => isAncestorOrSelf(scope.index)) + 1;
    const cachedScope = scopeStack.at(-1);
    if (cachedScope?.index === index) return cachedScope.namespaces;
    const inherited = this.getNamespacesInScope(elements.getField(index, PARENT));
    const declarations = this.parseDeclarations(index);
    const namespaces =
      declarations.length > 0 ? new Map([...inherited, ...declarations]) : inherited;
    scopeStack.push({ index, namespaces });
    return namespaces;
  }

  private parseDeclarations(index: number): Array<[name: string, text: string]> {
    const startTag = this.getText(index, START, CONTENT_START);
    if (!startTag.includes('xmlns')) return [];
    return [...startTag.matchAll(ATTRIBUTE)]
      .filter(([, name]) => /^xmlns(?::|$)/.test(name))
      .map(([text, name]) => [name, ` ${text.slice(1)}`]);
  }

  /** The output is UTF-8, so only the version and `standalone` of the declaration are kept. */
  private formatProlog(includesMarkup: boolean): string {
    const prolog = this.source.slice(0, this.elements.getField(0, START));
    const [declaration = ''] = XML_DECLARATION.exec(prolog) ?? [];
    const [, version = '1.0'] = /version\s*=\s*["']([\d.]+)/.exec(declaration) ?? [];
    const [standalone = ''] = /\sstandalone\s*=\s*["']\w+["']/.exec(declaration) ?? [];
    const markup = includesMarkup ? prolog.slice(declaration.length).trim() : '';
    return `<?xml version="${version}" encoding="UTF-8"${standalone}?>\n${markup && `${markup}\n`}`;
  }

  private *writeNode(node: SelectedNode, name: string, level: number): Generator<string> {
    if (!Array.isArray(node)) return yield* this.writeElement(node, name, level);
    if (node.length === 0) return yield `<${name}/>`;
    yield `<${name}>`;
    for (const item of node) {
      yield this.formatLineStart(level + 1);
      yield* this.writeNode(item, 'item', level + 1);
    }
    yield `${this.formatLineStart(level)}</${name}>`;
  }

  /** Yields the element at indentation `level`, renamed to `newName` if that is given. */
  private *writeElement(
    { index: rootIndex, namespaces }: SelectedElement,
    newName: string | undefined,
    level: number,
  ): Generator<string> {
    const { elements } = this;
    const openIndexes: number[] = [];
    const formatEndTag = (index: number): string => {
      const endTag = this.getText(index, CONTENT_END, END);
      return endTag && index === rootIndex && newName ? `</${newName}>` : endTag;
    };
    let index = rootIndex;
    let gapStart = elements.getField(index, START);
    do {
      let text = '';
      let startTag = this.formatStartTag(index);
      if (index === rootIndex) {
        const name = elements.getName(index);
        startTag = `<${newName ?? name}${namespaces}${startTag.slice(name.length + 1)}`;
      } else {
        const childLevel = level + openIndexes.length;
        text += this.formatComments(gapStart, elements.getField(index, START), childLevel);
        text += this.formatLineStart(childLevel);
      }
      const subtreeEnd = elements.getField(index, SUBTREE_END);
      if (
        subtreeEnd === index + 1 ||
        elements.hasAnyFlag(index, MIXED | PRESERVES_SPACE | SIGNIFICANT_SPACE)
      ) {
        text += startTag + this.getText(index, CONTENT_START, CONTENT_END) + formatEndTag(index);
        gapStart = elements.getField(index, END);
        index = subtreeEnd;
      } else {
        text += startTag;
        gapStart = elements.getField(index, CONTENT_START);
        openIndexes.push(index++);
      }
      while (
        openIndexes.length > 0 &&
        elements.getField(openIndexes[openIndexes.length - 1], SUBTREE_END) === index
      ) {
        const parent = openIndexes.pop() as number;
        const parentLevel = level + openIndexes.length;
        text += this.formatComments(
          gapStart,
          elements.getField(parent, CONTENT_END),
          parentLevel + 1,
        );
        text += this.formatLineStart(parentLevel) + formatEndTag(parent);
        gapStart = elements.getField(parent, END);
      }
      yield text;
    } while (openIndexes.length > 0);
  }

  /** Joins attributes that are on separate lines. */
  private formatStartTag(index: number): string {
    const startTag = this.getText(index, START, CONTENT_START);
    if (!/[\r\n]/.test(startTag)) return startTag;
    return startTag.replace(/("[^"]*"|'[^']*')|[ \t\r\n]+/g, (_, value?: string) => value ?? ' ');
  }

  /** Formats the comments from `start` to `end`. One that ends a line remains on that line. */
  private formatComments(start: number, end: number, level: number): string {
    const gap = this.source.slice(start, end);
    if (!gap.includes('<')) return '';
    const firstLineEnd = this.indentUnit ? gap.search(/[\r\n]/) : -1;
    return [...gap.matchAll(COMMENT_OR_INSTRUCTION)]
      .map(({ 0: comment, index }) =>
        index < firstLineEnd ? ` ${comment}` : this.formatLineStart(level) + comment,
      )
      .join('');
  }

  private formatLineStart(level: number): string {
    return this.indentUnit && `\n${this.indentUnit.repeat(Math.min(level, MAX_INDENT_LEVEL))}`;
  }

  private getText(index: number, startField: number, endField: number): string {
    const { elements } = this;
    return this.source.slice(
      elements.getField(index, startField),
      elements.getField(index, endField),
    );
  }
}
