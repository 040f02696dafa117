// A hand-written parser: the only library that reports positions, tree-sitter-hcl, rejects valid
// input (`1e3`), accepts invalid input (`a = 1 b = 2`), and uses 90 times the file's size in memory.

import { Fault } from '../../errors.ts';
import type { ParseOptions } from '../format.ts';
import type { SourceMap } from '../shared/transcript/source-map.ts';
import { StringLineIndex } from '../shared/transcript/string-scanning.ts';
import {
  type MappedTranscript,
  type Node,
  TranscriptBuilder,
} from '../shared/transcript/transcript-builder.ts';
import { ExpressionParser } from './expression-parser.ts';
import { HclLexer } from './hcl-lexer.ts';

// The user flags of a node. A value has none.
const BLOCK = 1;
/** An object whose keys are the labels of blocks. */
const LABELS = 2;
/** An array of the definitions that have the same name and labels. */
const REPEATED = 3;

export interface HclTranscript extends MappedTranscript {
  /** Maps the offset of each block's opening brace to that of its type. */
  blockStarts: ReadonlyMap<number, number>;
  /** False for a `.tfvars` file, in which Terraform accepts only attributes. */
  allowsBlocks: boolean;
}

/** An attribute's name, or a block's type or label. */
export interface HeaderPart {
  name: string;
  start: number;
  end: number;
}

/** Reads a name and any labels after it, and skips to the next token. */
export function readHeader(parser: ExpressionParser): HeaderPart[] {
  const { lexer } = parser;
  const header: HeaderPart[] = [];
  do {
    const start = lexer.offset;
    const name = header.length > 0 ? readLabel(parser) : readName(lexer);
    header.push({ name, start, end: lexer.offset });
    lexer.skipTrivia(false);
  } while (!lexer.isAt('{') && (header.length > 1 || !lexer.isAt('=')));
  return header;
}

function readName(lexer: HclLexer): string {
  const hint = lexer.isAt('"') ? 'Only labels and the keys of objects can be quoted.' : undefined;
  return lexer.expectIdentifier('an attribute name or a block type', hint);
}

function readLabel(parser: ExpressionParser): string {
  const { lexer } = parser;
  const { offset } = lexer;
  if (!lexer.isAt('"'))
    return lexer.expectIdentifier(
      '= after an attribute name, or { after the labels of a block',
      'Write `name = value`, or `type "label" {` on one line.',
    );
  const template = parser.parseQuoted();
  if (template.type === 'string') return template.text;
  const message = 'A block label cannot contain an interpolation or a directive';
  throw new Fault({ code: 'unexpected', message, offset });
}

class BodyParser {
  readonly blockStarts = new Map<number, number>();
  private readonly lexer: HclLexer;
  private readonly expressionParser: ExpressionParser;

  constructor(private readonly builder: TranscriptBuilder) {
    this.lexer = new HclLexer(builder.source);
    this.expressionParser = new ExpressionParser(this.lexer);
  }

  /** Adds statements to `body`, up to its closing brace, or to the end of the text if `isRoot`. */
  parseStatements(body: Node, isRoot: boolean): void {
    const { lexer } = this;
    for (lexer.skipTrivia(true); isRoot ? !lexer.isAtEnd : !lexer.isAt('}'); ) {
      if (lexer.isAtEnd) throw lexer.createSyntaxError('} to close the block');
      const header = readHeader(this.expressionParser);
      if (lexer.isAt('{')) this.parseBlock(body, header);
      else this.parseAttribute(body, header[0]);
      lexer.skipTrivia(false);
      if (!lexer.consumeLineBreak() && !lexer.isAtEnd)
        throw lexer.createSyntaxError(
          'the end of the line',
          'Write one attribute or block per line, without commas, and quote strings.',
        );
      lexer.skipTrivia(true);
    }
  }

  private parseAttribute(body: Node, key: HeaderPart): void {
    const { builder, lexer } = this;
    const existing = builder.findMember(body, key.name);
    const definitions =
      existing && builder.getUserFlags(existing) === REPEATED
        ? builder.getChildren(existing)
        : [existing];
    if (existing && definitions.some((node) => builder.getUserFlags(node) === 0)) {
      throw new Fault({
        code: 'duplicate_key',
        message: `The attribute ${JSON.stringify(key.name.slice(0, 80))} is already defined`,
        offset: key.start,
      });
    }
    lexer.expectToken('=');
    lexer.skipTrivia(false);
    this.addDefinition(body, key, this.expressionParser.parseValue(builder, false));
  }

  private parseBlock(body: Node, header: HeaderPart[]): void {
    const { builder, lexer, expressionParser } = this;
    this.blockStarts.set(lexer.offset, header[0].start);
    const block = builder.setUserFlags(builder.object(lexer.offset++), BLOCK);
    expressionParser.enterNesting();
    lexer.skipTrivia(false);
    if (lexer.consumeLineBreak()) this.parseStatements(block, false);
    else if (!lexer.isAt('}')) this.parseSingleLineBody(block);
    lexer.expectToken('}', 'A block on one line contains at most one attribute.');
    expressionParser.leaveNesting();
    let parent = body;
    for (const part of header.slice(0, -1)) parent = this.openLabels(parent, part);
    this.addDefinition(parent, header[header.length - 1], builder.setValueEnd(block, lexer.offset));
  }

  private parseSingleLineBody(block: Node): void {
    const { lexer } = this;
    const start = lexer.offset;
    const name = readName(lexer);
    const end = lexer.offset;
    lexer.skipTrivia(false);
    this.parseAttribute(block, { name, start, end });
    lexer.skipTrivia(false);
  }

  /** Returns the object for the labels that follow `key`, and extends it to `lexer.offset`. */
  private openLabels(parent: Node, key: HeaderPart): Node {
    const { builder } = this;
    const end = this.lexer.offset;
    const existing = builder.findMember(parent, key.name);
    const isRepeated = existing && builder.getUserFlags(existing) === REPEATED;
    const last = isRepeated ? builder.getLastChild(existing) : existing;
    if (last && builder.getUserFlags(last) === LABELS) {
      builder.setValueEnd(existing, end);
      return builder.setValueEnd(last, end);
    }
    const labels = builder.setUserFlags(builder.object(key.start, end), LABELS);
    return this.addDefinition(parent, key, labels);
  }

  /** Adds `node` as the member `key`. The definitions of a repeated key form an array. */
  private addDefinition(parent: Node, { name, start, end }: HeaderPart, node: Node): Node {
    const { builder } = this;
    const existing = builder.findMember(parent, name);
    if (!existing) return builder.set(parent, name, node, start, end);
    if (builder.getUserFlags(existing) !== REPEATED) builder.wrapInArray(existing);
    builder.setValueEnd(builder.setUserFlags(existing, REPEATED), this.lexer.offset);
    return builder.push(existing, builder.setKeyRange(node, start, end));
  }
}

/**
 * Makes a header's line resolve to its block. The first node on that line is otherwise the
 * container of all blocks of the type.
 */
function resolveLinesToBlocks(positions: SourceMap, builder: TranscriptBuilder): void {
  const getOffset = positions.getOffset.bind(positions);
  positions.getOffset = (line, col) => {
    const offset = getOffset(line, col);
    if (col !== undefined || offset === undefined || offset === Number.MAX_SAFE_INTEGER)
      return offset;
    const firstNode = positions.getNode(offset);
    let node = firstNode;
    while (builder.getUserFlags(node) >= LABELS) [node] = builder.getChildren(node);
    if (node === firstNode) return offset;
    const position = new StringLineIndex(builder.source).getPosition(
      builder.nodes.getStartOffset(node),
    );
    return getOffset(position.line, position.col);
  };
}

export function read(source: string, { file = '' }: ParseOptions = {}): HclTranscript {
  const builder = new TranscriptBuilder(source);
  const root = builder.object(0, source.length);
  const parser = new BodyParser(builder);
  parser.parseStatements(root, true);
  const transcript = builder.finish(root);
  resolveLinesToBlocks(transcript.positions, builder);
  return { ...transcript, blockStarts: parser.blockStarts, allowsBlocks: !/\.tfvars$/i.test(file) };
}
