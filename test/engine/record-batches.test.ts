import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';

const LONG_TEXT = 'x'.repeat(40);
/** Equal values with different bytes, and different values with a common prefix. */
const LEVEL_LITERALS = [
  ...['"error"', '"\\u0065rror"', '"errors"', '"info"', '""', 'null', '["error"]', '[ "error" ]'],
  ...[`"${LONG_TEXT}a"`, `"${LONG_TEXT}b"`],
];

/** Returns JSON objects. In the middle third `level` is unique, so classification backs off. */
function createRecordTexts(recordCount: number): string[] {
  const choices = fc.tuple(fc.constantFrom(...LEVEL_LITERALS), fc.noBias(fc.nat(200)));
  return fc.sample(choices, { numRuns: recordCount, seed: 16 }).map(([literal, variant], id) => {
    const level = Math.floor((id * 3) / recordCount) === 1 && id % 9 > 0 ? `"u${id}"` : literal;
    const members = [
      `"lev\\u0065l":${level}`,
      `"level":"error","level":${level}`,
      `"level":"info","\\u006cevel":${level}`,
      `"other":{"level":"error"},"leveL":${level}`,
    ];
    return `{"id":${id},"zone":${id % 3},${members[variant] ?? `"level":${level}`},"text":"${LONG_TEXT}"}`;
  });
}

const recordTexts = createRecordTexts(60_000);
const records = recordTexts.map((text) => JSON.parse(text));
const tableRecords = records.map(({ id, zone, level }) => ({
  id,
  zone,
  level: JSON.stringify(level ?? null).replace(/^"|"$/g, ''),
}));
const formatRow = ({ id, zone, level }): string =>
  `${id},${zone},"${level.replaceAll('"', '""')}",${LONG_TEXT}${LONG_TEXT}\n`;

function countLevels(items: any[]): Array<{ value: unknown; count: number }> {
  const counts = new Map<string, number>();
  for (const { level = null } of items)
    counts.set(JSON.stringify(level), (counts.get(JSON.stringify(level)) ?? 0) + 1);
  return [...counts]
    .map(([json, count]) => ({ value: JSON.parse(json), count }))
    .sort((left, right) => right.count - left.count);
}

describe.each([
  ['a.jsonl', () => `${recordTexts.join('\n')}\n`, records, '', ['--slurp']],
  ['a.json', () => `{"items":[${recordTexts.join(', ')}]}`, records, '.items', []],
  [
    'a.csv',
    () => `id,zone,level,text\n${tableRecords.map(formatRow).join('')}`,
    tableRecords,
    '',
    ['--slurp'],
  ],
])('records with repeated field values in %s', (name, createText, items, path, queryFlags) => {
  test('are counted and filtered as if each were evaluated', () => {
    const sandbox = createSandbox({ [name]: createText() });
    const runCli = (...args: string[]) => sandbox.run(args, { env: { BIFOCAL_THREADS_FROM: '0' } });
    const runQuery = (program: string) =>
      runCli('query', `${path || '.'} | ${program}`, name, ...queryFlags).json;
    const itemsPath = path || '.';
    const errorIds = items.filter(({ level }) => level === 'error').map(({ id }) => id);
    const levelCounts = countLevels(items).slice(0, 8);
    const condition = 'select(.level == "error")';

    const countResult = runCli(
      'count',
      name,
      '-p',
      itemsPath,
      '--by',
      '.level',
      '--limit',
      '8',
    ).json;
    expect(countResult).toMatchObject({ count: items.length, groups: levelCounts });
    expect(runCli('count', name, '-p', `${itemsPath}[] | ${condition}`).json.count).toBe(
      errorIds.length,
    );
    const sliceIds = runCli('get', name, '-p', `${itemsPath}[700:59000] | ${condition} | .id`).json;
    expect(sliceIds.map(Number)).toEqual(errorIds.filter((id) => id >= 700 && id < 59_000));
    expect(runQuery('count_by(.level)[:8]')).toEqual(levelCounts);
    expect(runQuery(`[.[] | ${condition} | .id]`)).toEqual(errorIds);
    expect(runQuery(`[(map(${condition}) | length), (map(select(.zone == 1)) | length)]`)).toEqual([
      errorIds.length,
      items.length / 3,
    ]);
  });
});

test('a condition that fails reports the first record on which it does', () => {
  const lines = Array.from({ length: 9000 }, (_, id) => `{"n":${id >= 7000 ? '"a"' : id % 2}}\n`);
  const sandbox = createSandbox({ 'a.jsonl': lines.join('') });
  const env = { BIFOCAL_PLANNER: 'always' };
  expect(sandbox.run(['query', 'select(.n + 1 == 5)', 'a.jsonl'], { env }).error).toMatchObject({
    kind: 'failed',
    line: 7001,
  });
  expect(sandbox.run(['get', 'a.jsonl', '-p', '.[] | select(.n > 5)']).error.node.line).toBe(7001);
});

describe('with the planner, batches give the output of evaluating each record', () => {
  const numberLiterals = ['1', '2.50', '-0', '0.1', '1e2', '12345678901234567890', '-7.25', 'null'];
  const textLiterals = [
    '"a"',
    '"é🌊"',
    '"\\u00e9"',
    '"a\\/b"',
    '"\\"\\n"',
    '"\x7f"',
    '{"k": [1, {}]}',
    'NaN',
  ];
  const choices = fc.tuple(
    fc.nat(3),
    fc.constantFrom(...numberLiterals),
    fc.constantFrom(...textLiterals),
    fc.noBias(fc.nat(400)),
  );
  const lines = fc
    .sample(choices, { numRuns: 3000, seed: 17 })
    .map(([group, number, text, variant], id) => {
      const price = variant < 100 ? number : (id * 0.37).toFixed(2);
      if (variant === 0) return `{"id":${id},"g":${group}.0}`;
      return `{"id":${id},"g":${group},"n":${price},"t":${text},"u":{"t":${text},"n":${price}}}`;
    });

  test.each([
    ['select(.g == 1) | {id, t, v: {n: .u.n}}'],
    ['select(.g > 1, .g > 2) | .t'],
    ['.u.t', '-r'],
    ['select(.n > 500)', '--indent', '2'],
    ['{t, u}', '--indent', '3'],
    [
      'group_by(.g)[] | [.[0].id, length, (map(.n) | add), (map(select(.g > 0) | .u.n) | add)]',
      '-s',
    ],
    ['map(select(.id == 1) | .n) | add', '-s'],
    ['sort_by(.n, .id)[:4], max_by(.u.n), top(3; .n), (map(.n) | min)', '-s'],
    ['map(select(.n != null)) | sort_by(-.n, .g)[:5]', '-s'],
    ['map(.t) | add', '-s'],
  ])('%s', (...args) => {
    const sandbox = createSandbox({ 'a.jsonl': lines.join('\n') });
    const [expected, actual] = ['off', 'always'].map((mode) =>
      sandbox.run(['query', ...args, 'a.jsonl'], { env: { BIFOCAL_PLANNER: mode } }),
    );
    expect([actual.status, actual.stdout]).toEqual([expected.status, expected.stdout]);
    expect(expected.stdout.length > 0).toBe(args[0] !== 'map(.t) | add');
  });

  test.each([0, 2])(
    'a selector prints the same values as JSON.parse reads, at indent %i',
    (indent) => {
      const validLines = lines.map((line) => line.replaceAll('NaN', '0').replaceAll(':-0', ':0'));
      const sandbox = createSandbox({ 'a.json': `[${validLines.join(',')}]` });
      const items = validLines.map((line) => JSON.parse(line));
      const matches = items.filter(({ g }) => g === 1);
      const getValue = (path: string) =>
        sandbox.run(['get', 'a.json', '-p', path, '--indent', String(indent)]).json;
      expect(getValue('.[] | select(.g == 1)')).toEqual(matches);
      expect(getValue('.[5:-5] | .u.t')).toEqual(
        items.slice(5, -5).flatMap(({ u }) => (u ? [u.t] : [])),
      );
      expect(getValue('.[] | select(.g == 1) | {id, v: {t: .u.t}}')).toEqual(
        matches.map(({ id, u }) => ({ id, v: { t: u?.t ?? null } })),
      );
    },
  );
});
