import { Fault } from '../../errors.ts';
import { skipMatches } from '../shared/transcript/string-scanning.ts';
import {
  type MappedTranscript,
  TranscriptBuilder,
} from '../shared/transcript/transcript-builder.ts';

// The grammar is that of java.util.Properties.load.

const BLANK_OR_COMMENT = /[ \t\f\r\n]+|[#!][^\r\n]*|\\(?=[\r\n]|$)/y;
const SPACE = /[ \t\f]+|\\(?:\r\n?|\n)/y;
const KEY = /[^\\=: \t\f\r\n]+|\\(?:\r\n?|\n)[ \t\f]*|\\[\s\S]?/y;
const VALUE = /[^\\\r\n]+|\\(?:\r\n|[\s\S])?/y;
const ESCAPE = /\\(?:(?:\r\n?|\n)[ \t\f]*|u([\da-fA-F]{4})|([\s\S])|$)/g;
const CONTROL_CHARACTERS: Record<string, string> = { t: '\t', n: '\n', r: '\r', f: '\f' };

export function read(source: string): MappedTranscript {
  const builder = new TranscriptBuilder(source);
  const root = builder.object(0, source.length);
  for (let keyStart = skipMatches(source, BLANK_OR_COMMENT, 0); keyStart < source.length; ) {
    const keyEnd = skipMatches(source, KEY, keyStart);
    let start = skipMatches(source, SPACE, keyEnd);
    if (source[start] === '=' || source[start] === ':')
      start = skipMatches(source, SPACE, start + 1);
    const end = skipMatches(source, VALUE, start);
    const key = unescapeRange(source, keyStart, keyEnd);
    builder.set(
      root,
      key,
      builder.string(unescapeRange(source, start, end), start, end),
      keyStart,
      keyEnd,
    );
    keyStart = skipMatches(source, BLANK_OR_COMMENT, end);
  }
  return builder.finish(root);
}

function unescapeRange(source: string, start: number, end: number): string {
  const rawText = source.slice(start, end);
  if (!rawText.includes('\\')) return rawText;
  return rawText.replace(ESCAPE, (_, hex, character = '', index) => {
    if (hex) return String.fromCharCode(Number.parseInt(hex, 16));
    if (character !== 'u') return CONTROL_CHARACTERS[character] ?? character;
    throw new Fault({
      code: 'invalid_escape',
      message: '\\u must be followed by four hexadecimal digits',
      hint: 'A backslash in a path is written twice: C:\\\\users.',
      offset: start + index,
    });
  });
}
