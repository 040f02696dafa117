import { createReadStream } from 'node:fs';
import type { Operation } from '../operations/operation-state.ts';
import {
  type Client,
  type ClientSettings,
  CommandError,
  type ReportedError,
  type RunOptions,
} from './client-types.ts';
import { RetrySequence } from './next-call.ts';
import { parseObject, splitSegments } from './output-segments.ts';
import { type Attempt, type AttemptOutcome, createFailure, runAttempt } from './run-attempt.ts';

function parseOperation(segment: string | undefined): Operation | undefined {
  const document = parseObject(segment ?? '');
  const isOperation =
    document?.schemaVersion === 1 &&
    typeof document.done === 'boolean' &&
    typeof document.command === 'string' &&
    /^operations\/[\w-]+$/.test(String(document.name));
  return isOperation ? (document as unknown as Operation) : undefined;
}

/** Whether `args` names the command of `operation`, unlike those of `operations describe`. */
function isStartedBy({ command }: Operation, args: readonly string[]): boolean {
  return args[0] !== 'operations' && ` ${args.join(' ')} `.includes(command ? ` ${command} ` : '');
}

/** Returns the file that stores the result of `operation`, if the result is not inline. */
function getOutputFile({ result }: Operation): URL | undefined {
  const { outputUri, bytes, ...otherFields } = Object(result) as Record<string, unknown>;
  const isReference = typeof bytes === 'number' && Object.keys(otherFields).length === 0;
  return isReference && String(outputUri).startsWith('file:')
    ? new URL(String(outputUri))
    : undefined;
}

async function runOperationsCommand(
  attempt: Attempt,
  args: readonly string[],
  options: RunOptions,
): Promise<AttemptOutcome> {
  const segments = runAttempt({ ...attempt, args: ['operations', ...args] }, options);
  for (;;) {
    const next = await segments.next();
    if (next.done) return next.value;
  }
}

/** Returns the final state of operation `name`. Cancels it if the wait is aborted. */
async function waitForOperation(
  name: string,
  attempt: Attempt,
  options: RunOptions,
): Promise<Operation> {
  try {
    for (;;) {
      const outcome = await runOperationsCommand(attempt, ['wait', name], options);
      options.signal?.throwIfAborted();
      const operation = parseOperation(outcome.finalSegment);
      if (operation?.done) return operation;
      const message = `'operations wait ${name}' did not print an operation.`;
      const { status, failure = createFailure('no_document', message) } = outcome;
      if (failure.error.kind !== 'pending') throw new CommandError(failure, status);
    }
  } catch (error) {
    if (options.signal?.aborted) await runOperationsCommand(attempt, ['cancel', name], {});
    throw error;
  }
}

/** Yields the result of the operation that `attempt` printed as `printed`, or returns its error. */
async function* readOperationResult(
  printed: Operation,
  attempt: Attempt,
  options: RunOptions,
): AsyncGenerator<string, ReportedError | undefined> {
  // The path of a result file is taken only from the stored record, because stdout may be user data.
  const isFinal = printed.done && !getOutputFile(printed);
  const operation = isFinal ? printed : await waitForOperation(printed.name, attempt, options);
  options.signal?.throwIfAborted();
  const { error, result = null, warnings = [] } = operation;
  // The error of an operation contains the other fields of its error document.
  const { prompt, prompts } = (error ?? {}) as Partial<ReportedError>;
  if (error) return { ...operation, error, prompt, prompts };
  // A foreground operation has printed its warnings on stderr.
  if (!printed.done) for (const warning of warnings) options.onWarning?.(warning);
  const outputFile = getOutputFile(operation);
  if (outputFile) yield* splitSegments(createReadStream(outputFile, 'utf8'));
  else yield `${JSON.stringify(result)}\n`;
  return undefined;
}

/** Runs `attempt` and the operation that it starts. Yields the result, and returns the failure. */
async function* runToCompletion(
  attempt: Attempt,
  options: RunOptions,
): AsyncGenerator<string, AttemptOutcome> {
  const { status, failure, finalSegment } = yield* runAttempt(attempt, options);
  const operation = parseOperation(finalSegment);
  if (operation && isStartedBy(operation, attempt.args)) {
    // `operations wait` reports a failed operation with status 1.
    return {
      status: status || 1,
      failure: yield* readOperationResult(operation, attempt, options),
    };
  }
  options.signal?.throwIfAborted();
  // A failed operation is the result, not the error, of `operations describe`.
  if (failure && !operation) return { status, failure };
  if (finalSegment !== undefined) yield finalSegment;
  return { status };
}

/** Yields the result of `firstAttempt`, retrying it after each prompt and approval. */
async function* runWithRetries(firstAttempt: Attempt, options: RunOptions): AsyncGenerator<string> {
  const retries = new RetrySequence(options);
  for (let { args } = firstAttempt; ; ) {
    const env = { ...firstAttempt.env, ...retries.secretVariables };
    const { status, failure } = yield* runToCompletion({ ...firstAttempt, args, env }, options);
    if (!failure) return;
    const nextArgv = await retries.getNextArgv(failure);
    if (!nextArgv) throw new CommandError(failure, status);
    args = nextArgv.slice(1);
  }
}

function parseResult(text: string): never {
  try {
    return JSON.parse(text) as never;
  } catch (cause) {
    const message = 'The result is not one JSON document. Use stream for JSON Lines, or runText.';
    throw new SyntaxError(message, { cause });
  }
}

/**
 * Creates a client of a program that follows the kit's contract. `command` is the executable and its
 * leading arguments, such as `['node', 'deploy.js']`. No shell is involved.
 */
export function createClient<Commands = unknown>(
  command: readonly string[],
  { cwd, env }: ClientSettings = {},
): Client<Commands> {
  if (!Array.isArray(command) || command.length === 0) {
    throw new TypeError("command must be a non-empty array, such as ['node', 'deploy.js']");
  }
  const readSegments = (args: readonly string[], options: object = {}): AsyncGenerator<string> =>
    runWithRetries({ command, args, cwd, env: { ...process.env, ...env } }, options);
  const runText = async (args: readonly string[], options?: object): Promise<string> => {
    let text = '';
    for await (const segment of readSegments(args, options)) text += segment;
    return text;
  };
  return {
    runText,
    run: async (args, options) => parseResult(await runText(args, options)),
    async *stream(args, options) {
      for await (const segment of readSegments(args, options)) yield parseResult(segment);
    },
  };
}
