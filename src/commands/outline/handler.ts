import type { Context } from 'bifocal/kit';
import { getOutline, type OutlineOptions, type OutlineResult } from '../../query/outline.ts';
import type { FileInputs } from '../shared/common-inputs.ts';
import { type ListingOutput, runListing } from '../shared/listing-stream.ts';
import { openInput } from '../shared/open-input.ts';
import { createOutlineRetry, withOutputLimit } from '../shared/output-limit.ts';

export async function runOutline(
  inputs: FileInputs & OutlineOptions,
  ctx: Context,
): Promise<ListingOutput<OutlineResult>> {
  const source = await openInput(inputs.file, inputs, ctx);
  return runListing(
    {
      itemsKey: 'entries',
      inputs,
      retry: createOutlineRetry(inputs),
      query: (onBatch) => getOutline(source, { ...withOutputLimit(inputs, ctx), onBatch }),
    },
    ctx,
  );
}
