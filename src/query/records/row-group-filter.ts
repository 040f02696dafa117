/** Finds the row groups of Parquet whose statistics show that no row passes a filter. */
import type { ColumnBounds, ParquetFile } from '../../formats/parquet/parquet-file.ts';
import type { PlanStep } from '../../language/planner/plan.ts';
import type { BinaryOperator, Expression } from '../../language/syntax/syntax-tree.ts';
import { compareValues } from '../../value/compare-values.ts';
import { parseNumberLiteral } from '../../value/decimal.ts';
import { getValueType, type Value } from '../../value/value.ts';

/** The signs of a comparison for which each operator is true. */
const ACCEPTED_SIGNS: Partial<Record<BinaryOperator, readonly number[]>> = {
  '==': [0],
  '!=': [-1, 1],
  '<': [-1],
  '<=': [-1, 0],
  '>': [1],
  '>=': [0, 1],
};

/** `unknown` may also fail or have side effects, so a later condition cannot exclude the rows. */
type Outcome = 'never' | 'possible' | 'unknown';

interface FilterScope {
  variables: ReadonlyMap<string, Value>;
  getBounds(column: string): ColumnBounds | undefined;
}

function getConstant(expression: Expression, scope: FilterScope): Value | undefined {
  if (expression.type === 'literal') return expression.value;
  if (expression.type === 'number') return parseNumberLiteral(expression.text);
  if (expression.type === 'variable') return scope.variables.get(expression.name);
  if (expression.type !== 'negate') return undefined;
  const operand = getConstant(expression.operand, scope);
  return typeof operand === 'number' ? -operand : undefined;
}

function getColumnName(expression: Expression): string | undefined {
  if (expression.type !== 'index' || expression.target.type !== 'identity') return undefined;
  const { key } = expression;
  return key.type === 'literal' && typeof key.value === 'string' ? key.value : undefined;
}

/** Returns the signs that comparing a value within the bounds to `constant` can have. */
function listPossibleSigns({ range, outliers }: ColumnBounds, constant: Value): number[] {
  const getSign = (value: Value): number => Math.sign(compareValues(value, constant));
  const signs = outliers.map(getSign);
  if (range) for (let sign = getSign(range[0]); sign <= getSign(range[1]); sign++) signs.push(sign);
  return signs;
}

function evaluateCondition(condition: Expression, scope: FilterScope): Outcome {
  if (condition.type !== 'binary') return 'unknown';
  const { operator, left, right } = condition;
  if (operator === 'and' || operator === 'or') {
    const [first, second] = [evaluateCondition(left, scope), evaluateCondition(right, scope)];
    if (operator === 'and') return first === 'possible' ? second : first;
    return first === 'never' || second === 'unknown' ? second : first;
  }
  const isReversed = getColumnName(left) === undefined;
  const name = getColumnName(isReversed ? right : left);
  const constant = getConstant(isReversed ? left : right, scope);
  const acceptedSigns = ACCEPTED_SIGNS[operator];
  if (!acceptedSigns || name === undefined || constant === undefined) return 'unknown';
  const bounds = scope.getBounds(name);
  // A selector reports an error for a number and a string.
  if (
    bounds?.range &&
    constant !== null &&
    getValueType(constant) !== getValueType(bounds.range[0])
  )
    return 'unknown';
  const isAccepted = (sign: number): boolean => acceptedSigns.includes(isReversed ? -sign : sign);
  return !bounds || listPossibleSigns(bounds, constant).some(isAccepted) ? 'possible' : 'never';
}

/** Evaluates the `select` calls at the start of a pipeline. */
function evaluatePipeline(expression: Expression | undefined, scope: FilterScope): Outcome {
  if (expression?.type === 'identity') return 'possible';
  if (expression?.type === 'pipe') {
    const first = evaluatePipeline(expression.left, scope);
    return first === 'possible' ? evaluatePipeline(expression.right, scope) : first;
  }
  return expression?.type === 'call' && expression.name === 'select' && expression.args.length === 1
    ? evaluateCondition(expression.args[0], scope)
    : 'unknown';
}

function testRowGroups(
  file: ParquetFile,
  variables: FilterScope['variables'],
  isSkipped: (scope: FilterScope) => boolean,
): boolean[] {
  return file.groupStarts
    .slice(1)
    .map((_, index) =>
      isSkipped({ variables, getBounds: (name) => file.getColumnBounds(index, name) }),
    );
}

/** Returns, for each row group, whether `step` ignores all its rows. */
export function findGroupsSkippedByStep(
  file: ParquetFile,
  step: PlanStep,
  variableValues: readonly Value[],
): boolean[] {
  const variables = new Map(step.variables.map((name, index) => [name, variableValues[index]]));
  const pipelines =
    step.type === 'print' ? [step.expression] : step.aggregates.map(({ mapping }) => mapping);
  return testRowGroups(file, variables, (scope) =>
    pipelines.every((pipeline) => evaluatePipeline(pipeline, scope) === 'never'),
  );
}

/** Returns, for each row group, whether no row satisfies all the `conditions` of a selector. */
export function findGroupsSkippedByConditions(
  file: ParquetFile,
  conditions: readonly Expression[],
): boolean[] {
  return testRowGroups(file, new Map(), (scope) => {
    const outcomes = conditions.map((condition) => evaluateCondition(condition, scope));
    return outcomes.find((outcome) => outcome !== 'possible') === 'never';
  });
}
