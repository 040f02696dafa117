/** The approval, dry run and exit status of `edit` and `apply`. */
import type { Context } from 'bifocal/kit';
import type { EditFilesOptions } from '../../edit/edit-files.ts';
import type { EditFilesResult } from '../../edit/edit-result.ts';

async function requestApproval(
  plan: EditFilesResult,
  message: string,
  ctx: Context,
): Promise<void> {
  const { renderFilesResult } = await import('./render-edit.ts');
  await ctx.approve({
    plan: { ...plan },
    message,
    present: (view) => renderFilesResult(plan, view),
  });
}

export async function runFilesEdit(
  { dryRun, check }: { dryRun?: boolean; check: boolean },
  ctx: Context,
  runEdit: (options: EditFilesOptions) => Promise<EditFilesResult>,
): Promise<EditFilesResult> {
  const result = await runEdit({
    dryRun,
    check,
    onExit: ctx.onExit,
    approve: (plan, message) => requestApproval(plan, message, ctx),
  });
  if (check && result.changed) ctx.setStatus(1);
  // A command with `approval` must call `ctx.approve`, even if the edit required no approval.
  if (dryRun) await requestApproval(result, '', ctx);
  else await ctx.approve({ plan: {}, when: false });
  return result;
}
