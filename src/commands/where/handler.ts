import type { Context } from 'bifocal/kit';
import { getLocation, type WhereOptions, type WhereResult } from '../../query/where.ts';
import type { FileInputs } from '../shared/common-inputs.ts';
import { type ListingOutput, runListing } from '../shared/listing-stream.ts';
import { openInput } from '../shared/open-input.ts';
import { createOutlineRetry, withOutputLimit } from '../shared/output-limit.ts';

export async function runWhere(
  inputs: FileInputs & WhereOptions,
  ctx: Context,
): Promise<ListingOutput<WhereResult>> {
  const source = await openInput(inputs.file, inputs, ctx);
  return runListing(
    {
      itemsKey: 'entries',
      inputs,
      retry: createOutlineRetry(inputs),
      query: (onBatch) => getLocation(source, { ...withOutputLimit(inputs, ctx), onBatch }),
    },
    ctx,
  );
}
