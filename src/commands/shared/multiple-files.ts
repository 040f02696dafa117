/** The logic shared by commands that take several files and directories. */
import type { Context, ErrorObject } from 'bifocal/kit';
import type { Fault } from '../../errors.ts';
import { isDirectory } from '../../io/directory-walk.ts';
import type { CheckResult, FileCheckResult } from '../../query/check/check.ts';
import type { FindInFilesResult } from '../../query/find/find.ts';
import { Page, type PageInfo, type PageOptions } from '../../query/page.ts';
import type { MultiSourceOptions } from '../../source/map-sources.ts';
import { toCliFailure } from './cli-failure.ts';
import type { ReadInputs } from './common-inputs.ts';
import {
  assertSingleStdin,
  canReadPath,
  createOpenOptions,
  getCachedSource,
  resolveInput,
} from './open-input.ts';

const MAX_ERROR_BYTES = 8000;

export function createMultiSourceOptions(
  files: readonly string[],
  inputs: ReadInputs,
  ctx: Context,
): MultiSourceOptions {
  assertSingleStdin(files);
  const openCached: MultiSourceOptions['getCachedSource'] = (file, open) =>
    getCachedSource(file, inputs, ctx, open);
  return Object.assign(createOpenOptions(inputs, ctx), {
    // Caching many files would evict the ones that the caller is working on.
    getCachedSource: files.length === 1 && !isDirectory(files[0], ctx.cwd) ? openCached : undefined,
    getStdin: () => resolveInput(files.length === 0 ? undefined : '-', ctx),
    canRead: (path: string) => canReadPath(path, ctx),
  });
}

/** A correction for one file may break the others, so the retry names only that file. */
function describeFileError(fault: Fault, ctx: Context): ErrorObject {
  const { correction, facts } = fault.init;
  const files = [String(facts?.file)];
  const singleFileCorrection = correction && { ...correction, files, offset: undefined };
  return ctx.describe(toCliFailure(fault.withDetails({ correction: singleFileCorrection })));
}

function getSeverity({ ok, warnings }: FileCheckResult<ErrorObject>): number {
  return ok ? Math.sign(warnings.length) : 2;
}

/** If the result spans several pages, files with errors come first, then files with warnings. */
export function paginateCheckResult(
  report: CheckResult,
  options: PageOptions,
  ctx: Context,
): CheckResult<ErrorObject> & PageInfo {
  const files = report.files.map((file) => ({
    ...file,
    error: file.error && describeFileError(file.error, ctx),
  }));
  const isSinglePage =
    Page.createFromItems(files, { ...options, offset: 0 }).items.length === files.length;
  const page = Page.createFromItems(
    isSinglePage ? files : files.sort((a, b) => getSeverity(b) - getSeverity(a)),
    options,
  );
  return { ...report, files: page.items, ...page.getInfo(files.length) };
}

/** The serialized errors reduce the space that is available for matches. */
export function paginateFindResult(
  result: FindInFilesResult,
  options: PageOptions,
  ctx: Context,
): FindInFilesResult<ErrorObject> {
  const described = result.errors.map((fault) => describeFileError(fault, ctx));
  const errors = Page.createFromItems(described, { maxBytes: MAX_ERROR_BYTES }).items;
  const { items } = Page.createFromItems(result.matches, { ...options, offset: 0 }, [
    errors,
    result.skippedIn,
  ]);
  const truncated = result.truncated || items.length < result.matches.length;
  return { ...result, errors, matches: items, truncated };
}
