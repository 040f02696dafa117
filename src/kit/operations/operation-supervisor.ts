import { once } from 'node:events';
import { openSync, rmSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

import type { Program } from '../define/definition-types.ts';
import { exitProcess } from '../process/node-runtime.ts';
import { createProcessTree } from '../process/process-tree.ts';
import { REPORT_FD, sendToParent, spawnWithRole } from '../process/spawn-role.ts';
import { getProgramDirectories } from '../run/program-directories.ts';
import {
  receiveOperationRequest,
  sendOperationRequest,
  type WorkerMessage,
} from './operation-messages.ts';
import { getFinalState } from './operation-result.ts';
import {
  applyFinalState,
  CANCELLED_STATE,
  createWorkerExitState,
  type FinalState,
} from './operation-state.ts';
import { getOperationPath, openOperationStore } from './operation-store.ts';

/** Exceeds the grace period that the worker gives its handler. */
const CANCEL_TIMEOUT_MS = 3500;

function killProcessGroup(leaderPid: number | undefined): void {
  try {
    if (leaderPid) process.kill(-leaderPid, 'SIGKILL');
  } catch {
    // The process group no longer exists.
  }
}

/**
 * The entry point of the detached process that owns an operation's record. The handler runs in a
 * child process, so the record stays accurate and cancellation works even if the handler hangs or
 * crashes.
 */
export async function runOperationSupervisor(program: Program): Promise<void> {
  let isCancelled = false;
  process.on('SIGTERM', () => {
    isCancelled = true;
    createProcessTree().stopDescendants(process.pid, [], CANCEL_TIMEOUT_MS);
  });
  const request = await receiveOperationRequest();
  const { record } = request;
  const context = {
    program,
    env: process.env,
    folders: getProgramDirectories(program.name, process.env),
  };
  const store = await openOperationStore(context);
  const file = getOperationPath(context, record.id, 'out');
  let finalState: FinalState | undefined = CANCELLED_STATE;
  let lastMessage: Extract<WorkerMessage, { isJson: boolean }> | undefined;
  const relayMessage = (message: WorkerMessage): void => {
    if (program.convention.gatesBeforeDetach) sendToParent(message);
  };

  if (!isCancelled) {
    const worker = spawnWithRole(program, 'worker', process.env, [
      'pipe',
      openSync(file, 'w', 0o600),
      2,
      'pipe',
    ]);
    const liveGroupIds = new Set<number>();
    const exited = once(worker, 'exit');
    void sendOperationRequest(worker, request);
    for await (const line of createInterface(worker.stdio[REPORT_FD] as Readable)) {
      const message = JSON.parse(line) as WorkerMessage;
      if ('outcome' in message) {
        lastMessage = message;
        break;
      }
      if ('groupId' in message) liveGroupIds[message.isAlive ? 'add' : 'delete'](message.groupId);
      relayMessage(message);
      if (!('progress' in message)) continue;
      writeSync(2, `${JSON.stringify(message.progress)}\n`);
      await store.put({ ...record, progress: message.progress });
    }
    const [status, signal] = await exited;
    finalState = lastMessage && getFinalState(lastMessage.outcome, file, lastMessage.isJson);
    // An operation that completed just before the cancellation keeps its result.
    if (isCancelled && !finalState?.resultJson) finalState = CANCELLED_STATE;
    finalState ??= createWorkerExitState(` (${signal ?? `status ${status}`})`);
    if (!finalState.resultJson)
      for (const groupId of [worker.pid, ...liveGroupIds]) killProcessGroup(groupId);
  }
  if (!finalState.resultJson) rmSync(file, { force: true });
  await store.put(applyFinalState(record, finalState));
  // Sent last, because the command line deletes the record of a run that a gate stopped.
  if (lastMessage) relayMessage(lastMessage);
  exitProcess(0);
}
