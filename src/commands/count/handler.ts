import type { Context } from 'bifocal/kit';
import { type CountOptions, type CountResult, countNodes } from '../../query/count/count.ts';
import type { FileInputs } from '../shared/common-inputs.ts';
import {
  type NextPage,
  runFileQuery,
  withNextPage,
  withOutputLimit,
} from '../shared/output-limit.ts';

export function runCount(
  inputs: FileInputs & CountOptions,
  ctx: Context,
): Promise<CountResult & NextPage> {
  return runFileQuery(inputs, ctx, async (source) => {
    const result = await countNodes(source, withOutputLimit(inputs, ctx));
    return 'groups' in result ? withNextPage(result, result.groups.length, inputs, ctx) : result;
  });
}
