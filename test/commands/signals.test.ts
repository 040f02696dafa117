import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { expectOnlyFiles, runWithFault } from '../support/fault-injection.ts';
import { startProcess, waitUntil } from '../support/processes.ts';
import {
  createRecordArray,
  createRecords,
  SPOOLED_RECORD_COUNT,
} from '../support/record-fixtures.ts';
import { BIN_PATH, createSandbox } from '../support/sandbox.ts';

const [mediumJson, parallelSizedJson] = [createRecordArray(60_000), createRecordArray(270_000)];
const truncatedJson = createRecordArray(SPOOLED_RECORD_COUNT).slice(0, -10);
/** The content of each target file after an uninterrupted run. */
const completedContents = new Map<string, string>();

function getCpuSeconds(pid: number): number {
  if (process.platform === 'linux') {
    // Field 14 is the user CPU time in 10 ms ticks; `ps` on Linux reports only whole seconds.
    const fieldsAfterName = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/^.*\) /, '');
    return Number(fieldsAfterName.split(' ')[11]) / 100;
  }
  const time = execFileSync('ps', ['-o', 'time=', '-p', String(pid)], { encoding: 'utf8' });
  return Number(time.split(':').at(-1));
}

describe.each(['SIGINT', 'SIGTERM'] as const)('%s', (signal) => {
  /** If there are no exit hooks, SIGTERM keeps its default disposition and `status` is null. */
  function expectInterrupted({ status, stderr }: { status: number | null; stderr: string }): void {
    if (status === null) expect([signal, stderr]).toEqual(['SIGTERM', '']);
    else expect([status, JSON.parse(stderr).error.kind]).toEqual([130, 'interrupted']);
  }

  /** During the startup of a read-only command, SIGINT also has its default disposition. */
  function expectInterruptedEarly(result: { status: number | null; stderr: string }): void {
    if (result.status === null) expect(result.stderr).toBe('');
    else expectInterrupted(result);
  }

  test('while reading a pipe', async () => {
    const sandbox = createSandbox();
    const { child, done } = startProcess(sandbox, ['outline', '-'], {}, BIN_PATH);
    await new Promise((resolve) => child.stdin.write(truncatedJson, resolve));
    child.kill(signal);
    expectInterrupted(await done);
    expectOnlyFiles(sandbox);
  });

  test('while worker threads index a file; the next query is still correct', () => {
    const sandbox = createSandbox({ 'a.json': parallelSizedJson });
    const args = ['count', 'a.json', '--path', '.items'];
    expectInterruptedEarly(
      runWithFault(sandbox, args, { call: 'readSync', callCount: 12, action: signal }),
    );
    expect(sandbox.run(args).json.count).toBe(270_000);
  });

  test('during a single-pass filter of JSON Lines', () => {
    const sandbox = createSandbox({ 'a.jsonl': createRecords(SPOOLED_RECORD_COUNT).join('\n') });
    const args = ['get', 'a.jsonl', '--path', '.[] | select(.id > 5)'];
    expectInterruptedEarly(
      runWithFault(sandbox, args, { call: 'readSync', callCount: 40, action: signal }),
    );
    expectOnlyFiles(sandbox, 'a.jsonl');
  });

  test('during catastrophic regular expression backtracking', async () => {
    const sandbox = createSandbox({ 'a.json': `["${'a'.repeat(60)}"]` });
    const { child, done } = startProcess(sandbox, ['find', '(a+)+b', 'a.json'], {}, BIN_PATH);
    await once(child, 'spawn');
    await waitUntil(() => expect(getCpuSeconds(child.pid!)).toBeGreaterThanOrEqual(0.4));
    child.kill(signal);
    expectInterrupted(await done);
  });

  test('while blocked on a full stdout pipe', async () => {
    const sandbox = createSandbox({ 'a.json': mediumJson });
    const { child, done } = startProcess(sandbox, ['get', 'a.json'], {}, BIN_PATH);
    await once(child.stdout, 'data');
    child.stdout.pause();
    // Lets the pipe buffer fill. If it does not fill in time, the test still passes.
    await new Promise((resolve) => setTimeout(resolve, 300));
    child.kill(signal);
    await once(child, 'exit');
    child.stdout.resume();
    expectInterrupted(await done);
  });

  test.each([
    ['an edit', 'a.json', ['set', 'a.json', '--path', '.items[0].id', '--value', '7']],
    [
      '--output',
      'b.csv',
      ['convert', 'a.json', '--path', '.items', '--output', 'b.csv', '--approve'],
    ],
  ])('while writing %s; the target is either complete or unchanged', (_, target, args) => {
    const initialFiles: Record<string, string> = { 'a.json': mediumJson, 'b.csv': 'old' };
    if (!completedContents.has(target)) {
      const completedSandbox = createSandbox(initialFiles);
      expect(completedSandbox.run(args).status).toBe(0);
      completedContents.set(target, completedSandbox.read(target));
    }
    const sandbox = createSandbox(initialFiles);
    const result = runWithFault(sandbox, args, {
      call: 'writeFileSync',
      callCount: 2,
      action: signal,
    });
    if (result.status !== 0) expectInterrupted(result);
    const allowedContents = [completedContents.get(target)];
    if (result.status !== 0) allowedContents.push(initialFiles[target]);
    expect(allowedContents.includes(sandbox.read(target))).toBe(true);
    expectOnlyFiles(sandbox, 'a.json', 'b.csv');
  });
});
