import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { startInTerminal, startProcess, waitForFile } from '../../support/processes.ts';
import { createSandbox, type RunOptions } from '../../support/sandbox.ts';

const script = path.join(import.meta.dirname, 'adapted-fixture.mjs');

function createFixture() {
  const sandbox = createSandbox();
  return {
    sandbox,
    run: (args: string[], options: RunOptions = {}) => sandbox.run(args, { script, ...options }),
    hasMarker: () => fs.existsSync(sandbox.resolvePath('marker')),
  };
}

const toAnswerArgs = (assignments: string[]) => assignments.flatMap((text) => ['--answer', text]);

describe('prompts', () => {
  const assignments = [
    ...['your-name=', 'region=Europe#2', 'tags=2', 'tags=1', 'timeout=0.3', 'notify=true'],
    ...['notify-2=false', 'action=true', 'size=large', 'host=beta', 'note=a=b\n--c'],
  ];
  const runWithAnswer = (name: string, ...replacements: string[]) => {
    const others = assignments.filter((text) => !text.startsWith(`${name}=`));
    return createFixture().run(['prompts', ...toAnswerArgs([...others, ...replacements])]);
  };

  test('each prompt returns the value that inquirer would', () => {
    const { json, stderr } = runWithAnswer('', 'typo=1');
    expect(json).toEqual([
      ...['anonymous', { id: 2 }, [1, 2, 3], 0.3, true, false],
      ...[true, 'large', 'beta', 'a=b\n--c'],
    ]);
    expect(JSON.parse(stderr).warning).toMatchObject({ code: 'unused_answer', answer: 'typo' });
  });

  test.for([
    ['region', { type: 'list', choices: [{ value: 'Europe' }, { value: 'Europe#2' }] }],
    ['notify-2', { type: 'confirm', choices: [{ value: true }, { value: false }] }],
    ['host', { type: 'input', flag: '--answer', valuePrefix: 'host=' }],
  ] as const)('a missing answer to %s is needs_input', ([name, prompt]) => {
    const { status, json } = runWithAnswer(name);
    expect([status, json]).toMatchObject([2, { error: { kind: 'needs_input' }, prompt }]);
    expect(json.error.retryArgv).toContain(`${name}=<${name}>`);
  });

  test.for([
    ['your-name', ['your-name=a b'], 'matches'],
    ['region', ['region=Asia'], 'expected one of Europe, Europe#2'],
    ['timeout', ['timeout=0.25'], 'a multiple of 0.1'],
    ['notify', ['notify='], 'expected true or false'],
    ['size', ['size=small', 'size=large'], 'expected one value'],
    ['size', ['large'], 'expected NAME=VALUE'],
  ] as const)('an invalid answer to %s is a usage error: %s', ([name, texts, reason]) => {
    const { error } = runWithAnswer(name, ...texts).json;
    expect(error).toMatchObject({
      code: 'invalid_value',
      message: expect.stringContaining(reason),
    });
  });

  test('a password comes from the environment, and appears in no output', () => {
    const { run, sandbox } = createFixture();
    const tokenArgs = ['--answer', 'token=first-secret'];
    const outputs = [run(['secrets', ...tokenArgs])];
    outputs.push(run(['secrets', '--answer', 'user=ada', ...tokenArgs]));
    expect(outputs[1]!.json.prompt).toMatchObject({ env: 'FIXTURE_ANSWER_PHRASE' });
    const env = { FIXTURE_ANSWER_TOKEN: 'first-secret', FIXTURE_ANSWER_PHRASE: 'second-secret' };
    for (const flags of [[], ['--dry-run'], ['--approve']])
      outputs.push(run(['secrets', '--answer', 'user=ada', ...flags], { env }));
    expect(outputs.map(({ status }) => status)).toEqual([2, 2, 3, 0, 0]);
    for (const { stdout, stderr } of outputs) expect(stdout + stderr).not.toMatch(/-secret/);
    expect(sandbox.read('marker')).toBe('first-secret second-secret');
  });

  test.for(['inquirer', 'readline', 'readlinePromises'])(
    'an unconverted %s prompt fails while stdin is still open',
    async (scenario) => {
      const { done } = startProcess(createSandbox(), [scenario, '--json'], {}, script);
      const { status, json } = await done;
      expect([status, json.error.code]).toEqual([2, 'unconverted_prompt']);
    },
  );

  test('an unconverted prompt fails at a terminal with --json', async () => {
    const terminal = startInTerminal(createSandbox(), script, ['readline', '--json']);
    expect((await terminal.finish()).screen).toContain('unconverted_prompt');
  });

  test('reading lines of data from stdin is not a prompt', () => {
    expect(createFixture().run(['lines'], { input: 'a\nb\n' }).json).toEqual(['a', 'b']);
  });
});

describe('arguments', () => {
  const programArgs = ['-xf', '--timeout=5', '--verbose', "it's", '--', '--json', '--answer'];

  test("the program receives everything but the adapter's options", () => {
    expect(createFixture().run(['--json', 'echo', ...programArgs]).json).toEqual(programArgs);
  });

  test("a retry keeps the program's arguments", () => {
    const { retryArgv } = createFixture().run(['gated', '--json', ...programArgs]).json.error;
    expect(retryArgv).toEqual([
      ...['fixture', 'gated', '-xf', '--timeout=5', '--verbose', "it's"],
      ...['--answer', 'target=<target>', '--json', '--', '--json', '--answer'],
    ]);
  });

  test('a timeout has a retry with a longer --command-timeout', () => {
    const { error } = createFixture().run(['hang', '--command-timeout', '0.1']).json;
    expect(error).toMatchObject({ kind: 'timeout', retry: 'fixture hang --command-timeout 60' });
  });
});

describe('approval', () => {
  test.for(['caught', 'unawaited', 'caughtPrompt'])('fails closed: %s', (scenario) => {
    const { run, hasMarker } = createFixture();
    expect(run([scenario]).json.error.kind).toMatch(/^needs_/);
    expect(hasMarker()).toBe(false);
  });

  test('a digest covers the arguments and earlier answers, but not later answers', () => {
    const { run } = createFixture();
    const retry: string[] = run(['gated', '--answer', 'target=a']).json.error.retryArgv.slice(1);
    expect(run([...retry, '--answer', 'reason=b']).json).toEqual({ target: 'a', reason: 'b' });
    expect(run([...retry, '--all']).status).toBe(3);
    expect(run(retry.map((word) => word.replace('target=a', 'target=b'))).status).toBe(3);
  });

  test('--dry-run stops at the gate, and is an error if there is none', () => {
    const { run, hasMarker } = createFixture();
    const { json } = run(['unawaited', '--dry-run', '--approve']);
    expect([json, hasMarker()]).toEqual([{ dryRun: true, plan: { remove: 'all' } }, false]);
    expect(run(['echo', '--dry-run']).json.error.code).toBe('dry_run_ignored');
    const env = { HAS_OWN_DRY_RUN: '1' };
    expect(run(['echo', '--dry-run'], { env }).json).toEqual(['--dry-run']);
  });
});

describe('every exit prints one document', () => {
  const exitError = { code: 'nonzero_exit', details: { exitCode: 3 } };

  test.for([
    [['late'], 0, { output: 'late\n' }],
    [['children'], 0, 'done'],
    [['exit', '0'], 0, { output: 'before\n' }],
    [['exit', '3'], 1, { error: { ...exitError, message: 'cannot continue' } }],
    [['exitCode'], 1, { error: exitError }],
    [['throws'], 70, { error: { kind: 'internal', message: 'a bug' } }],
    [['crash'], 70, { error: { kind: 'internal', message: 'unhandled' } }],
    [['override', '--bad'], 2, { error: { kind: 'usage', code: 'unknown_option' } }],
  ] as const)('%s', ([args, status, document]) => {
    const { run, hasMarker } = createFixture();
    expect(run([...args])).toMatchObject({ status, json: document });
    expect(hasMarker()).toBe(args[0] === 'exit');
  });

  test("a signal lets the program's own listener clean up", async () => {
    const { sandbox, hasMarker } = createFixture();
    const { child, done } = startProcess(sandbox, ['cleanup'], {}, script);
    await waitForFile(sandbox, 'ready');
    child.kill('SIGTERM');
    expect([(await done).json.error.kind, hasMarker()]).toEqual(['interrupted', true]);
  });

  test('person mode keeps the output and the exit status', () => {
    const result = createFixture().run(['exit', '3'], { env: { FIXTURE_MODE: 'human' } });
    expect(result).toMatchObject({ status: 3, stdout: 'before\n', stderr: 'cannot continue\n' });
  });
});
