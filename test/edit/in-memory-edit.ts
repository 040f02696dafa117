import { applyTargets } from '../../src/edit/diff/apply-targets.ts';
import { listChildren } from '../../src/edit/diff/tree-diff.ts';
import {
  createDeleteOperation,
  createSetOperation,
  type EditOperation,
  getEditedBytes,
} from '../../src/edit/edit-file.ts';
import type { SetRequest } from '../../src/edit/edit-request.ts';
import { ProgramEdit } from '../../src/edit/program/program-edit.ts';
import type { Cursor } from '../../src/engine/cursor/cursor.ts';
import { OBJECT } from '../../src/engine/kernels/tape.ts';
import { stringifyNode } from '../../src/engine/printer/printer.ts';
import { createProgramOptions } from '../../src/library/library-program-options.ts';
import type { QueryOptions } from '../../src/library/query-results.ts';
import { ProgramInput } from '../../src/query/program/program-input.ts';
import { openSource } from '../../src/source/open.ts';
import type { Source } from '../../src/source/source.ts';
import { referenceNode } from '../../src/value/node-reference.ts';

/** An edit request. One without `value`, `string` or `patch` is a deletion. */
export type TestEditRequest = SetRequest;

export function openText(name: string, text: string): Promise<Source> {
  return openSource({ name, chunks: [Buffer.from(text)] });
}

export async function parseText(name: string, text: string): Promise<any> {
  return JSON.parse(stringifyNode((await openText(name, text)).createCursor()));
}

export function applyEdit(source: Source, request: TestEditRequest): Promise<string> {
  const isDeletion = (request.value ?? request.string ?? request.patch) === undefined;
  return applyOperation(
    source,
    isDeletion ? createDeleteOperation(request) : createSetOperation(request),
  );
}

/** Returns the operation that puts the children of the cursor's node in `order`. */
export function createReorderOperation(cursor: Cursor, order: readonly number[]): EditOperation {
  return (transaction) => {
    const input = new ProgramInput(transaction.original);
    input.keepLocations();
    const original = referenceNode(cursor);
    const { keys, values } = listChildren(original);
    const value =
      original.type === OBJECT
        ? new Map(order.map((index) => [keys[index], values[index]]))
        : order.map((index) => values[index]);
    const targets = [{ original, indexPath: cursor.getIndexPath(), value }];
    return applyTargets(transaction, input, targets, false);
  };
}

/** Returns the text that `edit` writes for `program`. */
export async function applyProgram(
  name: string,
  text: string,
  program: string,
  options: QueryOptions = {},
): Promise<string> {
  const { filesEdit } = await ProgramEdit.compile({
    program,
    access: { openOptions: {}, resolvePath: (path) => path },
    options: createProgramOptions(options),
  });
  return applyOperation(await openText(name, text), filesEdit.operation);
}

export async function applyOperation(source: Source, operation: EditOperation): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of await getEditedBytes(source, operation))
    chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks).toString();
}
