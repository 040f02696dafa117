/** The quoting and formula guard of CSV and TSV cells. */

import type { SyntaxOptions } from '../syntax-options.ts';

/** Matches the start of a formula. */
export const FORMULA = /^[\t\r\n]|^[ \t\r\n]*[=+\-@\uff1d\uff0b\uff0d\uff20]./su;
const SIGNED_NUMBER = /^ *[+-][\d.,]+(?:[eE][+-]?\d+)?%?$/;
/** Matches a phone number or arithmetic, which cannot call a function or reference a cell. */
const DIGITS_AND_PUNCTUATION = /^[\d +\-().]+$/;

/** Returns true if a spreadsheet might evaluate `text` as a formula that is not only numbers. */
export function isFormula(text: string): boolean {
  return FORMULA.test(text) && !SIGNED_NUMBER.test(text) && !DIGITS_AND_PUNCTUATION.test(text);
}

/**
 * Returns the characters that require quoting: for CSV, any that could be detected as the
 * separator.
 */
export function getReservedSeparators(separator: string): string {
  return separator === '\t' ? separator : `${separator},;|\t`;
}

export function needsQuotes(text: string, separator: string): boolean {
  if (/["\r\n]|^[ \ufeff]| $/.test(text)) return true;
  for (const character of getReservedSeparators(separator))
    if (text.includes(character)) return true;
  return false;
}

/** With `quoting` set to `none`, returns `text` unchanged, because quotes would be literal. */
export function quoteCell(text: string, quoting?: SyntaxOptions['quoting']): string {
  if (quoting === 'none') return text;
  if (quoting === 'backslash') return `"${text.replace(/["\\]/g, '\\$&')}"`;
  return `"${text.replaceAll('"', '""')}"`;
}

/** Unless `isVerbatim`, prefixes a formula with an apostrophe, so spreadsheets treat it as text. */
export function formatCsvCell(text: string, separator: string, isVerbatim = false): string {
  const guardedText = !isVerbatim && isFormula(text) ? `'${text}` : text;
  return needsQuotes(guardedText, separator) ? quoteCell(guardedText) : guardedText;
}
