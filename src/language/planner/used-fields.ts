/** Finds which members of a record an expression reads, so that a table decodes only those. */
import type { Expression } from '../syntax/syntax-tree.ts';
import type { Aggregate, FieldSet } from './plan.ts';
import { transformOperands } from './stages.ts';

export function mergeFields(...fieldSets: FieldSet[]): FieldSet {
  return fieldSets.includes(undefined) ? undefined : [...new Set(fieldSets.flat() as string[])];
}

/**
 * Returns the members of its input that `expression` depends on, given the members of its outputs
 * that are used. No builtin may have been redefined.
 */
export function findUsedFields(expression: Expression, outputFields: FieldSet): FieldSet {
  if (expression.type === 'identity') return outputFields;
  if (expression.type === 'pipe') {
    return findUsedFields(expression.left, findUsedFields(expression.right, outputFields));
  }
  if (expression.type === 'index') {
    const { key, target } = expression;
    if (key.type === 'literal' && typeof key.value === 'string')
      return findUsedFields(target, [key.value]);
    return mergeFields(findUsedFields(target, undefined), findUsedFields(key, undefined));
  }
  if (expression.type === 'call') {
    const { name, args } = expression;
    if (name === 'select' && args.length === 1)
      return mergeFields(findUsedFields(args[0], []), outputFields);
    return args.length === 0 && (name === 'empty' || name === 'not') ? [] : undefined;
  }
  const operandFields: FieldSet[] = [];
  const isAnalyzed = transformOperands(expression, (operand) => {
    operandFields.push(findUsedFields(operand, undefined));
    return operand;
  });
  return isAnalyzed && mergeFields(...operandFields);
}

/** `retainedFields` has the used members of the records that an aggregate returns, if they are known. */
export function findAggregateFields(
  aggregates: readonly Aggregate[],
  retainedFields: ReadonlyMap<Aggregate, FieldSet>,
): FieldSet {
  return mergeFields(
    ...aggregates.map((aggregate) => {
      const { mapping, reducer } = aggregate;
      let fields = reducer.type === 'count' ? [] : retainedFields.get(aggregate);
      if (reducer.type === 'group')
        fields = findAggregateFields(reducer.aggregates, retainedFields);
      if ('key' in reducer) fields = mergeFields(fields, findUsedFields(reducer.key, undefined));
      if (reducer.type === 'find') fields = findUsedFields(reducer.condition, []);
      return mapping ? findUsedFields(mapping, fields) : fields;
    }),
  );
}
