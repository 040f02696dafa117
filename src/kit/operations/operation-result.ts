/** Writes the result of an operation to a file, and converts its outcome to a final state. */

import { readFileSync, rmSync, statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import {
  createJsonRenderer,
  createRunWriter,
  createSyncWriter,
  writeResult,
} from '../present/write-result.ts';
import type { CommandRun } from '../run/command-run.ts';
import type { Outcome } from '../run/invocation.ts';
import type { FinalState } from './operation-state.ts';

const MAX_INLINE_RESULT_BYTES = 1 << 20;

export function writeOperationResult(
  result: unknown,
  run: CommandRun,
  write: (chunk: string | Uint8Array) => void,
): Promise<void> {
  return writeResult(result, run, createRunWriter(run, write), createJsonRenderer(run, true), {
    write: createSyncWriter(run, write),
    writeStderr: (text) => run.writeLog(text),
  });
}

/**
 * Returns the result in `file` as JSON, and deletes the file. Text, a stream or a large document
 * remains in `file` and is returned as `{outputUri, bytes}`.
 */
function takeResultJson(file: string, isJson: boolean): string {
  const bytes = statSync(file).size;
  if (!isJson || bytes > MAX_INLINE_RESULT_BYTES) {
    return JSON.stringify({ outputUri: pathToFileURL(file).href, bytes });
  }
  // In JSON, a newline can only be insignificant whitespace.
  const json = readFileSync(file, 'utf8').replace(/\n\s*/g, '');
  rmSync(file);
  return json || 'null';
}

/** `file` contains the result, which is one JSON document if `isJson` is true. */
export function getFinalState(outcome: Outcome, file: string, isJson: boolean): FinalState {
  const { status, failure, warnings } = outcome;
  if (failure) {
    rmSync(file, { force: true });
    return { status: 'failed', error: { ...failure.error, ...failure, error: undefined } };
  }
  return {
    status: status ? 'failed' : 'succeeded',
    resultJson: takeResultJson(file, isJson),
    warnings,
  };
}
