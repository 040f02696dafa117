import { expect, test } from 'vitest';
import { expectOnlyFiles, runShell } from '../support/fault-injection.ts';
import { startProcess } from '../support/processes.ts';
import { createRecordArray } from '../support/record-fixtures.ts';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

const parallelSizedJson = createRecordArray(270_000);
const streamingCommands = ['get a.json', 'convert a.json --path .items --to csv'];

test.each(streamingCommands)('a slow consumer of `%s` receives every byte', (command) => {
  const sandbox = createSandbox({ 'a.json': parallelSizedJson });
  const { status, stderr } = runShell(
    sandbox,
    `bifocal ${command} > expected && bifocal ${command} | (sleep 0.7; cmp - expected)`,
  );
  expect([status, stderr]).toEqual([0, '']);
});

test.each(streamingCommands)(
  '`%s` exits with status 0 and no error if the consumer closes the pipe early',
  (command) => {
    const sandbox = createSandbox({ 'a.json': parallelSizedJson });
    const { status, stdout, stderr } = runShell(sandbox, `bifocal ${command} | head -c 10`);
    expect([status, stdout.length, stderr]).toEqual([0, 10, '']);
    expectOnlyFiles(sandbox, 'a.json');
  },
);

test('--timeout terminates a process whose stdout and stderr share a full pipe', () => {
  const sandbox = createSandbox({ 'a.json': createRecordArray(10_000) });
  const writerCommand = '(bifocal get a.json --timeout 1 2>&1; echo $? > status)';
  runShell(sandbox, `${writerCommand} | until [ -s status ]; do sleep 0.1; done`);
  expect(sandbox.read('status')).toBe('6\n');
});

test.each([
  [['count', '--async'], 2],
  [['find', 'a', '--async'], 2],
  [['get', 'a.json'], 0],
  [['set', 'a.json', '--path', '.[]', '--value', '0'], 7],
  [['view'], 2],
  [['outline', '--timeout', '0.3'], 6],
  [['find', '(a+)+b', 'a.json', '--timeout', '0.3'], 6],
])('with an open, idle stdin, %j exits with status %d', async (args, status) => {
  const sandbox = createSandbox({ 'a.json': `["${'a'.repeat(60)}", 1]` });
  expect((await startProcess(sandbox, args, {}, BIN_PATH).done).status).toBe(status);
});
