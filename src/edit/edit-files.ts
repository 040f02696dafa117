/** Edits files and directories as one transaction, with the result of `edit` and `apply`. */
import { Fault } from '../errors.ts';
import { findFormatByFileName } from '../formats/registry.ts';
import { isDirectory, type WalkOptions, walkFiles } from '../io/directory-walk.ts';
import type { SourceOptions } from '../source/read-options.ts';
import { Source } from '../source/source.ts';
import { TaskContext } from '../task-context.ts';
import type { EditOperation } from './edit-operations.ts';
import {
  createFilesPlan,
  createFilesResult,
  type EditFilesPlan,
  type EditFilesResult,
} from './edit-result.ts';
import { EditSession, type SessionOptions } from './edit-session.ts';
import { recoverInterruptedEdits } from './interrupted-edits.ts';
import type { EditTransaction } from './transaction.ts';

/** Errors of these kinds and codes concern one file, so excluding it lets the edit proceed. */
const FILE_ERROR_KINDS = new Set(['parse', 'io', 'too_large', 'needs_input']);

export interface EditFilesOptions extends SessionOptions<EditFilesPlan> {
  /** Changes nothing, and returns the result that the edit would have. */
  check?: boolean | undefined;
}

export interface FilesEdit extends Pick<WalkOptions, 'include' | 'exclude' | 'canRead'> {
  /** The names of files and directories, or an open source, which is never written. */
  origins: readonly string[] | Source;
  operation: EditOperation;
  /** Runs after the operation on the last file, before anything is written. */
  finish?(context: TaskContext): Promise<void>;
  /** If true, an empty file is left unchanged, and is otherwise an error. */
  skipsEmptyFiles?: boolean;
  openOptions: SourceOptions;
}

/** A directory contributes only the files whose formats can be edited. */
async function listFiles(names: readonly string[], edit: FilesEdit): Promise<string[]> {
  const { cwd, kind } = edit.openOptions;
  const namedFiles = new Set(names);
  const files: string[] = [];
  for await (const { file, fault } of walkFiles(names, { ...edit, cwd, kind })) {
    if (fault) throw await addExclusion(fault, edit);
    if (namedFiles.has(file) || kind || findFormatByFileName(file)?.loadEditRules) files.push(file);
  }
  return files;
}

async function addExclusion(error: unknown, edit: FilesEdit): Promise<unknown> {
  const { origins, exclude = [], openOptions } = edit;
  if (!(error instanceof Fault) || origins instanceof Source) return error;
  const { file } = error.init;
  const hasSeveralFiles = origins.length > 1 || isDirectory(origins[0], openOptions.cwd);
  const isFileError =
    FILE_ERROR_KINDS.has(error.kind) && !['no_files', 'column_type'].includes(error.code);
  if (!hasSeveralFiles || !isFileError || file === undefined) return error;
  const { createLiteralPattern } = await import('../io/ignore-rules.ts');
  // Without `details`, there is no prompt for a dialect, whose answer would apply to every file.
  const correction = { exclude: [...exclude, createLiteralPattern(file)] };
  return error.withDetails({ correction, details: undefined });
}

/** Returns the transactions that have changes. A file that has several names is edited once. */
async function prepareFiles(
  session: EditSession<EditFilesPlan>,
  files: readonly string[],
  edit: FilesEdit,
  context: TaskContext,
): Promise<EditTransaction[]> {
  const fileIds = new Set<string>();
  const transactions: EditTransaction[] = [];
  for (const [index, file] of files.entries()) {
    await context.yieldIfDue('Editing files', index, files.length);
    try {
      const source = await session.openFile(file);
      const { dev, ino } = source.input.file?.stat ?? {};
      const isRepeated = fileIds.has(`${dev}:${ino}`);
      fileIds.add(`${dev}:${ino}`);
      const transaction = isRepeated
        ? undefined
        : await session.prepareSource(source, files.length === 1);
      if (transaction?.editCount) transactions.push(transaction);
      else session.release(source, transaction ?? source);
    } catch (error) {
      const isEmpty = error instanceof Fault && error.code === 'empty';
      if (!isEmpty || !edit.skipsEmptyFiles) throw await addExclusion(error, edit);
    }
  }
  return transactions;
}

export async function editFiles(
  edit: FilesEdit,
  options: EditFilesOptions,
): Promise<EditFilesResult | EditFilesPlan> {
  const { origins, operation, openOptions } = edit;
  const isDryRun = Boolean(options.dryRun || options.check);
  const context = new TaskContext(openOptions);
  const sessionOptions = Object.create(options, { dryRun: { value: isDryRun } });
  const session = new EditSession(operation, createFilesPlan, sessionOptions, openOptions);
  try {
    let transactions: EditTransaction[];
    if (origins instanceof Source) transactions = [await session.prepareSource(origins)];
    else {
      const files = await listFiles(origins, edit);
      await recoverInterruptedEdits(files, openOptions, isDryRun);
      transactions = await prepareFiles(session, files, edit, context);
    }
    await edit.finish?.(context);
    if (options.dryRun) return await createFilesPlan(transactions);
    return createFilesResult(isDryRun ? transactions : await session.saveAll(transactions));
  } finally {
    session.close();
  }
}
