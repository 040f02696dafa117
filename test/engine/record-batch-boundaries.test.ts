import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';

const env = { BIFOCAL_PLANNER: 'always' };

test.each([
  ['map(.usage.count?) | add', 1_999_000],
  ['map(.usage.count?) | min', 1],
  ['group_by(.zone) | map(map(.usage.count?) | add)', [999_000, 1_000_000]],
])('%s includes the records after one for which the path has no output', (program, expected) => {
  const counts = Array.from({ length: 1999 }, (_, index) => index + 1);
  const records = [
    { zone: 0, usage: 'none' },
    { zone: 1, usage: 'none' },
    ...counts.map((count) => ({ zone: count % 2, usage: { count } })),
  ];
  const sandbox = createSandbox({
    'a.jsonl': records.map((record) => JSON.stringify(record)).join('\n'),
  });
  expect(sandbox.run(['query', '--slurp', program, 'a.jsonl'], { env }).json).toEqual(expected);
});

test('records that are large in the index are printed in order from a read-ahead window', () => {
  const textLengths = [8200, 270_000, 400_000, 600_000];
  const records = Array.from({ length: 4000 }, (_, id) => ({
    id,
    zone: id % 3,
    text: 'x'.repeat(id % 500 === 7 ? textLengths[Math.floor(id / 500) % 4] : 10),
  }));
  const sandbox = createSandbox({ 'a.json': JSON.stringify(records) });
  const selector = '.[] | select(.zone != 0) | {id, text}';
  const expected = records.filter(({ zone }) => zone !== 0).map(({ id, text }) => ({ id, text }));
  expect(sandbox.run(['get', 'a.json', '-p', selector]).json).toEqual(expected);
  expect(sandbox.run(['query', `[${selector}]`, 'a.json'], { env }).json).toEqual(expected);
});
