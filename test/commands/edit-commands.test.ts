import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { createSetOperation, editSource } from '../../src/edit/edit-file.ts';
import { openSource } from '../../src/source/open.ts';
import type { Sandbox } from '../support/processes.ts';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

function spawnCli({ cwd, env }: Sandbox, args: string[]): ChildProcess {
  return spawn(process.execPath, [BIN_PATH, ...args], { cwd, env, stdio: 'ignore' });
}

const createRecordsJson = (count: number): string =>
  JSON.stringify(
    Array.from({ length: count }, (_, id) => ({ id, text: 'x'.repeat(80) })),
    null,
    1,
  );

test('reports each edit, and does not rewrite the file if nothing changes', () => {
  const sandbox = createSandbox({ 'a.yaml': 'x: 1\nn: 2.50\n' });
  const args = ['set', 'a.yaml', '--path', '.n', '--value', '{"k": 1.0}'];
  expect(sandbox.run([...args, '--compact']).stdout).toContain(
    '"changed":true,"edits":[{"path":".n","line":2,"before":2.50,"after":{"k":1.0}}]',
  );
  const { ino } = fs.statSync(sandbox.resolvePath('a.yaml'));
  expect(sandbox.run(args).json).toMatchObject({ changed: false, edits: [] });
  expect(fs.statSync(sandbox.resolvePath('a.yaml')).ino).toBe(ino);
});

test('a misspelled path has suggestions but no retry; a --value that is not JSON has a retry', () => {
  const sandbox = createSandbox({ 'a.json': '{"name": 1}' });
  const { error } = sandbox.run(['delete', 'a.json', '--path', '.nane']);
  expect(error).toMatchObject({ kind: 'not_found', suggestions: ['.name'] });
  expect(error.retry).toBeUndefined();
  sandbox.run(
    sandbox.run(['set', 'a.json', '--path', '.name', '--value', 'Ann']).error.retryArgv.slice(1),
  );
  expect(sandbox.read('a.json')).toBe('{"name": "Ann"}');
});

test('--dry-run returns a unified diff that applies to the file', () => {
  const before = createRecordsJson(40);
  const sandbox = createSandbox({ 'a.json': before });
  const args = [
    'set',
    'a.json',
    '--path',
    '.[] | select(.id < 2 or .id > 38 or .id == 20) | .id',
    '--value',
    '[1]',
  ];
  const { plan } = sandbox.run([...args, '--dry-run']).json;
  expect(sandbox.read('a.json')).toBe(before);
  expect(sandbox.run([...args, '--dry-run', '--interactive']).stdout).toBe(plan.diff);
  sandbox.run([...args, '--approve']);
  expect(plan.diff.match(/^@@/gm)).toHaveLength(3);
  expect(applyPatch(before, plan.diff)).toBe(sandbox.read('a.json'));
});

test('the approval error for multiple matches also reports an aliased path', () => {
  const sandbox = createSandbox({ 'a.yaml': 'base: &b {n: 1}\njob: {<<: *b, m: 2}\n' });
  const { error } = sandbox.run(['delete', 'a.yaml', '--path', '.job[]']);
  expect(error.message).toMatch(/matches 2 nodes.* so \.base\.n would change too/);
});

test('editing an aliased value requires approval of the current plan', () => {
  const sandbox = createSandbox({ 'a.yaml': 'base: &b {n: 1}\njob: {<<: *b}\n' });
  const { status, error } = sandbox.run(['set', 'a.yaml', '--path', '.job.n', '--value', '2']);
  expect([status, error.details.alsoChanged]).toEqual([7, ['.base.n']]);
  sandbox.write('a.yaml', 'base: &b {n: 1}\njob: {<<: *b}\nmore: *b\n');
  const retryResult = sandbox.run(error.retryArgv.slice(1));
  expect(retryResult.status).toBe(7);
  sandbox.run(retryResult.error.retryArgv.slice(1));
  expect(sandbox.read('a.yaml')).toBe('base: &b {n: 2}\njob: {<<: *b}\nmore: *b\n');
  expect(sandbox.run(['delete', 'a.yaml', '--path', '.base']).status).toBe(7);
});

test('a failed --expect or patch test leaves the file unchanged', () => {
  const sandbox = createSandbox({ 'a.toml': 'a = 1\nb = 2.0\n' });
  const input = '[{"op": "remove", "path": "/a"}, {"op": "test", "path": "/b", "value": 3}]';
  expect(sandbox.run(['set', 'a.toml', '--patch', '-'], { input }).error.kind).toBe('conflict');
  expect(
    sandbox.run(['delete', 'a.toml', '--path', '.b', '--expect', '3']).error.actual.value,
  ).toBe(2);
  expect(sandbox.read('a.toml')).toBe('a = 1\nb = 2.0\n');
  sandbox.run(['delete', 'a.toml', '--path', '.b', '--expect', '2']);
  expect(sandbox.read('a.toml')).toBe('a = 1\n');
});

test('editing stdin writes the edited text to stdout', () => {
  const { stdout } = createSandbox().run(['set', '--path', '.[].a', '--value', '0'], {
    input: '[{"a":1}, {"a":2}]',
  });
  expect(stdout).toBe('[{"a":0}, {"a":0}]');
});

test.each<[string, (text: string) => Buffer, string[]]>([
  ['a UTF-8 BOM', (text) => Buffer.from(`\ufeff${text}`), []],
  ['UTF-16LE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le'), []],
  ['UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(), []],
  ['Latin-1', (text) => Buffer.from(text, 'latin1'), ['--encoding', 'latin1']],
])('preserves %s', (_, encode, options) => {
  const sandbox = createSandbox({ 'a.yaml': encode('é: x\r\n') });
  sandbox.run(['set', 'a.yaml', '--path', '.é', '--string', 'ü', ...options]);
  expect(fs.readFileSync(sandbox.resolvePath('a.yaml'))).toEqual(encode('é: ü\r\n'));
});

test('preserves gzip compression and the lines that --skip-invalid skips', () => {
  const sandbox = createSandbox({ 'a.jsonl.gz': gzipSync('1\n{oops\n2\n3\n') });
  sandbox.run(['delete', 'a.jsonl.gz', '--path', '.[1]', '--skip-invalid']);
  expect(gunzipSync(fs.readFileSync(sandbox.resolvePath('a.jsonl.gz'))).toString()).toBe(
    '1\n{oops\n3\n',
  );
});

test('rejects text that the encoding cannot represent or round-trip', () => {
  // 0x8790 is the NEC duplicate of the Shift_JIS character 0x81e0, so it does not round-trip.
  const nonCanonicalBytes = Buffer.from('a: \x87\x90\nb: 1\n', 'latin1');
  const sandbox = createSandbox({ 'a.yaml': 'b: 1\n', 'j.yaml': nonCanonicalBytes });
  const getSetErrorCode = (file: string, text: string, encoding: string): string =>
    sandbox.run(['set', file, '--path', '.b', '--string', text, '--encoding', encoding]).error.code;
  expect([
    getSetErrorCode('a.yaml', '日', 'latin1'),
    getSetErrorCode('j.yaml', 'x', 'sjis'),
  ]).toEqual(['refused', 'refused']);
  expect(fs.readFileSync(sandbox.resolvePath('j.yaml'))).toEqual(nonCanonicalBytes);
});

test('editing a stale source is a conflict', async () => {
  const sandbox = createSandbox({ 'a.json': '[1]' });
  const source = await openSource(sandbox.resolvePath('a.json'));
  sandbox.write('a.json', '[1, 2]');
  await expect(
    editSource(source, createSetOperation({ path: '.[0]', value: '0' })),
  ).rejects.toMatchObject({
    kind: 'conflict',
  });
  source.close();
  expect(sandbox.read('a.json')).toBe('[1, 2]');
});

test('each of 8 concurrent edits is applied or reports a conflict', async () => {
  const sandbox = createSandbox({ 'a.json': '[]' });
  const ids = Array.from({ length: 8 }, (_, id) => id);
  const statuses = await Promise.all(
    ids.map(
      async (id) =>
        (
          await once(
            spawnCli(sandbox, ['set', 'a.json', '-p', '.', '--append', '--value', `${id}`]),
            'exit',
          )
        )[0],
    ),
  );
  expect(statuses.filter((status) => status !== 0 && status !== 8)).toEqual([]);
  expect(new Set(JSON.parse(sandbox.read('a.json')))).toEqual(
    new Set(ids.filter((id) => statuses[id] === 0)),
  );
  expect(statuses).toContain(0);
  expect(fs.readdirSync(sandbox.cwd)).toEqual(['a.json']);
});

test('SIGKILL during the write leaves the file intact, and the next edit removes the temporary file', async () => {
  const before = createRecordsJson(100_000);
  const sandbox = createSandbox({ 'a.json': before });
  const args = ['set', 'a.json', '--path', '.[0].id', '--value'];
  const child = spawnCli(sandbox, [...args, '7']);
  const watcher = fs.watch(sandbox.cwd, () => child.kill('SIGKILL'));
  await once(child, 'exit');
  watcher.close();
  expect([before, before.replace('0', '7')].includes(sandbox.read('a.json'))).toBe(true);
  expect(sandbox.run([...args, '8']).status).toBe(0);
  expect(sandbox.read('a.json') === before.replace('0', '8')).toBe(true);
  expect(fs.readdirSync(sandbox.cwd)).toEqual(['a.json']);
});

test.skipIf(process.platform === 'win32')(
  'exceeding the file size limit leaves the original file unchanged',
  async () => {
    const before = createRecordsJson(2000);
    const sandbox = createSandbox({ 'a.json': before });
    const args = [process.execPath, BIN_PATH, 'delete', 'a.json', '--path', '.[0]'];
    const child = spawn('sh', ['-c', 'ulimit -f 64; exec "$@"', 'sh', ...args], {
      cwd: sandbox.cwd,
      env: sandbox.env,
      stdio: 'ignore',
    });
    expect((await once(child, 'exit'))[0]).toBe(3);
    expect(sandbox.read('a.json')).toBe(before);
    expect(fs.readdirSync(sandbox.cwd)).toEqual(['a.json']);
  },
);
