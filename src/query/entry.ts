import { RawJson } from 'bifocal/kit';
import type { Cursor } from '../engine/cursor/cursor.ts';
import type { Kind } from '../engine/cursor/node-kind.ts';
import { formatPath } from '../engine/cursor/path.ts';
import { getStringLength, getStringPrefix } from '../engine/cursor/string-content.ts';
import type { PositionMap } from '../engine/index/positions.ts';
import { STRING } from '../engine/kernels/tape.ts';

export const MAX_STRING_LENGTH = 200;

/** A number is `RawJson` if converting it to a JavaScript number would change its literal. */
export type Scalar = string | number | boolean | null | RawJson;

/** A summary of one node. */
export interface Entry {
  path: string;
  kind: Kind;
  line: number;
  col: number;
  /** A container's child count, or the full length of a truncated string. */
  length?: number;
  /** The approximate size of a container as compact JSON. */
  bytes?: number;
  value?: Scalar;
  truncated?: true;
  /** A custom YAML tag. */
  tag?: string;
  /** A later member has the same key, so `path` resolves to that member. */
  shadowed?: true;
}

export function parseScalar(json: string): Scalar {
  const value: Scalar = JSON.parse(json);
  return typeof value === 'number' && String(value) !== json ? new RawJson(json) : value;
}

/** Returns a scalar's value, with a string truncated to `maxLength` characters. */
export function describeScalar(
  cursor: Cursor,
  maxLength = MAX_STRING_LENGTH,
): Pick<Entry, 'value' | 'truncated' | 'length'> {
  if (cursor.type === STRING) {
    const value = getStringPrefix(cursor, maxLength);
    const length = value.length < maxLength ? 0 : getStringLength(cursor);
    return length > maxLength ? { value, truncated: true, length } : { value };
  }
  return { value: parseScalar(cursor.getJson()) };
}

export function estimateCompactSize(cursor: Cursor): number {
  const byteCount = cursor.end - cursor.start - cursor.nonCompactByteCount;
  // A sequence of top-level values is an array whose brackets and commas are not in the text.
  return cursor.extent === 0 ? byteCount + Math.max(2, cursor.length + 1) : byteCount;
}

export function createEntry(cursor: Cursor, positions: PositionMap): Entry {
  const { nodeStartOffset } = cursor;
  const tag = positions.getTag?.(nodeStartOffset);
  return {
    path: formatPath(cursor.getPath()),
    kind: cursor.kind,
    ...positions.getPosition(nodeStartOffset),
    ...(cursor.isContainer
      ? { length: cursor.length, bytes: estimateCompactSize(cursor) }
      : describeScalar(cursor)),
    ...(tag !== undefined && { tag }),
  };
}
