import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { isRunning, startProcess, waitForFile } from '../support/processes.ts';
import { createSandbox } from '../support/sandbox.ts';
import { trackTestContext } from '../support/test-cleanup.ts';

trackTestContext();

const SHORT_IDLE_TIMEOUT = { IDLE_SECONDS: '0.6' };

test.concurrent.each([
  'spin',
  'backtrack',
  'loopMicrotasks',
  'hang',
  'neverSettle',
  'yield spin',
  'yield backtrack',
  'yield loopMicrotasks',
])('the idle timeout interrupts %s, and runs the exit hooks', async (script) => {
  const steps = script.split(' ');
  const sandbox = createSandbox();
  const { status, stdout, error } = await startProcess(
    sandbox,
    ['do', 'writePartial', ...steps],
    SHORT_IDLE_TIMEOUT,
  ).done;
  expect([status, stdout]).toEqual([6, '']);
  expect(error).toMatchObject({
    kind: 'timeout',
    code: 'TIMEOUT',
    details: { phase: steps.at(-1) },
  });
  expect(error.retryArgv).toEqual(['fixture', 'do', 'writePartial', ...steps, '--timeout', '60']);
  expect(fs.existsSync(sandbox.resolvePath('partial'))).toBe(false);
});

test.concurrent('a stream that times out has printed its first item', async () => {
  const { status, json } = await startProcess(createSandbox(), ['stall'], SHORT_IDLE_TIMEOUT).done;
  expect([status, json]).toEqual([6, { first: true }]);
});

test.concurrent('progress reports reset the idle timeout of a handler that never yields', async () => {
  // Shorter than the 2.4 s that `spinWithProgress` takes.
  const env = { IDLE_SECONDS: '1.8' };
  const [reporting, blocked] = await Promise.all([
    startProcess(createSandbox(), ['do', 'spinWithProgress', '--progress'], env).done,
    startProcess(createSandbox(), ['do', 'spinWithProgress', 'backtrack'], env).done,
  ]);
  expect(reporting.status).toBe(0);
  const lines = reporting.stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines[0]).toEqual({
    elapsed: expect.stringMatching(/^0:\d\d$/),
    operation: 'busy',
    progress: 0,
  });
  expect(lines.length).toBeLessThan(40);
  expect(blocked.error).toMatchObject({ kind: 'timeout', details: { phase: 'backtrack' } });
});

test.concurrent('--timeout and its environment variable limit the total time, regardless of progress', async () => {
  const results = await Promise.all([
    startProcess(createSandbox(), ['do', 'spinWithProgress', '--timeout', '0.3']).done,
    startProcess(createSandbox(), ['do', 'spinWithProgress'], { FIXTURE_COMMAND_TIMEOUT: '300ms' })
      .done,
  ]);
  for (const { error } of results)
    expect(error.details).toMatchObject({ budget: 'whole', seconds: 0.3 });
});

test.concurrent('--timeout 0 disables the idle timeout', async () => {
  const sandbox = createSandbox();
  const { done } = startProcess(sandbox, ['do', 'signalReady', 'awaitResume', '--timeout', '0'], {
    IDLE_SECONDS: '0.05',
  });
  await waitForFile(sandbox, 'ready');
  await sleep(300);
  sandbox.write('resume', '');
  expect((await done).status).toBe(0);
});

test.concurrent('a timeout kills descendant processes that ignore SIGTERM', async () => {
  const cases = [['spawnChild', 'hang'], ['spawnChild', 'backtrack'], ['execChild']];
  await Promise.all(
    cases.map(async (steps) => {
      const sandbox = createSandbox();
      const { status, error } = await startProcess(sandbox, ['do', ...steps, '--timeout', '2'])
        .done;
      expect([status, error.kind]).toEqual([6, 'timeout']);
      expect(isRunning(sandbox.read('child.pid'))).toBe(false);
    }),
  );
});

test.concurrent('a process blocked in a system call prints the error, then is killed', async () => {
  const sandbox = createSandbox();
  execFileSync('mkfifo', [sandbox.resolvePath('fifo')]);
  const { signal, error } = await startProcess(sandbox, ['do', 'readFifo', '--timeout', '1']).done;
  expect([signal, error.code]).toEqual(['SIGKILL', 'TIMEOUT']);
});

test.concurrent('the idle timeout applies to implicit standard input, but not to an explicit -', async () => {
  const explicit = startProcess(createSandbox(), ['count', '-'], { IDLE_SECONDS: '0.5' });
  const { error } = await startProcess(createSandbox(), ['count'], { IDLE_SECONDS: '1' }).done;
  expect(error).toMatchObject({ kind: 'timeout', details: { phase: 'stdin' } });
  explicit.child.stdin.end('abc');
  expect((await explicit.done).json).toEqual({ bytes: 3 });
});

test.concurrent('backpressure on standard output pauses the idle timeout, and no byte is lost', async () => {
  const { child, done } = startProcess(createSandbox(), ['write', '100'], { IDLE_SECONDS: '0.5' });
  child.stdout.pause();
  await sleep(1200);
  child.stdout.resume();
  const { status, stdout } = await done;
  const blocks = Array.from({ length: 100 }, (_, index) =>
    String.fromCharCode(97 + (index % 26)).repeat(1 << 16),
  );
  expect(status).toBe(0);
  expect(stdout === blocks.join('')).toBe(true);
});
