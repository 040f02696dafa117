/** Injects faults into a transaction of 50 files, through the real binary. */
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { runShell } from '../support/fault-injection.ts';
import type { Sandbox } from '../support/processes.ts';
import { createSandbox, PROJECT_ROOT, type RunResult } from '../support/sandbox.ts';

const FILE_COUNT = 50;
const FILE_NAMES = Array.from(
  { length: FILE_COUNT },
  (_, index) => `d${index % 2}/f${10 + index}.json`,
).sort();
const EDIT_ARGUMENTS = ['edit', '.n += 1', 'd0', 'd1', '--approve'];
const KILL_COMMAND = 'kill -9 $PPID';
const formatFile = (value: number): string => `{"n": ${value}}\n`;

function createFiles(): Sandbox {
  return createSandbox(Object.fromEntries(FILE_NAMES.map((name) => [name, formatFile(9)])));
}

function editWithInterception(
  sandbox: Sandbox,
  call: string,
  callCount: number,
  command: string,
  killCallCount?: number,
): RunResult {
  const NODE_OPTIONS = `--require ${JSON.stringify(path.join(PROJECT_ROOT, 'test/io/intercept-call.cjs'))}`;
  const INTERCEPTED_CALL = JSON.stringify({ call, callCount, command, killCallCount });
  return sandbox.run(EDIT_ARGUMENTS, { env: { NODE_OPTIONS, INTERCEPTED_CALL } });
}

function readContents(sandbox: Sandbox, names = FILE_NAMES): string[] {
  return [...new Set(names.map(sandbox.read))].sort();
}

function expectNoOtherFiles(sandbox: Sandbox): void {
  const names = ['d0', 'd1'].flatMap((directory) =>
    fs.readdirSync(sandbox.resolvePath(directory)).map((name) => `${directory}/${name}`),
  );
  expect(names.sort()).toEqual(FILE_NAMES);
}

describe.runIf(process.platform === 'linux')('a transaction of 50 files', () => {
  test.each([
    ['writing', 'writeFileSync', 4],
    ['syncing', 'fsyncSync', 4],
    ['copying attributes', 'chownSync', 4],
    ['creating the journal', 'symlinkSync', 2 * FILE_COUNT + 1],
  ])('kill -9 while %s changes no file, and the edit can be repeated', (_, call, callCount) => {
    const sandbox = createFiles();
    expect(editWithInterception(sandbox, call, callCount, KILL_COMMAND).status).toBe(null);
    expect(readContents(sandbox)).toEqual([formatFile(9)]);
    expect(sandbox.run(EDIT_ARGUMENTS).json.total).toBe(FILE_COUNT);
    expect(readContents(sandbox)).toEqual([formatFile(10)]);
    expectNoOtherFiles(sandbox);
  });

  test.each([1, 6])(
    'after kill -9 before rename %d, the next edit completes it once',
    (callCount) => {
      const sandbox = createFiles();
      editWithInterception(sandbox, 'renameSync', callCount, KILL_COMMAND);
      expect(readContents(sandbox)).toEqual([
        ...(callCount > 1 ? [formatFile(10)] : []),
        formatFile(9),
      ]);
      const lastFile = FILE_NAMES[FILE_COUNT - 1];
      expect(sandbox.run(['edit', '.', lastFile, '--check']).stderr).toContain('interrupted_edit');
      expect(sandbox.run(['edit', '.n += 1', lastFile]).error).toMatchObject({
        kind: 'conflict',
        code: 'interrupted_edit',
        total: FILE_COUNT,
      });
      expect(readContents(sandbox)).toEqual([formatFile(10)]);
      expectNoOtherFiles(sandbox);
    },
  );

  test('recovery keeps a file that was rewritten after the interruption', () => {
    const sandbox = createFiles();
    editWithInterception(sandbox, 'renameSync', 3, KILL_COMMAND);
    sandbox.write(FILE_NAMES[6], formatFile(7));
    const { error } = sandbox.run(['set', FILE_NAMES[0], '-p', '.n', '--value', '1']);
    expect(error.skipped).toEqual([sandbox.resolvePath(FILE_NAMES[6])]);
    expect(readContents(sandbox)).toEqual([formatFile(10), formatFile(7)]);
  });

  test.each([
    ['writing', 'writeFileSync', 4],
    ['replacing', 'renameSync', 4],
  ])(
    'a concurrent writer while %s is kept, and the other files are restored',
    (_, call, callCount) => {
      const sandbox = createFiles();
      fs.chmodSync(sandbox.resolvePath(FILE_NAMES[0]), 0o640);
      const command = `echo '{"n": 7}' > ${FILE_NAMES[6]}`;
      expect(editWithInterception(sandbox, call, callCount, command).error.kind).toBe('conflict');
      expect(sandbox.read(FILE_NAMES[6])).toBe(formatFile(7));
      expect(readContents(sandbox, FILE_NAMES.toSpliced(6, 1))).toEqual([formatFile(9)]);
      expect(fs.statSync(sandbox.resolvePath(FILE_NAMES[0])).mode & 0o777).toBe(0o640);
      expectNoOtherFiles(sandbox);
    },
  );

  test('after kill -9 during a rollback, the next edit finishes the rollback and then runs', () => {
    const sandbox = createFiles();
    // Renames 1 to 7 replace files. The next file conflicts, so the rollback starts at rename 8.
    const command = `echo '{"n": 9}' > ${FILE_NAMES[7]}`;
    expect(editWithInterception(sandbox, 'renameSync', 6, command, 10).status).toBe(null);
    expect(readContents(sandbox, FILE_NAMES.slice(0, 7))).toEqual([formatFile(10), formatFile(9)]);
    expect(sandbox.run(EDIT_ARGUMENTS).json.total).toBe(FILE_COUNT);
    expect(readContents(sandbox)).toEqual([formatFile(10)]);
    expectNoOtherFiles(sandbox);
  });

  test.each([
    ['a file', ' '.repeat(4096)],
    ['the journal', ''],
  ])('exceeding the file size limit for %s changes no file', (_, padding) => {
    const sandbox = createFiles();
    sandbox.write(FILE_NAMES[5], formatFile(9) + padding);
    const { stderr } = runShell(sandbox, `ulimit -f 1; bifocal edit '.n += 1' d0 d1 --approve`);
    expect(JSON.parse(stderr).error.kind).toBe('io');
    expect(readContents(sandbox, FILE_NAMES.toSpliced(5, 1))).toEqual([formatFile(9)]);
    expectNoOtherFiles(sandbox);
  });

  test('each file keeps its own ACL, extended attributes and hard links', ({ skip }) => {
    const sandbox = createFiles();
    const [first, second, third] = FILE_NAMES;
    const setupCommand = `setfacl -m u:12345:r ${first} && setfattr -n user.k -v v ${second} && ln ${third} link.json`;
    if (runShell(sandbox, `${setupCommand} && setfacl -dm u:54321:r d0`).status !== 0) skip();
    const listAttributes = (): string => runShell(sandbox, 'getfacl d0/*; getfattr -d d0/*').stdout;
    const attributes = listAttributes();
    expect(sandbox.run([...EDIT_ARGUMENTS, 'link.json']).json.total).toBe(FILE_COUNT);
    expect(listAttributes()).toBe(attributes);
    expect(readContents(sandbox, [...FILE_NAMES, 'link.json'])).toEqual([formatFile(10)]);
  });
});

test('a journal cannot name a file outside the directory of its target', () => {
  const sandbox = createSandbox({ 'a.json': '{"n": 1}', 'other/b.json': '{"n": 2}' });
  const [target, stagedPath] = ['a.json', 'other/b.json'].map(sandbox.resolvePath);
  const entry = { target, stagedPath, backupPath: target, oldVersion: '', newVersion: '' };
  sandbox.write('.bifocal-99999999-a.journal', `+${JSON.stringify([entry])}`);
  expect(sandbox.run(['edit', '.n += 4', 'a.json']).status).toBe(0);
  expect(['a.json', 'other/b.json'].map(sandbox.read)).toEqual(['{"n": 5}', '{"n": 2}']);
});
