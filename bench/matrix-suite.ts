/** Every command on every text format, at three sizes and through five entry points. */
import {
  createCheckJob,
  createConvertJob,
  createCountJob,
  createDiffJob,
  createFilterJob,
  createFindJob,
  createGetJob,
  createOutlineJob,
  createPathEditJob,
  createShapeJob,
  createWhereJob,
} from './command-jobs.ts';
import { createComparison, type EntryPoint, type Job } from './entry-points.ts';
import { formatSize, getInput, type Input, KB, MB } from './input-files.ts';
import { FORMAT_LAYOUTS } from './input-layouts.ts';
import { type ComparisonRow, createComparisonSuite } from './suite-rows.ts';

type JobFactories = Record<string, (input: Input) => Job>;

export const READING_JOBS: JobFactories = {
  get: createGetJob,
  where: createWhereJob,
  outline: createOutlineJob,
  find: createFindJob,
  check: createCheckJob,
  filter: createFilterJob,
  count: createCountJob,
  shape: createShapeJob,
  diff: createDiffJob,
  convert: createConvertJob,
};

const EDIT_JOBS: JobFactories = {
  set: (input) => createPathEditJob(input, 'set'),
  delete: (input) => createPathEditJob(input, 'delete'),
};

/** The formats that are read in bounded memory. The others get a tenth of the size. */
const STREAMED_FORMATS = ['json', 'jsonl', 'csv', 'tsv', 'text', 'jsonc'];
const ENTRY_POINTS: EntryPoint[] = ['file', 'pipe', 'gzip', 'library', 'MCP'];

function* generateRows(): Generator<ComparisonRow> {
  for (const [command, createJob] of Object.entries({ ...READING_JOBS, ...EDIT_JOBS })) {
    for (const format of Object.keys(FORMAT_LAYOUTS)) {
      if (format === 'text' && command in EDIT_JOBS) continue;
      const baseSize = STREAMED_FORMATS.includes(format) ? 10 * MB : MB;
      for (const size of [10 * KB, baseSize, 10 * baseSize])
        yield [
          `${command}/${format}/${formatSize(size)}`,
          () => createComparison(createJob(getInput(format, size)), { entryPoints: ENTRY_POINTS }),
        ];
    }
  }
}

export const MATRIX_SUITE = createComparisonSuite([...generateRows()]);
