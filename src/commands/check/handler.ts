import type { Context, ErrorObject } from 'bifocal/kit';
import { type CheckOptions, type CheckResult, checkFiles } from '../../query/check/check.ts';
import { assertListingFitsInHeap, type PageInfo, type PageOptions } from '../../query/page.ts';
import type { FileInputs } from '../shared/common-inputs.ts';
import { createMultiSourceOptions, paginateCheckResult } from '../shared/multiple-files.ts';
import {
  enforceOutputLimit,
  type NextPage,
  withNextPage,
  withOutputLimit,
} from '../shared/output-limit.ts';

/** The kit serializes a result as one string, through several intermediate ones. */
const HEAP_BYTES_PER_VIOLATION = 1024;

function assertSerializable({ files }: CheckResult): void {
  const count = files.reduce((sum, { violations = [] }) => sum + violations.length, 0);
  if (count > 0) assertListingFitsInHeap(count * HEAP_BYTES_PER_VIOLATION);
}

export async function runCheck(
  inputs: Omit<FileInputs, 'file'> & CheckOptions & PageOptions & { files: readonly string[] },
  ctx: Context,
): Promise<CheckResult<ErrorObject> & PageInfo & NextPage> {
  const names = inputs.files.length > 0 ? inputs.files : ['-'];
  const result = await checkFiles(
    names,
    inputs,
    createMultiSourceOptions(inputs.files, inputs, ctx),
  );
  assertSerializable(result);
  if (!result.ok) ctx.setStatus(1);
  const page = paginateCheckResult(result, withOutputLimit(inputs, ctx), ctx);
  const quietRetry = result.ok && !inputs.quiet ? { with: { quiet: true } } : undefined;
  return enforceOutputLimit(
    withNextPage(page, page.files.length, inputs, ctx),
    inputs,
    ctx,
    quietRetry,
  );
}
