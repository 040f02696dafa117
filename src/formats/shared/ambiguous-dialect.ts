import { Fault, type MessageTemplate } from '../../errors.ts';
import type { ReadSettings } from '../format.ts';

/** A possible dialect of a file, and the `settings` that select it. */
export interface DialectCandidate {
  name: string;
  settings: Pick<ReadSettings, 'headerRow' | 'header' | 'separator'>;
}

interface AmbiguousDialect {
  code: 'ambiguous_header' | 'ambiguous_separator';
  message: string;
  hint: MessageTemplate;
  /** Sorted by descending likelihood. */
  choices: readonly DialectCandidate[];
  offset: number;
}

/** Creates the error for a file that is valid in several dialects, of which the user selects one. */
export function createAmbiguousDialectFault({ choices, ...init }: AmbiguousDialect): Fault {
  const correction = choices[0].settings;
  return new Fault({ ...init, kind: 'needs_input', details: { choices }, correction });
}
