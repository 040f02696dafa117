import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../define/definition-types.ts';
import type { OperationRecord, OperationStore } from '../define/runtime-types.ts';
import { Failure } from '../failure.ts';
import { getRun } from '../run/create-context.ts';
import {
  CANCELLED_STATE,
  type FinalState,
  finalizeIfOrphaned,
  isSupervisorAlive,
  type Operation,
  sortNewestFirst,
  toOperation,
} from './operation-state.ts';
import { openOperationStore } from './operation-store.ts';

type OperationSummary = Pick<Operation, 'name' | 'command' | 'done' | 'status' | 'createTime'>;

async function getRecord(
  name: string,
  store: OperationStore,
  finalState?: FinalState,
): Promise<OperationRecord> {
  const id = name.replace(/^operations\//, '');
  const record = /^[\w-]{1,128}$/.test(id) ? await store.get(id) : undefined;
  if (record) return finalizeIfOrphaned(record, store, finalState);
  throw new Failure({
    kind: 'not_found',
    message: `Operation ${name} was not found. Old operations are deleted automatically.`,
    retry: { command: 'operations list' },
  });
}

/**
 * Polls with exponential backoff until the operation is done or `timeoutSeconds` elapses. The first
 * delay is short because many operations finish quickly.
 */
async function pollUntilDone(
  readRecord: () => Promise<OperationRecord>,
  timeoutSeconds: number | undefined,
): Promise<OperationRecord> {
  const deadlineMs = timeoutSeconds ? Date.now() + timeoutSeconds * 1000 : Number.POSITIVE_INFINITY;
  for (let delayMs = 10; ; delayMs = Math.min(delayMs * 1.5, 500)) {
    const record = await readRecord();
    if (record.status !== 'running' || Date.now() >= deadlineMs) return record;
    await sleep(Math.min(delayMs, deadlineMs - Date.now()));
  }
}

function reportOperation(record: OperationRecord, ctx: Context): Operation {
  if (record.status === 'failed' || record.status === 'cancelled') {
    ctx.setStatus(ctx.program.convention.statuses.failed);
  }
  return toOperation(record, getRun(ctx).invocation);
}

export async function listOperations(
  limit: number,
  ctx: Context,
): Promise<{ operations: OperationSummary[]; total: number }> {
  const store = await openOperationStore(ctx);
  const records = sortNewestFirst(await store.list());
  const operations: OperationSummary[] = [];
  for (const record of records.slice(0, limit || undefined)) {
    const { name, command, done, status, createTime } = toOperation(
      await finalizeIfOrphaned(record, store),
      getRun(ctx).invocation,
    );
    operations.push({ name, command, done, status, createTime });
  }
  return { operations, total: records.length };
}

export async function describeOperation(name: string, ctx: Context): Promise<Operation> {
  return reportOperation(await getRecord(name, await openOperationStore(ctx)), ctx);
}

export async function waitForOperation(
  name: string,
  timeoutSeconds: number | undefined,
  ctx: Context,
): Promise<Operation> {
  const store = await openOperationStore(ctx);
  const run = getRun(ctx);
  const readRecord = async (): Promise<OperationRecord> => {
    ctx.signal.throwIfAborted();
    const record = await getRecord(name, store);
    run.operation = { getSnapshot: () => toOperation(record, run.invocation) };
    const { operation, progress } = record.progress ?? {};
    if (operation !== undefined) ctx.progress(operation, progress ?? undefined, 1);
    return record;
  };
  const record = await ctx.waitFor(pollUntilDone(readRecord, timeoutSeconds));
  if (record.status !== 'running') return reportOperation(record, ctx);
  throw new Failure({
    kind: 'pending',
    message: `operations/${record.id} is still running.`,
    agent: 'Nothing has failed. Run the retry to continue waiting.',
    details: { ...toOperation(record, getRun(ctx).invocation) },
    retry: {},
  });
}

export async function cancelOperation(name: string, ctx: Context): Promise<Operation> {
  const store = await openOperationStore(ctx);
  const record = await getRecord(name, store);
  if (record.status !== 'running') return toOperation(record, getRun(ctx).invocation);
  if (record.keeper && isSupervisorAlive(record))
    process.kill(record.keeper.pid, record.keeper.signal ?? 'SIGTERM');
  else if (store.cancel) await store.cancel(record.id);
  else if (isSupervisorAlive(record) === undefined) {
    const message = `${name} runs on ${record.keeper?.host ?? 'another machine'}. Cancel it there.`;
    throw new Failure({ kind: 'failed', code: 'runs_elsewhere', message });
  }
  return toOperation(
    await pollUntilDone(() => getRecord(name, store, CANCELLED_STATE), undefined),
    getRun(ctx).invocation,
  );
}
