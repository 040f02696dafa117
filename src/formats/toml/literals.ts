/** Formats strings and keys in syntax common to TOML 1.0 and 1.1. */
import { createUnwritableFault } from '../format.ts';
import {
  createByteSet,
  DIGITS,
  LETTERS,
  rejectCharacters,
} from '../shared/writing/string-output.ts';

export const BARE_KEY_BYTES = createByteSet(`${LETTERS}${DIGITS}_-`);

/** Formats `text` as a single-line basic string. Throws if it contains a lone surrogate. */
export function formatBasicString(text: string): string {
  rejectCharacters(/\p{Cs}/u, text, 'TOML');
  return JSON.stringify(text).replaceAll('\x7f', '\\u007f');
}

/** Whether `text` can be written as a literal (single-quoted) string. */
export function isLiteralStringSafe(text: string): boolean {
  return !/['\p{Cc}\p{Cs}]/u.test(text);
}

/** Returns the JSON number `json`. Throws if it is an integer that TOML parsers must reject. */
export function validateNumber(json: string): string {
  const isInteger = /^-?\d+$/.test(json);
  if (!isInteger || (json.length <= 20 && BigInt.asIntN(64, BigInt(json)) === BigInt(json)))
    return json;
  throw createUnwritableFault(
    `Integer ${json.slice(0, 80)} is out of range: a TOML integer has at most 64 bits`,
    'Store it as a string.',
  );
}

/** Formats one segment of a dotted key. */
export function formatKey(key: string): string {
  return /^[\w-]+$/.test(key) ? key : formatBasicString(key);
}
