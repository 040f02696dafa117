import { Fault } from '../../errors.ts';
import { type Line, linesOf, skipMatches } from '../shared/transcript/string-scanning.ts';
import {
  type MappedTranscript,
  type Node,
  TranscriptBuilder,
} from '../shared/transcript/transcript-builder.ts';

const ASSIGNMENT = /^(export[ \t]+)?([^\s=#:"'`]+)(?:([ \t]*=|:(?!\S))[ \t]*|(?=[ \t]+#|$))/;
const ASSIGNMENT_AT_END = /[\r\n][\w. \t-]+=[ \t]*$/;
const LINE_END = /[^\S\r\n]*(?:#|[\r\n]|$)/y;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '\n': '' };
const QUOTED_CONTENT: Record<string, RegExp> = {
  '"': /[^"\\]+|\\[\s\S]/y,
  "'": /[^']+/y,
  '`': /[^`]+/y,
};
/** Text beside a quoted part. A comma is excluded, so that `"a","b"` remains a list. */
const UNQUOTED_PART = /[^\s"'`\\,#;]+|\\./y;
/** Matches an escape, a `$` with any expansion that it starts, or a command substitution. */
const EXPANSION = /\\[\s\S]|\$(?:\w+|[{(][^})$]*[})]?)?|`/g;

/** A part of a value, without its quotes. `quote` is empty for unquoted text. */
interface ValuePart {
  quote: string;
  content: string;
}

interface ParsedValue {
  text: string;
  end: number;
}

export function read(source: string): MappedTranscript {
  const builder = new TranscriptBuilder(source);
  const root = builder.object(0, source.length);
  /** The end of the last value. A quoted value may span several lines. */
  let consumedOffset = 0;
  for (const line of linesOf(source)) {
    if (!line.text || line.start < consumedOffset || line.text.startsWith('#')) continue;
    const match = ASSIGNMENT.exec(line.text);
    if (!match) throw createInvalidLineError(line);
    const { 0: prefix, 1: keyword = '', 2: key, 3: separator } = match;
    const keyStart = line.start + keyword.length;
    const start = line.start + prefix.length;
    const { text, end } = separator
      ? (parseQuotedValue(source, start, line) ?? parseUnquotedValue(source, start, line))
      : { text: null, end: start };
    const value: Node =
      text === null ? builder.literal(null, start, end) : builder.string(text, start, end);
    builder.set(root, key, value, keyStart, keyStart + key.length);
    consumedOffset = end;
  }
  const transcript = builder.finish(root);
  const { positions } = transcript;
  const getAnnotation = (nodeStartOffset: number): string | undefined => {
    const { keyStart, valueStart, valueEnd } = positions.getSpan(nodeStartOffset);
    return keyStart < 0 ? undefined : describeExpansions(source.slice(valueStart, valueEnd));
  };
  return { ...transcript, positions: Object.assign(positions, { getAnnotation }) };
}

/**
 * Lists what a shell expands in `literal`, and what it does not. Returns undefined if it expands
 * nothing.
 */
export function describeExpansions(literal: string): string | undefined {
  const { parts, end } = splitParts(literal, 0);
  const descriptions: string[] = [];
  for (const { quote, content } of end === literal.length
    ? parts
    : [{ quote: '', content: literal }]) {
    const isLiteralPart = quote === "'" || quote === '`';
    if (!quote && /^~(?:\/|$)/.test(literal) && !descriptions[0]) descriptions.push('expands ~');
    for (const [token] of content.matchAll(EXPANSION)) {
      if (!/[$`]/.test(token)) continue;
      const isExpanded = !isLiteralPart && token[0] !== '\\' && token !== '$';
      descriptions.push(isExpanded ? `expands ${token}` : 'literal');
    }
  }
  const hasExpansion = descriptions.some((description) => description !== 'literal');
  return hasExpansion ? descriptions.join(', ') : undefined;
}

function parseUnquotedValue(source: string, start: number, line: Line): ParsedValue {
  // Searches from `start - 1`, so that `A= # note` is a comment and `A=#fff` is not.
  const commentIndex = line.text.includes('#')
    ? source.slice(start - 1, line.end).search(/[ \t]#/)
    : -1;
  const text = source.slice(start, commentIndex < 0 ? line.end : start + commentIndex).trimEnd();
  return { text, end: start + text.length };
}

/** Splits a shell word that starts with a quote into its parts. Stops at an unclosed quote. */
function splitParts(source: string, start: number): { parts: ValuePart[]; end: number } {
  const parts: ValuePart[] = [];
  for (let offset = start; ; ) {
    const quote = source[offset] in QUOTED_CONTENT ? source[offset] : '';
    const contentStart = offset + quote.length;
    const contentEnd = skipMatches(source, QUOTED_CONTENT[quote] ?? UNQUOTED_PART, contentStart);
    const isPart = quote ? source[contentEnd] === quote : offset > start && contentEnd > offset;
    if (!isPart) return { parts, end: offset };
    parts.push({ quote, content: source.slice(contentStart, contentEnd) });
    offset = contentEnd + quote.length;
  }
}

function decodePart({ quote, content }: ValuePart): string {
  if (!quote) return content.replace(/\\(.)/g, '$1');
  const text = content.replace(/\r\n?/g, '\n');
  if (quote !== '"') return text;
  return text.replace(/\\([nrt"\\$`\n])/g, (_, code) => ESCAPES[code] ?? code);
}

/** Returns undefined unless the value is one word that starts with a quote. */
function parseQuotedValue(source: string, start: number, line: Line): ParsedValue | undefined {
  const quote = source[start];
  if (!(quote in QUOTED_CONTENT)) return undefined;
  const { parts, end } = splitParts(source, start);
  const firstPartEnd = parts[0] ? start + parts[0].content.length + 2 : source.length + 1;
  // In `A='it's'`, the last quote must not pair with the opening quote of a later assignment.
  const hasUnmatchedQuote = parts.slice(1).some(({ content }) => ASSIGNMENT_AT_END.test(content));
  LINE_END.lastIndex = end;
  if (parts[0] && !hasUnmatchedQuote && LINE_END.test(source))
    return { text: parts.map(decodePart).join(''), end };
  if (firstPartEnd <= line.end) return undefined;
  throw new Fault({
    code: 'unterminated',
    message: `This ${quote} is never closed`,
    hint: 'Close the quote where the value ends. Inside double quotes, a final backslash is written \\\\.',
    offset: start,
  });
}

function createInvalidLineError(line: Line): Fault {
  return new Fault({
    code: 'unexpected',
    message: 'This line is not NAME=value',
    hint: 'A name has no spaces, a value of several lines needs quotes, and a comment starts with #.',
    offset: line.start,
  });
}
