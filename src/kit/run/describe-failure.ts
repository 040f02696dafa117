import { getInputLabel, serializeCall } from '../argv/serialize-call.ts';
import { getCommandFields } from '../define/built-in-options.ts';
import type { ErrorObject } from '../define/runtime-types.ts';
import { Failure, isFailure } from '../failure.ts';
import type { Invocation } from './invocation.ts';

/**
 * The context of a failure. `invocation` is undefined before the command is resolved, so no retry
 * can be built.
 */
export interface ErrorContext {
  cwd: string;
  invocation?: Invocation;
}

export function toFailure(error: unknown): Failure {
  if (isFailure(error)) return error;
  const message = error instanceof Error ? error.message : String(error);
  // A failed system call is an I/O error, not a bug in the program.
  const { syscall, code } = Object(error) as NodeJS.ErrnoException;
  if (syscall)
    return new Failure({ kind: 'io', message, details: { syscall, errno: code }, cause: error });
  return new Failure({ kind: 'internal', message, cause: error });
}

export interface ErrorTrace {
  message: string;
  stack?: string;
  cause?: ErrorTrace;
}

const MAX_CAUSE_DEPTH = 8;

/** Returns the `stack` of `error` and the chain of its causes, for `--verbose`. */
function describeTrace(error: unknown, depth = 0): ErrorTrace {
  if (!(error instanceof Error)) return { message: String(error) };
  const { message, stack, cause } = error;
  const hasCause = cause !== undefined && depth < MAX_CAUSE_DEPTH;
  return { message, stack, cause: hasCause ? describeTrace(cause, depth + 1) : undefined };
}

/**
 * Returns an instruction for each secret that the caller passed as an argument, and that a
 * serialized call therefore omits. An argument is visible to other processes, so a variable is
 * recommended if the input has one.
 */
export function listSecretInstructions({ command, providedInputs }: Invocation): string[] {
  return Object.entries(getCommandFields(command))
    .filter(([name, field]) => field.secret && providedInputs[name] !== undefined)
    .map(([name, { env }]) => {
      const hint = env ? `set the environment variable ${env}` : 'add it';
      return `The next call also needs the secret ${getInputLabel(command, name)}, which is omitted: ${hint}.`;
    });
}

export function describeFailure(failure: Failure, context: ErrorContext): ErrorObject {
  const { kind, code, retry, message, facts, details, agent } = failure;
  const error: ErrorObject = { kind, code, message };
  Object.assign(error, facts, { kind, code, message });
  const instructions = agent ? [agent] : [];
  const { invocation } = context;
  if (kind === 'conflict' && !agent && invocation?.program.convention.errorGuidance)
    instructions.push(
      'The current state conflicts with this call. Inspect it, and do not repeat the call unchanged.',
    );
  if (retry && invocation) {
    const { line, argv } = serializeCall(invocation, retry);
    Object.assign(error, { retry: line, retryArgv: argv, retryCwd: context.cwd });
    if (!retry.command && !failure.documentFields?.prompt)
      instructions.push(...listSecretInstructions(invocation));
  }
  if (instructions.length) error.agent = instructions.join(' ');
  if (details) error.details = details;
  if (invocation?.globals.verbose && failure.cause !== undefined) {
    const trace = describeTrace(failure.cause);
    // An `internal` failure represents its cause, so it has the same stack.
    Object.assign(error, kind === 'internal' ? { ...trace, message } : { cause: trace });
  }
  return error;
}
