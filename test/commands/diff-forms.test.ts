import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';

const hasPatch = spawnSync('patch', ['--version']).status === 0;
const FILES = {
  'a.yaml': '# sizing\nreplicas: 2 # per zone\n"a/b~": [1, 2, 3]\n',
  'b.json': '{"a/b~": [2, 3, 12345678901234567890], "replicas": 3}',
};

test('set --patch applies the output of --to patch', () => {
  const { run } = createSandbox(FILES);
  const patch = run(['diff', 'a.yaml', 'b.json', '--to', 'patch', '--exit-code']);
  expect(patch.status).toBe(1);
  expect(run(['set', 'a.yaml', '--patch', '-'], { input: patch.stdout }).status).toBe(0);
  expect(run(['diff', 'a.yaml', 'b.json', '--to', 'patch', '--exit-code'])).toMatchObject({
    status: 0,
    stdout: '[]\n',
  });
});

test('a patch changes the text of a YAML anchor once', () => {
  const createYaml = (items: string): string => `a: &x [${items}]\nb: *x\n`;
  const { run, read } = createSandbox({ 'a.yaml': createYaml('1'), 'b.yaml': createYaml('1, 2') });
  const input = run(['diff', 'a.yaml', 'b.yaml', '--to', 'patch']).stdout;
  run(['set', 'a.yaml', '--patch', '-', '--approve'], { input });
  expect(read('a.yaml')).toBe(createYaml('1, 2'));
});

test('a patch cannot be partial, or address the matches of a selector', () => {
  const { run } = createSandbox(FILES);
  for (const option of ['--limit=1', '--path=.[]'])
    expect(run(['diff', 'a.yaml', 'b.json', '--to=patch', option]).error.code).toBe(
      'conflicting_options',
    );
});

test.skipIf(!hasPatch)('patch applies the output of --to unified', () => {
  const { run, cwd, read } = createSandbox(FILES);
  const { stdout } = run(['diff', 'a.yaml', 'b.json', '--to', 'unified']);
  expect(stdout).toMatch(/^--- a.yaml\n\+\+\+ b.json\n@@ -1,3 \+1,3 @@\n # sizing\n/);
  expect(spawnSync('patch', ['a.yaml'], { cwd, input: stdout }).status).toBe(0);
  expect(read('a.yaml')).toBe(
    '# sizing\nreplicas: 3 # per zone\n"a/b~": [2, 3, 12345678901234567890]\n',
  );
  expect(run(['diff', 'a.yaml', 'b.json', '--to', 'unified']).stdout).toBe('');
});

test('every form reports an annotation, and none shows another line of a .env file', () => {
  const { run } = createSandbox({
    'a.env': 'S=secret\nA=$HOME\n',
    'b.env': "S=secret\nA='$HOME'\n",
    'c.env': 'S=secret\nA=c\n',
  });
  const args = ['diff', 'a.env', 'b.env', '--exit-code'];
  expect(run([...args, '--interactive']).stdout).toContain('- "$HOME" (expands $HOME)');
  expect(run([...args, '--to=unified']).stdout).toContain(
    '@@ -2,1 +2,1 @@ .A\n-"$HOME" (expands $HOME)\n+"$HOME"\n',
  );
  const patch = run([...args, '--to=patch']);
  expect([patch.status, patch.json]).toEqual([1, []]);
  expect(JSON.parse(patch.stderr).warning).toMatchObject({
    code: 'omitted_annotations',
    paths: ['.A'],
  });
  expect(run(['diff', 'a.env', 'c.env', '--to=unified']).stdout).not.toContain('secret');
});

test('--limit 0 lists more changes than fit in the heap', () => {
  const createNumbers = (offset: number): string =>
    JSON.stringify(Array.from({ length: 100_000 }, (_, index) => offset + index));
  const { run } = createSandbox({ 'a.json': createNumbers(0), 'b.json': createNumbers(1e6) });
  const env = { NODE_OPTIONS: '--max-old-space-size=32' };
  const { status, json } = run(['diff', 'a.json', 'b.json', '--limit', '0', '--exit-code'], {
    env,
  });
  expect([status, json.equal, json.total, json.changes.length]).toEqual([
    1,
    false,
    100_000,
    100_000,
  ]);
});
