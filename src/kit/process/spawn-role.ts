import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { getVariableName } from '../define/command-lookup.ts';
import type { Program } from '../define/definition-types.ts';
import type { Environment } from '../define/runtime-types.ts';
import { formatJsonDocument } from '../present/format-json.ts';
import { writeAll } from './node-runtime.ts';

export const REPORT_FD = 3;

/**
 * Writes `message` to the parent process synchronously, so it works while a handler blocks the
 * event loop.
 */
export function sendToParent(message: object): void {
  try {
    writeAll(REPORT_FD, Buffer.from(formatJsonDocument(message, true)));
  } catch {
    // The parent has exited, which this process detects separately.
  }
}

/** Spawns this program in a new session, with `role` selecting its entry point. */
export function spawnWithRole(
  program: Program,
  role: 'supervisor' | 'worker' | 'tools',
  env: Environment,
  stdio: StdioOptions,
): ChildProcess {
  return spawn(process.execPath, program.spawnInfo?.args ?? [], {
    cwd: program.spawnInfo?.cwd,
    env: { ...env, [getVariableName(program, 'PROCESS_ROLE')]: role },
    stdio,
    detached: true,
    windowsHide: true,
  });
}
