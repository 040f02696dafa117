/** The library functions that change files in place. */
import { compactJson, resolvePath } from 'bifocal/kit';
import type { EditOptions } from '../edit/edit-file.ts';
import type { EditFilesOptions } from '../edit/edit-files.ts';
import type { EditFilesPlan, EditFilesResult, EditPlan, EditResult } from '../edit/edit-result.ts';
import { Fault } from '../errors.ts';
import type { OpenOptions } from '../source/read-options.ts';
import { type Change, createEditOperation } from './edit-change.ts';
import { withLibraryErrors } from './library-error.ts';
import type { QueryFilesOptions } from './query-results.ts';

type EditFileOptions = OpenOptions & Pick<EditOptions, 'approve' | 'dryRun'>;

interface TransactionOptions extends Pick<EditFilesOptions, 'approve' | 'dryRun' | 'check'> {
  /** In CSV, does not escape text that a spreadsheet would evaluate. */
  verbatim?: boolean;
}

export interface EditProgramOptions
  extends Omit<QueryFilesOptions, 'nullInput' | 'rawInput'>,
    TransactionOptions {}

export interface ApplyOptions extends OpenOptions, TransactionOptions {}

async function editWithProgram(
  program: string,
  names: readonly string[],
  options: EditProgramOptions,
): Promise<EditFilesResult> {
  const { editFiles } = await import('../edit/edit-files.ts');
  const { ProgramEdit } = await import('../edit/program/program-edit.ts');
  const { createProgramOptions } = await import('./library-program-options.ts');
  const { cwd, timeout, signal, verbatim, include, exclude } = options;
  // `strict` concerns the program's keys here, not the syntax of the files.
  const openOptions = Object.create(options, { strict: { value: false } });
  const deadlineMs = Date.now() + (timeout || Number.POSITIVE_INFINITY) * 1000;
  const checkLimits = (): void => {
    signal?.throwIfAborted();
    if (Date.now() < deadlineMs) return;
    const message = `The program exceeded the timeout of ${timeout} s`;
    throw new Fault({ kind: 'timeout', code: 'TIMEOUT', message });
  };
  const programEdit = await ProgramEdit.compile({
    program,
    access: { openOptions, resolvePath: (path) => resolvePath(cwd, path) },
    options: { ...createProgramOptions(options), checkLimits },
    verbatim,
  });
  return editFiles(
    { ...programEdit.filesEdit, origins: names, include, exclude, openOptions },
    options,
  );
}

/** Changes a file in place, as `set` and `delete` do. With `dryRun`, returns the diff instead. */
export function edit(
  file: string,
  change: Change,
  options: EditFileOptions & { dryRun: true },
): Promise<EditPlan>;
export function edit(
  file: string,
  change: Change,
  options?: EditFileOptions & { dryRun?: false },
): Promise<EditResult>;
export function edit(
  file: string,
  change: Change,
  options?: EditFileOptions,
): Promise<EditResult | EditPlan>;
/** Changes files and directories with a jq program, as one transaction. */
export function edit(
  program: string,
  names: readonly string[],
  options: EditProgramOptions & { dryRun: true },
): Promise<EditFilesPlan>;
export function edit(
  program: string,
  names: readonly string[],
  options?: EditProgramOptions,
): Promise<EditFilesResult>;
export function edit(
  fileOrProgram: string,
  changeOrNames: Change | readonly string[],
  options: EditFileOptions | EditProgramOptions = {},
): Promise<EditResult | EditFilesResult> {
  return withLibraryErrors<EditResult | EditFilesResult>(async () => {
    if (Array.isArray(changeOrNames))
      return editWithProgram(fileOrProgram, changeOrNames, options as EditProgramOptions);
    const { editFile } = await import('../edit/edit-file.ts');
    const operation = await createEditOperation(changeOrNames as Change);
    return editFile(fileOrProgram, operation, options, options as EditFileOptions);
  });
}

/**
 * Gives a file the JavaScript value `value`, and changes only the text that differs. Use `RawJson`
 * for a large number.
 */
export function apply(
  file: string,
  value: unknown,
  options: ApplyOptions & { dryRun: true },
): Promise<EditFilesPlan>;
export function apply(
  file: string,
  value: unknown,
  options?: ApplyOptions,
): Promise<EditFilesResult>;
export function apply(
  file: string,
  value: unknown,
  options: ApplyOptions = {},
): Promise<EditFilesResult> {
  return withLibraryErrors(async () => {
    const { applySource } = await import('../edit/diff/value-edit.ts');
    const { openSource } = await import('../source/open.ts');
    const chunks = value === undefined ? [] : [Buffer.from(compactJson(value))];
    const targetSource = await openSource({ name: 'value', chunks }, { kind: 'json' });
    try {
      return await applySource(file, targetSource, options, options);
    } finally {
      targetSource.close();
    }
  });
}
