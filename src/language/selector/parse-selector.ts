/** Plans a selector: checks that it is in the subset of jq that selectors have, and lists its stages. */
import { normalizePathPrefix } from '../../engine/cursor/parse-path.ts';
import type { Expression } from '../syntax/syntax-tree.ts';
import { lowerExpression } from './lower-expression.ts';
import { isIterationOfSlice, splitPipeline, toSegment } from './selector-expressions.ts';
import { createSelectorFault, SelectorParser } from './selector-parser.ts';
import type { Projection, Selector, Stage } from './selector-stages.ts';
import { rejectExpression } from './selector-syntax-error.ts';

/** The compiler is recursive, so this limit also bounds the stack depth. */
const MAX_OPERATOR_COUNT = 1000;

function parseText(text: string): Expression {
  if ((text.match(/[([{|]|\b(?:and|or)\b/g)?.length ?? 0) > MAX_OPERATOR_COUNT) {
    const reason = `it contains more than ${MAX_OPERATOR_COUNT} brackets and operators`;
    throw createSelectorFault(text, reason);
  }
  return new SelectorParser(text).parseExpression();
}

function normalizeSelector(input: string): string {
  const text = input.trim();
  return /^(?:\{|\w+\s*\()/.test(text) ? text : normalizePathPrefix(text);
}

function planField(text: string, name: string, value: Expression): Expression | Projection {
  if (value.type === 'object') return planProjection(text, value);
  lowerExpression(value, text);
  if (splitPipeline(value).every((stage) => (toSegment(stage)?.type ?? 'step') === 'step'))
    return value;
  const reason = `field ${name} must yield one value, so it cannot contain [] or ..`;
  throw createSelectorFault(text, reason);
}

function planProjection(text: string, object: Extract<Expression, { type: 'object' }>): Projection {
  // A duplicate name keeps the position of its first field and the value of its last.
  const values = new Map<string, Expression | Projection>();
  for (const { key, value } of object.entries) {
    if (key.type !== 'literal') return rejectExpression(key, text);
    values.set(String(key.value), planField(text, String(key.value), value as Expression));
  }
  const fields = Array.from(values, ([name, value]) => ({ name, value }));
  return { type: 'projection', fields, start: object.start };
}

function planStage(text: string, stage: Expression, previous: Expression | undefined): Stage {
  if (stage.type === 'call' && stage.name === 'select' && stage.args.length === 1) {
    const [condition] = stage.args;
    lowerExpression(condition, text);
    return { type: 'filter', condition, start: stage.start };
  }
  const segment = toSegment(stage) ?? rejectExpression(stage, text);
  const isPositional = 'slice' in segment || (segment.type === 'step' && segment.key === undefined);
  if (previous?.type !== 'slice' || !isPositional) return segment;
  throw createSelectorFault(
    text,
    'a slice cannot be indexed. Append [] to index each of its items',
  );
}

/** Throws a usage `Fault` if `input` is not a valid selector. */
export function parseSelector(input: string): Selector {
  const text = normalizeSelector(input);
  const pipeline = splitPipeline(parseText(text));
  const last = pipeline.at(-1);
  const object = last?.type === 'object' ? last : undefined;
  const stages = pipeline.flatMap((stage, index) =>
    stage === object || isIterationOfSlice(pipeline, index)
      ? []
      : planStage(text, stage, pipeline[index - 1]),
  );
  return { text, stages, projection: object && planProjection(text, object) };
}

/** Parses an expression of the grammar that `select()` accepts as its argument. */
export function parseValueExpression(input: string): { text: string; expression: Expression } {
  const trimmed = input.trim();
  const text = /^(?:\(|(?:length|type)$)/.test(trimmed) ? trimmed : normalizeSelector(trimmed);
  const expression = parseText(text);
  lowerExpression(expression, text);
  return { text, expression };
}
