/**
 * V8 reserves 10 GB of address space for each WebAssembly memory unless Node is started with
 * `FLAG`, so the kernels cannot run under `ulimit -v` without it.
 */
import { existsSync, readFileSync } from 'node:fs';

const FLAG = '--disable-wasm-trap-handler';
const LIMITS_FILE = '/proc/self/limits';
const FORWARDED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** Under a virtual memory limit, runs this command again with `FLAG` and returns true. */
export function restartUnderAddressLimit(): boolean {
  const { env, execArgv, execPath, argv } = process;
  if (env.NODE_OPTIONS?.includes(FLAG) || !existsSync(LIMITS_FILE)) return false;
  if (!/Max address space +\d/.test(readFileSync(LIMITS_FILE, 'utf8'))) return false;
  const { spawn } = require('node:child_process') as typeof import('node:child_process');
  // The environment also passes the flag to operation and MCP processes.
  const child = spawn(execPath, [...execArgv, ...argv.slice(1)], {
    stdio: 'inherit',
    env: { ...env, NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} ${FLAG}` },
  });
  for (const signal of FORWARDED_SIGNALS) process.on(signal, () => child.kill(signal));
  child.on('exit', (status, signal) => {
    if (!signal) process.exit(status);
    process.removeAllListeners(signal).kill(process.pid, signal);
  });
  return true;
}
