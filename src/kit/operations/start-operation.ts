import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { parseArguments, resolveRoute } from '../argv/parse-arguments.ts';
import { toArray } from '../argv/serialize-call.ts';
import { getCommandFields } from '../define/built-in-options.ts';
import type { Context } from '../define/definition-types.ts';
import type { Question } from '../define/prompt-definitions.ts';
import { createUsageError } from '../failure.ts';
import { confirmPlan } from '../interact/approval-gate.ts';
import { REPORT_FD, spawnWithRole } from '../process/spawn-role.ts';
import type { CommandRun } from '../run/command-run.ts';
import type { ErrorDocument, Outcome } from '../run/invocation.ts';
import { sendOperationRequest, type WorkerMessage } from './operation-messages.ts';
import { identifyProcess, toOperation } from './operation-state.ts';
import { createOperation, deleteOperation } from './operation-store.ts';

function isStdinRequired({ hasExplicitStdin, invocation, inputs }: CommandRun): boolean {
  const fields = Object.entries(getCommandFields(invocation.command));
  return (
    hasExplicitStdin || fields.some(([name, { stdin }]) => stdin && !toArray(inputs[name]).length)
  );
}

function rejectAsync(reason: string): never {
  throw createUsageError('cannot_detach', `--async ${reason}.`, {
    retry: { with: { async: undefined } },
  });
}

/** Waits until the worker has passed its gates. Returns its outcome if a gate stopped it. */
async function waitForGates(
  supervisor: ChildProcess,
  run: CommandRun,
): Promise<Outcome | undefined> {
  const reports = supervisor.stdio[REPORT_FD] as Readable;
  const outcome = await new Promise<Outcome | undefined>((resolve) => {
    createInterface(reports)
      .on('close', () => resolve(undefined))
      .on('line', (line) => {
        const message = JSON.parse(line) as WorkerMessage;
        if ('progress' in message) run.resetIdleTimeout();
        else if ('outcome' in message)
          resolve(message.isStoppedAtGate ? message.outcome : undefined);
        else if ('detachDelayMs' in message)
          setTimeout(() => resolve(undefined), message.detachDelayMs).unref();
      });
  });
  reports.destroy();
  return outcome;
}

/**
 * Shows the prompt that the worker could not, and adds the response to the call's inputs. Returns
 * false if the caller cannot prompt, or `failure` is not a prompt or an approval.
 */
async function promptForWorker(
  failure: ErrorDocument,
  run: CommandRun,
  ctx: Context,
): Promise<boolean> {
  const { error, prompt } = failure;
  const { program, providedInputs } = run.invocation;
  if (error.kind === 'needs_input' && prompt && run.caller.ask) {
    const question = prompt as Question;
    await ctx.ask(question.type === 'confirm' ? { ...question, choices: undefined } : question);
    return true;
  }
  if (error.kind !== 'needs_approval' || !error.retryArgv || !run.caller.confirm) return false;
  await confirmPlan(run, { plan: error.details ?? {}, message: error.message });
  const retry = parseArguments(resolveRoute(program, error.retryArgv.slice(1)));
  Object.assign(providedInputs, { ...retry.providedInputs, ...providedInputs });
  providedInputs.planDigest = retry.providedInputs.planDigest;
  return true;
}

/** Starts a detached supervisor process for the call, and ends `run` with the running operation. */
export async function startOperation(run: CommandRun, ctx: Context): Promise<void> {
  const { program, providedInputs, globals } = run.invocation;
  if (!program.spawnInfo) rejectAsync('requires a program that was started with main()');
  if (isStdinRequired(run)) rejectAsync('cannot read standard input');
  const { store, record, logDescriptor } = await createOperation(run, ctx);
  const { gatesBeforeDetach } = program.convention;
  const supervisor = spawnWithRole(program, 'supervisor', ctx.env, [
    'pipe',
    logDescriptor,
    logDescriptor,
    gatesBeforeDetach ? 'pipe' : 'ignore',
  ]);
  closeSync(logDescriptor);
  await once(supervisor, 'spawn');
  record.keeper = identifyProcess(supervisor.pid as number);
  // The supervisor is idle until it receives the request. From then on it is the record's only
  // writer.
  await store.put(record);
  const pendingOutcome = gatesBeforeDetach ? waitForGates(supervisor, run) : undefined;
  await sendOperationRequest(supervisor, { record, providedInputs, globals, cwd: ctx.cwd });
  const outcome = await pendingOutcome;
  if (outcome?.failure) {
    await deleteOperation(record.id, store, ctx);
    if (await promptForWorker(outcome.failure, run, ctx)) return startOperation(run, ctx);
    return run.end(outcome);
  }
  program.spawnInfo.detachedPids.push(record.keeper.pid);
  supervisor.unref();
  run.endWithDocument(toOperation(record, run.invocation));
}
