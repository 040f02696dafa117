/** The operation of `apply`: gives a file the value of another source, in any format. */
import { ARRAY } from '../../engine/kernels/tape.ts';
import { isDirectory } from '../../io/directory-walk.ts';
import { InputRecordReader } from '../../query/program/input-record-reader.ts';
import { createProgramInput, ProgramInput } from '../../query/program/program-input.ts';
import type { SourceOptions } from '../../source/read-options.ts';
import type { Source } from '../../source/source.ts';
import { readNodeValue } from '../../value/node-reference.ts';
import { getValueType, type Value } from '../../value/value.ts';
import { type EditFilesOptions, editFiles } from '../edit-files.ts';
import type { EditOperation } from '../edit-operations.ts';
import { createUsageError } from '../edit-request.ts';
import type { EditFilesResult } from '../edit-result.ts';
import { applyWithPlistTags } from './apply-plist-tags.ts';
import { applyTargets } from './apply-targets.ts';

interface ApplyOptions extends EditFilesOptions {
  /** In CSV, writes text unchanged even if a spreadsheet would evaluate it as a formula. */
  verbatim?: boolean | undefined;
}

/** `targetSource` is indexed, and stays open until the edit ends. */
export async function applySource(
  file: string,
  targetSource: Source,
  openOptions: SourceOptions,
  options: ApplyOptions,
): Promise<EditFilesResult> {
  if (isDirectory(file, openOptions.cwd))
    throw createUsageError('not_a_file', `${file} is a directory, and apply changes one file.`);
  const operation = createApplyOperation(targetSource, options);
  return editFiles({ origins: [file], operation, openOptions }, options);
}

function createApplyOperation(targetSource: Source, { verbatim }: ApplyOptions): EditOperation {
  return async (transaction) => {
    const source = await transaction.getRandomAccessSource();
    transaction.settings = { verbatim };
    // The cells of two tables are compared as text. Other formats give them types, as in `query`.
    const isTyped = source.hasRows && !targetSource.hasRows;
    const input = isTyped ? await createProgramInput(source) : new ProgramInput(source);
    input.keepLocations();
    const original = isTyped
      ? new InputRecordReader().collectRecords([input])
      : readNodeValue(source.createCursor());
    const targets = [{ original, indexPath: [], value: readTargetValue(targetSource, source) }];
    const applyValues = (): Promise<void> => applyTargets(transaction, input, targets, true);
    if (source.format.name === 'plist' && targetSource.format.name === 'plist')
      await applyWithPlistTags(transaction, targetSource, applyValues);
    else await applyValues();
    if (source.format.name === 'yaml' && targetSource.format.name === 'yaml')
      await (await import('./apply-tags.ts')).applyTags(transaction, targetSource);
    targetSource.assertUnchanged();
  };
}

/** One record and a sequence of one record are the same text in a pipe. */
function readTargetValue(targetSource: Source, source: Source): Value {
  const cursor = targetSource.createCursor();
  const isSingleRecord = targetSource.isSequence && cursor.length === 1;
  if (isSingleRecord && !source.isSequence && source.createCursor().type !== ARRAY)
    cursor.gotoFirstChild();
  const value = readNodeValue(cursor);
  return source.isSequence && getValueType(value) !== ARRAY ? [value] : value;
}
