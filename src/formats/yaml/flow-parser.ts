import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  STAR,
} from '../../engine/kernels/ascii.ts';
import { VALUE_START } from '../shared/transcript/node-table.ts';
import { createDepthLimitError, MAX_DEPTH } from '../shared/transcript/resource-limits.ts';
import type { Node, TranscriptBuilder } from '../shared/transcript/transcript-builder.ts';
import { MappingMerger } from './merge-keys.ts';
import type { NodeComposer, Properties } from './node-composer.ts';
import { INLINE_ONLY } from './syntax-token-table.ts';
import {
  APOSTROPHE,
  BLANK,
  CHARACTER_CLASSES,
  FLOW_INDICATOR,
  findPlainEnd,
  LESS_THAN,
  PERCENT,
  QUESTION,
} from './yaml-characters.ts';
import { DOCUMENT_BOUNDARY, SAME_LINE, type YamlScanner } from './yaml-scanner.ts';
import { IS_SINGLE_PAIR } from './yaml-stream.ts';

/**
 * Parses flow collections, and the scalars and aliases that are valid in both contexts. In every
 * method, `parentIndent` is the column of the enclosing block collection, or -1.
 */
export class FlowParser {
  /** The number of open collections, which bounds the recursion. */
  private depth = 0;
  protected readonly codes: Uint16Array;

  constructor(
    protected readonly builder: TranscriptBuilder,
    protected readonly scanner: YamlScanner,
    protected readonly composer: NodeComposer,
  ) {
    this.codes = scanner.codes;
  }

  protected enterCollection(start: number): void {
    if (++this.depth > MAX_DEPTH) throw createDepthLimitError(start);
  }

  protected leaveCollection(collection: Node): Node {
    this.depth--;
    return this.builder.setValueEnd(collection, this.scanner.previousEnd);
  }

  /** Adds a member, or applies it if it is a merge key. Returns the mapping's merger, if any. */
  protected addMember(
    mapping: Node,
    merger: MappingMerger | undefined,
    keyId: number,
    keyStart: number,
    keyEnd: number,
    value: Node,
  ): MappingMerger | undefined {
    const { builder, codes } = this;
    let currentMerger = merger;
    if (
      codes[keyStart] === LESS_THAN &&
      keyEnd === keyStart + 2 &&
      codes[keyStart + 1] === LESS_THAN
    ) {
      currentMerger ??= new MappingMerger(builder, mapping);
      if (this.composer.applyMergeKey(currentMerger, value, keyStart)) return currentMerger;
    }
    currentMerger?.overrideKey(builder.nodes.keys.getKey(keyId));
    builder.addMember(mapping, keyId, value, keyStart, keyEnd);
    return currentMerger;
  }

  /** Parses a node without its properties. Returns 0 if no node starts at the token. */
  protected parseInlineContent(parentIndent: number, flowClass: number): Node {
    const { scanner, composer, codes } = this;
    const code = codes[scanner.offset];
    if (scanner.isAtPlainScalar(flowClass)) {
      const lineEnd = findPlainEnd(codes, scanner.offset, flowClass);
      return composer.readPlain(lineEnd, parentIndent, flowClass);
    }
    if (code === QUOTE || code === APOSTROPHE) return composer.readQuoted(parentIndent);
    if (code === OPEN_BRACKET) return this.parseFlowSequence(parentIndent);
    if (code === OPEN_BRACE) return this.parseFlowMapping(parentIndent);
    if (code === STAR) return composer.readAlias(flowClass ? INLINE_ONLY : parentIndent);
    if (code !== MINUS || scanner.isAtIndicator(MINUS, 0)) return 0;
    scanner.reportViolation('A single - in a flow collection must be quoted', scanner.offset);
    return composer.readPlain(scanner.offset + 1, parentIndent, flowClass);
  }

  /** Checks the indentation of the token, and returns its first character. */
  private peekToken(parentIndent: number): number {
    const { scanner } = this;
    if (scanner.indent <= parentIndent) this.checkUnindentedToken(parentIndent);
    return this.codes[scanner.offset];
  }

  private checkUnindentedToken(parentIndent: number): void {
    const { scanner } = this;
    const { offset, flowStart } = scanner;
    if (scanner.indent === DOCUMENT_BOUNDARY && this.codes[offset] !== PERCENT)
      throw scanner.createUnterminatedError('the flow collection', flowStart, offset);
    scanner.reportIndentation(offset, parentIndent);
  }

  private readFlowProperties(parentIndent: number): Properties | undefined {
    const { composer } = this;
    let properties: Properties | undefined;
    while (composer.isAtProperty()) {
      properties = composer.readProperty(properties, FLOW_INDICATOR);
      this.peekToken(parentIndent);
    }
    return properties;
  }

  private parseFlowValue(parentIndent: number): Node {
    const { composer } = this;
    this.peekToken(parentIndent);
    const properties = this.readFlowProperties(parentIndent);
    const node = this.parseInlineContent(parentIndent, FLOW_INDICATOR) || composer.createEmpty();
    return properties ? composer.applyProperties(node, properties) : node;
  }

  /** Consumes an opening bracket. Returns the start of the enclosing flow collection, or -1. */
  private openFlowCollection(): number {
    const { scanner } = this;
    const { offset, flowStart } = scanner;
    this.enterCollection(offset);
    scanner.flowStart = offset;
    scanner.advance(offset + 1);
    return flowStart;
  }

  private closeFlowCollection(collection: Node, outerStart: number): Node {
    const { scanner } = this;
    scanner.flowStart = outerStart;
    scanner.advance(scanner.offset + 1);
    return this.leaveCollection(collection);
  }

  /** Consumes the comma after an entry, unless `closingBracket` is next. */
  private skipSeparator(parentIndent: number, closingBracket: number): void {
    const { scanner } = this;
    const code = this.peekToken(parentIndent);
    if (code === COMMA) scanner.advance(scanner.offset + 1);
    else if (code !== closingBracket)
      throw scanner.createTokenError(`a comma or ${String.fromCharCode(closingBracket)}`);
  }

  private parseFlowSequence(parentIndent: number): Node {
    const { builder } = this;
    const sequence = builder.array(this.scanner.offset);
    const outerStart = this.openFlowCollection();
    while (this.peekToken(parentIndent) !== CLOSE_BRACKET) {
      builder.push(sequence, this.parseFlowItem(parentIndent));
      this.skipSeparator(parentIndent, CLOSE_BRACKET);
    }
    return this.closeFlowCollection(sequence, outerStart);
  }

  /** Parses a node, or a mapping of one pair without braces (`[a: 1]`). */
  private parseFlowItem(parentIndent: number): Node {
    const { scanner, composer, builder } = this;
    const start = scanner.offset;
    const isExplicit = this.skipKeyIndicator(parentIndent);
    const properties = this.readFlowProperties(parentIndent);
    const node = this.parseInlineContent(parentIndent, FLOW_INDICATOR);
    const isPair = isExplicit || this.codes[scanner.offset] === COLON;
    if (!isPair) {
      if (properties) return composer.applyProperties(node || composer.createEmpty(), properties);
      if (!node) throw scanner.createValueError();
      return node;
    }
    if (!isExplicit && scanner.lineStart > start) throw scanner.createMultilineKeyError();
    const key = node || this.createEmptyKey(start);
    const keyStart = builder.nodes.cells[key + VALUE_START];
    const keyEnd = Math.max(keyStart, scanner.previousEnd);
    const keyId = composer.convertToKey(key, properties);
    const pair = builder.setUserFlags(builder.object(start), IS_SINGLE_PAIR);
    this.addMember(pair, undefined, keyId, keyStart, keyEnd, this.parsePairValue(parentIndent));
    return builder.setValueEnd(pair, scanner.previousEnd);
  }

  /** Creates the node of an omitted key, in the entry that starts at `entryStart`. */
  protected createEmptyKey(entryStart: number): Node {
    const offset = Math.max(entryStart, this.scanner.previousEnd);
    return this.builder.literal(null, offset, offset);
  }

  private skipKeyIndicator(parentIndent: number): boolean {
    const { scanner } = this;
    if (!scanner.isAtIndicator(QUESTION, FLOW_INDICATOR)) return false;
    scanner.advance(scanner.offset + 1);
    this.peekToken(parentIndent);
    return true;
  }

  /** Parses the optional colon and value after a key. */
  private parsePairValue(parentIndent: number): Node {
    const { scanner, codes } = this;
    if (this.peekToken(parentIndent) !== COLON) return this.composer.createEmpty();
    const { offset } = scanner;
    if (!(CHARACTER_CLASSES[codes[offset + 1]] & BLANK)) this.checkAdjacentValue();
    scanner.advance(offset + 1);
    return this.parseFlowValue(parentIndent);
  }

  /** Only a quoted key or a collection may be followed by a colon and a value with no space. */
  private checkAdjacentValue(): void {
    const { scanner } = this;
    const { source, offset, previousEnd } = scanner;
    if (!'"\']}'.includes(source[previousEnd - 1]) && !',]}'.includes(source[offset + 1]))
      scanner.reportViolation('The colon after this key must be followed by a space', offset);
  }

  private parseFlowMapping(parentIndent: number): Node {
    const { scanner, composer, builder, codes } = this;
    const mapping = builder.object(scanner.offset);
    const outerStart = this.openFlowCollection();
    let merger: MappingMerger | undefined;
    while (this.peekToken(parentIndent) !== CLOSE_BRACE) {
      let keyStart = scanner.offset;
      let keyEnd = scanner.isAtPlainScalar(FLOW_INDICATOR)
        ? findPlainEnd(codes, keyStart, FLOW_INDICATOR)
        : keyStart;
      let keyId: number;
      if (keyEnd > keyStart && codes[keyEnd] === COLON) {
        keyId = composer.internPlainKey(keyStart, keyEnd);
        scanner.previousEnd = scanner.offset = keyEnd;
        scanner.indent = SAME_LINE;
      } else {
        const isExplicit = this.skipKeyIndicator(parentIndent);
        const properties = this.readFlowProperties(parentIndent);
        const node = this.parseInlineContent(parentIndent, FLOW_INDICATOR);
        if (!node && !isExplicit && !properties && codes[scanner.offset] !== COLON)
          throw scanner.createValueError();
        const key = node || this.createEmptyKey(keyStart);
        keyStart = builder.nodes.cells[key + VALUE_START];
        keyEnd = Math.max(keyStart, scanner.previousEnd);
        keyId = composer.convertToKey(key, properties);
      }
      const value = this.parsePairValue(parentIndent);
      merger = this.addMember(mapping, merger, keyId, keyStart, keyEnd, value);
      this.skipSeparator(parentIndent, CLOSE_BRACE);
    }
    return this.closeFlowCollection(mapping, outerStart);
  }
}
