import { type Context, Failure, type TextResult, text } from 'bifocal/kit';
import { getEditedBytes } from '../../edit/edit-file.ts';
import { editFiles, type FilesEdit } from '../../edit/edit-files.ts';
import type { EditFilesResult } from '../../edit/edit-result.ts';
import { ProgramEdit } from '../../edit/program/program-edit.ts';
import { VariableFiles } from '../../query/program/program-variables.ts';
import { TaskContext } from '../../task-context.ts';
import { createFileAccess, readProgram, splitBinding } from '../query/handler.ts';
import { assertSingleStdin, isStdin, openInput, readWithPrompt } from '../shared/open-input.ts';
import { runFilesEdit } from '../shared/run-edit-files.ts';
import type { EditProgramInputs } from './edit-inputs.ts';

type PendingEdit = Omit<FilesEdit, 'origins'>;

async function editStandardInput(
  edit: PendingEdit,
  inputs: EditProgramInputs,
  ctx: Context,
): Promise<EditFilesResult | TextResult> {
  const readInputs = { ...inputs, strict: false };
  const source = await openInput(inputs.files[0], readInputs, ctx);
  if (inputs.dryRun || inputs.check)
    return runFilesEdit(inputs, ctx, (options) => editFiles({ ...edit, origins: source }, options));
  const chunks = await getEditedBytes(source, edit.operation);
  await edit.finish?.(source.context);
  return text(chunks);
}

/** Returns true if the edited input is standard input. */
function validateFiles({ files, slurpfile, rawfile }: EditProgramInputs): boolean {
  const editsStdin = files.length === 0 || files.some(isStdin);
  if (editsStdin && files.length > 1) {
    const message = 'Standard input cannot be edited together with files.';
    throw new Failure({ kind: 'usage', code: 'conflicting_options', message });
  }
  const variableFiles = [...slurpfile, ...rawfile].map((binding) => splitBinding(binding)[1]);
  assertSingleStdin(editsStdin ? ['-', ...variableFiles] : variableFiles);
  return editsStdin;
}

export async function runEditCommand(
  inputs: EditProgramInputs,
  ctx: Context,
): Promise<EditFilesResult | TextResult> {
  const editsStdin = validateFiles(inputs);
  const access = createFileAccess(inputs, ctx);
  const variableFiles = new VariableFiles(access, new TaskContext(access.openOptions));
  try {
    const { filesEdit } = await ProgramEdit.compile({
      ...(await readProgram(inputs, ctx, variableFiles)),
      access,
      verbatim: inputs.verbatim,
    });
    if (editsStdin) return await editStandardInput({ ...access, ...filesEdit }, inputs, ctx);
    return await readWithPrompt(inputs, ctx, (readInputs) => {
      const edit = { ...createFileAccess({ ...inputs, ...readInputs }, ctx), ...filesEdit };
      return runFilesEdit(inputs, ctx, (options) =>
        editFiles({ ...edit, origins: inputs.files }, options),
      );
    });
  } finally {
    variableFiles.close();
  }
}
