import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { applyPatch } from 'diff';
import { describe, expect, test } from 'vitest';
import { runShell } from '../support/fault-injection.ts';
import { createSandbox } from '../support/sandbox.ts';

const hasSetfacl = spawnSync('sh', ['-c', 'command -v setfacl']).status === 0;

test('.. after a symbolic link is the parent of its target', () => {
  const sandbox = createSandbox({
    'c.json': '{"a":"lexical"}',
    'real/c.json': '{"a":"kernel"}',
    'real/sub/schema.json': '{"required":["a"]}',
  });
  fs.symlinkSync('real/sub', sandbox.resolvePath('link'));
  const run = (line: string) => sandbox.run(line.split(' '));
  expect(run('get c.json -p .a --cwd link/..').json).toBe('kernel');
  expect(run('find kernel link/..').stdout).toContain('link/../c.json');
  expect(run('check c.json --schema link/../sub/schema.json').status).toBe(0);
  run('set link/../c.json -p .a --value 1');
  run('convert link/../c.json -o link/../out.yaml');
  expect(sandbox.read('real/out.yaml')).toBe('a: 1\n');
  expect(sandbox.read('c.json')).toBe('{"a":"lexical"}');
  expect(run('get missing/../c.json').error.errno).toBe('ENOENT');
  expect(run('get c.json/').error.errno).toBe('ENOTDIR');
});

describe('an output file is no more readable than its input', () => {
  const getOutputMode = (setupCommand: string): number => {
    const sandbox = createSandbox({ '.env': 'A=1\n' });
    runShell(sandbox, `umask 022; ${setupCommand}; bifocal convert .env -o out.json --approve`);
    expect(JSON.parse(sandbox.read('out.json'))).toEqual({ A: '1' });
    return fs.statSync(sandbox.resolvePath('out.json')).mode & 0o777;
  };

  test.each([
    ['chmod 400 .env', 0o600],
    ['chmod 640 .env', 0o640],
    ['chmod 644 .env', 0o644],
    ['chmod 600 .env; touch out.json', 0o600],
  ])('%s', (setupCommand, mode) => expect(getOutputMode(setupCommand)).toBe(mode));

  test
    .runIf(hasSetfacl)
    .each(['setfacl -m u:12345:--- .env', 'chmod 640 .env; setfacl -d -m u:12345:r .'])(
    '%s',
    (setupCommand) => expect(getOutputMode(setupCommand)).toBe(0o600),
  );
});

describe('a confidential file', () => {
  test.each([
    ['.env', 'A=secret\nB=1\nC=secret\n', 0o644],
    ['a.yaml', 'A: secret\nB: 1\nC: secret\n', 0o600],
  ])('has an applicable diff without context: %s', (name, content, mode) => {
    const sandbox = createSandbox({ [name]: content });
    fs.chmodSync(sandbox.resolvePath(name), mode);
    const { stdout, json } = sandbox.run(['set', name, '-p', '.B', '--value', '2', '--dry-run']);
    expect(stdout).not.toContain('secret');
    expect(applyPatch(content, json.plan.diff)).toBe(content.replace('1', '2'));
  });

  test.each([
    ['A=secret', 'set .env -p .B --value 2 --create --dry-run'],
    ['A=secret\nB=2', 'delete .env -p .B --dry-run'],
    ['A=secret\nB=1\nC=1\n', 'delete .env -p .[]|select(.=="1")'],
    ['A="secret\nB=1\n', 'set .env -p .B --value 2'],
    ['A=1\nB=secret\n#\n', 'delete .env --at 3'],
  ])('shows no other line of %j in %s', (content, line) => {
    const { stdout, stderr } = createSandbox({ '.env': content }).run(line.split(' '));
    expect(stdout + stderr).toContain('.env');
    expect(stdout + stderr).not.toContain('secret');
  });

  test('omits a line that only gains a comma, and marks the diff as incomplete', () => {
    const sandbox = createSandbox({ 'a.json': '{\n  "a": "secret"\n}\n' });
    fs.chmodSync(sandbox.resolvePath('a.json'), 0o600);
    const { plan } = sandbox.run('set a.json -p .b --value 2 --create --dry-run'.split(' ')).json;
    expect(plan).toMatchObject({
      diff: '--- a.json\n+++ a.json\n@@ -2,0 +3,1 @@\n+  "b": 2\n',
      diffTruncated: true,
    });
  });
});
