/** Finds the filter at the start of a scan, and applies it to batches of records. */
import { FilterSkipper } from '../../engine/batch/filter-skipper.ts';
import { RecordBatch } from '../../engine/batch/record-batch.ts';
import { Fault } from '../../errors.ts';
import type { NodeOrigin } from '../../value/node-origin.ts';
import { readSlotValue } from '../../value/node-reference.ts';
import type { Value } from '../../value/value.ts';
import { ProgramError } from '../runtime/runtime.ts';
import type { Expression } from '../syntax/syntax-tree.ts';
import type { FieldSet } from './plan.ts';
import { IDENTITY, splitStages } from './stages.ts';

/**
 * `countPasses` must depend only on `fields`. A record on which it fails is not skipped, so that the
 * caller's own evaluation raises the error in order.
 */
export function createFilterSkipper(
  fields: FieldSet,
  origin: NodeOrigin,
  countPasses: (record: Value) => number,
): FilterSkipper | undefined {
  const batch = RecordBatch.create(fields);
  if (!batch) return undefined;
  return new FilterSkipper(batch, (snapshot, slot) => {
    try {
      return countPasses(readSlotValue(snapshot, slot, origin));
    } catch (error) {
      if (error instanceof ProgramError || error instanceof Fault) return -1;
      throw error;
    }
  });
}

/** Returns the `select` calls at the start of `pipeline`, and its other stages. */
export function splitFilters(
  pipeline: Expression = IDENTITY,
): [filters: Expression[], rest: Expression[]] {
  const stages = splitStages(pipeline);
  const index = stages.findIndex(
    (stage) => !(stage.type === 'call' && stage.name === 'select' && stage.args.length === 1),
  );
  return index < 0 ? [stages, []] : [stages.slice(0, index), stages.slice(index)];
}
