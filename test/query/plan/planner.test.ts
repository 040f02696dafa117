import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { type QueryFilesOptions, query } from '../../../src/index.ts';
import { createSandbox } from '../../support/sandbox.ts';

const SEED = Number(process.env.BIFOCAL_SEED ?? 1);
const RUN_COUNT = Number(process.env.BIFOCAL_RUNS ?? 150);

/** `A` maps an array, `R` reduces an array, `E` reads a record and `G` reduces a group. */
const GRAMMAR: Record<string, string[]> = {
  E: [
    '.a',
    '.b',
    '.s',
    '.a',
    '.b * 2',
    '-.a',
    '.a > $x',
    '.s | length',
    '(.a, .b)',
    '{a}',
    '.z',
    '.',
    '$x',
    'select(.b > 1).s',
    'f',
  ],
  A: ['.', '.', 'map(select(E))', 'map({a, b, s: (E)})', '[.[] | select(.a != 2)]', 'A | A'],
  G: [
    'length',
    '{k: .[0].s, n: length}',
    'map(E) | add',
    'max_by(E)',
    '.[-1].a',
    'map(E) | unique',
    '[G, G]',
    'R',
  ],
  R: [
    'length',
    'map(E) | add',
    'add(.[] | E)',
    'min_by(E)',
    'max_by(E).s',
    'map(E) | max',
    'any(E)',
    'all(.[]; E)',
    'first',
    'last',
    '.[1]',
    '.[-2:]',
    '[limit(2; .[])]',
    'first(.[] | select(E))',
    'sort_by(E)[:2]',
    'sort_by(E) | reverse | .[0]',
    'sort_by(E)[-3:][]',
    'top(2; E)',
    'count_by(E)',
    'unique_by(E)',
    'map(E) | unique',
    'group_by(E)[] | (G)',
    'group_by(E) | map(G)',
    'group_by(E) | length',
    'reduce .[] as $r (0; . + ($r | E))',
    '.[] | E',
    'map(E)',
    '(R), (R)',
    '{x: (R), y: length}',
    '(map(.a) | add) as $t | map(.a / $t)',
    'length as $x | (R)',
    'try (R) catch "caught"',
    'if length > 3 then (R) else (R) end',
    'A | (R)',
    'A | (R)',
    'map(E) | sort | .[0]',
  ],
};

function expandSymbol(symbol: string, depth = 0): fc.Arbitrary<string> {
  const options = GRAMMAR[symbol].filter((option) => depth < 3 || !/\b[ARG]\b/.test(option));
  return fc
    .constantFrom(...options)
    .chain((template) =>
      fc
        .tuple(
          ...template
            .split(/\b([AREG])\b/)
            .map((part, index) => (index % 2 ? expandSymbol(part, depth + 1) : fc.constant(part))),
        )
        .map((parts) => parts.join('')),
    );
}

const recordArbitrary = fc.record({
  a: fc.constantFrom('1', '2', '2.0', '3', '0.1', '-7', '9007199254740993'),
  b: fc.constantFrom('0.1', '0.2', '1e2', '5', 'null'),
  s: fc.constantFrom('x', 'y', 'é "q"', 'two\nlines'),
});

async function runProgram(
  planner: string,
  program: string,
  files: string[],
  options: QueryFilesOptions,
) {
  vi.stubEnv('BIFOCAL_PLANNER', planner);
  const results: string[] = [];
  try {
    const source = `def f: .a + $x; ${program}`;
    for await (const json of query(source, files, { ...options, variables: { x: 1 } }).json())
      results.push(json);
  } catch (error) {
    results.push(`error ${(error as { code: string }).code}`);
  }
  return results;
}

afterEach(() => vi.unstubAllEnvs());

test('a generated program has the same results with the planner on and off', async () => {
  const { write, cwd } = createSandbox();
  const modes: Array<[prefix: string, files: string[], options: QueryFilesOptions]> = [
    ['', ['r.jsonl'], { slurp: true }],
    ['', ['r.csv'], { slurp: true }],
    ['', ['r.jsonl', 'r.jsonl'], { slurp: true }],
    ['[inputs] | ', ['r.jsonl'], { nullInput: true }],
    ['.items | ', ['r.json'], {}],
  ];
  await fc.assert(
    fc.asyncProperty(
      expandSymbol('R'),
      fc.array(recordArbitrary, { minLength: 2, maxLength: 9 }),
      fc.constantFrom(...modes),
      async (program, records, [prefix, files, options]) => {
        const lines = records.map(({ a, b, s }) => `{"a":${a},"b":${b},"s":${JSON.stringify(s)}}`);
        const rows = records.map(
          ({ a, b, s }) => `${a},${b.replace('null', '')},"${s.replaceAll('"', '""')}"`,
        );
        write('r.jsonl', lines.join('\n'));
        write('r.json', `{"items":[${lines}]}`);
        write('r.csv', ['a,b,s', ...rows].join('\n'));
        const run = (planner: string) =>
          runProgram(planner, `${prefix}${program}`, files, { ...options, cwd });
        const expected = await run('off');
        expect(expected).not.toContain('error syntax_error');
        expect(await run('always')).toEqual(expected);
      },
    ),
    { seed: SEED, numRuns: RUN_COUNT },
  );
}, 600_000);

describe('on several threads', () => {
  const RECORD_COUNT = 30_000;
  const records = Array.from({ length: RECORD_COUNT }, (_, id) => ({
    id,
    price: ((id * 7919) % 10_007) / 100,
    status: ['new', 'paid', 'lost'][id % 3],
    // A range that starts inside this cell parses as valid rows.
    note: `${id},1,new,x\n`.repeat(id % 20) + '.'.repeat(100),
  }));
  const lines = records.map((record) => JSON.stringify(record));
  const files = {
    'r.jsonl': lines.join('\n'),
    'r.csv': `id,price,status,note\n${records.map(({ id, price, status, note }) => `${id},${price},${status},"${note}"\n`).join('')}`,
    'r.json': `{"items":[${lines}]}`,
  };
  const env = { BIFOCAL_THREADS_FROM: '0' };

  test.each([
    ['r.jsonl', ['-s'], '.'],
    ['r.csv', ['-s'], '.'],
    ['r.json', [], '.items'],
  ])('aggregates of %s equal sequential ones', (file, flags, array) => {
    const program = `${array} | (group_by(.status)[] | [.[0].status, (map(.price) | add)]), [sort_by(-.price, .id)[:3][].id]`;
    const sums = ['lost', 'new', 'paid'].map((status) => [
      status,
      records.reduce((sum, record) => sum + (record.status === status ? record.price : 0), 0),
    ]);
    const topIds = records
      .toSorted((left, right) => right.price - left.price)
      .slice(0, 3)
      .map(({ id }) => id);
    const { stdout } = createSandbox({ [file]: files[file] }).run(
      ['query', ...flags, program, file],
      { env },
    );
    expect(stdout).toBe([...sums, topIds].map((result) => `${JSON.stringify(result)}\n`).join(''));
  });

  test.each(['r.jsonl', 'r.csv'])(
    'an error in %s follows the earlier results, and has its line',
    (file) => {
      const program =
        'select(.status | test("^paid")) | if .id == 25000 then error("stop") else .id end';
      const { stdout, error } = createSandbox({ [file]: files[file] }).run(
        ['query', program, file],
        { env },
      );
      const ids = records.filter(({ id, status }) => status === 'paid' && id < 25_000);
      expect(stdout).toBe(ids.map(({ id }) => `${id}\n`).join(''));
      const offset = files[file].indexOf(file === 'r.csv' ? '\n25000,' : '\n{"id":25000,');
      const line = files[file].slice(0, offset + 1).split('\n').length;
      expect(error).toMatchObject({ code: 'runtime_error', file, line });
    },
  );

  test('count --by reads the cells of a table', () => {
    const args = ['count', 'r.csv', '-p', '.[] | select(.status != "new")', '--by', '.status'];
    expect(createSandbox({ 'r.csv': files['r.csv'] }).run(args, { env }).json.groups).toEqual([
      { value: 'paid', count: RECORD_COUNT / 3 },
      { value: 'lost', count: RECORD_COUNT / 3 },
    ]);
  });

  test('a very long line is read, and an invalid line is reported', () => {
    const longLine = JSON.stringify({ id: 1, note: 'x'.repeat(400_000) });
    const text = [...lines.slice(0, 20_000), longLine, ...lines.slice(20_000)].join('\n');
    const { run } = createSandbox({ 'long.jsonl': text, 'bad.jsonl': `${text}\n{"id":` });
    const args = ['query', '-s', 'map(.id) | add'];
    expect(run([...args, 'long.jsonl'], { env }).json).toBe(
      (RECORD_COUNT * (RECORD_COUNT - 1)) / 2 + 1,
    );
    expect(run([...args, 'bad.jsonl'], { env }).error).toMatchObject({
      kind: 'parse',
      line: RECORD_COUNT + 2,
    });
  });
});

test('--explain prints the scan, its fields and its aggregates', () => {
  const { run } = createSandbox({ 'r.csv': 'id,status,name\n1,new,x\n' });
  const program = 'group_by(.status)[] | {status: .[0].status, total: (map(.id) | add)}';
  expect(run(['query', '--explain', '-s', program, 'r.csv']).stdout).toBe(
    `scan the records in parallel (fields: status, id)
  group by .status
    keep the first 1
    map .id, then sum
evaluate the rest of the program
`,
  );
});
