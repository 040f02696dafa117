import { closeSync, openSync } from 'node:fs';
import type { Context } from '../define/definition-types.ts';
import { isStreamResult, isTextResult } from '../define/handler-result.ts';
import type { Awaitable } from '../define/runtime-types.ts';
import { getOutputFormat } from '../present/write-result.ts';
import { writeAll } from '../process/node-runtime.ts';
import type { CommandRun } from '../run/command-run.ts';
import { getFinalState, writeOperationResult } from './operation-result.ts';
import { applyFinalState, identifyProcess, toOperation } from './operation-state.ts';
import { createOperation, deleteOperation, getOperationPath } from './operation-store.ts';

/**
 * Records `run` as an operation. The handler runs in this process, so it keeps its terminal and
 * standard input, and this process is the record's only writer.
 */
export async function startForegroundOperation(run: CommandRun, ctx: Context): Promise<void> {
  const { store, logDescriptor, record: newRecord } = await createOperation(run, ctx);
  let record = newRecord;
  // SIGINT, unlike SIGTERM, interrupts a handler that never yields.
  if (ctx.program.spawnInfo) record.keeper = { ...identifyProcess(process.pid), signal: 'SIGINT' };
  await store.put(record);
  // With an exit hook, SIGTERM ends the run normally, so the record is completed.
  ctx.onExit(() => {});

  const file = getOperationPath(ctx, record.id, 'out');
  const resultDescriptor = openSync(file, 'w', 0o600);
  let isJson = true;
  let pendingWrite: Promise<void> | undefined;
  /** Runs `update` after the earlier ones. It is synchronous if the store is. */
  const updateStore = (update: () => Awaitable<void>): void => {
    const result = pendingWrite ? pendingWrite.then(update) : update();
    // If the last write is lost, readers find that this process has exited, and fail the record.
    if (result instanceof Promise) pendingWrite = result.catch(() => {});
  };
  const writeLog = (chunk: string | Uint8Array): void =>
    writeAll(logDescriptor, Buffer.from(chunk));

  run.operation = {
    getSnapshot: () => toOperation(record, run.invocation),
    writeLog,
    recordProgress(progress) {
      record = { ...record, progress };
      writeLog(`${JSON.stringify(progress)}\n`);
      updateStore(() => store.put(record));
    },
    async writeResult(result) {
      const isPersonMode = run.caller.mode === 'person';
      // A lazy result can be read only once.
      if (!isPersonMode || !(isStreamResult(result) || isTextResult(result))) {
        isJson = getOutputFormat(result) === 'json';
        await writeOperationResult(result, run, (chunk) =>
          writeAll(resultDescriptor, Buffer.from(chunk)),
        );
      }
      if (isPersonMode) await run.caller.writeResult(result, run);
    },
    finish(outcome) {
      closeSync(resultDescriptor);
      closeSync(logDescriptor);
      if (run.isStoppedAtGate) {
        updateStore(() => deleteOperation(record.id, store, ctx));
        return { outcome, pendingWrite };
      }
      record = applyFinalState(record, getFinalState(outcome, file, isJson));
      if (outcome.failure?.error.kind === 'interrupted') record.status = 'cancelled';
      updateStore(() => store.put(record));
      return {
        outcome: { ...outcome, operation: toOperation(record, run.invocation) },
        pendingWrite,
      };
    },
  };
}
