/** The messages between the command line, an operation's supervisor and its worker. */

import type { ChildProcess } from 'node:child_process';
import { json } from 'node:stream/consumers';
import type { InputRecord } from '../argv/parse-arguments.ts';
import type { GlobalOptionValues } from '../define/built-in-options.ts';
import type { OperationRecord, ProgressEvent } from '../define/runtime-types.ts';
import type { Outcome } from '../run/invocation.ts';

/**
 * The input of an operation's processes. It is sent on stdin, where other processes cannot read its
 * secrets.
 */
export interface OperationRequest {
  record: OperationRecord;
  providedInputs: InputRecord;
  globals: GlobalOptionValues;
  cwd: string;
}

/** One line on `REPORT_FD`, from the worker to its supervisor, which relays it to its parent. */
export type WorkerMessage =
  | { progress: ProgressEvent }
  /** The command line may detach after this delay, because no further gate is expected. */
  | { detachDelayMs: number }
  /** A process group of `ctx.spawn`, which the supervisor kills if the worker cannot. */
  | { groupId: number; isAlive: boolean }
  | { outcome: Outcome; isJson: boolean; isStoppedAtGate: boolean };

export function sendOperationRequest(
  child: ChildProcess,
  request: OperationRequest,
): Promise<void> {
  // A write error means that the child has exited, which is detected like any other exit.
  return new Promise((resolve) => {
    child.stdin?.on('error', () => resolve()).end(JSON.stringify(request), resolve);
  });
}

export function receiveOperationRequest(): Promise<OperationRequest> {
  return json(process.stdin) as Promise<OperationRequest>;
}
