import fs from 'node:fs';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { check, edit, find, open, RawJson } from '../../dist/index.cjs';
import { createRecordArray } from '../support/record-fixtures.ts';
import { createSandbox, PROJECT_ROOT } from '../support/sandbox.ts';

const dataDirectory = `${PROJECT_ROOT}/examples/data`;

test.each<[string, object, string[]]>([
  ['outline', { path: '.orders', depth: 2 }, ['--path', '.orders', '--depth', '2']],
  ['where', { at: '11' }, ['--at', '11']],
  ['count', { path: '.orders[]', by: '.status' }, ['--path', '.orders[]', '--by', '.status']],
  ['shape', {}, []],
  ['find', { pattern: 'yard' }, ['yard']],
])('%s returns the same result as its command', async (method, options, args) => {
  const document: any = await open('shop.json', { cwd: dataDirectory });
  const commandResult = createSandbox().run([
    method,
    ...args,
    'shop.json',
    '--cwd',
    dataDirectory,
  ]).json;
  expect(JSON.parse(JSON.stringify(await document[method](options)))).toEqual(commandResult);
  document.close();
});

test('opens bytes, text and streams, and preserves number literals', async () => {
  const text = '{"id": 9007199254740993, "n": 2}';
  for (const input of [Buffer.from(text), { text }, Readable.from([Buffer.from(text)])]) {
    const document = await open(input);
    expect(await document.json()).toBe('{"id":9007199254740993,"n":2}');
    expect(await document.where('.id')).toMatchObject({ value: { text: '9007199254740993' } });
    expect(await document.where('.n')).toMatchObject({ value: 2 });
  }
});

test('diffs, converts and edits in memory', async () => {
  const before = await open({ text: 'a: 1 # one\nb: [x]\n' });
  const edited = await before.edited({ path: '.a', value: new RawJson('2.50') });
  expect(edited.toString()).toBe('a: 2.50 # one\nb: [x]\n');
  expect((await before.diff(await open(edited))).changes).toMatchObject([{ path: '.a' }]);
  expect(await before.convert({ to: 'toml' })).toBe('a = 1\nb = ["x"]\n');
  expect(await before.types({ to: 'typescript' })).toContain('b: string[]');
});

test('overwriting a file and editing multiple matches require approval', async () => {
  const sandbox = createSandbox({ 'a.json': '[{"n": 1}, {"n": 2}]', 'a.csv': 'old' });
  const document = await open(sandbox.resolvePath('a.json'));
  const conversion = { to: 'csv', output: sandbox.resolvePath('a.csv') } as const;
  const approvalError = { kind: 'needs_approval' };
  await expect(document.convertToFile(conversion)).rejects.toMatchObject(approvalError);
  expect(sandbox.read('a.csv')).toBe('old');
  await document.convertToFile({ ...conversion, approve: true });
  expect(sandbox.read('a.csv')).toBe('n\n1\n2\n');

  const change = { path: '.[].n', value: 0 };
  await expect(edit(sandbox.resolvePath('a.json'), change)).rejects.toMatchObject(approvalError);
  await edit(sandbox.resolvePath('a.json'), change, { approve: true });
  await edit(sandbox.resolvePath('a.json'), { path: '.[0]', delete: true, expect: { n: 0 } });
  await edit(sandbox.resolvePath('a.json'), { patch: [{ op: 'add', path: '/-', value: 7 }] });
  expect(sandbox.read('a.json')).toBe('[{"n": 0}, 7]');
});

test('checks and searches directories', async () => {
  const sandbox = createSandbox({ 'a.json': '{"k": "x",}', 'b/c.yaml': 'k: x\n' });
  expect(await check(['.'], { cwd: sandbox.cwd })).toMatchObject({
    ok: false,
    checked: 2,
    failed: 1,
  });
  expect((await find('x', ['.'], { cwd: sandbox.cwd })).total).toBe(2);
});

test('an aborted signal cancels a long read, and no file is written', async () => {
  const sandbox = createSandbox({ 'a.json': createRecordArray(30_000) });
  const controller = new AbortController();
  const options = { signal: controller.signal, breathMs: 0, progress: () => controller.abort() };
  await expect(open(sandbox.resolvePath('a.json'), options)).rejects.toMatchObject({
    name: 'AbortError',
  });
  expect(fs.readdirSync(sandbox.cwd)).toEqual(['a.json']);
});
