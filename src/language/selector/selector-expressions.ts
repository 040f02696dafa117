/** Views of the syntax tree of a selector's condition or field. */
import { parseNumberLiteral } from '../../value/decimal.ts';
import type { Value } from '../../value/value.ts';
import { normalizeNumberText } from '../runtime/coercion.ts';
import type { Expression } from '../syntax/syntax-tree.ts';
import type { PathSegment, Projection } from './selector-stages.ts';

/** Returns the value of a constant, or undefined if `expression` is not one. */
export function getConstant(expression: Expression | undefined): Value | undefined {
  switch (expression?.type) {
    case 'literal':
      return expression.value;
    case 'number':
      return parseNumberLiteral(normalizeNumberText(expression.text));
    case 'negate':
      return expression.operand.type === 'number'
        ? parseNumberLiteral(normalizeNumberText(`-${expression.operand.text}`))
        : undefined;
    case 'array': {
      const { body } = expression;
      const items = (body?.type === 'comma' ? body.items : body ? [body] : []).map(getConstant);
      return items.includes(undefined) ? undefined : (items as Value[]);
    }
    case 'object': {
      const entries = expression.entries.map(({ key, value }) => [key, value].map(getConstant));
      return entries.flat().includes(undefined)
        ? undefined
        : new Map(entries as Array<[string, Value]>);
    }
    default:
      return undefined;
  }
}

/** Splits at each `|` and before each path segment. Omits `.` stages. */
export function splitPipeline(expression: Expression): Expression[] {
  if (expression.type === 'identity') return [];
  if (expression.type === 'pipe')
    return [...splitPipeline(expression.left), ...splitPipeline(expression.right)];
  if (!('target' in expression)) return [expression];
  const { end } = expression.target;
  const target: Expression = { type: 'identity', start: end, end };
  return [...splitPipeline(expression.target), { ...expression, target }];
}

/** Converts one stage of `splitPipeline`. Returns undefined if it is not a constant path segment. */
export function toSegment(stage: Expression): PathSegment | undefined {
  if (stage.type === 'call')
    return stage.name === 'recurse' && stage.args.length === 0 ? { type: 'descend' } : undefined;
  if (!('target' in stage)) return undefined;
  const { isOptional } = stage;
  if (stage.type === 'iterate') return { type: 'iterate', isOptional };
  if (stage.type === 'slice') {
    const [from, to] = [stage.from, stage.to].map((bound) =>
      bound ? (getConstant(bound) ?? null) : undefined,
    );
    return [from, to].every((bound) => bound === undefined || Number.isInteger(bound))
      ? { type: 'iterate', slice: [from as number, to as number], isOptional }
      : undefined;
  }
  const { key, itemIndex: index } = stage;
  const name = key.type === 'literal' && typeof key.value === 'string' ? key.value : undefined;
  if (name === undefined && index === undefined) return undefined;
  return { type: 'step', key: name, index, span: [key.start, key.end], isOptional };
}

/** Whether `stages[index]` is the `[]` that jq requires after a slice, which selects items itself. */
export function isIterationOfSlice(stages: readonly Expression[], index: number): boolean {
  return stages[index]?.type === 'iterate' && stages[index - 1]?.type === 'slice';
}

/** Returns the segments of `expression`, or undefined if it is not only a path. */
export function toSegments(expression: Expression | Projection): PathSegment[] | undefined {
  if (expression.type === 'projection') return undefined;
  const segments = splitPipeline(expression)
    .filter((_, index, stages) => !isIterationOfSlice(stages, index))
    .map(toSegment);
  return segments.every((segment) => segment !== undefined) ? segments : undefined;
}
