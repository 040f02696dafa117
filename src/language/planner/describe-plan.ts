/** Formats a plan for `--explain`. */
import type { Expression } from '../syntax/syntax-tree.ts';
import type { Aggregate, PlanStep, Reducer } from './plan.ts';
import { splitStages } from './stages.ts';

function formatStage(stage: Expression, text: string): string {
  if (!('target' in stage) || stage.target.type !== 'identity')
    return stage.type === 'call' && stage.args.length === 0
      ? stage.name
      : text.slice(stage.start, stage.end);
  if (stage.type === 'iterate') return '.[]';
  const formatOperand = (operand: Expression | undefined): string =>
    operand ? formatExpression(operand, text) : '';
  if (stage.type === 'slice') return `.[${formatOperand(stage.from)}:${formatOperand(stage.to)}]`;
  if (stage.key.type !== 'literal') return `.[${formatOperand(stage.key)}]`;
  const key = String(stage.key.value);
  return /^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `.[${JSON.stringify(key)}]`;
}

function formatExpression(expression: Expression, text: string): string {
  const stages = splitStages(expression).map((stage) => formatStage(stage, text));
  return stages.join(' | ').replace(/\s+/g, ' ') || '.';
}

function describeReducer(reducer: Reducer, text: string): string {
  switch (reducer.type) {
    case 'count':
    case 'sum':
      return reducer.type;
    case 'collect':
      return 'collect all results in memory';
    case 'first':
    case 'last':
      return `keep the ${reducer.type} ${reducer.count}`;
    case 'top':
      return `keep the ${reducer.count} with the ${reducer.extreme === 'min' ? 'least' : 'greatest'} ${formatExpression(reducer.key, text)}`;
    case 'find':
      return `find the first where ${formatExpression(reducer.condition, text)} is ${reducer.expected}`;
    case 'group':
      return `group by ${formatExpression(reducer.key, text)}`;
  }
}

function describeAggregates(aggregates: readonly Aggregate[], text: string): string[] {
  return aggregates.flatMap(({ mapping, reducer }) => [
    (mapping ? `map ${formatExpression(mapping, text)}, then ` : '') +
      describeReducer(reducer, text),
    ...(reducer.type === 'group' ? indentLines(describeAggregates(reducer.aggregates, text)) : []),
  ]);
}

function indentLines(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** `recordsLabel` names the records that `step` reads, and `text` is the program. */
export function describeStep(step: PlanStep, recordsLabel: string, text: string): string[] {
  const fields = step.fields ? step.fields.join(', ') || 'none' : 'all';
  const operations =
    step.type === 'print'
      ? [`print ${formatExpression(step.expression, text)}`]
      : describeAggregates(step.aggregates, text);
  return [`scan ${recordsLabel} in parallel (fields: ${fields})`, ...indentLines(operations)];
}
