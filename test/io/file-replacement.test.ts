import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { AtomicFile } from '../../src/io/atomic-file.ts';
import { expectOnlyFiles, runShell } from '../support/fault-injection.ts';
import type { Sandbox } from '../support/processes.ts';
import { createSandbox, type RunResult } from '../support/sandbox.ts';

const isLinux = process.platform === 'linux';
const canRun = (command: string): boolean =>
  isLinux && spawnSync('sh', ['-c', command]).status === 0;
const hasAclPrograms = canRun('command -v setfacl && command -v setfattr');
const canMount = canRun('unshare -rm true');

const formatLog = (value: number): string => `{"a":${value}}\n{"b":2}\n`;
const APPENDED_LINE = '{"late":1}\n';
const APPEND_COMMAND = `echo '{"late":1}' >> l.jsonl`;
const KILL_COMMAND = 'kill -9 $PPID';
const getSetArguments = (value: number): string[] =>
  `set l.jsonl -p .[0].a --value ${value}`.split(' ');

function setWithInterception(
  sandbox: Sandbox,
  value: number,
  interception: { call: string; callCount?: number; command: string },
): RunResult {
  const NODE_OPTIONS = `--require ${JSON.stringify(path.join(import.meta.dirname, 'intercept-call.cjs'))}`;
  return sandbox.run(getSetArguments(value), {
    env: { NODE_OPTIONS, INTERCEPTED_CALL: JSON.stringify(interception) },
  });
}

function createLinkedLog(): Sandbox {
  const sandbox = createSandbox({ 'l.jsonl': formatLog(10) });
  fs.linkSync(sandbox.resolvePath('l.jsonl'), sandbox.resolvePath('link.jsonl'));
  return sandbox;
}

describe.runIf(isLinux)('concurrent appenders', () => {
  test.each([
    ['>>', 11, 0],
    ['>>', 1000, 0],
    ['>>', 1, 8],
  ])(
    'an open descriptor (%s) keeps its line when the value becomes %d',
    (operator, value, status) => {
      const sandbox = createSandbox({ 'l.jsonl': formatLog(10) });
      const script = `exec 3${operator}l.jsonl; bifocal set l.jsonl -p '.[0].a' --value ${value}; status=$?; echo '{"late":1}' >&3; exit $status`;
      expect(runShell(sandbox, script).status).toBe(status);
      expect(sandbox.read('l.jsonl')).toBe(formatLog(status ? 10 : value) + APPENDED_LINE);
      expectOnlyFiles(sandbox, 'l.jsonl');
    },
  );

  test('a descriptor with its own offset prevents a change of size', () => {
    const sandbox = createSandbox();
    const { stderr } = runShell(
      sandbox,
      `exec 3>l.jsonl; echo '{"a":1}' >&3; bifocal set l.jsonl -p '.[0].a' --value 100`,
    );
    expect(JSON.parse(stderr).error).toMatchObject({ kind: 'conflict', code: 'busy' });
  });

  test.each([
    ['a write', APPEND_COMMAND],
    ['an open', `exec 3>>l.jsonl; (sleep 0.2; echo '{"late":1}' >&3) &`],
  ])('%s immediately before the rename is kept', (_, command) => {
    const sandbox = createSandbox({ 'l.jsonl': formatLog(10) });
    expect(setWithInterception(sandbox, 1, { call: 'renameSync', command }).status).toBe(0);
    expect(sandbox.read('l.jsonl')).toBe(formatLog(1) + APPENDED_LINE);
  });

  test.each([
    [1000, { call: 'appendFileSync' }, 1000],
    [1000, { call: 'writeSync' }, 1000],
    [1, { call: 'writeSync' }, 10],
  ])('a line appended during an in-place write of %d is kept: %j', (value, call, expected) => {
    const sandbox = createLinkedLog();
    const { status } = setWithInterception(sandbox, value, { ...call, command: APPEND_COMMAND });
    expect(status).toBe(expected === value ? 0 : 8);
    expect(sandbox.read('link.jsonl')).toBe(formatLog(expected) + APPENDED_LINE);
    expectOnlyFiles(sandbox, 'l.jsonl', 'link.jsonl');
  });

  test('a writer that reopens the file for each line loses none', async () => {
    const sandbox = createSandbox({ 'l.jsonl': formatLog(10) });
    const script =
      'i=0; while [ ! -e stop ]; do echo $i >> l.jsonl; i=$((i+1)); sleep 0.03; done; echo $i > count';
    const exit = once(spawn('sh', ['-c', script], { cwd: sandbox.cwd }), 'exit');
    const statuses = [1, 1000, 2, 2000, 3].map(
      (value) => sandbox.run(getSetArguments(value)).status,
    );
    sandbox.write('stop', '');
    await exit;
    expect(statuses.filter((status) => status !== 0 && status !== 8)).toEqual([]);
    const numbers = sandbox.read('l.jsonl').trim().split('\n').slice(2).map(Number);
    expect(numbers.sort((left, right) => left - right)).toEqual([
      ...Array(Number(sandbox.read('count'))).keys(),
    ]);
  });
});

describe.runIf(isLinux)('kill -9 during an in-place write', () => {
  test.each([
    [1000, { call: 'appendFileSync' }, 10],
    [1000, { call: 'writeSync' }, 1000],
    [1000, { call: 'fsyncSync', callCount: 3 }, 1000],
    [1, { call: 'renameSync' }, 10],
    [1, { call: 'ftruncateSync' }, 10],
    [1, { call: 'fsyncSync', callCount: 3 }, 1],
  ])('of %d at %j: the next run recovers, and keeps a later line', (value, call, expected) => {
    const sandbox = createLinkedLog();
    expect(setWithInterception(sandbox, value, { ...call, command: KILL_COMMAND }).status).toBe(
      null,
    );
    runShell(sandbox, APPEND_COMMAND);
    expect(sandbox.run(['get', 'link.jsonl', '-p', '.[0].a']).json).toBe(expected);
    expect(sandbox.read('l.jsonl')).toBe(formatLog(expected) + APPENDED_LINE);
  });

  test('a partly written file is completed', () => {
    const sandbox = createLinkedLog();
    const records = '{"c":3}\n'.repeat(40_000);
    sandbox.write('l.jsonl', formatLog(10) + records);
    // The content is written in two chunks.
    setWithInterception(sandbox, 1000, { call: 'writeSync', callCount: 2, command: KILL_COMMAND });
    expect(sandbox.read('l.jsonl')).toMatch(/^\{"a":1000\}[^\0]*\0\0$/);
    expect(sandbox.run(['count', 'l.jsonl']).json.count).toBe(40_002);
    expect(sandbox.read('l.jsonl') === formatLog(1000) + records).toBe(true);
    expectOnlyFiles(sandbox, 'l.jsonl', 'link.jsonl');
  });

  test('recovery does not overwrite a file that was rewritten afterwards', () => {
    const sandbox = createLinkedLog();
    setWithInterception(sandbox, 1, { call: 'ftruncateSync', command: KILL_COMMAND });
    sandbox.write('l.jsonl', APPENDED_LINE);
    expect(sandbox.run(['get', 'l.jsonl']).error).toMatchObject({
      kind: 'conflict',
      hint: expect.stringContaining('.recovery'),
    });
    expect(sandbox.read('l.jsonl')).toBe(APPENDED_LINE);
  });
});

test.runIf(hasAclPrograms).each([
  ['an ACL', 'setfacl -m u:12345:rw,g::--- l.jsonl'],
  ['no ACL under a default ACL', 'chmod 640 l.jsonl; setfacl -d -m u:12345:rw .'],
  ['an extended attribute', 'setfattr -n user.origin -v test l.jsonl'],
])('an edit keeps %s', (_, setupCommand) => {
  const sandbox = createSandbox({ 'l.jsonl': formatLog(10) });
  const listCommand = 'getfacl l.jsonl; getfattr -d l.jsonl';
  const { stdout } = runShell(sandbox, `${setupCommand} && { ${listCommand}; }`);
  expect(sandbox.run(getSetArguments(1)).status).toBe(0);
  expect(runShell(sandbox, listCommand).stdout).toBe(stdout);
});

test.runIf(canMount).each(['source.json', 'mounted.json'])(
  'an edit of %s is visible at both paths of a bind mount',
  (file) => {
    const sandbox = createSandbox({ 'source.json': '{"a":1}', 'mounted.json': '' });
    const script = `mount --bind source.json mounted.json && "$NODE" "$BIN" set ${file} -p .a --value 22 >&2 && cat source.json mounted.json`;
    expect(runShell(sandbox, `unshare -rm sh -c '${script}'`).stdout).toBe('{"a":22}{"a":22}');
  },
);

describe('rollback', () => {
  async function commitReversibly(sandbox: Sandbox, name: string): Promise<AtomicFile> {
    const file = await AtomicFile.open(name, { cwd: sandbox.cwd, isReversible: true });
    file.write('new content');
    file.prepare();
    file.commit();
    expect(sandbox.read(name)).toBe('new content');
    return file;
  }

  test('restores a replaced file and a linked file, and removes a created file', async () => {
    const sandbox = createLinkedLog();
    sandbox.write('plain', 'old');
    for (const name of ['plain', 'l.jsonl', 'created']) {
      const file = await commitReversibly(sandbox, name);
      file.rollback();
      file.discard();
    }
    expect([sandbox.read('plain'), sandbox.read('link.jsonl')]).toEqual(['old', formatLog(10)]);
    expectOnlyFiles(sandbox, 'plain', 'l.jsonl', 'link.jsonl');
  });

  test('does not revert a write of another process', async () => {
    const sandbox = createSandbox({ plain: 'old' });
    const file = await commitReversibly(sandbox, 'plain');
    runShell(sandbox, 'printf + >> plain');
    expect(() => file.rollback()).toThrow(expect.objectContaining({ kind: 'conflict' }));
    expect(sandbox.read('plain')).toBe('new content+');
  });
});
