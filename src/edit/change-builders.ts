/** Creates the `Change` for each kind of edit on a cursor's node. */

import type { Cursor } from '../engine/cursor/cursor.ts';
import { followSteps, type PathStep, parsePath } from '../engine/cursor/parse-path.ts';
import { formatPath } from '../engine/cursor/path.ts';
import { ARRAY, OBJECT } from '../engine/kernels/tape.ts';
import { Fault } from '../errors.ts';
import { createUnwritableFault, type DocumentReader, type EditRules } from '../formats/format.ts';
import { MAX_DEPTH } from '../formats/shared/transcript/resource-limits.ts';
import { createEntry } from '../query/entry.ts';
import type { Target } from '../query/resolve-target.ts';
import type { Source } from '../source/source.ts';
import { areEqual } from '../value/compare-values.ts';
import { NodeReference, referenceNode } from '../value/node-reference.ts';
import {
  type DecodedObject,
  type DecodedValue,
  getValueType,
  type Value,
  wrapInCollection,
} from '../value/value.ts';
import { decodeValue } from '../value/value-json.ts';
import type { Change } from './change-tree.ts';

/** Moves `cursor` along `steps`, and returns the steps that do not exist. */
export function followExistingSteps(cursor: Cursor, steps: readonly PathStep[]): PathStep[] {
  return steps.slice(followSteps(cursor, steps));
}

export function assertEditableDepth(depth: number): void {
  if (depth > MAX_DEPTH)
    throw createUnwritableFault(`The node is nested deeper than ${MAX_DEPTH} levels`);
}

function getEditableIndexPath(cursor: Cursor): number[] {
  assertEditableDepth(cursor.depth);
  return cursor.getIndexPath();
}

export function assertExpectedValue(
  source: Source,
  cursor: Cursor,
  expected: DecodedValue,
  isMissing = false,
): void {
  if (!isMissing && areEqual(cursor, expected)) return;
  const actual = isMissing ? null : createEntry(cursor, source.reader.positions);
  throw new Fault({
    kind: 'conflict',
    code: 'unexpected_value',
    message: `${source.file}: ${actual?.path ?? 'The path'} does not have the expected value. Nothing was changed.`,
    facts: { ...source.metadata, actual },
  });
}

function createInsertChange(
  cursor: Cursor,
  key: string | undefined,
  value: Value,
  index = cursor.length,
): Change {
  return { op: 'insert', indexPath: getEditableIndexPath(cursor), addition: { index, key, value } };
}

export function createRemoveChange(cursor: Cursor): Change {
  if (cursor.depth === 0) throw createUnwritableFault('The whole document cannot be deleted');
  return { op: 'remove', indexPath: getEditableIndexPath(cursor) };
}

/** Returns the removal and insertion that rename the cursor's member. Moves `cursor` to its parent. */
export function splitRenameChange(cursor: Cursor, key: string): Change[] {
  const removal = createRemoveChange(cursor);
  const value = referenceNode(cursor);
  cursor.gotoParent();
  return [removal, createInsertChange(cursor, key, value)];
}

/**
 * Throws a usage `Fault` if the scalar `value` would replace the attributes of an XML element. If
 * the element was selected by `target`, the fault's correction selects its text instead.
 */
export function assertAttributesPreserved(cursor: Cursor, value: Value, target?: Target): void {
  if (value instanceof NodeReference || getValueType(value) >= ARRAY || cursor.type !== OBJECT)
    return;
  const selector = target?.at === undefined ? target?.path : undefined;
  const keys = [...(decodeValue(cursor) as DecodedObject).keys()];
  if (!keys.some((key) => key.startsWith('@'))) return;
  const elementPath = formatPath(cursor.getPath());
  const hasChildElements = keys.some((key) => !key.startsWith('@') && key !== '#text');
  const path =
    selector && !parsePath(selector)
      ? `${selector} | ."#text"`
      : formatPath([...cursor.getPath(), '#text']);
  throw new Fault({
    kind: 'usage',
    code: 'element_has_attributes',
    message: `${elementPath} is an element with attributes, which a scalar value would delete.`,
    hint: hasChildElements
      ? 'Set one of its children, or replace the whole element with an object.'
      : `Set its text, at ${path}`,
    correction:
      hasChildElements || !target
        ? undefined
        : { path, at: undefined, ...(!keys.includes('#text') && { create: true }) },
  });
}

export function createReplaceChange(cursor: Cursor, value: Value): Change {
  return { op: 'replace', indexPath: getEditableIndexPath(cursor), value };
}

/** Treats null as an empty array, because an empty YAML list (`ports:`) is null. */
export function createAppendChange(
  cursor: Cursor,
  value: DecodedValue,
  { hasElements, isRepeatable }: EditRules,
  reader: DocumentReader,
): Change {
  if (cursor.type === ARRAY) return createInsertChange(cursor, undefined, value);
  if (cursor.kind === 'null') return createReplaceChange(cursor, [value]);
  if (hasElements || (value instanceof Map && isRepeatable?.(reader, cursor)))
    return createReplaceChange(cursor, [referenceNode(cursor), value]);
  const typeDescription = cursor.type === OBJECT ? 'an object' : `a ${cursor.kind}`;
  throw createUnwritableFault(
    `${formatPath(cursor.getPath())} is ${typeDescription}, so nothing can be appended to it`,
  );
}

/**
 * Returns the change that creates `missingSteps` under the cursor's node, or undefined if that is
 * impossible.
 */
export function createMissingPathChange(
  cursor: Cursor,
  missingSteps: readonly PathStep[],
  value: DecodedValue,
  { hasElements }: EditRules,
): Change | undefined {
  const [firstStep, ...remainingSteps] = missingSteps;
  if (
    remainingSteps.some(({ key, index }) => !key && index !== 0) ||
    remainingSteps.length > MAX_DEPTH
  )
    return undefined;
  const nested = remainingSteps.reduceRight(
    (inner, { key }) => wrapInCollection(key?.text, inner),
    value,
  );
  const key = firstStep.key?.text;
  if (cursor.type === OBJECT)
    return key === undefined ? undefined : createInsertChange(cursor, key, nested);
  if (cursor.type === ARRAY) {
    return firstStep.index === cursor.length || key === '-'
      ? createInsertChange(cursor, undefined, nested)
      : undefined;
  }
  if (hasElements && key !== undefined) {
    const text = cursor.getString();
    const members: DecodedObject = new Map([[key, nested]]);
    if (!key.startsWith('@')) return text.trim() ? undefined : createReplaceChange(cursor, members);
    return createReplaceChange(cursor, text ? members.set('#text', text) : members);
  }
  const canReplaceNull = cursor.kind === 'null' && (key !== undefined || firstStep.index === 0);
  return canReplaceNull ? createReplaceChange(cursor, wrapInCollection(key, nested)) : undefined;
}
