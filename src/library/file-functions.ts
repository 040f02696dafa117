/** The library functions that take file names instead of an open document. */
import type { WalkFilter } from '../io/directory-walk.ts';
import type { CheckOptions, CheckResult } from '../query/check/check.ts';
import type { FindInFilesResult, FindOptions } from '../query/find/find.ts';
import type { OpenOptions } from '../source/read-options.ts';
import { type LibraryFailure, toFailure, withLibraryErrors } from './library-error.ts';
import { type QueryFilesOptions, QueryResults } from './query-results.ts';

/** Checks files and directories. An invalid file is reported in the result, and does not throw. */
export async function check(
  names: readonly string[],
  options: OpenOptions & WalkFilter & CheckOptions = {},
): Promise<CheckResult<LibraryFailure>> {
  const { checkFiles } = await import('../query/check/check.ts');
  const result = await withLibraryErrors(() => checkFiles(names, options, options));
  const files = result.files.map((file) => ({
    ...file,
    error: file.error && toFailure(file.error),
  }));
  return { ...result, files };
}

/** Runs a jq program on files and directories. `Result` is not checked at run time. */
export function query<Result = unknown>(
  program: string,
  names: readonly string[] = [],
  options: QueryFilesOptions = {},
): QueryResults<Result> {
  return new QueryResults(async function* () {
    yield* (await import('./result-batches.ts')).readResultBatches(program, names, options);
  });
}

/** Searches files and directories. */
export async function find(
  pattern: string,
  names: readonly string[],
  options: OpenOptions & WalkFilter & FindOptions = {},
): Promise<FindInFilesResult<LibraryFailure>> {
  const { findInFiles } = await import('../query/find/find.ts');
  const result = await withLibraryErrors(() => findInFiles(names, pattern, options, options));
  return { ...result, errors: result.errors.map((fault) => toFailure(fault)) };
}
