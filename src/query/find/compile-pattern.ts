import { Fault, type MessageTemplate } from '../../errors.ts';

export interface PatternOptions {
  /** The pattern is plain text, not a regular expression. */
  fixed?: boolean | undefined;
  /** By default, case is ignored unless the pattern has an uppercase letter. */
  ignoreCase?: boolean | undefined;
  caseSensitive?: boolean | undefined;
}

/** Matches an escape sequence or a group name, whose uppercase letters are not literal text. */
const SYNTAX_TOKEN = String.raw`\\[pPu]\{[^}]*\}|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|\\c[A-Za-z]|(?:\\k|\(\?)<\w+>|\\.`;

export function escapeCharacter(character: string): string {
  return `\\u{${(character.codePointAt(0) as number).toString(16)}}`;
}

/**
 * Rewrites what other tools accept but the `u` flag rejects: escaped punctuation, and braces that
 * are not a quantifier.
 */
function adaptToUnicodeMode(pattern: string): string {
  return pattern.replace(
    new RegExp(String.raw`${SYNTAX_TOKEN}|\{\d+(?:,\d*)?\}|[{}]`, 'gsu'),
    (token) =>
      /^(?:[{}]|\\[ !"#%&',\-:;=@_`~])$/.test(token) ? escapeCharacter(token.slice(-1)) : token,
  );
}

function hasUppercase(source: string): boolean {
  const text = source.replace(new RegExp(SYNTAX_TOKEN, 'gsu'), '');
  return text !== text.toLowerCase() || /\\[pP]\{(?:L[ul]|Upper|Lower)/.test(source);
}

/** Throws a usage `Fault` if `pattern` is invalid or `options` conflict. */
export function compilePattern(pattern: string, options: PatternOptions): RegExp {
  if (options.ignoreCase && options.caseSensitive) {
    const message: MessageTemplate = (formatOption) =>
      `${formatOption('ignoreCase')} and ${formatOption('caseSensitive')} are mutually exclusive.`;
    throw new Fault({ kind: 'usage', code: 'conflicting_options', message });
  }
  const source = options.fixed
    ? pattern.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    : adaptToUnicodeMode(pattern);
  const shouldIgnoreCase = options.ignoreCase || !(options.caseSensitive || hasUppercase(source));
  try {
    return new RegExp(source, shouldIgnoreCase ? 'iu' : 'u');
  } catch (error) {
    const cause = (error as Error).message.replace(/^.*: /s, '').toLowerCase();
    throw new Fault({
      kind: 'usage',
      code: 'bad_pattern',
      message: (formatOption) =>
        `${JSON.stringify(pattern)} is not a JavaScript regular expression: ${cause}. To search for it as a literal string, add ${formatOption('fixed', true)}.`,
      facts: { pattern },
      correction: { fixed: true },
    });
  }
}
