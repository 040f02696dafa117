/** The constant text of a printed projection, around the expressions of its fields. */
import type { RecordTemplate } from '../../engine/batch/template-printer.ts';
import type { PrintOptions } from '../../engine/printer/printer.ts';
import { getKeyPath } from '../../language/planner/stages.ts';
import type { Projection } from '../../language/selector/selector-stages.ts';
import type { Expression } from '../../language/syntax/syntax-tree.ts';

export interface ProjectionLayout {
  fields: Array<{ prefix: string; expression: Expression; level: number }>;
  suffix: string;
}

export function layOutProjection(
  root: Projection | Expression,
  { indent, palette }: PrintOptions,
  rootLevel: number,
): ProjectionLayout {
  const layout: ProjectionLayout = { fields: [], suffix: '' };
  const formatNewline = (level: number): string =>
    indent > 0 ? `\n${' '.repeat(level * indent)}` : '';
  const addValue = (value: Projection | Expression, level: number): void => {
    if (value.type !== 'projection') {
      layout.fields.push({ prefix: layout.suffix, expression: value, level });
      layout.suffix = '';
      return;
    }
    layout.suffix += '{';
    for (const [index, field] of value.fields.entries()) {
      const literal = JSON.stringify(field.name);
      const key = palette?.key ? palette.key + literal + palette.reset : literal;
      layout.suffix += `${index > 0 ? ',' : ''}${formatNewline(level + 1)}${key}:${indent > 0 ? ' ' : ''}`;
      addValue(field.value, level + 1);
    }
    layout.suffix += `${value.fields.length > 0 ? formatNewline(level) : ''}}`;
  };
  addValue(root, rootLevel);
  return layout;
}

/**
 * Returns the fields of `layout` as a template, between `before` and `after` and under `basePath`.
 * Returns undefined unless each is a path.
 */
export function toTemplateParts(
  layout: ProjectionLayout,
  [before, after]: [before: string, after: string],
  basePath: readonly string[] = [],
): Pick<RecordTemplate, 'fields' | 'suffix'> | undefined {
  const fields: RecordTemplate['fields'][number][] = [];
  for (const { prefix, expression, level } of layout.fields) {
    const path = getKeyPath(expression);
    if (!path) return undefined;
    fields.push({
      prefix: (fields.length === 0 ? before : '') + prefix,
      path: [...basePath, ...path],
      level,
    });
  }
  return fields.length > 0 ? { fields, suffix: layout.suffix + after } : undefined;
}
