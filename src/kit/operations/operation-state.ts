import { hostname } from 'node:os';
import { serializeCall } from '../argv/serialize-call.ts';
import type { ErrorObject, OperationRecord, OperationStore } from '../define/runtime-types.ts';
import { createProcessTree } from '../process/process-tree.ts';
import { RawJson } from '../raw-json.ts';
import type { Invocation } from '../run/invocation.ts';

/** The public representation of an operation. */
export interface Operation extends Omit<OperationRecord, 'id' | 'keeper' | 'resultJson'> {
  name: string;
  done: boolean;
  pid?: number;
  result?: unknown;
  next?: string;
  nextArgv?: string[];
}

export type FinalState = Pick<OperationRecord, 'status' | 'resultJson' | 'warnings' | 'error'>;

export const CANCELLED_STATE: FinalState = {
  status: 'cancelled',
  error: { kind: 'interrupted', code: 'cancelled', message: 'The operation was cancelled.' },
};

export function createWorkerExitState(reasonSuffix: string): FinalState {
  const message = `The operation's process exited without a result${reasonSuffix}.`;
  const error: ErrorObject = { kind: 'failed', code: 'worker_died', message };
  return { status: 'failed', error };
}

export function applyFinalState(record: OperationRecord, finalState: FinalState): OperationRecord {
  return { ...record, progress: undefined, endTime: new Date().toISOString(), ...finalState };
}

/** Returns the `keeper` field for a record that the process `pid` owns. */
export function identifyProcess(pid: number): NonNullable<OperationRecord['keeper']> {
  const started = createProcessTree().find(pid)?.startTime ?? '';
  return { host: hostname(), pid, started };
}

/**
 * Whether the supervisor process in `record.keeper` is running. Returns undefined if it is on
 * another host.
 */
export function isSupervisorAlive({ keeper: supervisor }: OperationRecord): boolean | undefined {
  if (supervisor?.host !== hostname()) return undefined;
  return createProcessTree().find(supervisor.pid)?.startTime === supervisor.started;
}

/**
 * If `record` is `running` but its supervisor has exited, stores and returns it with `finalState`.
 */
export async function finalizeIfOrphaned(
  record: OperationRecord,
  store: OperationStore,
  finalState: FinalState = createWorkerExitState(''),
): Promise<OperationRecord> {
  if (record.status !== 'running' || isSupervisorAlive(record) !== false) return record;
  // The supervisor may have finished after `record` was read.
  const latest = (await store.get(record.id)) ?? record;
  if (latest.status !== 'running') return latest;
  const finalRecord = applyFinalState(latest, finalState);
  await store.put(finalRecord);
  return finalRecord;
}

export function sortNewestFirst(records: readonly OperationRecord[]): OperationRecord[] {
  return records.toSorted(
    (left, right) => Date.parse(right.createTime) - Date.parse(left.createTime),
  );
}

/** Returns the members of `json` if it is an object. Their number literals are preserved. */
function listRawMembers(json: string): [string, RawJson][] {
  const members: [string, RawJson][] = [];
  if (!json.trimStart().startsWith('{')) return members;
  let [depth, keyOffset, valueOffset] = [0, json.indexOf('{') + 1, 0];
  for (const { 0: token, index } of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]:,]/g)) {
    if (depth === 1 && token === ':') valueOffset = index + 1;
    if (depth === 1 && (token === ',' || token === '}') && valueOffset > keyOffset) {
      const key = JSON.parse(json.slice(keyOffset, valueOffset - 1)) as string;
      members.push([key, new RawJson(json.slice(valueOffset, index).trim())]);
      keyOffset = index + 1;
    }
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') depth--;
  }
  return members;
}

export function toOperation(record: OperationRecord, invocation: Invocation): Operation {
  const { id, command, status, createTime, endTime, logsUri, progress, resultJson, error } = record;
  const name = `operations/${id}`;
  const isDone = status !== 'running';
  const next = isDone
    ? undefined
    : serializeCall(invocation, { command: 'operations wait', with: { name, timeout: undefined } });
  const operation: Operation = {
    schemaVersion: 1,
    name,
    command,
    done: isDone,
    status,
    createTime,
    endTime,
    logsUri,
    progress,
    pid: isDone ? undefined : record.keeper?.pid,
    result: resultJson === undefined ? undefined : new RawJson(resultJson),
    error,
    warnings: record.warnings,
    next: next?.line,
    nextArgv: next?.argv,
  };
  if (!invocation.program.convention.foregroundOperations || !resultJson) return operation;
  // A result field that has the name of an operation field is only under `result`.
  const resultFields = listRawMembers(resultJson).filter(([key]) => !Object.hasOwn(operation, key));
  return { ...operation, ...Object.fromEntries(resultFields) };
}
