// A hand-written parser: the only library that reports positions, toml-eslint-parser, overflows the
// stack on a long string and uses over 100 times the file's size in memory.

import { createDepthLimitError, MAX_DEPTH } from '../shared/transcript/resource-limits.ts';
import {
  type MappedTranscript,
  type Node,
  TranscriptBuilder,
} from '../shared/transcript/transcript-builder.ts';
import { readBareValue, readString, TomlLexer } from './toml-lexer.ts';
import { type KeyPart, TomlTableBuilder } from './toml-table-builder.ts';

const BARE_KEY = /[\w-]+/y;
const KEY_HINT = 'Quote a key that contains characters other than ASCII letters, digits, - and _.';

export function read(source: string): MappedTranscript {
  const builder = new TranscriptBuilder(source);
  return builder.finish(composeToml(builder, 0, source.length));
}

/** Parses the TOML from `start` to `end` in `builder.source`, and returns its root table. */
export function composeToml(builder: TranscriptBuilder, start: number, end: number): Node {
  const lexer = new TomlLexer(builder.source.slice(0, end), start);
  const root = builder.object(start);
  const tableBuilder = new TomlTableBuilder(builder, root);
  for (lexer.skipTrivia(); !lexer.isAtEnd; lexer.skipTrivia()) {
    if (lexer.source[lexer.offset] === '[') readHeader(lexer, tableBuilder);
    else readPair(tableBuilder, lexer, tableBuilder.currentTable, 1);
    tableBuilder.extendSection(lexer.offset);
    if (!lexer.consumeLineEnd() && !lexer.isAtEnd) {
      throw lexer.createSyntaxError(
        'the end of the line',
        'Write one key/value pair per line, and quote strings.',
      );
    }
  }
  return builder.setValueEnd(root, end);
}

function readHeader(lexer: TomlLexer, tableBuilder: TomlTableBuilder): void {
  const start = lexer.offset++;
  const closingBracket = lexer.consume('[') ? ']]' : ']';
  const key = readKey(lexer);
  if (!lexer.consume(closingBracket))
    throw lexer.createSyntaxError(`${closingBracket} after the table name`, KEY_HINT);
  if (closingBracket === ']') tableBuilder.openTable(key, start);
  else tableBuilder.appendTable(key, start);
}

function readKey(lexer: TomlLexer): KeyPart[] {
  const key = [readKeyPart(lexer)];
  while (lexer.consume('.')) {
    const part = readKeyPart(lexer);
    if (key.push(part) > MAX_DEPTH) throw createDepthLimitError(part.start);
  }
  return key;
}

function readKeyPart(lexer: TomlLexer): KeyPart {
  lexer.skipWhitespace();
  const start = lexer.offset;
  const name = isAtQuote(lexer) ? readString(lexer, 'key') : lexer.consumePattern(BARE_KEY);
  const end = lexer.offset;
  if (end === start) throw lexer.createSyntaxError('a key', KEY_HINT);
  lexer.skipWhitespace();
  return { name, start, end };
}

function readPair(
  tableBuilder: TomlTableBuilder,
  lexer: TomlLexer,
  table: Node,
  depth: number,
): void {
  const key = readKey(lexer);
  if (!lexer.consume('=')) throw lexer.createSyntaxError('= after the key', KEY_HINT);
  lexer.skipWhitespace();
  tableBuilder.assignValue(table, key, readValue(tableBuilder, lexer, depth));
}

function readValue(tableBuilder: TomlTableBuilder, lexer: TomlLexer, depth: number): Node {
  const { builder } = tableBuilder;
  const start = lexer.offset;
  if (isAtQuote(lexer)) return builder.string(readString(lexer, 'value'), start, lexer.offset);
  const openingBracket = lexer.source[start];
  if (openingBracket !== '[' && openingBracket !== '{') return readBareValue(builder, lexer);
  if (depth >= MAX_DEPTH) throw createDepthLimitError(start);
  const isTable = openingBracket === '{';
  const container = isTable ? builder.object(start) : builder.array(start);
  const closingBracket = isTable ? '}' : ']';
  lexer.offset++;
  for (lexer.skipTrivia(); !lexer.consume(closingBracket); lexer.skipTrivia()) {
    if (lexer.isAtEnd) throw lexer.createSyntaxError(closingBracket);
    if (isTable) readPair(tableBuilder, lexer, container, depth + 1);
    else builder.push(container, readValue(tableBuilder, lexer, depth + 1));
    lexer.skipTrivia();
    if (!lexer.consume(',') && lexer.source[lexer.offset] !== closingBracket) {
      throw lexer.createSyntaxError(`a comma or ${closingBracket}`);
    }
  }
  return builder.setValueEnd(container, lexer.offset);
}

function isAtQuote({ source, offset }: TomlLexer): boolean {
  return source[offset] === '"' || source[offset] === "'";
}
