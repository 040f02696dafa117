import { Fault } from '../../errors.ts';
import { compilePattern } from '../../query/find/compile-pattern.ts';
import type { SearchQuery, ViewerState } from './viewer-state.ts';

function isValidRegex(text: string): boolean {
  try {
    return Boolean(compilePattern(text, {}));
  } catch (error) {
    if (error instanceof Fault) return false;
    throw error;
  }
}

/** Interprets `text` as `find` does, except that an invalid regular expression is a literal. */
export function createQuery(text: string): SearchQuery {
  return { text, options: { fixed: !isValidRegex(text) } };
}

/** Creates a query that matches every node whose key is exactly `key`. */
export function createKeyQuery(key: string): SearchQuery {
  const { source } = compilePattern(key, { fixed: true });
  return { text: `^${source}$`, options: { keys: true, caseSensitive: true } };
}

export function isSelector(text: string): boolean {
  return /^\s*(?:\.(?![*+])|\$[.[]|select\s*\()/.test(text);
}

/** Returns the pattern to highlight: the text of an open search prompt, or else the last search. */
export function getHighlightPattern({ prompt, search }: ViewerState): RegExp | undefined {
  const isTyping = prompt?.kind === 'search' || prompt?.kind === 'searchBackward';
  const query = isTyping
    ? createQuery(prompt.before + prompt.after)
    : search?.isHighlighted && search.query;
  if (!query || query.text === '') return undefined;
  const regex = compilePattern(query.text, query.options);
  return new RegExp(regex, `${regex.flags}g`);
}
