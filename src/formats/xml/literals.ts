/** Formats XML 1.0 names, text and attribute values. Each function throws on invalid input. */

import { createUnwritableFault } from '../format.ts';
import { rejectCharacters } from '../shared/writing/string-output.ts';

const NAME_START =
  ':A-Z_a-z\\xc0-\\xd6\\xd8-\\xf6\\xf8-\\u02ff\\u0370-\\u037d\\u037f-\\u1fff\\u200c\\u200d' +
  '\\u2070-\\u218f\\u2c00-\\u2fef\\u3001-\\ud7ff\\uf900-\\ufdcf\\ufdf0-\\ufffd\\u{10000}-\\u{effff}';
const NAME = new RegExp(
  `^[${NAME_START}][\\u0300-\\u036f\\u203f\\u2040\\xb7.\\d${NAME_START}-]*$`,
  'u',
);
const INVALID_CHARACTER = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
const ENTITIES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&apos;',
};

function isValidName(name: string): boolean {
  return NAME.test(name);
}

export function validateName(name: string): string {
  if (isValidName(name)) return name;
  throw createUnwritableFault(
    `${JSON.stringify(name.slice(0, 80))} is not a valid XML name`,
    'A name must start with a letter or _, followed by letters, digits, _, - or dots.',
  );
}

function escapeCharacters(text: string, pattern: RegExp): string {
  rejectCharacters(INVALID_CHARACTER, text, 'XML');
  return text.replace(
    pattern,
    (character) => ENTITIES[character] ?? `&#${character.charCodeAt(0)};`,
  );
}

/** Also escapes CR, which a parser would normalize to a line feed. */
export function escapeText(text: string): string {
  return escapeCharacters(text, /[&<>\r]/g);
}

/**
 * Escapes `text` for use between `quote`s, where a parser normalizes tabs and newlines to spaces.
 */
export function escapeAttribute(text: string, quote = '"'): string {
  return escapeCharacters(text, quote === '"' ? /[&<>"\t\n\r]/g : /[&<>'\t\n\r]/g);
}
