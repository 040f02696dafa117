import { type Diagnostic, Fault } from '../../../errors.ts';
import type { Transcript } from '../../format.ts';
import { computeJsonSize } from './json-size.ts';
import {
  ALIAS,
  ALIAS_TARGET,
  ANY_KIND,
  ARRAY,
  CELLS_PER_NODE,
  FIRST,
  HASHED,
  KEY,
  KEY_END,
  KEY_START,
  KIND,
  KIND_MASK,
  LAST,
  MERGED,
  MemberLookup,
  NEXT,
  type Node,
  NodeTable,
  OBJECT,
  REMOVED,
  SCALAR,
  USER_FLAGS_SHIFT,
  VALUE_END,
  VALUE_START,
} from './node-table.ts';
import { MAX_WARNINGS } from './resource-limits.ts';
import { SourceMap } from './source-map.ts';
import { serializeTree } from './tree-serializer.ts';

export type { Node } from './node-table.ts';

const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const DECIMAL_NUMBER = /^(?=\.?\d)(\d*)(?:\.(\d*))?([eE][+-]?\d+)?$/;
const NON_DECIMAL_INTEGER = /^0(?:x[\da-f]+|o[0-7]+|b[01]+)$/i;

/** A transcript that also has the source range of each node. See `SourceMap.getSpan`. */
export interface MappedTranscript extends Transcript {
  /** @internal */
  positions: SourceMap;
}

/**
 * Builds a transcript from a parser's output. Create values, add them to containers in any order,
 * then call `finish`. Every `start` and `end` is an offset into the source string.
 *
 * ```ts
 * const builder = new TranscriptBuilder('port 80');
 * const root = builder.object(0, 7);
 * builder.set(root, 'port', builder.number('80', 5, 7), 0, 4);
 * return builder.finish(root);
 * ```
 */
export class TranscriptBuilder {
  /** For a parser that writes its scalars and keys to the pool itself. @internal */
  readonly nodes: NodeTable;
  private readonly warnings: Diagnostic[] = [];
  private readonly memberLookup: MemberLookup;

  constructor(readonly source: string) {
    this.nodes = new NodeTable(source.length);
    this.memberLookup = new MemberLookup(this.nodes);
  }

  string(text: string, start: number, end: number): Node {
    const { pool } = this.nodes;
    const poolStart = pool.length;
    pool.addString(text);
    return this.nodes.add(SCALAR, poolStart, pool.length, start, end);
  }

  /** Creates a number from `literal`, losslessly: `2.50`, `0x2A`, `1_000`, `+.5`, `-inf`. */
  number(literal: string, start: number, end: number): Node {
    const json = normalizeNumberLiteral(literal);
    if (json !== undefined) return this.createScalar(json, start, end);
    throw new Fault({ code: 'invalid_number', message: 'Invalid number literal', offset: start });
  }

  literal(value: boolean | null, start: number, end: number): Node {
    return this.createScalar(String(value), start, end);
  }

  object(start: number, end: number = start): Node {
    return this.nodes.add(OBJECT, 0, 0, start, end);
  }

  array(start: number, end: number = start): Node {
    return this.nodes.add(ARRAY, 0, 0, start, end);
  }

  /**
   * Appends `item` and returns it. A node can be added only once: use `createAlias` to repeat it.
   */
  push(array: Node, item: Node): Node {
    const { cells } = this.nodes;
    const lastChild = cells[array + LAST];
    cells[lastChild ? lastChild + NEXT : array + FIRST] = item;
    cells[array + LAST] = item;
    return item;
  }

  /** Adds `value` as a member and returns it. A duplicate `key` is kept, and produces a warning. */
  set(object: Node, key: string, value: Node, keyStart = -1, keyEnd = keyStart): Node {
    return this.addMember(object, this.nodes.keys.internKey(key), value, keyStart, keyEnd);
  }

  /** Like `set`, for a key that is already interned. @internal */
  addMember(object: Node, keyId: number, value: Node, keyStart: number, keyEnd: number): Node {
    const { cells } = this.nodes;
    cells[value + KEY] = keyId;
    cells[value + KEY_START] = keyStart;
    cells[value + KEY_END] = keyEnd;
    if (cells[object + KIND] & HASHED) this.memberLookup.addMember(object, value);
    return this.push(object, value);
  }

  /** Returns the first member of `object` that was `set` with `key`, or 0. */
  findMember(object: Node, key: string): Node {
    return this.memberLookup.find(object, this.nodes.keys.internKey(key), ANY_KIND);
  }

  /** Returns 0 if `container` is empty. */
  getLastChild(container: Node): Node {
    return this.nodes.cells[container + LAST];
  }

  /** Stores a small parser-defined integer with `node`. The initial value is 0. */
  setUserFlags(node: Node, flags: number): Node {
    this.nodes.cells[node + KIND] ^= (this.getUserFlags(node) ^ flags) << USER_FLAGS_SHIFT;
    return node;
  }

  getUserFlags(node: Node): number {
    return this.nodes.cells[node + KIND] >> USER_FLAGS_SHIFT;
  }

  /** Returns the object at `key`, creating it if absent. For a section that can be reopened. */
  objectAt(parent: Node, key: string, keyStart: number, keyEnd: number): Node {
    return this.getOrCreateContainer(OBJECT, parent, key, keyStart, keyEnd);
  }

  /** Returns the array at `key`, creating it if absent. For items that are not contiguous. */
  arrayAt(parent: Node, key: string, keyStart: number, keyEnd: number): Node {
    return this.getOrCreateContainer(ARRAY, parent, key, keyStart, keyEnd);
  }

  /** Sets the source range of the node's key. An array item can have one too, as in `[[item]]`. */
  setKeyRange(node: Node, keyStart: number, keyEnd: number): Node {
    this.nodes.cells[node + KEY_START] = keyStart;
    this.nodes.cells[node + KEY_END] = keyEnd;
    return node;
  }

  /** Sets the source range of the node's value. */
  setValueRange(node: Node, start: number, end: number): Node {
    this.nodes.cells[node + VALUE_START] = start;
    return this.setValueEnd(node, end);
  }

  setValueEnd(node: Node, end: number): Node {
    this.nodes.cells[node + VALUE_END] = end;
    return node;
  }

  /** Replaces `member` in place with an array whose first item is its previous value. */
  wrapInArray(member: Node): void {
    const item = this.array(0);
    const { cells } = this.nodes;
    cells.copyWithin(item, member, member + CELLS_PER_NODE);
    cells[item + NEXT] = 0;
    cells[member + KIND] = ARRAY;
    cells[member + FIRST] = cells[member + LAST] = item;
    cells[member + VALUE_START] = this.nodes.getStartOffset(item);
  }

  /** Creates a node with the same value as `target`, without copying its descendants. */
  createAlias(target: Node, start: number, end: number): Node {
    const original = this.nodes.resolveAlias(target);
    this.nodes.cells[original + KIND] |= ALIAS_TARGET;
    return this.nodes.add(ALIAS, original, 0, start, end);
  }

  /** Adds `member` of another object to `object`. The new node keeps the member's source range. */
  mergeMember(object: Node, member: Node): Node {
    const { cells } = this.nodes;
    const copy = this.createAlias(member, cells[member + VALUE_START], cells[member + VALUE_END]);
    this.nodes.cells[copy + KIND] |= MERGED;
    this.nodes.cells[copy + KEY] = cells[member + KEY];
    return this.push(
      object,
      this.setKeyRange(copy, cells[member + KEY_START], cells[member + KEY_END]),
    );
  }

  remove(node: Node): void {
    this.nodes.cells[node + KIND] |= REMOVED;
  }

  setTag(node: Node, tag: string): void {
    this.nodes.tags.set(node, tag);
  }

  /** Adds a diagnostic that `check` reports without failing. The first 100 are kept. */
  warn(warning: Diagnostic): void {
    if (this.warnings.length < MAX_WARNINGS) this.warnings.push(warning);
  }

  getKind(node: Node): 'object' | 'array' | 'scalar' {
    const kind = this.nodes.cells[this.nodes.resolveAlias(node) + KIND] & KIND_MASK;
    if (kind === SCALAR) return 'scalar';
    return kind === OBJECT ? 'object' : 'array';
  }

  getChildren(container: Node): Node[] {
    const { cells } = this.nodes;
    const children: Node[] = [];
    const firstChild = cells[this.nodes.resolveAlias(container) + FIRST];
    for (let child = firstChild; child; child = cells[child + NEXT]) {
      if (!(cells[child + KIND] & REMOVED)) children.push(child);
    }
    return children;
  }

  getKey(member: Node): string {
    return this.nodes.keys.getKey(this.nodes.cells[member + KEY]);
  }

  /** Serializes the tree. Throws a `Fault` if it exceeds the depth or alias expansion limit. */
  finish(root: Node): MappedTranscript {
    const size = computeJsonSize(this.nodes, root, this.source, (warning) => this.warn(warning));
    const { json, mappings, index } = serializeTree(this.nodes, root, size);
    const warnings = this.warnings.sort((left, right) => left.offset - right.offset);
    return { json, index, positions: new SourceMap(this.source, this.nodes, mappings), warnings };
  }

  private createScalar(json: string, start: number, end: number): Node {
    const { pool } = this.nodes;
    const poolStart = pool.length;
    pool.addJson(json);
    return this.nodes.add(SCALAR, poolStart, pool.length, start, end);
  }

  private getOrCreateContainer(
    kind: number,
    parent: Node,
    key: string,
    start: number,
    end: number,
  ): Node {
    const existing = this.memberLookup.find(parent, this.nodes.keys.internKey(key), kind);
    return existing || this.set(parent, key, this.nodes.add(kind, 0, 0, start, end), start, end);
  }
}

/**
 * Converts a number `literal` of any format to JSON. A valid JSON number is unchanged, NaN and
 * infinities become strings, and other numbers become their exact decimal form. Returns undefined
 * if `literal` is not a number.
 */
export function normalizeNumberLiteral(literal: string): string | undefined {
  if (JSON_NUMBER.test(literal)) return literal;
  const sign = literal.startsWith('-') ? '-' : '';
  const magnitude = literal.replace(/^[+-]|_/g, '');
  if (/^\.?nan$/i.test(magnitude)) return '"NaN"';
  if (/^\.?inf(?:inity)?$/i.test(magnitude)) return `"${sign}Infinity"`;
  if (NON_DECIMAL_INTEGER.test(magnitude)) return `${sign}${BigInt(magnitude)}`;
  const parts = DECIMAL_NUMBER.exec(magnitude);
  if (!parts) return undefined;
  const [, integerPart, fraction, exponent = ''] = parts;
  const fractionPart = fraction === undefined ? '' : `.${fraction || '0'}`;
  return `${sign}${integerPart.replace(/^0+/, '') || '0'}${fractionPart}${exponent}`;
}
