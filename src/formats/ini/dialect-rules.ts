/** INI has no standard. This table has the rules on which the programs that read it differ. */

import type { IniDialectName } from './dialect-detection.ts';
import {
  GENERIC_COMMENT,
  MYSQL_COMMENT,
  NPM_COMMENT,
  readLine,
  scanDesktopValue,
  scanGenericValue,
  scanGitValue,
  scanMysqlValue,
  scanNpmValue,
  scanPhpValue,
  scanPythonValue,
  scanSambaValue,
  scanSystemdValue,
  type ValueScanner,
} from './value-scanners.ts';

export interface DialectRules {
  /** Matches the operator after a key. The first pattern that matches the line is used. */
  operators: readonly RegExp[];
  /** Captures the start of a comment that follows other text. See `stripComment`. */
  inlineComment?: RegExp;
  scanValue: ValueScanner;
  /**
   * Returns candidate literals for `text`, in order of preference. The editor writes the first that
   * `scanValue` decodes to `text`. `previousLiteral` is empty for a new entry.
   */
  listLiterals(text: string, previousLiteral: string): string[];
  /** True if a line break in a literal must be followed by indentation. */
  indentsContinuationLines?: true;
  /** The keys and section names that may be written. The parser accepts others too. */
  validKey: RegExp;
  validSectionName?: RegExp;
  /** Matches the keys whose repeats form an array. Any other repeated key is a duplicate. */
  repeatableKey?: RegExp;
  /** True if `key[] = item` lines form an array. */
  hasBracketArrays?: true;
  /** True if `[section "subsection"]` is nested. */
  hasSubsections?: true;
  /** True if `[section.subsection]` is nested. */
  hasDottedSubsections?: true;
  /** How other text than a comment is read after a section header. By default it is an error. */
  textAfterHeader?: 'entry' | 'ignored';
  /** True if a key without a value may be written. */
  hasBareKeys?: true;
  /** True if the program rejects or ignores an entry before the first section. */
  requiresSection?: true;
  ignoresKeyCase?: true;
  ignoresSectionCase?: true;
  /** The style of a new entry, in a file that has none to copy it from. */
  defaultSeparator?: string;
  defaultIndentation?: string;
}

/** MySQL's `!includedir /etc/mysql/conf.d`, whose argument follows a space. */
export const INCLUDE_DIRECTIVE = /^!include(?:dir)?(?!\S)/;

const EQUALS_SIGN = [/=/];
const ANY_KEY = /^/;
const KEY_WITHOUT_EQUALS_SIGN = /^[^\s=;#[][^=\r\n]*$/;
const ESCAPE_CODES: Readonly<Record<string, string>> = {
  ' ': 's',
  '\n': 'n',
  '\t': 't',
  '\r': 'r',
  '\b': 'b',
};

function escapeCharacters(text: string, characters: RegExp): string {
  return text.replace(characters, (character) => `\\${ESCAPE_CODES[character] ?? character}`);
}

function listUnquotedLiterals(text: string): string[] {
  return [text];
}

/** Prefers `quotedLiteral` if `text` needs it or replaces a quoted value. */
function orderLiterals(
  text: string,
  quotedLiteral: string,
  previousLiteral: string,
  needsQuotes = false,
): string[] {
  if (needsQuotes) return [quotedLiteral];
  return /^["']/.test(previousLiteral) ? [quotedLiteral, text] : [text, quotedLiteral];
}

const PHP_KEYWORD = /^(?:on|off|yes|no|true|false|none|null)$/i;
const PHP_ERROR_MASK = /^~?E_[A-Z_]+(?: *[&|^] *~?E_[A-Z_]+)*$/;
/** Excludes operators, and identifiers that may be constants. */
const PHP_UNQUOTED_VALUE = /^(?![A-Z_]\w*$)[\w./:@,+*%-]*$/;

/** PHP evaluates `On` and `E_ALL` only without quotes, so a boolean or error mask is unquoted. */
function listPhpLiterals(text: string, previousLiteral: string): string[] {
  const isKeyword = PHP_KEYWORD.test(text);
  if (PHP_ERROR_MASK.test(text) || (isKeyword && PHP_KEYWORD.test(previousLiteral))) return [text];
  const quotedLiteral = `"${escapeCharacters(text, /["\\$]/g)}"`;
  const needsQuotes = isKeyword || !PHP_UNQUOTED_VALUE.test(text);
  return [
    ...orderLiterals(text, quotedLiteral, previousLiteral, needsQuotes),
    // Concatenation prevents a `\"` at the end of a line, where it would close the string.
    quotedLiteral.replace(/\\"(?=[\r\n])/g, '\\"" "'),
  ];
}

function listNpmLiterals(text: string, previousLiteral: string): string[] {
  // npm's line pattern stops at U+2028 and U+2029, and its quote test accepts a single `'`.
  const quotedLiteral = JSON.stringify(text)
    .replaceAll('\u2028', '\\u2028')
    .replaceAll('\u2029', '\\u2029');
  if (/^'|[\u2028\u2029]/.test(text)) return [quotedLiteral];
  // Quotes are literal if a comment follows them.
  return [
    ...orderLiterals(text, quotedLiteral, previousLiteral),
    escapeCharacters(text, /[\\;#]/g),
  ];
}

export const DIALECT_RULES: Readonly<Record<IniDialectName, DialectRules>> = {
  git: {
    operators: EQUALS_SIGN,
    inlineComment: /([;#])/g,
    scanValue: scanGitValue,
    listLiterals: (text, previousLiteral) =>
      orderLiterals(
        text,
        `"${escapeCharacters(text, /["\\\n\t\b]/g)}"`,
        previousLiteral,
        /["\\\p{Cc}]/u.test(text),
      ),
    validKey: /^[a-z][a-z\d-]*$/i,
    validSectionName: /^[a-z\d-]+$/i,
    repeatableKey: ANY_KEY,
    hasSubsections: true,
    hasDottedSubsections: true,
    textAfterHeader: 'entry',
    hasBareKeys: true,
    requiresSection: true,
    ignoresKeyCase: true,
    ignoresSectionCase: true,
    defaultIndentation: '\t',
  },
  systemd: {
    operators: EQUALS_SIGN,
    scanValue: scanSystemdValue,
    listLiterals: listUnquotedLiterals,
    validKey: /^[\w.-]+$/,
    validSectionName: /^[^\p{Cc}"'\\]+$/u,
    repeatableKey: ANY_KEY,
    requiresSection: true,
    defaultSeparator: '=',
  },
  desktop: {
    operators: EQUALS_SIGN,
    scanValue: scanDesktopValue,
    listLiterals: (text) => [escapeCharacters(text, /\\(?!;)|[\n\t\r]|^ | $/g)],
    validKey: /^[\w./+-]+(?:\[[\w.@-]+\])?$/,
    validSectionName: /^[^\p{Cc}[\]]+$/u,
    requiresSection: true,
    defaultSeparator: '=',
  },
  python: {
    operators: [/[=:]/],
    scanValue: scanPythonValue,
    indentsContinuationLines: true,
    listLiterals: listUnquotedLiterals,
    validKey: /^[^\s=:;#[][^=:\r\n]*$/,
    textAfterHeader: 'ignored',
    requiresSection: true,
    ignoresKeyCase: true,
  },
  npm: {
    operators: EQUALS_SIGN,
    inlineComment: NPM_COMMENT,
    scanValue: scanNpmValue,
    listLiterals: listNpmLiterals,
    validKey: /^[^\s=;#["'][^=;#\\\r\n]*$/,
    validSectionName: /^[^\p{Cc}\];#."'\\]+$/u,
    hasBracketArrays: true,
    hasBareKeys: true,
    defaultSeparator: '=',
  },
  mysql: {
    operators: EQUALS_SIGN,
    inlineComment: MYSQL_COMMENT,
    scanValue: scanMysqlValue,
    listLiterals: (text, previousLiteral) =>
      orderLiterals(
        text,
        `"${escapeCharacters(text, /["\\\n\t\r\b]/g)}"`,
        previousLiteral,
        /["'\p{Cc}]/u.test(text),
      ),
    validKey: /^(?:[\w.-]+|!include(?:dir)?)$/,
    validSectionName: /^[^\p{Cc}\]]+$/u,
    repeatableKey:
      /^(?:!include|(?:replicate|binlog)[-_](?:do|ignore|wild|rewrite)|plugin.load.add)/,
    hasBareKeys: true,
    requiresSection: true,
  },
  php: {
    operators: EQUALS_SIGN,
    inlineComment: /(;)/g,
    scanValue: scanPhpValue,
    listLiterals: listPhpLiterals,
    validKey: /^(?!(?:on|off|yes|no|true|false|none|null)$)[\w.:/ -]+(?:\[[\w.-]+\])?$/i,
    validSectionName: /^[^\p{Cc}\]"';$]+$/u,
    repeatableKey: /^(?:zend_)?extension$/,
    hasBracketArrays: true,
    textAfterHeader: 'entry',
  },
  samba: {
    operators: EQUALS_SIGN,
    scanValue: scanSambaValue,
    listLiterals: listUnquotedLiterals,
    validKey: KEY_WITHOUT_EQUALS_SIGN,
    validSectionName: /^[^\p{Cc}\]]+$/u,
    repeatableKey: /^include$/i,
    textAfterHeader: 'ignored',
    ignoresKeyCase: true,
    ignoresSectionCase: true,
  },
  editorconfig: {
    operators: [/=/, /:/],
    scanValue: readLine,
    listLiterals: listUnquotedLiterals,
    validKey: KEY_WITHOUT_EQUALS_SIGN,
    ignoresKeyCase: true,
  },
  generic: {
    // A key may contain a colon, as in `@scope:registry`.
    operators: [/=|:(?!\S)/, /:/],
    inlineComment: GENERIC_COMMENT,
    scanValue: scanGenericValue,
    indentsContinuationLines: true,
    listLiterals: (text, previousLiteral) => [
      ...(previousLiteral[0] === "'" ? [`'${text}'`] : []),
      ...orderLiterals(text, `"${escapeCharacters(text, /["\\]/g)}"`, previousLiteral),
    ],
    validKey: KEY_WITHOUT_EQUALS_SIGN,
    hasBracketArrays: true,
    hasSubsections: true,
    hasBareKeys: true,
  },
};
