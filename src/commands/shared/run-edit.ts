/** The handlers of `set` and `delete`. */
import { type Context, Failure, type TextResult, text } from 'bifocal/kit';
import {
  createDeleteOperation,
  createSetOperation,
  type EditOperation,
  editFile,
  editSource,
  getEditedBytes,
} from '../../edit/edit-file.ts';
import type { EditPlan, EditResult } from '../../edit/edit-result.ts';
import { readRange } from '../../engine/byte-source.ts';
import { Fault } from '../../errors.ts';
import { openSource } from '../../source/open.ts';
import { toCliFailure } from './cli-failure.ts';
import type { ReadInputs } from './common-inputs.ts';
import { createOpenOptions, openInput, readWithPrompt, resolveInput } from './open-input.ts';

type EditInputs = ReadInputs & { file: string | undefined; dryRun?: boolean };

/** Opens the patch as a JSON source, so that it is decoded and a syntax error has a position. */
async function readPatch(patch: string, file: string | undefined, ctx: Context): Promise<string> {
  if (patch === '-' && (file ?? '-') === '-') {
    const message = 'The patch and the document cannot both be standard input.';
    throw new Failure({ kind: 'usage', code: 'conflicting_options', message });
  }
  const source = await openSource(resolveInput(patch, ctx), { kind: 'json', cwd: ctx.cwd }).catch(
    (error) => {
      // A retry's options would apply to the document, not to the patch.
      throw error instanceof Fault ? error.withDetails({ correction: undefined }) : error;
    },
  );
  try {
    return readRange(source.bytes, 0, source.input.size).toString();
  } finally {
    source.close();
  }
}

async function requestApproval(plan: EditPlan, message: string, ctx: Context): Promise<void> {
  const { renderEditResult } = await import('./render-edit.ts');
  await ctx.approve({
    plan: { ...plan },
    message,
    present: (view) => renderEditResult(plan, view),
  });
}

async function applyOperation(
  operation: EditOperation,
  inputs: EditInputs,
  ctx: Context,
): Promise<EditResult | TextResult> {
  const { dryRun } = inputs;
  const origin = resolveInput(inputs.file, ctx);
  let result: EditResult | EditPlan;
  if (typeof origin === 'string') {
    result = await readWithPrompt(inputs, ctx, (resolvedInputs) =>
      editFile(origin, operation, createOpenOptions(resolvedInputs, ctx), {
        dryRun,
        onExit: ctx.onExit,
        approve: (plan, message) => requestApproval(plan, message, ctx),
      }),
    );
  } else {
    const source = await openInput(inputs.file, inputs, ctx);
    if (!dryRun) {
      await ctx.approve({ plan: {}, when: false });
      return text(await getEditedBytes(source, operation));
    }
    result = await editSource(source, operation, { dryRun });
  }
  // A command with `approval` must call `ctx.approve`, even if the edit required no approval.
  if (dryRun) await requestApproval(result as EditPlan, '', ctx);
  else await ctx.approve({ plan: {}, when: false });
  return result;
}

async function runEdit(
  operation: EditOperation,
  inputs: EditInputs,
  ctx: Context,
): Promise<EditResult | TextResult> {
  try {
    return await applyOperation(operation, inputs, ctx);
  } catch (error) {
    if (!(error instanceof Fault) || error.kind !== 'not_found') throw error;
    throw toCliFailure(error, 'Correct the path. Use set with --create only to add a new key.');
  }
}

export async function runSet(
  inputs: EditInputs & Parameters<typeof createSetOperation>[0],
  ctx: Context,
): Promise<EditResult | TextResult> {
  const patch =
    inputs.patch === undefined ? undefined : await readPatch(inputs.patch, inputs.file, ctx);
  return runEdit(createSetOperation({ ...inputs, patch }), inputs, ctx);
}

export function runDelete(
  inputs: EditInputs & Parameters<typeof createDeleteOperation>[0],
  ctx: Context,
): Promise<EditResult | TextResult> {
  return runEdit(createDeleteOperation(inputs), inputs, ctx);
}
