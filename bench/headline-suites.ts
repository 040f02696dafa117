/** The headline jobs with their required and goal ratios, through each entry point. */
import {
  createCheckJob,
  createComputeJob,
  createConvertJob,
  createCountJob,
  createFilterJob,
  createGetJob,
  createGroupedSumJob,
  createPrettyPrintJob,
  createTopFiveJob,
} from './command-jobs.ts';
import { createComparison, type Job, type PeerSelection } from './entry-points.ts';
import { describeFile, getInput, getRealFile, type Input, KB, MB } from './input-files.ts';

import { createCachedComparison, createStartupComparison } from './startup-suites.ts';
import { type ComparisonRow, createComparisonSuite } from './suite-rows.ts';

type HeadlineJob = [name: string, createJob: () => Job, ...peers: PeerSelection[]];

function bindInput(createJob: (input: Input) => Job, name: string, size = 100 * MB): () => Job {
  return () => createJob(getInput(name, size));
}

function createOpenApiJob(): Job {
  return createGetJob(describeFile(getRealFile('openapi.yaml'), 'yaml', '.info.title'));
}

const RECURSION = 'def fib: if . < 2 then . else (. - 1 | fib) + (. - 2 | fib) end; SIZE | fib';
const REDUCTION = 'reduce range(SIZE) as $i (0; (. * 31 + $i) % 1000003)';

const QUERY_PEERS: PeerSelection[] = [
  [['DuckDB'], 1.3, 2],
  [['jaq'], 8, 15],
];

/** The jobs on generated inputs that every tool can stream. */
const STREAMING_JOBS: HeadlineJob[] = [
  ['get-json', bindInput(createGetJob, 'json'), [['DuckDB'], 3, 5]],
  ['filter-jsonl', bindInput(createFilterJob, 'jsonl'), [['DuckDB'], 2, 3]],
  ['count-by-jsonl', bindInput(createCountJob, 'jsonl'), [['DuckDB'], 1.5, 2.5]],
  ['count-by-csv', bindInput(createCountJob, 'csv'), [['DuckDB'], 1.3, 2]],
  ['csv-to-jsonl', bindInput(createConvertJob, 'csv'), [['DuckDB'], 2, 3]],
  ['get-text-lines', bindInput(createGetJob, 'text'), [['jaq'], 1.2, 2]],
];

const HEADLINE_JOBS: HeadlineJob[] = [
  ...STREAMING_JOBS,
  ['pretty-print', bindInput(createPrettyPrintJob, 'json'), [['jaq'], 5, 8]],
  ['get-long-strings', bindInput(createGetJob, 'long-strings'), [['jaq'], 1.2, 2]],
  ['check-long-strings', bindInput(createCheckJob, 'long-strings'), [['jaq'], 1.2, 2]],
  ['check-json', bindInput(createCheckJob, 'json'), [['jaq'], 1.2, 2]],
  ['get-yaml', bindInput(createGetJob, 'yaml', 10 * MB), [['yq'], 3, 5]],
  ['get-openapi-yaml', createOpenApiJob, [['yq'], 1.2, 2]],
  ['query-grouped-sum', bindInput(createGroupedSumJob, 'jsonl'), ...QUERY_PEERS],
  ['query-top-5', bindInput(createTopFiveJob, 'jsonl'), ...QUERY_PEERS],
  ['query-recursion', () => createComputeJob(RECURSION, 29), [['jaq', 'jq'], 1, 2]],
  ['query-reduce', () => createComputeJob(REDUCTION, 1_500_000), [['jaq', 'jq'], 1, 2]],
];

export const HEADLINE_SUITE = createComparisonSuite([
  ...HEADLINE_JOBS.map(
    ([name, createJob, ...peers]): ComparisonRow => [
      name,
      () => createComparison(createJob(), { peers }),
    ],
  ),
  ['small-file', () => createStartupComparison(createGetJob(getInput('json', 10 * KB)), 1.6, 1.3)],
  ['cached-index', () => createCachedComparison('json', 100 * MB, 2, 1.5)],
]);

export const INTERFACES_SUITE = createComparisonSuite(
  HEADLINE_JOBS.map(([name, createJob, ...peers]) => [
    name,
    () => createComparison(createJob(), { peers, entryPoints: ['library', 'MCP'] }),
  ]),
);

/** The peers read the same pipe or gzip file. The fastest of the streaming tools must be matched. */
export const STREAMS_SUITE = createComparisonSuite(
  STREAMING_JOBS.flatMap(([name, createJob]) =>
    (['pipe', 'gzip'] as const).map((peerTransport): ComparisonRow => {
      const peers: PeerSelection[] = [[['jaq', 'jq', 'Miller'], 1], [['DuckDB']]];
      return [
        `${peerTransport}/${name}`,
        () => createComparison(createJob(), { peers, peerTransport }),
      ];
    }),
  ),
);
