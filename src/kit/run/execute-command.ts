import { parseFieldValue } from '../argv/field-values.ts';
import { globalOptions } from '../define/built-in-options.ts';
import { getVariableName } from '../define/command-lookup.ts';
import type { Context } from '../define/definition-types.ts';
import { isStreamResult, isTextResult } from '../define/handler-result.ts';
import { createUsageError, Failure } from '../failure.ts';
import type { Caller } from './command-run.ts';
import { BrokenPipeError, CommandRun } from './command-run.ts';
import { createContext } from './create-context.ts';
import type { Invocation, Outcome } from './invocation.ts';
import { assertValidInput, resolveInputs } from './resolve-inputs.ts';

async function startDeadline({ deadline, caller, invocation }: CommandRun): Promise<void> {
  const { program, globals, command } = invocation;
  const variable = getVariableName(program, 'COMMAND_TIMEOUT');
  const text = caller.env[variable];
  let timeoutSeconds: unknown = globals.timeout;
  if (timeoutSeconds === undefined && text && !command.terminal && !command.endless) {
    timeoutSeconds = parseFieldValue(globalOptions.timeout, text);
    await assertValidInput(variable, globalOptions.timeout, timeoutSeconds);
  }
  if (timeoutSeconds !== undefined) deadline.start('whole', timeoutSeconds as number);
  else if (caller.mode === 'program' && !caller.isOperation && !command.endless) {
    deadline.start('idle', program.idleSeconds ?? 60);
  }
}

function assertTerminal({ caller, invocation }: CommandRun): void {
  if (caller.mode === 'person' && caller.hasTerminal) return;
  const title = invocation.name || invocation.program.name;
  const reason = caller.mode === 'person' ? 'there is none' : caller.modeReason;
  throw createUsageError('needs_terminal', `${title} needs a person at a terminal, and ${reason}.`);
}

async function assertLoggedIn(ctx: Context): Promise<void> {
  const { program, spell: serializeCall } = ctx;
  if (!program.login)
    throw new Error('The command sets needsLogin, but the program defines no login');
  if (await program.login.check(ctx)) return;
  throw new Failure({
    kind: 'needs_login',
    message: 'Not logged in.',
    agent:
      'Log in with the retry, asking the human for what it needs. Then run details.afterwards.',
    details: { afterwards: serializeCall({}).line, afterwardsArgv: serializeCall({}).argv },
    retry: program.login.call,
  });
}

/** Waits for the gates that the handler did not await, and checks that it reached one if it must. */
async function awaitPendingGates(run: CommandRun): Promise<void> {
  for (const gate of run.pendingGates) await gate;
  const { command, name, program } = run.invocation;
  if (command.approval && run.passedGateFlags.size === 0 && !run.isStopping) {
    throw new Failure({
      kind: 'internal',
      code: 'approval_skipped',
      message: `'${name || program.name}' sets approval, but its handler returned without calling ctx.approve. Call it on every path, with when: false if no approval is required.`,
      agent: 'The command may have made changes, even with --dry-run. Check before you repeat it.',
    });
  }
}

/** Whether handler code runs while `result` is written. */
function isLazyResult(result: unknown): boolean {
  return isStreamResult(result) || (isTextResult(result) && typeof result.chunks !== 'string');
}

async function runHandler(run: CommandRun): Promise<void> {
  const { command } = run.invocation;
  // A gate can stop the handler synchronously only if it is already loaded.
  const canGateSideEffects =
    command.approval || (!command.readOnly && (command.options || command.positionals));
  const ctx = createContext(
    run,
    canGateSideEffects ? (await import('../interact/gates.ts')).createGates(run) : undefined,
  );
  if (command.terminal) assertTerminal(run);
  const hasUnresolvedInputs = await resolveInputs(run);
  if (command.needsLogin) await assertLoggedIn(ctx);
  if (hasUnresolvedInputs)
    await (await import('../interact/prompt-for-inputs.ts')).resolveRemainingInputs(run, ctx);
  if (run.isStopping) return;
  run.enterPhase('run');
  const shouldDetach =
    command.long && run.inputs.async && !run.inputs.dryRun && !run.caller.isOperation;
  if (shouldDetach)
    return (await import('../operations/start-operation.ts')).startOperation(run, ctx);
  if (command.long && !run.inputs.dryRun) await run.caller.startOperation?.(run, ctx);
  const result = await command.run(run.inputs as never, ctx);
  if (!isLazyResult(result)) await awaitPendingGates(run);
  if (run.isStopping) return;
  run.enterPhase('output');
  await (run.operation?.writeResult?.(result) ?? run.caller.writeResult(result, run));
  await awaitPendingGates(run);
}

/** Enforces the deadline with a timer, which works only if the handler yields to the event loop. */
export function superviseWithTimer(run: CommandRun, startHandler: () => void): void {
  let timer: NodeJS.Timeout | undefined;
  const checkDeadline = (): void => {
    const { remainingMs, seconds } = run.deadline;
    if (remainingMs <= 0) run.abortWithTimeout();
    else timer = setTimeout(checkDeadline, Math.min(remainingMs, seconds * 1000, 2 ** 30));
    if (run.endsWithEventLoop) timer?.unref();
  };
  if (run.deadline.kind !== 'none') checkDeadline();
  run.exitHooks.add(() => clearTimeout(timer));
  startHandler();
}

/** Resolves inputs, runs the handler and writes its result. Calls `onEnd` exactly once. */
export function executeCommand(
  invocation: Invocation,
  caller: Caller,
  onEnd: (outcome: Outcome, run: CommandRun) => void,
): void {
  const run = new CommandRun(invocation, caller, onEnd);
  caller.attach?.(run);
  const handleError = (error: unknown): void =>
    error instanceof BrokenPipeError ? run.end({ status: 0 }) : run.fail(error);
  const startHandler = (): void =>
    void runHandler(run).then(() => run.end({ status: run.status }), handleError);
  const handleAbort = (): void => run.interrupt('the caller');
  if (caller.signal) {
    caller.signal.addEventListener('abort', handleAbort);
    run.exitHooks.add(() => caller.signal?.removeEventListener('abort', handleAbort));
  }
  startDeadline(run)
    .then(() => {
      if (caller.signal?.aborted) handleAbort();
      else (caller.supervise ?? superviseWithTimer)(run, startHandler);
    })
    .catch(handleError);
}
