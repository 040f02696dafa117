/** Formats strings, keys and labels, so that the parser reads them back unchanged. */

import { rejectCharacters } from '../shared/writing/string-output.ts';
import { isExpressionForm, tryParse } from './expression-parser.ts';
import { isIdentifier } from './hcl-lexer.ts';

const ESCAPES: Record<string, string> = {
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '"': '\\"',
  '\\': '\\\\',
};
const HEREDOC_OPENING = /^<<(-?)([^\r\n]+)/;

/** The text around a string. */
export interface StringContext {
  lineBreak: string;
  /** The indentation of the line on which the string starts. */
  indentation: string;
  indentUnit: string;
  /** True if a line break directly follows the string, as a heredoc requires. */
  allowsHeredoc: boolean;
  /** The source text of the value that the string replaces, whose style it keeps. */
  replacedText?: string;
}

function escapeTemplateSequences(text: string): string {
  return text.replace(/([$%])\{/g, '$1$1{');
}

/** Formats `text` as a quoted string without interpolations. Throws for a lone surrogate. */
export function formatQuoted(text: string): string {
  rejectCharacters(/\p{Cs}/u, text, 'HCL');
  const content = escapeTemplateSequences(text).replace(
    /["\\\p{Cc}]/gu,
    (character) =>
      ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `"${content}"`;
}

/** Whether the valid expression `source` ends with a heredoc's closing delimiter. */
export function endsWithHeredoc(source: string): boolean {
  return (
    source.includes('<<') &&
    tryParse(`${source}\n`, (parser) => {
      parser.skipExpression();
      return parser.lexer.consumeLineBreak() && parser.heredocEnd === source.length;
    }) === true
  );
}

/** Returns the tree's string for the expression `source`, if it is valid and has one. */
function parseString(source: string): string | undefined {
  return tryParse(`${source}\n`, (parser) => {
    const text = parser.parseString();
    return parser.lexer.consume('\n') ? text : undefined;
  });
}

/** `text` is in expression form. It stays in quotes if it would otherwise be another value. */
function formatExpression(text: string, allowsHeredoc: boolean): string {
  rejectCharacters(/\p{Cs}/u, text, 'HCL');
  const source = text.slice(2, text.endsWith('\n}') ? -2 : -1);
  const isBare = parseString(source) === text && (allowsHeredoc || !endsWithHeredoc(source));
  return isBare ? source : `"${text}"`;
}

/** Returns undefined if no heredoc has the value `text`. */
function formatHeredoc(text: string, context: StringContext): string | undefined {
  const { lineBreak, indentation, indentUnit, replacedText = '' } = context;
  const lines = escapeTemplateSequences(text).split(lineBreak);
  if (lines.pop() !== '' || lines.some((line) => /(?!\t)[\p{Cc}\p{Cs}]/u.test(line)))
    return undefined;
  const [opening, dash = '-', preferredDelimiter = 'EOT'] =
    HEREDOC_OPENING.exec(replacedText) ?? [];
  const trimmedLines = new Set(lines.map((line) => line.trim()));
  let delimiter = preferredDelimiter;
  for (let suffix = 2; trimmedLines.has(delimiter); suffix++)
    delimiter = preferredDelimiter + suffix;
  const replacedLines = opening ? replacedText.split('\n').slice(1) : [];
  const closingIndentation = replacedLines.pop()?.match(/^[ \t]*/)?.[0] ?? indentation;
  const contentIndentation =
    replacedLines
      .flatMap((line) => line.match(/^[ \t]*(?=\S)/) ?? [])
      .sort((left, right) => left.length - right.length)[0] ?? indentation + indentUnit;
  const indentedLines = lines.map((line) => (line.trim() ? contentIndentation + line : line));
  const candidates = [
    ...(dash ? [[`<<-${delimiter}`, ...indentedLines, closingIndentation + delimiter]] : []),
    [`<<${delimiter}`, ...lines, (dash ? '' : closingIndentation) + delimiter],
  ];
  return candidates
    .map((candidate) => candidate.join(lineBreak))
    .find((source) => parseString(source) === text);
}

/** Formats a string of the tree: an expression if it is in expression form, and otherwise text. */
export function formatString(text: string, context: StringContext): string {
  const { lineBreak, allowsHeredoc, replacedText = '' } = context;
  if (isExpressionForm(text))
    return formatExpression(text, allowsHeredoc).replaceAll('\n', lineBreak);
  const prefersHeredoc =
    replacedText.startsWith('<<') ||
    (!replacedText.startsWith('"') && text.indexOf('\n') < text.length - 1);
  const isHeredoc = allowsHeredoc && prefersHeredoc && text.endsWith('\n');
  return (isHeredoc ? formatHeredoc(text, context) : undefined) ?? formatQuoted(text);
}

/** Formats the key of an object. A bare `for` would start a `for` expression. */
export function formatObjectKey(key: string, prefersQuotes = false): string {
  if (!prefersQuotes && isIdentifier(key) && key !== 'for') return key;
  if (!isExpressionForm(key)) return formatQuoted(key);
  return /^\$\{["(]/.test(key) ? formatExpression(key, false) : `"${key}"`;
}
