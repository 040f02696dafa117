import { closeSync } from 'node:fs';
import watchdogSource from '#watchdog-source';
import { getUptimeMs } from '../run/deadline.ts';
import { IS_NODE } from './node-internals.ts';
import type { WatchdogData, WatchdogOptions } from './watchdog-options.ts';

/** Stores `value` in a global, and returns a JavaScript expression that evaluates to it. */
export function exposeGlobal(name: string, value: unknown): string {
  Object.assign(globalThis, { [Symbol.for(`bifocal.${name}`)]: value });
  return `globalThis[Symbol.for('bifocal.${name}')]`;
}

/**
 * Returns a `stopExpression` that calls `stopRun` with `'timeout'` or `'SIGINT'`: from the event
 * loop, or, if `isBlocked`, on top of the handler's stack.
 */
export function exposeStopFunction(stopRun: (cause: string, isBlocked: boolean) => void): string {
  return exposeGlobal('stop', (cause: string, isBlocked: boolean) => {
    if (!isBlocked) return void setImmediate(stopRun, cause, false);
    // Exiting during an inspector evaluation makes Node print that it is waiting for the debugger.
    process.on('exit', () => closeSync(2));
    return stopRun(cause, true);
  });
}

export function startWatchdog(options: WatchdogOptions): void {
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  const mainStartTimeMs = Date.now() - getUptimeMs();
  const worker = new Worker(watchdogSource, {
    eval: true,
    workerData: { ...options, mainStartTimeMs, canInterrupt: IS_NODE } satisfies WatchdogData,
    execArgv: [],
    env: { PATH: process.env.PATH },
    ...(IS_NODE && { stdout: true, stderr: true }),
  });
  // If the thread fails, the timer still enforces the timeout for a handler that yields.
  worker.on('error', () => {}).unref();
}
