/** Finds the source node of one result, by running its program again with locations. */
import type { Path } from '../../engine/cursor/path.ts';
import { findInput } from '../../query/program/program-input.ts';
import type { ProgramOutput } from '../../query/program/program-output.ts';
import { NodeReference } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import type { SourceAddress, Task } from './task-protocol.ts';

type LocateTask = Extract<Task, { type: 'locate' }>;

/** Appended to the program, so that each result is paired with the line of its record. */
export const LOCATION_STAGE = '\n| [input_line_number, .]';

function getChild(value: Value | undefined, step: string | number): Value | undefined {
  if (value instanceof Map) return value.get(String(step));
  return Array.isArray(value) ? value[Number(step)] : undefined;
}

/** Returns the path of `value` if it is a source node, or else of the first one that it contains. */
function findFirstSourcePath(value: Value | undefined): Path | undefined {
  if (value instanceof NodeReference)
    return findInput(value)?.withNodeCursor(value, (cursor) => cursor.getPath());
  for (const child of value instanceof Map || Array.isArray(value) ? value.values() : []) {
    const path = findFirstSourcePath(child);
    if (path) return path;
  }
  return undefined;
}

function findAddress(result: Value, line: number, task: LocateTask): SourceAddress | undefined {
  let value: Value | undefined = result;
  let depth = 0;
  while (depth < task.path.length && !(value instanceof NodeReference))
    value = getChild(value, task.path[depth++]);
  const isRecord = task.input.transport === 'records';
  const nodePath = value instanceof NodeReference || !isRecord ? findFirstSourcePath(value) : [];
  if (!nodePath) return line > 1 ? { line, path: [] } : undefined;
  const path = [...nodePath, ...task.path.slice(depth)];
  // The first step is the record's index in its segment of the stream.
  return isRecord ? { line, path: path.slice(1) } : { path };
}

/** `onResult` receives undefined if the node was computed, and has no source. */
export function createLocatingOutput(
  task: LocateTask,
  onResult: (address: SourceAddress | undefined) => void,
): ProgramOutput {
  let resultCount = 0;
  return {
    copiedFormat: task.input.options.kind,
    emit(pair) {
      if (resultCount++ !== task.resultIndex) return;
      const [line, result] = pair as [number, Value];
      onResult(findAddress(result, line, task));
    },
    flush() {},
  };
}
