/** Reads a value under the comment, quoting, escape and continuation rules of each dialect. */

import { Fault } from '../../errors.ts';
import { type Line, skipMatches } from '../shared/transcript/string-scanning.ts';

/** A decoded value, and the source range of its literal without any trailing comment. */
export interface ScannedValue {
  text: string;
  start: number;
  end: number;
}

/** `offset` follows the entry's `=`. `keyIndent` is the indentation width of the entry's line. */
export type ValueScanner = (source: string, offset: number, keyIndent: number) => ScannedValue;

export interface SourceLine extends Line {
  /** The offset of the line break. It exceeds `end` if the line has trailing whitespace. */
  breakOffset: number;
  nextLineStart: number;
}

export const SECTION_HEADER = /^\[(.*?)\](?=[ \t]*(?:[;#]|$))/s;

const LINE_CONTENT = /[^\r\n]+/y;

/** Reads from `offset` to the end of its line. */
export function readLine(source: string, offset: number): SourceLine {
  const breakOffset = skipMatches(source, LINE_CONTENT, offset);
  const unindented = source.slice(offset, breakOffset).trimStart();
  const text = unindented.trimEnd();
  const start = text ? breakOffset - unindented.length : offset;
  const nextLineStart = breakOffset + (source.startsWith('\r\n', breakOffset) ? 2 : 1);
  const end = start + text.length;
  return { text, start, end, indent: start - offset, breakOffset, nextLineStart };
}

export function isCommentLine({ text }: Line): boolean {
  return text[0] === ';' || text[0] === '#';
}

/** Yields the lines after `line`, except comments. */
function* readFollowingLines(source: string, line: SourceLine): Generator<SourceLine> {
  for (let current = line; current.nextLineStart < source.length; ) {
    current = readLine(source, current.nextLineStart);
    if (!isCommentLine(current)) yield current;
  }
}

/** Removes the comment from `line`. `tokens` captures its first character in group 1. */
export function stripComment<LineType extends Line>(line: LineType, tokens: RegExp): LineType {
  if (!/[;#]/.test(line.text)) return line;
  for (const { 1: comment, index } of line.text.matchAll(tokens)) {
    if (!comment) continue;
    const text = line.text.slice(0, index).trimEnd();
    const start = text ? line.start : line.start - line.indent;
    return { ...line, text, start, end: start + text.length };
  }
  return line;
}

function isQuoted(text: string): boolean {
  return text.length > 1 && (text[0] === '"' || text[0] === "'") && text.endsWith(text[0]);
}

function createUnterminatedFault(quote: string, offset: number): Fault {
  return new Fault({
    code: 'unterminated',
    message: `This ${quote} is never closed`,
    hint: 'Close the quote where the value ends. A literal double quote is written \\".',
    offset,
  });
}

const GIT_TOKEN = /\\(?:\r\n|[\s\S]|$)|[ \t]+|[";#]|[^\\";# \t\r\n]+/y;
const GIT_ESCAPES = new Map(Object.entries({ n: '\n', t: '\t', b: '\b', '\\': '\\', '"': '"' }));

function decodeGitEscape(token: string, offset: number): string {
  const character = /^\\[\r\n]*$/.test(token) ? '' : GIT_ESCAPES.get(token[1]);
  if (character !== undefined) return character;
  throw new Fault({
    code: 'invalid_escape',
    message: 'In a git config value, a backslash must be followed by n, t, b, " or \\',
    hint: 'A backslash in a path is written twice: C:\\\\users.',
    offset,
  });
}

export const scanGitValue: ValueScanner = (source, offset) => {
  const value = { text: '', start: offset, end: offset };
  let quoteOffset = -1;
  let pendingSpace = '';
  GIT_TOKEN.lastIndex = offset;
  for (let match = GIT_TOKEN.exec(source); match; match = GIT_TOKEN.exec(source)) {
    const { 0: token, index } = match;
    if (quoteOffset < 0 && (token === ';' || token === '#')) break;
    if (quoteOffset < 0 && (token[0] === ' ' || token[0] === '\t')) {
      if (value.text) pendingSpace = token;
      continue;
    }
    if (value.start === value.end) value.start = index;
    value.end = index + token.length;
    value.text += pendingSpace;
    pendingSpace = '';
    if (token === '"') quoteOffset = quoteOffset < 0 ? index : -1;
    else value.text += token[0] === '\\' ? decodeGitEscape(token, index) : token;
  }
  if (quoteOffset >= 0) throw createUnterminatedFault('"', quoteOffset);
  return value;
};

/** A final backslash that is not itself escaped becomes a space, and continues the value. */
export const scanSystemdValue: ValueScanner = (source, offset) => {
  const isContinued = ({ text, end, breakOffset }: SourceLine): boolean =>
    end === breakOffset && text.endsWith('\\') && text.replaceAll('\\\\', '').endsWith('\\');
  const firstLine = readLine(source, offset);
  if (!isContinued(firstLine)) return firstLine;
  let { end } = firstLine;
  let text = `${firstLine.text.slice(0, -1)} `;
  for (const line of readFollowingLines(source, firstLine)) {
    end = line.end;
    const content = source.slice(line.start - line.indent, end);
    text += isContinued(line) ? `${content.slice(0, -1)} ` : content;
    if (!isContinued(line)) break;
  }
  return { text: text.trim(), start: firstLine.start, end };
};

/** Any final backslash continues the value, and a run of whitespace is one character. */
export const scanSambaValue: ValueScanner = (source, offset) => {
  let line = readLine(source, offset);
  const { start } = line;
  let text = '';
  for (;;) {
    const content = source.slice(line.start - line.indent, line.end);
    const isContinued = content.endsWith('\\');
    text += isContinued ? content.slice(0, -1) : content;
    if (!isContinued || line.nextLineStart >= source.length) break;
    line = readLine(source, line.nextLineStart);
  }
  return { text: text.replace(/([ \t])[ \t]+/g, '$1').trim(), start, end: line.end };
};

const CHARACTER_ESCAPES: Readonly<Record<string, string>> = {
  s: ' ',
  n: '\n',
  t: '\t',
  r: '\r',
  b: '\b',
};

function decodeEscapes(text: string, escapes: RegExp): string {
  return text.replace(escapes, (_, code: string) => CHARACTER_ESCAPES[code] ?? code);
}

/** `\;` stays as it is, because it escapes the separator of a list, which is not split. */
export const scanDesktopValue: ValueScanner = (source, offset) => {
  const { text, start, end } = readLine(source, offset);
  return { text: decodeEscapes(text, /\\([sntr\\])/g), start, end };
};

/** Every line that is indented under the key continues the value, as in `configparser`. */
export const scanPythonValue: ValueScanner = (source, offset, keyIndent) => {
  const firstLine = readLine(source, offset);
  let { text, end } = firstLine;
  let lineBreaks = '';
  for (const line of readFollowingLines(source, firstLine)) {
    lineBreaks += '\n';
    if (!line.text) continue;
    if (line.indent <= keyIndent) break;
    text += lineBreaks + line.text;
    end = line.end;
    lineBreaks = '';
  }
  return { text, start: firstLine.start, end };
};

export const NPM_COMMENT = /\\.|([;#])/gs;

/** The content of quotes is a JSON string if it parses as one. Only unquoted text has comments. */
export const scanNpmValue: ValueScanner = (source, offset) => {
  const line = readLine(source, offset);
  if (!isQuoted(line.text)) {
    const { text, start, end } = stripComment(line, NPM_COMMENT);
    return { text: decodeEscapes(text, /\\([\\;#])/g), start, end };
  }
  const json = line.text[0] === "'" ? line.text.slice(1, -1) : line.text;
  try {
    return { ...line, text: json[0] === '"' ? JSON.parse(json) : json };
  } catch {
    return { ...line, text: json };
  }
};

export const MYSQL_COMMENT = /"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|(#)/gs;

export const scanMysqlValue: ValueScanner = (source, offset) => {
  const { text, start, end } = stripComment(readLine(source, offset), MYSQL_COMMENT);
  const content = isQuoted(text) ? text.slice(1, -1) : text;
  return { text: decodeEscapes(content, /\\([sntrb"'\\])/g), start, end };
};

const PHP_TOKEN = /[ \t]+|["']|[^"'; \t\r\n]+/y;
/** In `"C:\dir\"`, a `\"` at the end of a line is a backslash and the closing quote. */
const PHP_QUOTED_TEXT = /[^"\\]+|\\(?="(?:[\r\n]|$))|\\[\s\S]/y;

/** Concatenates quoted and unquoted parts. Constants, operators and `${NAME}` are not evaluated. */
export const scanPhpValue: ValueScanner = (source, offset) => {
  const value = { text: '', start: offset, end: offset };
  let pendingSpace = '';
  let previousToken = '"';
  PHP_TOKEN.lastIndex = offset;
  for (let match = PHP_TOKEN.exec(source); match; match = PHP_TOKEN.exec(source)) {
    const { 0: token, index } = match;
    if (token[0] === ' ' || token[0] === '\t') {
      pendingSpace = token;
      continue;
    }
    if (value.start === value.end) value.start = index;
    if (token !== '"' && previousToken !== '"') value.text += pendingSpace;
    if (token === '"' || token === "'") {
      const closingOffset = skipMatches(
        source,
        token === '"' ? PHP_QUOTED_TEXT : /[^']+/y,
        index + 1,
      );
      if (source[closingOffset] !== token) throw createUnterminatedFault(token, index);
      const content = source.slice(index + 1, closingOffset);
      value.text += token === '"' ? decodeEscapes(content, /\\(["\\$])/g) : content;
      PHP_TOKEN.lastIndex = closingOffset + 1;
    } else {
      value.text += token;
    }
    value.end = PHP_TOKEN.lastIndex;
    pendingSpace = '';
    previousToken = token;
  }
  return value;
};

/** Skips escapes and quoted text. A comment follows a space, so `#fff` and `a;b` are values. */
export const GENERIC_COMMENT = /\\.|".*?(?:(?<![^\\]\\)"|$)|^'[^']*'|(?<=[ \t])(;|#(?!\S))/gs;
const ENTRY_PREFIX = /^[\w.\- ]+=(?!=)/;

function unquoteGenericValue(text: string): string {
  if (!isQuoted(text)) return text;
  const content = text.slice(1, -1);
  if (text[0] === "'") return content.includes("'") ? text : content;
  return content.replace(/\\./gs, '').includes('"') ? text : decodeEscapes(content, /\\(["\\])/g);
}

/**
 * Accepts both kinds of continuation where they are unambiguous: a Windows path may end in a
 * backslash, and an indented line may be an entry.
 */
export const scanGenericValue: ValueScanner = (source, offset, keyIndent) => {
  const rawLine = readLine(source, offset);
  const isCommentOnly = rawLine.indent > 0 && /^(?:;|#(?!\S))/.test(rawLine.text);
  const firstLine = stripComment(rawLine, isCommentOnly ? /^(.)/g : GENERIC_COMMENT);
  let { text: lastLine, start, end } = firstLine;
  let precedingText = '';
  let blankLineCount = 0;
  for (const followingLine of readFollowingLines(source, firstLine)) {
    if (!followingLine.text) {
      blankLineCount++;
      continue;
    }
    const line = stripComment(followingLine, GENERIC_COMMENT);
    const isIndented = line.indent > keyIndent;
    const isEntry = firstLine.text !== '' && ENTRY_PREFIX.test(line.text);
    if (blankLineCount === 0 && lastLine.endsWith(isIndented ? '\\' : ' \\')) {
      precedingText += `${lastLine.slice(0, -1).trimEnd()} `;
    } else if (isIndented && !isEntry && !SECTION_HEADER.test(line.text)) {
      if (start === end) start = line.start;
      else precedingText += lastLine + '\n'.repeat(blankLineCount + 1);
    } else {
      break;
    }
    lastLine = line.text;
    end = line.end;
    blankLineCount = 0;
  }
  return { text: unquoteGenericValue((precedingText + lastLine).trimStart()), start, end };
};
