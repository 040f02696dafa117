/** Parses and validates the operations of a JSON Patch (RFC 6902). */
import type { DecodedValue } from '../value/value.ts';
import { createUsageError, parseJsonOption } from './edit-request.ts';

const POINTER_PREFIX = /^(?:\/|$)/;
const REQUIRED_FIELDS: Readonly<Record<string, 'value' | 'from' | 'path'>> = {
  add: 'value',
  replace: 'value',
  test: 'value',
  move: 'from',
  copy: 'from',
  remove: 'path',
};

export interface PatchOperation {
  op: string;
  path: string;
  from: string;
  value: DecodedValue;
}

function parseOperation(input: DecodedValue, index: number): PatchOperation {
  const createPatchError = (reason: string): Error =>
    createUsageError('bad_patch', `Operation ${index} of the patch ${reason}.`);
  if (!(input instanceof Map)) throw createPatchError('is not an object');
  const op = input.get('op');
  if (typeof op !== 'string' || !Object.hasOwn(REQUIRED_FIELDS, op)) {
    throw createPatchError(`requires an "op": one of ${Object.keys(REQUIRED_FIELDS).join(', ')}`);
  }
  const getPointer = (name: string): string => {
    const text = input.get(name);
    if (typeof text === 'string' && POINTER_PREFIX.test(text) && !/~(?![01])/.test(text))
      return text;
    throw createPatchError(`requires a "${name}" that is a JSON Pointer, such as "/a/0"`);
  };
  if (REQUIRED_FIELDS[op] === 'value' && !input.has('value'))
    throw createPatchError('requires a "value"');
  const path = getPointer('path');
  const from = REQUIRED_FIELDS[op] === 'from' ? getPointer('from') : path;
  if (op === 'move' && path.startsWith(`${from}/`))
    throw createPatchError('moves a value into itself');
  return { op, path, from, value: input.get('value') ?? null };
}

export function parsePatch(json: string): PatchOperation[] {
  const patch = parseJsonOption('patch', json);
  if (!Array.isArray(patch))
    throw createUsageError('bad_patch', 'A JSON Patch must be an array of operations.');
  return patch.map(parseOperation);
}
