import type { SaxesTagPlain } from 'saxes';
import { growInt32Array } from '../shared/transcript/int-hash-table.ts';
import {
  createDepthLimitError,
  createExpansionLimitError,
  getExpansionLimit,
  MAX_DEPTH,
} from '../shared/transcript/resource-limits.ts';
import type { Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';
import type { AttributeDefaults } from './attribute-defaults.ts';
import {
  ElementTable,
  INTERLEAVED,
  MIXED,
  PRESERVES_SPACE,
  SIGNIFICANT_SPACE,
} from './element-table.ts';

/** The state shared by all elements with the same path of names from the root. */
class ElementPath {
  children: Map<string, ElementPath> | undefined;
  /** The members created at this path. Undefined once the name repeats and they become arrays. */
  unwrappedMembers: Node[] | undefined = [];
  /** The last object that received an element at this path, and the member containing it. */
  lastParent: Node = 0;
  lastMember: Node = 0;

  constructor(
    readonly id: number,
    readonly name: string,
  ) {}
}

class ElementPathTrie {
  /** Entry 0 is the document. */
  readonly pathsById = [new ElementPath(0, '')];

  /** `arrayNames` are the names that are arrays even if they do not repeat. */
  constructor(private readonly arrayNames: readonly string[]) {}

  getOrCreateChild(parentId: number, name: string): ElementPath {
    const { pathsById } = this;
    const parent = pathsById[parentId];
    parent.children ??= new Map();
    let path = parent.children.get(name);
    if (!path) {
      path = new ElementPath(pathsById.length, name);
      if (this.arrayNames.includes(name)) path.unwrappedMembers = undefined;
      pathsById.push(path);
      parent.children.set(name, path);
    }
    return path;
  }
}

/** An element whose end tag has been parsed. */
interface ParsedElement {
  /** The id of its `ElementPath`. */
  pathId: number;
  /** The range from the `<` of its start tag to after the `>` of its end tag. */
  start: number;
  end: number;
  node: Node;
  /** The end offset of the preceding tag. */
  textStart: number;
  /** The text node from `textStart` to `start`, or 0 if that range is only whitespace. */
  textBefore: Node;
}

const FIELD_COUNT = 6;

/**
 * The children of the open elements. They are attached at the parent's end tag, because later text
 * can make the content mixed, where order matters. There may be millions, so they are off-heap.
 */
class PendingElementStack {
  length = 0;
  private records: Int32Array = new Int32Array(64 * FIELD_COUNT);

  push(element: ParsedElement): void {
    const recordStart = this.length++ * FIELD_COUNT;
    if (recordStart === this.records.length)
      this.records = growInt32Array(this.records, recordStart);
    const { records } = this;
    records[recordStart] = element.pathId;
    records[recordStart + 1] = element.start;
    records[recordStart + 2] = element.end;
    records[recordStart + 3] = element.node;
    records[recordStart + 4] = element.textStart;
    records[recordStart + 5] = element.textBefore;
  }

  get(index: number): ParsedElement {
    const { records } = this;
    const recordStart = index * FIELD_COUNT;
    return {
      pathId: records[recordStart],
      start: records[recordStart + 1],
      end: records[recordStart + 2],
      node: records[recordStart + 3],
      textStart: records[recordStart + 4],
      textBefore: records[recordStart + 5],
    };
  }
}

/** An element whose end tag is pending. `node` is 0 until it has an attribute or is closed. */
interface OpenElement extends ParsedElement {
  /** Its index in the `ElementTable`. */
  tableIndex: number;
  /** The index of its first child in `pendingElements`. */
  firstChildIndex: number;
  /** Whether non-whitespace text precedes any of its children. */
  isMixed: boolean;
}

/** The value of `textBefore` if the range contains only markup without text, such as comments. */
const NO_TEXT = -1;
const NON_WHITESPACE = /[^ \t\r\n]/;

/** Builds the tree of an XML document from tag events. `end` is always the offset after a tag. */
export class ElementTreeBuilder {
  readonly root: Node;
  readonly elements: ElementTable;
  attributeDefaults: AttributeDefaults = new Map();
  private defaultsLength = 0;
  private readonly paths: ElementPathTrie;
  private readonly pendingElements = new PendingElementStack();
  private readonly openElements: OpenElement[] = [];
  /** The text since the last tag, and the end offset of that tag. */
  private text = '';
  private textStart = 0;
  private closedStart = 0;

  constructor(
    private readonly builder: TranscriptBuilder,
    arrayNames: readonly string[] = [],
  ) {
    this.elements = new ElementTable(builder.source);
    this.paths = new ElementPathTrie(arrayNames);
    this.root = builder.object(0, builder.source.length);
  }

  /**
   * Returns the end of the last tag, and the starts of the innermost open and last closed elements.
   */
  getErrorOffsets(): { lastTagEnd: number; openStart: number; closedStart: number } {
    const openStart = this.openElements.at(-1)?.start ?? 0;
    return { lastTagEnd: this.textStart, openStart, closedStart: this.closedStart };
  }

  addText(text: string): void {
    this.text += text;
  }

  openElement(tag: SaxesTagPlain, end: number): void {
    const { openElements, textStart } = this;
    const start = this.findTagStart(end);
    if (openElements.length >= MAX_DEPTH) throw createDepthLimitError(start);
    const parent = openElements.at(-1);
    const pathId = this.paths.getOrCreateChild(parent?.pathId ?? 0, tag.name).id;
    const textBefore = parent ? this.buildPrecedingText(start, parent) : 0;
    const nameEnd = start + 1 + tag.name.length;
    const defaults =
      this.attributeDefaults.size > 0 ? this.attributeDefaults.get(tag.name) : undefined;
    const node =
      defaults || end > nameEnd + 2 ? this.buildAttributes(tag, start, nameEnd, defaults) : 0;
    const firstChildIndex = this.pendingElements.length;
    const spaceMode = node
      ? (tag.attributes['xml:space'] ?? defaults?.get('xml:space'))
      : undefined;
    const preservesSpace = spaceMode
      ? spaceMode === 'preserve'
      : parent && this.elements.hasAnyFlag(parent.tableIndex, PRESERVES_SPACE);
    openElements.push({
      tableIndex: this.elements.openElement(
        parent?.tableIndex ?? -1,
        start,
        end,
        preservesSpace ? PRESERVES_SPACE : 0,
      ),
      pathId,
      start,
      end,
      node,
      textBefore,
      textStart,
      firstChildIndex,
      isMixed: false,
    });
    this.text = '';
    this.textStart = end;
  }

  closeElement(tag: SaxesTagPlain, end: number): void {
    const { builder, openElements } = this;
    const element = openElements.pop() as OpenElement;
    if (tag.isSelfClosing) this.textStart = end - '/>'.length;
    const textEnd = tag.isSelfClosing ? this.textStart : this.findTagStart(end);
    element.end = end;
    this.elements.closeElement(element.tableIndex, tag.isSelfClosing ? end : textEnd, end);
    element.node = this.buildValue(element, textEnd);
    this.pendingElements.length = element.firstChildIndex;
    if (openElements.length > 0) this.pendingElements.push(element);
    else this.setMember(this.root, element, element.node);
    builder.setKeyRange(element.node, element.start, element.start + 1 + tag.name.length);
    this.text = '';
    this.textStart = end;
    this.closedStart = element.start;
  }

  /** Returns 0 for whitespace, which is rarely kept, so its node is created only when needed. */
  private buildPrecedingText(end: number, parent: OpenElement): Node {
    const { builder, text, textStart } = this;
    if (isBlank(builder.source, textStart, end)) return 0;
    parent.isMixed ||= NON_WHITESPACE.test(text);
    return text ? builder.string(text, textStart, end) : NO_TEXT;
  }

  /** Scans back from `end` to `<`, which cannot occur inside a tag. */
  private findTagStart(end: number): number {
    const { source } = this.builder;
    let start = end - 1;
    while (source.charCodeAt(start) !== 0x3c) start--;
    return start;
  }

  /**
   * saxes reports no attribute offsets, but it has validated the attributes and keeps their order.
   * An attribute from `defaults` has an empty range after the last written attribute.
   */
  private buildAttributes(
    tag: SaxesTagPlain,
    start: number,
    nameEnd: number,
    defaults: ReadonlyMap<string, string> | undefined,
  ): Node {
    const { builder } = this;
    const { source } = builder;
    let object = 0;
    let offset = nameEnd;
    for (const name in tag.attributes) {
      object ||= builder.object(start);
      const keyStart = source.indexOf(name, offset);
      let quoteOffset = keyStart + name.length + 1;
      while (source[quoteOffset] !== '"' && source[quoteOffset] !== "'") quoteOffset++;
      offset = source.indexOf(source[quoteOffset], quoteOffset + 1) + 1;
      const value = builder.string(tag.attributes[name], quoteOffset, offset);
      builder.set(object, `@${name}`, value, keyStart, keyStart + name.length);
    }
    if (!defaults) return object;
    object ||= builder.object(start);
    for (const [name, text] of defaults) {
      if (name in tag.attributes) continue;
      this.defaultsLength += name.length + text.length;
      const limit = getExpansionLimit(source);
      if (this.defaultsLength > limit)
        throw createExpansionLimitError('Attribute defaults', start, this.defaultsLength, limit);
      builder.set(object, `@${name}`, builder.string(text, offset, offset), offset, offset);
    }
    return object;
  }

  private buildValue(element: OpenElement, textEnd: number): Node {
    const { builder, text, textStart, pendingElements } = this;
    const { firstChildIndex, node } = element;
    const hasChildren = firstChildIndex < pendingElements.length;
    if (!hasChildren && !node) return builder.string(text, textStart, textEnd);
    const object = builder.setValueEnd(node || builder.object(element.start), element.end);
    if (!hasChildren) {
      if (text) builder.set(object, '#text', builder.string(text, textStart, textEnd));
    } else if (element.isMixed || NON_WHITESPACE.test(text)) {
      this.elements.addFlags(element.tableIndex, MIXED);
      builder.set(object, '#content', this.buildMixedContent(firstChildIndex, textEnd));
    } else this.attachChildren(object, element, textEnd);
    return object;
  }

  /** Groups the children of `element` by name in `object`, and flags what that grouping omits. */
  private attachChildren(object: Node, element: OpenElement, textEnd: number): void {
    const { elements, pendingElements } = this;
    const { tableIndex } = element;
    let flags = elements.getSignificantSpace(tableIndex, this.textStart, textEnd)
      ? SIGNIFICANT_SPACE
      : 0;
    let previousPathId = -1;
    for (let index = element.firstChildIndex; index < pendingElements.length; index++) {
      const child = pendingElements.get(index);
      const { pathId, textStart, start } = child;
      if (pathId !== previousPathId && this.paths.pathsById[pathId].lastParent === object)
        flags |= INTERLEAVED;
      if (elements.getSignificantSpace(tableIndex, textStart, start)) flags |= SIGNIFICANT_SPACE;
      previousPathId = pathId;
      this.attachChild(object, child);
    }
    elements.addFlags(tableIndex, flags);
  }

  private buildMixedContent(firstChildIndex: number, textEnd: number): Node {
    const { builder, pendingElements } = this;
    const content = builder.array(pendingElements.get(firstChildIndex).textStart, textEnd);
    for (let index = firstChildIndex; index < pendingElements.length; index++) {
      const child = pendingElements.get(index);
      const { textBefore, textStart, start, end, node } = child;
      if (textBefore > 0) builder.push(content, textBefore);
      else if (textBefore !== NO_TEXT && textStart < start) {
        const whitespace = builder.source.slice(textStart, start).replace(/\r\n?/g, '\n');
        builder.push(content, builder.string(whitespace, textStart, start));
      }
      this.setMember(builder.push(content, builder.object(start, end)), child, node);
    }
    if (this.text) builder.push(content, builder.string(this.text, this.textStart, textEnd));
    return content;
  }

  private attachChild(parent: Node, element: ParsedElement): void {
    const { builder } = this;
    const { node } = element;
    const path = this.paths.pathsById[element.pathId];
    if (path.lastParent === parent) {
      for (const member of path.unwrappedMembers ?? []) builder.wrapInArray(member);
      path.unwrappedMembers = undefined;
    } else {
      path.lastParent = parent;
      path.lastMember = this.setMember(
        parent,
        element,
        path.unwrappedMembers ? node : builder.array(element.start),
      );
    }
    if (path.unwrappedMembers) path.unwrappedMembers.push(node);
    else builder.push(builder.setValueEnd(path.lastMember, element.end), node);
  }

  private setMember(object: Node, { pathId, start }: ParsedElement, value: Node): Node {
    const { name } = this.paths.pathsById[pathId];
    return this.builder.set(object, name, value, start, start + 1 + name.length);
  }
}

function isBlank(source: string, start: number, end: number): boolean {
  let offset = start;
  // The parser has already rejected all other control characters.
  while (offset < end && source.charCodeAt(offset) <= 0x20) offset++;
  return offset === end;
}
