import fs from 'node:fs';
import path from 'node:path';
import { diffLines } from 'diff';
import { expect, test } from 'vitest';
import { KEYS, startInTerminal } from '../support/processes.ts';
import { createSandbox, PROJECT_ROOT } from '../support/sandbox.ts';

const script = path.join(PROJECT_ROOT, 'build', 'examples', 'team.js');
const memberFiles = { 'team.json': '[{"name":"ada","department":"support","role":"agent"}]' };

test('the conversion changes fewer than ten lines of the original program', () => {
  const [original, converted] = ['original.ts', 'main.ts'].map((name) =>
    fs.readFileSync(path.join(PROJECT_ROOT, 'examples', 'team', name), 'utf8'),
  ) as [string, string];
  expect(original).not.toContain('bifocal');
  // A replaced line counts once, and so does each line that is only added or only removed.
  let [changedLineCount, removedLineCount] = [0, 0];
  for (const { added, removed, count } of diffLines(original, converted)) {
    if (added || removed) changedLineCount += Math.max(0, count - removedLineCount);
    removedLineCount = removed ? count : 0;
  }
  expect(changedLineCount).toBeGreaterThan(0);
  expect(changedLineCount).toBeLessThan(10);
});

test.for([
  [[], { code: 'missing_command' }],
  [['lisst'], { code: 'unknown_command', suggestion: 'list' }],
  [['list', '--bad'], { code: 'unknown_option', message: "unknown option '--bad'" }],
  [['list', '-d'], { code: 'missing_value' }],
  [['list', 'extra'], { code: 'unexpected_argument' }],
  [['remove'], { code: 'missing_input' }],
  [['add', 'bob', '--dry-run'], { code: 'dry_run_unsupported' }],
  [['add', 'ada'], { kind: 'failed', message: 'ada is already a member.' }],
  [['remove', 'bob'], { kind: 'failed', message: 'bob is not a member.' }],
] as const)('%j prints one error, and only events on stderr', ([args, error]) => {
  const { json, stderr } = createSandbox(memberFiles).run(['--json', ...args], { script });
  expect(json.error).toMatchObject({ kind: 'usage', ...error });
  for (const line of stderr.split('\n').slice(0, -1))
    expect(JSON.parse(line)).toHaveProperty('log');
});

test('help is text, or a document with --json', () => {
  const sandbox = createSandbox();
  const { stdout } = sandbox.run(['--help'], { script });
  expect(stdout).toMatch(/^Usage: team/);
  expect(sandbox.run(['--help', '--json'], { script }).json).toEqual({ output: stdout });
});

test('an interactive user answers the inquirer prompts', async () => {
  const sandbox = createSandbox();
  const terminal = startInTerminal(sandbox, script, [
    'add',
    'bob',
    '--answer',
    'department=support',
  ]);
  await terminal.answerPrompt('manager', KEYS.down + KEYS.enter);
  await terminal.answerPrompt('Password', `correct horse${KEYS.enter}`);
  const { screen, status } = await terminal.finish();
  expect([status, screen]).toEqual([
    0,
    expect.stringContaining('Added bob to support as manager.'),
  ]);
  expect(screen).not.toContain('"role"');
});

test.for([
  ['y', 0, 0],
  ['n', 130, 1],
] as const)(
  'an interactive user answers %s at the approval prompt',
  async ([key, status, memberCount]) => {
    const sandbox = createSandbox(memberFiles);
    const terminal = startInTerminal(sandbox, script, ['remove', 'ada']);
    await terminal.answerPrompt('Go ahead?', key + KEYS.enter);
    expect((await terminal.finish()).status).toBe(status);
    expect(JSON.parse(sandbox.read('team.json'))).toHaveLength(memberCount);
  },
);
