import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { open } from '../../dist/index.cjs';
import { createRecordArray, createRecords } from '../support/record-fixtures.ts';
import { BIN_PATH, createSandbox, TEST_DATA_DIRECTORY } from '../support/sandbox.ts';

const realDirectory = TEST_DATA_DIRECTORY && path.join(TEST_DATA_DIRECTORY, 'real');
const realFiles = realDirectory
  ? fs.readdirSync(realDirectory).filter((name) => /\.(json|ya?ml|toml|lock)$/.test(name))
  : [];

test.each(realFiles)('outline, where and get agree on every entry of %s', async (name) => {
  const document = await open(path.join(realDirectory!, name));
  const { entries } = await document.outline({ depth: 4, limit: 1500 });
  for (const { shadowed, ...entry } of entries) {
    expect(await document.where(entry.path)).toMatchObject(entry);
    if ('value' in entry && !entry.truncated) {
      expect(await document.get(entry.path)).toEqual(JSON.parse(JSON.stringify(entry.value)));
    }
  }
  const last = entries.at(-1)!;
  const result = createSandbox().run(['get', path.join(realDirectory!, name), '--path', last.path]);
  expect(result.json).toEqual(await document.get(last.path));
  document.close();
});

describe('outline', () => {
  test('paginates every node through nextArgv, with pages of at most 32 KB', () => {
    const sandbox = createSandbox({
      'a.json': JSON.stringify(Array(300).fill({ text: 'é'.repeat(500) })),
    });
    const paths: string[] = [];
    for (let argv = ['bifocal', '--paths', 'a.json']; argv; ) {
      const { json, stdout } = sandbox.run(argv.slice(1));
      expect(Buffer.byteLength(stdout)).toBeLessThanOrEqual(32 * 1024);
      expect(json.total).toBe(601);
      paths.push(...json.entries.map((entry: any) => entry.path));
      argv = json.nextArgv;
    }
    expect(new Set(paths).size).toBe(601);
    expect(paths).toHaveLength(601);
  });

  test('counts the nodes of a subtree that spans most of a large file', async () => {
    const document = await open({ text: `{"a":[[1],[2,3]],"b":${createRecordArray(3000)}}` });
    const getTotal = async (path: string, depth: number) =>
      (await document.outline({ path, depth })).total;
    expect(await getTotal('.b.items', 2)).toBe(1 + 3000 * 6);
    expect(await getTotal('.b', 9)).toBe(2 + 3000 * 8);
    expect(await getTotal('.', 2)).toBe(6);
  });

  test('marks a member as shadowed if a later member has the same key', () => {
    const { json } = createSandbox({ 'a.json': '{"a":1,"b":2,"a":3}' }).run(['outline', 'a.json']);
    expect(json.entries.map((entry: any) => entry.shadowed)).toEqual([
      undefined,
      true,
      undefined,
      undefined,
    ]);
  });
});

test.each([
  [
    'a.json',
    '{\n  "a": [1, 2],\n\n  "b": {"c": 3}\n}\n',
    { 1: '.', 2: '.a', '2:12': '.a[1]', '2:11': '.a[0]', 3: '.a[1]', 5: '.b.c' },
  ],
  [
    'a.jsonl',
    '{"a":1}\n\n{"a":2}\n',
    { 1: '.[0]', '1:1': '.[0]', 2: '.[0].a', 3: '.[1]', '3:99': '.[1].a' },
  ],
  [
    'a.yaml',
    'a:\n  - b: 1\n    c: 2\n# note\nd: 3\n',
    { 1: '.a', '1:1': '.a', 3: '.a[0].c', 4: '.a[0].c', 5: '.d' },
  ],
])('--at in %s', async (name, text, expected) => {
  const document = await open({ text }, { kind: name.slice(2) });
  const resolvedPaths = Object.keys(expected).map(async (position) => [
    position,
    (await document.where({ at: position })).path,
  ]);
  expect(Object.fromEntries(await Promise.all(resolvedPaths))).toEqual(expected);
});

test.each([
  ['.Nmae', ['.name'], true],
  ['.labels.app.kubernetes.io/name', ['.labels."app.kubernetes.io/name"'], true],
  ['.list.id', ['.list[0].id'], false],
  ['.list[2]', [], false],
])('%s suggests %j', (inputPath, suggestions, hasRetry) => {
  const value = { name: 1, labels: { 'app.kubernetes.io/name': 2 }, list: [{ id: 3 }, { id: 4 }] };
  const sandbox = createSandbox({ 'a.json': JSON.stringify(value) });
  const { error } = sandbox.run(['get', 'a.json', '--path', inputPath]);
  expect(error).toMatchObject({ kind: 'not_found', suggestions });
  expect(error.retryArgv && sandbox.run(error.retryArgv.slice(1)).status).toBe(
    hasRetry ? 0 : undefined,
  );
});

test.each(['.[0].zzz', '.[].zzz'])('the error for %s lists a duplicate key once', (path) => {
  const sandbox = createSandbox({ 'a.json': '[{"a": 1, "b": 2, "\\u0061": 3, "b": 4}]' });
  const { error } = sandbox.run(['get', 'a.json', '--path', path]);
  expect(error).toMatchObject({ kind: 'not_found', keys: ['a', 'b'] });
});

test('output over --max-output is rejected, with outline as the retry', () => {
  const sandbox = createSandbox({ 'a.json': createRecordArray(100) });
  const result = sandbox.run(['get', 'a.json', '--path', '.items', '--max-output', '1KB']);
  expect(result).toMatchObject({ status: 5, stdout: '', error: { limit: 1024 } });
  expect(sandbox.run(result.error.retryArgv.slice(1)).json).toMatchObject({
    path: '.items',
    total: 101,
  });
});

describe('a file large enough for worker threads', () => {
  const recordCount = 300_000;
  const lines = createRecords(recordCount);

  test('returns the same result from a file, a pipe and gzip', () => {
    const text = createRecordArray(recordCount);
    const sandbox = createSandbox({ 'a.json': text, 'a.json.gz': gzipSync(text, { level: 1 }) });
    const args = ['--path', '.items[299000].name'];
    const expected = { line: 299_002, col: 24, value: 'né 299000' };
    expect(sandbox.run(['where', 'a.json', ...args]).json).toMatchObject(expected);
    expect(sandbox.run(['where', 'a.json.gz', ...args]).json).toMatchObject(expected);
    expect(sandbox.run(['where', ...args], { input: text }).json).toMatchObject(expected);
    expect(fs.readdirSync(sandbox.temporaryDirectory)).toEqual([]);
  });

  test('reports the first invalid line, and counts all of them with --skip-invalid', () => {
    const text = lines.with(250_000, '{"cut').with(100_000, 'restarted').join('\n');
    const sandbox = createSandbox({ 'a.jsonl': text });
    const { error } = sandbox.run(['outline', 'a.jsonl']);
    expect(error).toMatchObject({ kind: 'parse', line: 100_001, col: 1 });
    expect(sandbox.run(error.retryArgv.slice(1)).json).toMatchObject({
      skipped: { count: 2, lines: [100_001, 250_001] },
      total: recordCount - 1,
    });
  });
});

test.skipIf(process.platform === 'win32')('a named pipe is accepted as a file argument', () => {
  const sandbox = createSandbox();
  const script = `"$0" "$1" get <(sleep 0.2; echo 'a: [1, 2]') --path '.a[1]'`;
  const result = spawnSync('bash', ['-c', script, process.execPath, BIN_PATH], {
    env: sandbox.env,
  });
  expect(result.stdout.toString()).toBe('2\n');
});

test('an open document ignores appended data, and reports a rewrite as a conflict', async () => {
  const sandbox = createSandbox({ 'a.jsonl': `${createRecords(20_000).join('\n')}\n` });
  const document = await open(sandbox.resolvePath('a.jsonl'));
  fs.appendFileSync(sandbox.resolvePath('a.jsonl'), '{"id":');
  expect(await document.get('[-1].id')).toBe(19_999);
  fs.writeFileSync(sandbox.resolvePath('a.jsonl'), `${createRecords(30_000, 'b').join('\n')}\n`);
  await expect(document.get('[-1].id')).rejects.toMatchObject({ kind: 'conflict' });
  document.close();
});

test('interactive output contains no control character from the input', () => {
  const sandbox = createSandbox({
    'a\x1b.json': JSON.stringify({ '\x1b[2J\x9b': '\x9b2J\u202e' }),
  });
  for (const command of ['get', 'outline']) {
    const { stdout } = sandbox.run([command, 'a\x1b.json', '--interactive'], {
      env: { FORCE_COLOR: '1' },
    });
    expect(stdout).toContain('2J');
    expect(stdout.replaceAll(/\p{Cc}\[\d+m|\n/gu, '')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});
