/** The tree that a merge compares: a source's nodes with their text ranges and value signatures. */
import type { Cursor } from '../../engine/cursor/cursor.ts';
import { formatPath } from '../../engine/cursor/path.ts';
import { ARRAY, OBJECT, STRING } from '../../engine/kernels/tape.ts';
import { isInMemoryReader } from '../../formats/shared/in-memory-reader.ts';
import {
  assertHeapNotExhausted,
  createDepthLimitError,
  MAX_DEPTH,
} from '../../formats/shared/transcript/resource-limits.ts';
import { SourceMap } from '../../formats/shared/transcript/source-map.ts';
import { StringLineIndex } from '../../formats/shared/transcript/string-scanning.ts';
import type { Source } from '../../source/source.ts';
import { toCanonicalJson } from '../../value/value-json.ts';

const NODES_PER_HEAP_CHECK = 1 << 14;
/** The type of a YAML alias, which is merged as a reference and not as its expansion. */
const ALIAS = -1;
/** The type of a container that has the same text in all three versions. */
const COLLAPSED = -2;

export type Side = 'ours' | 'theirs';

/** The base, ours and theirs versions of one value. */
export type Versions<Item> = Record<Side | 'base', Item>;

/** The part of a node that determines its signature. */
export interface ValueNode {
  /** A constant from `tape.ts`, `ALIAS` or `COLLAPSED`. */
  type: number;
  key: string | undefined;
  /** The canonical JSON of a scalar, the text of an alias, or '' for a container. */
  json: string;
  /** The tag and the format's annotation, or ''. */
  annotation: string;
  /** A repeated XML element or INI key is a run of children with one key, not an array. */
  children: ValueNode[];
  /** Equal for exactly the nodes whose values are equal, among those of one `SignatureTable`. */
  signature: number;
}

export interface MergeNode extends ValueNode {
  children: MergeNode[];
  parent: MergeNode | undefined;
  /** The steps from `parent` in the format's tree. */
  steps: ReadonlyArray<string | number>;
  /** Offsets in the text. `start` is that of the key if there is one. A table cell has none. */
  start: number;
  valueStart: number;
  end: number;
  /** The node that represents this node's versions: its base version if it has one. */
  identity: MergeNode | undefined;
}

export function isContainer({ type }: ValueNode): boolean {
  return type >= ARRAY;
}

export function getIdentity(node: MergeNode): MergeNode {
  return node.identity ?? node;
}

export function formatNodePath(node: MergeNode): string {
  const steps: Array<string | number> = [];
  for (let ancestor: MergeNode | undefined = node; ancestor; ancestor = ancestor.parent)
    steps.unshift(...ancestor.steps);
  return formatPath(steps);
}

export function isAttribute({ key }: ValueNode): boolean {
  return key?.[0] === '@';
}

/** Assigns one number to each distinct value. */
export class SignatureTable {
  private readonly signatures = new Map<string, number>();
  private readonly keyIds = new Map<string | undefined, number>();

  constructor(readonly isXml: boolean) {}

  /** Sets the signature of `node`, whose children must have theirs. */
  assignSignature<Node extends ValueNode>(node: Node): Node {
    const { type, json, annotation, children } = node;
    // JSON text determines its type, and contains no line feed.
    const isPlainScalar = !annotation && type !== ALIAS && !isContainer(node);
    const description = isPlainScalar
      ? json
      : [type, json, annotation, this.describeChildren(children)].join('\n');
    node.signature = internValue(this.signatures, description);
    return node;
  }

  private describeChildren(children: readonly ValueNode[]): string {
    const members = children.map((child) => {
      const keyId = internValue(this.keyIds, child.key);
      const rank = this.isXml && !isAttribute(child) ? -1 : keyId;
      return { rank, text: `${keyId}:${child.signature}` };
    });
    // The sort is stable, so items, repeated keys and XML elements keep their order.
    return members
      .sort((left, right) => left.rank - right.rank)
      .map(({ text }) => text)
      .join();
  }
}

function internValue<Key>(ids: Map<Key, number>, key: Key): number {
  return ids.get(key) ?? ids.set(key, ids.size).size - 1;
}

/** Makes a container a leaf with the same signature, so that its descendants are not visited. */
export function collapseNode(node: MergeNode): void {
  node.type = COLLAPSED;
  node.children = [];
}

/** Returns a function that converts an offset in the UTF-8 encoding of `text` to a string index. */
function createOffsetConverter(text: string): (byteOffset: number) => number {
  const byteLength = Buffer.byteLength(text);
  if (byteLength === text.length) return (byteOffset) => byteOffset;
  const indexes = new Uint32Array(byteLength + 1);
  let [index, offset] = [0, 0];
  for (const character of text) {
    const code = character.codePointAt(0) ?? 0;
    offset += code < 0x80 ? 1 : code < 0x800 ? 2 : 2 + character.length;
    index += character.length;
    indexes[offset] = index;
  }
  return (byteOffset) => indexes[byteOffset];
}

export function isTable({ isInMemory, reader }: Source): boolean {
  return !isInMemory && reader.positions !== reader.sourcePositions;
}

class NodeTreeReader {
  private readonly cursor: Cursor;
  private readonly flattensRepeatedKeys: boolean;
  private convertOffset: ((byteOffset: number) => number) | undefined;
  private lineIndex: StringLineIndex | undefined;
  private nodeCount = 0;

  constructor(
    private readonly source: Source,
    private readonly text: string,
    private readonly signatures: SignatureTable,
  ) {
    this.cursor = source.createCursor();
    this.flattensRepeatedKeys = signatures.isXml || source.format.name === 'ini';
  }

  /** The root of YAML is always the list of its documents, so that adding one is an insertion. */
  readRoot(): MergeNode {
    const { reader, format } = this.source;
    const root = this.readNode(undefined, undefined, []);
    if (format.name !== 'yaml' || !isInMemoryReader(reader)) return root;
    if (reader.transcript.isStream)
      return this.signatures.assignSignature(Object.assign(root, { annotation: '' }));
    const range = { start: 0, valueStart: 0, end: this.text.length };
    root.parent = { ...root, ...range, type: ARRAY, json: '', annotation: '', children: [root] };
    return this.signatures.assignSignature(root.parent);
  }

  private readNode(
    parent: MergeNode | undefined,
    key: string | undefined,
    steps: MergeNode['steps'],
  ): MergeNode {
    const { cursor, signatures } = this;
    if (cursor.depth > MAX_DEPTH) throw createDepthLimitError(0);
    if (++this.nodeCount % NODES_PER_HEAP_CHECK === 0) assertHeapNotExhausted(0);
    const node: MergeNode = {
      type: cursor.type,
      key,
      json: cursor.isContainer ? '' : toCanonicalJson(cursor),
      annotation: this.readAnnotation(),
      children: [],
      signature: -1,
      parent,
      steps,
      start: -1,
      valueStart: -1,
      end: -1,
      identity: undefined,
    };
    this.readRange(node);
    if (isContainer(node) && cursor.gotoFirstChild()) {
      do this.readChild(node);
      while (cursor.gotoNextSibling());
      cursor.gotoParent();
      if (signatures.isXml) node.children.sort((left, right) => left.start - right.start);
    } else if (signatures.isXml && node.type === STRING && key && !/^[@#]/.test(key))
      this.convertToElement(node);
    return signatures.assignSignature(node);
  }

  private readChild(parent: MergeNode): void {
    const { cursor } = this;
    const { positions } = this.source.reader;
    // The text of a member from a YAML merge key belongs to another node.
    if (positions instanceof SourceMap && positions.getSpan(cursor.nodeStartOffset).via) return;
    const key = cursor.hasKey ? cursor.getKey() : undefined;
    const isRepeatedKey =
      cursor.type === ARRAY &&
      ((this.flattensRepeatedKeys && key !== '#content') || this.isRepeatedBlock());
    if (key !== undefined && isRepeatedKey && cursor.gotoFirstChild()) {
      do parent.children.push(this.readNode(parent, key, [key, cursor.index]));
      while (cursor.gotoNextSibling());
      cursor.gotoParent();
    } else parent.children.push(this.readNode(parent, key, [key ?? cursor.index]));
  }

  /** Whether the cursor's array consists of HCL blocks, and so has no brackets. */
  private isRepeatedBlock(): boolean {
    const { format, reader } = this.source;
    if (format.name !== 'hcl') return false;
    const { valueStart } = (reader.positions as SourceMap).getSpan(this.cursor.nodeStartOffset);
    return this.text[valueStart] !== '[';
  }

  /** An XML element with only text gets the shape that it would have with an attribute. */
  private convertToElement(node: MergeNode): void {
    const textNode = { ...node, key: '#text', children: [], parent: node, steps: [] };
    if (node.json !== '""') node.children.push(this.signatures.assignSignature(textNode));
    node.type = OBJECT;
    node.json = '';
  }

  /** The order of XML children, which is their annotation, is part of the signature instead. */
  private readAnnotation(): string {
    const { positions } = this.source.reader;
    const { nodeStartOffset } = this.cursor;
    if (this.signatures.isXml) return '';
    const tag = positions.getTag?.(nodeStartOffset) ?? '';
    return tag + (positions.getAnnotation?.(nodeStartOffset) ?? '');
  }

  private readRange(node: MergeNode): void {
    const { cursor, source, text } = this;
    const { positions } = source.reader;
    if (positions instanceof SourceMap) {
      const { keyStart, valueStart, valueEnd, isAlias } = positions.getSpan(cursor.nodeStartOffset);
      node.start = keyStart < 0 ? valueStart : Math.min(keyStart, valueStart);
      node.valueStart = valueStart;
      node.end = valueEnd;
      if (isAlias)
        Object.assign(node, {
          type: ALIAS,
          json: text.slice(valueStart, valueEnd),
          annotation: '',
        });
    } else if (positions === source.reader.sourcePositions) {
      this.convertOffset ??= createOffsetConverter(text);
      node.start = this.convertOffset(cursor.nodeStartOffset);
      node.valueStart = this.convertOffset(cursor.start);
      node.end = this.convertOffset(cursor.end);
    } else if (isTable(source) && cursor.depth === 1) {
      this.lineIndex ??= new StringLineIndex(text);
      const { line } = positions.getPosition(cursor.nodeStartOffset);
      node.start = node.valueStart = this.lineIndex.getOffset(line, 1) ?? -1;
      node.end = text.length;
      const previousRow = node.parent?.children.at(-1);
      if (previousRow) previousRow.end = node.start;
    }
  }
}

/** Reads `source`, whose content is `text`. Throws `too_large` if the heap would be exhausted. */
export function readNodeTree(source: Source, text: string, signatures: SignatureTable): MergeNode {
  return new NodeTreeReader(source, text, signatures).readRoot();
}
