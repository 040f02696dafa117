/**
 * Finds whether aggregates can process a batch by class. The first record of a class is evaluated.
 * The others reach the same accumulators, and differ only in some numbers that are read directly.
 */
import type { FieldPath } from '../../engine/batch/field-paths.ts';
import type { Expression } from '../syntax/syntax-tree.ts';
import type { Aggregate, FieldSet } from './plan.ts';
import { splitFilters } from './record-filter.ts';
import { getKeyPath, IDENTITY, joinStages } from './stages.ts';
import { findUsedFields, mergeFields } from './used-fields.ts';

/** The number that an accumulator reads from each record. */
export interface ValueColumn {
  /** An index into `ReplayPlan.valueFields`. */
  index: number;
  sign: 1 | -1;
}

export interface ReplayPlan {
  /** The fields that determine which accumulators a record reaches. */
  classFields: FieldSet;
  valueFields: FieldPath[];
  columns: Map<Aggregate, ValueColumn>;
}

/** Whether one weighted record can replace all records that have the same fields. */
export function acceptsWeights(aggregates: readonly Aggregate[]): boolean {
  return aggregates.every(({ reducer }) => {
    if (reducer.type === 'group') return acceptsWeights(reducer.aggregates);
    return (
      reducer.type === 'count' ||
      reducer.type === 'find' ||
      (reducer.type === 'first' && reducer.count === 1)
    );
  });
}

/** Adds the column that `aggregate` reads after its filters. Returns false if it is not a path. */
function addColumn(plan: ReplayPlan, aggregate: Aggregate, stages: Expression[]): boolean {
  const { reducer } = aggregate;
  if (reducer.type !== 'sum' && reducer.type !== 'top') return false;
  // After `.key?`, whether a record reaches the accumulator does not depend only on its class.
  if (stages.some((stage) => stage.type === 'index' && stage.isOptional)) return false;
  const key = reducer.type === 'top' ? reducer.key : IDENTITY;
  const [firstKey, ...otherKeys] = key.type === 'comma' ? key.items : [key];
  // The other keys are not evaluated for a skipped record, so they must be unable to fail.
  if (otherKeys.some((other) => stages.length > 0 || getKeyPath(other)?.length !== 1)) return false;
  const isNegated = firstKey.type === 'negate';
  const path = getKeyPath(joinStages([...stages, isNegated ? firstKey.operand : firstKey]));
  if (path)
    plan.columns.set(aggregate, {
      index: plan.valueFields.push(path) - 1,
      sign: isNegated ? -1 : 1,
    });
  return path !== undefined;
}

function findClassFields(plan: ReplayPlan, aggregate: Aggregate): FieldSet {
  const { mapping = IDENTITY, reducer } = aggregate;
  const [filters, stages] = splitFilters(mapping);
  const hasColumns = !acceptsWeights([aggregate]);
  if (reducer.type === 'group') {
    if (hasColumns && stages.length > 0) return undefined;
    const innerFields = reducer.aggregates.map((inner) => findClassFields(plan, inner));
    return findUsedFields(
      mapping,
      mergeFields(findUsedFields(reducer.key, undefined), ...innerFields),
    );
  }
  if (hasColumns)
    return addColumn(plan, aggregate, stages) ? findUsedFields(joinStages(filters), []) : undefined;
  return findUsedFields(
    mapping,
    reducer.type === 'find' ? findUsedFields(reducer.condition, []) : [],
  );
}

export function planReplay(aggregates: readonly Aggregate[]): ReplayPlan {
  const plan: ReplayPlan = { classFields: undefined, valueFields: [], columns: new Map() };
  plan.classFields = mergeFields(
    ...aggregates.map((aggregate) => findClassFields(plan, aggregate)),
  );
  return plan;
}
