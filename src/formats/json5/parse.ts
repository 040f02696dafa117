// A hand-written parser: the only library that reports positions, momoa, allocates an object per
// token and node, which uses over 100 times the file's size in memory.

import { createDepthLimitError, MAX_DEPTH } from '../shared/transcript/resource-limits.ts';
import {
  type MappedTranscript,
  type Node,
  TranscriptBuilder,
} from '../shared/transcript/transcript-builder.ts';
import { Json5Lexer } from './json5-lexer.ts';

const NUMBER =
  /^[-+]?(?:(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|0[xX][\da-fA-F]+|Infinity|NaN)$/;

export function read(source: string): MappedTranscript {
  const builder = new TranscriptBuilder(source);
  const lexer = new Json5Lexer(source);
  const root = readValue(builder, lexer, 0);
  if (lexer.peek() !== undefined) throw lexer.createSyntaxError('the end of the text');
  return builder.finish(root);
}

function readValue(builder: TranscriptBuilder, lexer: Json5Lexer, depth: number): Node {
  const nextCharacter = lexer.peek();
  const start = lexer.offset;
  if (nextCharacter === '"' || nextCharacter === "'")
    return builder.string(lexer.readString(nextCharacter), start, lexer.offset);
  if (nextCharacter === '[' || nextCharacter === '{')
    return readContainer(builder, lexer, nextCharacter === '{', depth);
  const word = lexer.readWord();
  if (word === 'null') return builder.literal(null, start, lexer.offset);
  if (word === 'true' || word === 'false')
    return builder.literal(word === 'true', start, lexer.offset);
  if (NUMBER.test(word)) return builder.number(word, start, lexer.offset);
  throw lexer.createSyntaxError(
    'a value',
    start,
    word ? 'A string value needs quotes.' : undefined,
  );
}

function readContainer(
  builder: TranscriptBuilder,
  lexer: Json5Lexer,
  isObject: boolean,
  depth: number,
): Node {
  const start = lexer.offset++;
  if (depth >= MAX_DEPTH) throw createDepthLimitError(start);
  const container = isObject ? builder.object(start) : builder.array(start);
  const closingBracket = isObject ? '}' : ']';
  while (!lexer.consume(closingBracket)) {
    if (isObject) readMember(builder, lexer, container, depth + 1);
    else builder.push(container, readValue(builder, lexer, depth + 1));
    if (!lexer.consume(',') && lexer.peek() !== closingBracket) {
      throw lexer.createSyntaxError(`a comma or ${closingBracket}`);
    }
  }
  return builder.setValueEnd(container, lexer.offset);
}

function readMember(
  builder: TranscriptBuilder,
  lexer: Json5Lexer,
  object: Node,
  depth: number,
): void {
  const keyStart = lexer.offset;
  const key = lexer.readKey();
  const keyEnd = lexer.offset;
  if (!lexer.consume(':')) throw lexer.createSyntaxError('a colon after the key');
  builder.set(object, key, readValue(builder, lexer, depth), keyStart, keyEnd);
}
