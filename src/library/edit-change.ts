import { compactJson } from 'bifocal/kit';
import type { EditOperation } from '../edit/edit-file.ts';
import type { Target } from '../query/resolve-target.ts';

/** One operation of a JSON Patch (RFC 6902). */
export type PatchOperation =
  | { op: 'add' | 'replace' | 'test'; path: string; value: unknown }
  | { op: 'move' | 'copy'; path: string; from: string }
  | { op: 'remove'; path: string };

interface ConditionalTarget extends Target {
  /** The edit fails unless every match equals this value. */
  expect?: unknown;
}

interface SetChange extends ConditionalTarget {
  /** A JavaScript value. Use `RawJson` for a large number, or to keep a literal. */
  value: unknown;
  /** Adds the missing keys of `path`. */
  create?: boolean;
  /** Appends `value` to the array at `path`. */
  append?: boolean;
  /** In CSV, does not escape text that a spreadsheet would evaluate. */
  verbatim?: boolean;
  delete?: never;
  patch?: never;
}

interface DeleteChange extends ConditionalTarget {
  delete: true;
  value?: never;
  patch?: never;
}

interface PatchChange {
  patch: readonly PatchOperation[];
  verbatim?: boolean;
  value?: never;
  delete?: never;
}

export type Change = SetChange | DeleteChange | PatchChange;

function toOptionalJson(value: unknown): string | undefined {
  return value === undefined ? undefined : compactJson(value);
}

export async function createEditOperation(change: Change): Promise<EditOperation> {
  const { createDeleteOperation, createSetOperation } = await import('../edit/edit-file.ts');
  if (change.patch) return createSetOperation({ ...change, patch: toOptionalJson(change.patch) });
  const expect = toOptionalJson(change.expect);
  if (change.delete) return createDeleteOperation({ ...change, expect });
  return createSetOperation({ ...change, expect, value: toOptionalJson(change.value) });
}
