import { type Context, jsonText, type TextResult, text } from 'bifocal/kit';
import {
  generateShapeText,
  inferShape,
  type ShapeOptions,
  type ShapeResult,
  type ShapeTextOptions,
} from '../../query/shape/shape.ts';
import type { FileInputs } from '../shared/common-inputs.ts';
import {
  type NextPage,
  runFileQuery,
  withNextPage,
  withOutputLimit,
} from '../shared/output-limit.ts';

export async function runShape(
  inputs: FileInputs & ShapeOptions & { to: ShapeTextOptions['to'] | undefined },
  ctx: Context,
): Promise<(ShapeResult & NextPage) | TextResult> {
  const { to } = inputs;
  if (to) {
    const options = { ...inputs, to, indent: ctx.compact ? 0 : 2 };
    const declaration = await runFileQuery(inputs, ctx, (source) =>
      generateShapeText(source, options),
    );
    return (to === 'typescript' ? text : jsonText)([declaration]);
  }
  return runFileQuery(inputs, ctx, async (source) => {
    const result = await inferShape(source, withOutputLimit(inputs, ctx));
    return withNextPage(result, result.fields.length, inputs, ctx);
  });
}
