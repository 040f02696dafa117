import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import {
  isRunning,
  PROCESS_FIXTURE,
  startProcess,
  waitForFile,
  waitUntil,
} from '../support/processes.ts';
import { createSandbox } from '../support/sandbox.ts';
import { onTestFinished, trackTestContext } from '../support/test-cleanup.ts';

trackTestContext();

function createFixture() {
  const sandbox = createSandbox();
  Object.assign(sandbox.env, { XDG_STATE_HOME: sandbox.home });
  const runFixture = (...args: string[]) => startProcess(sandbox, args).done;
  const startOperation = async (...args: string[]) => {
    const { json } = await runFixture(...args, '--async');
    onTestFinished(() => {
      if (!isRunning(json.pid)) return;
      sandbox.run(['operations', 'cancel', json.name], { script: PROCESS_FIXTURE });
    });
    return json;
  };
  const runOperationsCommand = (subcommand: string, { name }: any, ...extraArgs: string[]) =>
    runFixture('operations', subcommand, name, ...extraArgs);
  return {
    sandbox,
    runFixture,
    startOperation,
    runOperationsCommand,
    directory: path.join(sandbox.home, 'fixture', 'operations'),
  };
}

test.concurrent('an operation continues after its parent exits and a wait is killed, and stores no secret', async () => {
  const { sandbox, runFixture, startOperation, runOperationsCommand, directory } = createFixture();
  const operation = await startOperation(
    'do',
    'log',
    'reportProgress',
    'awaitResume',
    '--token',
    'hunter2',
  );
  expect(operation).toMatchObject({ schemaVersion: 1, done: false, status: 'running' });
  expect(operation.name).toMatch(/^operations\/\w+$/);

  const wait = startProcess(sandbox, [...operation.nextArgv.slice(1), '--progress']);
  await new Promise((resolve) => wait.child.stderr.once('data', resolve));
  wait.child.kill('SIGINT');
  expect((await wait.done).stderr).toContain('"operation":"halfway","progress":0.5');
  const pending = await runOperationsCommand('wait', operation, '--timeout', '0.1');
  expect([pending.status, pending.error.kind]).toEqual([9, 'pending']);

  sandbox.write('resume', '');
  const { status, stdout, json } = await runFixture(...operation.nextArgv.slice(1));
  expect([status, json.done, json.status]).toEqual([0, true, 'succeeded']);
  expect(stdout).toContain('{"big":9007199254740993,"tokenLength":7}');
  expect(fs.readFileSync(fileURLToPath(json.logsUri), 'utf8')).toContain('stray');
  for (const name of fs.readdirSync(directory)) {
    expect(fs.readFileSync(path.join(directory, name), 'utf8')).not.toContain('hunter2');
  }
});

test.concurrent('wait returns a failed operation as its result, with exit status 1', async () => {
  const { startOperation, runOperationsCommand } = createFixture();
  const { status, json } = await runOperationsCommand('wait', await startOperation('do', 'fail'));
  expect([status, json.status, json.error.kind]).toEqual([1, 'failed', 'not_found']);
  expect(
    (await runOperationsCommand('wait', await startOperation('do', 'backtrack', '--timeout', '1')))
      .json.error.code,
  ).toBe('TIMEOUT');
});

test.concurrent('a text result is stored in a file', async () => {
  const { startOperation, runOperationsCommand } = createFixture();
  const { result } = (await runOperationsCommand('wait', await startOperation('write', '2'))).json;
  expect(fs.statSync(fileURLToPath(result.outputUri)).size).toBe(2 << 16);
});

test.concurrent.each(['worker', 'supervisor'])(
  'SIGKILL of the %s fails the operation and terminates its processes',
  async (processRole) => {
    const { sandbox, startOperation, runOperationsCommand } = createFixture();
    const operation = await startOperation('do', 'spawnChild', 'signalReady', 'hang');
    const workerPid = Number(await waitForFile(sandbox, 'ready'));
    process.kill(processRole === 'worker' ? workerPid : operation.pid, 'SIGKILL');
    const { status, json } = await runOperationsCommand('wait', operation);
    expect([status, json.status, json.error.code]).toEqual([1, 'failed', 'worker_died']);
    await waitUntil(() =>
      expect([workerPid, sandbox.read('child.pid')].map(isRunning)).toEqual([false, false]),
    );
  },
);

test.concurrent.each(['hang', 'backtrack'])(
  'cancel terminates the worker and its children during %s',
  async (step) => {
    const { sandbox, startOperation, runOperationsCommand } = createFixture();
    const operation = await startOperation('do', 'spawnChild', 'signalReady', step);
    const workerPid = await waitForFile(sandbox, 'ready');
    const { status, json } = await runOperationsCommand('cancel', operation);
    expect([status, json.status]).toEqual([0, 'cancelled']);
    expect([workerPid, sandbox.read('child.pid')].map(isRunning)).toEqual([false, false]);
  },
);

test.concurrent('an operation can be cancelled immediately after it starts', async () => {
  const { startOperation, runOperationsCommand } = createFixture();
  expect(
    (await runOperationsCommand('cancel', await startOperation('do', 'hang'))).json.status,
  ).toBe('cancelled');
});

test('50 concurrent starts lose no record', async () => {
  const { sandbox, runFixture } = createFixture();
  const started = await Promise.all(
    Array.from({ length: 50 }, () => startProcess(sandbox, ['do', '--async']).done),
  );
  const expected = started.map(({ json }) => `${json.name} succeeded`).sort();
  await waitUntil(async () => {
    const { operations } = (await runFixture('operations', 'list', '--limit', '0')).json;
    expect(operations.map(({ name, status }: any) => `${name} ${status}`).sort()).toEqual(expected);
  });
});

test.concurrent('expired records are deleted, and those with a newer schemaVersion are kept', async () => {
  const { startOperation, runOperationsCommand, runFixture, directory } = createFixture();
  const expired = await startOperation('do');
  await runOperationsCommand('wait', expired);
  const file = path.join(directory, `${path.basename(expired.name)}.json`);
  const record = { ...JSON.parse(fs.readFileSync(file, 'utf8')), endTime: '2001-01-01T00:00:00Z' };
  fs.writeFileSync(file, JSON.stringify(record));
  fs.writeFileSync(
    path.join(directory, 'newer.json'),
    JSON.stringify({ ...record, schemaVersion: 2 }),
  );
  await runOperationsCommand('wait', await startOperation('do'));
  expect((await runOperationsCommand('describe', expired)).error.kind).toBe('not_found');
  expect(fs.existsSync(fileURLToPath(expired.logsUri))).toBe(false);
  expect((await runFixture('operations', 'describe', 'newer')).error.code).toBe(
    'unreadable_operation',
  );
  expect((await runFixture('operations', 'describe', '../operations/newer')).error.kind).toBe(
    'not_found',
  );
});

test('a record that release 0.1.1 wrote can be read', async () => {
  const { sandbox, runFixture } = createFixture();
  const directory = path.join(sandbox.home, 'fixture', 'operations');
  const record = {
    schemaVersion: 1,
    id: '3c2c5ca14e2066b0',
    command: 'do',
    status: 'succeeded',
    createTime: '2026-01-07T04:56:10.167Z',
    logsUri: 'file:///operations/3c2c5ca14e2066b0.log',
    keeper: { host: 'build', pid: 7085, started: '1377202' },
    endTime: '2026-01-07T04:56:10.495Z',
    resultJson: '{"bytes":5}',
  };
  fs.mkdirSync(directory, { recursive: true });
  fs.writeFileSync(path.join(directory, `${record.id}.json`), JSON.stringify(record));
  const { json } = await runFixture('operations', 'wait', `operations/${record.id}`);
  expect(json).toMatchObject({ done: true, status: 'succeeded', result: { bytes: 5 } });
});
