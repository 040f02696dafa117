import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { createRecordArray, SPOOLED_RECORD_COUNT } from '../support/record-fixtures.ts';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

const aliasBomb = [...'bcdefghij']
  .map((name, index) => `${name}: &${name} [${Array(10).fill(`*${'abcdefghi'[index]}`)}]`)
  .join('\n');

test.each<[string, string, string | Uint8Array, number, string, string]>([
  ['empty', 'a.json', '', 1, 'parse', 'empty'],
  ['blank', 'a.json', ' // nothing\n', 1, 'parse', 'empty'],
  ['truncated', 'a.json', '{"a": [1, 2', 1, 'parse', 'unterminated'],
  ['truncated in a string', 'a.json', '{"a": "b', 1, 'parse', 'unterminated'],
  ['binary', 'a.json', Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0, 1]), 1, 'parse', 'binary'],
  ['binary with no format', 'a.bin', Buffer.from([0x7f, 0x45, 0, 2]), 1, 'parse', 'binary'],
  ['not UTF-8', 'a.yaml', Buffer.from('a: caf\xe9\n', 'latin1'), 1, 'parse', 'encoding'],
  ['truncated gzip', 'a.json.gz', gzipSync('[1,2,3]').subarray(0, 15), 1, 'parse', 'gzip'],
  ['too deep', 'a.json', '['.repeat(100_000), 5, 'too_large', 'too_deep'],
  ['too deep YAML', 'a.yaml', '['.repeat(2000) + ']'.repeat(2000), 5, 'too_large', 'too_deep'],
  ['a key of 20 MB', 'a.json', `{"${'k'.repeat(20e6)}":1}`, 5, 'too_large', 'too_long'],
])('rejects invalid input: %s', (_, name, content, status, kind, code) => {
  const result = createSandbox({ [name]: content }).run(['outline', name]);
  expect(result).toMatchObject({ status, stdout: '', error: { kind, code, file: name } });
  expect(result.stderr).not.toMatch(/\bat .*:\d+:\d+\)/);
});

test('an alias bomb is rejected', () => {
  const result = createSandbox({ 'a.yaml': `a: &a [x, x]\n${aliasBomb}\n` }).run(['get', 'a.yaml']);
  expect(result).toMatchObject({ status: 5, stdout: '', error: { kind: 'too_large' } });
});

test.each([
  ['missing.json', /no such file/],
  ['subdir', /directory/],
])('%s is an io error', (name, message) => {
  const result = createSandbox({ 'subdir/a.json': '1' }).run(['get', name]);
  expect(result).toMatchObject({ status: 3, stdout: '', error: { kind: 'io', line: null } });
  expect(result.error.message).toMatch(message);
});

test.skipIf(process.platform === 'win32')('an unreadable file is an io error', () => {
  const sandbox = createSandbox({ 'a.json': '1' });
  fs.chmodSync(sandbox.resolvePath('a.json'), 0);
  fs.chmodSync(sandbox.home, 0o755);
  // Root bypasses file permissions, so the process runs as uid 65534, from a copy of `dist` that
  // this user can read.
  fs.cpSync(path.dirname(BIN_PATH), sandbox.resolvePath('dist'), { recursive: true });
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ['dist/bin.cjs', 'get', 'a.json'],
    {
      cwd: sandbox.cwd,
      env: sandbox.env,
      encoding: 'utf8',
      uid: process.getuid?.() === 0 ? 65534 : undefined,
    },
  );
  expect({ status, stdout }).toEqual({ status: 3, stdout: '' });
  expect(JSON.parse(stderr).error.message).toMatch(/permission denied/);
});

test('a syntax error in a very long line has a short excerpt and the exact column', () => {
  const text = `[${'"é",'.repeat(6_000_000)}oops,${'1,'.repeat(1000)}1]`;
  const result = createSandbox({ 'a.json': text }).run(['get', 'a.json']);
  expect(result.error).toMatchObject({ line: 1, col: 24_000_002, code: 'unexpected' });
  expect(result.error.source_line).toMatch(/^….*"é",oops,1.*…$/);
  expect(result.stderr.length).toBeLessThan(1500);
});

test.each([
  ['truncated', (file: string) => fs.truncateSync(file, 1_000_000)],
  ['overwritten', (file: string) => fs.writeFileSync(file, createRecordArray(50_000, 'b'))],
])('a file that is %s during output is a conflict', async (_, modifyFile) => {
  const sandbox = createSandbox({ 'a.json': createRecordArray(50_000) });
  const child = spawn(process.execPath, [BIN_PATH, 'get', 'a.json'], {
    cwd: sandbox.cwd,
    env: sandbox.env,
  });
  let stderr = '';
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  await once(child.stdout, 'readable');
  modifyFile(sandbox.resolvePath('a.json'));
  child.stdout.resume();
  expect((await once(child, 'close'))[0]).toBe(8);
  expect(JSON.parse(stderr).error).toMatchObject({ kind: 'conflict', code: 'changed' });
});

test('an unwritable temporary directory is reported as the cause', () => {
  const sandbox = createSandbox();
  const env = { TMPDIR: sandbox.resolvePath('missing'), TEMP: sandbox.resolvePath('missing') };
  const result = sandbox.run(['outline'], { input: createRecordArray(SPOOLED_RECORD_COUNT), env });
  expect(result).toMatchObject({ status: 3, stdout: '' });
  expect(result.error.message).toMatch(/temporary directory/);
});

test('an invalid sequence in UTF-8 text is not detected as another encoding', () => {
  const bytes = Buffer.concat([
    Buffer.from('"café"\n"caf'),
    Buffer.of(0xc3),
    Buffer.from('\n"thé"\n'),
  ]);
  const sandbox = createSandbox({ 'a.jsonl': bytes });
  const { error } = sandbox.run(['get', 'a.jsonl']);
  expect(error).toMatchObject({ code: 'encoding', line: 2, col: 5 });
  expect(sandbox.run(error.retryArgv.slice(1)).json).toEqual(['café', 'thé']);
});
