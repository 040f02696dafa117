import { execFileSync } from 'node:child_process';
import {
  bytes,
  choice,
  command,
  duration,
  Failure,
  flag,
  group,
  integer,
  string,
} from 'bifocal/kit';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createDemoProgram } from './demo-program.ts';

const inputs = {
  positionals: { first: string(), rest: string({ many: true }) },
  options: {
    kind: choice({ short: 'k', choices: ['json', 'yaml'] }),
    all: flag({ short: 'a' }),
    cache: flag({ default: true }),
    noHeader: flag(),
    limit: integer({ default: 200, min: -5, env: 'DEMO_LIMIT' }),
    maxSize: bytes(),
    wait: duration(),
    text: string(),
    tag: string({ many: true }),
  },
};
const echo = command({ summary: 'Echo', ...inputs, run: (values) => values });
const commands = { echo, ticket: group({ summary: 'Tickets', commands: { show: echo } }) };

test.each<[string, object]>([
  ['echo', { rest: [], all: false, cache: true, noHeader: false, limit: 200, tag: [] }],
  ['echo - b c', { first: '-', rest: ['b', 'c'] }],
  ['echo -3', { first: '-3' }],
  ['echo -- --all -k', { first: '--all', rest: ['-k'], all: false }],
  ['echo -akyaml', { all: true, kind: 'yaml' }],
  ['echo --no-cache --no-header', { cache: false, noHeader: true }],
  ['echo --limit -3 --text --help', { limit: -3, text: '--help' }],
  ['echo --text=a=b --tag 1 --tag=', { text: 'a=b', tag: ['1', ''] }],
  ['echo --max-size 64KB --wait 2m', { maxSize: 65536, wait: 120 }],
  ['echo --max-size 1.5g --wait 2.5', { maxSize: 1.5 * 2 ** 30, wait: 2.5 }],
  ['--compact ticket --timeout 9 show show', { first: 'show' }],
])('%s', async (line, expected) => {
  expect((await createDemoProgram(commands).run(line)).json).toMatchObject(expected);
});

test.each([
  ['', 'missing_command', 'echo, ticket'],
  ['ehco', 'unknown_command', 'Did you mean echo?'],
  ['constructor', 'unknown_command', 'constructor'],
  ['ticket shwo', 'unknown_command', 'Did you mean show?'],
  ['--kind json echo', 'misplaced_option', "after 'echo'"],
  ['echo --max-sise 1', 'unknown_option', 'Did you mean --max-size?'],
  ['echo --maxSize 1', 'unknown_option', 'Did you mean --max-size?'],
  ['echo --to-string', 'unknown_option', '--to-string'],
  ['echo --text', 'missing_value', '--text needs a value'],
  ['echo -k jsn', 'invalid_value', 'Did you mean json?'],
  ['echo --limit 1.5', 'invalid_value', 'an integer'],
  ['echo --limit 9007199254740993', 'invalid_value', 'an integer'],
  ['echo --limit -6', 'invalid_value', 'the minimum is -5'],
  ['echo --all=maybe', 'invalid_value', 'true or false'],
  ['echo --timeout soon', 'invalid_value', '--timeout'],
  ['doctor extra', 'unexpected_argument', 'extra'],
])('"%s" fails with %s', async (line, code, message) => {
  const { status, stdout, error } = await createDemoProgram(commands).run(line);
  expect([status, stdout, error.kind, error.code]).toEqual([2, '', 'usage', code]);
  expect(error.message).toContain(message);
});

test('an environment variable sets an option, is validated, and is overridden by an argument', async () => {
  const { run } = createDemoProgram(commands);
  expect((await run('echo', { env: { DEMO_LIMIT: '7' } })).json.limit).toBe(7);
  expect((await run('echo --limit 1', { env: { DEMO_LIMIT: '7' } })).json.limit).toBe(1);
  expect((await run('echo', { env: { DEMO_LIMIT: 'x' } })).error.message).toContain('DEMO_LIMIT');
});

test('help is text unless --json is given', async () => {
  const { run } = createDemoProgram(commands);
  expect((await run('--help')).stdout).toMatch(/ticket show +Echo/);
  expect((await run('ticket', { as: 'person' })).stdout).toContain('demo ticket COMMAND');
  expect((await run('echo -h')).stdout).toMatch(/-k, --kind KIND +\(json, yaml\)/);
  const { json } = await run('echo --help --json');
  expect(json).toMatchObject({
    usage: 'demo echo [FIRST] [REST...] [options]',
    errors: { usage: 2 },
  });
  expect(json.options).toContainEqual(
    expect.objectContaining({ spelling: '--no-cache', default: true }),
  );
  expect((await run('--version')).stdout).toBe('demo 1.2.3\n');
});

test('rewrite receives the mode, and distinguishes options from their values', async () => {
  const { run } = createDemoProgram(commands, {
    rewrite: (argv, { command, mode, options }) =>
      command ? argv : ['echo', '--tag', `${mode} ${options.map(({ name }) => name)}`, ...argv],
  });
  expect((await run('--text --all --json', { as: 'person' })).json.tag).toEqual([
    'program --text,--json',
  ]);
});

const reject = command({
  summary: 'Fail unless --all is set',
  ...inputs,
  run(values) {
    if (values.all) return values;
    throw new Failure({
      kind: 'failed',
      message: 'Retry with --all.',
      retry: { with: { all: true } },
    });
  },
});

test('a retry command round-trips its values through sh', async () => {
  const { run } = createDemoProgram({ reject });
  const unit = fc.constantFrom(...'-=\'"\\ \n\t$()`*?~#;&|<>!{},aé😀', '--', '$(echo x)', '--json');
  const argument = fc.string({ unit, maxLength: 6 });
  const samples = fc.sample(fc.tuple(argument, argument, fc.array(argument, { maxLength: 3 })), {
    seed: 1,
    numRuns: 150,
  });
  const errors = [];
  for (const [text, first, rest] of samples)
    errors.push((await run(['reject', '--text', text, '--', first, ...rest])).error);
  // One shell runs all the commands. U+0000 terminates an argument, and U+0001 a command.
  const script = [
    `demo() { printf '%s\\0' demo "$@"; printf '\\1'; }`,
    ...errors.map(({ retry }) => retry),
  ].join('\n');
  const shellArgvs = execFileSync('sh', ['-c', script], { encoding: 'utf8' })
    .split('\x01')
    .slice(0, -1)
    .map((output) => output.split('\0').slice(0, -1));
  expect(shellArgvs).toEqual(errors.map(({ retryArgv }) => retryArgv));
  for (const [index, [text, first, rest]] of samples.entries())
    expect((await run(shellArgvs[index].slice(1))).json).toMatchObject({ text, first, rest });
});

test('a call of another command inherits the global options and the shared inputs', async () => {
  const other = command({
    summary: 'Other',
    options: { kind: inputs.options.kind },
    run: () => null,
  });
  const from = command({
    summary: 'From',
    ...inputs,
    run: (_, ctx) => ctx.spell({ command: 'other' }),
  });
  const { run, tester } = createDemoProgram({ from, other });
  const { json } = await run('from x -a -k yaml --json --compact --cwd .');
  expect(json.argv).toEqual([
    'demo',
    'other',
    '--kind',
    'yaml',
    '--json',
    '--compact',
    '--cwd',
    tester.home,
  ]);
  expect((await run('from --cwd missing')).error.kind).toBe('io');
});
