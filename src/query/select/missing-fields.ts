/**
 * Detects a field that no candidate has, which is an error instead of an empty result. The
 * candidates are the nodes that the selector reaches without its `select()` stages and slice
 * bounds. The check therefore precedes evaluation, and usually reads only the first record.
 */

import { parseValueExpression } from '../../language/selector/parse-selector.ts';
import {
  getConstant,
  isIterationOfSlice,
  splitPipeline,
  toSegment,
} from '../../language/selector/selector-expressions.ts';
import type {
  PathSegment,
  Projection,
  SelectorPlan,
  Stage,
} from '../../language/selector/selector-stages.ts';
import type { Expression } from '../../language/syntax/syntax-tree.ts';
import type { Source } from '../../source/source.ts';
import type { Value } from '../../value/value.ts';
import { countMatches } from './count-matches.ts';
import { createMatcher } from './match-jobs.ts';

/** The paths, from the start node of a plan, of the nodes that its stages and expressions read. */
export class ReferencedPaths {
  readonly paths: PathSegment[][] = [];
  /** The operands of each `==` or `!=` between source nodes and a constant. */
  readonly equalityTests: Array<{ path: PathSegment[]; constant: Value }> = [];
  /** Keys that are tested with `has`, and so may be absent from every candidate. */
  private readonly optionalKeys = new Set<Value | undefined>();

  /** `outputExpression` is evaluated on each match. */
  constructor(stages: readonly Stage[], outputExpression?: Expression | Projection) {
    let path: PathSegment[] = [];
    for (const stage of stages) {
      if (stage.type === 'filter') this.addExpression(stage.condition, path);
      else path = this.addSegment(stage, path);
    }
    if (outputExpression) this.addExpression(outputExpression, path);
  }

  private addSegment(segment: PathSegment, prefix: PathSegment[]): PathSegment[] {
    const unbounded: PathSegment =
      segment.type === 'iterate'
        ? { type: 'iterate', isOptional: segment.isOptional ?? false }
        : segment;
    if (this.paths.at(-1) === prefix) this.paths.pop();
    this.paths.push([...prefix, unbounded]);
    return this.paths[this.paths.length - 1];
  }

  /** Returns the path of the results of `expression` under `prefix`, if they are source nodes. */
  private addExpression(
    expression: Expression | Projection,
    prefix: PathSegment[],
  ): PathSegment[] | undefined {
    if (expression.type === 'projection') {
      for (const { value } of expression.fields) this.addExpression(value, prefix);
      return undefined;
    }
    let path = prefix;
    const stages = splitPipeline(expression);
    for (const [index, stage] of stages.entries()) {
      const segment = toSegment(stage);
      if (!segment) return void this.addOperation(stage, path);
      if (!isIterationOfSlice(stages, index)) path = this.addSegment(segment, path);
    }
    return path;
  }

  private addOperation(operation: Expression, prefix: PathSegment[]): void {
    if (operation.type === 'call' && operation.name === 'has')
      this.optionalKeys.add(getConstant(operation.args[0]));
    if (operation.type !== 'binary') return;
    const { left, right, operator } = operation;
    const [path] = [left, right].flatMap((operand) => {
      const operandPath = this.addExpression(operand, prefix);
      return operandPath ? [operandPath] : [];
    });
    const constant = getConstant(left) ?? getConstant(right);
    if (path && constant !== undefined && (operator === '==' || operator === '!='))
      this.equalityTests.push({ path, constant });
  }

  isRequired(segment: PathSegment): boolean {
    if (segment.type === 'descend' || segment.isOptional) return false;
    return segment.type === 'iterate' || !this.optionalKeys.has(segment.key);
  }
}

async function hasMatch(source: Source, plan: SelectorPlan, stages: Stage[]): Promise<boolean> {
  const matcher = createMatcher(source, { ...plan, stages });
  return matcher.next() || (!matcher.isDone && (await countMatches(source, matcher.plan, 1)) > 0);
}

/** Returns true if a node at `path` satisfies the selector condition `test`. */
export function hasCandidate(
  source: Source,
  plan: SelectorPlan,
  path: PathSegment[],
  test: string,
): Promise<boolean> {
  const { expression: condition } = parseValueExpression(`(${test})`);
  return hasMatch(source, plan, [...path, { type: 'filter', condition }]);
}

/**
 * Returns true if a candidate has a container type that `segment` accepts. An empty container or an
 * index out of range is not an error.
 */
async function hasIterableCandidate(
  source: Source,
  plan: SelectorPlan,
  prefix: PathSegment[],
  segment: PathSegment,
): Promise<boolean> {
  if (segment.type === 'step' && segment.key !== undefined) return false;
  const test = `type == "array"${segment.type === 'step' ? '' : ' or type == "object"'}`;
  return hasCandidate(source, plan, prefix, test);
}

/** `prefix` has candidates, and `segment` applies to none of them. */
export interface MissingField {
  prefix: PathSegment[];
  segment: PathSegment;
}

/** `outputExpression` is evaluated on each match, so its fields are also checked. */
export async function findMissingField(
  source: Source,
  plan: SelectorPlan,
  outputExpression: Expression | Projection | undefined = plan.projection,
): Promise<MissingField | undefined> {
  const referencedPaths = new ReferencedPaths(plan.stages, outputExpression);
  for (const path of referencedPaths.paths) {
    const requiredPath = path.slice(
      0,
      path.findLastIndex((segment) => referencedPaths.isRequired(segment)) + 1,
    );
    if (await hasMatch(source, plan, requiredPath)) continue;
    let index = 0;
    while (
      index + 1 < requiredPath.length &&
      (await hasMatch(source, plan, requiredPath.slice(0, index + 1)))
    )
      index++;
    const [prefix, segment] = [requiredPath.slice(0, index), requiredPath[index]];
    if (
      referencedPaths.isRequired(segment) &&
      !(await hasIterableCandidate(source, plan, prefix, segment))
    )
      return { prefix, segment };
  }
  return undefined;
}
