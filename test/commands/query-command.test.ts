import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { connectMcpClient } from '../support/mcp-client.ts';
import { startProcess } from '../support/processes.ts';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

const FILES = {
  'a.jsonl': '{"id":1,"name":"x"}\n{"id":2,"name":"y"}\n',
  'a.csv': 'zip,qty\n00501,9\n10001,10\n20002,\n',
  'a.yaml':
    '# service\nkind: web # main\nspec:\n  # capacity\n  count: 1 # few\n  base: &b [1]\n  copy: *b\n',
  'a.toml': '# settings\n[x]\nb = 0x10 # hex\n',
  'lib/m.jq': 'def next: input;',
  'program.jq': '.id # comment\n',
};

describe('options and formats', () => {
  test.each<[string[], string]>([
    [
      [
        '-nc',
        '$ARGS',
        '--arg',
        'a',
        '-b=c',
        '--argjson',
        'n',
        '1.0',
        '--args',
        'x',
        '--jsonargs',
        '[]',
      ],
      '{"positional":["x",[]],"named":{"a":"-b=c","n":1.0}}\n',
    ],
    [['-j', '.name', 'a.jsonl'], 'xy'],
    [['-n', '--tab', '-S', '{b: 1, a: 2}'], '{\n\t"a": 2,\n\t"b": 1\n}\n'],
    [['-f', 'program.jq', 'a.jsonl'], '1\n2\n'],
    [['-L', 'lib', 'import "m" as m; [.id, m::next.id]', 'a.jsonl'], '[1,2]\n'],
    [['-Rs', 'length', 'a.jsonl', 'a.csv'], '72\n'],
    [
      ['-n', '--rawfile', 't', 'program.jq', '--slurpfile', 'c', 'a.csv', '[$t[:3], $c[0].qty]'],
      '[".id",9]\n',
    ],
    [['-s', 'map(.qty | location | [.line, .col, .path])[1]', 'a.csv'], '[3,7,".[1].qty"]\n'],
    [['.qty', 'a.csv', '--text', 'qty'], '"9"\n"10"\n""\n'],
    [['{name, id: (.id * 100)}', 'a.jsonl', '--to', 'table'], 'name   id\nx     100\ny     200\n'],
    [['-s', '.', 'a.jsonl', '--to', 'csv'], 'id,name\n1,x\n2,y\n'],
    [['.', 'a.yaml', '--to', 'yaml'], FILES['a.yaml']],
    [
      ['.spec | .count = 2 | del(.base)', 'a.yaml', '--to', 'yaml'],
      '# capacity\ncount: 2 # few\ncopy: &b [1]\n',
    ],
    [['.spec | {copy}', 'a.yaml', '--to', 'yaml'], 'copy: &b [1]\n'],
    [['.', 'a.toml', '--to', 'toml'], FILES['a.toml']],
  ])('%j', (args, expected) => {
    const { stdout, stderr } = createSandbox(FILES).run(['q', ...args]);
    expect({ stdout: stdout.replaceAll('\r\n', '\n'), stderr }).toEqual({
      stdout: expected,
      stderr: '',
    });
  });

  test('shape reports numeric columns, and convert --typed applies them', () => {
    const { run } = createSandbox(FILES);
    const { fields } = run(['shape', 'a.csv']).json;
    expect(fields[2]).not.toHaveProperty('columnType');
    expect(fields[3]).toMatchObject({ columnType: 'number', min: 9, max: 10 });
    const args = ['convert', 'a.csv', '--typed', '--to', 'json', '--path', '.[].qty'];
    expect(run(args).json).toEqual([9, 10, null]);
  });
});

describe('errors', () => {
  test('each --text retry keeps the earlier columns and the variables', () => {
    const { run } = createSandbox({ 'a.csv': `a,b\n${'1,2\n'.repeat(10_000)}x,2\n1,y\n` });
    const first = run(['q', '-s', '[last.b, $v]', '--arg', 'v', 'w', 'a.csv']).error;
    expect(first).toMatchObject({ code: 'column_type', file: 'a.csv', line: 10_002 });
    const second = run(first.retryArgv.slice(1)).error;
    expect(run(second.retryArgv.slice(1)).json).toEqual(['y', 'w']);
  });

  test('the retry excludes an unreadable file, and filters apply to other commands', () => {
    const { run } = createSandbox({ 'd/a.json': '1', 'd/s/b [1].json': '{', 'd/c.yaml': '2' });
    const { error } = run(['q', '.', './d']);
    expect(run(error.retryArgv.slice(1)).stdout).toBe('1\n2\n');
    expect(run(['check', 'd', '--include', '*.json', '--exclude', 's/']).json.files).toMatchObject([
      { file: 'd/a.json' },
    ]);
  });

  test('a near match is suggested only if no input has the key', () => {
    const { run } = createSandbox({ ...FILES, 'b.json': '{"nme": 1}' });
    expect(JSON.parse(run(['q', '.nme', 'a.jsonl']).stderr).warning.suggestion).toBe('name');
    expect(run(['q', '.nme', 'b.json', 'a.jsonl']).stderr).toBe('');
    expect(run(['q', '.nme', 'a.jsonl', '--strict']).error.kind).toBe('not_found');
  });

  test('halt_error sets the status, and --max-output precedes any output', () => {
    const { run } = createSandbox();
    expect(run(['q', '-n', '1, ("x" | halt_error(7))'])).toMatchObject({
      status: 7,
      stdout: '1\n',
      stderr: 'x',
    });
    const result = run(['q', '-n', 'repeat(1)', '--max-output', '1KB']);
    expect([result.stdout, result.error.code]).toEqual(['', 'output_too_large']);
  });

  test('a timeout and the heap limit stop a non-terminating program', () => {
    const { run } = createSandbox();
    expect(run(['q', '-n', 'def f: f; f', '--timeout', '0.2']).error.kind).toBe('timeout');
    const env = { NODE_OPTIONS: '--max-old-space-size=64' };
    expect(run(['q', '-n', '[range(infinite) | {a: .}]'], { env }).error.kind).toBe('too_large');
  });

  test.each([
    ['"x" | until(false; . + .)', 'String concatenation'],
    ['"x" * 4e8', 'String repetition'],
    ['"x" * 1e6 | [repeat(ascii_upcase)]', 'ascii_upcase'],
    ['"x," * 3e6 | split(",")', 'split'],
    ['"x" * 1e6 | [limit(400; repeat(.))] | tojson', 'JSON serialization'],
    ['[range(1e5)] | [repeat(. + [1])]', 'Array concatenation'],
    ['[range(1e5)] | [repeat(.[1:])]', 'Slicing'],
    ['[range(5e5)] | to_entries', 'to_entries'],
    ['"[" + "{}," * 2e6 + "1]" | fromjson', 'fromjson'],
  ])('%s exceeds the heap limit in %s', (program, stage) => {
    const env = { NODE_OPTIONS: '--max-old-space-size=64' };
    const { error } = createSandbox().run(['q', '-n', program], { env });
    expect(error).toMatchObject({ kind: 'too_large', message: expect.stringContaining(stage) });
  });

  test('too many groups in a planned pass are too_large', () => {
    const records = Array.from({ length: 300_000 }, (_, id) => `{"id":"record ${id}"}\n`);
    const { run } = createSandbox({ 'many.jsonl': records.join('') });
    const env = { NODE_OPTIONS: '--max-old-space-size=64', BIFOCAL_PLANNER: 'always' };
    const { error } = run(['q', '-s', 'group_by(.id) | map(length)', 'many.jsonl'], { env });
    expect(error.kind).toBe('too_large');
  });

  test('interactive output shows the caret of a syntax error, and the diff of a piped edit that needs approval', () => {
    const { run } = createSandbox({ 'a.yaml': 'a: 1\nb: 2\nc: 3\nd: 4\n' });
    expect(run(['q', '.a | | b', 'a.yaml', '--interactive']).stderr).toContain(
      '\n  .a | | b\n       ^\n',
    );
    const { status, stderr } = run(['apply', 'a.yaml', '--interactive'], { input: '[]' });
    expect([status, stderr]).toEqual([7, expect.stringContaining('\n-a: 1\n')]);
  });

  test('a non-numeric string is unequal to the numbers of a typed column, but a number is not compared with text', () => {
    const { run } = createSandbox({ 'a.csv': 'name,qty\nbolt,9\n' });
    expect(run(['q', '.. | select(. == "bolt")', 'a.csv']).json).toBe('bolt');
    for (const program of ['.name == 9', '.qty == "9"', '.qty == ""', '.qty < "bolt"'])
      expect(run(['q', program, 'a.csv']).error.code).toBe('mixed_types');
  });

  test.each(['q', 'edit'])('%s rejects comparing a number with text from --slurpfile', (name) => {
    const { run } = createSandbox({ ...FILES, 'a.ini': 'port=80\n' });
    const program = '.isLow = (.id < $config[0].port)';
    const { error } = run([name, '--slurpfile', 'config', 'a.ini', program, 'a.jsonl']);
    expect(error.code).toBe('mixed_types');
  });
});

test.each([
  ['bifocal q .id --slurpf', '--slurpf', '--slurpfile'],
  ['bifocal query .id --slurpf', '--slurpf', '--slurpfile'],
  ['bifocal q .qty a.csv --text z', 'z', 'zip'],
])('completes %s', (line, word, expected) => {
  const args = ['completions', 'bash', '--line', line, `--word=${word}`];
  expect(createSandbox(FILES).run(args).stdout.split('\n')).toContain(expected);
});

test('a recursive merge into an accumulator leaves earlier values unchanged', () => {
  const program =
    '{a: {x: 0}} as $base | [foreach (1, 2) as $n ($base; . * {a: {"k\\($n)": $n}})], $base';
  expect(createSandbox().run(['q', '-nc', program]).stdout).toBe(
    '[{"a":{"x":0,"k1":1}},{"a":{"x":0,"k1":1,"k2":2}}]\n{"a":{"x":0}}\n',
  );
});

describe('pipes', () => {
  test.each([[['.a + 1']], [['-n', 'inputs | .a + 1']]])(
    '%j prints results as records arrive',
    async (args) => {
      const { child, done } = startProcess(createSandbox(), ['q', ...args], {}, BIN_PATH);
      child.stdin.write('{"a":\n1}\n{"a"');
      expect(String(await once(child.stdout, 'data'))).toBe('2\n');
      child.stdin.end(':"x"}\n');
      expect((await done).error).toMatchObject({ code: 'runtime_error', line: 3 });
    },
  );

  test('a piped table keeps its header, types and line numbers in every segment', () => {
    const input = `a,b\n${'1,"x\ny"\n'.repeat(40_000)}z,z\n`;
    const { stdout, error } = createSandbox().run(['q', '.a', '--kind', 'csv'], { input });
    expect(stdout === '1\n'.repeat(40_000)).toBe(true);
    expect(error).toMatchObject({ code: 'column_type', line: 80_002 });
  });

  test('a non-terminating program ends when its output pipe is closed, or on SIGINT while it is blocked', async () => {
    const sandbox = createSandbox();
    const closed = startProcess(sandbox, ['q', '-n', 'repeat(1)'], {}, BIN_PATH);
    await once(closed.child.stdout, 'data');
    closed.child.stdout.destroy();
    expect((await closed.done).status).toBe(0);
    const blocked = startProcess(sandbox, ['q', '-n', 'repeat(1)'], {}, BIN_PATH);
    await once(blocked.child.stdout, 'data');
    blocked.child.stdout.pause();
    blocked.child.kill('SIGINT');
    // The signal has its default disposition until the watchdog has started.
    expect([
      [130, null],
      [null, 'SIGINT'],
    ]).toContainEqual(await once(blocked.child, 'exit'));
  });

  test('slurping needs no descriptor for each file', () => {
    const files = Array.from({ length: 200 }, (_, index) => [`${index}.json`, '1']);
    const { cwd, env } = createSandbox(Object.fromEntries(files));
    const args = [
      '-c',
      'ulimit -n 64; exec "$@"',
      'sh',
      process.execPath,
      BIN_PATH,
      'q',
      '-s',
      'add',
      '.',
    ];
    expect(spawnSync('sh', args, { cwd, env, encoding: 'utf8' }).stdout).toBe('200\n');
  });
});

test('the MCP tool is bounded, has no environment, and reads only inside its root', async () => {
  const sandbox = createSandbox({ ...FILES, '../outside.json': '1', '../outside.jq': 'def f: 1;' });
  fs.symlinkSync('../outside.jq', sandbox.resolvePath('link.jq'));
  const { call } = await connectMcpClient(sandbox, BIN_PATH);
  const runTool = (program: string, inputs: object = {}) =>
    call('query', { program, nullInput: true, ...inputs });
  const result = await runTool('[env, $ENV, $v, input.id]', { arg: ['v=w'], files: ['a.jsonl'] });
  expect(result.json).toEqual([{}, {}, 'w', 1]);
  expect((await runTool('repeat(1)')).error.kind).toBe('too_large');
  const outsideCalls: Array<[string, object?]> = [
    ['import "../outside" as m; 1'],
    ['import "outside" as $data {search: ".."}; 1'],
    ['include "link"; f'],
    ['"../outside" | modulemeta'],
    ['../outside.jq', { fromFile: true }],
    ['$v', { slurpfile: ['v=../outside.json'] }],
    ['$v', { rawfile: ['v=../outside.json'] }],
    ['input', { files: ['../outside.json'] }],
    ['1', { libraryPath: ['..'] }],
  ];
  for (const [program, inputs] of outsideCalls)
    expect((await runTool(program, inputs)).error?.code, program).toBe('outside_root');
});
