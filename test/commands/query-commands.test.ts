import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { createSandbox, TEST_DATA_DIRECTORY } from '../support/sandbox.ts';

describe.skipIf(!TEST_DATA_DIRECTORY)('with the shared test data', () => {
  const resolveDataPath = (...names: string[]): string =>
    path.join(TEST_DATA_DIRECTORY ?? '', ...names);

  test('the default shape and outline of every real file are under 32 KB', () => {
    const sandbox = createSandbox();
    const files = fs
      .readdirSync(resolveDataPath('real'), { withFileTypes: true })
      .filter((entry) => entry.isFile());
    expect(files.length).toBeGreaterThan(5);
    for (const { name } of files) {
      for (const command of ['shape', 'outline']) {
        const { stdout, json } = sandbox.run([command, resolveDataPath('real', name)]);
        expect(Buffer.byteLength(stdout), name).toBeLessThan(32 * 1024);
        expect((json.fields ?? json.entries).length, name).toBeGreaterThan(1);
      }
    }
  });
});

test('--raw and --lines print one match per line, and --interactive prints tables', () => {
  const { run } = createSandbox({
    'a.json': '[{"s": "a\\tb", "n": [1]}, {"s": "\\u001b", "n": 2}]',
  });
  expect(run(['get', 'a.json', '-p', '.[].s', '--raw']).stdout).toBe('a\tb\n\x1b\n');
  expect(run(['get', 'a.json', '-p', '.[].n', '--lines']).stdout).toBe('[1]\n2\n');
  expect(run(['count', 'a.json', '--by', 's', '--interactive']).stdout).toMatch(
    /1 +50.0% +"\\u001b"/,
  );
  expect(run(['shape', 'a.json', '--interactive']).stdout).toMatch(
    /\.\[\]\.n +2 +number 1, array 1/,
  );
});

test('queries on worker threads return the same results as a sequential scan', () => {
  const rows: any[] = Array.from({ length: 60_000 }, (_, id) => ({
    id,
    level: ['info', 'warn', 'error'][id % 3],
    user: { tags: id % 2 ? [] : ['a', id] },
    text: 'x'.repeat(380),
  }));
  rows[59_000] = { id: '59000', late: true };
  const data = { first: {}, parts: [{ rows }, 1], last: 'end' };
  const { run } = createSandbox({ 'big.json': JSON.stringify(data) });
  const runCommand = (command: string, ...args: string[]) => run([command, 'big.json', ...args]);
  const warnSelector = '.parts[].rows[] | select(.level == "warn")';
  const expected = rows.filter((row) => row.level === 'warn');

  expect(runCommand('get').stdout === `${JSON.stringify(data, null, 2)}\n`).toBe(true);
  const lines = rows.map((row) => `${JSON.stringify(row)}\n`).join('');
  expect(runCommand('get', '-p', '.parts[0].rows', '--lines').stdout === lines).toBe(true);
  const projected = JSON.stringify(
    expected.map(({ id, user }) => ({ id, user })),
    null,
    2,
  );
  expect(runCommand('get', '-p', `${warnSelector} | {id, user}`).stdout === `${projected}\n`).toBe(
    true,
  );
  expect(
    runCommand('where', '-p', warnSelector, '--offset', '15000', '--limit', '1').json,
  ).toMatchObject({
    entries: [{ path: '.parts[0].rows[45001]' }],
    total: expected.length,
  });
  expect(runCommand('count', '-p', '.parts[0].rows', '--by', 'late').json.groups).toEqual([
    { value: null, count: 59_999 },
    { value: true, count: 1 },
  ]);
  const fields = runCommand('shape').json.fields.map((field: any) => [field.path, field]);
  expect(Object.fromEntries(fields)).toMatchObject({
    '.parts[]': { count: 2 },
    '.parts[].rows[].id': { kinds: { number: 59_999, string: 1 }, min: 0, max: 59_999 },
    '.parts[].rows[].user.tags[]': { count: 59_998 },
    '.parts[].rows[].late': { count: 1 },
  });

  const typeErrorResult = runCommand('get', '-p', '.parts[].rows[] | select(.id >= 0)');
  expect([typeErrorResult.stdout, typeErrorResult.error.node.path]).toEqual([
    '',
    '.parts[0].rows[59000].id',
  ]);
});
