/** Assorted jq programs, each run unchanged by bifocal, jq and jaq. */
import { createComputeJob, createProgramJob } from './command-jobs.ts';
import { createComparison } from './entry-points.ts';
import { getInput, MB } from './input-files.ts';

import { type ComparisonRow, createComparisonSuite } from './suite-rows.ts';

/** Each runs on every record of 20 MB of JSON Lines. */
const RECORD_PROGRAMS = {
  identity: '.',
  reshape: '{id, name: .user.name, tag: .tags[0], failed: (.status >= 500)}',
  walk: 'walk(if type == "string" then ascii_upcase else . end)',
  gsub: '.message | gsub("[aeiou]+"; "_")',
  capture: '.user.email | capture("(?<name>[a-z]+)-(?<id>[0-9]+)@(?<host>.+)")',
  test: 'select(.message | test("^[b-m][a-z]+ [n-w]")) | .id',
  to_entries: 'to_entries | map(select(.value | type == "number")) | from_entries',
  with_entries: 'with_entries(.key |= "log_" + .)',
  '@csv': '[.id, .level, .price, .message] | @csv',
  '@base64': '.message | @base64',
  interpolation: '"\\(.time) [\\(.level)] \\(.user.name): \\(.message)"',
  'split-join': '.message | split(" ") | reverse | join("-")',
  update: '.user.active |= not | .status += 1 | del(.tags)',
  paths: '[paths] | length',
  tojson: 'tojson | fromjson | .user',
  dates: '.time[:19] + "Z" | fromdate + 3600 | todate',
};

/** Each runs on the array of the same records. */
const ARRAY_PROGRAMS = {
  'sort-all': 'sort_by(.message, .id)[]',
  unique_by: 'unique_by(.user.name) | map(.id)',
  group_by: 'group_by(.tags[0])[] | {tag: .[0].tags[0], max: (map(.price) | max), count: length}',
  'hash-join':
    '(map({key: (.id | tostring), value: .user.name}) | from_entries) as $names | .[] | {id, other: $names[.id / 2 | floor | tostring]}',
  'nested-loop-join':
    '.[:1000] as $left | .[-1000:][] as $right | $left[] | select(.status == $right.status and .tags[0] == $right.tags[0]) | [.id, $right.id]',
  'word-count': 'reduce (.[].message | split(" ")[]) as $word ({}; .[$word] += 1)',
  recurse: '[.. | numbers] | length',
  transpose: 'map([.id, .status]) | [map(.[0]), map(.[1])] | transpose | length',
  foreach: 'foreach .[] as $item (0; . + $item.status)',
};

/** Each reads no input. */
const COMPUTE_PROGRAMS: Record<string, [size: number, program: string]> = {
  primes: [
    70_000,
    '[range(2; SIZE) | . as $n | select(all(range(2; ($n | sqrt | floor) + 1); $n % . != 0))] | length',
  ],
  collatz: [
    15_000,
    '[range(1; SIZE) | [., 0] | until(.[0] == 1; [(.[0] | if . % 2 == 0 then . / 2 | floor else 3 * . + 1 end), .[1] + 1]) | .[1]] | max',
  ],
  'object-updates': [600_000, 'reduce range(SIZE) as $i ({}; .["k\\($i % 5000)"] += 1) | length'],
  'sort-numbers': [1_000_000, '[range(SIZE) | (. * 7919) % 100003] | sort | .[length / 2 | floor]'],
};

function createRows(programs: Record<string, string>, flag?: 'slurp'): ComparisonRow[] {
  return Object.entries(programs).map(([name, program]) => [
    name,
    () =>
      createComparison(createProgramJob(getInput('jsonl', 20 * MB), program, flag), {
        peers: [[['jaq']], [['jq']]],
      }),
  ]);
}

export const PROGRAM_SUITE = createComparisonSuite([
  ...createRows(RECORD_PROGRAMS),
  ...createRows(ARRAY_PROGRAMS, 'slurp'),
  ...Object.entries(COMPUTE_PROGRAMS).map(
    ([name, [size, program]]): ComparisonRow => [
      name,
      () => createComparison(createComputeJob(program, size), { peers: [[['jaq', 'jq'], 1, 2]] }),
    ],
  ),
]);
