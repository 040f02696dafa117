import { COLON, MINUS, QUOTE } from '../../engine/kernels/ascii.ts';
import { VALUE_START } from '../shared/transcript/node-table.ts';
import type { Node } from '../shared/transcript/transcript-builder.ts';
import { FlowParser } from './flow-parser.ts';
import type { MappingMerger } from './merge-keys.ts';
import type { Properties } from './node-composer.ts';
import { findPlainEnd, GREATER_THAN, PIPE, QUESTION, skipWhitespace } from './yaml-characters.ts';
import { COLON_HINT, COLUMN_HINT } from './yaml-errors.ts';
import { SAME_LINE } from './yaml-scanner.ts';
import { IS_BLOCK_MAPPING } from './yaml-stream.ts';

// The flags of a block node's context.
/** A block collection may start on the line of the preceding `-`, `?` or `:`. */
const ALLOWS_COMPACT = 1;
/** The node is in a mapping, so a sequence may be in its parent's column. */
const IN_MAPPING = 2;
/** The node is an explicit key, so its properties are left in `keyProperties`. */
const IS_KEY = 4;

const MAX_IMPLICIT_KEY_LENGTH = 1024;

/** Parses block collections by recursive descent, in one pass and with one token of lookahead. */
export class BlockParser extends FlowParser {
  private keyProperties: Properties | undefined = undefined;

  parseDocumentRoot(): Node {
    return this.parseBlockNode(-1, 0);
  }

  /** Handles the common nodes without properties itself, so that V8 need not optimize the rest. */
  private parseBlockNode(parentIndent: number, context: number): Node {
    const { scanner, codes } = this;
    const { indent, offset } = scanner;
    const mayStartCollection = indent !== SAME_LINE || (context & ALLOWS_COMPACT) !== 0;
    if (indent <= parentIndent) return this.parseUnindentedNode(parentIndent, context);
    if (scanner.isAtPlainScalar(0)) {
      const lineEnd = findPlainEnd(codes, offset, 0);
      if (codes[skipWhitespace(codes, lineEnd)] !== COLON)
        return this.composer.readPlain(lineEnd, parentIndent, 0);
      if (mayStartCollection) return this.parseBlockMapping(offset, 0);
    } else if (mayStartCollection) {
      if (scanner.isAtIndicator(MINUS, 0)) return this.parseBlockSequence(false);
    } else if (this.isAtBlockScalar()) return this.composer.readBlockScalar(parentIndent);
    else if (codes[offset] === QUOTE) return this.composer.readQuoted(parentIndent);
    return this.parseGeneralNode(parentIndent, context);
  }

  /**
   * Properties on the line of an implicit key belong to the key, and those on earlier lines to the
   * mapping. A node is known to be a key only after it has been parsed.
   */
  private parseGeneralNode(parentIndent: number, context: number): Node {
    const { scanner, composer } = this;
    let properties: Properties | undefined;
    let allowsCollection = (context & ALLOWS_COMPACT) !== 0;
    let node = 0;
    while (!node) {
      const { offset: start, indent } = scanner;
      if (indent <= parentIndent) {
        node = this.parseUnindentedNode(parentIndent, context);
        break;
      }
      allowsCollection ||= indent !== SAME_LINE;
      if (allowsCollection) node = this.parseIndicatedCollection();
      if (node) break;
      const { lineStart } = scanner;
      const lineProperties = this.readLineProperties();
      if (!lineProperties || scanner.indent === SAME_LINE) {
        node = this.parseLineContent(parentIndent, start);
        if (scanner.indent === SAME_LINE && scanner.isAtIndicator(COLON, 0)) {
          if (scanner.lineStart !== lineStart) throw scanner.createMultilineKeyError();
          if (!allowsCollection) throw this.createInlineCollectionError('mapping');
          node = this.parseBlockMapping(start, node, lineProperties);
          break;
        }
      }
      if (lineProperties) properties = composer.combineProperties(properties, lineProperties);
    }
    if (context & IS_KEY) this.keyProperties = properties;
    else if (properties) return composer.applyProperties(node, properties);
    return node;
  }

  /** Parses the value before a token that is not indented more than `parentIndent`. */
  private parseUnindentedNode(parentIndent: number, context: number): Node {
    const { scanner, composer } = this;
    if (scanner.indent === parentIndent && parentIndent >= 0) {
      if (context & IN_MAPPING && scanner.isAtIndicator(MINUS, 0))
        return this.parseBlockSequence(true);
      if (this.isAtBlockScalar()) {
        scanner.reportIndentation(scanner.offset, parentIndent);
        return composer.readBlockScalar(parentIndent);
      }
    }
    return composer.createEmpty();
  }

  /** Parses a collection that starts with `-` or `?`. Returns 0 at any other token. */
  private parseIndicatedCollection(): Node {
    const { scanner } = this;
    if (scanner.isAtIndicator(MINUS, 0)) return this.parseBlockSequence(false);
    return scanner.isAtIndicator(QUESTION, 0) ? this.parseBlockMapping(scanner.offset, 0) : 0;
  }

  private readLineProperties(): Properties | undefined {
    const { scanner, composer } = this;
    let properties: Properties | undefined;
    while (composer.isAtProperty() && (!properties || scanner.indent === SAME_LINE))
      properties = composer.readProperty(properties, 0);
    return properties;
  }

  private isAtBlockScalar(): boolean {
    const code = this.codes[this.scanner.offset];
    return code === PIPE || code === GREATER_THAN;
  }

  /** Parses a node that is not a block collection. Its properties, if any, are at `start`. */
  private parseLineContent(parentIndent: number, start: number): Node {
    const { scanner } = this;
    const node = this.parseInlineContent(parentIndent, 0);
    if (node) return node;
    if (this.isAtBlockScalar()) return this.composer.readBlockScalar(parentIndent);
    if (scanner.isAtIndicator(MINUS, 0)) throw this.createInlineCollectionError('sequence');
    if (!scanner.isAtIndicator(COLON, 0)) throw scanner.createValueError();
    scanner.indent = SAME_LINE;
    return this.createEmptyKey(start);
  }

  private createInlineCollectionError(kind: string): Error {
    const { scanner } = this;
    const hint = `Start the ${kind} on the next line, or quote the value.`;
    return scanner.createError(`A block ${kind} cannot start on this line`, scanner.offset, hint);
  }

  private parseBlockSequence(isInMappingColumn: boolean): Node {
    const { scanner, builder } = this;
    const start = scanner.offset;
    const column = start - scanner.lineStart;
    if (scanner.indent !== column) scanner.assertSpaceIndentation(start);
    this.enterCollection(start);
    const sequence = builder.array(start);
    do {
      scanner.advance(scanner.offset + 1);
      builder.push(sequence, this.parseBlockNode(column, ALLOWS_COMPACT));
    } while (this.isAtNextEntry(column) && scanner.isAtIndicator(MINUS, 0));
    if (scanner.indent === column && !isInMappingColumn)
      throw scanner.createTokenError('the - of a sequence item', COLUMN_HINT);
    return this.leaveCollection(sequence);
  }

  /** Returns whether the token starts a line in `column`, or false if it ends the collection. */
  private isAtNextEntry(column: number): boolean {
    const { scanner } = this;
    const { indent } = scanner;
    if (indent < column) return false;
    if (scanner.offset - scanner.lineStart === column && indent === column) return true;
    throw scanner.createTrailingTokenError();
  }

  /** `firstKey` is the node of the first key if it has already been parsed, and otherwise 0. */
  private parseBlockMapping(start: number, firstKey: Node, firstProperties?: Properties): Node {
    const { scanner, composer, builder, codes } = this;
    const column = start - scanner.lineStart;
    if (scanner.indent !== column) scanner.assertSpaceIndentation(start);
    this.enterCollection(start);
    let merger: MappingMerger | undefined;
    // `convertToKey` requires that the key is the last node.
    const firstKeyStart = firstKey && builder.nodes.cells[firstKey + VALUE_START];
    const firstKeyId = firstKey && this.convertImplicitKey(firstKey, firstProperties);
    const mapping = builder.object(start);
    if (firstKey) {
      builder.setUserFlags(mapping, IS_BLOCK_MAPPING);
      merger = this.parseImplicitValue(mapping, merger, column, firstKeyId, firstKeyStart);
    }
    for (let isFirst = !firstKey; isFirst || this.isAtNextEntry(column); isFirst = false) {
      const keyStart = scanner.offset;
      const keyEnd = scanner.isAtPlainScalar(0) ? findPlainEnd(codes, keyStart, 0) : keyStart;
      const keyLength = keyEnd - keyStart;
      if (keyLength > 0 && keyLength <= MAX_IMPLICIT_KEY_LENGTH && codes[keyEnd] === COLON) {
        const keyId = composer.internPlainKey(keyStart, keyEnd);
        scanner.advance(keyEnd + 1);
        const value = this.parseBlockNode(column, IN_MAPPING);
        merger = this.addMember(mapping, merger, keyId, keyStart, keyEnd, value);
      } else if (scanner.isAtIndicator(QUESTION, 0))
        merger = this.parseExplicitEntry(mapping, merger, column);
      else merger = this.parseImplicitEntry(mapping, merger, column);
    }
    return this.leaveCollection(mapping);
  }

  private parseImplicitEntry(
    mapping: Node,
    merger: MappingMerger | undefined,
    column: number,
  ): MappingMerger | undefined {
    const { scanner } = this;
    const { offset: start, lineStart } = scanner;
    if (scanner.isAtIndicator(MINUS, 0))
      throw scanner.createError('Expected a key, but found a sequence item', start, COLUMN_HINT);
    const properties = this.readLineProperties();
    const key = scanner.lineStart === lineStart ? this.parseLineContent(column, start) : 0;
    if (scanner.lineStart !== lineStart || !scanner.isAtIndicator(COLON, 0))
      throw scanner.createError(
        'Expected a colon after this key, on the same line',
        start,
        COLON_HINT,
      );
    const keyStart = this.builder.nodes.cells[key + VALUE_START];
    const keyId = this.convertImplicitKey(key, properties);
    return this.parseImplicitValue(mapping, merger, column, keyId, keyStart);
  }

  private convertImplicitKey(key: Node, properties: Properties | undefined): number {
    const { scanner } = this;
    const start = this.builder.nodes.cells[key + VALUE_START];
    if (scanner.previousEnd - start > MAX_IMPLICIT_KEY_LENGTH) {
      const message = `A key of more than ${MAX_IMPLICIT_KEY_LENGTH} characters must be preceded by ?`;
      scanner.reportViolation(message, start);
    }
    return this.composer.convertToKey(key, properties);
  }

  /** Parses the colon and the value after an implicit key, and adds the member to `mapping`. */
  private parseImplicitValue(
    mapping: Node,
    merger: MappingMerger | undefined,
    column: number,
    keyId: number,
    keyStart: number,
  ): MappingMerger | undefined {
    const { scanner } = this;
    const keyEnd = Math.max(keyStart, scanner.previousEnd);
    scanner.advance(scanner.offset + 1);
    const value = this.parseBlockNode(column, IN_MAPPING);
    return this.addMember(mapping, merger, keyId, keyStart, keyEnd, value);
  }

  private parseExplicitEntry(
    mapping: Node,
    merger: MappingMerger | undefined,
    column: number,
  ): MappingMerger | undefined {
    const { scanner, composer } = this;
    scanner.advance(scanner.offset + 1);
    const key = this.parseGeneralNode(column, ALLOWS_COMPACT | IN_MAPPING | IS_KEY);
    const keyStart = this.builder.nodes.cells[key + VALUE_START];
    const keyEnd = scanner.previousEnd;
    const keyId = composer.convertToKey(key, this.keyProperties);
    const hasValue = this.isAtNextEntry(column) && scanner.isAtIndicator(COLON, 0);
    if (hasValue) scanner.advance(scanner.offset + 1);
    const value = hasValue
      ? this.parseBlockNode(column, ALLOWS_COMPACT | IN_MAPPING)
      : composer.createEmpty();
    return this.addMember(mapping, merger, keyId, keyStart, keyEnd, value);
  }
}
