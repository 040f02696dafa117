import { type Context, Failure } from 'bifocal/kit';
import { applySource } from '../../edit/diff/value-edit.ts';
import { parseJsonOption } from '../../edit/edit-request.ts';
import type { EditFilesResult } from '../../edit/edit-result.ts';
import { Fault } from '../../errors.ts';
import { findFormatByFileName } from '../../formats/registry.ts';
import { openSource } from '../../source/open.ts';
import type { Source } from '../../source/source.ts';
import type { ReadInputs } from '../shared/common-inputs.ts';
import { createOpenOptions, isStdin, readWithPrompt, resolveInput } from '../shared/open-input.ts';
import { runFilesEdit } from '../shared/run-edit-files.ts';

interface ApplyInputs extends ReadInputs {
  file: string;
  source: string | undefined;
  sourceKind: string | undefined;
  value: string | undefined;
  check: boolean;
  verbatim: boolean;
  dryRun?: boolean;
}

function createConflictFailure(message: string): Failure {
  return new Failure({ kind: 'usage', code: 'conflicting_options', message });
}

async function openTargetSource(inputs: ApplyInputs, ctx: Context): Promise<Source> {
  const { file, kind, source, sourceKind, value, array, dialect, yamlVersion, maxSize } = inputs;
  if (value !== undefined) {
    if (source !== undefined) throw createConflictFailure('Specify SOURCE or --value, not both.');
    parseJsonOption('value', value);
    return openSource({ name: 'value', chunks: [Buffer.from(value)] }, { kind: 'json' });
  }
  const fallbackKind = kind ?? findFormatByFileName(file)?.name;
  try {
    return await openSource(resolveInput(source, ctx), {
      ...{ array, dialect, yamlVersion, maxSize },
      kind: sourceKind,
      cwd: ctx.cwd,
      progress: ctx.progress,
      ...(fallbackKind && { promptForKind: async () => fallbackKind }),
    });
  } catch (error) {
    // A retry's options would apply to the file, not to the source.
    throw error instanceof Fault ? error.withDetails({ correction: undefined }) : error;
  }
}

export async function runApplyCommand(inputs: ApplyInputs, ctx: Context): Promise<EditFilesResult> {
  const { file, verbatim } = inputs;
  if (isStdin(file)) throw createConflictFailure('FILE cannot be standard input. Only SOURCE can.');
  const targetSource = await openTargetSource(inputs, ctx);
  try {
    return await readWithPrompt(inputs, ctx, (readInputs) =>
      runFilesEdit(inputs, ctx, (options) =>
        applySource(file, targetSource, createOpenOptions(readInputs, ctx), {
          ...options,
          verbatim,
        }),
      ),
    );
  } finally {
    targetSource.close();
  }
}
