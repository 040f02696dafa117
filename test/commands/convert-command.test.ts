import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

const ROWS = '[{"id":1,"user":{"name":"Ann"}},{"id":2}]';
const CSV = 'id,user.name\n1,Ann\n2,\n';

test('converts standard input', () => {
  expect(createSandbox().run(['convert', '--to', 'csv'], { input: ROWS }).stdout).toBe(CSV);
});

test('infers the format from the --output extension, and returns a result summary', () => {
  const sandbox = createSandbox({ 'in.json': ROWS });
  expect(sandbox.run(['convert', 'in.json', '-o', 'out.CSV']).json).toEqual({
    file: 'in.json',
    format: 'json',
    path: '.',
    to: 'csv',
    output: 'out.CSV',
    bytes: CSV.length,
    replaced: false,
    rows: 2,
    columns: 2,
  });
  expect(sandbox.read('out.CSV')).toBe(CSV);
  sandbox.run(['convert', 'in.json', '-o', 'out.csv.gz']);
  expect(gunzipSync(fs.readFileSync(sandbox.resolvePath('out.csv.gz'))).toString()).toBe(CSV);
});

test('prompts for the format and for the row path, and each choice succeeds', () => {
  const sandbox = createSandbox({ 'in.json': '{"a":[{"x":1}],"tags":["t"],"b":{"c":[{"y":2}]}}' });
  expect(JSON.parse(sandbox.run(['convert', 'in.json']).stderr).prompt.name).toBe('to');
  const { prompt } = JSON.parse(sandbox.run(['convert', 'in.json', '--to', 'csv']).stderr);
  const texts = prompt.choices.map(({ argv }: any) => sandbox.run(argv.slice(1)).stdout);
  expect(texts).toEqual(['x\n1\n', 'y\n2\n']);
});

test('overwriting a file requires approval of its current version', () => {
  const sandbox = createSandbox({ 'in.json': ROWS, 'out.csv': 'old' });
  const staleRetryArgv = sandbox.run(['convert', 'in.json', '-o', 'out.csv']).error.retryArgv;
  sandbox.write('out.csv', 'newer');
  const { status, error } = sandbox.run(staleRetryArgv.slice(1));
  expect([status, sandbox.read('out.csv')]).toEqual([7, 'newer']);
  expect(sandbox.run(error.retryArgv.slice(1)).json.replaced).toBe(true);
  expect(sandbox.read('out.csv')).toBe(CSV);
});

test('a dry run writes nothing', () => {
  const sandbox = createSandbox({ 'in.json': ROWS });
  expect(sandbox.run(['convert', 'in.json', '-o', 'out.csv', '--dry-run']).json.dryRun).toBe(true);
  expect(sandbox.run(['convert', 'in.json', '--to', 'csv', '--dry-run']).json.dryRun).toBe(true);
  expect(fs.readdirSync(sandbox.cwd)).toEqual(['in.json']);
});

test('a serialization error late in the input leaves stdout empty and the output file unchanged', () => {
  const rows = `{"a":[${'"some text",'.repeat(60_000)}null]}`;
  const sandbox = createSandbox({ 'in.json': rows, 'out.toml': 'old' });
  const { status, stdout, error } = sandbox.run(['convert', 'in.json', '--to', 'toml']);
  expect([status, stdout, error.path]).toEqual([1, '', '.a[60000]']);
  expect(sandbox.run(['convert', 'in.json', '-o', 'out.toml', '--approve']).status).toBe(1);
  expect([fs.readdirSync(sandbox.cwd), sandbox.read('out.toml')]).toEqual([
    ['in.json', 'out.toml'],
    'old',
  ]);
});

test('output over --max-output is rejected, with a retry that succeeds', () => {
  const sandbox = createSandbox({ 'in.json': ROWS });
  const { status, stdout, error } = sandbox.run([
    'convert',
    'in.json',
    '-t',
    'csv',
    '--max-output=9',
  ]);
  expect([status, stdout]).toEqual([5, '']);
  expect(sandbox.run(error.retryArgv.slice(1)).status).toBe(0);
});

test('--async completes with the result summary', () => {
  const sandbox = createSandbox({ 'in.json': ROWS });
  const { nextArgv } = sandbox.run(['convert', 'in.json', '-o', 'out.csv', '--async']).json;
  expect(sandbox.run(nextArgv.slice(1)).json.result).toMatchObject({ output: 'out.csv', rows: 2 });
  expect(sandbox.read('out.csv')).toBe(CSV);
});

test.skipIf(process.platform === 'win32')('SIGINT leaves no output file', async () => {
  // The input is small, but its indented YAML output is several gigabytes.
  const deepJson = `${'{"a":'.repeat(9000)}[${'0,'.repeat(300_000)}0]${'}'.repeat(9000)}`;
  const { cwd, env } = createSandbox({ 'in.json': deepJson });
  const args = [BIN_PATH, 'convert', 'in.json', '-o', 'out.yaml.gz'];
  const child = spawn(process.execPath, args, { cwd, env, stdio: 'ignore' });
  const exit = once(child, 'exit');
  await expect.poll(() => fs.readdirSync(cwd).length, { timeout: 20_000 }).toBe(2);
  child.kill('SIGINT');
  const [status, signal] = await exit;
  expect(status ?? signal).toBeOneOf([130, 'SIGINT']);
  expect(fs.readdirSync(cwd)).toEqual(['in.json']);
});

test('a table converted on worker threads is complete and in order', () => {
  const note = 'word '.repeat(40).trim();
  const ids = Array.from({ length: 125_000 }, (_, id) => id);
  const csv = `id,note\n${ids.map((id) => `${id},${note}\n`).join('')}`;
  const sandbox = createSandbox({ 'in.csv': csv });
  const lines = ids.map((id) => `{"id":"${id}","note":"${note}"}\n`).join('');
  expect(sandbox.run(['convert', 'in.csv', '--to', 'jsonl']).stdout === lines).toBe(true);
  expect(sandbox.run(['convert', 'in.csv', '--to', 'csv']).stdout === csv).toBe(true);
});
