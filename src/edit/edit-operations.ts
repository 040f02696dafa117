import type { Cursor } from '../engine/cursor/cursor.ts';
import { type PathStep, parsePath } from '../engine/cursor/parse-path.ts';
import { Fault, type MessageTemplate } from '../errors.ts';
import { createUnwritableFault, type EditRules, isUnwritableFault } from '../formats/format.ts';
import { createPathNotFoundFault, getNearestNodeInfo } from '../query/not-found.ts';
import { assertNodeStartsOnLine } from '../query/resolve-position.ts';
import { resolveNodes, type Target } from '../query/resolve-target.ts';
import type { Selection } from '../query/selection.ts';
import type { Source } from '../source/source.ts';
import type { DecodedValue } from '../value/value.ts';
import { generateChangeBatches } from './change-batches.ts';
import {
  assertAttributesPreserved,
  assertExpectedValue,
  createAppendChange,
  createMissingPathChange,
  createRemoveChange,
  createReplaceChange,
  followExistingSteps,
} from './change-builders.ts';
import type { Change } from './change-tree.ts';
import {
  assertTarget,
  createUsageError,
  type DeleteRequest,
  parseJsonOption,
  parseNewValue,
  type SetRequest,
} from './edit-request.ts';
import { assertEncodable } from './encode-output.ts';
import { parsePatch } from './patch-operations.ts';
import { EditTransaction } from './transaction.ts';

/** Converts an edit request to a verified transaction, without writing a file. */

/** Applies the changes of one request to a transaction. */
export interface EditOperation {
  (transaction: EditTransaction): Promise<void>;
  /** If true, the source may be unindexed, and the operation indexes it if it needs to. */
  acceptsUnindexedSource?: boolean;
}

interface TargetAction {
  createChange(cursor: Cursor, rules: EditRules, source: Source): Change;
  /**
   * The value to create if the path does not exist. If undefined, a missing path is `not_found`.
   */
  valueIfMissing?: DecodedValue | undefined;
}

function createTargetOperation(
  request: DeleteRequest,
  { createChange, valueIfMissing }: TargetAction,
): EditOperation {
  const { path = '.', expect } = request;
  const expected = expect === undefined ? undefined : parseJsonOption('expect', expect);
  return async (transaction) => {
    const { original: source, rules } = transaction;
    const { selection, tail } = await resolveTargets(source, request, valueIfMissing !== undefined);
    const createMatchChange = (cursor: Cursor): Change => {
      transaction.matchCount++;
      const missingSteps = followExistingSteps(cursor, tail);
      const isMissing = missingSteps.length > 0;
      if (expected !== undefined) assertExpectedValue(source, cursor, expected, isMissing);
      if (!isMissing) return createChange(cursor, rules, source);
      const change =
        valueIfMissing !== undefined &&
        createMissingPathChange(cursor, missingSteps, valueIfMissing, rules);
      if (!change) throw createPathNotFoundFault(source, cursor, path, missingSteps);
      return change;
    };
    await transaction.applyBatches(generateChangeBatches(source, selection, createMatchChange));
    if (transaction.matchCount === 0) throw createNoMatchError(source, selection, path);
  };
}

function createPatchOperation(request: SetRequest, patch: string): EditOperation {
  const conflictingOptions = [
    'path',
    'at',
    'value',
    'string',
    'expect',
    'create',
    'append',
  ] as const;
  const conflictingOption = conflictingOptions.find(
    (name) => request[name] !== undefined && request[name] !== false,
  );
  if (conflictingOption) {
    const message: MessageTemplate = (formatOption) =>
      `${formatOption(conflictingOption)} cannot be combined with ${formatOption('patch')}, which contains its own paths and values.`;
    throw createUsageError('conflicting_options', message);
  }
  const operations = parsePatch(patch);
  return async (transaction) =>
    (await import('./json-patch.ts')).applyPatch(transaction, operations);
}

function createAssignOperation(request: SetRequest): EditOperation {
  const { create, append } = request;
  assertTarget(request);
  const value = parseNewValue(request);
  const valueIfMissing = append ? [value] : value;
  return createTargetOperation(request, {
    createChange: (cursor, rules, { reader }) => {
      if (append) return createAppendChange(cursor, value, rules, reader);
      if (rules.hasElements) assertAttributesPreserved(cursor, value, request);
      return createReplaceChange(cursor, value);
    },
    valueIfMissing: create ? valueIfMissing : undefined,
  });
}

/** Throws a usage `Fault` for an invalid `request`, before any file is read. */
export function createSetOperation(request: SetRequest): EditOperation {
  const { patch, verbatim } = request;
  const operation =
    patch === undefined ? createAssignOperation(request) : createPatchOperation(request, patch);
  return (transaction) => {
    transaction.settings = { verbatim };
    return operation(transaction);
  };
}

export function createDeleteOperation(request: DeleteRequest): EditOperation {
  assertTarget(request);
  return createTargetOperation(request, { createChange: createRemoveChange });
}

function translateEditError(error: unknown, source: Source): unknown {
  if (!(error instanceof Fault)) return source.addErrorContext(error);
  // A suggested path is never offered as the correction of an edit.
  if (error.kind === 'not_found') return error.withDetails({ correction: undefined });
  // The file has already been parsed, so only the change can have exceeded the depth limit.
  if (error.code !== 'too_deep' && !isUnwritableFault(error)) return source.addErrorContext(error);
  return new Fault({
    kind: 'failed',
    code: 'refused',
    message: `${source.file}: ${error.message}. Nothing was changed.`,
    hint: error.init.hint,
    facts: { ...source.metadata, hint: null },
  });
}

function warnOfGuardedCells({ original, guardedCellCount: count }: EditTransaction): void {
  if (count === 0) return;
  const message: MessageTemplate = (formatOption) =>
    `${original.file}: An apostrophe was added to ${count} ${count === 1 ? 'cell' : 'cells'} that a spreadsheet would evaluate as a formula. ${formatOption('verbatim')} writes cells unchanged.`;
  original.context.warn('formula_guard', message, { count });
}

export function canEditSource({ format, input }: Source): boolean {
  return format.loadEditRules !== undefined && input.compression !== 'zstd';
}

export async function prepareTransaction(
  source: Source,
  operation: EditOperation,
  openStagedText?: EditTransaction['openStagedText'],
): Promise<EditTransaction> {
  let transaction: EditTransaction | undefined;
  try {
    const rules = await source.format.loadEditRules?.();
    if (!rules || !canEditSource(source)) {
      throw createUnwritableFault(
        `Files of the format ${rules ? 'zstd' : source.format.name} cannot be edited`,
        'Use `convert` to write a copy in an editable format, and edit that.',
      );
    }
    if (!source.isIndexed && !operation.acceptsUnindexedSource) await source.buildIndex();
    transaction = new EditTransaction(source, rules);
    transaction.openStagedText = openStagedText;
    await operation(transaction);
    if (transaction.editCount > 0) await assertEncodable(transaction.text, source.input);
    source.assertUnchanged();
    warnOfGuardedCells(transaction);
    return transaction;
  } catch (error) {
    transaction?.close();
    source.assertUnchanged();
    throw translateEditError(error, source);
  }
}

/**
 * Splits a selector into the `path` that must match and the `tail` of plain steps, which can be
 * created.
 */
async function splitTrailingSteps(path: string): Promise<{ path: string; tail: PathStep[] }> {
  const { parseSelector } = await import('../language/selector/parse-selector.ts');
  const { toPathStep } = await import('../language/selector/selector-stages.ts');
  const { text, stages, projection } = parseSelector(path);
  const lastNonStepIndex = stages.findLastIndex((stage) => stage.type !== 'step');
  const steps = stages.slice(lastNonStepIndex + 1).filter((stage) => stage.type === 'step');
  if (projection || steps.length === 0) return { path, tail: [] };
  return {
    path: text.slice(0, steps[0].span[0]).replace(/\|\s*\.?\s*$/, '') || '.',
    tail: steps.map(toPathStep),
  };
}

/**
 * The nodes to edit are at `tail` under each match of `selection`. `tail` is empty unless
 * `canCreate`.
 */
async function resolveTargets(
  source: Source,
  { path, at }: Target,
  canCreate: boolean,
): Promise<{ selection: Selection; tail: PathStep[] }> {
  if (at !== undefined && path === undefined) assertNodeStartsOnLine(source, at);
  if (!canCreate || path === undefined || at !== undefined) {
    return { selection: await resolveNodes(source, { path, at }), tail: [] };
  }
  const steps = parsePath(path);
  const split = steps ? { path: '.', tail: steps } : await splitTrailingSteps(path);
  return { selection: await resolveNodes(source, split), tail: split.tail };
}

function createNoMatchError(source: Source, { cursor }: Selection, path: string): Fault {
  const facts = {
    ...source.metadata,
    path,
    ...getNearestNodeInfo(source, cursor),
    suggestions: [],
  };
  return new Fault({
    kind: 'not_found',
    code: 'not_found',
    message: `${source.file}: No node matches ${path}`,
    facts,
  });
}
