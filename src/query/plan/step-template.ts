/** Recognizes a print step whose output for a record is only copied fields and constant text. */
import type { RecordTemplate } from '../../engine/batch/template-printer.ts';
import { splitFilters } from '../../language/planner/record-filter.ts';
import { createExpression, IDENTITY, joinStages } from '../../language/planner/stages.ts';
import type { Projection } from '../../language/selector/selector-stages.ts';
import type { Expression } from '../../language/syntax/syntax-tree.ts';
import type { ResultPrintOptions } from '../program/program-output.ts';
import { layOutProjection, toTemplateParts } from '../select/projection-layout.ts';

/** Converts each object construction whose keys are distinct constants. */
function toProjection(expression: Expression): Projection | Expression {
  if (expression.type !== 'object') return expression;
  const fields: Projection['fields'] = [];
  for (const { key, value } of expression.entries) {
    const name = key.type === 'literal' ? key.value : undefined;
    // A program escapes DEL, which `JSON.stringify` does not.
    if (
      typeof name !== 'string' ||
      name.includes('\x7f') ||
      fields.some((field) => field.name === name)
    )
      return expression;
    const member = createExpression({ type: 'index', target: IDENTITY, key, isOptional: false });
    fields.push({ name, value: toProjection(value ?? member) });
  }
  return { type: 'projection', fields, start: expression.start };
}

/** Returns the template of the outputs of `expression` for a record that passes its filters. */
export function findStepTemplate(
  expression: Expression,
  options: ResultPrintOptions,
): RecordTemplate | undefined {
  const { indent, usesTabs, sortsKeys, isAscii, isRaw = false, palette, hasNewline } = options;
  if (usesTabs || sortsKeys || isAscii || palette) return undefined;
  const output = toProjection(joinStages(splitFilters(expression)[1]));
  const parts = toTemplateParts(layOutProjection(output, options, 0), ['', hasNewline ? '\n' : '']);
  return (
    parts && {
      ...parts,
      indent,
      isRaw: isRaw && output.type !== 'projection',
      normalizesEscapes: true,
    }
  );
}
