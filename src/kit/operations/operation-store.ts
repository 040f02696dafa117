import { randomBytes } from 'node:crypto';
import {
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Context } from '../define/definition-types.ts';
import type { Awaitable, OperationRecord, OperationStore } from '../define/runtime-types.ts';
import { Failure } from '../failure.ts';

import type { CommandRun } from '../run/command-run.ts';
import { finalizeIfOrphaned, sortNewestFirst } from './operation-state.ts';

const MAX_RECORD_COUNT = 200;
const MAX_RECORD_AGE_MS = 14 * 24 * 3600 * 1000;

export type StoreContext = Pick<Context, 'program' | 'folders' | 'env'>;

/**
 * Returns the path of an operation's record (`json`), log (`log`), or result that is not stored
 * inline (`out`).
 */
export function getOperationPath(
  context: StoreContext,
  id: string,
  extension: 'json' | 'log' | 'out',
): string {
  return join(getOperationsDirectory(context), `${id}.${extension}`);
}

function getOperationsDirectory({ folders }: StoreContext): string {
  return join(folders.state, 'operations');
}

function readIfExists<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    return undefined;
  }
}

/** Returns undefined if the record is corrupt or has a later `schemaVersion`. */
function parseRecord(text: string | undefined): OperationRecord | undefined {
  try {
    const record = JSON.parse(text ?? '') as OperationRecord;
    return record.schemaVersion === 1 ? record : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Creates a store with one file per operation. Each has one writer at a time, so no lock is needed.
 */
function createFileStore(context: StoreContext): OperationStore {
  const getRecordPath = (id: string): string => getOperationPath(context, id, 'json');
  const readRecordText = (id: string): string | undefined =>
    readIfExists(() => readFileSync(getRecordPath(id), 'utf8'));
  return {
    get(id) {
      const text = readRecordText(id);
      const record = parseRecord(text);
      if (record || text === undefined) return record;
      const message = `${getRecordPath(id)} is corrupt, or was written by a later release.`;
      throw new Failure({ kind: 'failed', code: 'unreadable_operation', message });
    },
    list: () =>
      (readIfExists(() => readdirSync(getOperationsDirectory(context))) ?? [])
        .filter((name) => name.endsWith('.json'))
        .flatMap((name) => parseRecord(readRecordText(name.slice(0, -'.json'.length))) ?? []),
    put(record) {
      const temporaryPath = `${getRecordPath(record.id)}.${process.pid}`;
      writeFileSync(temporaryPath, JSON.stringify(record), { mode: 0o600 });
      renameSync(temporaryPath, getRecordPath(record.id));
    },
    delete: (id) => rmSync(getRecordPath(id), { force: true }),
  };
}

export async function openOperationStore(context: StoreContext): Promise<OperationStore> {
  return (await context.program.operationStore?.(context)) ?? createFileStore(context);
}

/** Deletes the record and the files of operation `id`. It is synchronous if `store` is. */
export function deleteOperation(
  id: string,
  store: OperationStore,
  context: StoreContext,
): Awaitable<void> {
  for (const extension of ['log', 'out'] as const)
    rmSync(getOperationPath(context, id, extension), { force: true });
  return store.delete(id);
}

async function pruneRecords(store: OperationStore, context: StoreContext): Promise<void> {
  for (const [index, record] of sortNewestFirst(await store.list()).entries()) {
    const ageMs = Date.now() - Date.parse(record.endTime ?? record.createTime);
    if (index < MAX_RECORD_COUNT && ageMs < MAX_RECORD_AGE_MS) continue;
    const { id, status } = await finalizeIfOrphaned(record, store);
    if (status !== 'running') await deleteOperation(id, store, context);
  }
}

/** Deletes expired operations, and creates a log file and a `record` that is not yet stored. */
export async function createOperation(
  { invocation }: CommandRun,
  context: StoreContext,
): Promise<{ store: OperationStore; record: OperationRecord; logDescriptor: number }> {
  const store = await openOperationStore(context);
  await pruneRecords(store, context);
  const id = randomBytes(8).toString('hex');
  mkdirSync(getOperationsDirectory(context), { recursive: true, mode: 0o700 });
  const logFile = getOperationPath(context, id, 'log');
  const record: OperationRecord = {
    schemaVersion: 1,
    id,
    command: invocation.name,
    status: 'running',
    createTime: new Date().toISOString(),
    logsUri: pathToFileURL(logFile).href,
  };
  return { store, record, logDescriptor: openSync(logFile, 'ax', 0o600) };
}
