import type { ByteSource } from '../../engine/byte-source.ts';
import { Fault } from '../../errors.ts';
import { createAmbiguousDialectFault } from '../shared/ambiguous-dialect.ts';
import { type RowSample, readSample, type SampleOrigin, type SampleRow } from './row-sample.ts';

const CANDIDATE_SEPARATORS = [',', ';', '\t', '|'];
const SEPARATORS_BY_NAME: Readonly<Record<string, string>> = {
  tab: '\t',
  '\\t': '\t',
  comma: ',',
  semicolon: ';',
  pipe: '|',
  space: ' ',
};

export function parseSeparatorOption(option: string): string {
  const separator = Object.hasOwn(SEPARATORS_BY_NAME, option) ? SEPARATORS_BY_NAME[option] : option;
  if (/^[^"\r\n\0\u0080-\uffff]$/.test(separator)) return separator;
  const message = `Invalid separator ${JSON.stringify(option)}: expected one ASCII character other than a quote, or "tab".`;
  throw new Fault({ kind: 'usage', code: 'bad_separator', message });
}

/** Returns the length of the longest run of multi-cell rows whose adjacent pairs are consistent. */
function getLongestRunLength(
  rows: SampleRow[],
  isConsistent: (previous: SampleRow, current: SampleRow) => boolean,
): number {
  let maxRunLength = 0;
  let runLength = 0;
  for (const [index, row] of rows.entries()) {
    if (row.cells.length === 1) runLength = 0;
    else runLength = runLength > 0 && isConsistent(rows[index - 1], row) ? runLength + 1 : 1;
    maxRunLength = Math.max(maxRunLength, runLength);
  }
  return maxRunLength;
}

/** Scoring functions, in priority order, that distinguish the separator from cell content. */
const SCORERS: ReadonlyArray<(sample: RowSample) => number> = [
  ({ rows }) => getLongestRunLength(rows, () => true),
  ({ rows }) =>
    getLongestRunLength(
      rows,
      (previous, current) => previous.cells.length === current.cells.length,
    ),
  ({ rows }) => rows.flatMap((row) => row.quotedFlags.filter(Boolean)).length,
  ({ separator }) => Number(separator === '\t'),
  // Penalizes commas that are all decimal commas, or are followed by a space as in prose.
  ({ separator, rows }) =>
    Number(separator !== ',' || rows.some((row) => /\D,\S|,[^\d\s]/.test(row.rawText))),
  ({ rows }) => Math.max(...rows.map((row) => row.cells.length)),
];

/** Returns true if the separator splits the first row or, if a title is possible, most rows. */
function isPlausibleSample({ rows }: RowSample, startsAtHeader: boolean): boolean {
  const multiCellRows = rows.filter((row) => row.cells.length > 1);
  if (multiCellRows.length === 0) return false;
  if (multiCellRows[0] === rows[0]) return true;
  const remainingRowCount = rows.length - rows.indexOf(multiCellRows[0]);
  return (
    !startsAtHeader && multiCellRows.length > 1 && multiCellRows.length * 2 > remainingRowCount
  );
}

/** Returns the sample for the detected separator. A single column uses `defaultSeparator`. */
export function detectSeparator(
  text: ByteSource,
  origin: SampleOrigin,
  defaultSeparator: string,
  startsAtHeader: boolean,
): RowSample {
  const defaultSample = readSample(text, origin, defaultSeparator);
  // A TSV file can have another separator only if its first row contains that separator.
  const isTsv = defaultSeparator === '\t';
  if (isTsv && defaultSample.rows.some(({ cells }) => cells.length > 1)) return defaultSample;
  const isPresent = (separator: string): boolean =>
    defaultSample.fault !== undefined ||
    defaultSample.rows.some((row) => row.rawText.includes(separator));
  let samples = CANDIDATE_SEPARATORS.filter(isPresent)
    .map((separator) =>
      separator === defaultSeparator ? defaultSample : readSample(text, origin, separator),
    )
    .filter((sample) => isPlausibleSample(sample, startsAtHeader || isTsv));
  for (const scoreSample of SCORERS) {
    if (samples.length < 2) break;
    const scores = samples.map(scoreSample);
    samples = samples.filter((_, index) => scores[index] === Math.max(...scores));
  }
  if (samples.length < 2) return samples[0] ?? defaultSample;
  const quotedSeparators = samples.map(({ separator }) => JSON.stringify(separator));
  throw createAmbiguousDialectFault({
    code: 'ambiguous_separator',
    message: `The separator is ambiguous: ${quotedSeparators.join(' and ')} split the rows equally well`,
    hint: (formatOption) => `Specify the separator with ${formatOption('separator')}.`,
    choices: samples.map(({ separator }, index) => ({
      name: quotedSeparators[index],
      settings: { separator },
    })),
    offset: samples[0].rows[0].start,
  });
}
