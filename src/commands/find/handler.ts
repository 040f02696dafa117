import type { Context, ErrorObject } from 'bifocal/kit';
import { isDirectory } from '../../io/directory-walk.ts';
import { compilePattern } from '../../query/find/compile-pattern.ts';
import {
  type FindInFilesResult,
  type FindOptions,
  type FindResult,
  findInFiles,
  findMatches,
} from '../../query/find/find.ts';
import type { FileInputs } from '../shared/common-inputs.ts';
import { type ListingOutput, runListing } from '../shared/listing-stream.ts';
import { openInput } from '../shared/open-input.ts';
import { createOutlineRetry, withOutputLimit } from '../shared/output-limit.ts';

type FindInputs = Omit<FileInputs, 'file'> &
  FindOptions & { pattern: string; files: readonly string[] };

async function searchFiles(
  inputs: FindInputs,
  ctx: Context,
): Promise<FindInFilesResult<ErrorObject>> {
  const { pattern, files } = inputs;
  const { createMultiSourceOptions, paginateFindResult } = await import(
    '../shared/multiple-files.ts'
  );
  const sourceOptions = createMultiSourceOptions(files, inputs, ctx);
  const result = await findInFiles(files, pattern, inputs, sourceOptions);
  if (result.unread > 0) ctx.setStatus(1);
  return paginateFindResult(result, inputs, ctx);
}

export async function runFind(
  inputs: FindInputs,
  ctx: Context,
): Promise<ListingOutput<FindResult | FindInFilesResult<ErrorObject>>> {
  const { pattern, files } = inputs;
  const options = withOutputLimit(inputs, ctx);
  // An invalid pattern is rejected before any input is read.
  compilePattern(pattern, inputs);
  const [file] = files;
  const isSingleFile = files.length <= 1 && !isDirectory(file ?? '-', ctx.cwd);
  const source = isSingleFile ? await openInput(file, inputs, ctx) : undefined;
  return runListing<FindResult | FindInFilesResult<ErrorObject>>(
    {
      itemsKey: 'matches',
      inputs,
      retry: source && createOutlineRetry({ ...inputs, file }),
      query: (onBatch) =>
        source
          ? findMatches(source, pattern, { ...options, onBatch })
          : searchFiles({ ...options, onBatch }, ctx),
    },
    ctx,
  );
}
