import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { open } from '../../src/index.ts';
import { BIN_PATH, createSandbox, PROJECT_ROOT } from '../support/sandbox.ts';

/** Several batches. */
const ITEM_COUNT = 6000;

function createNumbersJson(count: number): string {
  return JSON.stringify(Array.from({ length: count }, (_, index) => index));
}

/** Runs Node with a heap of `megabytes`, and returns its status and the end of its output. */
function runWithSmallHeap(cwd: string, megabytes: number, args: string[]) {
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [`--max-old-space-size=${megabytes}`, ...args],
    { cwd, env: { HOME: cwd }, encoding: 'utf8', maxBuffer: 2 ** 28 },
  );
  return { status, output: stdout.slice(-500) + stderr };
}

describe('a long listing', () => {
  const files = { 'a.json': createNumbersJson(ITEM_COUNT) };

  test('equals the result of the library', async () => {
    const { run, resolvePath } = createSandbox(files);
    const file = resolvePath('a.json');
    const document = await open(file);
    const cases: Array<[string[], unknown]> = [
      [['outline'], await document.outline({ limit: 0 })],
      [['where', '-p', '.[]'], await document.where({ path: '.[]', limit: 0 })],
      [['find', '\\d'], await document.find({ pattern: '\\d', limit: 0 })],
    ];
    document.close();
    for (const [args, expected] of cases) {
      const { stdout } = run([...args, file, '--limit', '0', '--compact']);
      expect(stdout).toBe(`${JSON.stringify(expected)}\n`);
    }
  });

  test('has one item per line, and the command for the next page', () => {
    const args = ['outline', 'a.json', '--limit', '5500', '--offset', '3'];
    const { stdout, json } = createSandbox(files).run(args);
    expect(json.entries).toHaveLength(5500);
    expect(json).toMatchObject({ total: ITEM_COUNT + 1, truncated: true });
    expect(json.next).toContain('--offset 5503');
    expect(stdout.match(/^ {4}\{"path".*\},?$/gm)).toHaveLength(5500);
  });

  test('preserves number literals', () => {
    const { run } = createSandbox({
      'a.json': `[9007199254740993,${'0,'.repeat(ITEM_COUNT)}1.50]`,
    });
    const { stdout } = run(['outline', 'a.json', '--limit', '0']);
    expect(stdout).toMatch(/"value":9007199254740993\}.*"value":1\.50\}/s);
  });

  test('of several files has their errors and status', () => {
    const { run } = createSandbox({ ...files, 'b.json': '[' });
    const { status, json } = run(['find', '\\d', '.', '--limit', '0']);
    expect([status, json.matches.length]).toEqual([1, ITEM_COUNT]);
    expect(json).toMatchObject({ searched: 1, complete: false, errors: [{ file: 'b.json' }] });
  });

  test('has one note at its end in person mode', () => {
    const args = ['find', '\\d', 'a.json', '--limit', '5500', '--interactive'];
    const lines = createSandbox(files).run(args).stdout.trimEnd().split('\n');
    expect([lines[0], lines.length]).toEqual(['a.json', 5502]);
    expect(lines.at(-1)).toMatch(/^5500 of 6,000 shown/);
  });

  test('prints nothing if it exceeds --max-output', () => {
    const { run } = createSandbox(files);
    const args = ['outline', 'a.json', '--limit', '0', '--max-output'];
    const { stdout, error } = run([...args, '300KB']);
    expect([stdout.includes('entries'), error.code]).toEqual([false, 'output_too_large']);
    expect(run([...args, '1MB']).json.entries).toHaveLength(ITEM_COUNT + 1);
  });
});

describe('a listing that exceeds the heap', () => {
  // Each of the 1,500 paths has 30,000 characters.
  const key = 'k'.repeat(30_000);
  const files = { 'a.json': `{"${key}":${createNumbersJson(1500)}}` };

  test.each([
    [['outline', '--depth', '2', '--json']],
    [['find', '\\d', '--values', '--json']],
    [['where', '-p', '.[][]', '--interactive']],
  ])('is streamed by %j', (args) => {
    const { cwd } = createSandbox(files);
    const { status, output } = runWithSmallHeap(cwd, 32, [
      BIN_PATH,
      ...args,
      'a.json',
      '--limit=0',
    ]);
    expect([status, output]).toEqual([0, expect.stringContaining('[1499]')]);
  });

  test.each([
    'open("a.json").then((document) => document.outline({ depth: 2, limit: 0 }))',
    'find("\\\\d", ["a.json", "a.json"], { limit: 0 })',
  ])('is too_large in the library: %s', (call) => {
    const { cwd } = createSandbox(files);
    const library = JSON.stringify(join(PROJECT_ROOT, 'dist', 'index.cjs'));
    const script = `const { open, find } = require(${library});
      ${call}.catch((error) => console.log(error.kind, error.code));`;
    expect(runWithSmallHeap(cwd, 64, ['-e', script])).toEqual({
      status: 0,
      output: 'too_large memory\n',
    });
  });
});
