/** Synchronous Node primitives that work while a handler blocks the event loop. */

import { writeSync } from 'node:fs';
import { runInNewContext } from 'node:vm';

/** Bun and Deno implement Node's API, but cannot interrupt a thread that does not yield. */
export const IS_NODE: boolean = !process.versions.bun && !process.versions.deno;

/** A shorter run queues few compilation jobs, and skips the garbage collection. */
const SHORT_RUN_SECONDS = 0.075;
/** Above this size V8 grows the heap during incremental marking, and a full collection is slow. */
const SMALL_HEAP_BYTES = 64 * 1024 * 1024;

function canExitDeadlock(): boolean {
  const hasConcurrentCompiler = IS_NODE && Number.parseInt(process.versions.node, 10) >= 22;
  const isShortRun = process.uptime() < SHORT_RUN_SECONDS;
  return hasConcurrentCompiler && !isShortRun && process.memoryUsage().heapTotal < SMALL_HEAP_BYTES;
}

function collectGarbage(): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
  setFlagsFromString('--no-expose-gc');
}

/**
 * Exits with `status`. `process.exit` joins V8's compiler threads. If one of them is waiting for
 * the main thread to collect garbage because the heap is at its limit, the process deadlocks, so
 * garbage is collected first.
 * See https://github.com/nodejs/node/issues/54918.
 */
export function exitProcess(status: number): never {
  if (canExitDeadlock()) collectGarbage();
  process.exit(status);
}

let onBlocked: (() => void) | undefined;

/** Makes `retryWhileBlocked` call `listener` before each wait. */
export function setBlockedListener(listener: () => void): void {
  onBlocked = listener;
}

/** Calls `transfer`, retrying with exponential backoff while a non-blocking pipe is not ready. */
export function retryWhileBlocked(transfer: () => number): number {
  for (let delayMs = 0.02; ; delayMs = Math.min(delayMs * 2, 20)) {
    try {
      return transfer();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      onBlocked?.();
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delayMs);
    }
  }
}

export function writeAll(descriptor: number, bytes: Uint8Array): void {
  for (let offset = 0; offset < bytes.length; ) {
    offset += retryWhileBlocked(() =>
      writeSync(descriptor, bytes, offset, Math.min(bytes.length - offset, 2 ** 30)),
    );
  }
}
