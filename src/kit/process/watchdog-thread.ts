/**
 * The entry point of the watchdog thread. The build bundles it into the string `#watchdog-source`,
 * which a program's own bundler cannot rewrite or lose.
 *
 * The thread interrupts a main thread that never yields through the inspector, which evaluates code
 * at the next interrupt check, even inside a regular expression. No port is opened.
 */

import { createProcessTree } from './process-tree.ts';
import { RUN_STATE, type WatchdogData } from './watchdog-options.ts';

/** The time in which a responsive main thread handles a request to abort. */
const RESPONSE_TIMEOUT_MS = 300;
/** The grace periods of the child processes and the handler, and a margin. */
const ABORT_TIMEOUT_MS = 4000;

const options = process.getBuiltinModule('node:worker_threads').workerData as WatchdogData;
const { sharedExpiry, runState, maxSleepMs, readyFlag, fatalMessage, canInterrupt } = options;
// In Node, all threads share the uptime clock.
const uptimeOffsetMs = canInterrupt
  ? 0
  : Date.now() - options.mainStartTimeMs - process.uptime() * 1000;

function getMainUptimeMs(): number {
  return process.uptime() * 1000 + uptimeOffsetMs;
}

/** Waits while the run is in `state`, for at most `timeoutMs`. Returns true if the run has ended. */
function waitInState(state: 'running' | 'aborting', timeoutMs: number): boolean {
  Atomics.wait(runState, 0, RUN_STATE[state], Math.max(0, timeoutMs));
  return Atomics.load(runState, 0) === RUN_STATE.ended;
}

function hasEndedWithin(timeoutMs: number): boolean {
  return waitInState('running', timeoutMs) || waitInState('aborting', timeoutMs);
}

function evaluateOnMainThread(expression: string, timeout?: number): void {
  if (!canInterrupt) return;
  const session = new (process.getBuiltinModule('node:inspector').Session)();
  session.connectToMainThread();
  session.post('Runtime.evaluate', { expression, timeout });
  session.disconnect();
}

/** Calls `wait`, and returns true if SIGINT interrupted it. */
function isInterruptedDuring(wait: () => void): boolean {
  try {
    Object.assign(globalThis, { wait });
    // Unlike a signal listener, `breakOnSigint` works while the main thread is blocked.
    if (canInterrupt)
      process.getBuiltinModule('node:vm').runInThisContext('wait()', { breakOnSigint: true });
    else wait();
    return false;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_INTERRUPTED') throw error;
    return true;
  }
}

function waitForDeadline(): void {
  let guard = options.pendingGuard;
  if (readyFlag) Atomics.notify(readyFlag.fill(1), 0);
  while (Atomics.load(runState, 0) === RUN_STATE.running) {
    if (guard && getMainUptimeMs() >= guard.startTime) {
      // A `vm` timeout cannot be cancelled. If it fires during an evaluation that has its own
      // timeout, it terminates only that evaluation.
      const busyLoop = `while (process.uptime() * 1000 < ${guard.endTime});`;
      if (guard.guardFlag[0]) evaluateOnMainThread(busyLoop, 2 ** 30);
      guard = undefined;
    }
    // A responsive main thread has 50 ms to handle the timeout itself.
    const dueTime = (sharedExpiry[0] as number) + 50;
    const time = getMainUptimeMs();
    if (time >= dueTime) return;
    waitInState(
      'running',
      Math.min(dueTime, guard?.startTime ?? dueTime, time + maxSleepMs) - time,
    );
  }
}

function superviseMainThread(): void {
  const cause = isInterruptedDuring(waitForDeadline) ? 'SIGINT' : 'timeout';
  const requestStop = (isSynchronous: boolean): void =>
    evaluateOnMainThread(`${options.stopExpression}('${cause}', ${isSynchronous})`);
  if (hasEndedWithin(0)) return;
  if (Atomics.load(runState, 0) === RUN_STATE.running) requestStop(false);
  // A further SIGINT ends the grace period.
  isInterruptedDuring(() => {
    waitInState('running', RESPONSE_TIMEOUT_MS);
    waitInState('aborting', ABORT_TIMEOUT_MS);
  });
  if (hasEndedWithin(0)) return;
  requestStop(true);
  if (hasEndedWithin(200)) return;
  // The main thread is in a system call. If it is waiting for a child, terminating the child
  // unblocks it.
  createProcessTree().stopDescendants(process.pid, options.excludedPids);
  if (hasEndedWithin(canInterrupt ? 3000 : 1000)) return;
  if (cause === 'timeout') {
    // Asynchronous, because a full pipe must not prevent the kill.
    const { write, writeSync } = process.getBuiltinModule('node:fs');
    if (canInterrupt) write(fatalMessage.descriptor, fatalMessage.text, () => {});
    else writeSync(fatalMessage.descriptor, fatalMessage.text);
    if (hasEndedWithin(200)) return;
  }
  process.kill(process.pid, 'SIGKILL');
}

superviseMainThread();
