import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bifocal } from '../../src/commands/program.ts';
import { testProgram } from '../../src/kit/testing/index.ts';
import { createSandbox } from '../support/sandbox.ts';

const MAX_OUTPUT_BYTES = 32 * 1024;

function createNumberedFiles(
  count: number,
  formatName: (fileNumber: string) => string,
  text: string,
) {
  return Object.fromEntries(
    Array.from({ length: count }, (_, fileNumber) => [formatName(`${1000 + fileNumber}`), text]),
  );
}

describe('an ambiguous table', () => {
  test.each([
    [
      '1,2\n3,4\n',
      '--header-row',
      [
        [
          { column_1: '1', column_2: '2' },
          { column_1: '3', column_2: '4' },
        ],
        [{ 1: '3', 2: '4' }],
      ],
    ],
    ['a,b;c\nd,e;f\n', '--separator', [[{ a: 'd', 'b;c': 'e;f' }], [{ 'a,b': 'd,e', c: 'f' }]]],
  ])('%j returns a prompt, and every choice parses the file', (text, flag, expectedTables) => {
    const { run } = createSandbox({ 'a.csv': text });
    const result = run(['get', 'a.csv']);
    const { error, prompt } = JSON.parse(result.stderr);
    expect([result.status, error.file, error.line, prompt.flag]).toEqual([2, 'a.csv', 1, flag]);
    expect(prompt.choices.map(({ argv }: any) => run(argv.slice(1)).json)).toEqual(expectedTables);
    expect(prompt.choices.map(({ value }: any) => run(['get', 'a.csv', flag, value]).json)).toEqual(
      expectedTables,
    );
  });

  test('is parsed with the option selected at an interactive prompt', async () => {
    const tester = testProgram(bifocal);
    const file = createSandbox({ 'a.csv': '1,2\n3,4\n' }).resolvePath('a.csv');
    const args = ['get', file, '--path', '.[0].column_2', '--raw'];
    const { stdout } = await tester.run(args, { as: 'person', answers: { headerRow: '0' } });
    tester.dispose();
    expect(stdout).toBe('2\n');
  });
});

describe('an argument error', () => {
  test('in a command name is reported as unknown_command, unless a file has that name', () => {
    const { run, write } = createSandbox({ 'x.json': '{"a":1}' });
    expect(run(['outlin', 'x.json', '--path', '.a']).error).toMatchObject({
      code: 'unknown_command',
      suggestion: 'outline',
    });
    write('in/outlin', '[1]');
    expect(run(['outlin', '--cwd', 'in']).json).toEqual([1]);
  });

  test.each([
    ['get', 'x.json', '.a'],
    ['.a', 'x.json'],
    ['get', 'x.json', 'a'],
    ['.a', '--kind', 'json', 'x.json'],
  ])('%s %s has a positional path', (...args) => {
    expect(createSandbox({ 'x.json': '{"a": 1}' }).run(args).json).toBe(1);
  });

  test('a selector that is only valid as a program has a retry with query', () => {
    const { run } = createSandbox({ 'x.jsonl': '{"a": 1}\n{"a": 2}\n' });
    const runRetry = (args: string[]) => run(run(args).error.retryArgv.slice(1)).json;
    expect(runRetry(['get', 'x.jsonl', 'map(.a) | add'])).toBe(3);
    expect(runRetry(['count', '.[] | select(.a * 2 > 2)', 'x.jsonl'])).toBe(1);
    expect(run(['get', 'x.jsonl', '.[] | select(.a = 1)']).error.retry).toBeUndefined();
  });
});

describe('the output size for many files is bounded', () => {
  test('check lists failures first, and pagination returns every file once', () => {
    const { run } = createSandbox({
      ...createNumberedFiles(300, (fileNumber) => `a${fileNumber}.json`, '{}'),
      ...createNumberedFiles(60, (fileNumber) => `z${fileNumber}.json`, `[${'1,'.repeat(200)}x]`),
    });
    const fileResults: any[] = [];
    for (let args = ['check', '.']; args; ) {
      const { stdout, status, json } = run(args);
      expect([status, json.failed, json.total]).toEqual([1, 60, 360]);
      expect(stdout.length).toBeLessThan(MAX_OUTPUT_BYTES);
      fileResults.push(...json.files);
      args = json.nextArgv?.slice(1);
    }
    expect(fileResults.findIndex(({ ok }) => ok)).toBe(60);
    expect([fileResults.length, new Set(fileResults.map(({ file }) => file)).size]).toEqual([
      360, 360,
    ]);
  });

  test('the limit covers both the warnings and the violations of a file', () => {
    const record = `{"${'k'.repeat(80)}":1,"${'k'.repeat(80)}":2}\n`;
    const { run } = createSandbox({
      'a.jsonl': record.repeat(500),
      's.json': '{"additionalProperties":false}',
    });
    const { stdout, json } = run(['check', 'a.jsonl', '--schema', 's.json']);
    expect(json.files[0].totalViolations).toBe(500);
    expect(stdout.length).toBeLessThan(MAX_OUTPUT_BYTES);
  });

  test('the limit covers both the errors and the matches of find', () => {
    const { run } = createSandbox({
      'a.json': JSON.stringify(Array(300).fill('needle '.repeat(28))),
      ...createNumberedFiles(
        12,
        (fileNumber) => `z${fileNumber}.json`,
        `[${'1,'.repeat(200)}x${',1'.repeat(200)}]`,
      ),
    });
    const { stdout, json } = run(['find', 'needle', '.']);
    expect(stdout.length).toBeLessThan(MAX_OUTPUT_BYTES);
    expect([json.unread, json.total]).toEqual([12, 300]);
    expect(run(json.nextArgv.slice(1)).json.matches[0].path).toBe(`.[${json.matches.length}]`);
  });
});

test('diff rejects a --key that no item has, regardless of where the files differ', () => {
  const { run } = createSandbox({
    'a.json': '{"n":[1],"users":[{"name":"a"}],"none":[]}',
    'b.json': '{"n":[2],"users":[{"name":"a"}],"none":[]}',
  });
  const runDiff = (...args: string[]) => run(['diff', 'a.json', 'b.json', '--key', ...args]);
  expect(runDiff('nmae').error).toMatchObject({ kind: 'not_found', suggestions: ['name'] });
  expect(runDiff('name').json.total).toBe(1);
  expect(runDiff('name', '--path', '.users[]').json.equal).toBe(true);
  expect(runDiff('name', '--path', '.none').json.equal).toBe(true);
});

test('find prints a usage hint if the file precedes the pattern', () => {
  const { error } = createSandbox({ 'x.json': '{}' }).run(['find', 'x.json', 'name']);
  expect(error.hint).toBe('bifocal find name x.json');
});

test('the format prompt of diff applies only to the file that it names', () => {
  const { run } = createSandbox({ 'a.json': '[{"a":"1","b":"2"}]', export: 'a,b\n1,2\n' });
  const { prompt } = JSON.parse(run(['diff', 'a.json', 'export']).stderr);
  const { argv } = prompt.choices.find(({ value }: any) => value === 'csv');
  expect(run(argv.slice(1)).json.equal).toBe(true);
});

test('doctor reports which directory is not writable', () => {
  const { run, resolvePath, temporaryDirectory } = createSandbox({ file: '' });
  const runChecks = (env = {}) =>
    run(['doctor'], { env }).json.checks.map(({ name, ok }: any) => `${name} ${ok}`);
  expect(runChecks()).toEqual(['cache true', 'temporary true']);
  expect(runChecks({ TMPDIR: resolvePath('file') })).toEqual(['cache true', 'temporary false']);
  expect(fs.readdirSync(temporaryDirectory)).toEqual([]);
});

test('a query runs as a background operation with --async', () => {
  const { run } = createSandbox({ 'a.jsonl': '{}\n{}\n' });
  const { nextArgv } = run(['count', 'a.jsonl', '--async']).json;
  expect(run(nextArgv.slice(1)).json.result.count).toBe(2);
});
