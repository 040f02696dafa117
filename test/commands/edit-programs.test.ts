import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { apply, edit } from '../../src/index.ts';
import { expectOnlyFiles, runShell } from '../support/fault-injection.ts';
import { createSandbox, TEST_DATA_DIRECTORY } from '../support/sandbox.ts';

const VALUES = '# top\nreplicas: 2 # zone\nhost: a\nimage:\n  tag: "1"\nbase: &b {x: 1}\nuse: *b\n';

describe('edit', () => {
  test('the result lists only the changed files, and a dry run adds one diff', () => {
    const files = {
      'd/a.yaml': 'n: 1\n',
      'd/b.json': '{"n": 2}',
      'd/c.toml': 'n = 1\n',
      'd/e.json': '',
      'd/f.txt': 'n',
    };
    const sandbox = createSandbox(files);
    const args = ['edit', '.n = $n', 'd', '--argjson', 'n', '2'];
    expect(sandbox.run([...args, '--dry-run']).json.plan.diff).toMatch(
      /a\.yaml\n@@.*\n-n: 1\n\+n: 2\n--- d\/c\.toml/,
    );
    const { status, json } = sandbox.run([...args, '--check', '--exclude', '*.toml']);
    const edits = [{ path: '.n', line: 1, before: 1, after: 2 }];
    expect([status, json]).toEqual([
      1,
      {
        changed: true,
        files: [{ file: 'd/a.yaml', format: 'yaml', edits, total: 1, truncated: false }],
        total: 1,
        truncated: false,
      },
    ]);
    expect(sandbox.read('d/a.yaml')).toBe('n: 1\n');
    expect(sandbox.run(sandbox.run(args).error.retryArgv.slice(1)).json.total).toBe(2);
    expect(sandbox.run([...args, '--check']).status).toBe(0);
  });

  test.each([
    ['.replicas', /type of a document/],
    ['{replicas}', /removes 7 of the 9 nodes/],
    ['.replica = 3', /similar to the existing key "replicas"/],
    ['.base.x = 2', /\.use\.x would change too/],
  ])('%s needs approval', (program, message) => {
    const sandbox = createSandbox({ 'v.yaml': VALUES });
    const { error } = sandbox.run(['edit', program, 'v.yaml']);
    expect([error.kind, error.message]).toEqual(['needs_approval', expect.stringMatching(message)]);
    expect(sandbox.read('v.yaml')).toBe(VALUES);
  });

  test('an ordinary new key, and a new root around the document, need no approval', () => {
    const sandbox = createSandbox({ 'v.yaml': VALUES });
    expect(sandbox.run(['edit', '.port = 1 | .host2 = "b"', 'v.yaml']).status).toBe(0);
    expect(sandbox.run(['edit', '{spec: .}', 'v.yaml']).status).toBe(0);
  });

  test('a directory walk skips read-only formats, and a rejected file has a retry', () => {
    const sandbox = createSandbox({
      'd/a.yaml': 'n: 1\n',
      'd/b.plist': Buffer.from('bplist00\t\b\0\0\0\0\0\0\x01\x01'),
      'd/c.logfmt': 'n=1\n',
      'd/e.md': '# Title\n',
      // A zstd frame with one uncompressed block.
      'd/f.json.zst': Buffer.from('\x28\xb5\x2f\xfd\x20\x02\x11\0\0{}', 'latin1'),
    });
    const { error } = sandbox.run(['edit', '.n = 2', 'd']);
    expect(error.file).toBe('d/e.md');
    expect(sandbox.run(error.retryArgv.slice(1)).json.files).toMatchObject([{ file: 'd/a.yaml' }]);
    expect(sandbox.run(['edit', '.n = 2', 'd/f.json.zst']).error.code).toBe('refused');
  });

  test('standard input is edited and printed', () => {
    const { stdout } = createSandbox().run(['edit', '.replicas += 1'], { input: VALUES });
    expect(stdout).toBe(VALUES.replace('2', '3'));
  });

  test('errors name the record, and have a retry where one exists', () => {
    const sandbox = createSandbox({ 'a.jsonl': '{"n":2}\n{"n":"x"}\n', 'b.json': '{' });
    expect(sandbox.run(['edit', '.n += 1', 'a.jsonl']).error).toMatchObject({
      kind: 'failed',
      file: 'a.jsonl',
      line: 2,
    });
    expect(sandbox.run(['edit', 'sort_by(.n)', 'a.jsonl']).error.retry).toContain('--slurp');
    expect(sandbox.run(['edit', '.m = 1', '.']).error.retry).toContain('--exclude');
    expect(sandbox.run(['edit', '.m = .nn', 'a.jsonl', '--strict']).error.kind).toBe('not_found');
    expect(sandbox.run(['edit', '.m = input', 'a.jsonl']).error.kind).toBe('usage');
    expect(sandbox.read('a.jsonl')).toBe('{"n":2}\n{"n":"x"}\n');
  });

  describe('on worker threads', () => {
    const env = { BIFOCAL_THREADS_FROM: '0' };
    const formatRecords = (formatRecord: (id: number) => string): string =>
      Array.from({ length: 30_000 }, (_, id) => `${formatRecord(id)}\n`).join('');
    const padding = 'x'.repeat(200);
    const linesByStep: string[] = [];
    const formatLines = (step: number): string => {
      linesByStep[step] ??= formatRecords(
        (id) => `{"id": ${id}, "text": "${padding}", "n": ${id * step}}`,
      );
      return linesByStep[step];
    };

    test('JSON Lines', () => {
      const sandbox = createSandbox({ 'a.jsonl': formatLines(1) });
      const failure = sandbox.run(
        ['edit', '.n += (if .id == 29000 then "x" else 1 end)', 'a.jsonl'],
        { env },
      );
      expect(failure.error.line).toBe(29_001);
      const { json } = sandbox.run(['edit', '.n *= $k', 'a.jsonl', '--argjson', 'k', '3'], { env });
      expect(json.files[0]).toMatchObject({ total: 29_999, truncated: true });
      expect(sandbox.read('a.jsonl') === formatLines(3)).toBe(true);
      expect(
        sandbox.run(['edit', 'select(.id == 25000) | .n = 0', 'a.jsonl'], { env }).json.files[0]
          .edits,
      ).toEqual([{ path: '.[25000].n', line: 25_001, before: 75_000, after: 0 }]);
      expect(sandbox.read('a.jsonl') === formatLines(3).replace('"n": 75000}', '"n": 0}')).toBe(
        true,
      );
      expectOnlyFiles(sandbox, 'a.jsonl');
    });

    test('an invalid or very long line, which only the exact index handles', () => {
      const longLine = `{"n": 1, "text": "${'x'.repeat(300_000)}"}\n`;
      const sandbox = createSandbox({ 'a.jsonl': `${formatLines(1)}{"n": }\n${longLine}` });
      const args = ['edit', '.n *= 2', 'a.jsonl'];
      expect(sandbox.run(args, { env }).error).toMatchObject({ kind: 'parse', line: 30_001 });
      sandbox.write('a.jsonl', formatLines(1) + longLine + formatLines(1));
      expect(sandbox.run(args, { env }).json.files[0].edits).toHaveLength(200);
      const expected = formatLines(2) + longLine.replace('1', '2') + formatLines(2);
      expect(sandbox.read('a.jsonl') === expected).toBe(true);
    });

    test('gzipped CSV with line breaks in its cells', () => {
      const cell = `"${padding}\n1,2"`;
      const sandbox = createSandbox({
        'a.csv.gz': gzipSync(`id,text\n${formatRecords((id) => `${id},${cell}`)}`),
      });
      sandbox.run(['edit', '{twice: (.id * 2), text}', 'a.csv.gz'], { env });
      const after = gunzipSync(fs.readFileSync(sandbox.resolvePath('a.csv.gz'))).toString();
      expect(after === `twice,text\n${formatRecords((id) => `${id * 2},${cell}`)}`).toBe(true);
    });
  });
});

describe('apply', () => {
  test.each([
    [
      'a.yaml',
      '- id: 1 # a\n  v: x\n- id: 2 # b\n  v: y\n',
      '[{"id":2,"v":"z"}]',
      '- id: 2 # b\n  v: z\n',
    ],
    ['a.yaml', '- a # a\n- b # b\n', '["b","a"]', '- b # b\n- a # a\n'],
    ['a.yaml', 'a: 0x10 # a\nb: 1.0\n', '{"b":1,"c":16}', 'c: 0x10 # a\nb: 1.0\n'],
    ['a.toml', '# a\na = 1\n[t]\nb = 2\n', 'a = 1\nt.b = 3\n', '# a\na = 1\n[t]\nb = 3\n'],
    ['a.jsonl', '{"a": 1}\n', '{"a":2}', '{"a": 2}\n'],
    ['a.csv', 'id,n\n"a",1.0\nb,2\n', '{"id":"a","n":1}\n{"id":"b","n":3}', 'id,n\n"a",1.0\nb,3\n'],
  ])('%s %j is edited to equal %j', (name, before, input, expected) => {
    const sandbox = createSandbox({ [name]: before });
    expect(sandbox.run(['apply', name], { input }).stderr).toBe('');
    expect(sandbox.read(name)).toBe(expected);
  });

  test.each([
    ['a: !Ref x # a\nb: 1\n', '{"a": "z", "b": 1}', 'a: !Ref z # a\nb: 1\n'],
    ['a: !Ref é # a\nb: x\n', 'a: !Sub é\nb: !Ref z\n', 'a: !Sub é # a\nb: !Ref z\n'],
    ['a: !A\n  k: 1\nb: !B x\nc:\n', 'a: {k: 1}\nb: x\nc: !C\n', 'a:\n  k: 1\nb: x\nc: !C\n'],
    ['a: # a\n  - k: 1\n', 'a: !A [!B {k: 1}]\n', 'a: !A # a\n  - !B\n    k: 1\n'],
  ])('%j receives the tags of %j', (before, input, expected) => {
    const sandbox = createSandbox({ 'a.yaml': before });
    expect(sandbox.run(['apply', 'a.yaml'], { input }).stderr).toBe('');
    expect(sandbox.read('a.yaml')).toBe(expected);
  });

  test('empty stdin, as from a failed upstream process, changes nothing', () => {
    const sandbox = createSandbox({ 'v.yaml': VALUES });
    expect(sandbox.run(['apply', 'v.yaml']).status).toBe(2);
    expect(sandbox.run(['apply', 'v.yaml', '--value', 'null']).error.kind).toBe('needs_approval');
    expect(sandbox.read('v.yaml')).toBe(VALUES);
  });

  const hasYq = /mikefarah/.test(spawnSync('yq', ['--version'], { encoding: 'utf8' }).stdout ?? '');
  test.skipIf(!hasYq || !TEST_DATA_DIRECTORY)(
    'one value that yq changes in a manifest is one line',
    () => {
      const before = fs.readFileSync(
        `${TEST_DATA_DIRECTORY}/real/kubernetes-manifests.yaml`,
        'utf8',
      );
      const sandbox = createSandbox({ 'k.yaml': before });
      runShell(
        sandbox,
        `yq '(select(document_index == 3) | .metadata.name) = "changed"' k.yaml | bifocal apply k.yaml`,
      );
      const lines = before.split('\n');
      expect(
        sandbox
          .read('k.yaml')
          .split('\n')
          .filter((line, index) => line !== lines[index]),
      ).toEqual(['  name: changed']);
    },
  );
});

test('the library edits with a program, and applies a value', async () => {
  const { cwd, read } = createSandbox({ 'a.yaml': 'n: 1 # a\n', 'b.toml': 'n = 1\n' });
  const options = { cwd, variables: { step: 2 } };
  await expect(edit('.n += $step', ['.'], options)).rejects.toMatchObject({
    kind: 'needs_approval',
  });
  expect((await edit('.n += $step', ['.'], { ...options, approve: true })).total).toBe(2);
  expect((await apply('a.yaml', { n: 4 }, { cwd, dryRun: true })).diff).toContain('+n: 4 # a');
  await apply('b.toml', { n: 3, list: [1] }, { cwd });
  expect([read('a.yaml'), read('b.toml')]).toEqual(['n: 3 # a\n', 'n = 3\nlist = [1]\n']);
});
