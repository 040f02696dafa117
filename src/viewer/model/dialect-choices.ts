import type { DialectCandidate } from '../../formats/shared/ambiguous-dialect.ts';

import type { DialectSettings, ViewerDocument } from './viewer-document.ts';

interface DialectChoice {
  name: string;
  settings: DialectSettings;
}

const QUOTING_CHOICES: readonly DialectChoice[] = [
  { name: 'Quotes are literal, and each line is a row', settings: { quoting: 'none' } },
  { name: 'Quoted lines are one cell', settings: { quoting: 'standard' } },
];

/** Returns the ways to read `document`, if it failed to load because its dialect is ambiguous. */
export function getDialectChoices({ failure, request }: ViewerDocument): readonly DialectChoice[] {
  if (request || !failure?.code.startsWith('ambiguous_')) return [];
  if (failure.code === 'ambiguous_quoting') return QUOTING_CHOICES;
  return (failure.details as { choices?: DialectCandidate[] } | undefined)?.choices ?? [];
}
