/** Creates the nodes of scalars and aliases, and applies anchors, tags and merge keys. */
import { COLON, OPEN_BRACE, OPEN_BRACKET, QUOTE } from '../../engine/kernels/ascii.ts';
import { Fault } from '../../errors.ts';
import {
  FIRST,
  LAST,
  type NodeTable,
  SCALAR,
  VALUE_END,
  VALUE_START,
} from '../shared/transcript/node-table.ts';
import {
  createExpansionLimitError,
  getExpansionLimit,
} from '../shared/transcript/resource-limits.ts';
import type { Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';
import { AnchorTable } from './anchor-table.ts';
import {
  classifyPlainScalar,
  isAmbiguousInteger,
  JSON_LITERAL,
  PLAIN_STRING,
  resolveScalar,
} from './core-schema.ts';
import type { Directives } from './directives.ts';
import { getMergeSources, type MappingMerger } from './merge-keys.ts';
import { ScalarDecoder } from './scalar-decoder.ts';
import { INLINE_ONLY } from './syntax-token-table.ts';
import {
  AMPERSAND,
  APOSTROPHE,
  BLANK,
  CHARACTER_CLASSES,
  EXCLAMATION,
  FLOW_INDICATOR,
  findCharacter,
  GREATER_THAN,
  LESS_THAN,
  UNPRINTABLE,
} from './yaml-characters.ts';
import { createAliasError } from './yaml-errors.ts';
import type { YamlScanner } from './yaml-scanner.ts';
import { AMBIGUOUS_INTEGER, HAS_STRING_TAG, HAS_TAG, type YamlStream } from './yaml-stream.ts';

/** The anchor and tag of a node. */
export interface Properties {
  /** The `AnchorTable` record, or 0. */
  anchor: number;
  /** The indexes in `SyntaxTokenTable`, or -1. */
  anchorTokenIndex: number;
  tagTokenIndex: number;
  /** The result of `Directives.resolveTag`. */
  resolvedTag: string;
}

const CORE_TAG = /^(?:!!|!<tag:yaml\.org,2002:)(str|null|bool|int|float|map|seq)>?$/;
/** The approximate memory per merged member, counted against the expansion limit. */
const MERGED_MEMBER_BYTES = 48;
const KEY_CACHE_MASK = 0x3ff;

export class NodeComposer {
  readonly anchors: AnchorTable;
  /** Whether the current document is YAML 1.1. */
  isLegacy = false;
  /** Whether an option or a directive gives the version of the current document. */
  hasStatedVersion = false;
  private readonly builder: TranscriptBuilder;
  private readonly nodes: NodeTable;
  private readonly codes: Uint16Array;
  private readonly decoder: ScalarDecoder;
  /** A direct-mapped cache of plain keys. A row has a source offset, a length and a key id. */
  private readonly keyCache = new Int32Array((KEY_CACHE_MASK + 1) * 3);
  private lastAliasAnchor = 0;
  private expandedBytes = 0;

  constructor(
    private readonly stream: YamlStream,
    private readonly scanner: YamlScanner,
    private readonly directives: Directives,
  ) {
    this.builder = stream.builder;
    this.nodes = stream.builder.nodes;
    this.codes = scanner.codes;
    this.anchors = new AnchorTable(scanner.source);
    this.decoder = new ScalarDecoder(scanner, this.nodes.pool);
  }

  /** Creates the null of an omitted value, after the previous token. */
  createEmpty(): Node {
    const { previousEnd } = this.scanner;
    return this.builder.literal(null, previousEnd, previousEnd);
  }

  /** `lineEnd` is the result of `findPlainEnd` for the scanner's token. */
  readPlain(lineEnd: number, parentIndent: number, flowClass: number): Node {
    const { scanner, nodes } = this;
    const start = scanner.offset;
    const poolStart = nodes.pool.length;
    this.decoder.decodePlain(lineEnd, parentIndent, flowClass);
    const end = scanner.previousEnd;
    const type =
      end === lineEnd ? classifyPlainScalar(this.codes, start, end, this.isLegacy) : PLAIN_STRING;
    const quoteLength = type === JSON_LITERAL ? 1 : 0;
    const poolEnd = nodes.pool.length - quoteLength;
    const node = nodes.add(SCALAR, poolStart + quoteLength, poolEnd, start, end);
    if (type > JSON_LITERAL) this.resolvePlain(node, scanner.source.slice(start, end));
    return node;
  }

  private resolvePlain(node: Node, text: string): void {
    const scalar = resolveScalar(text, this.isLegacy ? '1.1' : '1.2');
    if (!scalar) return;
    this.setJson(node, scalar.json);
    this.markIfAmbiguous(node, text);
  }

  private markIfAmbiguous(node: Node, text: string): void {
    if (this.hasStatedVersion || !isAmbiguousInteger(text)) return;
    this.builder.setUserFlags(node, this.builder.getUserFlags(node) | AMBIGUOUS_INTEGER);
    this.stream.hasAmbiguousInteger = true;
  }

  private setJson(scalar: Node, json: string): void {
    const { cells, pool } = this.nodes;
    cells[scalar + FIRST] = pool.length;
    pool.addJson(json);
    cells[scalar + LAST] = pool.length;
  }

  readQuoted(parentIndent: number): Node {
    const { scanner, nodes } = this;
    const start = scanner.offset;
    const poolStart = nodes.pool.length;
    this.decoder.decodeQuoted(parentIndent);
    return nodes.add(SCALAR, poolStart, nodes.pool.length, start, scanner.previousEnd);
  }

  readBlockScalar(parentIndent: number): Node {
    const { scanner, nodes, decoder } = this;
    const start = scanner.offset;
    const poolStart = nodes.pool.length;
    decoder.decodeBlock(parentIndent);
    const node = nodes.add(SCALAR, poolStart, nodes.pool.length, start, scanner.previousEnd);
    this.stream.tokens.addToken(start, decoder.blockEnd, node, decoder.blockIndent);
    return node;
  }

  /** `indent` is stored in the alias's `SyntaxToken`. */
  readAlias(indent: number): Node {
    const { scanner, anchors } = this;
    const start = scanner.offset;
    let end = this.findNameEnd('An alias');
    let anchor = anchors.getOrCreate(start + 1, end);
    if (!anchors.isDefined(anchor) && this.codes[end - 1] === COLON) {
      anchor = anchors.getOrCreate(start + 1, --end);
      scanner.reportViolation('An alias that is a key must be followed by a space', end);
    }
    const isDefined = anchors.isDefined(anchor);
    const target = isDefined ? anchors.getNode(anchor) : 0;
    if (!target)
      throw createAliasError(scanner.source.slice(start + 1, end).slice(0, 80), isDefined, start);
    this.lastAliasAnchor = anchor;
    this.stream.tokens.addToken(start, end, target, indent);
    scanner.advance(end);
    return this.builder.createAlias(target, start, end);
  }

  private findNameEnd(subject: string): number {
    const { scanner } = this;
    const end = findCharacter(this.codes, scanner.offset, BLANK | FLOW_INDICATOR | UNPRINTABLE);
    if (end > scanner.offset + 1) return end;
    const hint = `If the value is a string that starts with ${scanner.source[scanner.offset]}, quote it.`;
    throw scanner.createError(`${subject} must have a name`, scanner.offset, hint);
  }

  isAtProperty(): boolean {
    const code = this.codes[this.scanner.offset];
    return code === AMPERSAND || code === EXCLAMATION;
  }

  /** Reads one anchor or tag, and returns it combined with the `earlier` properties of its node. */
  readProperty(earlier: Properties | undefined, flowClass: number): Properties {
    const { scanner, codes } = this;
    const start = scanner.offset;
    const isAnchor = codes[start] === AMPERSAND;
    const end = isAnchor ? this.findNameEnd('An anchor') : this.findTagEnd(flowClass);
    const tokenIndex = this.stream.tokens.addToken(start, end, 0, 0);
    const property: Properties = {
      anchor: isAnchor ? this.anchors.define(start + 1, end) : 0,
      anchorTokenIndex: isAnchor ? tokenIndex : -1,
      tagTokenIndex: isAnchor ? -1 : tokenIndex,
      resolvedTag: isAnchor ? '' : this.directives.resolveTag(scanner.source.slice(start, end)),
    };
    const opensCollection = codes[end] === OPEN_BRACKET || codes[end] === OPEN_BRACE;
    if (opensCollection || !(CHARACTER_CLASSES[codes[end]] & (BLANK | flowClass)))
      throw scanner.createError('An anchor or tag must be followed by a space', end);
    scanner.advance(end);
    return this.combineProperties(earlier, property);
  }

  private findTagEnd(flowClass: number): number {
    const { codes } = this;
    let end = this.scanner.offset;
    if (codes[end + 1] !== LESS_THAN) return findCharacter(codes, end, BLANK | flowClass);
    while (!(CHARACTER_CLASSES[codes[end]] & BLANK) && codes[end - 1] !== GREATER_THAN) end++;
    return end;
  }

  combineProperties(earlier: Properties | undefined, later: Properties): Properties {
    if (!earlier) return later;
    const { anchor, anchorTokenIndex } = earlier.anchor ? earlier : later;
    const { tagTokenIndex, resolvedTag } = earlier.resolvedTag ? earlier : later;
    const hasTwoAnchors = earlier.anchor !== 0 && later.anchor !== 0;
    if (!hasTwoAnchors && !(earlier.resolvedTag && later.resolvedTag))
      return { anchor, anchorTokenIndex, tagTokenIndex, resolvedTag };
    const { start } = this.stream.tokens.getToken(
      hasTwoAnchors ? later.anchorTokenIndex : later.tagTokenIndex,
    );
    const message = `A node can have only one ${hasTwoAnchors ? 'anchor' : 'tag'}`;
    throw this.scanner.createError(message, start);
  }

  /** Returns `node`, which has just been read, or the empty collection that its tag requires. */
  applyProperties(node: Node, properties: Properties): Node {
    const { builder, anchors, nodes } = this;
    const { anchor, anchorTokenIndex, tagTokenIndex, resolvedTag } = properties;
    const { tokens } = this.stream;
    const start = nodes.cells[node + VALUE_START];
    if (nodes.resolveAlias(node) !== node)
      throw this.scanner.createError('An alias cannot have an anchor or a tag', start);
    const text = builder.getKind(node) === 'scalar' ? this.getScalarText(node) : undefined;
    const type = resolvedTag === '!' ? 'str' : CORE_TAG.exec(resolvedTag)?.[1];
    const result = type && text !== undefined ? this.applyCoreTag(node, text, type) : node;
    if (resolvedTag) {
      tokens.setNode(tagTokenIndex, result);
      const token = tokens.getToken(tagTokenIndex);
      const literal = this.scanner.source.slice(token.start, token.end);
      if (literal !== resolvedTag) this.stream.resolvedTags.set(result, resolvedTag);
      if (!type) builder.setTag(result, literal);
    }
    if (anchor) {
      tokens.setNode(anchorTokenIndex, result);
      if (text !== undefined) anchors.setScalar(anchor, result, text);
      else anchors.setCollection(anchor, result, start, nodes.cells[node + VALUE_END]);
    }
    return result;
  }

  private applyCoreTag(node: Node, text: string, type: string): Node {
    const { builder } = this;
    const start = this.nodes.cells[node + VALUE_START];
    const end = this.nodes.cells[node + VALUE_END];
    if (type === 'map' && !text) return builder.object(start, end);
    if (type === 'seq' && !text) return builder.array(start, end);
    builder.setUserFlags(node, type === 'str' ? HAS_STRING_TAG : HAS_TAG);
    if (type === 'str') {
      this.setJson(node, JSON.stringify(text));
      return node;
    }
    const scalar =
      resolveScalar(text, this.isLegacy ? '1.1' : '1.2') ??
      (this.isLegacy ? resolveScalar(text, '1.2') : undefined);
    if (!scalar || (scalar.type !== type && (type !== 'float' || scalar.type !== 'int'))) {
      throw new Fault({
        code: 'invalid_value',
        message: `${JSON.stringify(text.slice(0, 80))} is not a valid !!${type}`,
        hint: 'Correct the value, or remove the tag.',
        offset: start,
      });
    }
    this.setJson(node, scalar.json);
    this.markIfAmbiguous(node, text);
    return node;
  }

  /** Returns the content of a scalar to which no tag has been applied. */
  private getScalarText(node: Node): string {
    const { cells, pool } = this.nodes;
    const literal = this.scanner.source.slice(cells[node + VALUE_START], cells[node + VALUE_END]);
    if (!/^["'|>]|[\r\n]/.test(literal)) return literal;
    return JSON.parse(pool.getJson(cells[node + FIRST], cells[node + LAST]));
  }

  /** Returns the id of the single-line plain key from `start` to `end`. */
  internPlainKey(start: number, end: number): number {
    const { codes, keyCache } = this;
    const length = end - start;
    const hash = codes[start] * 131 + codes[end - 1] * 29 + codes[start + (length >> 1)] * 7;
    const row = ((hash + length * 61) & KEY_CACHE_MASK) * 3;
    if (keyCache[row + 1] === length) {
      const distance = keyCache[row] - start;
      let offset = start;
      while (offset < end && codes[offset] === codes[offset + distance]) offset++;
      if (offset === end) return keyCache[row + 2];
    }
    const { pool, keys } = this.nodes;
    const poolStart = pool.length;
    pool.addCodeUnits(codes, start, end);
    const keyId = keys.internLastString(poolStart);
    keyCache[row] = start;
    keyCache[row + 1] = length;
    keyCache[row + 2] = keyId;
    return keyId;
  }

  /**
   * Returns the id of the key that `node`, which has just been read, denotes: a scalar's content, or
   * a collection's source text. Applies `properties` to it.
   */
  convertToKey(node: Node, properties: Properties | undefined): number {
    const { nodes } = this;
    const start = nodes.cells[node + VALUE_START];
    const end = nodes.cells[node + VALUE_END];
    const code = this.codes[start];
    const isScalar = nodes.getKind(node) === SCALAR;
    if (isScalar && !properties && end > start && (code === QUOTE || code === APOSTROPHE)) {
      nodes.length = node;
      return nodes.keys.internLastString(nodes.cells[node + FIRST]);
    }
    let key: string;
    if (isScalar) key = this.getScalarText(node);
    else {
      const isAlias = nodes.resolveAlias(node) !== node;
      if (isAlias) this.stream.tokens.setIndent(this.stream.tokens.count - 1, INLINE_ONLY);
      key = isAlias
        ? this.anchors.getKeyText(this.lastAliasAnchor)
        : this.scanner.source.slice(start, end);
      this.trackExpansion(key.length, start);
    }
    if (properties) this.applyProperties(node, properties);
    return nodes.keys.internKey(key);
  }

  /** Merges `value`, the value of the `<<` key at `keyStart`. Returns false if it is not mergeable. */
  applyMergeKey(merger: MappingMerger, value: Node, keyStart: number): boolean {
    const { builder } = this;
    const sources = getMergeSources(builder, value);
    for (const source of sources ?? [])
      this.trackExpansion((1 + merger.mergeSource(source)) * MERGED_MEMBER_BYTES, keyStart);
    if (sources) {
      const values = this.stream.mergeValues.get(merger.mapping) ?? [];
      values.push(value);
      this.stream.mergeValues.set(merger.mapping, values);
    }
    // A tagged value (`<<: !include base.yaml`) is resolved by the consuming program.
    if (!sources && !this.nodes.tags.has(value)) {
      const message = '"<<" is read as an ordinary key, because only mappings can be merged';
      builder.warn({ code: 'invalid_merge', message, offset: keyStart });
    }
    return sources !== undefined;
  }

  /**
   * Adds `byteCount` to the expansion total, and throws if it exceeds the limit. Merges and
   * collection keys allocate memory before the builder can measure them.
   */
  private trackExpansion(byteCount: number, offset: number): void {
    this.expandedBytes += byteCount;
    const limit = getExpansionLimit(this.scanner.source);
    if (this.expandedBytes > limit)
      throw createExpansionLimitError('Aliases', offset, this.expandedBytes, limit);
  }
}
