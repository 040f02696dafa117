import { RawJson } from 'bifocal/kit';
import type { Cursor } from '../engine/cursor/cursor.ts';
import { formatPath } from '../engine/cursor/path.ts';
import type { PositionMap } from '../engine/index/positions.ts';
import { OutputBuffer } from '../engine/printer/output-buffer.ts';
import { Printer } from '../engine/printer/printer.ts';
import { describeScalar, estimateCompactSize, type Scalar } from '../query/entry.ts';
import { createValueCursor } from '../value/value-json.ts';
import type { Change } from './change-tree.ts';

/** Measured as compact JSON. */
const MAX_INLINE_CONTAINER_BYTES = 400;

/** The summary of one change. An array or object is `RawJson`. */
export interface EditSummary {
  path: string;
  /** The line of the node before the change, or of its container for an inserted node. */
  line: number;
  /** Absent for an inserted node. */
  before?: Scalar;
  /** Absent for a deleted node. */
  after?: Scalar;
  /** `before` or `after` is only a prefix of a long string, or of a large container's JSON. */
  truncated?: true;
}

function summarizeValue(cursor: Cursor): { value?: Scalar; truncated?: true } {
  if (!cursor.isContainer) return describeScalar(cursor);
  const output = new OutputBuffer();
  const isSmall = estimateCompactSize(cursor) <= MAX_INLINE_CONTAINER_BYTES;
  const { depth } = cursor;
  let json = '';
  for (const chunk of new Printer(output, { indent: 0 }).print(cursor)) {
    json += chunk.toString();
    if (!isSmall) break;
  }
  json += output.flush().toString();
  cursor.gotoDepth(depth);
  if (isSmall) return { value: new RawJson(json) };
  return {
    value: [...json.slice(0, MAX_INLINE_CONTAINER_BYTES)].slice(0, 200).join(''),
    truncated: true,
  };
}

/** Moves `cursor` to the node of `change`. */
export function summarizeChange(
  change: Change,
  cursor: Cursor,
  positions: PositionMap,
): EditSummary {
  cursor.seek(change.indexPath);
  const { line } = positions.getPosition(cursor.nodeStartOffset);
  const addition = change.op === 'insert' ? change.addition : undefined;
  const path = formatPath(
    addition ? [...cursor.getPath(), addition.key ?? addition.index] : cursor.getPath(),
  );
  const before = addition ? undefined : summarizeValue(cursor);
  const value = change.op === 'replace' ? change.value : addition?.value;
  const after = value === undefined ? undefined : summarizeValue(createValueCursor(value));
  return {
    path,
    line,
    ...(before && { before: before.value }),
    ...(after && { after: after.value }),
    ...((before?.truncated || after?.truncated) && { truncated: true }),
  };
}
