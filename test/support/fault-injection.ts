import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import type { Sandbox } from './processes.ts';
import { BIN_PATH, type RunResult } from './sandbox.ts';

export interface InjectedFault {
  /**
   * The fault is injected immediately before call number `callCount` of this `node:fs` function.
   */
  call: 'readSync' | 'writeFileSync' | 'fsyncSync';
  callCount: number;
  action: string;
  file?: string;
}

/** Runs the binary with an injected fault. Throws if the process exited before the injection. */
export function runWithFault(sandbox: Sandbox, args: string[], fault: InjectedFault): RunResult {
  const NODE_OPTIONS = `--require ${JSON.stringify(path.join(import.meta.dirname, 'inject-fault.cjs'))}`;
  const result = sandbox.run(args, {
    env: { NODE_OPTIONS, INJECTED_FAULT: JSON.stringify(fault) },
  });
  fs.rmSync(path.join(sandbox.home, 'fault-injected'));
  return result;
}

/** Runs a bash command line with `pipefail` set and `bifocal` defined as the built binary. */
export function runShell(sandbox: Sandbox, line: string) {
  const script = `set -o pipefail; bifocal() { "$NODE" "$BIN" "$@"; }; ${line}`;
  const env = { ...sandbox.env, NODE: process.execPath, BIN: BIN_PATH };
  const options = { cwd: sandbox.cwd, env, input: '', timeout: 100_000, maxBuffer: 2 ** 30 };
  return spawnSync('bash', ['-c', script], { ...options, encoding: 'utf8' });
}

export function expectOnlyFiles(sandbox: Sandbox, ...files: string[]): void {
  expect(fs.readdirSync(sandbox.cwd).sort()).toEqual(files.sort());
  expect(fs.readdirSync(sandbox.temporaryDirectory)).toEqual([]);
}
