import { getApprovalFlags, toCamelCase } from '../define/built-in-options.ts';
import type { ApprovalGate } from '../define/prompt-definitions.ts';
import { Failure } from '../failure.ts';
import { createView } from '../present/create-view.ts';
import { compactJson } from '../present/format-json.ts';
import type { CommandRun } from '../run/command-run.ts';

/** Hashes the command name, `flag`, `plan` and every declared input that is set and not secret. */
function computePlanDigest({ invocation, inputs }: CommandRun, flag: string, plan: object): string {
  const { positionals, options } = invocation.command;
  const publicInputs = Object.entries({ ...positionals, ...options })
    .filter(([name, field]) => !field.secret && inputs[name] !== undefined)
    .map(([name]) => [name, inputs[name]]);
  const { createHash } = process.getBuiltinModule('node:crypto');
  return createHash('sha256')
    .update(compactJson([invocation.name, flag, plan, ...publicInputs]))
    .digest('hex')
    .slice(0, 16);
}

/** Prompts for approval of `gate`, and throws if the user declines. */
export async function confirmPlan(
  run: CommandRun,
  gate: ApprovalGate & { message: string },
): Promise<void> {
  const { plan, message, present } = gate;
  const response = run.caller.confirm?.({
    ...gate,
    ...run.redact({ plan, message }),
    present: present && ((view) => run.redact(present(view))),
  });
  if (await run.deadline.pauseDuring(Promise.resolve(response))) return;
  throw new Failure({ kind: 'interrupted', code: 'declined', message: 'Not approved.' });
}

/**
 * Implements `ctx.approve`. Returns if `gate` is approved by its flag and plan digest, or at a
 * prompt. With `--dry-run`, ends the run with the plan as its result. It is synchronous unless it
 * prompts, so that it also stops a handler that omits `await`.
 */
export function requireApproval(run: CommandRun, gate: ApprovalGate): Promise<void> | undefined {
  const { plan, flag = 'approve', message = 'This needs approval.' } = gate;
  const { invocation, caller, inputs } = run;
  if (!getApprovalFlags(invocation.command).includes(flag)) {
    throw new Error(`'${invocation.name}' must list '${flag}' in its approval setting`);
  }
  const recordApproval = (digest?: string): undefined => {
    if (digest) run.approvedDigests.push(digest);
    run.passedGateFlags.add(flag);
    caller.handleGatePassed?.(run);
  };
  if (inputs.dryRun) {
    run.endWithDocument({ dryRun: true, plan }, gate.present);
    return undefined;
  }
  if (gate.when === false) return recordApproval();

  const digest = computePlanDigest(run, flag, plan);
  const digests = inputs.planDigest as string[];
  const hasApprovalFlag = inputs[toCamelCase(flag)] === true;
  if (hasApprovalFlag && (digests.length === 0 || digests.includes(digest)))
    return recordApproval(digest);
  if (caller.confirm)
    return confirmPlan(run, { ...gate, message }).then(() => recordApproval(digest));
  throw new Failure({
    kind: 'needs_approval',
    code: gate.code,
    message: hasApprovalFlag
      ? `The plan or an input is not the one that was approved. ${message}`
      : message,
    agent: 'Show the plan in details to the human, and run the retry only if they approve it.',
    // A person whose standard input is a pipe cannot be prompted, but sees the same presentation.
    facts: {
      report: caller.mode === 'person' ? gate.present?.(createView(false, undefined)) : undefined,
    },
    details: plan,
    retry: { with: { [toCamelCase(flag)]: true, planDigest: [...run.approvedDigests, digest] } },
  });
}
