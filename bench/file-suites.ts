/** Suites on particular inputs: many files, real files, 1 GB, binary formats, and JSON shapes. */
import { spawnSync } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';
import { parse as parseCsv } from 'csv-parse/sync';
import {
  createCheckJob,
  createCountJob,
  createGetJob,
  createGroupedSumJob,
  createOutlineJob,
} from './command-jobs.ts';
import type { Comparison } from './compare-targets.ts';
import { formatCopyStatement } from './duckdb-formulations.ts';
import { createComparison, type Job } from './entry-points.ts';
import {
  describeFile,
  GB,
  getInput,
  getParquetFile,
  getRealFile,
  getSmallFiles,
  getWorkbookFiles,
  type Input,
  listFiles,
  MB,
} from './input-files.ts';
import { SHAPE_LAYOUTS } from './input-layouts.ts';
import { hashValues, parseGroups, parseScalars } from './normalize-output.ts';
import { createJqTargets, isInstalled } from './peer-targets.ts';
import { type ComparisonRow, createComparisonSuite } from './suite-rows.ts';

/** Runs `job` on a directory of 2,000 JSON files. The peers get the file names as arguments. */
function createManyFilesComparison(job: Omit<Job, 'input'>, peerProgram: string): Comparison {
  const directory = getSmallFiles('json', 2000);
  const inputFiles = listFiles(directory);
  const extraPeers = createJqTargets([peerProgram, ...inputFiles], job.normalizeOutput);
  const directoryJob = { ...job, input: describeFile(directory, 'json'), extraPeers };
  return { ...createComparison(directoryJob, { peers: [[['jaq', 'jq'], 1]] }), inputFiles };
}

const FIRST_PRICE = '.items[0].price';
const QUERY_JOB = { command: 'query', options: { program: FIRST_PRICE }, programs: {} };

const REAL_FILE_FORMATS = {
  'canada.json': 'json',
  'openapi.yaml': 'yaml',
  'pnpm-lock.yaml': 'yaml',
  'Cargo.lock': 'toml',
  'pom.xml': 'xml',
};

function createRealFileComparison(name: string, format: string): Comparison {
  const job = createOutlineJob(describeFile(getRealFile(name), format));
  // yq exposes the XML declaration as the key `+p_xml`.
  const yq = [format === 'xml' ? 'omit(["+p_xml"]) | length' : 'length'];
  return createComparison({ ...job, programs: { jq: ['length'], yq } });
}

export const FILES_SUITE = createComparisonSuite([
  [
    'check/2000-files',
    () => createManyFilesComparison({ command: 'check', programs: {} }, 'empty'),
  ],
  [
    'query/2000-files',
    () => createManyFilesComparison({ ...QUERY_JOB, normalizeOutput: parseScalars }, FIRST_PRICE),
  ],
  ...Object.entries(REAL_FILE_FORMATS).map(
    ([name, format]): ComparisonRow => [
      `outline/${name}`,
      () => createRealFileComparison(name, format),
    ],
  ),
]);

/** No peer is timed. The reference reads JSON Lines for JSON, which has the same records. */
function createMemoryComparison(
  createJob: (input: Input) => Job,
  format: string,
  maxMegabytes: number,
): Comparison {
  const referenceJob = createJob(getInput(format === 'json' ? 'jsonl' : format, GB));
  const reference = createComparison(referenceJob).peerGroups[0].targets.at(0);
  const job = createJob(getInput(format, GB));
  return { ...createComparison(job, { peers: [], maxMegabytes }), reference };
}

export const MEMORY_SUITE = createComparisonSuite(
  ['json', 'jsonl', 'csv'].flatMap((format): ComparisonRow[] => [
    [`get/${format}/1GB`, () => createMemoryComparison(createGetJob, format, 100)],
    [`count-by/${format}/1GB`, () => createMemoryComparison(createCountJob, format, 100)],
    [`grouped-sum/${format}/1GB`, () => createMemoryComparison(createGroupedSumJob, format, 200)],
  ]),
);

function createParquetComparison(overrides: Partial<Job> = {}): Comparison {
  const job = createCountJob({ ...describeFile(getParquetFile(), 'parquet'), hasRecords: true });
  return createComparison({ ...job, ...overrides }, { peers: [[['DuckDB'], 1]] });
}

/** DuckDB is a peer only if its `excel` extension is installed. It is never downloaded. Without it, the peer is qsv. */
function createWorkbookComparison(): Comparison {
  const { xlsx, csv } = getWorkbookFiles(100_000);
  const normalizeOutput = (output: Buffer): string => hashValues(parseCsv(output, { cast: true }));
  const extensionDirectory = path.join(os.homedir(), '.duckdb', 'extensions');
  const setup = `set autoinstall_known_extensions=false; set extension_directory='${extensionDirectory}'; load excel`;
  const hasExtension = spawnSync('duckdb', ['-c', setup]).status === 0;
  const extraPeers = Object.entries({ all_varchar: true, typed: false }).map(
    ([formulation, isText]) => {
      const query = `from read_xlsx('${xlsx}', all_varchar=${isText})`;
      const argv = ['duckdb', '-c', `${setup}; ${formatCopyStatement(query, 'format csv')}`];
      return { name: 'DuckDB', formulation, argv, normalizeOutput };
    },
  );
  const qsvTarget = { name: 'qsv', argv: ['qsv', 'excel', '--quiet', xlsx], normalizeOutput };
  const job = {
    command: 'convert',
    input: describeFile(xlsx, 'xlsx'),
    options: { sheet: 'records', to: 'csv' },
    normalizeOutput,
    programs: {},
    extraPeers: hasExtension ? extraPeers : isInstalled('qsv') ? [qsvTarget] : [],
  };
  const reference = { name: 'the source CSV', argv: ['cat', csv], normalizeOutput };
  return {
    ...createComparison(job, { peers: [[[hasExtension ? 'DuckDB' : 'qsv'], 1]] }),
    reference,
  };
}

const PARQUET_QUERY = {
  command: 'query',
  options: { program: 'group_by(.level)[] | [.[0].level, length]', slurp: true },
  normalizeOutput: parseGroups,
};

export const BINARY_SUITE = createComparisonSuite([
  ['count-by-parquet', () => createParquetComparison()],
  ['query-count-parquet', () => createParquetComparison(PARQUET_QUERY)],
  ['xlsx-to-csv', createWorkbookComparison],
]);

export const SHAPES_SUITE = createComparisonSuite(
  Object.keys(SHAPE_LAYOUTS).flatMap((shape): ComparisonRow[] => [
    [`get/${shape}`, () => createComparison(createGetJob(getInput(shape, 100 * MB)))],
    [`check/${shape}`, () => createComparison(createCheckJob(getInput(shape, 100 * MB)))],
  ]),
);
