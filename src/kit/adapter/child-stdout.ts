/** Keeps child processes from writing to stdout, which is reserved for the JSON document. */

import childProcess, { type SpawnOptions, type StdioOptions } from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';

const STDERR_DESCRIPTOR = 2;
const SPAWN_FUNCTIONS = ['spawn', 'spawnSync', 'execSync', 'execFileSync'] as const;

function redirectStdio(stdio: StdioOptions): StdioOptions {
  const streams = typeof stdio === 'string' ? [stdio, stdio, stdio] : stdio;
  const isInherited = streams[1] === 'inherit' || streams[1] === 1;
  return isInherited ? streams.with(1, STDERR_DESCRIPTOR) : stdio;
}

function redirectOptions(argument: unknown): unknown {
  const { stdio } = Object(argument) as SpawnOptions;
  return stdio ? { ...(argument as SpawnOptions), stdio: redirectStdio(stdio) } : argument;
}

/** Gives stderr to each child process that would inherit stdout. */
export function redirectChildStdout(): void {
  for (const name of SPAWN_FUNCTIONS) {
    const spawnChild = childProcess[name] as (...args: unknown[]) => unknown;
    Object.assign(childProcess, {
      [name]: (...args: unknown[]) => spawnChild(...args.map(redirectOptions)),
    });
  }
  syncBuiltinESMExports();
}
