import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import {
  isRunning,
  KEYS,
  PROCESS_FIXTURE,
  startInTerminal,
  startProcess,
  waitForFile,
} from '../support/processes.ts';
import { createSandbox } from '../support/sandbox.ts';
import { trackTestContext } from '../support/test-cleanup.ts';

trackTestContext();

test.concurrent("a handler's writes to standard output are redirected to standard error", () => {
  const { stdout, stderr } = createSandbox().run(['do', 'log', '--compact'], {
    script: PROCESS_FIXTURE,
  });
  expect([stdout, stderr]).toEqual(['{"big":9007199254740993}\n', 'stray\nstray\n']);
});

test.concurrent('a broken pipe exits with status 0 and no error', async () => {
  const { child, done } = startProcess(createSandbox(), ['write', '1000000']);
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await done).toMatchObject({ status: 0, stderr: '' });
});

test.concurrent('the first chunk of a document is flushed while its producer waits', async () => {
  const sandbox = createSandbox();
  const { child, done } = startProcess(sandbox, ['serialize', 'awaitResume']);
  expect(String(await once(child.stdout, 'data'))).toBe('[1');
  sandbox.write('resume', '');
  expect(await done).toMatchObject({ status: 0, stdout: '[1]' });
});

test.concurrent.each([['throwInTimer'], ['neverSettle', '--timeout', '0']])(
  '%s is an internal error',
  async (...args) => {
    const { status, error } = await startProcess(createSandbox(), ['do', ...args]).done;
    expect([status, error.kind]).toEqual([70, 'internal']);
    expect(JSON.stringify(error)).not.toContain(path.basename(PROCESS_FIXTURE));
  },
);

test.concurrent('program mode never prompts, even if standard input is open', async () => {
  expect((await startProcess(createSandbox(), ['login']).done).error.kind).toBe('needs_input');
});

test.concurrent('--cwd changes the working directory of the process', () => {
  const sandbox = createSandbox({ 'inner/keep': '' });
  sandbox.run(['--cwd', 'inner', 'do', 'signalReady'], { script: PROCESS_FIXTURE });
  expect(fs.existsSync(sandbox.resolvePath('inner/ready'))).toBe(true);
});

test.concurrent.each([
  ['SIGINT', 'signalReady backtrack'],
  ['SIGINT', 'yield signalReady hang'],
  ['SIGINT', 'spawnChild signalReady backtrack'],
  ['SIGTERM', 'spawnChild signalReady hang'],
] as const)('%s during %s leaves no partial file and no child', async (signal, steps) => {
  const sandbox = createSandbox();
  const { child, done } = startProcess(sandbox, ['do', 'writePartial', ...steps.split(' ')]);
  await waitForFile(sandbox, 'ready');
  await sleep(100);
  child.kill(signal);
  // A SIGINT can be lost while the watchdog thread is starting, so the signal is repeated.
  const repeatTimer = setInterval(() => child.kill(signal), 5000);
  const { status, error } = await done.finally(() => clearInterval(repeatTimer));
  expect([status, error.kind]).toEqual([130, 'interrupted']);
  expect(fs.existsSync(sandbox.resolvePath('partial'))).toBe(false);
  if (steps.includes('spawnChild')) expect(isRunning(sandbox.read('child.pid'))).toBe(false);
});

test.concurrent('Ctrl-C at a prompt restores the terminal, and a password is never shown', async () => {
  const terminal = startInTerminal(createSandbox(), PROCESS_FIXTURE, ['login']);
  await terminal.answerPrompt('Password?', 'hunter2');
  await terminal.answerPrompt('*******', KEYS.interrupt);
  const { status, screen, raw } = await terminal.finish();
  expect(status).toBe(130);
  expect(screen).toMatch(/ icanon .* echo /s);
  expect(raw).not.toContain('hunter2');
  expect(raw.lastIndexOf('\x1b[?25h')).toBeGreaterThan(raw.lastIndexOf('\x1b[?25l'));
});

test.concurrent('an approval prints its custom plan, then its message, then the prompt', async () => {
  const terminal = startInTerminal(createSandbox(), PROCESS_FIXTURE, ['delete']);
  await terminal.answerPrompt('Go ahead?', `n${KEYS.enter}`);
  expect((await terminal.finish()).screen).toMatch(/^-a\s+-b\s+Deletes two rows\.\s+\? Go ahead/);
});

test.concurrent('person mode shows a progress bar, which Ctrl-C erases', async () => {
  const terminal = startInTerminal(createSandbox(), PROCESS_FIXTURE, [
    'do',
    'spinWithProgress',
    'spin',
  ]);
  await terminal.answerPrompt('█', KEYS.interrupt);
  const { status, raw } = await terminal.finish();
  expect(status).toBe(130);
  expect(raw.slice(raw.lastIndexOf('busy'))).toContain('\r\x1b[K');
});

test.concurrent("a coding agent's environment variable selects program mode in a terminal", async () => {
  const sandbox = createSandbox();
  Object.assign(sandbox.env, { CLAUDECODE: '1' });
  expect((await startInTerminal(sandbox, PROCESS_FIXTURE, ['doctor']).finish()).screen).toContain(
    '"mode": "program"',
  );
});

test.concurrent('a short cooperative command loads four bundle files and no slow built-in module', () => {
  const sandbox = createSandbox();
  expect(sandbox.run(['modules'], { script: PROCESS_FIXTURE }).status).toBe(0);
  const loaded = sandbox.read('modules');
  expect(loaded).not.toMatch(
    /NativeModule (worker_threads|child_process|crypto|stream|net|tty|os)$/m,
  );
  expect(loaded.match(/dist.*\.cjs$/gm)).toHaveLength(4);
});

test.skipIf(Number.parseInt(process.versions.node, 10) < 22)(
  'a run with a watchdog thread triggers garbage collection, so that compilation cannot block exit',
  () => {
    const args = ['--trace-gc', PROCESS_FIXTURE, 'do', 'log', '--timeout', '60'];
    const { status, stdout } = spawnSync(process.execPath, args, { env: createSandbox().env });
    expect([status, String(stdout)]).toEqual([0, expect.stringMatching(/Mark-Compact.*testing/)]);
  },
);
